package cli

import (
	"context"
	"os"
	"strconv"
	"strings"
	"time"

	"savescope/engine/api"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// statusOf is Status for a PATH argument, which must name something.
func statusOf(ctx context.Context, node control.Node, path, name string) (api.Status, error) {
	status, err := control.Status.Call(ctx, node, control.StatusRequest{Scope: name})
	named := len(status.Slots) + len(status.Skipped) + len(status.Ignored) + status.Unread
	if err == nil && name != "" && named == 0 && !isDir(path) {
		_, err = control.History.Call(ctx, node, control.HistoryRequest{Slot: name}) // which says why it is no slot
	}
	return status, err
}

// parseSource reads a name as SLOT@N, unless a file or a slot really has that name.
func parseSource(ctx context.Context, node control.Node, path, name string) api.Source {
	at := strings.LastIndexByte(name, '@')
	if at <= 0 || at == len(name)-1 || strings.Contains(name[at:], "/") || exists(path) {
		return api.Source{Slot: name}
	}
	if _, err := control.History.Call(ctx, node, control.HistoryRequest{Slot: name}); err == nil {
		return api.Source{Slot: name}
	}
	return api.Source{Slot: name[:at], Version: versionAt(ctx, node, name[:at], name[at+1:])}
}

// versionAt turns a reference that is a time into the number of the slot's version then. It leaves any other as it
// is, and also a time that names nothing, so that its use says which versions there are.
func versionAt(ctx context.Context, node control.Node, slot, ref string) string {
	moment, err := words.ParseMoment(ref, time.Now())
	if err != nil {
		return ref
	}
	history, err := control.History.Call(ctx, node, control.HistoryRequest{Slot: slot})
	if v, ok := history.At(moment); err == nil && ok {
		return strconv.Itoa(v.Version)
	}
	return ref
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
