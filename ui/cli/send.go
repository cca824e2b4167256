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

// sendCommand is "savescope send".
type sendCommand struct {
	console
	nodes *nodeFinder
	files *fileReader
	sets  *setReader

	to      []string
	as      string
	from    string
	force   bool
	only    bool
	asJSON  bool
	consent consent

	// These are set while the command runs.
	dir  string // a path in the collector's folder
	file file
	save inspect.SetSave // It has no name if one file is sent.
	req  api.SendRequest // for any tester
}

func (cmd *sendCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "send FILE|SET --to PEER|all...",
		Short: "Give testers a save, now or when they return",
		Args:  argCount(1, 1),
		Long: "From a collector, give testers a save. It goes on top of what they have, which they keep as .bak.\n" +
			"If they have played on since the collector last saw that slot, it waits in their history, " +
			"unless sent with --force.\n" +
			"FILE is any file, or a version such as another tester's.\n" +
			"A set, any of its files, or a directory such as an export is sent as one save, " +
			"and replaces the tester's whole set.",
		Example: "  savescope send ~/playtest/ada/slot1.sav@12 --to ada --to bo\n" +
			"  savescope send fixed.sav --from ~/playtest --to all --as slot1.sav",
	}
	c.Flags().StringArrayVar(&cmd.to, "to", nil, "a tester, by `NAME` or id, or all; repeatable")
	c.Flags().StringVar(&cmd.as, "as", "", "the `SLOT` that it becomes there, or a set's directory (default: the same)")
	c.Flags().BoolVar(&cmd.only, "only", false, "send this one file, without the rest of its set")
	c.Flags().StringVar(&cmd.from, "from", "", "the collector's `DIR`, if neither FILE nor the current folder is in it")
	c.Flags().BoolVar(&cmd.force, "force", false, "replace the tester's save even if they have played on")
	jsonFlag(c, &cmd.asJSON)
	passwordFlag(c)
	cmd.consent.addFlags(c)
	c.RunE = cmd.run
	return c
}

func (cmd *sendCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	if err := cmd.nodes.awaitNewest(ctx, copyWait, args); err != nil {
		return err
	}
	if len(cmd.to) == 0 || slices.Contains(cmd.to, "") {
		return usage("say which tester gets it, with --to PEER")
	}
	if args[0] == "-" && cmd.as == "" {
		return usage("say which slot the input becomes, with --as SLOT")
	}
	err := cmd.prepare(ctx, args[0])
	if err != nil {
		return err
	}
	if cmd.dir, err = cmd.collectorFor(ctx, cmd.file); err != nil {
		return err
	}
	result, err := cmd.send(ctx)
	if err != nil {
		return err
	}
	return cmd.report(result)
}

// prepare reads what is to be sent, and makes the request.
func (cmd *sendCommand) prepare(ctx context.Context, path string) error {
	set, err := cmd.findSet(ctx, path)
	if err != nil {
		return err
	}
	if set != nil {
		return cmd.prepareSet(ctx, set)
	}
	f, err := cmd.files.read(ctx, path)
	if err != nil {
		return err
	}
	name := cmp.Or(filepath.ToSlash(cmd.as), planner.TestersName(f.source.Slot, f.config))
	if err := slot.CheckName(name); err != nil {
		return usage("%s cannot be a tester's slot: %w; name one with --as SLOT", name, err)
	}
	cmd.file, cmd.req = f, api.SendRequest{Slot: name, Data: f.data, Force: cmd.force}
	return nil
}

// collectorFor returns a path in the folder whose node is to send a file.
func (cmd *sendCommand) collectorFor(ctx context.Context, f file) (string, error) {
	if cmd.from != "" {
		return cmd.from, nil
	}
	if f.watched && f.config.Mode == "collect" {
		return f.path, nil
	}
	_, _, err := cmd.nodes.find(ctx, ".")
	switch {
	case err == nil:
		return ".", nil
	case f.watched && !cmd.nodes.bundles.has(f.path):
		return f.path, nil
	}
	return "", fmt.Errorf("%s is in no collector's folder; name that with --from DIR", f.path)
}

// send sends nothing until every name has been checked, and the one question answered.
func (cmd *sendCommand) send(ctx context.Context) (planner.Send, error) {
	plan, err := withNode(ctx, cmd.nodes, cmd.dir, func(node control.Node, _ string) (planner.Send, error) {
		plan, err := planner.PlanSend(control.Bind(ctx, node), cmd.to, cmd.req.Slot)
		for _, note := range plan.Notes {
			cmd.log.line("%s", note)
		}
		if err != nil || cmd.consent.yes && !cmd.consent.dryRun {
			return plan, err
		}
		return plan, cmd.preview(ctx, node, plan)
	})
	if err != nil || cmd.consent.dryRun {
		return plan, err
	}
	if cmd.consent.asks() {
		question := "Send it?"
		if ready := plan.Ready(); len(ready) > 1 {
			question = fmt.Sprintf("Send it to %d testers?", len(ready))
		}
		if err := cmd.confirm(question); err != nil {
			return plan, err
		}
	}
	return withNode(ctx, cmd.nodes, cmd.dir, func(node control.Node, _ string) (planner.Send, error) {
		plan.Apply(control.Bind(ctx, node), cmd.req)
		return plan, nil
	})
}

func (cmd *sendCommand) preview(ctx context.Context, node control.Node, plan planner.Send) error {
	rows := previewRows
	if plan.Several {
		rows = shortPreviewRows
	}
	if cmd.save.Name != "" {
		return cmd.previewSet(ctx, node, plan, rows)
	}
	for i, d := range plan.Ready() {
		req := cmd.req
		req.Peer = d.PeerID
		_, change, err := cmd.nodes.reader(ctx, node).Sending(req, cmd.file.path)
		if err == nil && i == 0 {
			err = cmd.checkDamage(change.After)
		}
		switch {
		case err != nil:
			return err
		case change.Before == nil:
			cmd.log.line("%s has no %s, so it replaces nothing; --as SLOT names the save to replace", d.Peer, d.Slot)
		case cmd.consent.asks() || cmd.consent.dryRun:
			cmd.log.line("%s on %s would be replaced by %s: %s", d.Slot, d.Peer, change.After.Name, change.Summary())
			cmd.log.changes(change, rows)
		}
	}
	return nil
}

func (cmd *sendCommand) checkDamage(save *inspect.Save) error {
	if !save.Damaged() && !save.Blank {
		return nil
	}
	cause := cmp.Or(save.Cause, "it is empty or all zeros")
	return cmd.warnOfDamage(fmt.Sprintf("%s is damaged (%s)", save.Name, cause))
}

// report prints what went well, and returns what did not.
func (cmd *sendCommand) report(result planner.Send) error {
	if only := result.Sent[0]; !result.Several && only.Error != "" {
		return errors.New(only.Error)
	} else if !result.Several && cmd.asJSON {
		return printJSON(cmd.out, only.Sent, true)
	}
	var failures []error
	for _, d := range result.Sent {
		if d.Error != "" {
			failures = append(failures, fmt.Errorf("not sent to %s: %s", d.Peer, d.Error))
		} else if !cmd.asJSON && !cmd.consent.dryRun {
			cmd.out.line("%s", words.Sent(d.Sent))
		}
	}
	if cmd.asJSON {
		failures = append(failures, printJSON(cmd.out, result, true))
	}
	return withAdvice(errors.Join(failures...), "send it to them again once that is put right")
}
