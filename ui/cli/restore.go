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

func (a *app) restoreCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "restore SLOT[@N] | DIR --at TIME", Short: "Put back a slot's .bak, any version, or a whole folder", Args: takes(1, 1),
		Long: "Restore a slot from its .bak, from a version in history, or from a companion such as SLOT.tmp.\n" +
			"With no .bak, or when history has a newer good version than .bak, that version is offered instead.\n" +
			"With --at, take every slot to what it held at one moment; nothing is deleted.\n" +
			"A restore is a new version: it syncs, and can be undone.",
		Example: "  savescope restore ~/saves/slot1.sav\n  savescope restore ~/saves/slot1.sav@12 --dry-run\n  savescope restore ~/saves --at '20m ago'",
	}
	asJSON, flags := jsonFlag(c), consentFlags(takesPassword(c))
	at := c.Flags().String("at", "", "a `TIME` such as 14:02, \"20m ago\" or 2026-03-01T14:02")
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		if err := warnIfPlaying(ctx, a, args[0]); err != nil {
			return err
		}
		if c.Flags().Changed("at") {
			return a.restoreAt(ctx, args[0], *at, *flags, *asJSON)
		}
		restored, err := a.restore(ctx, args[0], *flags, *asJSON)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(a.out, restored, true)
		case !flags.dryRun || restored.Same:
			a.out.line("%s", words.Restored(restored))
		}
		if restored.Version > 0 && restored.Replaces > 0 {
			slot := filepath.Join(filepath.Dir(args[0]), path.Base(restored.From.Slot))
			a.log.line(`"%s" undoes it`, words.Command("restore", slot+versionMark(restored.Replaces)))
		}
		return nil
	}
	return c
}

func (a *app) restore(ctx context.Context, path string, flags consent, asJSON bool) (api.Restored, error) {
	previews := flags.asks() || flags.dryRun
	var preview inspect.Comparison
	plan, err := ask(ctx, a, path, func(node control.Node, name string) (api.Restored, error) {
		if isDir(path) {
			return api.Restored{}, fmt.Errorf(`%s is a folder; name one of the slots that "%s" lists, or add --at TIME`, path, words.Command("status", path))
		}
		plan, err := control.Restore.Call(ctx, node, api.RestoreRequest{
			From: source(ctx, node, path, name), DryRun: previews,
		})
		if err == nil && previews && !plan.Same {
			preview, err = a.reader(ctx, node).Replacing(plan.Replaces, plan.From)
		}
		return plan, err
	})
	if err == nil && plan.Note != "" {
		a.log.line("%s: %s", plan.From, plan.Note)
	}
	if err != nil || !previews || plan.Same {
		return plan, err
	}
	shown := a.previewOutput(flags.dryRun, asJSON)
	shown.line("%s would be restored from %s: %s", plan.From.Slot, plan.From, preview.Summary())
	shown.changes(preview, previewRows)
	if flags.dryRun {
		return plan, nil
	}
	if err := a.confirm("Restore it?"); err != nil {
		return plan, err
	}
	return ask(ctx, a, path, func(node control.Node, _ string) (api.Restored, error) {
		return control.Restore.Call(ctx, node, api.RestoreRequest{From: plan.From, Expect: plan.SHA256})
	})
}
