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

// apply makes changes, which must be in the order of their positions.
func (d *Document) apply(changes ...change) {
	if d.err != nil {
		return
	}
	for _, c := range slices.Backward(changes) {
		d.src.text = d.src.text[:c.start] + strings.ReplaceAll(c.text, "\n", d.newline) + d.src.text[c.end:]
	}
	d.keys, d.err = d.src.parse()
}

// Set gives a key a value, which is TOML. A key that is not there yet goes after the others of its table.
func (d *Document) Set(name, value string) {
	if p, ok := d.keys.find(name); ok {
		d.apply(change{p.value.span, value})
		return
	}
	parent, member, nested := strings.Cut(name, ".")
	inline, isInline := pairNamed(d.keys.top, parent)
	switch tables := d.keys.tablesNamed(parent); {
	case !nested, len(d.keys.dotted(parent)) > 0:
		d.addToTop(name + " = " + value + "\n")
	case len(tables) > 0:
		d.addLines(d.src.lineEnd(tables[0].end()), member+" = "+value+"\n")
	case isInline:
		d.insertItem(inline.value, len(inline.value.members), member+" = "+value)
	default:
		d.addTable(len(d.src.text), "["+parent+"]\n"+member+" = "+value+"\n")
	}
}

// addToTop adds a line above the first table, where it belongs to none.
func (d *Document) addToTop(line string) {
	switch {
	case len(d.keys.top) > 0:
		d.addLines(d.src.lineEnd(d.keys.top[len(d.keys.top)-1].end), line)
	case len(d.keys.tables) > 0:
		d.addLines(d.src.aboveComments(d.keys.tables[0].header.start), line+"\n")
	default:
		d.addLines(len(d.src.text), line)
	}
}

// addLines inserts whole lines at the start of a line, or at the end of the text.
func (d *Document) addLines(at int, lines string) {
	if at != d.src.lineStart(at) {
		lines = "\n" + lines
	}
	d.apply(insertion(at, lines))
}

// addTable is addLines with an empty line before them.
func (d *Document) addTable(at int, lines string) {
	if at > 0 && strings.TrimSpace(d.src.text[d.src.lineStart(at-1):at]) != "" {
		lines = "\n" + lines
	}
	d.addLines(at, lines)
}
