package variant

import (
	"bytes"
	"errors"
	"unicode"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/godot"
	"savescope/engine/format/internal/godotbin"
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
	start, mark := p.At, p.b.Mark()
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
		p.body(p.types[id].with(header), depth)
	}
	if p.b.Mark() > mark {
		godotbin.Tagged(p.b, start, p.At)
	}
}

func (p *parser) body(t godotbin.Type, depth int) {
	switch mark := p.b.Mark(); {
	case t.Kind == godotbin.Dictionary, t.Kind == godotbin.Array:
		p.container(t, depth)
	case t.Kind == godotbin.Object && t.Header&flagWide == 0:
		p.object(depth)
	default:
		p.flat(t)
		if p.Err != nil {
			p.b.Drop(mark)
		}
	}
}

// flat reads the body of a value that has no other headers in it.
func (p *parser) flat(t godotbin.Type) {
	start, mark := p.At, p.b.Mark()
	switch t.Kind {
	case godotbin.Nil:
		p.nils++
		p.b.Null()
		p.b.Span(start-headerSize, start)
	case godotbin.Bool:
		v := p.U32()
		p.b.Bool(v == 1)
		p.b.Span(start, p.At)
		if v > 1 {
			p.Fail(decode.ErrSyntax)
		}
	case godotbin.Int, godotbin.Float, godotbin.Math:
		godotbin.ReadNumbers(&p.Cursor, p.b, t, 1)
	case godotbin.Packed:
		godotbin.ReadNumbers(&p.Cursor, p.b, t, p.items(p.U32(), t.Size()))
		p.b.Close(tree.List, mark)
		p.b.Inner(start+4, p.At)
	case godotbin.String:
		p.addString(godotbin.Text)
	case godotbin.Strings:
		for n := p.items(p.U32(), 4); n > 0 && p.Err == nil; n-- {
			p.addString(godotbin.Element)
		}
		p.b.Close(tree.List, mark)
		p.b.Inner(start+4, p.At)
	case godotbin.Bytes:
		p.b.Text(tree.Bytes, p.padded())
		p.b.Span(start, p.At)
	case godotbin.NodePath:
		p.nodePath()
		p.b.Span(start, p.At)
	case godotbin.Object:
		p.objectByID()
	case godotbin.Handle:
		godotbin.ReadHandle(&p.Cursor, p.b, t)
	case godotbin.Signal:
		godot.AddClass(p.b, []byte("Signal"))
		p.addString(godotbin.Text)
		p.b.Name("name")
		godotbin.ReadID(&p.Cursor, p.b, godotbin.Int64)
		p.b.Close(tree.Object, mark)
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
func (p *parser) addString(form uint8) {
	start := p.At
	p.b.Text(tree.String, p.string())
	p.b.SpanAs(start, p.At, form)
	p.b.Member(start, p.At)
}

// demandedTypes reads what a typed array demands of its elements, or a typed dictionary of its keys and its values.
// It returns 0 where any type will do.
func (p *parser) demandedTypes(header uint32) (first, second uint32) {
	var ids [2]uint32
	for i, typed := range [...]uint32{header >> 16 & 3, header >> 18 & 3} {
		if typed == 1 {
			ids[i] = p.U32() // a built-in type
		} else if typed > 1 {
			p.string() // a class, or a script's path
			ids[i] = objectID4
		}
	}
	return ids[0], ids[1]
}

func (p *parser) container(t godotbin.Type, depth int) {
	const shared = 1 << 31
	p.demandedTypes(t.Header)
	mark, count := p.b.Mark(), p.U32()&^shared
	inner := p.At
	if t.Kind == godotbin.Array {
		for n := p.items(count, 4); n > 0 && p.Err == nil; n-- {
			p.value(depth + 1)
		}
		p.b.Close(tree.List, mark)
	} else {
		for n := p.items(count, 8); n > 0 && p.Err == nil; n-- {
			from, key := p.At, p.b.Mark()
			p.value(depth + 1)
			p.value(depth + 1)
			godotbin.Pair(p.b, key, from, p.At)
		}
		p.b.Close(tree.Object, mark)
	}
	p.b.Inner(inner, p.At)
}

func (p *parser) objectByID() {
	start := p.At
	if p.U64() == 0 {
		p.b.Null()
		return
	}
	p.At = start
	godotbin.ReadHandle(&p.Cursor, p.b, godotbin.Type{Name: "EncodedObjectAsID", Number: godotbin.Int64})
}

func (p *parser) object(depth int) {
	start, mark := p.At, p.b.Mark()
	class := p.string()
	if p.Err != nil {
		return
	}
	if len(class) == 0 {
		p.b.Null()
		return
	}
	godot.AddClass(p.b, class)
	p.b.SpanAs(start, p.At, godotbin.Text)
	count := p.items(p.U32(), 8)
	inner := p.At
	for ; count > 0 && p.Err == nil; count-- {
		from, key := p.At, p.b.Mark()
		p.addString(godotbin.Text)
		p.value(depth + 1)
		godotbin.Pair(p.b, key, from, p.At)
	}
	p.b.Close(tree.Object, mark)
	p.b.SpanAs(start, p.At, godotbin.Properties)
	p.b.Inner(inner, p.At)
}

// The flags of a node path. The first is in its count of names.
const (
	pathInParts  = 1 << 31
	pathAbsolute = 1
	pathProperty = 2
)

func (p *parser) nodePath() {
	first, subnames, flags := p.U32(), p.U32(), p.U32()
	if first&pathInParts == 0 {
		p.Fail(decode.ErrSyntax)
	}
	names := p.items(first&^pathInParts, 4)
	total := names + p.items(subnames, 4) + int(flags&pathProperty/pathProperty)
	var path []byte
	if p.b != nil && flags&pathAbsolute != 0 {
		path = append(path, '/')
	}
	for i := 0; i < total && p.Err == nil; i++ {
		if part := p.string(); p.b != nil {
			path = godot.AppendPathPart(path, string(part), i, names)
		}
	}
	p.b.Text(tree.String, path)
}
