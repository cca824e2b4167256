package cli

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/engine/planner"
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
	only    bool
}

func (cmd *restoreCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "restore SLOT[@N]... | SET[@N]... | DIR --at TIME",
		Short: "Put back a slot's .bak, any version, or a whole folder",
		Args:  argCount(1, math.MaxInt),
		Long: "Restore a slot from its .bak, from a version in history, or from a companion such as SLOT.tmp.\n" +
			"With no .bak, or when history has a newer good version than .bak, that version is offered instead.\n" +
			"A set, or any of its files, goes back as a whole: files that it gained later are removed.\n" +
			"With --at, take every slot and set to what it held at one moment.\n" +
			"A restore is a new version: it syncs, and can be undone.",
		Example: "  savescope restore ~/saves/slot1.sav\n" +
			"  savescope restore ~/saves/slot1.sav@12 --dry-run\n" +
			"  savescope restore ~/saves/world1@3\n" +
			"  savescope restore ~/saves --at '20m ago'",
	}
	jsonFlag(c, &cmd.asJSON)
	passwordFlag(c)
	cmd.consent.addFlags(c)
	c.Flags().StringVar(&cmd.at, "at", "", "a `TIME` such as 14:02, \"20m ago\" or 2026-03-01T14:02")
	c.Flags().BoolVar(&cmd.only, "only", false, "leave the other files of a slot's set as they are")
	c.RunE = cmd.run
	return c
}

func (cmd *restoreCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	if c.Flags().Changed("at") && len(args) > 1 {
		return usage("--at takes one path")
	}
	if err := cmd.nodes.warnIfPlaying(ctx, args[0]); err != nil {
		return err
	}
	if c.Flags().Changed("at") {
		return cmd.restoreAt(ctx, args[0], cmd.at)
	}
	plan, err := cmd.plan(ctx, args)
	if err != nil {
		return err
	}
	if plan.Changes() && cmd.consent.asks() {
		if err := cmd.confirm("Restore it?"); err != nil {
			return err
		}
	}
	if plan.Changes() && !cmd.consent.dryRun && (cmd.consent.asks() || len(args) > 1) {
		plan.Slots, err = withNode(ctx, cmd.nodes, args[0], func(node control.Node, _ string) ([]api.Restored, error) {
			return plan.Apply(control.Bind(ctx, node))
		})
	}
	return errors.Join(err, cmd.report(ctx, args, plan))
}

func (cmd *restoreCommand) report(ctx context.Context, args []string, done planner.Restore) error {
	switch {
	case len(done.Slots) == 0:
		return nil
	case cmd.asJSON && len(args) == 1:
		return printJSON(cmd.out, done.Slots[0], true)
	case cmd.asJSON:
		return printJSON(cmd.out, done, true)
	}
	for _, r := range done.Slots {
		if !cmd.consent.dryRun || r.Same {
			cmd.out.line("%s", words.Restored(r))
		}
	}
	return cmd.printUndo(ctx, args[0], done.Slots, nil)
}

// plan previews the restore of each path. One path that needs no preview is restored at once.
func (cmd *restoreCommand) plan(ctx context.Context, paths []string) (plan planner.Restore, _ error) {
	names, err := cmd.namesInOneFolder(ctx, paths)
	if err != nil {
		return plan, err
	}
	previews := cmd.consent.asks() || cmd.consent.dryRun
	shown := cmd.previewOutput(cmd.consent.dryRun, cmd.asJSON)
	return withNode(ctx, cmd.nodes, paths[0], func(node control.Node, _ string) (planner.Restore, error) {
		for i, path := range paths {
			r, err := cmd.request(ctx, node, path, names[i], previews || len(paths) > 1)
			if err == nil && r.Note != "" {
				cmd.log.line("%s: %s", r.From, r.Note)
			}
			if err == nil && previews && !r.Same {
				err = previewRestore(shown, cmd.nodes.reader(ctx, node), r, "", previewRows)
			}
			if err != nil {
				return plan, err
			}
			plan.Slots = append(plan.Slots, r)
		}
		return plan, nil
	})
}

func (cmd *restoreCommand) namesInOneFolder(ctx context.Context, paths []string) (names []string, _ error) {
	folder := ""
	for _, path := range paths {
		h, name, err := cmd.nodes.findFolder(ctx, path)
		if err != nil {
			return nil, err
		}
		if folder != "" && h.Folder != folder {
			return nil, usage("%s and %s are in different folders; restore each by itself", paths[0], path)
		}
		folder, names = h.Folder, append(names, name)
	}
	return names, nil
}

func (cmd *restoreCommand) request(
	ctx context.Context, node control.Node, path, name string, dryRun bool,
) (api.Restored, error) {
	from := parseSource(ctx, node, path, name)
	if isDir(path) {
		history, err := control.History.Call(ctx, node, control.HistoryRequest{Slot: from.Slot})
		if err != nil || !history.IsSet() {
			return api.Restored{}, fmt.Errorf(`%s is a folder; name one of the slots that "%s" lists, or add --at TIME`,
				path, words.Command("status", path))
		}
	}
	return control.Restore.Call(ctx, node, api.RestoreRequest{From: from, DryRun: dryRun, Only: cmd.only})
}

// previewRestore prints what a dry run has found: the fields of a slot, or each file of a set that changes.
func previewRestore(p *printer, reader inspect.Reader, r api.Restored, note string, rows int) error {
	const text = "%s would be restored from %s: %s"
	if r.Set {
		p.line(text, r.From.Slot, r.From, words.Join("; ", "changes in "+words.Count(len(r.Files), "file"), note))
		p.files(reader.Preview(inspect.ChangesOf(r.Files)), shortPreviewRows)
		return nil
	}
	preview, err := reader.Replacing(r.Replaces, r.From)
	if err != nil {
		return err
	}
	p.line(text, r.From.Slot, r.From, words.Join("; ", preview.Summary(), note))
	p.changes(preview, rows)
	return nil
}
