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

// snapshotCommand is "savescope snapshot".
type snapshotCommand struct {
	console
	nodes *nodeFinder

	asJSON  bool
	consent consent
}

func (cmd *snapshotCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "snapshot PATH",
		Short: "Record saves now, and send them in full",
		Args:  argCount(1, 1),
		Long: "Record a slot, or every slot in a folder, and send it in full to each connected peer.\n" +
			"A save that is held as damaged is sent only after a confirmation, " +
			"since it then replaces peers' good ones.",
		Example: "  savescope snapshot ~/saves/slot1.sav",
	}
	jsonFlag(c, &cmd.asJSON)
	cmd.consent.addFlags(c)
	c.Flag("yes").Usage = "send damaged saves too, without asking"
	c.RunE = cmd.run
	return c
}

func (cmd *snapshotCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	path := args[0]
	if err := cmd.nodes.bundles.refuse(path); err != nil {
		return err
	}
	_, err := cmd.nodes.moves.find(ctx, path)
	if errors.Is(err, registry.ErrNotWatched) && isDir(path) && !cmd.consent.dryRun {
		// Asking for a folder to be recorded makes it a watched one.
		if _, err := cmd.nodes.folder(ctx, path); err != nil {
			return err
		}
	}
	if cmd.consent.dryRun {
		return cmd.previewSnapshot(ctx, path)
	}
	outcome, err := cmd.snapshot(ctx, path)
	if err != nil {
		return err
	}
	return cmd.printSnapshot(outcome)
}

func isWithheld(s api.SlotOutcome) bool {
	return s.Skipped && (s.State == api.Damaged || s.State == api.Writing)
}

func (cmd *snapshotCommand) snapshot(ctx context.Context, path string) (api.Outcome, error) {
	run := func(force bool) (api.Outcome, error) {
		return withNode(ctx, cmd.nodes, path, func(node control.Node, name string) (api.Outcome, error) {
			return control.Snapshot.Call(ctx, node, api.SnapshotRequest{Scope: name, Force: force})
		})
	}
	outcome, err := run(cmd.consent.yes)
	if err != nil || !cmd.consent.asks() || !slices.ContainsFunc(outcome.Slots, isWithheld) {
		return outcome, err
	}
	for _, s := range words.BySave(outcome.Slots) {
		if isWithheld(s) {
			cmd.log.line("%s is %s: %s", s.Name, s.State, s.Detail)
		}
	}
	switch err := cmd.confirm("Send it anyway, over the good save that peers have?"); {
	case errors.Is(err, errDeclined):
		return outcome, nil
	case err != nil:
		return outcome, err
	}
	return run(true)
}

func (cmd *snapshotCommand) printSnapshot(outcome api.Outcome) (err error) {
	if cmd.asJSON {
		err = printJSON(cmd.out, outcome, true)
	} else if len(outcome.Slots) == 0 {
		cmd.out.line("there are no saves to record")
	}
	saves := words.BySave(outcome.Slots)
	for _, s := range saves {
		if !cmd.asJSON {
			cmd.out.line("%s", words.Snapshot(s, outcome.Peers))
		}
		switch {
		case err != nil:
		case isWithheld(s) && !cmd.consent.yes:
			err = fmt.Errorf("%s is held back; --yes sends it over the good save that peers have", s.Name)
		case s.State == api.Failing, isWithheld(s), s.Skipped && len(saves) == 1:
			err = fmt.Errorf("%s could not be recorded: %s", s.Name, s.Detail)
			err = withAdvice(err, `"savescope status DIR" shows each slot's state`)
		}
	}
	return err
}

func (cmd *snapshotCommand) previewSnapshot(ctx context.Context, path string) error {
	status, err := withNode(ctx, cmd.nodes, path, func(node control.Node, name string) (api.Status, error) {
		return statusOf(ctx, node, path, name)
	})
	if err != nil {
		return err
	}
	if cmd.asJSON {
		return printJSON(cmd.out, status, true)
	}
	saves := slices.DeleteFunc(status.Slots, func(s api.SlotStatus) bool { return s.Set != "" })
	for _, set := range status.Sets {
		saves = append(saves, api.SlotStatus{Name: set.Name, State: set.State, Detail: set.Detail, Size: set.Size})
	}
	for _, s := range saves {
		switch s.State {
		case api.Damaged, api.Writing:
			cmd.out.line("%s would be sent only with --yes: %s", s.Name, s.Detail)
		case api.Missing, api.Failing:
			cmd.out.line("%s would not be sent: %s", s.Name, s.Detail)
		default:
			cmd.out.line("%s would be sent in full (%s)", words.Versioned(s.Name, s.Version), words.Size(s.Size))
		}
	}
	return nil
}
