// Package godotbin has what Godot's two binary formats share, those of store_var and of resources: the types of their
// values, how numbers are read, and the editor. It knows neither's headers, which a Dialect gives it.
//
// A reader records this for the editor. A value that starts with a header is given to Tagged, and one that does not
// has a span with a Form. Each child has a Member that ends where it does, and a container's count comes right before
// its Inner.
package godotbin

import (
	"math"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/godot"
	"savescope/engine/tree"
)

// Kind is a way in which Godot encodes a value.
type Kind uint8

// The kinds.
const (
	Unknown Kind = iota
	Nil
	Bool
	Int
	Float
	Math // a vector, a colour and the like
	String
	NodePath
	Handle // a RID or a Callable, which means nothing outside the run that wrote it
	Signal
	Object
	Reference // to a resource
	Dictionary
	Array
	Bytes
	Strings
	Packed // an array of numbers, or of Math values
)

// The forms of values that have no header. Bytes with none of them are stored as they are.
const (
	Int32 uint8 = iota + 1
	Int64
	Uint32
	Float32
	Float64
	Text       // a string after its length
	Element    // of Strings
	ResourceID // by which other values refer to a resource
	Properties // of an object or a resource
	Sequence   // values that each follow their length
)

// Type is what a value's header stands for.
type Type struct {
	Kind   Kind
	Name   string // of its shape, or of a Handle
	Number uint8  // the form of its numbers
	Header uint32
}

func width(form uint8) int {
	if form == Int64 || form == Float64 {
		return 8
	}
	return 4
}

// Size returns the bytes that the numbers of one value take, or those of one element of a Packed array.
func (t Type) Size() int { return godot.Shapes[t.Name].Size() * width(t.Number) }

// Tagged records that the value which was added last lies in a range, and starts with its header.
func Tagged(b *decode.Builder, from, to int) {
	b.Note(from + 1)
	b.Member(from, to)
}

// ReadNumbers reads n values of a type's shape. It adds nothing if they are not all there.
func ReadNumbers(c *decode.Cursor, b *decode.Builder, t Type, n int) {
	start, mark, size := c.At, b.Mark(), t.Size()
	numbers := decode.Cursor{Data: c.Take(int64(n) * int64(size)), Order: c.Order}
	for b != nil && numbers.Left() > 0 {
		from := start + numbers.At
		addNumber(&numbers, b, t)
		b.SpanAs(from, start+numbers.At, t.Number)
	}
	godot.Shapes[t.Name].Arrange(b, mark)
	if !b.Editing() {
		return
	}
	values := b.Since(mark)
	for i := range values {
		b.Recorder().Amend(&values[i]).Member = decode.Range{From: start + i*size, To: start + (i+1)*size}
	}
}

func addNumber(c *decode.Cursor, b *decode.Builder, t Type) {
	switch {
	case t.Number == Int32:
		b.Int(int64(int32(c.U32())))
	case t.Number == Int64:
		b.Int(int64(c.U64()))
	case t.Number == Uint32:
		b.Uint(uint64(c.U32()))
	case t.Number == Float64:
		b.Float(math.Float64frombits(c.U64()), 64)
	case t.Kind == Float: // a lone float is a double that happened to fit in 32 bits, and is spelled as one
		b.Float(float64(math.Float32frombits(c.U32())), 64)
	default:
		b.Float(float64(math.Float32frombits(c.U32())), 32)
	}
}

// ReadID adds the number by which the run that wrote the save knew an object or a RID.
func ReadID(c *decode.Cursor, b *decode.Builder, form uint8) {
	ReadNumbers(c, b, Type{Kind: Int, Number: form}, 1)
	b.Name("$id")
}

// ReadHandle reads the body of a Handle, which has an id only if its type has a Number.
func ReadHandle(c *decode.Cursor, b *decode.Builder, t Type) {
	mark := b.Mark()
	godot.AddClass(b, []byte(t.Name))
	if t.Number != 0 {
		ReadID(c, b, t.Number)
	}
	b.Close(tree.Object, mark)
}

// Pair makes a member of the key and the value since a mark, which lie in a range. It drops a key that has no value.
func Pair(b *decode.Builder, mark, from, to int) {
	b.PairOrDrop(mark)
	if b.Mark() > mark {
		b.Member(from, to)
	}
}
