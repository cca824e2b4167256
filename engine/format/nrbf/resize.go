package nrbf

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"unicode/utf16"

	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/graph"
	"savescope/engine/tree"
)

func (o *graphObject) isTable() bool {
	return o.class != nil && (o.class.shape == shapeDictionary || o.class.shape == shapeTable)
}

// inUse returns so many of an array's elements from head on, with every null by itself.
func (d *graphData) inUse(array *graphObject, head, size int) []graphValue {
	var start, end []graphValue // the start of the array is the end of a queue that has gone round
	add := func(v graphValue, index, width int) {
		for i := max(index, head); i < min(index+width, head+size); i++ {
			start = append(start, v)
		}
		for i := index; i < min(index+width, head+size-array.count); i++ {
			end = append(end, v)
		}
	}
	p := d.parserAt(array.at)
	for i := 0; array.primitive != 0 && i < min(array.count, head+size); i++ {
		add(p.primitive(array.primitive), i, 1)
	}
	index := 0
	for _, v := range array.values {
		width := v.width()
		if v.isNull() {
			v = null
		}
		add(v, index, width)
		index += width
	}
	return append(start, end...)
}

// changeCollection adds and removes the elements of an array or a collection. New ones take their types from like.
func (m *maker) changeCollection(o *graphObject, like contents, node *tree.Node, change children) error {
	if len(change.Add)+len(change.Remove) == 0 {
		return nil
	}
	if err := m.giveArray(o); err != nil {
		return err
	}
	c, _ := m.contents(o)
	keys, items, err := m.newElements(o, c, like, node, change)
	if err != nil {
		return err
	}
	if items, err = graph.Splice(m.inUse(c.items, c.head, c.size), 0, change, items); err != nil {
		return err
	}
	if c.keys != nil {
		if keys, err = graph.Splice(m.inUse(c.keys, 0, c.size), 0, change, keys); err != nil {
			return err
		}
		if len(change.Add) > 0 && o.class.size != "" {
			if err := m.sortEntries(o, keys, items); err != nil {
				return err
			}
		}
		m.store(o, c.keys, keys)
	}
	m.store(o, c.items, items)
	return nil
}

// store gives an array other elements. One that is behind a list keeps its capacity, if that is enough.
func (m *maker) store(o, array *graphObject, values []graphValue) {
	if array.primitive != 0 {
		var data []byte
		for _, v := range values {
			data = append(data, m.primitives(v.primitive, v.n, 1)...)
		}
		m.storePrimitives(o, array, data, len(values))
		return
	}
	size, capacity := len(values), o.capacityFor(array, len(values))
	isStruct := func(v graphValue) bool { return v.object != nil && !v.reference && !v.object.isString() }
	first := slices.IndexFunc(array.values, isStruct)
	switch {
	case size == capacity:
	case first >= 0 && array.stored.element.binary != binaryObject && len(array.values) == array.count:
		for range capacity - size {
			values = append(values, m.blank(array.values[first]))
		}
	default:
		values = append(values, graphValue{n: capacity - size})
	}
	array = m.resize(o, array, size, capacity)
	array.values = joinNulls(values)
}

func (m *maker) storePrimitives(o, array *graphObject, data []byte, size int) {
	capacity := o.capacityFor(array, size)
	data = append(data, bytes.Repeat(zeroOf(array.primitive), capacity-size)...)
	array = m.resize(o, array, size, capacity)
	array.at = m.keep(data)
}

func (o *graphObject) capacityFor(array *graphObject, size int) int {
	if o.class == nil || o.class.size == "" {
		return size
	}
	return max(size, array.count)
}

func joinNulls(values []graphValue) (joined []graphValue) {
	for _, v := range values {
		if last := len(joined) - 1; last >= 0 && v.isNull() && joined[last].isNull() {
			joined[last].n += v.n
		} else {
			joined = append(joined, v)
		}
	}
	return joined
}

// resize sets all that counts the elements of a collection, and returns the array that is to hold them. That is a new
// one in place of an empty one, which the runtime shares among collections.
func (m *maker) resize(o, array *graphObject, size, capacity int) *graphObject {
	if o.class != nil && array.count == 0 {
		member := o.class.items
		if o.member(member).object != array {
			member = o.class.keys
		}
		array = m.replaceArray(o, member)
	}
	array.count, array.lengths = capacity, []int{capacity}
	if o.class == nil {
		return array
	}
	if o.class.shape == shapeStream {
		m.resizeStream(o, size)
		return array
	}
	m.setNumber(o, o.class.size, size)
	m.setNumber(o, "Count", size)
	m.setNumber(o, o.class.head, 0)
	m.setNumber(o, "_tail", size%max(capacity, 1))
	for _, buckets := range []string{"HashSize", "Capacity"} {
		const fewestBuckets = 3 // with none, the runtime would not look for any elements
		if size > 0 && m.number(o, buckets, 0) == 0 {
			m.setNumber(o, buckets, fewestBuckets)
		}
	}
	return array
}

// replaceArray gives a member a new, empty array of the same type.
func (m *maker) replaceArray(o *graphObject, member string) *graphObject {
	array := newArray(o.member(member).object.stored.arrayForm)
	m.setMember(o, member, graphValue{object: array, reference: true})
	return array
}

// resizeStream moves a position that was at the end of a MemoryStream to the new end.
func (m *maker) resizeStream(o *graphObject, end int) {
	prefix := strings.TrimSuffix(o.class.size, "length")
	position, capacity := prefix+"position", prefix+"capacity"
	if at := m.number(o, position, 0); at > end || at == m.number(o, o.class.size, 0) && at > 0 {
		m.setNumber(o, position, end)
	}
	m.setNumber(o, capacity, max(end, m.number(o, capacity, 0)))
	m.setNumber(o, o.class.size, end)
	m.setNumber(o, "dirty_bytes", 0)
}

// setNumber does nothing unless the class has an Int32 of that name.
func (m *maker) setNumber(o *graphObject, member string, n int) {
	if o.member(member).primitive == typeInt32 {
		at := m.keep(binary.LittleEndian.AppendUint32(nil, uint32(n)))
		m.setMember(o, member, graphValue{primitive: typeInt32, n: at})
	}
}

// empty takes the elements from a new copy of a collection.
func (m *maker) empty(o *graphObject, c contents) {
	if o.class.items == "" {
		return
	}
	m.setMember(o, "keyList", null) // those are views of the old collection
	m.setMember(o, "valueList", null)
	if c.keys != nil {
		m.replaceArray(o, o.class.keys)
	}
	m.setNumber(o, o.class.head, 0)
	m.setNumber(o, "_capacity", 0)
	m.setNumber(o, "capacity", 0)
	m.resize(o, m.replaceArray(o, o.class.items), 0, 0)
}

// setBlock sets all the bytes or characters of an array, a collection or a MemoryStream.
func (m *maker) setBlock(o *graphObject, v edit.Value) error {
	c, ok := m.contents(o)
	switch {
	case !ok || !c.items.isFlatArray():
		return errors.New("it is an array of several dimensions, whose lengths one value does not give")
	case c.items.primitive == typeChar:
		text, err := v.Text()
		m.storePrimitives(o, c.items, []byte(text), len(utf16.Encode([]rune(text))))
		return err
	}
	data, err := v.Bytes()
	if o.class != nil && o.class.shape == shapeStream {
		data = slices.Concat(m.primitives(typeByte, c.items.at, c.head), data)
	}
	m.storePrimitives(o, c.items, data, len(data))
	return err
}
