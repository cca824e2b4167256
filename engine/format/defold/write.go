package defold

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

// Editor is the editor of Defold's tables. A value of another length moves the padding of every number after it, so
// the whole payload is written again. What does not change keeps its bytes and its place in the order.
var Editor = edit.Editor{Rewrite: rewrite, EmptyIsAny: true}

// writer writes a save with some changes.
type writer struct {
	src     *edit.Source
	version uint32
	out     []byte

	sets    map[*tree.Node]edit.Value
	removed map[*tree.Node]bool
	added   map[*tree.Node][]edit.Addition // by their table
}

func rewrite(src *edit.Source, changes []edit.Change) ([]byte, error) {
	header := newReader(src.Data, nil)
	w := &writer{
		src: src, version: header.version, out: bytes.Clone(src.Data[:header.At]),
		sets: map[*tree.Node]edit.Value{}, removed: map[*tree.Node]bool{}, added: map[*tree.Node][]edit.Addition{},
	}
	if src.Reading.Cause != "" && !src.Reading.Ended {
		return nil, errors.New(src.Reading.Cause + ", so what follows cannot be moved")
	}
	for _, c := range changes {
		if err := w.note(c); err != nil {
			return nil, &edit.PlaceError{At: c.At, Err: err}
		}
	}
	if err := w.table(w.changed(edit.Value{Node: src.Root, From: src})); err != nil {
		return nil, err
	}
	end, err := src.Span(src.Root)
	return append(w.out, src.Data[end.To:]...), err
}

var errFixed = errors.New("a vector, a matrix and a URL always have the same fields")

func (w *writer) note(c edit.Change) error {
	n := w.src.Root.At(c.At)
	switch {
	case c.Op == edit.Add && !n.Branch():
		return errors.New("it is text, which has no fields")
	case c.Op == edit.Add && formOf(w.src, n) != typeTable:
		return errFixed
	case c.Op == edit.Add:
		w.added[n] = append(w.added[n], c.Addition)
	case len(c.At) == 1 && w.src.Member(n) == nil:
		return errors.New("those bytes follow the table, and the game does not read them")
	case c.Op == edit.Remove && w.src.Member(n) == nil:
		return errFixed
	case c.Op == edit.Remove:
		w.removed[n] = true
	case n.Branch() && c.Value.From == nil:
		return edit.ErrHasFields
	default:
		w.sets[n] = c.Value
	}
	return nil
}

func formOf(src *edit.Source, n *tree.Node) byte {
	span, _ := src.Spans.Of(n)
	return span.Form
}

// item is a value that is to be written: one of either save, or a typed one.
type item struct {
	edit.Value
	like *tree.Node // the value of our save whose type a typed one takes; it may be nil
}

// changed returns what takes the place of a stored value.
func (w *writer) changed(stored edit.Value) item {
	if value, ok := w.sets[stored.Node]; ok {
		return item{value, stored.Node}
	}
	return item{Value: stored}
}

func (w *writer) typeOf(it item) (byte, error) {
	switch {
	case it.From != nil:
		return formOf(it.From, it.Node), nil
	case it.Node.Kind == tree.Null && (it.like == nil || it.like.Kind != tree.String):
		return 0, errors.New("a table in Lua holds no nil; remove the field instead")
	case it.like != nil:
		return formOf(w.src, it.like), nil
	}
	return map[tree.Kind]byte{
		tree.Bool: typeBool, tree.Number: typeNumber, tree.String: typeString, tree.Bytes: typeString,
		tree.Object: typeTable, tree.List: typeTable,
	}[it.Node.Kind], nil
}

func (w *writer) table(it item) error {
	if !it.Node.Branch() {
		return fmt.Errorf("it is a table, and %s is no JSON object or list", it)
	}
	entries, err := w.entries(it)
	if err != nil {
		return err
	}
	if w.version >= sinceLongCounts {
		w.out = binary.LittleEndian.AppendUint32(w.out, uint32(len(entries)))
	} else if len(entries) <= math.MaxUint16 {
		w.out = binary.LittleEndian.AppendUint16(w.out, uint16(len(entries)))
	} else {
		return fmt.Errorf("a table of this version has at most %d entries", math.MaxUint16)
	}
	for _, e := range entries {
		valueType, err := w.typeOf(e.item)
		if err != nil {
			return err
		}
		w.out = append(w.out, e.key.kind, valueType)
		if err := w.key(e.key); err != nil {
			return err
		}
		if err := w.value(valueType, e.item); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) key(k key) error {
	if k.kind == typeHash && w.version == sinceLongCounts { // as the engine does; nothing else differs
		w.version, w.out[len(magic)] = sinceHashKeys, sinceHashKeys
	}
	switch {
	case k.kind == typeString:
		return w.string(k.text)
	case k.kind == typeHash && w.version >= sinceHashKeys:
		w.out = binary.LittleEndian.AppendUint64(w.out, k.number)
	case k.kind != typeHash && w.version >= sinceNegativeKeys:
		w.out = binary.LittleEndian.AppendUint32(w.out, uint32(k.number))
	case k.kind == typeNumber && w.version >= sinceVarintKeys:
		w.out = binary.AppendUvarint(w.out, k.number)
	case k.kind == typeNumber && k.number <= math.MaxUint16:
		w.out = binary.LittleEndian.AppendUint16(w.out, uint16(k.number))
	default:
		return fmt.Errorf("a table of version %d cannot have the key %s", w.version, k)
	}
	return nil
}

func (w *writer) string(text []byte) error {
	switch {
	case w.version >= sinceStringLength:
		w.out = append(binary.LittleEndian.AppendUint32(w.out, uint32(len(text))), text...)
	case bytes.IndexByte(text, 0) >= 0:
		return fmt.Errorf("a text in a table of version %d cannot have a zero byte", w.version)
	default:
		w.out = append(append(w.out, text...), 0)
	}
	return nil
}

func (w *writer) value(valueType byte, it item) error {
	switch valueType {
	case typeTable:
		return w.table(it)
	case typeUserdata:
		return w.userdata(it)
	case typeString:
		if it.Node.Kind == tree.Bytes {
			return w.string([]byte(it.Node.Text))
		}
		text, err := it.Text()
		if err != nil {
			return err
		}
		return w.string([]byte(text))
	case typeNumber:
		w.pad(it)
	}
	data, err := fixedSize(valueType, it.Value)
	w.out = append(w.out, data...)
	return err
}

// pad aligns the output. The bytes are those that came before the stored value, where it had as many.
func (w *writer) pad(it item) {
	size := -len(w.out) & (alignment - 1)
	stored := it.like
	if it.From == w.src {
		stored = it.Node
	}
	if stored != nil {
		if span, _ := w.src.Spans.Of(stored); span.From == len(w.out)+size {
			w.out = append(w.out, w.src.Data[len(w.out):span.From]...)
			return
		}
	}
	w.out = append(w.out, make([]byte, size)...)
}

// fixedSize returns the bytes of a bool, a number or a hash. Any text that spells no hash is hashed.
func fixedSize(valueType byte, value edit.Value) ([]byte, error) {
	if value.From != nil && formOf(value.From, value.Node) == valueType {
		return value.From.Bytes(value.Node), nil
	}
	switch valueType {
	case typeBool:
		truth, err := value.Bool()
		if truth {
			return []byte{1}, err
		}
		return []byte{0}, err
	case typeNumber:
		f, err := value.Float(64)
		return binary.LittleEndian.AppendUint64(nil, math.Float64bits(f)), err
	case typeFloat:
		f, err := value.Float(32)
		return binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(f))), err
	}
	text, err := value.Text()
	hash, spelled := parseHash(text)
	if !spelled {
		hash = hashOf(text)
	}
	return binary.LittleEndian.AppendUint64(nil, hash), err
}

// userdata writes a copy of a stored value, and then the parts that differ over it.
func (w *writer) userdata(it item) error {
	src, stored := it.From, it.Node
	if src == nil {
		src, stored = w.src, it.like
	}
	span, err := src.Span(stored)
	if err != nil {
		return err
	}
	w.out = append(w.out, byte(src.Layout(stored).Note))
	w.pad(it)
	shift := len(w.out) - span.From
	w.out = append(w.out, src.Bytes(stored)...)
	if it.From == nil {
		return w.overwrite(stored, it.Value, shift)
	}
	return w.overwriteChanged(stored, shift)
}

// overwriteChanged writes the parts of a stored value that have been set.
func (w *writer) overwriteChanged(stored *tree.Node, shift int) error {
	if value, ok := w.sets[stored]; ok {
		return w.overwrite(stored, value, shift)
	}
	for i := range stored.Children {
		if err := w.overwriteChanged(&stored.Children[i], shift); err != nil {
			return err
		}
	}
	return nil
}

// overwrite writes a value over the copy of a stored one, which lies so many bytes after its place in our save.
func (w *writer) overwrite(stored *tree.Node, value edit.Value, shift int) error {
	if !stored.Branch() {
		span, _ := w.src.Spans.Of(stored)
		data, err := fixedSize(span.Form, value)
		copy(w.out[span.From+shift:], data)
		return err
	}
	if !value.Node.Branch() || len(value.Node.Children) != len(stored.Children) {
		return fmt.Errorf("it is like %s, and %s is not; give all its fields as JSON", stored.Summary(60), value)
	}
	for i := range stored.Children {
		given := &value.Node.Children[i]
		if value.Node.Kind == tree.Object {
			given = value.Node.Child(stored.Children[i].Key)
		}
		if given == nil {
			return fmt.Errorf("%s lacks %s", value, stored.Children[i].Key)
		}
		if err := w.overwrite(&stored.Children[i], edit.Value{Node: given, From: value.From}, shift); err != nil {
			return err
		}
	}
	return nil
}
