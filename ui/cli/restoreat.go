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

// restoreAt takes every slot and set under a path to one moment.
func (cmd *restoreCommand) restoreAt(ctx context.Context, path, when string) error {
	moment, err := api.ParseMoment(when, time.Now())
	if err != nil {
		return UsageError{err}
	}
	shown := cmd.previewOutput(cmd.consent.dryRun, cmd.asJSON)
	plan, err := withNode(ctx, cmd.nodes, path, func(node control.Node, scope string) (planner.Restore, error) {
		plan, err := cmd.planAt(ctx, node, path, scope, moment)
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
	before := time.Now().Truncate(time.Microsecond)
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
	byTime := func(node control.Node, scope string, undo planner.Undo) []string {
		back, err := cmd.planAt(ctx, node, path, scope, before)
		if err != nil || cmd.only || !undo.SameAs(back) { // The undo then names each version.
			return nil
		}
		return []string{path, "--at", before.Format("2006-01-02T15:04:05.000000")}
	}
	return errors.Join(err, cmd.printUndo(ctx, path, plan.Slots, byTime))
}

func (cmd *restoreCommand) planAt(
	ctx context.Context, node control.Node, path, scope string, moment time.Time,
) (planner.Restore, error) {
	status, err := statusOf(ctx, node, path, scope)
	if err != nil {
		return planner.Restore{}, err
	}
	if cmd.only {
		for i := range status.Slots {
			status.Slots[i].Set = ""
		}
	}
	return planner.PlanRestore(control.Bind(ctx, node), path, status.Slots, moment)
}

func previewRestoreAt(p *printer, reader inspect.Reader, plan planner.Restore) error {
	p.line("as of %s:", plan.At.Local().Format(time.DateTime))
	for _, r := range plan.Slots {
		if r.Same {
			p.line("%s is as it was", r.From.Slot)
			continue
		}
		if err := previewRestore(p, reader, r, r.Note, shortPreviewRows); err != nil {
			return err
		}
	}
	for _, name := range plan.Left {
		p.line("%s had no good version then, and would be left as it is", name)
	}
	return nil
}
