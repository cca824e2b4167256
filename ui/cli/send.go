package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/engine/planner"
	"savescope/engine/slot"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

func (a *app) sendCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "send FILE --to PEER|all...", Short: "Give testers a save, now or when they return", Args: takes(1, 1),
		Long: "From a collector, give testers a save. It goes on top of what they have, which they keep as .bak.\n" +
			"If they have played on since the collector last saw that slot, it waits in their history, unless sent with --force.\n" +
			"FILE is any file, or a version such as another tester's.",
		Example: "  savescope send ~/playtest/ada/slot1.sav@12 --to ada --to bo\n" +
			"  savescope send fixed.sav --from ~/playtest --to all --as slot1.sav",
	}
	to := c.Flags().StringArray("to", nil, "a tester, by `NAME` or id, or all; repeatable")
	as := c.Flags().String("as", "", "the `SLOT` that it becomes there (default: the same name)")
	from := c.Flags().String("from", "", "the collector's `DIR`, if neither FILE nor the current folder is in it")
	force := c.Flags().Bool("force", false, "replace the tester's save even if they have played on")
	asJSON, flags := jsonFlag(c), consentFlags(takesPassword(c))
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		if len(*to) == 0 || slices.Contains(*to, "") {
			return usage("say which tester gets it, with --to PEER")
		}
		if args[0] == "-" && *as == "" {
			return usage("say which slot the input becomes, with --as SLOT")
		}
		f, err := a.read(ctx, args[0])
		if err != nil {
			return err
		}
		name := cmp.Or(filepath.ToSlash(*as), planner.TestersName(f.source.Slot, f.config))
		req := api.SendRequest{Slot: name, Data: f.data, Force: *force}
		if err := slot.CheckName(req.Slot); err != nil {
			return usage("%s cannot be a tester's slot: %w; name one with --as SLOT", req.Slot, err)
		}
		s := sending{app: a, file: f, req: req, flags: *flags}
		if s.dir, err = a.collectorFor(ctx, f, *from); err != nil {
			return err
		}
		result, err := s.run(ctx, *to)
		if err != nil {
			return err
		}
		return s.report(result, *asJSON)
	}
	return c
}

// collectorFor returns a path in the folder whose node is to send a file.
func (a *app) collectorFor(ctx context.Context, f file, from string) (string, error) {
	if from != "" {
		return from, nil
	}
	if f.watched && f.config.Mode == "collect" {
		return f.path, nil
	}
	_, _, err := a.find(ctx, ".")
	switch {
	case err == nil:
		return ".", nil
	case f.watched:
		return f.path, nil
	}
	return "", fmt.Errorf("%s is in no collector's folder; name that with --from DIR", f.path)
}

// sending is one run of send.
type sending struct {
	*app
	dir   string
	file  file
	req   api.SendRequest // for any tester
	flags consent
}

// run sends nothing until every name has been checked, and the one question answered.
func (s sending) run(ctx context.Context, names []string) (planner.Send, error) {
	plan, err := ask(ctx, s.app, s.dir, func(node control.Node, _ string) (planner.Send, error) {
		plan, err := planner.PlanSend(control.Bind(ctx, node), names, s.req.Slot)
		for _, note := range plan.Notes {
			s.log.line("%s", note)
		}
		if err != nil || s.flags.yes && !s.flags.dryRun {
			return plan, err
		}
		return plan, s.preview(ctx, node, plan)
	})
	if err != nil || s.flags.dryRun {
		return plan, err
	}
	if s.flags.asks() {
		question := "Send it?"
		if ready := plan.Ready(); len(ready) > 1 {
			question = fmt.Sprintf("Send it to %d testers?", len(ready))
		}
		if err := s.confirm(question); err != nil {
			return plan, err
		}
	}
	return ask(ctx, s.app, s.dir, func(node control.Node, _ string) (planner.Send, error) {
		plan.Apply(control.Bind(ctx, node), s.req)
		return plan, nil
	})
}

func (s sending) preview(ctx context.Context, node control.Node, plan planner.Send) error {
	rows := previewRows
	if plan.Several {
		rows = shortPreviewRows
	}
	for i, d := range plan.Ready() {
		s.req.Peer = d.PeerID
		_, change, err := s.reader(ctx, node).Sending(s.req, s.file.path)
		if err == nil && i == 0 {
			err = s.checkDamage(change.After)
		}
		switch {
		case err != nil:
			return err
		case change.Before == nil:
			s.log.line("%s has no %s, so it replaces nothing; --as SLOT names the save to replace", d.Peer, d.Slot)
		case s.flags.asks() || s.flags.dryRun:
			s.log.line("%s on %s would be replaced by %s: %s", d.Slot, d.Peer, change.After.Name, change.Summary())
			s.log.changes(change, rows)
		}
	}
	return nil
}

// checkDamage refuses a damaged save where there is no one to warn: the tester would take it for a good one.
func (s sending) checkDamage(save *inspect.Save) error {
	if !save.Damaged() && !save.Blank {
		return nil
	}
	damage := fmt.Sprintf("%s is damaged (%s)", save.Name, cmp.Or(save.Cause, "it is empty or all zeros"))
	if !s.flags.asks() && !s.flags.dryRun {
		return fmt.Errorf("%s; --yes sends it anyway", damage)
	}
	s.log.line("%s", damage)
	return nil
}

// report prints what went well, and returns what did not.
func (s sending) report(result planner.Send, asJSON bool) error {
	if only := result.Sent[0]; !result.Several && only.Error != "" {
		return errors.New(only.Error)
	} else if !result.Several && asJSON {
		return printJSON(s.out, only.Sent, true)
	}
	var failures []error
	for _, d := range result.Sent {
		if d.Error != "" {
			failures = append(failures, fmt.Errorf("not sent to %s: %s", d.Peer, d.Error))
		} else if !asJSON && !s.flags.dryRun {
			s.out.line("%s", words.Sent(d.Sent))
		}
	}
	if asJSON {
		failures = append(failures, printJSON(s.out, result, true))
	}
	return orElse(errors.Join(failures...), "send it to them again once that is put right")
}
