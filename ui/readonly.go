package ui

import (
	"errors"
	"slices"
	"time"

	"github.com/charmbracelet/bubbles/key"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/ui/control"
)

var errReadOnly = errors.New("this screen is read-only")

// onlooker is all of a node that a read-only screen is given. It holds nothing that could act.
type onlooker struct{ control.Observer }

func (onlooker) Snapshot(api.SnapshotRequest) (api.Outcome, error) {
	return api.Outcome{}, errReadOnly
}

func (onlooker) Resync(string) (api.Outcome, error) { return api.Outcome{}, errReadOnly }

func (onlooker) Restore(api.RestoreRequest) (api.Restored, error) {
	return api.Restored{}, errReadOnly
}

func (onlooker) Resolve(api.ResolveRequest) (api.Outcome, error) {
	return api.Outcome{}, errReadOnly
}

func (onlooker) Write(api.WriteRequest) (int, error) { return 0, errReadOnly }

func (onlooker) Label(api.LabelRequest) (api.Version, error) {
	return api.Version{}, errReadOnly
}

func (onlooker) AskPeers(time.Duration) ([]api.Answer, error) { return nil, errReadOnly }

func (onlooker) Flush(time.Duration) (api.Outcome, error) { return api.Outcome{}, errReadOnly }

func (onlooker) Send(api.SendRequest) (api.Sent, error) { return api.Sent{}, errReadOnly }

func (onlooker) Configure([]config.Setting) (config.Config, error) {
	return config.Config{}, errReadOnly
}

func (onlooker) Close() error { return errReadOnly }

// works reports whether a key of the panes does anything on this screen.
func (m *model) works(b key.Binding) bool {
	among := func(keys ...key.Binding) bool {
		return slices.ContainsFunc(keys, func(k key.Binding) bool { return slices.Equal(k.Keys(), b.Keys()) })
	}
	if among(keyNextFolder, keyPreviousFolder) {
		return m.folders != nil
	} else if among(keySend) && m.status.Mode != collectMode {
		return false
	}
	return !m.ReadOnly || !among(actionKeys...)
}
