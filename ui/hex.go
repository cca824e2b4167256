package ui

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
	"savescope/ui/internal/words"
)

const offsetWidth = 8

// hexTab is the payload's bytes, with strings and changed ranges marked.
type hexTab struct {
	*subject
	list
	perRow int
	of     string // the slot that the cursor is in
	query  string
	absent bool
	needle []byte // what the query was found as
	asText bool   // and so in either case
}

func (t *hexTab) payload() []byte {
	if save, _ := t.save(); save != nil {
		return save.Payload
	}
	return nil
}

func (t *hexTab) arrange(a area) {
	if t.of != t.slot.Name {
		t.of, t.list, t.absent = t.slot.Name, list{}, false
	}
	perRow := 32
	for perRow > 4 && offsetWidth+4*perRow+2 > a.text() {
		perRow /= 2
	}
	t.cursor, t.perRow = t.cursor*t.perRow/perRow, perRow
	t.fit((len(t.payload())+perRow-1)/perRow, a.height-1)
}

func (t *hexTab) filter() string { return t.query }

func (t *hexTab) setFilter(query string) {
	t.query, t.needle = query, nil
	t.absent = query != "" && !t.search(t.cursor*t.perRow, false)
}

func lowerASCII(data []byte) []byte {
	lowered := bytes.Clone(data)
	for i, c := range lowered {
		if 'A' <= c && c <= 'Z' {
			lowered[i] = c + 'a' - 'A'
		}
	}
	return lowered
}

// search looks for the query as text in either case and, failing that, as hex digits. It wraps around.
func (t *hexTab) search(from int, backward bool) bool {
	t.needle, t.asText = lowerASCII([]byte(t.query)), true
	at := indexAround(t.payload(), t.needle, from, backward, eitherCase)
	if digits, err := hex.DecodeString(strings.ReplaceAll(t.query, " ", "")); at < 0 && err == nil && len(digits) > 0 {
		t.needle, t.asText, at = digits, false, indexAround(t.payload(), digits, from, backward, exactly)
	}
	if at >= 0 {
		jump(&t.list, at/max(t.perRow, 1))
	}
	return at >= 0
}

// finder finds the first and the last match of a needle, as bytes.Index and bytes.LastIndex do.
type finder struct{ first, last func(data, needle []byte) int }

var (
	exactly    = finder{bytes.Index, bytes.LastIndex}
	eitherCase = finder{firstInEitherCase, lastInEitherCase} // the needle is in lower case
)

// searchPart is how much of a payload is put in lower case at a time, since all of it could be too much.
const searchPart = 64 << 10

// loweredPart runs on into the next part, for a match that starts in this one.
func loweredPart(data, needle []byte, at int) []byte {
	return lowerASCII(data[at:min(at+searchPart+len(needle)-1, len(data))])
}

func firstInEitherCase(data, needle []byte) int {
	for at := 0; at < len(data); at += searchPart {
		if i := bytes.Index(loweredPart(data, needle, at), needle); i >= 0 {
			return at + i
		}
	}
	return -1
}

func lastInEitherCase(data, needle []byte) int {
	for at := len(data) - len(data)%searchPart; at >= 0; at -= searchPart {
		if i := bytes.LastIndex(loweredPart(data, needle, at), needle); i >= 0 {
			return at + i
		}
	}
	return -1
}

// indexAround finds the first match that starts at from or later, or the last that starts before it; else it wraps around.
func indexAround(data, needle []byte, from int, backward bool, find finder) int {
	from = min(from, len(data))
	before := data[:min(len(data), from+len(needle)-1)]
	if backward {
		if at := find.last(before, needle); at >= 0 {
			return at
		}
		return find.last(data, needle)
	}
	if at := find.first(data[from:], needle); at >= 0 {
		return from + at
	}
	return find.first(before, needle)
}

func (t *hexTab) matchAt(data []byte, at int) bool {
	part := data[at:min(at+len(t.needle), len(data))]
	if t.asText {
		part = lowerASCII(part)
	}
	return len(part) > 0 && bytes.Equal(part, t.needle)
}

func (t *hexTab) place() string {
	if t.absent {
		return "no match"
	}
	return t.list.place()
}

func (t *hexTab) hints() []key.Binding {
	if t.query != "" {
		return []key.Binding{keyNextMatch, keyPreviousMatch, relabel(keyBack, "end the search")}
	}
	return []key.Binding{keyNextChange, relabel(keyFilter, "search")}
}

func (t *hexTab) press(msg tea.KeyMsg) request {
	switch {
	case t.count == 0:
	case key.Matches(msg, keyNextMatch) && t.query != "":
		t.absent = !t.search((t.cursor+1)*t.perRow, false)
	case key.Matches(msg, keyPreviousMatch) && t.query != "":
		t.absent = !t.search(t.cursor*t.perRow, true)
	case key.Matches(msg, keyNextChange, keyPreviousChange):
		spans, row := t.opened.ranges, t.cursor+1
		if len(spans) == 0 {
			return notice{themes.Plain, "no byte has changed in this version"}.request()
		}
		back := 0
		if key.Matches(msg, keyPreviousChange) {
			row, back = t.cursor, 1
		}
		i, _ := slices.BinarySearchFunc(spans, row*t.perRow, func(s delta.Span, offset int) int { return s.Offset - offset })
		jump(&t.list, spans[(i-back+len(spans))%len(spans)].Offset/t.perRow)
	default:
		t.move(msg)
	}
	return nil
}

func (t *hexTab) draw(a area) []line {
	save, instead := t.save()
	if save == nil {
		return a.say(themes.Faint, instead)
	}
	about := styled(themes.Accent, " "+save.Kind()).add(themes.Faint, "  "+words.Size(len(save.Payload)))
	if n := len(t.opened.ranges); n > 0 {
		about = about.add(themes.Warn, "  "+words.Count(n, "changed range"))
	}
	lines := []line{about}
	for i, end := t.window(); i < end; i++ { // not highlighted, which would hide the marks
		cursor := gap(1)
		if i == t.cursor {
			cursor = styled(themes.Accent, a.glyphs.Cursor)
		}
		lines = append(lines, cursor.join(t.row(save.Payload, i*t.perRow)))
	}
	return lines
}

// row marks a changed byte by the sign before it too, for terminals with no colour.
func (t *hexTab) row(data []byte, from int) line {
	digits, text := styled(themes.Faint, fmt.Sprintf("%0*x", offsetWidth, from)), gap(2)
	for at, matchEnd := max(0, min(from, from+1-len(t.needle))), 0; at < min(from+t.perRow, len(data)); at++ {
		if t.matchAt(data, at) {
			matchEnd = at + len(t.needle)
		}
		if at < from { // a match can start in an earlier row
			continue
		}
		role, sign, char := themes.Plain, " ", "."
		switch {
		case inspect.Touches(t.opened.ranges, at):
			role, sign = themes.Warn, "~"
		case inspect.InString(data, at):
			role = themes.Text
		case data[at] == 0:
			role = themes.Faint
		}
		if inspect.Printable(data[at]) {
			char = string(data[at : at+1])
		}
		digits = append(digits, span{text: sign, role: role}, span{text: hex.EncodeToString(data[at : at+1]), role: role, selected: at < matchEnd})
		text = append(text, span{text: char, role: role, selected: at < matchEnd})
	}
	return digits.fit(offsetWidth + 3*t.perRow).join(text)
}
