package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/ui/control"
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

// setOrSlot returns the name of the set that a name stands for, or else the name. It leaves any error to the name's
// use, which meets the same one.
func setOrSlot(ctx context.Context, node control.Node, name string) string {
	status, err := control.Status.Call(ctx, node, control.StatusRequest{Scope: name})
	if set, found := inspect.SetIn(status, name); err == nil && found {
		return set
	}
	return name
}

// typedFolder returns the watched folder as the start of a path on the command line has it, or else in full.
// The name is that path's in the folder.
func typedFolder(path, name, folder string) string {
	typed := filepath.Clean(strings.TrimSuffix(filepath.Clean(path), filepath.FromSlash(name)))
	a, errA := os.Stat(typed)
	b, errB := os.Stat(folder)
	if errA != nil || errB != nil || !os.SameFile(a, b) {
		return folder
	}
	return typed
}

// pathIn returns the path of a name in a folder, which no command takes for a flag.
func pathIn(folder, name string) string {
	path := filepath.Join(folder, filepath.FromSlash(name))
	if strings.HasPrefix(path, "-") {
		return "." + string(filepath.Separator) + path
	}
	return path
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
