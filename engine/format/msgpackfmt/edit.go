package msgpackfmt

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/packed"
	"savescope/engine/tree"
)

var spelling = packed.Spelling{Scalar: scalar, Head: containerHead, Part: setPart, IsInteger: isInteger}

// Editor is the editor of MessagePack. Writers use the shortest form that holds a number or a length, and so does it.
// Where the save has a longer one, its writer has fixed widths, and that form stays for as long as the value fits.
var Editor = edit.Editor{Set: spelling.Set, Children: spelling.Children}

// layout is one way to store a number or a length.
type layout struct {
	code  byte
	size  int // of the number after the code; with 0, the number is added to the code
	least int64
	most  uint64
}

// family is the layouts of one type, in the order in which writers try them.
type family []layout

var (
	integers = family{
		{0, 0, -32, math.MaxInt8},
		{msgpcode.Uint8, 1, 0, math.MaxUint8}, {msgpcode.Uint16, 2, 0, math.MaxUint16},
		{msgpcode.Uint32, 4, 0, math.MaxUint32}, {msgpcode.Uint64, 8, 0, math.MaxUint64},
		{msgpcode.Int8, 1, math.MinInt8, math.MaxInt8}, {msgpcode.Int16, 2, math.MinInt16, math.MaxInt16},
		{msgpcode.Int32, 4, math.MinInt32, math.MaxInt32}, {msgpcode.Int64, 8, math.MinInt64, math.MaxInt64},
	}
	texts      = append(family{{msgpcode.FixedStrLow, 0, 0, 31}}, lengths(msgpcode.Str8, 1, 2, 4)...)
	arrays     = append(family{{msgpcode.FixedArrayLow, 0, 0, 15}}, lengths(msgpcode.Array16, 2, 4)...)
	maps       = append(family{{msgpcode.FixedMapLow, 0, 0, 15}}, lengths(msgpcode.Map16, 2, 4)...)
	binaries   = lengths(msgpcode.Bin8, 1, 2, 4)
	extensions = lengths(msgpcode.Ext8, 1, 2, 4)
)

// lengths returns layouts whose codes follow each other.
func lengths(first byte, sizes ...int) (f family) {
	for i, size := range sizes {
		f = append(f, layout{first + byte(i), size, 0, 1<<(8*size) - 1})
	}
	return f
}

// number is a signed or an unsigned one of 64 bits.
type number struct {
	bits     uint64
	negative bool
}

func length(n int) number { return number{bits: uint64(n)} }

func (l layout) holds(n number) bool {
	if n.negative {
		return int64(n.bits) >= l.least
	}
	return n.bits <= l.most
}

// read returns the number after the code at the start of an item.
func (l layout) read(item []byte) number {
	stored := binary.BigEndian.Uint64(append(bytes.Clone(item[1:1+l.size]), make([]byte, 8)...))
	if shift := 64 - 8*l.size; l.least < 0 {
		return number{uint64(int64(stored) >> shift), int64(stored) < 0}
	}
	return number{bits: stored >> (64 - 8*l.size)}
}

// shortest returns the widest layout for a length that none holds. No payload is that long.
func (f family) shortest(n number) layout {
	i := slices.IndexFunc(f, func(l layout) bool { return l.holds(n) })
	if i < 0 {
		i = len(f) - 1
	}
	return f[i]
}

// spell returns a number in the style of an old item, which may be nil.
func (f family) spell(old []byte, n number) []byte {
	chosen := f.shortest(n)
	for _, l := range f {
		if len(old) > 0 && old[0] == l.code && l.size > 0 && l.holds(n) && f.shortest(l.read(old)) != l {
			chosen = l
		}
	}
	if chosen.size == 0 {
		return []byte{chosen.code + byte(n.bits)}
	}
	return edit.AppendBigEndian([]byte{chosen.code}, n.bits, chosen.size)
}

func containerHead(kind tree.Kind, old []byte, count int) []byte {
	if kind == tree.Object {
		return maps.spell(old, length(count))
	}
	return arrays.spell(old, length(count))
}

func isInteger(item []byte) bool {
	return msgpcode.IsFixedNum(item[0]) || item[0] >= msgpcode.Uint8 && item[0] <= msgpcode.Int64
}

// naturalCode returns the first byte of some item of the type that a value has by itself.
func naturalCode(value edit.Value) byte {
	if value.IsInteger() {
		return 0
	}
	return map[tree.Kind]byte{
		tree.Null: msgpcode.Nil, tree.Bool: msgpcode.True, tree.Number: msgpcode.Double,
		tree.String: msgpcode.FixedStrLow, tree.Bytes: msgpcode.Bin8,
	}[value.Node.Kind]
}

func scalar(_, old []byte, value edit.Value) ([]byte, error) {
	code := naturalCode(value)
	if old != nil {
		code = old[0]
	}
	switch {
	case code == msgpcode.Nil:
		return []byte{code}, nil
	case code == msgpcode.True, code == msgpcode.False:
		return marshal(value.Bool())
	case code == msgpcode.Float:
		f, err := value.Float(32)
		return marshal(float32(f), err)
	case code == msgpcode.Double:
		return marshal(value.Float(64))
	case msgpcode.IsExt(code):
		text, err := value.Text()
		if err != nil {
			return nil, err
		}
		return marshal(edit.Time(text))
	case msgpcode.IsString(code):
		data, err := packed.Content(value)
		return append(texts.spell(old, length(len(data))), data...), err
	case msgpcode.IsBin(code):
		data, err := value.Bytes()
		return append(binaries.spell(old, length(len(data))), data...), err
	}
	return integer(old, value)
}

// marshal has the library write a value, unless there was an error in finding it.
func marshal[T any](v T, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return msgpack.Marshal(v)
}

func integer(old []byte, value edit.Value) ([]byte, error) {
	switch n, ok := value.Whole(); {
	case ok && n.IsUint64():
		return integers.spell(old, number{bits: n.Uint64()}), nil
	case ok && n.IsInt64():
		return integers.spell(old, number{uint64(n.Int64()), true}), nil
	}
	const refusal = "it is a whole number from %d to %d, and %s is not one"
	return nil, fmt.Errorf(refusal, int64(math.MinInt64), uint64(math.MaxUint64), value)
}

// setPart changes an extension's type, or its data and the length that comes before the type.
func setPart(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error) {
	if at.Node.Kind == tree.Number {
		kind, err := value.Int(8)
		if err != nil {
			return nil, err
		}
		return src.Replace(at.Node, []byte{byte(kind)})
	}
	data, err := value.Bytes()
	if err != nil {
		return nil, err
	}
	whole, _ := src.Spans.Of(at.Parent.Node) // the reader records both
	content, _ := src.Spans.Of(at.Node)
	head := extensions.spell(src.Bytes(at.Parent.Node), length(len(data)))
	if i := slices.Index([]int{1, 2, 4, 8, 16}, len(data)); i >= 0 && head[0] == msgpcode.Ext8 {
		head = []byte{msgpcode.FixExt1 + byte(i)}
	}
	return []edit.Patch{
		{From: whole.From, To: content.From - 1, Data: head}, {From: content.From, To: content.To, Data: data},
	}, nil
}
