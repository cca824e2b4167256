package cli

import (
	"context"
	"errors"
	"time"

	"savescope/engine/api"
	"savescope/engine/savefile"
	"savescope/ui/control"
	"savescope/ui/internal/host"
)

const (
	// listWait covers the quiet period after a save that cannot prove itself complete.
	listWait = time.Second
	// copyWait covers a game that keeps the file open, or pauses in the middle of a save.
	copyWait   = 6 * time.Second
	settlePace = 25 * time.Millisecond
)

// awaitNewest waits for a running node to record a save that has just been made, in each slot that a path names.
// An offline node does that by itself when it is opened.
func (n *nodeFinder) awaitNewest(ctx context.Context, limit time.Duration, paths []string) error {
	for _, path := range paths {
		place, name, err := host.Find(n.home, path)
		if err != nil || name == "" { // It need not be watched, and the command itself meets any other error.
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
	for deadline := time.Now().Add(limit); ; time.Sleep(settlePace) {
		status, err := control.Status.Call(ctx, node, control.StatusRequest{Scope: version.Slot})
		if errors.Is(err, api.ErrClosed) {
			return nil
		}
		if err != nil || savefile.IsRecorded(status, folder, version) {
			return err
		}
		if time.Now().After(deadline) {
			n.log.line("%s is being written, or has only just been; its newest save is not recorded yet", version.Slot)
			return nil
		}
	}
}
