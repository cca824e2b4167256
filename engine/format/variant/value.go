package variant

import (
	"bytes"
	"errors"
	"math"
	"unicode"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/godot"
	"savescope/engine/tree"
)

var errUnknownType = errors.New("it has a type of value that is not in Godot 3 or 4")

// headerSize is the length of the type and the flags that come before each value.
const headerSize = 4

// parser reads one stored value. After an error, only containers are left in the builder.
type parser struct {
	decode.Cursor
	end      int64 // where the value's length says that it ends, which may be past the data
	types    []valueType
	b        *decode.Builder
	evidence int
	worded   bool // a string was readable text
	nils     int
}

func (p *parser) value(depth int) {
	header := p.U32()
	switch id := int(header & 0xFF); {
	case p.Err != nil:
	case header >= uint32(len(types4)) && header < 64:
		p.Fail(errUnknownType)
	case id >= len(p.types) || header&^0xFF&^p.types[id].flags != 0:
		p.Fail(decode.ErrSyntax)
	case depth >= tree.MaxDepth:
		p.Fail(decode.ErrTooDeep)
	default:
		p.evidence += min(id, 1)
		p.body(&p.types[id], header, depth)
	}
}

func (p *parser) body(t *valueType, header uint32, depth int) {
	start, mark, size := p.At, p.b.Mark(), t.size
	if header&flagWide != 0 {
		size = 8
	}
	switch t.kind {
	case kindDictionary, kindArray:
		p.container(t.kind, header, depth)
		return
	case kindObject:
		p.object(header, depth)
		return
	case kindNil:
		p.nils++
		p.b.Null()
		p.b.Span(start-headerSize, start)
	case kindBool:
		v := p.U32()
		p.b.Bool(v == 1)
		p.b.Span(start, p.At)
		if v > 1 {
			p.Fail(decode.ErrSyntax)
		}
	case kindNumbers:
		p.numbers(t, size, 1)
	case kindPacked:
		p.numbers(t, size, p.items(p.U32(), size*godot.Shapes[t.name].Size()))
		p.b.Close(tree.List, mark)
	case kindString:
		p.addString()
	case kindStrings:
		for n := p.items(p.U32(), 4); n > 0 && p.Err == nil; n-- {
			p.addString()
		}
		p.b.Close(tree.List, mark)
	case kindBytes:
		p.b.Text(tree.Bytes, p.padded())
		p.b.Span(start, p.At)
	case kindNodePath:
		p.nodePath()
		p.b.Span(start, p.At)
	case kindHandle:
		p.Take(int64(size))
		p.b.Leaf(tree.String, t.name)
		p.b.Name("$type")
		p.b.Close(tree.Object, mark)
	case kindSignal:
		godot.AddClass(p.b, []byte("Signal"))
		p.addString()
		p.b.Name("name")
		p.U64()
		p.b.Close(tree.Object, mark)
	}
	if p.Err != nil {
		p.b.Drop(mark)
	}
}

// items checks a count against the value's own length, so that only a count that could be true ends early.
func (p *parser) items(n uint32, size int) int {
	if int64(n)*int64(size) > p.end-int64(p.At) {
		p.Fail(decode.ErrSyntax)
	}
	if p.Err != nil {
		return 0
	}
	return int(n)
}

func (p *parser) padded() []byte {
	n := int64(p.items(p.U32(), 1))
	data := p.Take(n)
	p.Take(-n & 3)
	return data
}

// string leaves out the zero that ends each string of a packed array.
func (p *parser) string() []byte {
	s := bytes.TrimSuffix(p.padded(), []byte{0})
	settled := p.worded && p.evidence >= sureEvidence
	if !settled && len(s) >= 2 && utf8.Valid(s) && !bytes.ContainsFunc(s, unicode.IsControl) {
		p.evidence += textEvidence
		p.worded = true
	}
	return s
}

// addString adds a string, whose span takes in its length and its padding.
func (p *parser) addString() {
	start := p.At
	p.b.Text(tree.String, p.string())
	p.b.Span(start, p.At)
}

// numbers reads n values of a type's shape.
func (p *parser) numbers(t *valueType, size, n int) {
	shape, mark := godot.Shapes[t.name], p.b.Mark()
	data := p.Take(int64(n) * int64(shape.Size()*size))
	// A lone float is a double that happened to fit in 32 bits, and is spelled as one.
	bits := 32
	if t.kind == kindNumbers && t.name == "" {
		bits = 64
	}
	for ; p.b != nil && len(data) > 0; data = data[size:] {
		switch {
		case t.integer && size == 8:
			p.b.Int(int64(p.Order.Uint64(data)))
		case t.integer:
			p.b.Int(int64(int32(p.Order.Uint32(data))))
		case size == 8:
			p.b.Float(math.Float64frombits(p.Order.Uint64(data)), 64)
		default:
			p.b.Float(float64(math.Float32frombits(p.Order.Uint32(data))), bits)
		}
		from := p.At - len(data)
		p.b.Span(from, from+size)
	}
	shape.Arrange(p.b, mark)
}

func (p *parser) container(kind valueKind, header uint32, depth int) {
	for _, typed := range [...]uint32{header >> 16 & 3, header >> 18 & 3} {
		if typed == 1 {
			p.U32() // a built-in type
		} else if typed > 1 {
			p.string() // a class, or a script's path
		}
	}
	const shared = 1 << 31
	mark, count := p.b.Mark(), p.U32()&^shared
	if kind == kindArray {
		for n := p.items(count, 4); n > 0 && p.Err == nil; n-- {
			p.value(depth + 1)
		}
		p.b.Close(tree.List, mark)
		return
	}
	for n := p.items(count, 8); n > 0 && p.Err == nil; n-- {
		key := p.b.Mark()
		p.value(depth + 1)
		p.value(depth + 1)
		p.b.PairOrDrop(key)
	}
	p.b.Close(tree.Object, mark)
}

// object leaves out an id, which differs from run to run.
func (p *parser) object(header uint32, depth int) {
	var class []byte
	start := p.At
	if header&flagWide == 0 {
		class = p.string()
	} else if p.U64() != 0 {
		class = []byte("EncodedObjectAsID")
	}
	if p.Err != nil {
		return
	}
	if len(class) == 0 {
		p.b.Null()
		return
	}
	mark := p.b.Mark()
	godot.AddClass(p.b, class)
	if header&flagWide == 0 {
		p.b.Span(start, p.At)
		for n := p.items(p.U32(), 8); n > 0 && p.Err == nil; n-- {
			key := p.b.Mark()
			p.addString()
			p.value(depth + 1)
			p.b.PairOrDrop(key)
		}
	}
	p.b.Close(tree.Object, mark)
}

func (p *parser) nodePath() {
	const inParts, absolute, property = 1 << 31, 1, 2
	first, subnames, flags := p.U32(), p.U32(), p.U32()
	if first&inParts == 0 {
		p.Fail(decode.ErrSyntax)
	}
	names := p.items(first&^inParts, 4)
	total := names + p.items(subnames, 4) + int(flags&property/property)
	var path []byte
	for i := 0; i < total && p.Err == nil; i++ {
		part := p.string()
		switch {
		case p.b == nil:
		case i >= names:
			path = append(append(path, ':'), part...)
		case i > 0:
			path = append(append(path, '/'), part...)
		default:
			path = append(path, part...)
		}
	}
	if p.b != nil && flags&absolute != 0 {
		path = append([]byte{'/'}, path...)
	}
	p.b.Text(tree.String, path)
}
