package cli

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"savescope/engine/envelope"
	"savescope/engine/inspect"
	"savescope/engine/tree"
	"savescope/ui/internal/words"
)

// traced is trace's JSON.
type traced struct {
	Slot     string     `json:"slot"`
	Field    string     `json:"field"`
	Versions []traceRow `json:"versions"`
}

type traceRow struct {
	Version int            `json:"version"`
	Time    time.Time      `json:"time"`
	SHA256  envelope.Hash  `json:"sha256"`
	Origin  string         `json:"origin"`
	Present bool           `json:"present"`
	Changed bool           `json:"changed"`
	Value   jsontext.Value `json:"value"`
	Note    string         `json:"note,omitempty"`

	Recorded time.Time `json:"recorded"`

	shown, cell string // the value in a table, and in a spreadsheet
	marks       string // the version's label, alerts and the like
}

// traceCommand is "savescope trace".
type traceCommand struct {
	console
	nodes *nodeFinder

	asJSON  bool
	asCSV   bool
	changes bool
}

func (cmd *traceCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "trace SLOT FIELD",
		Short: "Follow one field through every version",
		Args:  argCount(2, 2),
		Example: "  savescope trace ~/saves/slot1.sav player.hp --changes\n" +
			"  savescope trace ~/saves/slot1.sav 'inventory[id=potion].count' --csv",
	}
	passwordFlag(c)
	jsonFlag(c, &cmd.asJSON)
	c.Flags().BoolVar(&cmd.asCSV, "csv", false, "print CSV")
	c.Flags().BoolVar(&cmd.changes, "changes", false, "list only the versions in which it changed")
	c.RunE = cmd.run
	return c
}

func (cmd *traceCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	if err := cmd.nodes.awaitNewest(ctx, listWait, args); err != nil {
		return err
	}
	_, err := tree.ParseField(args[1])
	if cmd.asJSON && cmd.asCSV {
		err = errors.New("give --json or --csv, not both")
	}
	if err != nil {
		return UsageError{err}
	}
	report, emit := traced{Field: args[1]}, cmd.traceTable()
	if cmd.asCSV {
		emit = cmd.traceCSV()
	} else if cmd.asJSON {
		emit = func(row traceRow) error {
			report.Versions = append(report.Versions, row)
			return nil
		}
	}
	report.Slot, err = cmd.trace(ctx, args[0], args[1], func(step inspect.Step) error {
		if cmd.changes && !step.Changed {
			return nil
		}
		row, err := rowOf(step, cmd.asJSON || cmd.asCSV)
		return cmp.Or(err, emit(row), cmd.out.failure())
	})
	if err != nil || !cmd.asJSON {
		return err
	}
	return printJSON(cmd.out, report, true)
}

// trace visits each version as it is read, and returns the name of the slot.
func (cmd *traceCommand) trace(
	ctx context.Context, path, field string, visit func(inspect.Step) error,
) (string, error) {
	h, name, err := cmd.nodes.find(ctx, path)
	if err != nil {
		return "", err
	}
	node, err := h.ReachSharing(ctx, name)
	if err != nil {
		return "", err
	}
	if isDir(path) {
		name = setOrSlot(ctx, node, name)
	}
	err = cmd.nodes.reader(ctx, node).TraceChanges(name, field, visit)
	return name, errors.Join(err, node.Close())
}

// rowOf leaves out the whole value unless asked, since it may be very long and a table does not show it.
func rowOf(p inspect.Step, wholeValue bool) (traceRow, error) {
	row := traceRow{
		Version: p.Version.Version, Time: p.Time, Recorded: p.Recorded, SHA256: p.SHA256, Origin: p.Origin,
		Present: p.Value != nil, Changed: p.Changed, Note: p.Why, Value: jsontext.Value("null"),
	}
	p.Current, p.Damaged, p.Deleted = false, false, false // The note on the value already says these.
	row.marks = words.VersionNote(p.Version)
	if p.Value == nil {
		row.shown = "(" + p.Why + ")"
		return row, nil
	}
	row.shown = p.Value.Summary(valueWidth)
	if !wholeValue {
		return row, nil
	}
	text, err := inspect.JSON(p.Value, math.MaxInt)
	row.Value, row.cell = jsontext.Value(text), text
	if _, number := p.Value.Float(); p.Value.Kind == tree.Number && number && row.Value.Kind() == '0' {
		return row, err
	} else if p.Value.Kind == tree.String || p.Value.Kind == tree.Number {
		row.cell = strings.Clone(p.Value.Text)
	}
	row.cell = textCell(row.cell)
	return row, err
}

// textCell keeps a spreadsheet from running text as a formula.
func textCell(text string) string {
	text = words.Safe(text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}

// traceTable has columns of fixed width, so that a row need not wait for the rest.
func (cmd *traceCommand) traceTable() func(traceRow) error {
	const columns = "%-8s %-19s  %-12s %1s %s"
	headed := false
	return func(row traceRow) error {
		if !headed {
			cmd.out.line(columns, "VERSION", "TIME", "FROM", "", "VALUE")
		}
		headed = true
		mark := ""
		if row.Changed {
			mark = "~"
		}
		when, value := row.Time.Local().Format(time.DateTime), words.Join("  ", row.shown, row.marks)
		cmd.out.line(columns, versionMark(row.Version), when, row.Origin, mark, value)
		return nil
	}
}

func (cmd *traceCommand) traceCSV() func(traceRow) error {
	out := csv.NewWriter(cmd.out)
	rows := [][]string{{"version", "time", "origin", "value", "changed", "note"}}
	return func(row traceRow) error {
		rows = append(rows, []string{
			strconv.Itoa(row.Version), row.Time.Format(time.RFC3339), textCell(row.Origin),
			row.cell, strconv.FormatBool(row.Changed), textCell(row.Note),
		})
		defer func() { rows = nil }()
		return out.WriteAll(rows)
	}
}
