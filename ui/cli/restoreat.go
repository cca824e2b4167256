package cli

import (
	"context"
	"errors"
	"time"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/engine/planner"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// restoreAt takes every slot under a path to one moment. It deletes nothing.
func (cmd *restoreCommand) restoreAt(ctx context.Context, path, when string) error {
	moment, err := words.ParseMoment(when, time.Now())
	if err != nil {
		return UsageError{err}
	}
	shown := cmd.previewOutput(cmd.consent.dryRun, cmd.asJSON)
	plan, err := withNode(ctx, cmd.nodes, path, func(node control.Node, scope string) (planner.Restore, error) {
		status, err := statusOf(ctx, node, path, scope)
		if err != nil {
			return planner.Restore{}, err
		}
		plan, err := planner.PlanRestore(control.Bind(ctx, node), path, status.Slots, moment)
		if err == nil && (cmd.consent.asks() || cmd.consent.dryRun) {
			err = previewRestoreAt(shown, cmd.nodes.reader(ctx, node), plan)
		}
		return plan, err
	})
	if err != nil {
		return err
	}
	if plan.Changes() && cmd.consent.asks() {
		if err := cmd.confirm("Restore them?"); err != nil {
			return err
		}
	}
	before := time.Now()
	if !cmd.consent.dryRun {
		plan.Slots, err = withNode(ctx, cmd.nodes, path, func(node control.Node, _ string) ([]api.Restored, error) {
			return plan.Apply(control.Bind(ctx, node))
		})
	}
	if cmd.asJSON {
		return errors.Join(err, printJSON(cmd.out, plan, true))
	} else if cmd.consent.dryRun {
		return nil
	}
	for _, r := range plan.Slots {
		cmd.out.line("%s", words.Join("; ", words.Restored(r), r.Note))
	}
	for _, name := range plan.Left {
		cmd.out.line("%s had no good version then, and is left as it is", name)
	}
	if plan.Changes() {
		cmd.log.line(`"%s" undoes it`,
			words.Command("restore", path, "--at", before.Format("2006-01-02T15:04:05.000000")))
	}
	return err
}

func previewRestoreAt(p *printer, reader inspect.Reader, plan planner.Restore) error {
	p.line("as of %s:", plan.At.Local().Format(time.DateTime))
	for _, r := range plan.Slots {
		if r.Same {
			p.line("%s is as it was", r.From.Slot)
			continue
		}
		preview, err := reader.Replacing(r.Replaces, r.From)
		if err != nil {
			return err
		}
		p.line("%s would be restored from %s: %s", r.From.Slot, r.From, words.Join("; ", preview.Summary(), r.Note))
		p.changes(preview, shortPreviewRows)
	}
	for _, name := range plan.Left {
		p.line("%s had no good version then, and would be left as it is", name)
	}
	return nil
}
