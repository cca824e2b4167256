package ini

import (
	"bytes"
	"unicode"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// addPlainValue adds the value of a line of plain INI, which runs from an offset to the end of src.
// It is text, unless all of it is some other kind of value.
func addPlainValue(b *decode.Builder, src []byte, from int) {
	if b == nil {
		return
	}
	value, mark := src[from:], b.Mark()
	p := literalParser{Cursor: decode.Cursor{Data: src, At: from}, b: b}
	switch {
	case len(value) > 1 && value[0] == '"': // with no escapes, since paths have backslashes
		n := bytes.LastIndexByte(value, '"')
		if n > 0 && endsLine(value[n+1:]) && !bytes.Contains(value[1:n], []byte(`",`)) {
			p.addQuoted(from, from+n+1)
		} else {
			p.addText(tree.String, from, len(src))
		}
		return
	case isBool(value):
		p.addText(tree.Bool, from, len(src))
		return
	case bytes.HasPrefix(value, []byte("(")) && bytes.Contains(value, []byte("=")):
		p.tuple(0)
	default:
		p.value(0)
	}
	if p.Err != nil || !endsLine(src[p.At:]) {
		b.Drop(mark)
		p.addText(tree.String, from, len(src))
	}
}

// addQuoted adds a range of the text, without the quotes at its ends, as a string.
func (p *literalParser) addQuoted(from, to int) {
	p.b.Text(tree.String, p.Data[from+1:to-1])
	p.b.Span(from, to)
}

func isBool(word []byte) bool {
	return bytes.EqualFold(word, []byte("true")) || bytes.EqualFold(word, []byte("false"))
}

// tuple reads Unreal's (A=1,B=(X=2)) as an object, and its (1,2) as a list.
func (p *literalParser) tuple(depth int) {
	if depth >= tree.MaxDepth {
		p.Fail(decode.ErrTooDeep)
	}
	mark, named, n := p.b.Mark(), 0, 0
	p.expect('(')
	for more := true; more && p.next() != ')' && p.Err == nil; more = p.accept(',') {
		var key []byte
		if i := bytes.IndexAny(p.Data[p.At:], `=,()"`); i > 0 && p.Data[p.At+i] == '=' {
			key = bytes.TrimSpace(p.Data[p.At : p.At+i])
			p.At += i + 1
			named++
		}
		n++
		if p.next() == '(' {
			p.tuple(depth + 1)
		} else {
			p.tupleItem()
		}
		p.b.Name(string(key))
	}
	p.expect(')')
	switch named {
	case 0:
		p.b.Close(tree.List, mark)
	case n:
		p.b.Close(tree.Object, mark)
	default:
		p.Fail(decode.ErrSyntax)
	}
}

// tupleItem reads up to the next comma or bracket that is not inside quotes or a call such as NSLOCTEXT("a", "b").
func (p *literalParser) tupleItem() {
	start, open, quoted := p.At, 0, false
	for ; p.Left() > 0; p.At++ {
		switch c := p.Data[p.At]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\' && p.Left() > 1:
			p.At++
		case quoted:
		case c == '(':
			open++
		case c == ')' && open > 0:
			open--
		case c == ')', c == ',' && open == 0:
			p.addTupleItem(start)
			return
		}
	}
	p.stuck()
}

// addTupleItem adds the text from an offset to the cursor, as the kind of value that it spells.
func (p *literalParser) addTupleItem(start int) {
	from := p.At - len(bytes.TrimLeftFunc(p.Data[start:p.At], unicode.IsSpace))
	item := bytes.TrimSpace(p.Data[from:p.At])
	to := from + len(item)
	switch kind, ok := wordKind(item); {
	case ok && kind == tree.Number:
		p.addText(tree.Number, from, to)
	case isBool(item):
		p.addText(tree.Bool, from, to)
	case len(item) > 1 && item[0] == '"' && item[len(item)-1] == '"':
		p.addQuoted(from, to)
	default:
		p.addText(tree.String, from, to)
	}
}
