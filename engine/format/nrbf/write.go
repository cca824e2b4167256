package nrbf

import (
	"encoding/binary"
	"errors"
	"math"
)

// writer writes one stream as BinaryFormatter does: a library, a class or a string is defined where it is first used.
// Objects keep their ids and their order, so what has not changed keeps its bytes.
type writer struct {
	*graphData
	stream *storedStream
	out    []byte
	err    error

	lastID     int64
	ids        map[*graphObject]int32
	libraryIDs map[string]int32

	written        map[*graphObject]bool
	classes        map[*classInfo]int32 // by the id of the object that defines each
	namedLibraries map[string]bool
	waiting        []*graphObject // those that are referred to
}

// replacement is a new object that has taken the place of another.
type replacement struct{ old, now *graphObject }

func appendStream(out []byte, d *graphData, s *storedStream, replaced []replacement) ([]byte, error) {
	root := s.holder.values[0].object
	if root == nil {
		return nil, errors.New("the root of a stream must be an object")
	}
	w := writer{
		graphData: d, stream: s, out: append(out, d.data[s.headerAt:][:len(header)]...),
		ids: map[*graphObject]int32{}, libraryIDs: map[string]int32{}, written: map[*graphObject]bool{},
		classes: map[*classInfo]int32{}, namedLibraries: map[string]bool{},
	}
	used := reachableFrom(root)
	w.keepIDs(root)
	for _, r := range replaced {
		if !used[r.old] {
			w.passID(r)
		}
	}
	if root != s.root {
		w.record(root)
	}
	for _, o := range s.all {
		if !o.stored.inline && !w.written[o] && (used[o] || !s.wasUsed[o]) {
			w.record(o)
		}
	}
	for ; len(w.waiting) > 0; w.waiting = w.waiting[1:] {
		if o := w.waiting[0]; !w.written[o] {
			w.record(o)
		}
	}
	return append(w.out, recordMessageEnd), w.err
}

// keepIDs notes the ids that the stream has. A new root takes that of the old one, which the header names.
func (w *writer) keepIDs(root *graphObject) {
	for id, o := range w.stream.objects {
		w.ids[o], w.lastID = id, max(w.lastID, int64(id), -int64(id))
	}
	for id, name := range w.stream.libraries {
		w.libraryIDs[name], w.lastID = id, max(w.lastID, int64(id))
	}
	delete(w.ids, w.stream.root)
	w.ids[root] = w.stream.root.id
}

// passID gives a new object the id of one that is gone, so that no other bytes change.
func (w *writer) passID(r replacement) {
	id, has := w.ids[r.old]
	if has && w.ids[r.now] == 0 && r.old.class == r.now.class {
		w.ids[r.now] = id
		delete(w.ids, r.old)
	}
}

func (w *writer) newID() int32 {
	w.lastID++
	if w.lastID > math.MaxInt32 {
		w.err = errors.New("it has no id left for a new object")
	}
	return int32(w.lastID)
}

func (w *writer) id(o *graphObject) int32 {
	if _, has := w.ids[o]; !has {
		w.ids[o] = w.newID()
	}
	return w.ids[o]
}

func (w *writer) byte(c uint8) { w.out = append(w.out, c) }

func (w *writer) i32(n int32) { w.out = binary.LittleEndian.AppendUint32(w.out, uint32(n)) }

func (w *writer) string(text string) { w.out = appendPrefixed(w.out, text) }

func appendPrefixed(out []byte, text string) []byte {
	return append(binary.AppendUvarint(out, uint64(len(text))), text...)
}

// library writes a library's record, unless the stream has it by now.
func (w *writer) library(name string) {
	if name == "" || w.namedLibraries[name] {
		return
	}
	if _, has := w.libraryIDs[name]; !has {
		w.libraryIDs[name] = w.newID()
	}
	w.namedLibraries[name] = true
	w.byte(recordLibrary)
	w.i32(w.libraryIDs[name])
	w.string(name)
}

func (w *writer) record(o *graphObject) {
	w.written[o] = true
	for _, name := range o.stored.libraries {
		w.library(name)
	}
	switch {
	case o.isString():
		w.byte(recordString)
		w.i32(w.id(o))
		w.string(o.text)
	case o.class == nil:
		w.array(o)
	default:
		w.class(o)
	}
	index := 0
	for _, v := range o.values {
		w.value(v, o.declared(index).inline())
		index += v.width()
	}
}

func (w *writer) class(o *graphObject) {
	if first, defined := w.classes[o.class]; defined {
		w.byte(recordClassWithID)
		w.i32(w.id(o))
		w.i32(first)
		return
	}
	w.classes[o.class] = w.id(o)
	class := o.class.definition
	w.library(class.library)
	for _, t := range class.types {
		w.library(t.library)
	}
	w.byte(class.record)
	w.i32(w.id(o))
	w.string(class.name)
	w.i32(int32(len(class.members)))
	for _, member := range class.members {
		w.string(member)
	}
	for _, t := range class.types {
		w.byte(t.binary)
	}
	for _, t := range class.types {
		w.declaredType(t)
	}
	if class.record == recordLibraryClass || class.record == recordTypedLibraryClass {
		w.i32(w.libraryIDs[class.library])
	}
}

// declaredType writes what goes with a BinaryTypeEnumeration.
func (w *writer) declaredType(t declaredType) {
	switch t.binary {
	case binaryPrimitive, binaryPrimitiveArray:
		w.byte(uint8(t.primitive))
	case binarySystemClass:
		w.string(t.name)
	case binaryClass:
		w.string(t.name)
		w.i32(w.libraryIDs[t.library])
	}
}

func (w *writer) array(o *graphObject) {
	form := o.stored.arrayForm
	w.library(form.element.library)
	w.byte(form.record)
	w.i32(w.id(o))
	if form.record == recordArray {
		w.byte(form.shape)
		w.i32(int32(len(o.lengths)))
	}
	for _, length := range o.lengths {
		w.i32(int32(length))
	}
	if form.record == recordArray {
		w.out = append(w.out, form.bounds...)
		w.byte(form.element.binary)
	}
	w.declaredType(form.element)
	if o.primitive != 0 {
		w.out = append(w.out, w.primitives(o.primitive, o.at, o.count)...)
	}
}

var errOtherType = errors.New("the other save has a value of another type there")

// value writes a member or an element. inline is the primitive that it is declared as, if any.
func (w *writer) value(v graphValue, inline primitiveType) {
	switch {
	case inline != 0 && v.primitive != inline:
		w.err = errOtherType
	case v.primitive != 0:
		if inline == 0 {
			w.out = append(w.out, recordTypedPrimitive, uint8(v.primitive))
		}
		w.out = append(w.out, w.primitives(v.primitive, v.n, 1)...)
	case v.isNull():
		w.nulls(v.n)
	case v.object == nil: // the stream never had the object
		w.byte(recordReference)
		w.i32(int32(v.n))
	default:
		w.object(v)
	}
}

func (w *writer) object(v graphValue) {
	o := v.object
	standsAlone := !o.stored.inline && w.stream.objects[o.id] == o
	switch {
	case o.isString() && !standsAlone && !w.written[o]:
		w.record(o)
	case o.isString() || v.reference:
		w.byte(recordReference)
		w.i32(w.id(o))
		w.waiting = append(w.waiting, o)
	default:
		if _, has := w.ids[o]; !has || w.written[o] {
			w.ids[o] = -w.newID() // as that of every struct is
		}
		w.record(o)
	}
}

func (w *writer) nulls(count int) {
	switch {
	case count == 1:
		w.byte(recordNull)
	case count <= math.MaxUint8:
		w.out = append(w.out, recordFewNulls, uint8(count))
	default:
		w.byte(recordManyNulls)
		w.i32(int32(count))
	}
}
