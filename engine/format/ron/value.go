package ron

import (
	"bytes"
	"slices"
	"strconv"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/tree"
)

// The forms of a span.
const (
	formNone      = iota
	formBool      // true
	formNumber    // 7, 0x1F, 1.5f32
	formByte      // b'a'
	formString    // "a", r#"a"#
	formChar      // 'a'
	formBytes     // b"a"
	formVariant   // Sword, and the name before a bracket
	formRange     // 1..5
	formList      // [1, 2]
	formTuple     // (1, 2)
	formMap       // {"a": 1}
	formStruct    // (a: 1), Player(a: 1)
	formWrapper   // Sword(7), Point(1, 2)
	formArguments // 1, 2 in Point(1, 2)

	// optional is added for a value inside Some(…). Its span then has that too.
	optional = 0x80
)

// parser reads RON. After an error, only containers are left in the builder.
type parser struct {
	decode.Cursor
	b    *decode.Builder
	text string // the data again, when building; the tree's strings are parts of it wherever they can be

	// How much it looks like RON.
	fields   int // of structs
	signs    int // round brackets and None
	literals int // values other than bare names
}

// value reads one value, and returns its form.
func (p *parser) value(depth int) uint8 {
	if depth >= tree.MaxDepth {
		p.Fail(decode.ErrTooDeep)
	}
	p.next()
	start, mark := p.At, p.b.Mark()
	form := p.unspanned(depth)
	if p.b.Mark() > mark {
		p.b.SpanAs(start, p.At, form)
	}
	if form < formVariant && p.Err == nil {
		p.literals++
	}
	return form
}

func (p *parser) unspanned(depth int) uint8 {
	switch c := p.next(); {
	case c == '[':
		p.sequence(']', depth)
		return formList
	case c == '{':
		p.entries(depth)
		return formMap
	case c == '(':
		p.signs++
		return p.parenthesized(p.b.Mark(), depth)
	case p.Err == nil && p.startsString():
		return p.string()
	case p.startsNumber():
		return p.number()
	}
	return p.named(depth)
}

// each reads what is between two brackets, with a function that reads one item.
func (p *parser) each(closer byte, item func()) (inner decode.Range) {
	p.At++
	inner.From = p.At
	for p.next() != closer && p.Err == nil {
		start, mark := p.At, p.b.Mark()
		item()
		if p.b.Mark() > mark {
			p.b.Member(start, p.At)
		}
		if !p.accept(',') {
			break
		}
	}
	p.expect(closer)
	inner.To = p.At - 1
	return inner
}

func (p *parser) close(kind tree.Kind, mark int, inner decode.Range) {
	p.b.Close(kind, mark)
	p.b.Inner(inner.From, inner.To)
}

func (p *parser) sequence(closer byte, depth int) {
	mark := p.b.Mark()
	inner := p.each(closer, func() { p.value(depth + 1) })
	p.close(tree.List, mark, inner)
}

func (p *parser) entries(depth int) {
	mark := p.b.Mark()
	inner := p.each('}', func() {
		before := p.b.Mark()
		p.value(depth + 1)
		p.expect(':')
		if p.Err == nil {
			p.value(depth + 1)
		}
		p.b.PairOrDrop(before)
	})
	p.close(tree.Object, mark, inner)
}

// startsStruct reports whether the bracket that is next has a field after it.
func (p *parser) startsStruct() bool {
	ahead := parser{Cursor: p.Cursor}
	ahead.At++
	ahead.identifier()
	return ahead.next() == ':'
}

// parenthesized reads a tuple, or a struct whose children start at a mark.
func (p *parser) parenthesized(mark, depth int) uint8 {
	if !p.startsStruct() {
		p.sequence(')', depth)
		return formTuple
	}
	inner := p.each(')', func() {
		name, before := p.identifier(), p.b.Mark()
		end := p.At
		p.expect(':')
		if p.Err == nil {
			p.fields++
			p.value(depth + 1)
		}
		if p.b.Mark() > before {
			p.b.Name(p.text[end-len(name) : end])
		}
	})
	p.close(tree.Object, mark, inner)
	return formStruct
}

// godotTypes start the names of Godot's literals, which are spelled like RON's.
var godotTypes = [][]byte{
	[]byte("Vector"), []byte("Color"), []byte("Rect"), []byte("Pool"), []byte("Packed"), []byte("Transform"),
	[]byte("Quat"), []byte("Basis"), []byte("Plane"), []byte("AABB"), []byte("NodePath"), []byte("Array"),
}

// named reads a value that starts with an identifier.
func (p *parser) named(depth int) uint8 {
	start, mark := p.At, p.b.Mark()
	name := p.identifier()
	end := p.At
	opens := p.next() == '('
	if p.Err != nil {
		return formNone
	}
	if !opens {
		p.At = end
		return p.word(name, start)
	}
	if string(name) == "Some" && !p.wrapsOption() {
		p.signs++
		p.At++
		form := p.value(depth + 1)
		p.accept(',')
		p.expect(')')
		return form | optional
	}
	if !slices.ContainsFunc(godotTypes, func(prefix []byte) bool { return bytes.HasPrefix(name, prefix) }) {
		p.signs++
	}
	p.b.Text(tree.String, name)
	p.b.SpanAs(start, end, formVariant)
	p.b.Name(typeKey)
	open := p.At
	if p.parenthesized(mark, depth+1) == formStruct {
		return formStruct
	}
	if tuple := p.b.Last(); tuple != nil && len(tuple.Children) == 1 {
		*tuple = tuple.Children[0]
	} else {
		p.b.SpanAs(open+1, p.At-1, formArguments)
	}
	p.b.Name(valueKey)
	p.b.Close(tree.Object, mark)
	return formWrapper
}

// wrapsOption reports whether the bracket that is next holds another option. The Some before it must then show,
// or Some(None) would be the same as None.
func (p *parser) wrapsOption() bool {
	ahead := parser{Cursor: p.Cursor}
	ahead.At++
	name := string(ahead.identifier())
	return name == "Some" || name == "None"
}

// word adds an identifier that stands alone.
func (p *parser) word(name []byte, start int) uint8 {
	switch string(p.Data[start:p.At]) {
	case "true", "false":
		p.b.Bool(name[0] == 't')
		return formBool
	case "None":
		p.signs++
		p.b.Null()
		return formNone
	}
	p.b.Text(tree.String, name)
	return formVariant
}

func (p *parser) string() uint8 {
	isBytes := p.ahead(0) == 'b'
	from, to, raw := p.skipString()
	if p.Err != nil {
		return formString
	}
	var s string
	if p.b != nil {
		s = p.text[from:to]
	}
	if !raw {
		s = lex.Unescape(s, appendEscape)
	}
	isChar := p.Data[to] == '\''
	if isChar && to-from > utf8.UTFMax && p.Data[from] != '\\' { // a string of Python's or JavaScript's
		p.Fail(decode.ErrSyntax)
	}
	switch {
	case isBytes && isChar && len(s) == 1:
		p.b.Leaf(tree.Number, strconv.Itoa(int(s[0])))
		return formByte
	case isBytes, !utf8.ValidString(s):
		p.b.Leaf(tree.Bytes, s)
		return formBytes
	case isChar:
		p.b.Leaf(tree.String, s)
		return formChar
	}
	p.b.Leaf(tree.String, s)
	return formString
}

func (p *parser) startsNumber() bool {
	c, rest := p.ahead(0), p.Data[p.At:]
	if p.has("inf") || p.has("NaN") {
		return isNumeral(rest[:numeralLength(rest)])
	}
	return p.Err == nil && (lex.IsDigit(c) || c == '-' || c == '+' || c == '.')
}

// number reads a number, or a range of them.
func (p *parser) number() uint8 {
	start := p.At
	if !p.has("..") {
		p.numeral()
	}
	end := p.At
	if p.next() != '.' || !p.has("..") {
		if p.Err != nil {
			return formNumber
		}
		p.At = end
		p.addNumber(start)
		return formNumber
	}
	p.At += len("..")
	p.accept('=')
	if p.next(); p.startsNumber() {
		p.numeral()
	}
	p.b.Text(tree.String, bytes.TrimSpace(p.Data[start:p.At]))
	return formRange
}

func (p *parser) numeral() {
	word := p.Take(int64(numeralLength(p.Data[p.At:])))
	if p.Left() == 0 || !isNumeral(word) {
		p.stuck()
	}
}

func (p *parser) addNumber(start int) {
	switch {
	case p.b == nil:
	case isPlain(p.Data[start:p.At]):
		p.b.Leaf(tree.Number, p.text[start:p.At])
	default:
		p.b.Leaf(tree.Number, splitNumeral(p.text[start:p.At]).shown())
	}
}
