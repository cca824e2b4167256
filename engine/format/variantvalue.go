package format

import (
	"bytes"
	"errors"
	"math"
	"unicode"
	"unicode/utf8"

	"savescope/engine/tree"
)

var errVariantType = errors.New("it has a type of value that is not in Godot 3 or 4")

// variantParser reads one stored value. After an error, only containers are left in the builder.
type variantParser struct {
	cursor
	end      int64 // where the value's length says that it ends, which may be past the data
	types    []variantType
	b        *builder
	evidence int
	worded   bool // a string was readable text
	nils     int
}

func (p *variantParser) value(depth int) {
	header := p.u32()
	switch id := int(header & 0xFF); {
	case p.err != nil:
	case header >= uint32(len(variantTypes4)) && header < 64:
		p.fail(errVariantType)
	case id >= len(p.types) || header&^0xFF&^p.types[id].flags != 0:
		p.fail(errSyntax)
	case depth >= tree.MaxDepth:
		p.fail(errTooDeep)
	default:
		p.evidence += min(id, 1)
		p.body(&p.types[id], header, depth)
	}
}

func (p *variantParser) body(t *variantType, header uint32, depth int) {
	mark, size := p.b.mark(), t.size
	if header&variantWide != 0 {
		size = 8
	}
	switch t.kind {
	case variantDictionary, variantArray:
		p.container(t.kind, header, depth)
		return
	case variantObject:
		p.object(header, depth)
		return
	case variantNil:
		p.nils++
		p.b.null()
	case variantBool:
		v := p.u32()
		if p.b.bool(v == 1); v > 1 {
			p.fail(errSyntax)
		}
	case variantNumbers:
		p.numbers(t, size, 1)
	case variantPacked:
		p.numbers(t, size, p.items(p.u32(), size*variantShapes[t.name].size()))
		p.b.close(tree.List, mark)
	case variantString:
		p.b.text(tree.String, p.string())
	case variantStrings:
		for n := p.items(p.u32(), 4); n > 0 && p.err == nil; n-- {
			p.b.text(tree.String, p.string())
		}
		p.b.close(tree.List, mark)
	case variantBytes:
		p.b.text(tree.Bytes, p.padded())
	case variantNodePath:
		p.nodePath()
	case variantHandle:
		p.take(int64(size))
		p.b.leaf(tree.String, t.name)
		p.b.name("$type")
		p.b.close(tree.Object, mark)
	case variantSignal:
		variantClass(p.b, []byte("Signal"))
		p.b.text(tree.String, p.string())
		p.b.name("name")
		p.u64()
		p.b.close(tree.Object, mark)
	}
	if p.err != nil {
		p.b.drop(mark)
	}
}

// items checks a count against the value's own length, so that only a count that could be true ends early.
func (p *variantParser) items(n uint32, size int) int {
	if int64(n)*int64(size) > p.end-int64(p.at) {
		p.fail(errSyntax)
	}
	if p.err != nil {
		return 0
	}
	return int(n)
}

func (p *variantParser) padded() []byte {
	n := int64(p.items(p.u32(), 1))
	data := p.take(n)
	p.take(-n & 3)
	return data
}

// string leaves out the zero that ends each string of a packed array.
func (p *variantParser) string() []byte {
	s := bytes.TrimSuffix(p.padded(), []byte{0})
	settled := p.worded && p.evidence >= variantSure
	if !settled && len(s) >= 2 && utf8.Valid(s) && !bytes.ContainsFunc(s, unicode.IsControl) {
		p.evidence += variantTextEvidence
		p.worded = true
	}
	return s
}

// numbers reads n values of a type's shape.
func (p *variantParser) numbers(t *variantType, size, n int) {
	shape, mark := variantShapes[t.name], p.b.mark()
	data := p.take(int64(n) * int64(shape.size()*size))
	// A lone float is a double that happened to fit in 32 bits, and is spelled as one.
	bits := 32
	if t.kind == variantNumbers && t.name == "" {
		bits = 64
	}
	for ; p.b != nil && len(data) > 0; data = data[size:] {
		switch {
		case t.integer && size == 8:
			p.b.int(int64(p.order.Uint64(data)))
		case t.integer:
			p.b.int(int64(int32(p.order.Uint32(data))))
		case size == 8:
			p.b.float(math.Float64frombits(p.order.Uint64(data)), 64)
		default:
			p.b.float(float64(math.Float32frombits(p.order.Uint32(data))), bits)
		}
	}
	shape.arrange(p.b, mark)
}

func (p *variantParser) container(kind variantKind, header uint32, depth int) {
	for _, typed := range [...]uint32{header >> 16 & 3, header >> 18 & 3} {
		if typed == 1 {
			p.u32() // a built-in type
		} else if typed > 1 {
			p.string() // a class, or a script's path
		}
	}
	const shared = 1 << 31
	mark, count := p.b.mark(), p.u32()&^shared
	if kind == variantArray {
		for n := p.items(count, 4); n > 0 && p.err == nil; n-- {
			p.value(depth + 1)
		}
		p.b.close(tree.List, mark)
		return
	}
	for n := p.items(count, 8); n > 0 && p.err == nil; n-- {
		key := p.b.mark()
		p.value(depth + 1)
		p.value(depth + 1)
		variantPair(p.b, key)
	}
	p.b.close(tree.Object, mark)
}

// object leaves out an id, which differs from run to run.
func (p *variantParser) object(header uint32, depth int) {
	var class []byte
	if header&variantWide == 0 {
		class = p.string()
	} else if p.u64() != 0 {
		class = []byte("EncodedObjectAsID")
	}
	if p.err != nil {
		return
	}
	if len(class) == 0 {
		p.b.null()
		return
	}
	mark := p.b.mark()
	variantClass(p.b, class)
	if header&variantWide == 0 {
		for n := p.items(p.u32(), 8); n > 0 && p.err == nil; n-- {
			key := p.b.mark()
			p.b.text(tree.String, p.string())
			p.value(depth + 1)
			variantPair(p.b, key)
		}
	}
	p.b.close(tree.Object, mark)
}

func (p *variantParser) nodePath() {
	const inParts, absolute, property = 1 << 31, 1, 2
	first, subnames, flags := p.u32(), p.u32(), p.u32()
	if first&inParts == 0 {
		p.fail(errSyntax)
	}
	names := p.items(first&^inParts, 4)
	total := names + p.items(subnames, 4) + int(flags&property/property)
	var path []byte
	for i := 0; i < total && p.err == nil; i++ {
		switch part := p.string(); {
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
	p.b.text(tree.String, path)
}
