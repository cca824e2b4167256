package nrbf

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"savescope/engine/format/internal/graph"
	"savescope/engine/tree"
)

// elements returns a range of an object's values. A run of nulls is spelled out while the file's allowance
// lasts, and else stays one value.
func (t *treeMaker) elements(o *graphObject, from, to int) []graphValue {
	const few = 1 << 10 // these are garbage again too soon to count
	count := to - from
	if o.primitive == 0 {
		count = min(count, len(o.values))
	}
	if count > few && !t.b.Budget().SpendScratch(count*valueCost) {
		return nil
	}
	var values []graphValue
	if !grow(t.b, &values, count) {
		return nil
	}
	if o.primitive != 0 {
		p := t.parserAt(o.at)
		p.skip(o.primitive, from)
		for i := range count {
			values = append(values, p.primitive(o.primitive).in(o, from+i))
		}
		return values
	}
	at := 0
	for _, v := range o.values {
		first := max(at, from)
		n := min(at+v.width(), to) - first
		at += v.width()
		switch {
		case n <= 0:
		case !grow(t.b, &values, 1):
			return nil
		case v.width() == 1:
			values = append(values, v.in(o, first))
		case n <= t.nulls && (n <= few || t.b.Budget().SpendScratch(n*valueCost)):
			if !grow(t.b, &values, n) {
				return nil
			}
			t.nulls -= n
			for i := range n {
				values = append(values, graphValue{n: 1}.in(o, first+i))
			}
		default:
			values = append(values, graphValue{n: n})
		}
	}
	return values
}

// array shows so many elements from head on, going round the end as a queue does.
func (t *treeMaker) array(o *graphObject, at *graph.Place, head, size int) {
	before := min(size, o.count-head)
	switch flat := len(o.lengths) == 1; {
	case o.primitive == typeByte && (flat || size == 0):
		data := t.data[o.at:]
		at.Node.Kind, at.Node.Text = tree.Bytes, string(data[head:head+before])+string(data[:size-before])
		if before == size { // or else it goes round the end
			t.span(at.Node, o.at+head, o.at+head+size)
		}
	case o.primitive == typeChar: // as text, since two of them may be one character
		p := t.parserAt(o.at)
		p.skip(typeChar, o.count)
		const copies = 16 // as runes and as UTF-16
		if !t.b.Budget().SpendScratch(copies * (p.At - o.at)) {
			return
		}
		text := string(t.data[o.at:p.At])
		units := utf16.Encode([]rune(text))
		units = append(units, units...)
		units = units[min(head, len(units)):min(head+size, len(units))]
		at.Node.Kind, at.Node.Text = tree.String, string(utf16.Decode(units))
		if head == 0 && strings.HasPrefix(text, at.Node.Text) {
			t.span(at.Node, o.at, o.at+len(at.Node.Text))
		}
	default:
		values, wrapped := t.elements(o, head, head+before), t.elements(o, 0, size-before)
		if !grow(t.b, &values, len(wrapped)) {
			return
		}
		values = append(values, wrapped...)
		if flat || size == 0 || len(values) != o.count {
			t.layout.List(at, values)
		} else {
			t.grid(at, values, o.lengths)
		}
	}
}

// grid shows a rectangular array as lists of lists.
func (t *treeMaker) grid(at *graph.Place, values []graphValue, lengths []int) {
	if len(lengths) == 1 {
		t.layout.List(at, values)
	} else if t.layout.Branch(at.Node, tree.List, lengths[0]) {
		row := len(values) / lengths[0]
		for i := range lengths[0] {
			t.layout.Mark(&at.Node.Children[i], graphValue{object: values[0].owner}, 0)
			t.grid(at.Child(i), values[i*row:(i+1)*row], lengths[1:])
		}
	}
}

var guidMembers = []primitiveType{
	typeInt32, typeInt16, typeInt16, typeByte, typeByte, typeByte, typeByte, typeByte, typeByte, typeByte, typeByte,
}

// known shows a class of the runtime as its content. It returns false for any other, and where the members are
// not what the runtime would write.
func (t *treeMaker) known(o *graphObject, at *graph.Place) bool {
	switch o.class.shape {
	case shapePlain, shapePair:
		return false
	case shapeWrapper:
		v := o.member(o.class.items)
		if o.class.as != 0 && sizes[v.primitive] == 8 {
			v.primitive = o.class.as
		}
		if v.primitive != 0 {
			t.primitive(at.Node, v)
		}
		return v.primitive != 0
	case shapeGUID:
		if !slices.Equal(o.class.primitives, guidMembers) || len(o.values) != len(guidMembers) {
			return false
		}
		from := o.values[0].n
		g, le := t.data[from:], binary.LittleEndian
		at.Node.Kind = tree.String
		at.Node.Text = fmt.Sprintf("%08x-%04x-%04x-%x-%x",
			le.Uint32(g), le.Uint16(g[4:]), le.Uint16(g[6:]), g[8:10], g[10:16])
		t.span(at.Node, from, from+16)
		return true
	}
	return t.collection(o, at)
}

func (t *treeMaker) collection(o *graphObject, at *graph.Place) bool {
	c, ok := t.contents(o)
	if !ok || t.isTaken(c.items) || t.isTaken(c.keys) {
		return false
	}
	c.items.shown = at
	switch o.class.shape {
	case shapeDictionary:
		t.dictionary(at, t.elements(c.items, 0, c.size))
	case shapeTable:
		c.keys.shown = at
		t.table(at, t.elements(c.keys, 0, c.size), t.elements(c.items, 0, c.size))
	default:
		t.array(c.items, at, c.head, c.size)
	}
	return true
}

// isTaken reports whether the array behind a collection is large and already shown.
func (t *treeMaker) isTaken(array *graphObject) bool {
	return array != nil && array.shown != nil && !t.IsSmall(graphValue{object: array})
}

func (t *treeMaker) dictionary(at *graph.Place, pairs []graphValue) {
	if slices.ContainsFunc(pairs, func(v graphValue) bool { return !v.isPair() }) {
		t.layout.List(at, pairs)
		return
	}
	keys, values := make([]graphValue, len(pairs)), make([]graphValue, len(pairs))
	for i, v := range pairs {
		pair := t.resolve(v)
		keys[i], values[i] = pair.member("key"), pair.member("value")
	}
	t.table(at, keys, values)
}

func (t *treeMaker) table(at *graph.Place, keys, values []graphValue) {
	if len(keys) == len(values) {
		t.layout.Table(at, keys, values)
		return
	}
	// The file is cut, or a run of nulls stayed one value.
	if t.layout.Branch(at.Node, tree.Object, 2) {
		at.Node.Children[0].Key, at.Node.Children[1].Key = "$keys", "$values"
		t.layout.List(at.Child(0), keys)
		t.layout.List(at.Child(1), values)
	}
}
