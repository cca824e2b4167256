package godotres

import (
	"bytes"
	"encoding/binary"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/godot"
	"savescope/engine/format/internal/godotbin"
	"savescope/engine/tree"
)

// inline marks a name that is spelled out, where another is a position in the table of names.
const inline = 1 << 31

// tables are what values refer to by position. They are kept only while a tree is being built.
type tables struct {
	names     []string // of properties, and the parts of node paths
	internals []string // the ids of this file's resources
}

// sized reads a string of some size, and leaves out the zero that ends it.
func (p *parser) sized(size uint32) []byte {
	return bytes.TrimSuffix(p.Take(int64(size)), []byte{0})
}

func (p *parser) string() []byte { return p.sized(p.U32()) }

// addString adds a string, whose span takes in its length.
func (p *parser) addString(form uint8) {
	start := p.At
	if text := p.string(); p.Err == nil {
		p.b.Text(tree.String, text)
		p.b.SpanAs(start, p.At, form)
	}
}

func (p *parser) addAttribute(key string) {
	p.addString(godotbin.Text)
	if p.Err == nil {
		p.b.Name(key)
	}
}

// keep reads a string into a table.
func (p *parser) keep(table *[]string) {
	const entrySize = 64 // with the spare room of the table
	text := p.string()
	if len(text) > longestName {
		p.Fail(errLongName)
	}
	if p.b.Budget().Spend(entrySize) {
		*table = append(*table, string(text))
	}
}

func entry(table []string, index uint32) string {
	if int64(index) < int64(len(table)) {
		return table[index]
	}
	return "" // no tree is being built
}

// name reads the name of a property, or a part of a node path.
func (p *parser) name() string {
	index := p.U32()
	if index&inline != 0 {
		if text := p.sized(index &^ inline); p.b != nil {
			return string(text)
		}
	} else if int(index) >= p.names {
		p.Fail(decode.ErrSyntax)
	}
	return entry(p.tables.names, index)
}

func (p *parser) nameTable() {
	p.names = p.Count(int64(p.U32()), 4)
	for i := 0; i < p.names && p.Err == nil; i++ {
		p.keep(&p.tables.names)
	}
}

func (p *parser) externalTable() {
	list := p.b.Mark()
	for range p.Count(int64(p.U32()), 8) {
		mark := p.b.Mark()
		p.addAttribute("type")
		p.addAttribute("path")
		if p.flags&flagUIDs != 0 {
			p.addUID()
		}
		p.b.Close(tree.Object, mark)
		if p.Err != nil {
			break
		}
	}
	p.closeList(godot.Externals, list)
}

// internalTable reads the table of the file's own resources, and returns a cursor at its first entry.
func (p *parser) internalTable() decode.Cursor {
	p.internals = p.Count(int64(p.U32()), 12)
	first := p.Cursor
	for i := 0; i < p.internals && p.Err == nil; i++ {
		p.keep(&p.tables.internals)
		p.U64()
	}
	for i, path := range p.tables.internals {
		p.tables.internals[i] = strings.TrimPrefix(path, "local://")
	}
	return first
}

// internal is an entry of that table.
type internal struct {
	path   decode.Range
	offset uint64
}

func nextEntry(table *decode.Cursor) internal {
	from := table.At
	table.Take(int64(table.U32()))
	path := decode.Range{From: from, To: table.At}
	return internal{path, table.U64()}
}

// recordOffsets makes each offset in that table a length of all that comes before its resource.
func (p *parser) recordOffsets(table decode.Cursor) {
	for i := 0; i < p.internals && p.Err == nil && p.b.Editing(); i++ {
		next := nextEntry(&table)
		number := decode.Number{At: next.path.To, Width: 8}
		if p.Order == binary.BigEndian {
			number.Coding = decode.BigEndian
		}
		p.b.Length(number, 0, int(next.offset))
	}
}
