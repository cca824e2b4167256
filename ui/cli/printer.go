package cli

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"savescope/engine/checksum"
	"savescope/engine/inspect"
	"savescope/ui/internal/words"
)

// printer writes lines that are safe for a terminal. It remembers its first error, which Run reports.
type printer struct {
	file *os.File
	mu   sync.Mutex
	err  error
}

func (p *printer) write(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil {
		_, p.err = p.file.WriteString(text)
	}
}

// Write is for text that is already safe. Run reports its error.
func (p *printer) Write(text []byte) (int, error) {
	p.write(string(text))
	return len(text), nil
}

func (p *printer) failure() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

func (p *printer) line(format string, args ...any) {
	p.write(words.Safe(fmt.Sprintf(format, args...)) + "\n")
}

// complaint prints what a decoder or an encoder has said, if that is more than fits in the line of its failure.
func (p *printer) complaint(failure *inspect.ProgramError) {
	if failure.Lines() == nil {
		return
	}
	p.line("%s printed:", failure.Program)
	for _, line := range failure.Lines() {
		p.line("  %s", line)
	}
}

// table lines up columns. One very wide cell moves only its own row.
func (p *printer) table(rows [][]string) {
	const widest = 60
	width := func(cell string) int {
		const longestMeasured = 8 * widest // in bytes; measuring is slow
		if len(cell) > longestMeasured {
			return len(cell)
		}
		return ansi.StringWidth(cell)
	}
	var widths []int
	for _, row := range rows {
		widths = append(widths, make([]int, max(0, len(row)-len(widths)))...)
		for i := range row {
			row[i] = words.Safe(row[i])
			if cells := width(row[i]); cells <= widest {
				widths[i] = max(widths[i], cells)
			}
		}
	}
	var out strings.Builder
	for _, row := range rows {
		var line string
		for i, cell := range row {
			line += cell + strings.Repeat(" ", max(0, widths[i]-width(cell))+2)
		}
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	p.write(out.String())
}

// printJSON writes a value on one line, or indented. Characters that JSON allows but a terminal would obey are escaped.
func printJSON[T any](p *printer, value T, indent bool) error {
	var options []json.Options
	if indent {
		options = append(options, jsontext.WithIndent("  "))
	}
	out := &jsonEscaper{out: bufio.NewWriter(p)}
	if err := inspect.WriteJSON(out, value, options...); err != nil {
		return err
	}
	_, err := out.Write([]byte("\n"))
	return errors.Join(err, out.out.Flush())
}

// jsonEscaper passes JSON on as it is encoded, so that a large tree is never in memory as text too.
type jsonEscaper struct {
	out *bufio.Writer
	cut []byte // the start of a character that the last write ended in
}

func (e *jsonEscaper) Write(text []byte) (int, error) {
	rest := text
	if len(e.cut) > 0 {
		rest = append(e.cut, text...)
	}
	plain := 0 // how much of the rest needs no escape
	for utf8.FullRune(rest[plain:]) {
		r, size := utf8.DecodeRune(rest[plain:])
		if r == '\n' || !words.Unsafe(r) {
			plain += size
			continue
		}
		if _, err := fmt.Fprintf(e.out, `%s\u%04x`, rest[:plain], r); err != nil {
			return 0, err
		}
		rest, plain = rest[plain+size:], 0
	}
	e.cut = bytes.Clone(rest[plain:])
	_, err := e.out.Write(rest[:plain])
	return len(text), err
}

// changes prints a comparison's first rows.
func (p *printer) changes(c inspect.Comparison, most int) { p.changesUnder("", c, most) }

// fileIndent comes before the fields of one file of a set.
const fileIndent = "    "

func (p *printer) changesUnder(indent string, c inspect.Comparison, most int) {
	const tableRows = 10_000 // a table is in memory as a whole
	for changes := range slices.Chunk(c.Changes[:min(most, len(c.Changes))], tableRows) {
		var rows [][]string
		for _, change := range changes {
			text := words.ChangeOf(change, valueWidth)
			rows = append(rows, []string{indent + text.Sign + " " + text.Path, text.Values()})
		}
		p.table(rows)
	}
	if more := len(c.Changes) - most; more > 0 {
		p.line("%sand %d more", indent, more)
	}
}

// files prints every file that changes, and the first rows of each that has been compared.
func (p *printer) files(changes []inspect.FileChange, most int) {
	for _, c := range changes {
		p.line("%s %s: %s", words.FileSign(c.Op), c.Name, c.Summary())
		if c.Fields != nil {
			p.changesUnder(fileIndent, *c.Fields, most)
		}
	}
}

func (p *printer) notes(report checksum.Report) {
	for _, note := range report.Notes() {
		p.line("%s", note)
	}
}
