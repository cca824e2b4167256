package cli

import (
	"context"
	slashpath "path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"savescope/engine/api"
	"savescope/ui/control"
)

// parseSource reads a name as SLOT@VERSION or SET@VERSION, unless a file or a slot really has that name. A directory
// that has one set and nothing else stands for that set.
//
// It gives a version by its number, so that a preview and the act that follows it mean the same one, and a time is
// read in the user's zone. It leaves a hash as it is, and also a name that fits nothing, so that its use says why.
func parseSource(ctx context.Context, node control.Node, path, name string) api.Source {
	source := splitSource(ctx, node, path, name)
	if source.Version == "" {
		return source
	}
	if api.IsRelative(source.Version) {
		awaitSlot(ctx, node, source.Slot)
	}
	history, err := control.History.Call(ctx, node, control.HistoryRequest{Slot: source.Slot})
	if err != nil {
		return source
	}
	v, err := history.Find(source.Version)
	const shortHash = 6
	isHash := len(source.Version) >= shortHash && strings.HasPrefix(v.SHA256.String(), strings.ToLower(source.Version))
	if err == nil && !isHash {
		source.Version = strconv.Itoa(v.Version)
	}
	return source
}

// splitSource finds the @ that ends the name of a slot or a set. Both that name and a label may have others.
func splitSource(ctx context.Context, node control.Node, path, name string) api.Source {
	if exists(path) && !isDir(path) {
		return api.Source{Slot: name}
	}
	if exists(path) || !strings.Contains(name, "@") {
		return api.Source{Slot: setOrSlot(ctx, node, name)}
	}
	hasHistory := func(slot string) bool {
		_, err := control.History.Call(ctx, node, control.HistoryRequest{Slot: slot})
		return err == nil
	}
	if hasHistory(name) {
		return api.Source{Slot: name}
	}
	unknown := api.Source{Slot: name} // what an error is to be about
	// The version is cut from the path as it was typed, since the name has been cleaned as a path is.
	inName, inPath := len(name), len(path)
	for {
		inName, inPath = strings.LastIndexByte(name[:inName], '@'), strings.LastIndexByte(path[:inPath], '@')
		if inName < 0 || inPath < 0 {
			return unknown
		}
		owner := setOrSlot(ctx, node, withoutDot(slashpath.Clean(name[:inName])))
		source := api.Source{Slot: owner, Version: path[inPath+1:]}
		switch {
		case source.Version == "":
		case hasHistory(owner):
			return source
		case unknown.Version == "" && !strings.Contains(name[inName:], "/"):
			unknown = source
		}
	}
}

// awaitSlot gives the node a moment to record a save that has just been made in a slot or a set.
func awaitSlot(ctx context.Context, node control.Node, name string) {
	for started := time.Now(); time.Since(started) < listWait+setWait; time.Sleep(settlePace) {
		status, err := control.Status.Call(ctx, node, control.StatusRequest{Scope: name})
		if err != nil || isRecorded(ctx, node, status, status.Folder, api.Source{Slot: name}) {
			return // The next call meets the same error.
		}
	}
}

// insideFolder turns DIR@VERSION, which is beside a directory, into DIR/@VERSION. It returns false for any other path.
func insideFolder(path string) (string, bool) {
	if exists(path) {
		return path, false
	}
	for at := strings.LastIndexByte(path, '@'); at > 0; at = strings.LastIndexByte(path[:at], '@') {
		if isDir(path[:at]) {
			return filepath.Join(path[:at], path[at:]), true
		}
	}
	return path, false
}
