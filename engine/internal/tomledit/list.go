package tomledit

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// SetList changes a top-level list from the items that it has to others. Each item is a TOML value on one line, and
// equal items must be spelled alike in both. Those that stay are not touched. A new list of tables gets [[headers]].
func (d *Document) SetList(name string, has, want []string) {
	has = d.makeList(name, has)
	for i, item := range want {
		// Items go if a later one is wanted here, or if they are not wanted at all.
		for len(has) > i && has[i] != item && slices.Contains(has[i:], item) {
			d.remove(name, i)
			has = slices.Delete(has, i, i+1)
		}
		switch {
		case i < len(has) && has[i] == item:
		case i < len(has) && !slices.Contains(want[i:], has[i]):
			d.replace(name, i, item)
			has[i] = item
		default:
			d.insert(name, i, item)
			has = slices.Insert(has, i, item)
		}
	}
	for i := len(has) - 1; i >= len(want); i-- {
		d.remove(name, i)
	}
}

// makeList turns a single item that stands for a list into a real list. It returns the items that the list then has.
func (d *Document) makeList(name string, has []string) []string {
	p, isPair := d.find(name)
	switch tables, dotted := d.tablesNamed(name), d.dotted(name); {
	case isPair && p.value.kind == unstable.InlineTable:
		d.apply(insertion(p.value.start, "["), insertion(p.value.end, "]"))
	case isPair && (p.value.kind != unstable.Array || len(p.value.elements) != len(has)):
		d.apply(insertion(d.lineStart(p.start), d.comments(p.value)), change{p.value.span, "[]"})
		return nil
	case len(tables) == 1 && !tables[0].repeated:
		d.apply(insertion(tables[0].header.start, "["), insertion(tables[0].header.end, "]"))
	case len(dotted) > 0:
		for _, member := range slices.Backward(dotted) {
			d.apply(d.removePair(member))
		}
		return nil
	}
	return slices.Clone(has)
}

func (d *Document) insert(name string, index int, item string) {
	array, isArray := d.find(name)
	switch tables := d.tablesNamed(name); {
	case isArray:
		d.insertItem(array.value, index, item)
	case !strings.HasPrefix(item, "{"):
		d.Set(name, "["+item+"]")
	case len(tables) == 0:
		d.addTable(len(d.text), "[["+name+"]]\n"+d.pairLines(item))
	case index < len(tables):
		d.addTable(d.aboveComments(tables[index].header.start), d.headerLine(tables[0])+d.pairLines(item)+"\n")
	default:
		d.addTable(d.lineEnd(tables[len(tables)-1].end()), d.headerLine(tables[0])+d.pairLines(item))
	}
}

// headerLine keeps a header's spelling, since TOML takes another letter case for another list.
func (d *Document) headerLine(t table) string { return d.text[t.header.start:t.header.end] + "\n" }

// pairLines writes the members of an inline table, a line each.
func (d *Document) pairLines(inline string) string {
	parsed := Parse("item = " + inline)
	if parsed.err != nil {
		d.err = parsed.err
		return ""
	}
	var lines strings.Builder
	for _, member := range parsed.top[0].value.members {
		lines.WriteString(parsed.text[member.start:member.end] + "\n")
	}
	return lines.String()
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

// insertItem adds to an array or an inline table. The item gets a line of its own if its neighbour has one.
func (d *Document) insertItem(in value, index int, item string) {
	items, closing := in.items(), in.end-1
	if index < len(items) {
		next := items[index].start
		if indent, alone := d.indent(next); alone {
			d.apply(insertion(d.aboveComments(next), indent+item+",\n"))
		} else {
			d.apply(insertion(next, item+", "))
		}
		return
	}
	closingIndent, closesAlone := d.indent(closing)
	if len(items) == 0 {
		if closesAlone {
			d.apply(insertion(d.lineStart(closing), closingIndent+"  "+item+",\n"))
		} else {
			d.apply(insertion(closing, item))
		}
		return
	}
	last := items[len(items)-1]
	indent, alone := d.indent(last.start)
	switch {
	case !alone:
		d.apply(insertion(last.end, ", "+item))
	case !closesAlone:
		d.apply(insertion(last.end, ",\n"+indent+item))
	case d.comma(last.end) >= 0:
		d.apply(insertion(d.lineStart(closing), indent+item+",\n"))
	default:
		d.apply(insertion(last.end, ","), insertion(d.lineStart(closing), indent+item+"\n"))
	}
}

func (d *Document) replace(name string, index int, item string) {
	if d.err != nil {
		return
	}
	if array, ok := d.find(name); ok {
		old := array.value.elements[index]
		d.apply(change{old.span, d.comments(old) + item})
		return
	}
	// A member that stays keeps its line, and with that its comment.
	wanted := Parse(d.pairLines(item))
	for _, member := range wanted.top {
		t := d.tablesNamed(name)[index]
		text := wanted.text[member.value.start:member.value.end]
		if old, ok := pairNamed(t.members, member.name); ok {
			d.apply(insertion(d.lineStart(old.start), d.comments(old.value)), change{old.value.span, text})
		} else {
			d.addLines(d.lineEnd(t.end()), member.name+" = "+text+"\n")
		}
		if d.err != nil {
			return
		}
	}
	for _, old := range slices.Backward(d.tablesNamed(name)[index].members) {
		if _, stays := pairNamed(wanted.top, old.name); !stays {
			d.apply(d.removePair(old))
		}
	}
}

func (d *Document) remove(name string, index int) {
	if d.err != nil {
		return
	}
	if array, ok := d.find(name); ok {
		d.removeElement(array.value.elements, index)
		return
	}
	t := d.tablesNamed(name)[index]
	for _, member := range slices.Backward(t.members) {
		d.apply(d.removePair(member))
	}
	header := d.removal(t.header)
	// The empty line that set the table apart goes too, unless comments that it leaves behind still need it.
	rest := strings.TrimSpace(d.text[header.end:d.lineEnd(header.end)])
	if rest == "" && strings.HasSuffix(d.text[:header.start], d.newline+d.newline) {
		header.start -= len(d.newline)
	}
	d.apply(header)
}

func (d *Document) removeElement(elements []value, index int) {
	gone := elements[index]
	comments, comma := d.comments(gone), d.comma(gone.end)
	without := func(s span) change { return change{d.removal(s).span, comments} }
	adjacent := func(start, end int) bool { return strings.Trim(d.text[start:end], " \t,") == "" }
	switch {
	case comma >= 0 && adjacent(gone.end, comma):
		d.apply(without(span{gone.start, comma + 1}))
	case comma >= 0:
		d.apply(without(gone.span), change{span{comma, comma + 1}, ""})
	case index > 0 && adjacent(elements[index-1].end, gone.start):
		d.apply(change{span{elements[index-1].end, gone.end}, comments})
	default:
		d.apply(without(gone.span))
	}
}
