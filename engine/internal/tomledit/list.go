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
	p, isPair := d.keys.find(name)
	switch tables, dotted := d.keys.tablesNamed(name), d.keys.dotted(name); {
	case isPair && p.value.kind == unstable.InlineTable:
		d.apply(insertion(p.value.start, "["), insertion(p.value.end, "]"))
	case isPair && (p.value.kind != unstable.Array || len(p.value.elements) != len(has)):
		d.apply(insertion(d.src.lineStart(p.start), d.src.comments(p.value)), change{p.value.span, "[]"})
		return nil
	case len(tables) == 1 && !tables[0].repeated:
		d.apply(insertion(tables[0].header.start, "["), insertion(tables[0].header.end, "]"))
	case len(dotted) > 0:
		for _, member := range slices.Backward(dotted) {
			d.apply(d.src.removePair(member))
		}
		return nil
	}
	return slices.Clone(has)
}

func (d *Document) insert(name string, index int, item string) {
	array, isArray := d.keys.find(name)
	switch tables := d.keys.tablesNamed(name); {
	case isArray:
		d.insertItem(array.value, index, item)
	case !strings.HasPrefix(item, "{"):
		d.Set(name, "["+item+"]")
	case len(tables) == 0:
		d.addTable(len(d.src.text), "[["+name+"]]\n"+d.pairLines(item))
	case index < len(tables):
		above := d.src.aboveComments(tables[index].header.start)
		d.addTable(above, d.src.headerLine(tables[0])+d.pairLines(item)+"\n")
	default:
		d.addTable(d.src.lineEnd(tables[len(tables)-1].end()), d.src.headerLine(tables[0])+d.pairLines(item))
	}
}

// pairLines writes the members of an inline table, a line each.
func (d *Document) pairLines(inline string) string {
	parsed := Parse("item = " + inline)
	if parsed.err != nil {
		d.err = parsed.err
		return ""
	}
	var lines strings.Builder
	for _, member := range parsed.keys.top[0].value.members {
		lines.WriteString(parsed.src.text[member.start:member.end] + "\n")
	}
	return lines.String()
}

// insertItem adds to an array or an inline table. The item gets a line of its own if its neighbour has one.
func (d *Document) insertItem(in value, index int, item string) {
	items, closing := in.items(), in.end-1
	if index < len(items) {
		next := items[index].start
		if indent, alone := d.src.indent(next); alone {
			d.apply(insertion(d.src.aboveComments(next), indent+item+",\n"))
		} else {
			d.apply(insertion(next, item+", "))
		}
		return
	}
	closingIndent, closesAlone := d.src.indent(closing)
	if len(items) == 0 {
		if closesAlone {
			d.apply(insertion(d.src.lineStart(closing), closingIndent+"  "+item+",\n"))
		} else {
			d.apply(insertion(closing, item))
		}
		return
	}
	last := items[len(items)-1]
	indent, alone := d.src.indent(last.start)
	switch {
	case !alone:
		d.apply(insertion(last.end, ", "+item))
	case !closesAlone:
		d.apply(insertion(last.end, ",\n"+indent+item))
	case d.src.comma(last.end) >= 0:
		d.apply(insertion(d.src.lineStart(closing), indent+item+",\n"))
	default:
		d.apply(insertion(last.end, ","), insertion(d.src.lineStart(closing), indent+item+"\n"))
	}
}

func (d *Document) replace(name string, index int, item string) {
	if d.err != nil {
		return
	}
	if array, ok := d.keys.find(name); ok {
		old := array.value.elements[index]
		d.apply(change{old.span, d.src.comments(old) + item})
		return
	}
	// A member that stays keeps its line, and with that its comment.
	wanted := Parse(d.pairLines(item))
	for _, member := range wanted.keys.top {
		t := d.keys.tablesNamed(name)[index]
		text := wanted.src.text[member.value.start:member.value.end]
		if old, ok := pairNamed(t.members, member.name); ok {
			comments := insertion(d.src.lineStart(old.start), d.src.comments(old.value))
			d.apply(comments, change{old.value.span, text})
		} else {
			d.addLines(d.src.lineEnd(t.end()), member.name+" = "+text+"\n")
		}
		if d.err != nil {
			return
		}
	}
	for _, old := range slices.Backward(d.keys.tablesNamed(name)[index].members) {
		if _, stays := pairNamed(wanted.keys.top, old.name); !stays {
			d.apply(d.src.removePair(old))
		}
	}
}

func (d *Document) remove(name string, index int) {
	if d.err != nil {
		return
	}
	if array, ok := d.keys.find(name); ok {
		d.removeElement(array.value.elements, index)
		return
	}
	t := d.keys.tablesNamed(name)[index]
	for _, member := range slices.Backward(t.members) {
		d.apply(d.src.removePair(member))
	}
	header := d.src.removal(t.header)
	// The empty line that set the table apart goes too, unless comments that it leaves behind still need it.
	rest := strings.TrimSpace(d.src.text[header.end:d.src.lineEnd(header.end)])
	if rest == "" && strings.HasSuffix(d.src.text[:header.start], d.newline+d.newline) {
		header.start -= len(d.newline)
	}
	d.apply(header)
}

func (d *Document) removeElement(elements []value, index int) {
	gone := elements[index]
	comments, comma := d.src.comments(gone), d.src.comma(gone.end)
	without := func(s span) change { return change{d.src.removal(s).span, comments} }
	adjacent := func(start, end int) bool { return strings.Trim(d.src.text[start:end], " \t,") == "" }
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
