package ui

import (
	"errors"
	"slices"
	"time"

	"github.com/charmbracelet/bubbles/key"

	"savescope/engine"
	"savescope/ui/control"
)

var errReadOnly = errors.New("this screen is read-only")

// onlooker is all of a node that a read-only screen is given. It holds nothing that could act.
type onlooker struct{ control.Observer }

func (onlooker) Snapshot(engine.SnapshotRequest) (engine.Outcome, error) {
	return engine.Outcome{}, errReadOnly
}

func (onlooker) Resync(string) (engine.Outcome, error) { return engine.Outcome{}, errReadOnly }

func (onlooker) Restore(engine.RestoreRequest) (engine.Restored, error) {
	return engine.Restored{}, errReadOnly
}

func (onlooker) Resolve(engine.ResolveRequest) (engine.Outcome, error) {
	return engine.Outcome{}, errReadOnly
}

func (onlooker) Write(engine.WriteRequest) (int, error) { return 0, errReadOnly }

func (onlooker) Label(engine.LabelRequest) (engine.Version, error) {
	return engine.Version{}, errReadOnly
}

func (onlooker) AskPeers(time.Duration) ([]engine.Answer, error) { return nil, errReadOnly }

func (onlooker) Flush(time.Duration) (engine.Outcome, error) { return engine.Outcome{}, errReadOnly }

func (onlooker) Send(engine.SendRequest) (engine.Sent, error) { return engine.Sent{}, errReadOnly }

func (onlooker) Configure([]engine.Setting) (engine.Config, error) {
	return engine.Config{}, errReadOnly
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
