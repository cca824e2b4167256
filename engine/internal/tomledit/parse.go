// Package tomledit changes values in a TOML document and leaves every other byte as it is. It never removes a comment.
//
// It knows top-level keys, the members of top-level tables, and lists. It does not know what any of them mean.
package tomledit

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// Document is TOML text. Its methods take dotted names in lower case with underscores, which match keys that are
// written in any letter case and with - or _. After an error, edits do nothing and Text returns that error.
type Document struct {
	text    string
	newline string
	err     error

	top    []pair // those above the first table
	tables []table
}

// span is a range of the text's bytes.
type span struct{ start, end int }

// pair is a key with its value.
type pair struct {
	span
	name  string
	value value
}

type value struct {
	span
	kind     unstable.Kind
	elements []value // of an array
	members  []pair  // of an inline table
}

// table is a [header] or a [[header]], and the pairs under it.
type table struct {
	header   span
	name     string
	repeated bool
	members  []pair
}

// end is where the table's last pair ends.
func (t table) end() int {
	if len(t.members) == 0 {
		return t.header.end
	}
	return t.members[len(t.members)-1].end
}

// Parse reads a document.
func Parse(text string) *Document {
	d := &Document{text: text, newline: "\n"}
	if strings.Contains(text, "\r\n") {
		d.newline = "\r\n"
	}
	d.parse()
	return d
}

// Text returns the document as it is now.
func (d *Document) Text() (string, error) { return d.text, d.err }

func (d *Document) parse() {
	d.top, d.tables = nil, nil
	var parser unstable.Parser
	parser.Reset([]byte(d.text))
	for parser.NextExpression() {
		switch node := parser.Expression(); {
		case node.Kind != unstable.KeyValue:
			d.tables = append(d.tables, d.readHeader(node))
		case len(d.tables) == 0:
			d.top = append(d.top, d.readPair(node))
		default:
			last := &d.tables[len(d.tables)-1]
			last.members = append(last.members, d.readPair(node))
		}
	}
	d.err = parser.Error()
}

func spanOf(node *unstable.Node) span {
	return span{int(node.Raw.Offset), int(node.Raw.Offset + node.Raw.Length)}
}

func readKey(node *unstable.Node) (name string, at span) {
	var parts []string
	for keys := node.Key(); keys.Next(); {
		if len(parts) == 0 {
			at = spanOf(keys.Node())
		}
		at.end = spanOf(keys.Node()).end
		parts = append(parts, string(keys.Node().Data))
	}
	return Fold(strings.Join(parts, ".")), at
}

// Fold returns the name by which a key is known, however it is written.
func Fold(key string) string { return strings.ToLower(strings.ReplaceAll(key, "-", "_")) }

func (d *Document) readHeader(node *unstable.Node) table {
	name, key := readKey(node)
	t := table{name: name, repeated: node.Kind == unstable.ArrayTable}
	t.header.start = strings.LastIndexByte(d.text[:key.start], '[')
	t.header.end = key.end + strings.IndexByte(d.text[key.end:], ']') + 1
	if t.repeated {
		t.header = span{t.header.start - 1, t.header.end + 1}
	}
	return t
}

func (d *Document) readPair(node *unstable.Node) pair {
	name, key := readKey(node)
	equals := d.skipSpace(key.end)
	return pair{spanOf(node), name, d.readValue(node.Value(), d.skipSpace(equals+1))}
}

// readValue is told where the value starts, since the parser gives no whole range for an array or an inline table.
func (d *Document) readValue(node *unstable.Node, start int) value {
	v := value{kind: node.Kind, span: spanOf(node)}
	if node.Kind != unstable.Array && node.Kind != unstable.InlineTable {
		return v
	}
	at := d.nextItem(start + 1)
	for children := node.Children(); children.Next(); {
		if node.Kind == unstable.Array {
			element := d.readValue(children.Node(), at)
			v.elements = append(v.elements, element)
			at = d.nextItem(element.end)
		} else {
			member := d.readPair(children.Node())
			v.members = append(v.members, member)
			at = d.nextItem(member.end)
		}
	}
	v.span = span{start, at + 1}
	return v
}

// skipSpace passes over white space and comments.
func (d *Document) skipSpace(at int) int {
	for {
		at = len(d.text) - len(strings.TrimLeft(d.text[at:], " \t\r\n"))
		if !strings.HasPrefix(d.text[at:], "#") {
			return at
		}
		at = d.lineEnd(at)
	}
}

// comma returns the position of the comma that follows an item, or -1.
func (d *Document) comma(after int) int {
	if at := d.skipSpace(after); strings.HasPrefix(d.text[at:], ",") {
		return at
	}
	return -1
}

// nextItem returns where the next item or the closing bracket is.
func (d *Document) nextItem(after int) int {
	if comma := d.comma(after); comma >= 0 {
		after = comma + 1
	}
	return d.skipSpace(after)
}

func (d *Document) lineStart(at int) int { return strings.LastIndexByte(d.text[:at], '\n') + 1 }

// lineEnd returns the position just past a line's newline.
func (d *Document) lineEnd(at int) int {
	if i := strings.IndexByte(d.text[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(d.text)
}

func (d *Document) lineOf(at int) int { return strings.Count(d.text[:at], "\n") + 1 }

func pairNamed(pairs []pair, name string) (pair, bool) {
	i := slices.IndexFunc(pairs, func(p pair) bool { return p.name == name })
	if i < 0 {
		return pair{}, false
	}
	return pairs[i], true
}

func (d *Document) tablesNamed(name string) []table {
	return slices.DeleteFunc(slices.Clone(d.tables), func(t table) bool { return t.name != name })
}

// dotted returns the top-level pairs that are written as members of a table, as in table.key = 1.
func (d *Document) dotted(table string) []pair {
	return slices.DeleteFunc(slices.Clone(d.top), func(p pair) bool { return !strings.HasPrefix(p.name, table+".") })
}

// find returns the pair with a name, in whichever way its table is written.
func (d *Document) find(name string) (pair, bool) {
	if p, ok := pairNamed(d.top, name); ok {
		return p, true
	}
	parent, member, _ := strings.Cut(name, ".")
	if tables := d.tablesNamed(parent); len(tables) > 0 {
		return pairNamed(tables[0].members, member)
	}
	inline, _ := pairNamed(d.top, parent)
	return pairNamed(inline.value.members, member)
}

// Line returns the number of the first line that gives a name, or 0.
func (d *Document) Line(name string) int {
	if p, ok := d.find(name); ok {
		return d.lineOf(p.start)
	}
	if dotted := d.dotted(name); len(dotted) > 0 {
		return d.lineOf(dotted[0].start)
	}
	for _, t := range d.tables {
		if t.name == name || strings.HasPrefix(t.name, name+".") {
			return d.lineOf(t.header.start)
		}
	}
	return 0
}

// MemberLine returns the number of the line with a member of a list's table or, if that has no such member, the
// line where the table starts.
func (d *Document) MemberLine(list string, index int, member string) int {
	var members []pair
	var start int
	array, _ := d.find(list)
	switch tables, elements := d.tablesNamed(list), array.value.elements; {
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
	return d.lineOf(start)
}
