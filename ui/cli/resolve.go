package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/engine/planner"
	"savescope/engine/replica"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// resolveCommand is "savescope resolve".
type resolveCommand struct {
	console
	nodes *nodeFinder

	keep    string
	force   bool
	asJSON  bool
	consent consent
}

func (cmd *resolveCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "resolve PATH --keep ours|theirs|PEER|merge",
		Short: "End a conflict, here and on every peer",
		Args:  argCount(1, 1),
		Long: "Choose which side of the conflict of a slot or a set stays, or of every conflict in a folder.\n" +
			"Both sides remain in history.\n" +
			"merge joins changes to different fields of a save;\n" +
			"where both sides changed a field, it names it and writes nothing.\n" +
			"In a set, it takes each file that only one side changed from that side.\n" +
			"A checksum of the save is recomputed. Beside one that cannot be, nothing is merged without --force.",
		Example: "  savescope resolve ~/saves/slot1.sav --keep theirs\n" +
			"  savescope resolve ~/saves/slot1.sav --keep merge --dry-run",
	}
	c.Flags().StringVar(&cmd.keep, "keep", "", "the `SIDE` that stays: ours, theirs, a peer's name, or merge")
	c.Flags().BoolVar(&cmd.force, "force", false, forceUsage)
	jsonFlag(c, &cmd.asJSON)
	passwordFlag(c)
	cmd.consent.addFlags(c)
	c.RunE = cmd.run
	return c
}

func (cmd *resolveCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	side := replica.Side(strings.ToLower(cmd.keep))
	if side == "" {
		return usage("say which side stays: --keep ours or --keep theirs, a peer's name, or merge")
	}
	if err := cmd.nodes.warnIfPlaying(ctx, args[0]); err != nil {
		return err
	}
	opts := planner.ResolveOptions{Keep: side, Force: cmd.force}
	if cmd.consent.dryRun || cmd.consent.asks() {
		shown := cmd.previewOutput(cmd.consent.dryRun, cmd.asJSON)
		opts.Preview = func(preview planner.ConflictPreview) { previewConflict(shown, preview) }
		opts.PreviewSet = func(preview planner.SetPreview) { previewSetConflict(shown, preview) }
	}
	r, err := cmd.planResolve(ctx, args[0], opts)
	if err == nil && cmd.consent.asks() {
		err = cmd.confirm(fmt.Sprintf("Keep %s, on every node?", side))
	}
	if err != nil || cmd.consent.dryRun && !cmd.asJSON {
		return err
	}
	if !cmd.consent.dryRun {
		r.Outcome, err = withNode(ctx, cmd.nodes, args[0], func(node control.Node, _ string) (api.Outcome, error) {
			return r.Apply(control.Bind(ctx, node))
		})
	}
	if cmd.asJSON && err == nil {
		return printJSON(cmd.out, r, true)
	}
	for _, s := range words.BySave(r.Slots) {
		cmd.out.line("%s: kept %s; %s", words.Versioned(s.Name, s.Version), side, words.SlotState(s))
	}
	for _, s := range r.Slots {
		if opts.Preview == nil {
			cmd.out.notes(r.Checksums[s.Name])
		}
	}
	return err
}

func (cmd *resolveCommand) planResolve(
	ctx context.Context, path string, opts planner.ResolveOptions,
) (planner.Resolve, error) {
	return withNode(ctx, cmd.nodes, path, func(node control.Node, scope string) (planner.Resolve, error) {
		status, err := statusOf(ctx, node, path, scope)
		if err != nil {
			return planner.Resolve{}, err
		}
		opts.Reader = cmd.nodes.reader(ctx, node)
		plan, err := planner.PlanResolve(control.Bind(ctx, node), status, opts)
		if errors.As(err, new(planner.SideError)) {
			err = UsageError{err}
		} else if errors.Is(err, planner.ErrNoConflict) {
			err = fmt.Errorf(`%s has no conflict; "%s" shows its state`, path, words.Command("status", path))
		}
		return plan, err
	})
}

func previewConflict(p *printer, preview planner.ConflictPreview) {
	c, slot, origin := preview.Conflict, preview.Slot, preview.Origin
	if preview.Deleted {
		p.line("%s was deleted on %s", slot, origin)
		return
	}
	change := c.Comparison
	switch preview.Keep {
	case replica.Ours:
		change = inspect.Compare(c.After, c.Before)
		p.line("%s on %s would be replaced by ours: %s", slot, origin, change.Summary())
	case replica.Merge:
		p.line("%s would be merged with the one from %s", slot, origin)
	default:
		p.line("%s here would be replaced by the one from %s: %s", slot, origin, change.Summary())
	}
	if len(c.Fields) == 0 {
		p.changes(change, previewRows)
	} else {
		printConflictFields(p, slot, c)
	}
	p.notes(preview.Checksums)
}

func printConflictFields(p *printer, slot string, c inspect.Conflict) {
	rows := [][]string{{"  FIELD", "ANCESTOR " + strings.TrimPrefix(c.Ancestor.Name, slot), "OURS", "THEIRS"}}
	for _, f := range c.Fields[:min(len(c.Fields), previewRows)] {
		sign, columns := "  ", f.Columns(valueWidth/2)
		if f.Clashes() {
			sign = "! "
		}
		rows = append(rows, append([]string{sign + f.Path}, columns[:]...))
	}
	p.table(rows)
	if len(c.Fields) > previewRows {
		p.line("and %d more", len(c.Fields)-previewRows)
	}
}
