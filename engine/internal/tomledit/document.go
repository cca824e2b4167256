// Package tomledit changes values in a TOML document and leaves every other byte as it is. It never removes a comment.
//
// It knows top-level keys, the members of top-level tables, and lists. It does not know what any of them mean.
package tomledit

import (
	"strings"
)

// Document is TOML text. Its methods take dotted names in lower case with underscores, which match keys that are
// written in any letter case and with - or _. After an error, edits do nothing and Text returns that error.
type Document struct {
	src     source
	keys    outline // It is read again after every edit.
	newline string
	err     error
}

// Parse reads a document.
func Parse(text string) *Document {
	d := &Document{src: source{text}, newline: "\n"}
	if strings.Contains(text, "\r\n") {
		d.newline = "\r\n"
	}
	d.keys, d.err = d.src.parse()
	return d
}

// Text returns the document as it is now.
func (d *Document) Text() (string, error) { return d.src.text, d.err }

// Fold returns the name by which a key is known, however it is written.
func Fold(key string) string { return strings.ToLower(strings.ReplaceAll(key, "-", "_")) }

// Line returns the number of the first line that gives a name, or 0.
func (d *Document) Line(name string) int {
	if p, ok := d.keys.find(name); ok {
		return d.src.lineOf(p.start)
	}
	if dotted := d.keys.dotted(name); len(dotted) > 0 {
		return d.src.lineOf(dotted[0].start)
	}
	for _, t := range d.keys.tables {
		if t.name == name || strings.HasPrefix(t.name, name+".") {
			return d.src.lineOf(t.header.start)
		}
	}
	return 0
}

// MemberLine returns the number of the line with a member of a list's table or, if that has no such member, the
// line where the table starts.
func (d *Document) MemberLine(list string, index int, member string) int {
	var members []pair
	var start int
	array, _ := d.keys.find(list)
	switch tables, elements := d.keys.tablesNamed(list), array.value.elements; {
	case index < len(tables):
		members, start = tables[index].members, tables[index].header.start
	case index < len(elements):
		members, start = elements[index].members, elements[index].start
	default:
		return d.Line(list)
	}
	if p, ok := pairNamed(members, member); ok {
		start = p.start
	}
	return d.src.lineOf(start)
}
