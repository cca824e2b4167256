package cli

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"savescope/engine/envelope"
	"savescope/engine/inspect"
	"savescope/engine/tree"
	"savescope/ui/control"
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

func (a *app) traceCommand() *cobra.Command {
	c := takesPassword(&cobra.Command{
		Use: "trace SLOT FIELD", Short: "Follow one field through every version", Args: takes(2, 2),
		Example: "  savescope trace ~/saves/slot1.sav player.hp --changes\n  savescope trace ~/saves/slot1.sav 'inventory[id=potion].count' --csv",
	})
	asJSON, asCSV := jsonFlag(c), c.Flags().Bool("csv", false, "print CSV")
	changes := c.Flags().Bool("changes", false, "list only the versions in which it changed")
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		_, err := tree.ParseField(args[1])
		if *asJSON && *asCSV {
			err = errors.New("give --json or --csv, not both")
		}
		if err != nil {
			return UsageError{err}
		}
		report, emit := traced{Field: args[1]}, a.traceTable()
		if *asCSV {
			emit = a.traceCSV()
		} else if *asJSON {
			emit = func(row traceRow) error {
				report.Versions = append(report.Versions, row)
				return nil
			}
		}
		report.Slot, err = a.trace(ctx, args[0], args[1], *asJSON || *asCSV, func(row traceRow) error {
			if *changes && !row.Changed {
				return nil
			}
			return emit(row)
		})
		if err != nil || !*asJSON {
			return err
		}
		return printJSON(a.out, report, true)
	}
	return c
}

// trace emits rows as they come, but none until some version has the field.
// A table needs no whole values, which may be very long.
func (a *app) trace(
	ctx context.Context, path, field string, wholeValues bool, emit func(traceRow) error,
) (string, error) {
	var last, lastSound inspect.Point
	var waiting []traceRow
	found := false
	visit := func(p inspect.Point) error {
		row, err := rowOf(p, lastSound, wholeValues)
		if last = p; p.Value != nil || p.Why == inspect.Absent {
			lastSound = p
		}
		if waiting, found = append(waiting, row), found || p.Value != nil; !found {
			return err
		}
		for _, row := range waiting {
			err = cmp.Or(err, emit(row), a.out.failure())
		}
		waiting = nil
		return err
	}
	h, name, err := a.find(ctx, path)
	if err != nil {
		return "", err
	}
	node, err := h.ReachSharing(ctx, name)
	if err != nil {
		return "", err
	}
	err = errors.Join(a.traceOn(ctx, node, name, field, visit), node.Close())
	switch {
	case err != nil, found:
		return name, err
	case lastSound.Near != nil:
		return name, fmt.Errorf("no version of %s has that field; in @%d, %w", name, lastSound.Version.Version, lastSound.Near)
	}
	return name, fmt.Errorf("no version of %s can be read: %s", name, last.Why)
}

func (a *app) traceOn(
	ctx context.Context, node control.Node, name, field string, visit func(inspect.Point) error,
) error {
	history, err := control.History.Call(ctx, node, control.HistoryRequest{Slot: name})
	if err != nil {
		return err
	}
	return a.reader(ctx, node).TracePath(name, inspect.Timeline(history), field, visit)
}

func rowOf(p, before inspect.Point, wholeValue bool) (traceRow, error) {
	row := traceRow{
		Version: p.Version.Version, Time: p.Time, Recorded: p.Recorded, SHA256: p.SHA256, Origin: p.Origin,
		Present: p.Value != nil, Note: p.Why, Value: jsontext.Value("null"),
	}
	p.Current, p.Damaged, p.Deleted = false, false, false // the value says so
	row.marks = words.VersionNote(p.Version)
	if p.Value == nil {
		row.Changed, row.shown = p.Why == inspect.Absent && before.Value != nil, "("+p.Why+")"
		return row, nil
	}
	row.Changed = before.Value == nil || len(tree.Diff(before.Value, p.Value)) > 0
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
func (a *app) traceTable() func(traceRow) error {
	const columns = "%-8s %-19s  %-12s %1s %s"
	headed := false
	return func(row traceRow) error {
		if !headed {
			a.out.line(columns, "VERSION", "TIME", "FROM", "", "VALUE")
		}
		mark := ""
		if headed = true; row.Changed {
			mark = "~"
		}
		a.out.line(columns, versionMark(row.Version), row.Time.Local().Format(time.DateTime), row.Origin, mark, words.Join("  ", row.shown, row.marks))
		return nil
	}
}

func (a *app) traceCSV() func(traceRow) error {
	out, rows := csv.NewWriter(a.out), [][]string{{"version", "time", "origin", "value", "changed", "note"}}
	return func(row traceRow) error {
		rows = append(rows, []string{
			strconv.Itoa(row.Version), row.Time.Format(time.RFC3339), textCell(row.Origin), row.cell, strconv.FormatBool(row.Changed), textCell(row.Note),
		})
		defer func() { rows = nil }()
		return out.WriteAll(rows)
	}
}
