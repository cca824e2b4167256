package ini

import (
	"bytes"
	"unicode"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/format/internal/textline"
	"savescope/engine/tree"
)

// plainValue reads the value of a key of plain INI that starts at an offset.
func (p *parser) plainValue(key int) {
	from, to := p.line()
	if isInApostrophes(p.Data[from:to]) {
		p.quoted++
	}
	p.nested = p.nested || opensBlock(p.Data[from:to], p.Data[p.At:])
	indented := key > 0 && isBlank(p.Data[key-1])
	if !p.padded || indented || p.sections == 0 || !p.continuation() {
		addPlainValue(p.b, p.Data[:to], from)
		return
	}
	to = lineStart(p.Data, p.At)
	var text []byte
	for at := from; p.b != nil && at < to; at = textline.Next(p.Data, at) {
		text = append(append(text, bytes.TrimSpace(lex.FirstLine(p.Data[at:]))...), '\n')
	}
	p.b.Text(tree.String, bytes.TrimSuffix(text, []byte("\n")))
	p.b.SpanAs(from, to, formBare)
}

// continuation takes the indented lines in which Python's configparser goes on with a value, if there are any.
func (p *parser) continuation() (found bool) {
	for at := textline.Next(p.Data, p.At); at < len(p.Data) && isBlank(p.Data[at]); at = textline.Next(p.Data, at) {
		line := lex.FirstLine(p.Data[at:])
		text := bytes.TrimSpace(line)
		if len(text) == 0 {
			continue
		}
		ownLine := bytes.ContainsAny(text[:1], "[;#") || bytes.Contains(text, []byte("="))
		if ownLine || isBinary(text) || marksBlock(text) {
			break
		}
		p.At, found = at+len(line), true
	}
	return found
}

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
		n := 1 + bytes.IndexByte(value[1:], '"')
		if !endsLine(value[n+1:]) {
			n = bytes.LastIndexByte(value, '"')
		}
		if n > 0 && endsLine(value[n+1:]) && !bytes.Contains(value[1:n], []byte(`",`)) {
			p.addQuoted(from, from+n+1, formQuoted)
		} else {
			p.addText(tree.String, from, len(src), formBare)
		}
		return
	case isInApostrophes(value):
		p.addQuoted(from, len(src), formQuoted)
		return
	case isBool(value):
		p.addText(tree.Bool, from, len(src), formBare)
		return
	case bytes.HasPrefix(value, []byte("(")) && bytes.Contains(value, []byte("=")):
		p.tuple(0)
	default:
		p.value(0)
	}
	if p.Err != nil || !endsLine(src[p.At:]) {
		b.Drop(mark)
		p.addText(tree.String, from, len(src), formBare)
	}
}

// addQuoted adds a range of the text, without the quotes at its ends, as a string.
func (p *literalParser) addQuoted(from, to int, form uint8) {
	p.b.Text(tree.String, p.Data[from+1:to-1])
	p.b.SpanAs(from, to, form)
}

// isInApostrophes reports whether a value is quoted as GameMaker reads one that has quotes in it.
func isInApostrophes(value []byte) bool {
	return bytes.HasPrefix(value, []byte("'")) && bytes.IndexByte(value[1:], '\'') == len(value)-2 &&
		bytes.Contains(value, []byte(`"`))
}

func isBool(word []byte) bool {
	return bytes.EqualFold(word, []byte("true")) || bytes.EqualFold(word, []byte("false"))
}

// tuple reads Unreal's (A=1,B=(X=2)) as an object, and its (1,2) as a list.
func (p *literalParser) tuple(depth int) {
	if depth >= tree.MaxDepth {
		p.Fail(decode.ErrTooDeep)
	}
	start, mark, named, n := p.At, p.b.Mark(), 0, 0
	p.expect('(')
	for more := true; more && p.next() != ')' && p.Err == nil; more = p.accept(',') {
		var key []byte
		from := p.At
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
		p.b.Member(from, lineStart(p.Data, p.At))
	}
	p.expect(')')
	switch named {
	case 0:
		p.close(tree.List, mark, start+1)
	case n:
		p.close(tree.Object, mark, start+1)
	default:
		p.Fail(decode.ErrSyntax)
	}
	p.b.SpanAs(start, p.At, formTuple)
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
		p.addText(tree.Number, from, to, formItem)
	case isBool(item):
		p.addText(tree.Bool, from, to, formItem)
	case len(item) > 1 && item[0] == '"' && item[len(item)-1] == '"':
		p.addQuoted(from, to, formQuotedItem)
	default:
		p.addText(tree.String, from, to, formItem)
	}
}
