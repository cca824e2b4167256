package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/slot"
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
		if err != nil || isRecorded(status, folder, version) {
			return err
		}
		if time.Now().After(deadline) {
			a.log.line("%s is being written, or has only just been; its newest save is not recorded yet", version.Slot)
			return nil
		}
	}
}

// isRecorded reports whether waiting would change nothing about what a source means.
func isRecorded(status api.Status, folder string, version api.Source) bool {
	name := slot.Fold(version.Slot)
	i := slices.IndexFunc(status.Slots, func(s api.SlotStatus) bool { return slot.Fold(s.Name) == name })
	if i < 0 {
		return status.Unread == 0 || isDir(filepath.Join(folder, version.Slot))
	}
	s := status.Slots[i]
	if version.Version != "" && version.Version != strconv.Itoa(s.Version+1) { // only the next one can be on its way
		return true
	}
	if s.State == api.Writing || s.State == api.Failing {
		return s.State == api.Failing
	}
	// The node may not have heard of the save yet.
	file, err := os.Stat(filepath.Join(folder, filepath.FromSlash(s.Name)))
	return err != nil || file.ModTime().Equal(s.Modified)
}
