package plist

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
	"unicode/utf16"

	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/loose"
	"savescope/engine/tree"
)

// BinaryEditor changes a binary property list. Equal values share one object there, and the width of every reference
// depends on their number, so it lays the objects out anew. A scalar that is not changed keeps its bytes.
var BinaryEditor = edit.Editor{Rewrite: rewrite}

// object is a scalar, or the start of a container and what it refers to.
type object struct {
	head []byte
	refs []int
}

// writer numbers objects as Apple's does: a container, then its keys, then its values.
type writer struct {
	src     *edit.Source
	sets    map[*tree.Node]edit.Value
	changes map[*tree.Node]edit.Children

	objects []object
	scalars map[string]int // by their bytes
}

// item is a child that is to be written.
type item struct {
	key   []byte // as an object
	value edit.Value
	like  *tree.Node // shows the type of a typed value
}

func rewrite(src *edit.Source, changes []edit.Change) ([]byte, error) {
	if err := loose.Finished(src); err != nil {
		return nil, err
	}
	w := writer{
		src: src, sets: map[*tree.Node]edit.Value{}, changes: map[*tree.Node]edit.Children{}, scalars: map[string]int{},
	}
	for _, c := range changes {
		w.note(c)
	}
	if _, err := w.add(w.stored(src, src.Root)); err != nil {
		return nil, err
	}
	return w.file(), nil
}

func (w *writer) note(c edit.Change) {
	n := w.src.Root.At(c.At)
	switch c.Op {
	case edit.Set:
		w.sets[n] = c.Value
	case edit.Add:
		change := w.changes[n]
		change.Add = append(change.Add, c.Addition)
		w.changes[n] = change
	case edit.Remove:
		parent := w.src.Root.At(c.At[:len(c.At)-1])
		change := w.changes[parent]
		change.Remove = append(change.Remove, c.At[len(c.At)-1])
		w.changes[parent] = change
	}
}

// stored returns a value of either save, or what it is set to.
func (w *writer) stored(from *edit.Source, n *tree.Node) item {
	if value, isSet := w.sets[n]; isSet {
		return item{from.Member(n), value, n}
	}
	return item{key: from.Member(n), value: edit.Value{Node: n, From: from}}
}

// add writes a value, and returns its number.
func (w *writer) add(it item) (int, error) {
	v := it.value
	if v.From != nil && formOf(v.From, v.Node) < formUID {
		return w.scalar(v.From.Bytes(v.Node)), nil
	}
	form, err := w.formOf(it)
	switch {
	case err != nil:
		return 0, err
	case form == formUID:
		return w.uid(v)
	case form < formUID:
		data, err := encode(v, form)
		return w.scalar(data), err
	}
	items, err := w.items(it)
	if err != nil {
		return 0, err
	}
	return w.container(form, items)
}

func (w *writer) formOf(it item) (uint8, error) {
	if it.value.From != nil {
		return formOf(it.value.From, it.value.Node), nil
	}
	return formFor(w.src, it.value, it.like)
}

func (w *writer) scalar(data []byte) int {
	number, known := w.scalars[string(data)]
	if !known {
		number = len(w.objects)
		w.scalars[string(data)] = number
		w.objects = append(w.objects, object{head: data})
	}
	return number
}

func (w *writer) uid(v edit.Value) (int, error) {
	inner := v.Node.Child(uidKey)
	if _, changed := w.changes[v.Node]; changed || inner == nil {
		return 0, errors.New("it is a reference, which has only its number")
	}
	number, isSet := w.sets[inner]
	if !isSet {
		number = edit.Value{Node: inner}
	}
	n, err := number.Uint(32)
	size := widthOf(n)
	return w.scalar(edit.AppendBigEndian([]byte{markUID | byte(size-1)}, n, size)), err
}

// items returns the children of a container, after the changes.
func (w *writer) items(parent item) (items []item, err error) {
	v := parent.value
	if v.From == nil {
		for i := range v.Node.Children {
			child := v.Child(i)
			items = append(items, item{encodeString(child.Node.Key), child, exampleFor(child.Node, parent.like)})
		}
		return items, nil
	}
	change := w.changes[v.Node]
	slices.Sort(change.Remove)
	slices.SortStableFunc(change.Add, func(a, b edit.Addition) int { return a.Before - b.Before })
	additions := change.Add
	for i := 0; i <= len(v.Node.Children); i++ {
		for ; len(additions) > 0 && additions[0].Before <= i; additions = additions[1:] {
			a := additions[0]
			like := loose.Alike(v.Node, a)
			items = append(items, item{encodeString(a.Key), loose.Retyped(a.Value, like), like})
		}
		if _, removed := slices.BinarySearch(change.Remove, i); !removed && i < len(v.Node.Children) {
			items = append(items, w.stored(v.From, &v.Node.Children[i]))
		}
	}
	return items, keepsPlaces(v.Node, change)
}

func (w *writer) container(form uint8, items []item) (int, error) {
	marks := [...]byte{formArray: markArray, formSet: markSet, formDict: markDict}
	number := len(w.objects)
	w.objects = append(w.objects, object{head: counted(marks[form], len(items))})
	var refs []int
	if form == formDict {
		for _, it := range items {
			refs = append(refs, w.scalar(it.key))
		}
	}
	for _, it := range items {
		ref, err := w.add(it)
		if err != nil {
			return 0, err
		}
		refs = append(refs, ref)
	}
	w.objects[number].refs = refs
	return number, nil
}

func (w *writer) file() []byte {
	out, refSize := []byte(signature), widthOf(uint64(len(w.objects)))
	offsets := make([]uint64, len(w.objects))
	for i, o := range w.objects {
		offsets[i] = uint64(len(out))
		out = append(out, o.head...)
		for _, ref := range o.refs {
			out = edit.AppendBigEndian(out, uint64(ref), refSize)
		}
	}
	tableAt := uint64(len(out))
	offsetSize := widthOf(tableAt)
	for _, offset := range offsets {
		out = edit.AppendBigEndian(out, offset, offsetSize)
	}
	for _, n := range []uint64{uint64(offsetSize<<8 | refSize), uint64(len(offsets)), 0, tableAt} {
		out = binary.BigEndian.AppendUint64(out, n)
	}
	return out
}

// widthOf returns 1, 2, 4 or 8.
func widthOf(n uint64) int {
	width := 1
	for width < 8 && n>>(8*width) != 0 {
		width *= 2
	}
	return width
}

// encodeInteger takes a negative number as its 64 bits.
func encodeInteger(n uint64) []byte {
	size := widthOf(n)
	return edit.AppendBigEndian([]byte{markInteger | byte(bits.TrailingZeros(uint(size)))}, n, size)
}

func counted(mark byte, count int) []byte {
	if count < longCount {
		return []byte{mark | byte(count)}
	}
	return append([]byte{mark | longCount}, encodeInteger(uint64(count))...)
}

func encodeString(text string) []byte {
	units := utf16.Encode([]rune(text))
	if len(units) == len(text) { // it is ASCII
		return append(counted(markASCII, len(text)), text...)
	}
	out := counted(markUTF16, len(units))
	for _, unit := range units {
		out = binary.BigEndian.AppendUint16(out, unit)
	}
	return out
}

func encode(v edit.Value, form uint8) ([]byte, error) {
	switch form {
	case formBool:
		yes, err := v.Bool()
		if yes {
			return []byte{simpleTrue}, nil
		}
		return []byte{simpleFalse}, err
	case formInteger:
		n, err := integer(v)
		if err != nil {
			return nil, err
		}
		if n.IsInt64() {
			return encodeInteger(uint64(n.Int64())), nil
		}
		return append([]byte{markInteger | 4}, n.FillBytes(make([]byte, 16))...), nil
	case formFloat:
		f, err := v.Float(32)
		return binary.BigEndian.AppendUint32([]byte{markReal | 2}, math.Float32bits(float32(f))), err
	case formReal:
		f, err := v.Float(64)
		return binary.BigEndian.AppendUint64([]byte{markReal | 3}, math.Float64bits(f)), err
	case formDate:
		t, err := date(v)
		seconds := float64(t.Unix()-secondsBefore2001) + float64(t.Nanosecond())/1e9
		return binary.BigEndian.AppendUint64([]byte{markDate | 3}, math.Float64bits(seconds)), err
	case formData:
		data, err := v.Bytes()
		return append(counted(markData, len(data)), data...), err
	}
	text, err := v.Text()
	return encodeString(text), err
}
