package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

const rewindRows = 5 // of each slot's changes

// rewind is the JSON of restore --at.
type rewind struct {
	At    time.Time      `json:"at"`
	Slots []api.Restored `json:"slots"`
	Left  []string       `json:"left"` // had no good version then, and are left as they are
}

// rewind takes every slot under a path to one moment. It deletes nothing.
func (a *app) rewind(ctx context.Context, path, when string, flags consent, asJSON bool) error {
	moment, err := words.ParseMoment(when, time.Now())
	if err != nil {
		return UsageError{err}
	}
	shown := a.log
	if flags.dryRun && !asJSON {
		shown = a.out
	}
	plan, err := ask(ctx, a, path, func(node control.Node, scope string) (rewind, error) {
		plan, err := planRewind(ctx, node, path, scope, moment)
		if err == nil && (flags.asks() || flags.dryRun) {
			err = previewRewind(shown, a.reader(ctx, node), plan)
		}
		return plan, err
	})
	if err != nil {
		return err
	}
	changes := func(r api.Restored) bool { return !r.Same }
	if slices.ContainsFunc(plan.Slots, changes) && flags.asks() {
		if err := a.confirm("Restore them?"); err != nil {
			return err
		}
	}
	before := time.Now()
	if !flags.dryRun {
		plan.Slots, err = ask(ctx, a, path, func(node control.Node, _ string) ([]api.Restored, error) {
			return restoreAll(ctx, node, plan.Slots)
		})
	}
	if asJSON {
		return errors.Join(err, printJSON(a.out, plan, true))
	} else if flags.dryRun {
		return nil
	}
	for _, r := range plan.Slots {
		a.out.line("%s", words.Join("; ", words.Restored(r), r.Note))
	}
	for _, name := range plan.Left {
		a.out.line("%s had no good version then, and is left as it is", name)
	}
	if slices.ContainsFunc(plan.Slots, changes) {
		a.log.line(`"%s" undoes it`, words.Command("restore", path, "--at", before.Format("2006-01-02T15:04:05.000000")))
	}
	return err
}

func planRewind(ctx context.Context, node control.Node, path, scope string, moment time.Time) (rewind, error) {
	plan := rewind{At: moment}
	status, err := statusOf(ctx, node, path, scope)
	if err != nil {
		return plan, err
	}
	earliest := time.Now()
	for _, s := range status.Slots {
		if s.Versions == 0 {
			continue
		}
		history, err := control.History.Call(ctx, node, control.HistoryRequest{Slot: s.Name})
		if err != nil {
			return plan, err
		}
		if first := history.Versions[0].Time; first.Before(earliest) {
			earliest = first
		}
		v, ok := history.At(moment)
		if !ok {
			plan.Left = append(plan.Left, s.Name)
			continue
		}
		restored, err := control.Restore.Call(ctx, node, api.RestoreRequest{
			From: inspect.Version(s.Name, v.Version), DryRun: true,
		})
		if err != nil {
			return plan, fmt.Errorf("%w; nothing was changed", err)
		}
		if i := slices.IndexFunc(history.Versions, func(later api.Version) bool { return later.Version > v.Version }); i >= 0 && history.Versions[i].Version > v.Version+1 {
			restored.Note = "the versions just after it were pruned, so it may be older than that moment's"
		}
		plan.Slots = append(plan.Slots, restored)
	}
	switch when := moment.Local().Format(time.DateTime); {
	case len(plan.Slots) > 0:
		return plan, nil
	case len(plan.Left) == 0:
		return plan, fmt.Errorf("history has no version of anything in %s yet; versions are recorded once the game saves there", path)
	case earliest.Before(moment):
		return plan, fmt.Errorf(`history has no good version from %s; "savescope history" on a slot lists those that it has`, when)
	default: // rounded up, so that the time which it names will do
		return plan, fmt.Errorf("history has nothing from %s; it starts at %s, so give that time or a later one", when, earliest.Add(time.Second).Local().Format(time.DateTime))
	}
}

func previewRewind(p *printer, reader inspect.Reader, plan rewind) error {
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
		p.changes(preview, rewindRows)
	}
	for _, name := range plan.Left {
		p.line("%s had no good version then, and would be left as it is", name)
	}
	return nil
}

// restoreAll goes on past a slot that cannot be restored, which stays as it was.
func restoreAll(ctx context.Context, node control.Node, plans []api.Restored) (done []api.Restored, err error) {
	for _, plan := range plans {
		if plan.Same { // as it was previewed; if the game has saved since, no one has agreed to replace that
			done = append(done, plan)
			continue
		}
		restored, restoreErr := control.Restore.Call(ctx, node,
			api.RestoreRequest{From: plan.From, Expect: plan.SHA256})
		if err = errors.Join(err, restoreErr); restoreErr == nil {
			restored.Note = plan.Note
			done = append(done, restored)
		}
	}
	return done, err
}
