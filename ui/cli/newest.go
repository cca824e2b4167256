package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/engine/savefile"
	"savescope/ui/control"
)

const (
	// listWait covers the quiet period after a save that cannot prove itself complete.
	listWait = time.Second
	// copyWait covers a game that keeps the file open, or pauses in the middle of a save.
	copyWait = 6 * time.Second
	// setWait is added for a set, whose files must all have been quiet for that long.
	setWait    = time.Second
	settlePace = 25 * time.Millisecond
)

// awaitNewest waits for a running node to record a save that has just been made, in each slot that a path names.
// An offline node does that by itself when it is opened.
func (n *nodeFinder) awaitNewest(ctx context.Context, limit time.Duration, paths []string) error {
	for _, path := range paths {
		if n.bundles.has(path) {
			continue
		}
		place, name, err := n.placeOf(path)
		if err != nil { // It need not be watched, and the command itself meets any other error.
			continue
		}
		node := control.NewClient(place.State)
		err = n.awaitRecord(ctx, node, place.Folder, path, name, limit)
		if err := errors.Join(err, node.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (n *nodeFinder) awaitRecord(
	ctx context.Context, node *control.Client, folder, path, name string, limit time.Duration,
) error {
	if !node.Running() {
		return nil
	}
	version := parseSource(ctx, node, path, name)
	if version.Slot == "" {
		return nil
	}
	for started := time.Now(); ; time.Sleep(settlePace) {
		status, err := control.Status.Call(ctx, node, control.StatusRequest{Scope: version.Slot})
		if errors.Is(err, api.ErrClosed) {
			return nil
		}
		if err != nil || isRecorded(ctx, node, status, folder, version) {
			return err
		}
		if waited := time.Since(started); waited > limit+setWait || waited > limit && len(status.Sets) == 0 {
			n.log.line("%s is being written, or has only just been; its newest save is not recorded yet", version.Slot)
			return nil
		}
	}
}

// isRecorded is savefile.IsRecorded for a source that may also name a set.
func isRecorded(ctx context.Context, node control.Node, status api.Status, folder string, version api.Source) bool {
	if status.Copy != nil {
		return true
	}
	if _, isSet := inspect.SetIn(status, version.Slot); !isSet {
		return savefile.IsRecorded(status, folder, version)
	}
	if version.Version != "" {
		if _, err := control.SetVersion.Call(ctx, node, version); err == nil {
			return true
		}
	}
	return status.Unread == 0 && !slices.ContainsFunc(status.Slots, func(s api.SlotStatus) bool {
		return !savefile.IsRecorded(api.Status{Slots: []api.SlotStatus{s}}, folder, api.Source{Slot: s.Name})
	})
}
