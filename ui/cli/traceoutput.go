package cli

import (
	"cmp"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/query"
	"savescope/ui/internal/words"
)

// traceOutput prints trace's rows as they come.
type traceOutput interface {
	add(query.Row) error
	// end returns the query's failure, with any of its own.
	end(summary query.Summary, failure error) error
}

// traceLayout says which columns a trace has.
type traceLayout struct {
	scope       string
	slots       []string // nil for the trace of one slot
	fields      []string
	rowPerValue bool // a field has a wildcard; otherwise each field has a column
}

// lines cuts a version's values into those of each printed line.
func (l traceLayout) lines(row query.Row) [][]api.Value {
	if !l.rowPerValue || len(row.Values) == 0 {
		return [][]api.Value{row.Values}
	}
	return slices.Collect(slices.Chunk(row.Values, 1))
}

// cells returns the slot, if it has a column, and then the others.
func (l traceLayout) cells(slot string, others ...string) []string {
	if l.slots == nil {
		return others
	}
	return append([]string{slot}, others...)
}

// valueHeads names the columns of the values.
func (l traceLayout) valueHeads(field, value string) []string {
	switch {
	case l.rowPerValue:
		return []string{field, value}
	case len(l.fields) == 1:
		return []string{value}
	}
	return slices.Clone(l.fields)
}

// noteOf says why a line has no value, or returns "".
func noteOf(row query.Row, values []api.Value) string {
	if row.Unreadable != "" || slices.ContainsFunc(values, func(v api.Value) bool { return !v.Absent }) {
		return row.Unreadable
	}
	if len(values) > 0 && values[0].Shown != "" {
		return values[0].Shown
	}
	return "absent"
}

type traceText struct {
	traceLayout
	out     *printer
	columns columns
	headed  bool
}

func newTraceText(out *printer, layout traceLayout) *traceText {
	const version, origin, value = 7, 12, 10
	widths := []int{version, len(time.DateTime), origin, 1}
	if layout.slots != nil {
		widths = append([]int{widestOf(layout.slots)}, widths...)
	}
	if heads := layout.valueHeads("", ""); len(heads) > 1 {
		widths = append(widths, slices.Repeat([]int{value}, len(heads)-1)...)
	}
	return &traceText{traceLayout: layout, out: out, columns: columns{widths}}
}

func (t *traceText) add(row query.Row) error {
	marked := row.Version
	marked.Current, marked.Damaged, marked.Deleted = false, false, false // The note on the value already says these.
	marks := words.VersionNote(marked)
	var lines [][]string
	for _, values := range t.lines(row) {
		mark := ""
		if query.AnyChanged(values) {
			mark = "~"
		}
		when := row.Time.Local().Format(time.DateTime)
		cells := t.cells(row.Slot, versionMark(row.Version.Version), when, row.Origin, mark)
		cells = append(cells, t.valueCells(row, values)...)
		cells[len(cells)-1] = words.Join("  ", cells[len(cells)-1], marks)
		lines, marks = append(lines, cells), ""
	}
	if !t.headed {
		for _, cells := range lines { // so that the heads are as wide as the first values
			t.columns.line(cells...)
		}
		heads := append(t.cells("SLOT", "VERSION", "TIME", "FROM", ""), t.valueHeads("FIELD", "VALUE")...)
		lines, t.headed = append([][]string{heads}, lines...), true
	}
	var text strings.Builder
	for _, cells := range lines {
		text.WriteString(t.columns.line(cells...))
	}
	t.out.write(text.String())
	return nil
}

func (t *traceText) valueCells(row query.Row, values []api.Value) (cells []string) {
	if len(values) == 0 {
		return []string{"(" + noteOf(row, values) + ")"}
	}
	for _, v := range values {
		if t.rowPerValue {
			cells = append(cells, v.Path)
		}
		cells = append(cells, shownOf(v))
	}
	return cells
}

func (t *traceText) end(_ query.Summary, failure error) error { return failure }

type traceCSV struct {
	traceLayout
	out  *csv.Writer
	rows [][]string // not yet printed
}

func newTraceCSV(out *printer, layout traceLayout) *traceCSV {
	heads := layout.cells("slot", "version", "time", "origin")
	for _, head := range layout.valueHeads("field", "value") {
		heads = append(heads, textCell(head))
	}
	return &traceCSV{traceLayout: layout, out: csv.NewWriter(out), rows: [][]string{append(heads, "changed", "note")}}
}

func (t *traceCSV) add(row query.Row) error {
	number, when := strconv.Itoa(row.Version.Version), row.Time.Format(time.RFC3339)
	for _, values := range t.lines(row) {
		cells := t.cells(textCell(row.Slot), number, when, textCell(row.Origin))
		if len(values) == 0 {
			cells = append(cells, make([]string, len(t.valueHeads("", "")))...)
		}
		for _, v := range values {
			if t.rowPerValue {
				cells = append(cells, textCell(v.Path))
			}
			cells = append(cells, cellOf(v))
		}
		changed := strconv.FormatBool(query.AnyChanged(values))
		t.rows = append(t.rows, append(cells, changed, textCell(noteOf(row, values))))
	}
	defer func() { t.rows = nil }()
	return t.out.WriteAll(t.rows)
}

func (t *traceCSV) end(_ query.Summary, failure error) error { return failure }

// traceRow is a version in trace's JSON. Value and Length are those of the first of Values.
type traceRow struct {
	Slot     string         `json:"slot"`
	Version  int            `json:"version"`
	Time     time.Time      `json:"time"`
	Recorded time.Time      `json:"recorded"`
	SHA256   envelope.Hash  `json:"sha256"`
	Origin   string         `json:"origin"`
	Present  bool           `json:"present"`
	Changed  bool           `json:"changed"`
	Value    jsontext.Value `json:"value"`
	Length   *int           `json:"length,omitzero"`
	Values   valuesByPath   `json:"values,omitzero"`
	Note     string         `json:"note,omitempty"`
}

type traceJSON struct {
	*jsonRows[traceRow]
	oneValue bool
	startErr error
}

func newTraceJSON(out *printer, layout traceLayout) *traceJSON {
	head, err := json.Marshal(struct {
		Slot     string     `json:"slot"`
		Field    string     `json:"field"`
		Fields   []string   `json:"fields"`
		Versions []traceRow `json:"versions"`
	}{Slot: layout.scope, Field: layout.fields[0], Fields: layout.fields}, lenientJSON)
	rows := newJSONRows[traceRow](out, strings.TrimSuffix(string(head), "]}"))
	return &traceJSON{jsonRows: rows, oneValue: len(layout.fields) == 1 && !layout.rowPerValue, startErr: err}
}

func (t *traceJSON) add(row query.Row) error {
	first := api.Value{Absent: true}
	if len(row.Values) > 0 {
		first = row.Values[0]
	}
	value, err := jsonOf(first)
	note := noteOf(row, row.Values)
	traced := traceRow{
		Slot: row.Slot, Version: row.Version.Version, Time: row.Time, Recorded: row.Recorded, SHA256: row.SHA256,
		Origin: row.Origin, Present: note == "", Changed: row.HasChange(),
		Value: value, Length: first.Length, Note: note,
	}
	if !t.oneValue {
		traced.Values = append(valuesByPath{}, row.Values...)
	}
	return cmp.Or(t.startErr, err, t.jsonRows.add(traced))
}
