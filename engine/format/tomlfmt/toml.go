// Package tomlfmt reads and edits TOML. It claims a file only if that shows itself to be no plain INI, and never proves
// one whole, since it can be cut between two lines. go-toml's parser is not used, because it keeps a whole array in
// memory even to check it, and does not say where one is; the tests compare the two.
package tomlfmt

import (
	"bytes"
	"errors"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/layer/textenc"
	"savescope/engine/tree"
)

// The forms of a value.
const (
	formBasic   uint8 = iota + 1 // a string in double quotes
	formLiteral                  // a string in single quotes
	formInteger
	formFloat
	formBool
	formDate
	formArray
	formInline

	// These have no span, so their form is their Layout's Note.
	formHeader   // a table that has a header, or the root
	formImplicit // a table that is only a part of other tables' headers
	formDotted   // a table that is a part of dotted keys
	formTables   // an array of tables
)

// parser reads the text into items, since a table may be taken up again later. With no root, it only checks the syntax.
type parser struct {
	decode.Cursor
	budget        *decode.Budget
	root, section *item
	sectionDepth  int
	evidence
}

// evidence is what tells TOML from INI, most of which is TOML too if it has only numbers.
type evidence struct {
	own      bool // it has what only TOML has: an array of tables, an inline table or a string in three quotes
	typical  bool // it has a string, an array or a dotted header
	unspaced bool // an equals sign lacks the spaces that TOML's writers put, and Godot and Unreal do not
}

func (e evidence) convincing() bool { return e.own || e.typical && !e.unspaced }

// Read reads a file. A key that is defined twice makes it no TOML, but it takes a Builder's memory to find one.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	src, ok := textenc.Decode(payload)
	p := parser{Cursor: decode.Cursor{Data: bytes.TrimRight(src, "\x00")}}
	p.document()
	switch {
	case !ok || !p.convincing(), errors.Is(p.Err, decode.ErrSyntax):
		return decode.Reading{}, false
	case p.Err != nil:
		return decode.Stopped("TOML", p.Err, p.At, len(payload)).Doubted(), true
	case b == nil:
		return decode.Reading{}, true
	}
	root := &item{form: formHeader}
	p = parser{Cursor: decode.Cursor{Data: p.Data}, budget: b.Budget(), root: root, section: root}
	p.document()
	if p.Err == nil {
		root.build(p.Data, b)
	}
	return decode.Reading{}, !errors.Is(p.Err, decode.ErrSyntax)
}

func (p *parser) document() {
	for p.Left() > 0 && p.Err == nil {
		start := p.At
		p.blanks()
		var defined *item
		switch c := p.peek(); c {
		case '[':
			defined = p.header()
		case '#', '\r', '\n', 0:
		default:
			defined = p.keyValue(p.section, p.sectionDepth)
		}
		p.endLine()
		if defined != nil {
			defined.member = decode.Range{From: start, To: p.At}
			p.section.end = p.At
		}
	}
}

// peek returns 0 at the end, and after a fault.
func (p *parser) peek() byte {
	if p.Left() == 0 || p.Err != nil {
		return 0
	}
	return p.Data[p.At]
}

func (p *parser) accept(text string) bool {
	found := p.Err == nil && bytes.HasPrefix(p.Data[p.At:], []byte(text))
	if found {
		p.At += len(text)
	}
	return found
}

// close takes what ends something that is open. Only there does the end of the text show that it was cut.
func (p *parser) close(text string) {
	switch {
	case p.accept(text):
	case p.Left() < len(text) && (p.Err == nil || errors.Is(p.Err, decode.ErrSyntax)):
		p.Err = decode.ErrEarlyEnd
	default:
		p.Fail(decode.ErrSyntax)
	}
}

var blankBytes = lex.ByteSet(" \t")

func (p *parser) blanks() { p.At = lex.SkipBytes(p.Data, p.At, &blankBytes) }

func (p *parser) comment() {
	if p.peek() != '#' {
		return
	}
	line := lex.FirstLine(p.Data[p.At:])
	p.At += len(line)
	if !isText(line, false) {
		p.Fail(decode.ErrSyntax)
	}
}

func (p *parser) lineBreak() bool { return p.accept("\n") || p.accept("\r\n") }

func (p *parser) endLine() {
	p.blanks()
	p.comment()
	if !p.lineBreak() && p.Left() > 0 {
		p.Fail(decode.ErrSyntax)
	}
}

// space passes over what may lie between the values of an array or, since TOML 1.1, of an inline table.
func (p *parser) space() {
	for more := true; more; more = p.lineBreak() {
		p.blanks()
		p.comment()
	}
}

func (p *parser) header() *item {
	closer := "]"
	if p.accept("[[") {
		closer = "]]"
	} else {
		p.accept("[")
	}
	parent, key, parts := p.key(p.root, formImplicit, 0)
	p.close(closer)
	if p.Err != nil {
		return nil
	}
	p.own, p.typical = p.own || closer == "]]", p.typical || parts > 1
	p.sectionDepth = 2 * parts // each may be an array of tables
	if p.sectionDepth > tree.MaxDepth {
		p.Fail(decode.ErrTooDeep)
	}
	p.section = p.openTable(parent, key, closer == "]]")
	return p.section
}

// key reads a dotted key, and returns the table that its last part is in. The tables on the way get a form.
func (p *parser) key(table *item, form uint8, depth int) (parent *item, last []byte, parts int) {
	for parts = 1; ; parts++ {
		p.blanks()
		start := p.At
		if c := p.peek(); c == '"' || c == '\'' {
			p.quoted(string(c))
		} else if p.At = lex.SkipBytes(p.Data, p.At, &bareBytes); p.At == start {
			p.Fail(decode.ErrSyntax)
		}
		last = p.Data[start:p.At]
		p.blanks()
		if depth+parts > tree.MaxDepth {
			p.Fail(decode.ErrTooDeep)
		}
		if !p.accept(".") {
			return table, last, parts
		}
		table = p.enter(table, last, form)
	}
}

func (p *parser) keyValue(table *item, depth int) *item {
	parent, key, parts := p.key(table, formDotted, depth)
	if !p.accept("=") {
		p.Fail(decode.ErrSyntax)
		return nil
	}
	p.unspaced = p.unspaced || p.Data[p.At-2] != ' ' || p.peek() != ' '
	p.blanks()
	value := p.define(parent, key, 0)
	p.value(value, depth+parts)
	return value
}

// value reads a value into an item, which is nil if only the syntax is checked.
func (p *parser) value(into *item, depth int) {
	start := p.At
	var form uint8
	switch {
	case depth > tree.MaxDepth:
		p.Fail(decode.ErrTooDeep)
	case p.accept("["):
		form = formArray
		p.children("]", func() *item {
			element := p.append(into, 0)
			p.value(element, depth+1)
			return element
		})
		p.typical = p.typical || p.Err == nil
	case p.accept("{"):
		form = formInline
		p.children("}", func() *item {
			member := p.keyValue(into, depth)
			p.own = p.own || p.Err == nil
			return member
		})
	default:
		form = p.scalar()
	}
	if into != nil {
		into.form, into.span = form, decode.Range{From: start, To: p.At}
	}
}

func (p *parser) children(closer string, read func() *item) {
	for p.space(); p.peek() != closer[0] && p.peek() != 0; p.space() {
		start := p.At
		if child := read(); child != nil {
			child.member = decode.Range{From: start, To: p.At}
		}
		p.space()
		if !p.accept(",") {
			break
		}
	}
	p.close(closer)
}
