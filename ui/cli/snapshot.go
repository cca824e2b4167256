package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/registry"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

func (a *app) snapshotCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "snapshot PATH", Short: "Record saves now, and send them in full", Args: takes(1, 1),
		Long: "Record a slot, or every slot in a folder, and send it in full to each connected peer.\n" +
			"A save that is held as damaged is sent only after a confirmation, since it then replaces peers' good ones.",
		Example: "  savescope snapshot ~/saves/slot1.sav",
	}
	asJSON, flags := jsonFlag(c), consentFlags(c)
	c.Flag("yes").Usage = "send damaged saves too, without asking"
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		path := args[0]
		if _, err := a.moves.find(ctx, path); errors.Is(err, registry.ErrNotWatched) && isDir(path) && !flags.dryRun {
			if _, err := a.folder(ctx, path); err != nil { // asking for a folder to be recorded makes it a watched one
				return err
			}
		}
		if flags.dryRun {
			return a.previewSnapshot(ctx, path, *asJSON)
		}
		outcome, err := a.snapshot(ctx, path, *flags)
		if err != nil {
			return err
		}
		return a.printSnapshot(outcome, *asJSON)
	}
	return c
}

func heldBack(s api.SlotOutcome) bool {
	return s.Skipped && (s.State == api.Damaged || s.State == api.Writing)
}

func (a *app) snapshot(ctx context.Context, path string, flags consent) (api.Outcome, error) {
	run := func(force bool) (api.Outcome, error) {
		return ask(ctx, a, path, func(node control.Node, name string) (api.Outcome, error) {
			return control.Snapshot.Call(ctx, node, api.SnapshotRequest{Scope: name, Force: force})
		})
	}
	outcome, err := run(flags.yes)
	if err != nil || !flags.asks() || !slices.ContainsFunc(outcome.Slots, heldBack) {
		return outcome, err
	}
	for _, s := range outcome.Slots {
		if heldBack(s) {
			a.log.line("%s is %s: %s", s.Name, s.State, s.Detail)
		}
	}
	switch err := a.confirm("Send it anyway, over the good save that peers have?"); {
	case errors.Is(err, errDeclined):
		return outcome, nil
	case err != nil:
		return outcome, err
	}
	return run(true)
}

func (a *app) printSnapshot(outcome api.Outcome, asJSON bool) (err error) {
	if asJSON {
		err = printJSON(a.out, outcome, true)
	} else if len(outcome.Slots) == 0 {
		a.out.line("there are no saves to record")
	}
	for _, s := range outcome.Slots {
		if !asJSON {
			a.out.line("%s", words.Snapshot(s, outcome.Peers))
		}
		switch {
		case err != nil:
		case heldBack(s):
			err = fmt.Errorf("%s is held back; --yes sends it over the good save that peers have", s.Name)
		case s.State == api.Failing, s.Skipped && len(outcome.Slots) == 1:
			err = orElse(fmt.Errorf("%s could not be recorded: %s", s.Name, s.Detail), `"savescope status DIR" shows each slot's state`)
		}
	}
	return err
}

func (a *app) previewSnapshot(ctx context.Context, path string, asJSON bool) error {
	status, err := ask(ctx, a, path, func(node control.Node, name string) (api.Status, error) {
		return statusOf(ctx, node, path, name)
	})
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(a.out, status, true)
	}
	for _, s := range status.Slots {
		switch s.State {
		case api.Damaged, api.Writing:
			a.out.line("%s would be sent only with --yes: %s", s.Name, s.Detail)
		case api.Missing, api.Failing:
			a.out.line("%s would not be sent: %s", s.Name, s.Detail)
		default:
			a.out.line("%s@%d would be sent in full (%s)", s.Name, s.Version, words.Size(s.Size))
		}
	}
	return nil
}
