package detail

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/delta"
	"savescope/engine/inspect"
	"savescope/themes"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

const offsetWidth = 8

// hexTab is the payload's bytes, with strings and changed ranges marked.
type hexTab struct {
	*subject
	widget.List
	perRow     int
	cursorSlot string // The slot that the cursor is in.
	query      string
	noMatch    bool
	needle     []byte // The bytes that the query was found as.
	asText     bool   // It was found as text, and so matches in either case.
}

func (t *hexTab) payload() []byte {
	if save, _ := t.openSave(); save != nil {
		return save.Payload
	}
	return nil
}

func (t *hexTab) Arrange(a widget.Area) {
	if t.cursorSlot != t.slot.Name {
		t.cursorSlot, t.List, t.noMatch = t.slot.Name, widget.List{}, false
	}
	perRow := 32
	for perRow > 4 && offsetWidth+4*perRow+2 > a.TextWidth() {
		perRow /= 2
	}
	t.Cursor, t.perRow = t.Cursor*t.perRow/perRow, perRow
	t.Fit((len(t.payload())+perRow-1)/perRow, a.Height-1)
}

func (t *hexTab) Filter() string { return t.query }

func (t *hexTab) SetFilter(query string) {
	t.query, t.needle = query, nil
	t.noMatch = query != "" && !t.search(t.Cursor*t.perRow, false)
}

// search looks for the query as text in either case and, failing that, as hex digits. It wraps around.
func (t *hexTab) search(from int, backward bool) bool {
	t.needle, t.asText = lowerASCII([]byte(t.query)), true
	at := indexAround(t.payload(), t.needle, from, backward, eitherCase)
	digits, err := hex.DecodeString(strings.ReplaceAll(t.query, " ", ""))
	if at < 0 && err == nil && len(digits) > 0 {
		t.needle, t.asText = digits, false
		at = indexAround(t.payload(), digits, from, backward, exactly)
	}
	if at >= 0 {
		t.JumpTo(at / max(t.perRow, 1))
	}
	return at >= 0
}

func (t *hexTab) matchAt(data []byte, at int) bool {
	part := data[at:min(at+len(t.needle), len(data))]
	if t.asText {
		part = lowerASCII(part)
	}
	return len(part) > 0 && bytes.Equal(part, t.needle)
}

func (t *hexTab) Position() string {
	if t.noMatch {
		return "no match"
	}
	return t.List.Position()
}

func (t *hexTab) Hints() []key.Binding {
	if t.query != "" {
		return []key.Binding{keys.NextMatch, keys.PreviousMatch, widget.Relabel(widget.KeyBack, "end the search")}
	}
	return []key.Binding{keys.NextChange, widget.Relabel(keys.Filter, "search")}
}

func (t *hexTab) Press(msg tea.KeyMsg) tea.Msg {
	switch {
	case t.Count == 0:
	case key.Matches(msg, keys.NextMatch) && t.query != "":
		t.noMatch = !t.search((t.Cursor+1)*t.perRow, false)
	case key.Matches(msg, keys.PreviousMatch) && t.query != "":
		t.noMatch = !t.search(t.Cursor*t.perRow, true)
	case key.Matches(msg, keys.NextChange, keys.PreviousChange):
		spans, row := t.open.ranges, t.Cursor+1
		if len(spans) == 0 {
			return widget.Notify(themes.Plain, "no byte has changed in this version")
		}
		back := 0
		if key.Matches(msg, keys.PreviousChange) {
			row, back = t.Cursor, 1
		}
		i, _ := slices.BinarySearchFunc(spans, row*t.perRow, func(s delta.Span, offset int) int {
			return s.Offset - offset
		})
		t.JumpTo(spans[(i-back+len(spans))%len(spans)].Offset / t.perRow)
	default:
		t.Move(msg)
	}
	return nil
}

func (t *hexTab) Draw(a widget.Area) []widget.Line {
	save, instead := t.openSave()
	if save == nil {
		return a.Paragraph(themes.Faint, instead)
	}
	about := widget.Styled(themes.Accent, " "+save.Kind()).Add(themes.Faint, "  "+words.Size(len(save.Payload)))
	if n := len(t.open.ranges); n > 0 {
		about = about.Add(themes.Warn, "  "+words.Count(n, "changed range"))
	}
	lines := []widget.Line{about}
	for i, end := t.Window(); i < end; i++ { // The row is not highlighted, since that would hide the marks.
		cursor := widget.Gap(1)
		if i == t.Cursor {
			cursor = widget.Styled(themes.Accent, a.Glyphs.Cursor)
		}
		lines = append(lines, cursor.Join(t.row(save.Payload, i*t.perRow)))
	}
	return lines
}

// row marks a changed byte by the sign before it too, for terminals with no colour.
func (t *hexTab) row(data []byte, from int) widget.Line {
	digits, text := widget.Styled(themes.Faint, fmt.Sprintf("%0*x", offsetWidth, from)), widget.Gap(2)
	for at, matchEnd := max(0, min(from, from+1-len(t.needle))), 0; at < min(from+t.perRow, len(data)); at++ {
		if t.matchAt(data, at) {
			matchEnd = at + len(t.needle)
		}
		if at < from { // A match can start in an earlier row.
			continue
		}
		role, sign, char := themes.Plain, " ", "."
		switch {
		case inspect.Touches(t.open.ranges, at):
			role, sign = themes.Warn, "~"
		case inspect.InString(data, at):
			role = themes.Text
		case data[at] == 0:
			role = themes.Faint
		}
		if inspect.Printable(data[at]) {
			char = string(data[at : at+1])
		}
		digits = append(digits,
			widget.Span{Text: sign, Role: role},
			widget.Span{Text: hex.EncodeToString(data[at : at+1]), Role: role, Selected: at < matchEnd},
		)
		text = append(text, widget.Span{Text: char, Role: role, Selected: at < matchEnd})
	}
	return digits.Fit(offsetWidth + 3*t.perRow).Join(text)
}
