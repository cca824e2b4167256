package nrbf

import "encoding/binary"

// graphData is what values point into.
type graphData struct {
	data    []byte
	objects map[int32]*graphObject
}

func (d *graphData) resolve(v graphValue) *graphObject {
	if v.reference && v.object == nil {
		return d.objects[int32(v.n)]
	}
	return v.object
}

func (d *graphData) parserAt(offset int) parser { return *newParser(d.data, offset, nil) }

// primitives returns the bytes of so many primitives from an offset on.
func (d *graphData) primitives(t primitiveType, at, count int) []byte {
	p := d.parserAt(at)
	p.skip(t, count)
	return d.data[at:p.At:p.At]
}

// number returns an Int32 member, -1 if it is something else, or absent if the class has none.
func (d *graphData) number(o *graphObject, member string, absent int) int {
	if member == "" {
		return absent
	}
	if v := o.member(member); v.primitive == typeInt32 {
		return int(int32(binary.LittleEndian.Uint32(d.data[v.n:])))
	}
	return -1
}

// contents is what a collection holds: so many elements of its arrays from head on, going round the end as a queue
// does.
type contents struct {
	items, keys *graphObject // keys is nil unless it is a table
	head, size  int
}

// contents returns false for an object that is no array and no collection of the runtime, and where the members are
// not what the runtime would write.
func (d *graphData) contents(o *graphObject) (c contents, ok bool) {
	class := o.class
	switch {
	case class == nil:
		return contents{items: o, size: o.count}, !o.isString()
	case class.shape < shapeList:
		return c, false
	case class.items == "":
		return contents{items: &graphObject{lengths: []int{0}}}, true
	}
	c.items = d.resolve(o.member(class.items))
	if !c.items.isFlatArray() {
		return c, false
	}
	if class.keys != "" {
		c.keys = d.resolve(o.member(class.keys))
		if !c.keys.isFlatArray() || c.keys.count != c.items.count {
			return c, false
		}
	}
	c.size, c.head = d.number(o, class.size, c.items.count), d.number(o, class.head, 0)
	ok = c.size <= c.items.count && c.head >= 0 && c.head <= c.items.count
	if class.shape == shapeStream {
		c.size -= c.head
		ok = ok && c.items.primitive == typeByte
	}
	return c, ok && c.size >= 0
}

func (o *graphObject) isFlatArray() bool { return o != nil && len(o.lengths) == 1 }

func (o *graphObject) isString() bool { return o != nil && o.class == nil && o.lengths == nil }

// isScalar reports whether an object shows as one value that cannot change. An edit replaces such an object.
func (o *graphObject) isScalar() bool {
	return o.isString() || o.class != nil && (o.class.shape == shapeWrapper || o.class.shape == shapeGUID)
}

// identity tells an object that an edit changes in place from all others. It is 0 for any other, such as the empty
// array that the runtime gives to everyone who asks for one.
func (o *graphObject) identity() int {
	if o == nil || o.stored == nil || o.isScalar() || o.class == nil && o.count == 0 {
		return 0
	}
	return o.stored.offset
}

func (v graphValue) isNull() bool { return v.object == nil && v.primitive == 0 && !v.reference }

// isPair reports whether a value is an entry of a dictionary.
func (v graphValue) isPair() bool {
	return v.object != nil && !v.reference && v.object.class != nil && v.object.class.shape == shapePair
}
