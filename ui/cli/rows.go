package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/query"
	"savescope/ui/internal/words"
)

// rowFormat is the flags of a command that prints rows as text, JSON or CSV.
type rowFormat struct{ asJSON, asCSV bool }

func (f *rowFormat) addFlags(c *cobra.Command) {
	jsonFlag(c, &f.asJSON)
	c.Flags().BoolVar(&f.asCSV, "csv", false, "print CSV that is safe to open in a spreadsheet")
	c.PreRunE = func(*cobra.Command, []string) error {
		if f.asJSON && f.asCSV {
			return usage("give --json or --csv, not both")
		}
		return nil
	}
}

// jsonRows prints an object with a list of rows, a row at a time, and then the members of a query.Summary.
type jsonRows[Row any] struct {
	out     *jsonEscaper
	start   string // all that comes before the first row
	started bool
}

func newJSONRows[Row any](p *printer, start string) *jsonRows[Row] {
	return &jsonRows[Row]{out: &jsonEscaper{out: bufio.NewWriter(p)}, start: start}
}

var lenientJSON = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func (j *jsonRows[Row]) add(row Row) error {
	before := ","
	if !j.started {
		before, j.started = j.start+"\n ", true
	}
	text, err := json.Marshal(row, lenientJSON)
	return cmp.Or(err, j.write(fmt.Appendf(nil, "%s%s\n", before, text)))
}

func (j *jsonRows[Row]) write(text []byte) error {
	_, err := j.out.Write(text)
	return errors.Join(err, j.out.out.Flush())
}

// end closes the object, and returns the query's failure. After a failure with no rows, it prints nothing.
func (j *jsonRows[Row]) end(summary query.Summary, failure error) error {
	if failure != nil && !j.started {
		return failure
	}
	before := "],"
	if !j.started {
		before = j.start + before
	}
	last := jsonEnd{Summary: summary}
	if failure != nil {
		last.Error = failure.Error()
	}
	members, err := json.Marshal(last, lenientJSON)
	if err == nil {
		err = j.write(fmt.Appendf(nil, "%s%s\n", before, members[1:]))
	}
	return errors.Join(failure, err)
}

// jsonEnd is the members that follow the rows.
type jsonEnd struct {
	query.Summary `json:",inline"`
	Error         string `json:"error,omitempty"` // why the rows are not the whole answer
}

// jsonOf returns a value as JSON. One that was too long for that is the start of it, as a string.
func jsonOf(v api.Value) (jsontext.Value, error) {
	if v.Absent || v.JSON != "" {
		return jsontext.Value(cmp.Or(v.JSON, "null")), nil
	}
	return json.Marshal(v.Shown, lenientJSON)
}

// valuesByPath is an object with a member for each value, in their order.
type valuesByPath []api.Value

// MarshalJSONTo implements json.MarshalerTo.
func (values valuesByPath) MarshalJSONTo(out *jsontext.Encoder) error {
	if err := out.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, v := range values {
		value, err := jsonOf(v)
		if err = errors.Join(err, out.WriteToken(jsontext.String(v.Path)), out.WriteValue(value)); err != nil {
			return err
		}
	}
	return out.WriteToken(jsontext.EndObject)
}

// shownOf returns a value for a terminal.
func shownOf(v api.Value) string {
	if v.Absent {
		return "(" + cmp.Or(v.Shown, "absent") + ")"
	}
	return v.Shown
}

// cellOf returns a value for a spreadsheet. A number stays one, and a list is its length.
func cellOf(v api.Value) string {
	value := jsontext.Value(v.JSON)
	switch {
	case v.Length != nil:
		return strconv.Itoa(*v.Length)
	case value.Kind() == '0':
		return v.JSON
	case value.Kind() != '"':
		return textCell(v.JSON)
	}
	text, _ := jsontext.AppendUnquote(nil, value) // Its one error is for bad UTF-8, which it has replaced.
	if isPlainNumber(text) && v.Number != nil {   // as XML and INI have every number
		return string(text)
	}
	return textCell(string(text))
}

func isPlainNumber(text jsontext.Value) bool { return text.Kind() == '0' && text.IsValid() }

// textCell keeps a spreadsheet from running text as a formula.
func textCell(text string) string {
	text = words.Safe(text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}

// columns lays out rows that are printed as they come. A column widens when it has to, up to a bound.
type columns struct{ widths []int }

func (c *columns) line(cells ...string) string {
	const widest = 40
	var line strings.Builder
	for i, cell := range cells {
		if i == len(c.widths) {
			c.widths = append(c.widths, 0)
		}
		cell = words.Safe(cell)
		width := ansi.StringWidth(cell)
		if i < len(cells)-1 { // The last cell may be a note that takes the place of several.
			c.widths[i] = max(c.widths[i], min(width, widest))
		}
		gap := 2
		if c.widths[i] <= 1 { // a mark
			gap = 1
		}
		line.WriteString(cell + strings.Repeat(" ", max(0, c.widths[i]-width)+gap))
	}
	return strings.TrimRight(line.String(), " ") + "\n"
}

// widestOf returns the width of the widest of some names, up to that of a wide column.
func widestOf(names []string) (width int) {
	const widest = 40
	for _, name := range names {
		width = max(width, min(ansi.StringWidth(name), widest))
	}
	return width
}
