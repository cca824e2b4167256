// Package godotres reads and edits the binary resources that ResourceSaver writes in Godot 3 and 4. The tree is that
// of the same resource saved as text. It knows nothing of layers or of other formats.
package godotres

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/godot"
	"savescope/engine/format/internal/godotbin"
	"savescope/engine/tree"
)

const (
	formatName = "Godot's resource"
	// magic ends every resource, and starts one that is not compressed.
	magic = "RSRC"

	formatWithoutProperty = 3 // before it, a node path has one more part
	latestFormat          = 6
	reservedWords         = 11
	// longestName bounds what a table holds, since the tree may show each entry many times.
	longestName = 4096
)

// The header's flags.
const (
	flagNamedIDs = 1 << iota
	flagUIDs
	flagDoubles
	flagScriptClass
)

var (
	errLongName  = fmt.Errorf("it has a name of more than %d bytes", longestName)
	errNewFormat = fmt.Errorf("its version of Godot's resource format is later than %d", latestFormat)
)

// parser reads one file. After an error, only containers are left in the builder.
type parser struct {
	decode.Cursor
	b      *decode.Builder
	format uint32
	flags  uint32

	names, internals int // how many entries those tables have
	tables           tables
}

// Read reads a resource. Under the compression of RSCC it has no signature at its start.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	p := newParser(payload, b)
	if p == nil {
		return decode.Reading{}, false
	}
	p.file()
	r := decode.End(formatName, &p.Cursor, b)
	if bytes.HasSuffix(payload, []byte(magic)) {
		r = r.Doubted() // the writer came to its end, so a count that runs past it is our misreading
	}
	return r, true
}

// newParser returns a parser that is at the engine's version, or nil for a payload that is no resource.
func newParser(payload []byte, b *decode.Builder) *parser {
	header, signed := bytes.CutPrefix(payload, []byte(magic))
	const leastHeader = 24
	if len(header) < leastHeader || !signed && !bytes.HasSuffix(payload, []byte(magic)) {
		return nil
	}
	var order binary.ByteOrder = binary.LittleEndian
	if binary.LittleEndian.Uint32(header) != 0 {
		order = binary.BigEndian
	}
	c := decode.Cursor{Data: header, Order: order}
	bigEndian, doubles, major, minor, format, nameSize := c.U32(), c.U32(), c.U32(), c.U32(), c.U32(), c.U32()
	if bigEndian&^(1|1<<24) != 0 || doubles > 1 || major < 3 || nameSize < 2 || major|minor|format|nameSize > 0xFF {
		return nil
	}
	c = decode.Cursor{Data: payload, Order: order, At: len(payload) - len(header) + 8}
	return &parser{Cursor: c, b: b}
}

func (p *parser) file() {
	p.header()
	p.nameTable()
	p.externalTable()
	table := p.internalTable()
	offsets, mark := table, p.b.Mark()
	for i := 0; i < p.internals-1 && p.Err == nil; i++ {
		p.resource(i, nextEntry(&offsets))
	}
	p.closeList(godot.Internals, mark)
	if p.internals == 0 {
		p.Fail(decode.ErrSyntax)
	}
	if p.Err == nil {
		p.resource(p.internals-1, nextEntry(&offsets))
		p.b.Name("resource")
	}
	if string(p.Take(int64(len(magic)))) != magic {
		p.Fail(decode.ErrSyntax)
	}
	p.b.Close(tree.Object, 0)
	p.recordOffsets(table)
}

// closeList leaves out a list that is empty, as a text resource does.
func (p *parser) closeList(key string, mark int) {
	if p.b.Mark() > mark {
		p.b.Close(tree.List, mark)
		p.b.Name(key)
	}
}

func (p *parser) header() {
	major, minor := p.U32(), p.U32()
	p.b.Leaf(tree.String, fmt.Sprintf("%d.%d", major, minor))
	p.b.Name("$engine")
	p.format = p.U32()
	p.b.Uint(uint64(p.format))
	p.b.Name("$format")
	if p.format > latestFormat {
		p.Fail(errNewFormat)
	}
	p.addAttribute("type")
	if metadata := p.U64(); metadata != 0 {
		p.Fail(decode.ErrSyntax) // Godot 3 and 4 write none
	}
	p.flags = p.U32()
	p.addUID()
	if p.flags&flagScriptClass != 0 {
		p.addAttribute("script_class")
	}
	p.Take(4 * reservedWords)
	p.b.Close(tree.Object, 0)
	p.b.Name("gd_resource")
}

// addUID adds the id by which Godot 4 finds a file that has moved, if it has one.
func (p *parser) addUID() {
	start := p.At
	if uid := int64(p.U64()); p.flags&flagUIDs != 0 && uid >= 0 && p.Err == nil {
		p.b.Int(uid)
		p.b.SpanAs(start, p.At, godotbin.Int64)
		p.b.Name("uid")
	}
}
