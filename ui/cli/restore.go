package cli

import (
	"context"
	"fmt"
	"path"
	"path/filepath"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// restoreCommand is "savescope restore".
type restoreCommand struct {
	console
	nodes *nodeFinder

	asJSON  bool
	consent consent
	at      string
}

func (cmd *restoreCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "restore SLOT[@N] | DIR --at TIME",
		Short: "Put back a slot's .bak, any version, or a whole folder",
		Args:  argCount(1, 1),
		Long: "Restore a slot from its .bak, from a version in history, or from a companion such as SLOT.tmp.\n" +
			"With no .bak, or when history has a newer good version than .bak, that version is offered instead.\n" +
			"With --at, take every slot to what it held at one moment; nothing is deleted.\n" +
			"A restore is a new version: it syncs, and can be undone.",
		Example: "  savescope restore ~/saves/slot1.sav\n" +
			"  savescope restore ~/saves/slot1.sav@12 --dry-run\n" +
			"  savescope restore ~/saves --at '20m ago'",
	}
	jsonFlag(c, &cmd.asJSON)
	passwordFlag(c)
	cmd.consent.addFlags(c)
	c.Flags().StringVar(&cmd.at, "at", "", "a `TIME` such as 14:02, \"20m ago\" or 2026-03-01T14:02")
	c.RunE = cmd.run
	return c
}

func (cmd *restoreCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	if err := cmd.nodes.warnIfPlaying(ctx, args[0]); err != nil {
		return err
	}
	if c.Flags().Changed("at") {
		return cmd.restoreAt(ctx, args[0], cmd.at)
	}
	restored, err := cmd.restore(ctx, args[0])
	switch {
	case err != nil:
		return err
	case cmd.asJSON:
		return printJSON(cmd.out, restored, true)
	case !cmd.consent.dryRun || restored.Same:
		cmd.out.line("%s", words.Restored(restored))
	}
	if restored.Version > 0 && restored.Replaces > 0 {
		slot := filepath.Join(filepath.Dir(args[0]), path.Base(restored.From.Slot))
		cmd.log.line(`"%s" undoes it`, words.Command("restore", slot+versionMark(restored.Replaces)))
	}
	return nil
}

func (cmd *restoreCommand) restore(ctx context.Context, path string) (api.Restored, error) {
	previews := cmd.consent.asks() || cmd.consent.dryRun
	var preview inspect.Comparison
	plan, err := withNode(ctx, cmd.nodes, path, func(node control.Node, name string) (api.Restored, error) {
		if isDir(path) {
			return api.Restored{}, fmt.Errorf(`%s is a folder; name one of the slots that "%s" lists, or add --at TIME`,
				path, words.Command("status", path))
		}
		plan, err := control.Restore.Call(ctx, node, api.RestoreRequest{
			From: parseSource(ctx, node, path, name), DryRun: previews,
		})
		if err == nil && previews && !plan.Same {
			preview, err = cmd.nodes.reader(ctx, node).Replacing(plan.Replaces, plan.From)
		}
		return plan, err
	})
	if err == nil && plan.Note != "" {
		cmd.log.line("%s: %s", plan.From, plan.Note)
	}
	if err != nil || !previews || plan.Same {
		return plan, err
	}
	shown := cmd.previewOutput(cmd.consent.dryRun, cmd.asJSON)
	shown.line("%s would be restored from %s: %s", plan.From.Slot, plan.From, preview.Summary())
	shown.changes(preview, previewRows)
	if cmd.consent.dryRun {
		return plan, nil
	}
	if err := cmd.confirm("Restore it?"); err != nil {
		return plan, err
	}
	return withNode(ctx, cmd.nodes, path, func(node control.Node, _ string) (api.Restored, error) {
		return control.Restore.Call(ctx, node, api.RestoreRequest{From: plan.From, Expect: plan.SHA256})
	})
}
