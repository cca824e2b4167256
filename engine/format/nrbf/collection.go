package nrbf

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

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
		for range count {
			values = append(values, p.primitive(o.primitive))
		}
		return values
	}
	at := 0
	for _, v := range o.values {
		n := min(at+v.width(), to) - max(at, from)
		at += v.width()
		switch {
		case n <= 0:
		case !grow(t.b, &values, 1):
			return nil
		case v.width() == 1:
			values = append(values, v)
		case n <= t.nulls && (n <= few || t.b.Budget().SpendScratch(n*valueCost)):
			if !grow(t.b, &values, n) {
				return nil
			}
			t.nulls -= n
			for range n {
				values = append(values, graphValue{n: 1})
			}
		default:
			values = append(values, graphValue{n: n})
		}
	}
	return values
}

// array shows so many elements from head on, going round the end as a queue does.
func (t *treeMaker) array(o *graphObject, at *treePlace, head, size int) {
	before := min(size, o.count-head)
	switch flat := len(o.lengths) == 1; {
	case o.primitive == typeByte && (flat || size == 0):
		data := t.data[o.at:]
		at.node.Kind, at.node.Text = tree.Bytes, string(data[head:head+before])+string(data[:size-before])
		if before == size { // or else it goes round the end
			t.span(at.node, o.at+head, o.at+head+size)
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
		at.node.Kind, at.node.Text = tree.String, string(utf16.Decode(units))
		if head == 0 && strings.HasPrefix(text, at.node.Text) {
			t.span(at.node, o.at, o.at+len(at.node.Text))
		}
	default:
		values, wrapped := t.elements(o, head, head+before), t.elements(o, 0, size-before)
		if !grow(t.b, &values, len(wrapped)) {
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

func (t *treeMaker) list(at *treePlace, values []graphValue) {
	if t.branch(at.node, tree.List, len(values)) {
		for i, v := range values {
			t.set(at, i, v)
		}
	}
}

// grid shows a rectangular array as lists of lists.
func (t *treeMaker) grid(at *treePlace, values []graphValue, lengths []int) {
	if len(lengths) == 1 {
		t.list(at, values)
	} else if t.branch(at.node, tree.List, lengths[0]) {
		row := len(values) / lengths[0]
		for i := range lengths[0] {
			t.grid(at.child(i), values[i*row:(i+1)*row], lengths[1:])
		}
	}
}

var guidMembers = []primitiveType{
	typeInt32, typeInt16, typeInt16, typeByte, typeByte, typeByte, typeByte, typeByte, typeByte, typeByte, typeByte,
}

// known shows a class of the runtime as its content. It returns false for any other, and where the members are
// not what the runtime would write.
func (t *treeMaker) known(o *graphObject, at *treePlace) bool {
	switch o.class.shape {
	case shapePlain, shapePair:
		return false
	case shapeWrapper:
		v := o.member(o.class.items)
		if o.class.as != 0 && sizes[v.primitive] == 8 {
			v.primitive = o.class.as
		}
		if v.primitive != 0 {
			t.primitive(at.node, v)
		}
		return v.primitive != 0
	case shapeGUID:
		if !slices.Equal(o.class.primitives, guidMembers) || len(o.values) != len(guidMembers) {
			return false
		}
		from := o.values[0].n
		g, le := t.data[from:], binary.LittleEndian
		at.node.Kind = tree.String
		at.node.Text = fmt.Sprintf("%08x-%04x-%04x-%x-%x",
			le.Uint32(g), le.Uint16(g[4:]), le.Uint16(g[6:]), g[8:10], g[10:16])
		t.span(at.node, from, from+16)
		return true
	}
	return t.collection(o, at)
}

func (t *treeMaker) collection(o *graphObject, at *treePlace) bool {
	class := o.class
	items, keys := &graphObject{lengths: []int{0}}, (*graphObject)(nil)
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
	items.shown = at
	switch class.shape {
	case shapeDictionary:
		t.dictionary(at, t.elements(items, 0, size))
	case shapeTable:
		keys.shown = at
		t.table(at, t.elements(keys, 0, size), t.elements(items, 0, size))
	default:
		t.array(items, at, head, size)
	}
	return true
}

// backing returns the array behind a collection, unless it is large and already shown.
func (t *treeMaker) backing(o *graphObject, member string) *graphObject {
	v := o.member(member)
	if array := t.resolve(v); array != nil && len(array.lengths) == 1 && (array.shown == nil || t.small(v, 2)) {
		return array
	}
	return nil
}

// number returns an Int32 member, -1 if it is something else, or absent if the class has none.
func (t *treeMaker) number(o *graphObject, member string, absent int) int {
	if member == "" {
		return absent
	}
	if v := o.member(member); v.primitive == typeInt32 {
		return int(int32(binary.LittleEndian.Uint32(t.data[v.n:])))
	}
	return -1
}

func (t *treeMaker) dictionary(at *treePlace, pairs []graphValue) {
	isOther := func(v graphValue) bool {
		pair := t.resolve(v)
		return pair == nil || pair.class == nil || pair.class.shape != shapePair || v.reference
	}
	if slices.ContainsFunc(pairs, isOther) {
		t.list(at, pairs)
		return
	}
	keys, values := make([]graphValue, len(pairs)), make([]graphValue, len(pairs))
	for i, v := range pairs {
		pair := t.resolve(v)
		keys[i], values[i] = pair.member("key"), pair.member("value")
	}
	t.table(at, keys, values)
}

// table shows an object if every key is small enough to name a member, and else a list of keys with their values.
func (t *treeMaker) table(at *treePlace, keys, values []graphValue) {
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
	if slices.ContainsFunc(keys, func(key graphValue) bool { return !t.small(key, 2) }) {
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
		at.node.Children[i] = tree.Node{Key: keyText(&at.node.Children[i])}
		t.b.Budget().Spend(len(at.node.Children[i].Key))
		t.set(at, i, values[i])
	}
}

func keyText(key *tree.Node) string {
	if key.Child("$type") != nil {
		key.Children = key.Children[1:]
	}
	if key.Branch() || key.Kind == tree.Bytes {
		return key.Summary(smallString)
	}
	return key.Text
}
