package tomledit

import (
	"slices"
	"strings"
)

// change puts text in the place of a span.
type change struct {
	span
	text string
}

func insertion(at int, text string) change { return change{span{at, at}, text} }

// apply takes changes in the order of their places.
func (d *Document) apply(changes ...change) {
	if d.err != nil {
		return
	}
	for _, c := range slices.Backward(changes) {
		d.text = d.text[:c.start] + strings.ReplaceAll(c.text, "\n", d.newline) + d.text[c.end:]
	}
	d.parse()
}

// Set gives a key a value, which is TOML. A key that is not there yet goes after the others of its table.
func (d *Document) Set(name, value string) {
	if p, ok := d.find(name); ok {
		d.apply(change{p.value.span, value})
		return
	}
	parent, member, nested := strings.Cut(name, ".")
	inline, isInline := pairNamed(d.top, parent)
	switch tables := d.tablesNamed(parent); {
	case !nested, len(d.dotted(parent)) > 0:
		d.addToTop(name + " = " + value + "\n")
	case len(tables) > 0:
		d.addLines(d.lineEnd(tables[0].end()), member+" = "+value+"\n")
	case isInline:
		d.insertItem(inline.value, len(inline.value.members), member+" = "+value)
	default:
		d.addTable(len(d.text), "["+parent+"]\n"+member+" = "+value+"\n")
	}
}

// addToTop adds a line above the first table, where it belongs to none.
func (d *Document) addToTop(line string) {
	switch {
	case len(d.top) > 0:
		d.addLines(d.lineEnd(d.top[len(d.top)-1].end), line)
	case len(d.tables) > 0:
		d.addLines(d.aboveComments(d.tables[0].header.start), line+"\n")
	default:
		d.addLines(len(d.text), line)
	}
}

// addLines inserts whole lines at the start of a line, or at the end of the text.
func (d *Document) addLines(at int, lines string) {
	if at != d.lineStart(at) {
		lines = "\n" + lines
	}
	d.apply(insertion(at, lines))
}

// addTable is addLines with an empty line before them.
func (d *Document) addTable(at int, lines string) {
	if at > 0 && strings.TrimSpace(d.text[d.lineStart(at-1):at]) != "" {
		lines = "\n" + lines
	}
	d.addLines(at, lines)
}

// aboveComments returns the start of a line or, if comments stand right above it, of the first of those.
func (d *Document) aboveComments(at int) int {
	at = d.lineStart(at)
	for at > 0 {
		above := d.lineStart(at - 1)
		if !strings.HasPrefix(strings.TrimSpace(d.text[above:at]), "#") {
			break
		}
		at = above
	}
	return at
}

// indent returns the white space before a position, and false if its line has anything else before it.
func (d *Document) indent(at int) (string, bool) {
	before := d.text[d.lineStart(at):at]
	return before, strings.TrimSpace(before) == ""
}

// removal takes a span out with the spaces after it, and its line too if nothing else is on that.
func (d *Document) removal(s span) change {
	s.end = len(d.text) - len(strings.TrimLeft(d.text[s.end:], " \t"))
	_, first := d.indent(s.start)
	if end := d.lineEnd(s.end); first && strings.TrimSpace(d.text[s.end:end]) == "" {
		s = span{d.lineStart(s.start), end}
	}
	return change{s, ""}
}

// comments returns those inside a value, a line each.
func (d *Document) comments(v value) string {
	inner := slices.Clone(v.elements)
	for _, member := range v.members {
		inner = append(inner, value{span: span{member.start, member.value.start}}, member.value)
	}
	if !strings.ContainsAny(d.text[v.start:v.start+1], "[{") {
		return ""
	}
	var found strings.Builder
	between := func(start, end int) {
		for line := range strings.Lines(d.text[start:end]) {
			if i := strings.IndexByte(line, '#'); i >= 0 {
				found.WriteString(strings.TrimRight(line[i:], "\r\n") + "\n")
			}
		}
	}
	at := v.start
	for _, item := range inner {
		between(at, item.start)
		found.WriteString(d.comments(item))
		at = item.end
	}
	between(at, v.end)
	return found.String()
}

// removePair leaves the comments that were inside it.
func (d *Document) removePair(p pair) change {
	c := d.removal(p.span)
	c.text = d.comments(p.value)
	return c
}
