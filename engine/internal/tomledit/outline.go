package tomledit

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// outline lists a document's keys and tables, and where each one is in the text.
type outline struct {
	top    []pair // the pairs above the first table
	tables []table
}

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

func pairNamed(pairs []pair, name string) (pair, bool) {
	i := slices.IndexFunc(pairs, func(p pair) bool { return p.name == name })
	if i < 0 {
		return pair{}, false
	}
	return pairs[i], true
}

// items returns the places of an array's elements, or of an inline table's members.
func (v value) items() (spans []span) {
	for _, element := range v.elements {
		spans = append(spans, element.span)
	}
	for _, member := range v.members {
		spans = append(spans, member.span)
	}
	return spans
}

func (o outline) tablesNamed(name string) []table {
	return slices.DeleteFunc(slices.Clone(o.tables), func(t table) bool { return t.name != name })
}

// dotted returns the top-level pairs that are written as members of a table, as in table.key = 1.
func (o outline) dotted(table string) []pair {
	return slices.DeleteFunc(slices.Clone(o.top), func(p pair) bool { return !strings.HasPrefix(p.name, table+".") })
}

// find returns the pair with a name, in whichever way its table is written.
func (o outline) find(name string) (pair, bool) {
	if p, ok := pairNamed(o.top, name); ok {
		return p, true
	}
	parent, member, _ := strings.Cut(name, ".")
	if tables := o.tablesNamed(parent); len(tables) > 0 {
		return pairNamed(tables[0].members, member)
	}
	inline, _ := pairNamed(o.top, parent)
	return pairNamed(inline.value.members, member)
}
