package cli

import (
	"cmp"
	"encoding/csv"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/query"
	"savescope/engine/tree"
	"savescope/ui/internal/words"
)

// tableCommand is "savescope table".
type tableCommand struct {
	console
	asker *asker

	rowFormat
	where string
	slots string
}

// tableRow is a row of table's JSON.
type tableRow struct {
	Slot    string       `json:"slot"`
	Version int          `json:"version"`
	Time    time.Time    `json:"time"`
	Values  valuesByPath `json:"values"`
}

func (cmd *tableCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "table PATH FIELD...",
		Short: "Show fields of each slot's newest good version, side by side",
		Args:  argCount(2, math.MaxInt),
		Example: "  savescope table ~/playtest scene player.level gold --slots slot1.sav\n" +
			"  savescope table ~/playtest playtime --where 'scene == \"Foundry\"' --csv",
	}
	passwordFlag(c)
	cmd.addFlags(c)
	slotsFlag(c, &cmd.slots)
	c.Flags().StringVar(&cmd.where, "where", "", "only the slots in whose newest good version `EXPR` holds")
	c.RunE = cmd.run
	return c
}

func (cmd *tableCommand) run(c *cobra.Command, args []string) error {
	choice, fields := chooseSlots(args)
	if len(fields) == 0 {
		return usage("name a field after the path")
	}
	q := query.Question{Slots: cmd.slots, Newest: true, Fields: uniqueFields(fields), Where: cmd.where}
	if cmd.asJSON || cmd.asCSV {
		q.JSONLimit = math.MaxInt
	}
	add, end := cmd.textOutput(q.Fields)
	if cmd.asJSON {
		add, end = cmd.jsonOutput()
	} else if cmd.asCSV {
		add, end = cmd.csvOutput(q.Fields)
	}
	var waiting []query.Row // until a slot has one of the fields, so that mistyped ones print no rows
	found := false
	summary, err := cmd.asker.ask(c.Context(), choice, q, func(row query.Row) error {
		if row.Unreadable != "" {
			return nil
		}
		found = found || noteOf(row, row.Values) == ""
		row.Values = cellPerField(row.Values, q.Fields)
		waiting = append(waiting, row)
		for ; found && len(waiting) > 0; waiting = waiting[1:] {
			if err := cmp.Or(add(waiting[0]), cmd.out.failure()); err != nil {
				return err
			}
		}
		return nil
	})
	for i := 0; i < len(waiting) && err == nil; i++ {
		err = add(waiting[i])
	}
	if err == nil && summary.Matched == 0 {
		cmd.log.line("it holds in the newest version of none of %s", words.Count(summary.Slots, "slot"))
	}
	return end(summary, err)
}

// cellPerField returns one value for each field. That of a wildcard is a list of all that it stands for.
func cellPerField(values []api.Value, fields []string) []api.Value {
	cells := make([]api.Value, len(fields))
	for i, field := range fields {
		isOther := func(v api.Value) bool { return v.Field != i || v.Absent }
		own := slices.DeleteFunc(slices.Clone(values), isOther)
		switch {
		case len(own) == 0:
			cells[i] = api.Value{Path: field, Absent: true}
		case tree.HasWildcard(field):
			cells[i] = listOf(field, own)
		default:
			cells[i] = own[0]
		}
	}
	return cells
}

func listOf(field string, values []api.Value) api.Value {
	const mostShown = 6
	var shown, whole []string
	for _, v := range values {
		shown, whole = append(shown, v.Shown), append(whole, v.JSON)
	}
	if more := len(shown) - mostShown; more > 0 {
		shown = append(shown[:mostShown], "and "+strconv.Itoa(more)+" more")
	}
	return api.Value{Path: field, Shown: strings.Join(shown, ", "), JSON: "[" + strings.Join(whole, ",") + "]"}
}

// The two halves of an output. The second returns the query's failure, with any of its own.
type (
	addRow  func(query.Row) error
	endRows func(summary query.Summary, failure error) error
)

// textOutput lines up a screenful of rows at a time.
func (cmd *tableCommand) textOutput(fields []string) (addRow, endRows) {
	const together = 200
	var layout columns
	rows := [][]string{append([]string{"SLOT", "VERSION", "TIME"}, fields...)}
	added := 0
	flush := func() {
		for _, cells := range rows { // The first pass finds the widths.
			layout.line(cells...)
		}
		for _, cells := range rows {
			cmd.out.write(layout.line(cells...))
		}
		rows = nil
	}
	add := func(row query.Row) error {
		cells := []string{row.Slot, versionMark(row.Version.Version), row.Time.Local().Format(time.DateTime)}
		for _, v := range row.Values {
			cells = append(cells, shownOf(v))
		}
		rows = append(rows, cells)
		added++
		if added%together == 0 {
			flush()
		}
		return nil
	}
	return add, func(_ query.Summary, failure error) error {
		if added > 0 {
			flush()
		}
		return failure
	}
}

func (cmd *tableCommand) csvOutput(fields []string) (addRow, endRows) {
	out := csv.NewWriter(cmd.out)
	rows := [][]string{{"slot", "version", "time"}}
	for _, field := range fields {
		rows[0] = append(rows[0], textCell(field))
	}
	add := func(row query.Row) error {
		cells := []string{textCell(row.Slot), strconv.Itoa(row.Version.Version), row.Time.Format(time.RFC3339)}
		for _, v := range row.Values {
			cells = append(cells, cellOf(v))
		}
		defer func() { rows = nil }()
		return out.WriteAll(append(rows, cells))
	}
	return add, func(_ query.Summary, failure error) error {
		if failure != nil {
			return failure
		}
		return out.WriteAll(rows)
	}
}

func (cmd *tableCommand) jsonOutput() (addRow, endRows) {
	out := newJSONRows[tableRow](cmd.out, `{"rows":[`)
	return func(row query.Row) error {
		return out.add(tableRow{Slot: row.Slot, Version: row.Version.Version, Time: row.Time, Values: row.Values})
	}, out.end
}
