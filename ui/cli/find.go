package cli

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/query"
	"savescope/engine/query/condition"
	"savescope/ui/internal/words"
)

const (
	// longestFound is the size of JSON past which a value that was found is given as its start.
	longestFound = 16 << 10
	fieldsShown  = 3 // on the line of a version
)

// findCommand is "savescope find".
type findCommand struct {
	console
	asker *asker

	asJSON bool
	where  string
	first  bool
	slots  string
}

// match is a row of find's JSON.
type match struct {
	Slot     string         `json:"slot"`
	Version  int            `json:"version"`
	Time     time.Time      `json:"time"`
	Path     string         `json:"path"`
	Value    jsontext.Value `json:"value"`
	Length   *int           `json:"length,omitzero"`
	Cut      bool           `json:"cut,omitzero"`      // the value is too long, and is a string with its start
	Previous jsontext.Value `json:"previous,omitzero"` // what prev has read there
	Together bool           `json:"together,omitzero"` // it is the first of a list that decided it as a whole
	Values   valuesByPath   `json:"values,omitzero"`   // all the fields that made the condition hold
}

func (cmd *findCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "find PATH TEXT|--where EXPR",
		Short: "Find a key or a value, or the versions in which a condition holds",
		Args:  argCount(1, math.MaxInt),
		Example: "  savescope find ~/saves potion\n" +
			"  savescope find ~/saves/slot1.sav --where 'gold < 0' --first\n" +
			"  savescope find ~/saves --where 'npcs[*].hp < 0 or prev(gold) - gold > 1000'",
	}
	passwordFlag(c)
	jsonFlag(c, &cmd.asJSON)
	slotsFlag(c, &cmd.slots)
	c.Flags().StringVar(&cmd.where, "where", "", "search all of history for the versions in which `EXPR` holds")
	c.Flags().BoolVar(&cmd.first, "first", false, "with --where, only the first such version of each slot")
	c.RunE = cmd.run
	return c
}

func (cmd *findCommand) question(rest []string) (query.Question, error) {
	q := query.Question{Slots: cmd.slots, Where: cmd.where, First: cmd.first}
	if cmd.asJSON {
		q.JSONLimit = longestFound
	}
	switch {
	case cmd.where != "" && len(rest) == 0:
		return q, nil
	case cmd.where != "":
		return q, usage("%q is left over; give TEXT or --where, and put quotes around all of an EXPR", rest[0])
	case len(rest) != 1 || rest[0] == "":
		return q, usage("give one TEXT to find, in quotes if it has spaces, or --where EXPR")
	case cmd.first:
		return q, usage("--first goes with --where; TEXT is found in the newest versions")
	}
	q.Text, q.Newest = rest[0], true
	return q, nil
}

func (cmd *findCommand) run(c *cobra.Command, args []string) error {
	choice, rest := chooseSlots(args)
	q, err := cmd.question(rest)
	if err != nil {
		return err
	}
	var summary query.Summary
	if cmd.asJSON {
		out := newJSONRows[match](cmd.out, `{"matches":[`)
		summary, err = cmd.asker.ask(c.Context(), choice, q, func(row query.Row) error { return cmd.addJSON(out, row) })
		err = out.end(summary, err)
	} else {
		out := &findText{out: cmd.out, linePerField: q.Text != ""}
		q.Begin = out.begin
		summary, err = cmd.asker.ask(c.Context(), choice, q, out.add)
	}
	if err == nil && summary.Matched == 0 {
		cmd.log.line("%s", nothingFound(q, summary))
	}
	return err
}

func nothingFound(q query.Question, s query.Summary) string {
	searched := words.Count(s.Searched-s.Unreadable, "version")
	switch {
	case q.Where != "":
		return "it holds in none of " + searched
	case condition.LooksLike(q.Text):
		return "no key or value holds that text; for a condition, use --where"
	}
	return fmt.Sprintf("no key or value holds %q in the newest version of %s", q.Text, words.Count(s.Slots, "slot"))
}

// addJSON prints a match for each field that holds the text, or one for a version in which the condition holds.
func (cmd *findCommand) addJSON(out *jsonRows[match], row query.Row) error {
	found, all := row.Matches, valuesByPath(nil)
	if cmd.where != "" {
		all = append(valuesByPath{}, row.Matches...)
		found = []api.Value{{Absent: true}} // A condition may name no field.
		copy(found, all)
	}
	for _, v := range found {
		value, err := jsonOf(v)
		m := match{
			Slot: row.Slot, Version: row.Version.Version, Time: row.Time,
			Path: v.Path, Value: value, Length: v.Length, Cut: !v.Absent && v.JSON == "", Values: all,
			Together: v.Together,
		}
		if v.Previous != "" {
			m.Previous = jsontext.Value(v.Previous)
		}
		if err = cmp.Or(err, out.add(m), cmd.out.failure()); err != nil {
			return err
		}
	}
	return nil
}

// findText prints matches as they come.
type findText struct {
	out          *printer
	linePerField bool
	columns      columns
}

func (f *findText) begin(_ string, slots []string) {
	const number = len("@1000")
	f.columns.widths = []int{widestOf(slots) + number}
}

func (f *findText) add(row query.Row) error {
	when := row.Time.Local().Format(time.DateTime)
	var fields []string
	for _, v := range row.Matches {
		field := cmp.Or(v.Path, ".") + " = " + shownOf(v)
		if v.Together {
			field += ", with the rest of its list"
		}
		fields = append(fields, field)
	}
	if !f.linePerField {
		if more := len(fields) - fieldsShown; more > 0 {
			fields = append(fields[:fieldsShown], fmt.Sprintf("and %d more", more))
		}
		marked := row.Version
		marked.Current = false
		fields = []string{words.Join("  ", strings.Join(fields, ", "), words.VersionNote(marked))}
	}
	var text strings.Builder
	for _, field := range fields {
		text.WriteString(f.columns.line(row.Name(), when, field))
	}
	f.out.write(text.String())
	return f.out.failure()
}
