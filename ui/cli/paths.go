package cli

import (
	"context"
	"os"
	slashpath "path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"savescope/engine/api"
	"savescope/engine/inspect"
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

// parseSource reads a name as SLOT@N or SET@N, unless a file or a slot really has that name. A directory that has one
// set and nothing else stands for that set.
func parseSource(ctx context.Context, node control.Node, path, name string) api.Source {
	at := strings.LastIndexByte(name, '@')
	switch {
	case exists(path) && !isDir(path):
		return api.Source{Slot: name}
	case at < 0 || at == len(name)-1 || strings.Contains(name[at:], "/") || exists(path):
		return api.Source{Slot: setOrSlot(ctx, node, name)}
	}
	if _, err := control.History.Call(ctx, node, control.HistoryRequest{Slot: name}); err == nil {
		return api.Source{Slot: name}
	}
	owner := setOrSlot(ctx, node, withoutDot(slashpath.Clean(name[:at])))
	return api.Source{Slot: owner, Version: versionAt(ctx, node, owner, name[at+1:])}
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

// insideFolder turns DIR@N, which is beside a directory, into DIR/@N. It returns false for any other path.
func insideFolder(path string) (string, bool) {
	at := strings.LastIndexByte(path, '@')
	if at <= 0 || exists(path) || !isDir(path[:at]) {
		return path, false
	}
	return filepath.Join(path[:at], path[at:]), true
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
