// Package lua reads and edits Lua tables, and the statements that serializers write around them. It never runs them.
// It knows nothing of layers or of other formats.
package lua

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/layer/textenc"
	"savescope/engine/tree"
)

// maxNames is Lua's own limit on a function's locals.
const maxNames = 200

// localsKey holds the statements beside the table that is returned.
const localsKey = "$locals"

// chunk reads the statements round a save's tables.
type chunk struct {
	parser
	block    bool     // it is inside do … end
	declared bool     // a table follows local or return, as in no other format
	tables   int      // how many statements have a table as their value
	inTable  bool     // the error is inside one of those
	names    [][]byte // that were given a table
	returned bool
	result   []byte // the key of the statement whose value it returns
}

// Read reads one bare table, or statements that assign or return tables.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	src, ok := textenc.Decode(payload)
	if !ok {
		return decode.Reading{}, false
	}
	// Zeros at the end are padding, or the part of a file that was never written.
	c := chunk{parser: parser{Cursor: decode.Cursor{Data: bytes.TrimRight(src, "\x00")}}}
	if b != nil { // checking first spares other formats the copy
		if _, claimed := Read(payload, nil); !claimed {
			return decode.Reading{}, false
		}
		c.b, c.text = b, string(c.Data)
	}
	if c.next() == '{' {
		return c.bare(len(payload))
	}
	return c.statements(len(payload))
}

// bare reads a table with nothing before it.
func (c *chunk) bare(size int) (decode.Reading, bool) {
	c.table(0)
	c.next()
	if c.Err != nil {
		return c.failed(size), c.keyed > 0
	}
	if c.Left() > 0 {
		return c.trailing(decode.Opaque), c.keyed > 0
	}
	return decode.Reading{Proof: decode.Whole}, c.keyed > 0 || c.code == 0
}

// failed is the reading of a table that the parser could not finish.
func (c *chunk) failed(size int) decode.Reading {
	if c.Early() && (lex.ClosesIfUnescaped(c.Data, isWhole) || closesButForApostrophe(c.Data)) {
		c.Err = decode.ErrSyntax
	}
	r := decode.Stopped("Lua", c.Err, c.At, size)
	if !c.declared && !startsPlainly(c.Data) {
		return r.Doubted()
	}
	return r
}

// startsPlainly reports whether the text before the first string is ASCII. LuaJIT allows other bytes in a name,
// so with them a little noise passes for {name=value.
func startsPlainly(src []byte) bool {
	head := src[:min(len(src), 64)]
	if quote := bytes.IndexAny(head, `"'`); quote >= 0 {
		head = head[:quote]
	}
	return lex.OnlyText(head) && !slices.ContainsFunc(head, func(c byte) bool { return c >= utf8.RuneSelf })
}

func isWhole(src []byte) bool {
	c := chunk{parser: parser{Cursor: decode.Cursor{Data: src}}}
	if c.next() == '{' {
		c.table(0)
	}
	for ; c.next() != 0; c.accept(';') {
		c.statement()
	}
	return c.Err == nil && c.Left() == 0
}

// closesButForApostrophe reports whether a table is finished but for a quote that was not escaped: {name='it's'}.
func closesButForApostrophe(src []byte) bool {
	last := bytes.LastIndexByte(src, '\'')
	inWord := last > 0 && lex.IsLetter(src[last-1])
	return inWord && len(src) <= decode.LargePayload && isWhole(slices.Concat(src[:last], src[last+1:]))
}

// trailing puts the rest beside the tree.
func (c *chunk) trailing(proof decode.Proof) decode.Reading {
	c.b.Name("lua")
	c.b.Text(tree.Bytes, c.Data[c.At:])
	c.b.Span(c.At, len(c.Data))
	c.b.Name("trailing")
	c.b.Close(tree.Object, 0)
	r := decode.Followed("Lua", proof, c.At)
	r.Ended = c.Left() > 0
	return r
}

// statements proves a file whole only by its return, which Lua allows nothing to follow.
func (c *chunk) statements(size int) (decode.Reading, bool) {
	c.block = c.keyword("do")
	start := c.At
	for ; !c.returned && c.next() != 0; c.accept(';') {
		start = c.At
		c.statement()
	}
	if c.block && c.Err == nil {
		c.end()
	}
	c.next()
	if c.tables == 0 || !c.declared && (c.paradox || c.keyed == 0 && (c.Err != nil || c.code > 0)) {
		return decode.Reading{}, false
	}
	c.root()
	switch {
	case c.Err == nil && c.Left() == 0 && c.returned:
		return decode.Reading{Proof: decode.Whole}, true
	case c.Err == nil && c.Left() == 0:
		return decode.Reading{}, true
	case c.Err == nil:
		return c.trailing(decode.Unparsed), true
	case c.inTable, c.block && errors.Is(c.Err, decode.ErrEarlyEnd):
		return c.failed(size), true
	}
	// A statement that is not data: a program's, or the next line of an INI file, which is tried later.
	c.At = start
	if c.declared {
		return c.trailing(decode.Opaque), true
	}
	return c.trailing(decode.Unparsed), true
}

func (c *chunk) end() {
	if c.keyword("end") {
		return
	}
	if bytes.HasPrefix([]byte("end"), c.Data[c.At:]) {
		c.At = len(c.Data)
	}
	c.stuck()
}

// statement reads a return or an assignment, as a value named by its target.
func (c *chunk) statement() {
	if c.keyword("return") {
		c.returns()
		return
	}
	first := c.At
	local, b, mark := c.keyword("local"), c.b, c.b.Mark()
	c.next()
	start := c.At
	c.name()
	c.b = nil
	c.suffixes(0)
	c.b = b
	end := c.At
	if !c.assigns() {
		c.stuck()
		return
	}
	c.source(tree.String, start, end)
	if c.next() != '{' {
		c.value(0)
	} else {
		c.topTable(local)
		c.valueEnd = c.At
		if len(c.names) < maxNames {
			c.names = append(c.names, c.Data[start:end])
		}
	}
	c.b.PairOrDrop(mark)
	if c.b.Mark() > mark {
		c.b.Member(first, c.valueEnd)
	}
}

func (c *chunk) topTable(declared bool) {
	c.table(0)
	c.tables++
	c.declared, c.inTable = c.declared || declared, c.Err != nil
}

func (c *chunk) returns() {
	if c.next() == '{' {
		c.topTable(true)
		c.b.Name("return")
		c.result, c.returned = []byte("return"), true
		return
	}
	name := c.name()
	// At the very end, a name that starts a longer one may be that one, cut short.
	known, cut := false, false
	for _, other := range c.names {
		known = known || bytes.Equal(other, name)
		cut = cut || c.Left() == 0 && len(other) > len(name) && bytes.HasPrefix(other, name)
	}
	if known {
		c.result = name
	}
	c.returned = known && !cut
	if !known {
		c.stuck()
	}
}

// root makes the returned table the root, with any other statements under "$locals": serializers write
// those for shared and cyclic references. With no return, the root holds the statements.
func (c *chunk) root() {
	if c.b.Last() == nil {
		return
	}
	values := c.b.Since(0)
	i := slices.IndexFunc(values, func(n tree.Node) bool { return c.result != nil && n.Key == string(c.result) })
	if i < 0 || len(values) > 1 && values[i].Kind != tree.Object {
		c.b.Close(tree.Object, 0)
		c.b.SpanAs(0, len(c.Data), formStatements)
		return
	}
	root := values[i]
	if others := slices.Delete(values, i, i+1); len(others) > 0 {
		locals := tree.Node{Key: localsKey, Kind: tree.Object, Children: slices.Clone(others)}
		root.Children = append(root.Children, locals)
	}
	root.Key = ""
	c.b.Drop(0)
	c.b.Add(root)
}

// Closure goes by the brackets of tables.
func Closure(src []byte) lex.Closure { return lex.BracketClosure(src, '{', '}') }
