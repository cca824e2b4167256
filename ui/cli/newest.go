package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/savefile"
	"savescope/ui/control"
	"savescope/ui/internal/host"
)

const (
	// listPatience covers the quiet period after a save that cannot prove itself complete.
	listPatience = time.Second
	// copyPatience covers a game that keeps the file open, or pauses in the middle of a save.
	copyPatience = 6 * time.Second
	settlePace   = 25 * time.Millisecond
)

// onNewest has a command first wait for a running node to record a save that has just been made, in each slot that an
// argument names. A node that is opened for the command does that by itself.
func (a *app) onNewest(patience time.Duration, c *cobra.Command) *cobra.Command {
	run := c.RunE
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		for _, path := range args {
			place, name, err := host.Find(a.home, path)
			if err != nil || name == "" { // it need not be watched, and the command itself meets any other error
				continue
			}
			node := control.NewClient(place.State)
			if err := errors.Join(a.awaitRecord(ctx, node, place.Folder, path, name, patience),
				node.Close()); err != nil {
				return err
			}
		}
		return run(c, args)
	}
	return c
}

func (a *app) awaitRecord(
	ctx context.Context, node *control.Client, folder, path, name string, patience time.Duration,
) error {
	if !node.Running() {
		return nil
	}
	version := source(ctx, node, path, name)
	for deadline := time.Now().Add(patience); ; time.Sleep(settlePace) {
		status, err := control.Status.Call(ctx, node, control.StatusRequest{Scope: version.Slot})
		if errors.Is(err, api.ErrClosed) {
			return nil
		}
		if err != nil || savefile.IsRecorded(status, folder, version) {
			return err
		}
		if time.Now().After(deadline) {
			a.log.line("%s is being written, or has only just been; its newest save is not recorded yet", version.Slot)
			return nil
		}
	}
}
