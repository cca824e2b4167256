package format

import (
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf16"

	"savescope/engine/tree"
)

// elements returns a range of an object's values. A run of nulls is spelled out while the file's allowance
// lasts, and else stays one value.
func (t *nrbfTree) elements(o *nrbfObject, from, to int) []nrbfValue {
	const few = 1 << 10 // these are garbage again too soon to count
	count := to - from
	if o.primitive == 0 {
		count = min(count, len(o.values))
	}
	if count > few && !t.b.spendScratch(count*nrbfValueCost) {
		return nil
	}
	var values []nrbfValue
	if !nrbfGrow(t.b, &values, count) {
		return nil
	}
	if o.primitive != 0 {
		p := t.parserAt(o.at)
		p.skip(o.primitive, from)
		for range count {
			values = append(values, p.primitive(o.primitive))
		}
		return values
	}
	at := 0
	for _, v := range o.values {
		n := min(at+v.width(), to) - max(at, from)
		switch at += v.width(); {
		case n <= 0:
		case !nrbfGrow(t.b, &values, 1):
			return nil
		case v.width() == 1:
			values = append(values, v)
		case n <= t.nulls && (n <= few || t.b.spendScratch(n*nrbfValueCost)):
			if !nrbfGrow(t.b, &values, n) {
				return nil
			}
			t.nulls -= n
			for range n {
				values = append(values, nrbfValue{n: 1})
			}
		default:
			values = append(values, nrbfValue{n: n})
		}
	}
	return values
}

// array shows so many elements from head on, going round the end as a queue does.
func (t *nrbfTree) array(o *nrbfObject, at *nrbfPlace, head, size int) {
	before := min(size, o.count-head)
	switch flat := len(o.lengths) == 1; {
	case o.primitive == nrbfByte && (flat || size == 0):
		data := t.data[o.at:]
		at.node.Kind, at.node.Text = tree.Bytes, string(data[head:head+before])+string(data[:size-before])
	case o.primitive == nrbfChar: // as text, since two of them may be one character
		p := t.parserAt(o.at)
		p.skip(nrbfChar, o.count)
		const copies = 16 // as runes and as UTF-16
		if !t.b.spendScratch(copies * (p.at - o.at)) {
			return
		}
		units := utf16.Encode([]rune(string(t.data[o.at:p.at])))
		units = append(units, units...)
		at.node.Kind, at.node.Text = tree.String, string(utf16.Decode(units[min(head, len(units)):min(head+size, len(units))]))
	default:
		values, wrapped := t.elements(o, head, head+before), t.elements(o, 0, size-before)
		if !nrbfGrow(t.b, &values, len(wrapped)) {
			return
		}
		values = append(values, wrapped...)
		if flat || size == 0 || len(values) != o.count {
			t.list(at, values)
		} else {
			t.grid(at, values, o.lengths)
		}
	}
}

func (t *nrbfTree) list(at *nrbfPlace, values []nrbfValue) {
	if t.branch(at.node, tree.List, len(values)) {
		for i, v := range values {
			t.set(at, i, v)
		}
	}
}

// grid shows a rectangular array as lists of lists.
func (t *nrbfTree) grid(at *nrbfPlace, values []nrbfValue, lengths []int) {
	if len(lengths) == 1 {
		t.list(at, values)
	} else if t.branch(at.node, tree.List, lengths[0]) {
		row := len(values) / lengths[0]
		for i := range lengths[0] {
			t.grid(at.child(i), values[i*row:(i+1)*row], lengths[1:])
		}
	}
}

var nrbfGUIDMembers = append([]nrbfPrimitive{nrbfInt32, nrbfInt16, nrbfInt16}, slices.Repeat([]nrbfPrimitive{nrbfByte}, 8)...)

// known shows a class of the runtime as its content. It returns false for any other, and where the members are
// not what the runtime would write.
func (t *nrbfTree) known(o *nrbfObject, at *nrbfPlace) bool {
	switch o.class.shape {
	case nrbfPlain, nrbfPair:
		return false
	case nrbfWrapper:
		v := o.member(o.class.items)
		if o.class.as != 0 && nrbfSizes[v.primitive] == 8 {
			v.primitive = o.class.as
		}
		if v.primitive != 0 {
			at.node.Kind, at.node.Text = t.primitive(v)
		}
		return v.primitive != 0
	case nrbfGUID:
		if !slices.Equal(o.class.primitives, nrbfGUIDMembers) || len(o.values) != len(nrbfGUIDMembers) {
			return false
		}
		g, le := t.data[o.values[0].n:], binary.LittleEndian
		at.node.Kind = tree.String
		at.node.Text = fmt.Sprintf("%08x-%04x-%04x-%x-%x", le.Uint32(g), le.Uint16(g[4:]), le.Uint16(g[6:]), g[8:10], g[10:16])
		return true
	}
	return t.collection(o, at)
}

func (t *nrbfTree) collection(o *nrbfObject, at *nrbfPlace) bool {
	class := o.class
	items, keys := &nrbfObject{lengths: []int{0}}, (*nrbfObject)(nil)
	if class.items != "" {
		items = t.backing(o, class.items)
	}
	if class.keys != "" {
		keys = t.backing(o, class.keys)
	}
	if items == nil || class.keys != "" && (keys == nil || keys.count != items.count) {
		return false
	}
	size, head := t.number(o, class.size, items.count), t.number(o, class.head, 0)
	if size < 0 || size > items.count || head < 0 || head > items.count {
		return false
	}
	switch items.shown = at; class.shape {
	case nrbfDictionary:
		t.dictionary(at, t.elements(items, 0, size))
	case nrbfTable:
		keys.shown = at
		t.table(at, t.elements(keys, 0, size), t.elements(items, 0, size))
	default:
		t.array(items, at, head, size)
	}
	return true
}

// backing returns the array behind a collection, unless it is large and already shown.
func (t *nrbfTree) backing(o *nrbfObject, member string) *nrbfObject {
	v := o.member(member)
	if array := t.resolve(v); array != nil && len(array.lengths) == 1 && (array.shown == nil || t.small(v, 2)) {
		return array
	}
	return nil
}

// number returns an Int32 member, -1 if it is something else, or absent if the class has none.
func (t *nrbfTree) number(o *nrbfObject, member string, absent int) int {
	if member == "" {
		return absent
	}
	if v := o.member(member); v.primitive == nrbfInt32 {
		return int(int32(binary.LittleEndian.Uint32(t.data[v.n:])))
	}
	return -1
}

func (t *nrbfTree) dictionary(at *nrbfPlace, pairs []nrbfValue) {
	isOther := func(v nrbfValue) bool {
		pair := t.resolve(v)
		return pair == nil || pair.class == nil || pair.class.shape != nrbfPair || v.reference
	}
	if slices.ContainsFunc(pairs, isOther) {
		t.list(at, pairs)
		return
	}
	keys, values := make([]nrbfValue, len(pairs)), make([]nrbfValue, len(pairs))
	for i, v := range pairs {
		pair := t.resolve(v)
		keys[i], values[i] = pair.member("key"), pair.member("value")
	}
	t.table(at, keys, values)
}

// table shows an object if every key is small enough to name a member, and else a list of keys with their values.
func (t *nrbfTree) table(at *nrbfPlace, keys, values []nrbfValue) {
	if len(keys) != len(values) { // the file is cut, or a run of nulls stayed one value
		if t.branch(at.node, tree.Object, 2) {
			at.node.Children[0].Key, at.node.Children[1].Key = "$keys", "$values"
			t.list(at.child(0), keys)
			t.list(at.child(1), values)
		}
		return
	}
	if !t.branch(at.node, tree.Object, len(keys)) {
		return
	}
	if slices.ContainsFunc(keys, func(key nrbfValue) bool { return !t.small(key, 2) }) {
		at.node.Kind = tree.List
		for i := 0; i < len(keys) && t.branch(&at.node.Children[i], tree.Object, 2); i++ {
			pair := at.child(i)
			pair.node.Children[0].Key, pair.node.Children[1].Key = "key", "value"
			t.set(pair, 0, keys[i])
			t.set(pair, 1, values[i])
		}
		return
	}
	for i, key := range keys {
		t.set(at, i, key)
		at.node.Children[i] = tree.Node{Key: nrbfKey(&at.node.Children[i])}
		t.b.spend(len(at.node.Children[i].Key))
		t.set(at, i, values[i])
	}
}

func nrbfKey(key *tree.Node) string {
	if key.Child("$type") != nil {
		key.Children = key.Children[1:]
	}
	if key.Branch() || key.Kind == tree.Bytes {
		return key.Summary(nrbfSmallString)
	}
	return key.Text
}
