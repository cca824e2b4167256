package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/engine/slot"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// everyTester is the value of --to that names them all.
const everyTester = "all"

// delivery is how a send went for one tester.
type delivery struct {
	api.Sent
	Error string `json:"error,omitempty"`

	id string
}

// deliveries is send's JSON, unless one tester was named.
type deliveries struct {
	Sent []delivery `json:"sent"`

	several bool // the command line asks for more than one tester, however many there are
}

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
		req := api.SendRequest{Slot: cmp.Or(filepath.ToSlash(*as), testersName(f)), Data: f.data, Force: *force}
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

// testersName is the name of a file's slot, without the directory that a collector has put it in.
func testersName(f file) string {
	name := strings.TrimSuffix(f.source.Slot, slot.BackupSuffix)
	if _, rest, nested := strings.Cut(name, "/"); nested && f.config.Mode == "collect" {
		return rest
	}
	return name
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
func (s sending) run(ctx context.Context, names []string) (deliveries, error) {
	plan, err := ask(ctx, s.app, s.dir, func(node control.Node, _ string) (deliveries, error) {
		plan, err := s.plan(ctx, node, names)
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
		if ready := plan.ready(); len(ready) > 1 {
			question = fmt.Sprintf("Send it to %d testers?", len(ready))
		}
		if err := s.confirm(question); err != nil {
			return plan, err
		}
	}
	return ask(ctx, s.app, s.dir, func(node control.Node, _ string) (deliveries, error) {
		var sends sync.WaitGroup // each waits for its tester's answer
		for _, d := range plan.ready() {
			sends.Go(func() { s.deliver(ctx, node, d) })
		}
		sends.Wait()
		return plan, nil
	})
}

// plan lists each tester once. A tester who was named must be able to take a save; one of all need not.
func (s sending) plan(ctx context.Context, node control.Node, names []string) (deliveries, error) {
	plan := deliveries{several: len(names) > 1}
	status, err := control.Status.Call(ctx, node, control.StatusRequest{})
	if err != nil {
		return plan, err
	}
	isCalledAll := func(p api.PeerStatus) bool { return strings.EqualFold(p.Name, everyTester) }
	for _, name := range names {
		all := strings.EqualFold(name, everyTester) && status.Mode == "collect"
		if all && slices.ContainsFunc(status.Peers, isCalledAll) {
			s.log.line("a tester is called %s, so --to %[1]s means only them; name each of the others", name)
			all = false
		}
		if !all {
			peer, err := status.Tester(name)
			if err != nil {
				return plan, err
			}
			plan.add(peer, s.req.Slot, nil)
			continue
		}
		plan.several = true
		for _, peer := range status.Peers {
			_, err := status.Tester(peer.ID)
			plan.add(peer, s.req.Slot, err)
		}
	}
	if len(plan.Sent) == 0 {
		return plan, errors.New(`the collector has no testers; "savescope invite" lets them in`)
	}
	return plan, nil
}

func (all *deliveries) add(peer api.PeerStatus, slot string, obstacle error) {
	if slices.ContainsFunc(all.Sent, func(d delivery) bool { return d.id == peer.ID }) {
		return
	}
	d := delivery{Sent: api.Sent{Peer: cmp.Or(peer.Name, peer.ID), Slot: slot}, id: peer.ID}
	if obstacle != nil {
		d.Error = obstacle.Error()
	}
	all.Sent = append(all.Sent, d)
}

// ready returns the deliveries that have not failed.
func (all *deliveries) ready() (ready []*delivery) {
	for i := range all.Sent {
		if all.Sent[i].Error == "" {
			ready = append(ready, &all.Sent[i])
		}
	}
	return ready
}

func (s sending) deliver(ctx context.Context, node control.Node, d *delivery) {
	s.req.Peer = d.id
	sent, err := control.Send.Call(ctx, node, s.req)
	if err != nil {
		d.Error = err.Error()
		return
	}
	d.Sent = sent
}

func (s sending) preview(ctx context.Context, node control.Node, plan deliveries) error {
	rows := previewRows
	if plan.several {
		rows = rewindRows
	}
	for i, d := range plan.ready() {
		s.req.Peer = d.id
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
func (s sending) report(result deliveries, asJSON bool) error {
	if only := result.Sent[0]; !result.several && only.Error != "" {
		return errors.New(only.Error)
	} else if !result.several && asJSON {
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
