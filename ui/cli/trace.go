package cli

import (
	"cmp"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/query"
	"savescope/engine/tree"
)

// traceCommand is "savescope trace".
type traceCommand struct {
	console
	asker *asker

	rowFormat
	changes bool
	slots   string
}

func (cmd *traceCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "trace PATH FIELD...",
		Short: "Follow fields through every version",
		Args:  argCount(2, math.MaxInt),
		Example: "  savescope trace ~/saves/slot1.sav player.hp gold --changes\n" +
			"  savescope trace ~/saves 'npcs[*].hp' --csv\n" +
			"  savescope trace \"$HOME/saves/save_*.json\" gold",
	}
	passwordFlag(c)
	cmd.addFlags(c)
	slotsFlag(c, &cmd.slots)
	c.Flags().BoolVar(&cmd.changes, "changes", false, "list only the versions in which a field changed")
	c.RunE = cmd.run
	return c
}

func slotsFlag(c *cobra.Command, glob *string) {
	c.Flags().StringVar(glob, "slots", "", "only the slots that match this `GLOB`")
}

func (cmd *traceCommand) run(c *cobra.Command, args []string) error {
	choice, fields := chooseSlots(args)
	if len(fields) == 0 {
		return usage("name a field after the path")
	}
	q := query.Question{Slots: cmd.slots, Fields: uniqueFields(fields), OnlyChanges: cmd.changes}
	if cmd.asJSON || cmd.asCSV {
		q.JSONLimit = math.MaxInt
	}
	var out traceOutput
	filter := traceFilter{onlyChanges: cmd.changes, hasField: map[string]bool{}}
	q.Begin = func(scope string, slots []string) {
		filter.oneSlot = len(slots) == 1 && slots[0] == scope
		layout := traceLayout{scope: scope, fields: q.Fields}
		layout.rowPerValue = slices.ContainsFunc(q.Fields, tree.HasWildcard)
		if !filter.oneSlot {
			layout.slots = slots
		}
		out = cmd.output(layout)
	}
	summary, err := cmd.asker.ask(c.Context(), choice, q, func(row query.Row) error {
		for _, row := range filter.pass(row) {
			if err := cmp.Or(out.add(row), cmd.out.failure()); err != nil {
				return err
			}
		}
		return nil
	})
	if out == nil {
		return err
	}
	return out.end(summary, err)
}

func (cmd *traceCommand) output(layout traceLayout) traceOutput {
	switch {
	case cmd.asJSON:
		return newTraceJSON(cmd.out, layout)
	case cmd.asCSV:
		return newTraceCSV(cmd.out, layout)
	}
	return newTraceText(cmd.out, layout)
}

// traceFilter keeps back a slot's rows until one has a field. So a mistyped field prints no rows, and neither does a
// folder's file of another kind.
type traceFilter struct {
	oneSlot     bool
	onlyChanges bool
	hasField    map[string]bool // by slot
	waiting     []query.Row     // of the one slot
}

// pass returns the rows to print now.
func (f *traceFilter) pass(row query.Row) (rows []query.Row) {
	isPresent := func(v api.Value) bool { return !v.Absent }
	f.hasField[row.Slot] = f.hasField[row.Slot] || row.HasChange() || slices.ContainsFunc(row.Values, isPresent)
	switch {
	case f.onlyChanges && !row.HasChange():
	case f.hasField[row.Slot]:
		rows, f.waiting = append(f.waiting, row), nil
	case f.oneSlot:
		f.waiting = append(f.waiting, row)
	}
	return rows
}
