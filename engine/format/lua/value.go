package lua

import (
	"bytes"
	"strconv"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/tree"
)

// parser reads Lua without running it. After an error, only tables are left in the builder.
type parser struct {
	decode.Cursor
	b    *decode.Builder
	text string // the data again, when building; the tree's strings are parts of it wherever they can be

	keyed   int   // how many fields had a key, which is rare outside Lua
	code    int   // how many values were expressions or functions
	paradox bool  // a value was yes, no or a date, as in Paradox script
	indexes []int // for each field of the open tables, its key if that is a whole number, or else 0

	valueEnd int // of the latest value, before any space or comment
}

// The forms of a span.
const (
	formLiteral    = iota
	formCode       // an expression or a function, which shows as its text
	formStatements // a file of assignments
)

// source adds a range of the text.
func (p *parser) source(kind tree.Kind, start, end int) {
	if p.b != nil && p.Err == nil {
		p.b.Leaf(kind, p.text[start:end])
		p.b.Span(start, end)
	}
}

// value reads an expression: a literal as itself, and anything else as its text.
func (p *parser) value(depth int) {
	p.next()
	start, mark, b := p.At, p.b.Mark(), p.b
	literal := p.operand(depth)
	end := p.At
	p.b = nil
	for p.operator() {
		literal = false
		p.operand(depth)
		end = p.At
	}
	p.b, p.valueEnd = b, end
	if literal {
		if p.b.Mark() > mark {
			p.b.Span(start, end)
		}
		return
	}
	p.b.Drop(mark)
	switch string(bytes.Trim(p.Data[start:end], "()-")) {
	case "1/0", "0/0", "1 / 0", "0 / 0", "math.huge", "inf", "nan":
		p.source(tree.Number, start, end)
	default:
		p.code++
		p.paradox = p.paradox || string(p.Data[start:end]) == "yes" || string(p.Data[start:end]) == "no"
		p.source(tree.String, start, end)
		if p.Err == nil {
			p.b.SpanAs(start, end, formCode)
		}
	}
}

// operator takes a binary operator.
func (p *parser) operator() bool {
	c := p.next()
	if c == ',' || c == '}' || c == ']' || c == 0 {
		return false
	}
	switch string(p.Data[p.At:min(p.At+2, len(p.Data))]) {
	case "..", "==", "~=", "<=", ">=", "//", "<<", ">>":
		p.At += 2
		return true
	}
	return strings.IndexByte("+-*/%^<>&|~", c) >= 0 && p.accept(c) || p.keyword("and") || p.keyword("or")
}

// operand reads what is between operators, and reports whether it was a literal, which it then adds.
func (p *parser) operand(depth int) (literal bool) {
	if depth >= tree.MaxDepth {
		p.Fail(decode.ErrTooDeep)
	}
	c := p.next()
	start := p.At
	if p.nonFinite() {
		p.source(tree.Number, start, p.At)
		return true
	}
	if c == '-' && (lex.IsDigit(p.ahead(1)) || p.ahead(1) == '.') {
		p.At++
		c = p.ahead(0)
	}
	switch {
	case c == '{':
		p.table(depth)
	case p.startsString():
		p.string()
	case lex.IsDigit(c) || c == '.' && lex.IsDigit(p.ahead(1)):
		p.number()
		p.paradox = p.paradox || bytes.Count(p.Data[start:p.At], []byte(".")) > 1
		if p.Left() == 0 && depth > 0 {
			p.stuck()
		}
		p.source(tree.Number, start, p.At)
	case p.keyword("true"), p.keyword("false"):
		p.b.Bool(c == 't')
	case p.keyword("nil"):
		p.b.Null()
	default:
		b := p.b
		p.b = nil
		p.computed(depth)
		p.b = b
		return false
	}
	return true
}

// computed skips an operand that only running it would give a value.
func (p *parser) computed(depth int) {
	switch {
	case p.accept('-'), p.accept('#'), p.accept('~'), p.keyword("not"):
		p.operand(depth + 1)
		return
	case p.keyword("function"):
		p.function()
		return
	case p.accept('('):
		p.value(depth + 1)
		p.expect(')')
	default:
		p.name()
	}
	p.suffixes(depth)
}

// suffixes skips the indexing and calls after a name, and stops right after the last.
func (p *parser) suffixes(depth int) {
	for p.Err == nil {
		end := p.At
		switch c := p.next(); {
		case c == '.' && p.ahead(1) != '.', c == ':':
			p.At++
			p.name()
		case c == '{', p.startsString():
			p.operand(depth + 1)
		case p.accept('['):
			p.value(depth + 1)
			p.expect(']')
		case p.accept('('):
			for more := p.next() != ')'; more; more = p.accept(',') {
				p.value(depth + 1)
			}
			p.expect(')')
		default:
			if p.Err == nil {
				p.At = end
			}
			return
		}
	}
}

// function skips to the end that matches, by counting the words that open a block.
func (p *parser) function() {
	if p.next() == ':' { // "function: 0x55d0", as tostring gives it, has no end to look for
		p.stuck()
	}
	for open := 1; open > 0 && p.Err == nil; {
		word := p.word()
		p.At += len(word)
		switch {
		case string(word) == "end":
			open--
		case string(word) == "function", string(word) == "if", string(word) == "do":
			open++
		case len(word) > 0:
		case p.startsString():
			p.string()
		case p.ahead(0) == 0:
			p.stuck()
		default:
			p.At++
		}
	}
}

func (p *parser) table(depth int) {
	mark, first, position, open := p.b.Mark(), len(p.indexes), 0, p.At
	for p.At++; p.next() != '}' && p.Err == nil; {
		before, start := p.b.Mark(), p.At
		index := p.field(depth+1, &position)
		if p.b.Mark() > before {
			p.b.Member(start, p.valueEnd)
			p.indexes = append(p.indexes, index)
		}
		if !p.accept(',') && !p.accept(';') {
			break
		}
	}
	p.expect('}')
	if p.b != nil {
		p.b.Close(arrange(p.b.Since(mark), p.indexes[first:]), mark)
		p.b.Span(open, p.At)
		p.b.Inner(open+1, p.At-1)
		p.indexes = p.indexes[:first]
	}
}

// field reads one field, and returns its key if that is a whole number. A positional one is left without a Key.
func (p *parser) field(depth int, position *int) (index int) {
	mark, start := p.b.Mark(), p.At
	if p.ahead(0) == '[' && !p.opensLong() {
		p.At++
		p.value(depth)
		p.expect(']')
		p.expect('=')
		if key := p.b.Last(); key != nil && key.Kind == tree.Number {
			if n, err := strconv.Atoi(strings.TrimSuffix(key.Text, ".0")); err == nil {
				index = n
			}
		}
	} else if word := p.Take(int64(len(p.word()))); len(word) > 0 && p.assigns() {
		p.source(tree.String, start, start+len(word))
	} else {
		if p.Err == nil {
			p.At = start
			p.value(depth)
		}
		*position++
		return *position
	}
	if p.Err == nil {
		p.keyed++
		p.value(depth)
	}
	p.b.PairOrDrop(mark)
	return index
}

// arrange makes fields a List, in the order of their keys, if those are exactly 1 to n, and else an Object.
func arrange(fields []tree.Node, indexes []int) tree.Kind {
	if len(fields) != len(indexes) { // the builder has given up
		return tree.Object
	}
	seen, list := make([]bool, len(fields)), len(fields) > 0
	for _, index := range indexes {
		if index < 1 || index > len(seen) || seen[index-1] {
			list = false
			break
		}
		seen[index-1] = true
	}
	if !list {
		for i, index := range indexes {
			if index != 0 {
				fields[i].Key = strconv.Itoa(index)
			}
		}
		return tree.Object
	}
	for i := range fields {
		for to := indexes[i] - 1; to != i; to = indexes[i] - 1 {
			fields[i], fields[to] = fields[to], fields[i]
			indexes[i], indexes[to] = indexes[to], indexes[i]
		}
		fields[i].Key = ""
	}
	return tree.List
}
