package godotres

import (
	"bytes"
	"strconv"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/godot"
	"savescope/engine/format/internal/godotbin"
	"savescope/engine/tree"
)

// What a reference starts with.
const (
	toNothing = iota
	toPath    // in old files
	toInternal
	toExternal
)

// pathAbsolute is a bit in a node path's count of subnames.
const pathAbsolute = 1 << 15

// resource reads one of the file's resources. The last is the main one, and has no id.
func (p *parser) resource(index int, listed internal) {
	// The writer fills in the offsets last, so they are still zero in a file that was cut short.
	unwritten := listed.offset == 0 && !bytes.HasSuffix(p.Data, []byte(magic))
	if listed.offset != uint64(p.At) && !unwritten {
		p.Fail(decode.ErrSyntax)
	}
	start, mark := p.At, p.b.Mark()
	p.addAttribute("type")
	if index < p.internals-1 {
		p.addID(entry(p.tables.internals, uint32(index)))
		p.b.SpanAs(listed.path.From, listed.path.To, godotbin.ResourceID)
	}
	attributes := p.b.Mark() - mark
	count := p.Count(int64(p.U32()), 8)
	inner := p.At
	for ; count > 0 && p.Err == nil; count-- {
		from, before := p.At, p.b.Mark()
		name := p.name()
		p.value(3)
		if p.b.Mark() > before {
			p.b.Name(name)
			p.b.Member(from, p.At)
		}
	}
	godot.MarkAttributes(p.b.Since(mark), attributes)
	p.b.Close(tree.Object, mark)
	p.b.SpanAs(start, p.At, godotbin.Properties)
	p.b.Inner(inner, p.At)
}

func (p *parser) addID(id string) {
	kind := tree.String
	if _, err := strconv.ParseUint(id, 10, 32); err == nil && p.flags&flagNamedIDs == 0 {
		kind = tree.Number
	}
	p.b.Leaf(kind, id)
	p.b.Name("id")
}

func (p *parser) value(depth int) {
	start, mark := p.At, p.b.Mark()
	t := typeOf(p.U32(), p.flags)
	switch {
	case p.Err != nil:
	case depth >= tree.MaxDepth:
		p.Fail(decode.ErrTooDeep)
	case t.Kind == godotbin.Dictionary, t.Kind == godotbin.Array:
		p.container(t.Kind, depth)
	default:
		p.body(t)
		if p.Err != nil {
			p.b.Drop(mark)
		}
	}
	if p.b.Mark() > mark {
		godotbin.Tagged(p.b, start, p.At)
	}
}

func (p *parser) body(t godotbin.Type) {
	start, mark := p.At, p.b.Mark()
	switch t.Kind {
	case godotbin.Nil:
		p.b.Null()
		p.b.Span(start-4, start)
	case godotbin.Bool:
		p.b.Bool(p.U32() != 0)
		p.b.Span(start, p.At)
	case godotbin.Int, godotbin.Float, godotbin.Math:
		godotbin.ReadNumbers(&p.Cursor, p.b, t, 1)
	case godotbin.Packed:
		godotbin.ReadNumbers(&p.Cursor, p.b, t, p.Count(int64(p.U32()), t.Size()))
		p.b.Close(tree.List, mark)
		p.b.Inner(start+4, p.At)
	case godotbin.String:
		p.addString(godotbin.Text)
	case godotbin.Strings:
		for n := p.Count(int64(p.U32()), 4); n > 0 && p.Err == nil; n-- {
			from := p.At
			p.addString(godotbin.Element)
			p.b.Member(from, p.At)
		}
		p.b.Close(tree.List, mark)
		p.b.Inner(start+4, p.At)
	case godotbin.Bytes:
		size := int64(p.U32())
		p.b.Text(tree.Bytes, p.Take(size))
		p.Take(-size & 3)
		p.b.Span(start, p.At)
	case godotbin.NodePath:
		p.nodePath()
		p.b.Span(start, p.At)
	case godotbin.Reference:
		p.reference()
		p.b.Span(start, p.At)
	case godotbin.Handle:
		godotbin.ReadHandle(&p.Cursor, p.b, t)
	default:
		p.Fail(decode.ErrSyntax)
	}
}

func (p *parser) container(kind godotbin.Kind, depth int) {
	const shared = 1 << 31
	mark, count := p.b.Mark(), p.Count(int64(p.U32()&^shared), 4)
	inner := p.At
	for ; count > 0 && p.Err == nil; count-- {
		from, key := p.At, p.b.Mark()
		p.value(depth + 1)
		if kind == godotbin.Dictionary {
			p.value(depth + 1)
			godotbin.Pair(p.b, key, from, p.At)
		}
	}
	if kind == godotbin.Dictionary {
		p.b.Close(tree.Object, mark)
	} else {
		p.b.Close(tree.List, mark)
	}
	p.b.Inner(inner, p.At)
}

func (p *parser) nodePath() {
	names, subnames := int(p.U16()), int(p.U16())
	var path []byte
	if subnames&pathAbsolute != 0 && p.b != nil {
		path = append(path, '/')
	}
	total := names + subnames&^pathAbsolute
	if p.format < formatWithoutProperty {
		total++
	}
	for i := 0; i < total && p.Err == nil; i++ {
		const copies = 3 // the path as it grows, and its text in the tree
		if part := p.name(); part != "" && p.b.Budget().Spend(copies*len(part)) {
			path = godot.AppendPathPart(path, part, i, names)
		}
	}
	p.b.Text(tree.String, path)
}

// reference shows a resource as a text resource does. It is never put in the place of its reference.
func (p *parser) reference() {
	switch p.U32() {
	case toNothing:
		p.b.Null()
	case toPath:
		p.string()
		p.addCall("Resource", strconv.Quote(string(p.string())))
	case toExternal:
		p.addCall("ExtResource", strconv.FormatUint(uint64(p.U32()), 10))
	case toInternal:
		index := p.U32()
		if p.flags&flagNamedIDs == 0 {
			p.addCall("SubResource", strconv.FormatUint(uint64(index), 10))
		} else if int64(index) < int64(p.internals) {
			p.addCall("SubResource", `"`+entry(p.tables.internals, index)+`"`)
		} else {
			p.Fail(decode.ErrSyntax)
		}
	default:
		p.Fail(decode.ErrSyntax)
	}
}

func (p *parser) addCall(name, argument string) {
	text := ""
	if p.b.Budget().Spend(2 * (len(name) + len(argument))) {
		text = name + "(" + argument + ")"
	}
	p.b.Leaf(tree.String, text)
}
