package format

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

	"savescope/engine/tree"
)

// luaMaxNames is Lua's own limit on a function's locals.
const luaMaxNames = 200

// luaChunk reads the statements round a save's tables.
type luaChunk struct {
	luaParser
	block    bool     // it is inside do … end
	declared bool     // a table follows local or return, as in no other format
	tables   int      // how many statements have a table as their value
	inTable  bool     // the error is inside one of those
	names    [][]byte // that were given a table
	returned bool
	result   []byte // the key of the statement whose value it returns
}

func readLua(payload []byte, b *builder) (reading, bool) {
	src, ok := text(payload)
	if !ok {
		return reading{}, false
	}
	// Zeros at the end are padding, or the part of a file that was never written.
	c := luaChunk{luaParser: luaParser{cursor: cursor{data: bytes.TrimRight(src, "\x00")}}}
	if b != nil { // a first look spares other formats the copy
		if _, claimed := readLua(payload, nil); !claimed {
			return reading{}, false
		}
		c.b, c.text = b, string(c.data)
	}
	if c.next() == '{' {
		return c.bare(len(payload))
	}
	return c.statements(len(payload))
}

// bare reads a table with nothing before it.
func (c *luaChunk) bare(size int) (reading, bool) {
	c.table(0)
	if c.next(); c.err != nil {
		return c.failed(size), c.keyed > 0
	}
	if c.left() > 0 {
		return c.trailing(Opaque), c.keyed > 0
	}
	return reading{proof: Whole}, c.keyed > 0 || c.code == 0
}

// failed is the reading of a table that the parser could not finish.
func (c *luaChunk) failed(size int) reading {
	if errors.Is(c.err, errEarlyEnd) && (closesIfUnescaped(c.data, isWholeLua) || closesButForApostrophe(c.data)) {
		c.err = errSyntax
	}
	r := stopped("Lua", c.err, c.at, size)
	if !c.declared && !startsPlainly(c.data) {
		return r.doubted()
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
	return onlyText(head) && !slices.ContainsFunc(head, func(c byte) bool { return c >= utf8.RuneSelf })
}

func isWholeLua(src []byte) bool {
	c := luaChunk{luaParser: luaParser{cursor: cursor{data: src}}}
	if c.next() == '{' {
		c.table(0)
	}
	for ; c.next() != 0; c.accept(';') {
		c.statement()
	}
	return c.err == nil && c.left() == 0
}

// closesButForApostrophe reports whether a table is finished but for a quote that was not escaped: {name='it's'}.
func closesButForApostrophe(src []byte) bool {
	last := bytes.LastIndexByte(src, '\'')
	inWord := last > 0 && luaLetter(src[last-1])
	return inWord && len(src) <= largePayload && isWholeLua(slices.Concat(src[:last], src[last+1:]))
}

// trailing puts the rest beside the tree.
func (c *luaChunk) trailing(proof Proof) reading {
	c.b.name("lua")
	c.b.text(tree.Bytes, c.data[c.at:])
	c.b.name("trailing")
	c.b.close(tree.Object, 0)
	r := followed("Lua", proof, c.at)
	r.ended = c.left() > 0
	return r
}

// statements proves a file whole only by its return, which Lua allows nothing to follow.
func (c *luaChunk) statements(size int) (reading, bool) {
	c.block = c.keyword("do")
	start := c.at
	for ; !c.returned && c.next() != 0; c.accept(';') {
		start = c.at
		c.statement()
	}
	if c.block && c.err == nil {
		c.end()
	}
	if c.next(); c.tables == 0 || !c.declared && c.keyed == 0 && (c.err != nil || c.code > 0) {
		return reading{}, false
	}
	c.root()
	switch {
	case c.err == nil && c.left() == 0 && c.returned:
		return reading{proof: Whole}, true
	case c.err == nil && c.left() == 0:
		return reading{}, true
	case c.err == nil:
		return c.trailing(Unparsed), true
	case c.inTable, c.block && errors.Is(c.err, errEarlyEnd):
		return c.failed(size), true
	}
	// A statement that is not data: a program's, or the next line of an INI file, which is tried later.
	if c.at = start; c.declared {
		return c.trailing(Opaque), true
	}
	return c.trailing(Unparsed), true
}

func (c *luaChunk) end() {
	if c.keyword("end") {
		return
	}
	if bytes.HasPrefix([]byte("end"), c.data[c.at:]) {
		c.at = len(c.data)
	}
	c.stuck()
}

// statement reads a return or an assignment, as a value named by its target.
func (c *luaChunk) statement() {
	if c.keyword("return") {
		c.returns()
		return
	}
	local, b, mark := c.keyword("local"), c.b, c.b.mark()
	c.next()
	start := c.at
	c.name()
	c.b = nil
	c.suffixes(0)
	c.b = b
	end := c.at
	if !c.assigns() {
		c.stuck()
		return
	}
	c.source(tree.String, start, end)
	if c.next() != '{' {
		c.value(0)
	} else if c.topTable(local); len(c.names) < luaMaxNames {
		c.names = append(c.names, c.data[start:end])
	}
	variantPair(c.b, mark)
}

func (c *luaChunk) topTable(declared bool) {
	c.table(0)
	c.tables++
	c.declared, c.inTable = c.declared || declared, c.err != nil
}

func (c *luaChunk) returns() {
	if c.next() == '{' {
		c.topTable(true)
		c.b.name("return")
		c.result, c.returned = []byte("return"), true
		return
	}
	name := c.name()
	// At the very end, a name that starts a longer one may be that one, cut short.
	known, cut := false, false
	for _, other := range c.names {
		known = known || bytes.Equal(other, name)
		cut = cut || c.left() == 0 && len(other) > len(name) && bytes.HasPrefix(other, name)
	}
	if known {
		c.result = name
	}
	if c.returned = known && !cut; !known {
		c.stuck()
	}
}

// root makes the returned table the root, with any other statements under "$locals": serializers write
// those for shared and cyclic references. With no return, the root holds the statements.
func (c *luaChunk) root() {
	if c.b.last() == nil {
		return
	}
	i := slices.IndexFunc(c.b.stack, func(n tree.Node) bool { return c.result != nil && n.Key == string(c.result) })
	if i < 0 || len(c.b.stack) > 1 && c.b.stack[i].Kind != tree.Object {
		c.b.close(tree.Object, 0)
		return
	}
	root := c.b.stack[i]
	if others := slices.Delete(c.b.stack, i, i+1); len(others) > 0 {
		root.Children = append(root.Children, tree.Node{Key: "$locals", Kind: tree.Object, Children: slices.Clone(others)})
	}
	root.Key = ""
	c.b.drop(0)
	c.b.add(root)
}
