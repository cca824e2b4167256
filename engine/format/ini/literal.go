package ini

import (
	"bytes"
	"encoding/base64"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/godot"
	"savescope/engine/format/internal/lex"
	"savescope/engine/tree"
)

// literalParser reads values as Godot writes them in text. After an error, only containers are left in the builder.
type literalParser struct {
	decode.Cursor
	b *decode.Builder

	values       int // how many were read
	members      int // how many keys of dictionaries were read
	constructors int // how many of Godot's own were read
	comments     int // how many were passed over
}

func (p *literalParser) stuck() {
	if p.Left() == 0 {
		p.Fail(decode.ErrEarlyEnd)
	}
	p.Fail(decode.ErrSyntax)
}

// next skips white space and comments, and returns the next byte: 0 at the end, or after an error.
func (p *literalParser) next() byte {
	for p.Err == nil && p.Left() > 0 {
		switch c := p.Data[p.At]; c {
		case ' ', '\t', '\r', '\n':
			p.At++
		case ';':
			p.comments++
			p.At += len(lex.FirstLine(p.Data[p.At:]))
		default:
			return c
		}
	}
	return 0
}

func (p *literalParser) accept(c byte) bool {
	if p.next() != c {
		return false
	}
	p.At++
	return true
}

func (p *literalParser) expect(c byte) {
	if !p.accept(c) {
		p.stuck()
	}
}

// addText adds a range of the text as a value.
func (p *literalParser) addText(kind tree.Kind, from, to int) {
	p.b.Text(kind, p.Data[from:to])
	p.b.Span(from, to)
}

// word reads a name or a number.
func (p *literalParser) word() []byte {
	if length, _ := lex.NonFinite(p.Data[p.At:]); length > 0 {
		return p.Take(int64(length))
	}
	start := p.At
	for ; p.Left() > 0; p.At++ {
		if c := p.Data[p.At]; !lex.IsLetter(c) && !lex.IsDigit(c) && c != '.' && c != '-' && c != '+' {
			break
		}
	}
	return p.Data[start:p.At]
}

func (p *literalParser) value(depth int) {
	if depth >= tree.MaxDepth {
		p.Fail(decode.ErrTooDeep)
	}
	c := p.next()
	start, mark := p.At, p.b.Mark()
	switch {
	case p.Err != nil:
	case p.accept('['):
		p.items(']', depth)
		p.b.Close(tree.List, mark)
	case p.accept('{'):
		p.pairs('}', depth)
		p.b.Close(tree.Object, mark)
	case c == '&', c == '^', c == '@': // a StringName, or a NodePath
		p.At++
		p.string()
	case c == '"':
		p.string()
	default:
		p.named(depth)
	}
	if p.Err == nil {
		p.values++
		p.b.Span(start, p.At)
	}
}

func (p *literalParser) items(closer byte, depth int) (n int) {
	for more := true; more && p.next() != closer; more = p.accept(',') {
		p.value(depth + 1)
		n++
	}
	p.expect(closer)
	return n
}

func (p *literalParser) pairs(closer byte, depth int) {
	for more := true; more && p.next() != closer; more = p.accept(',') {
		mark := p.b.Mark()
		p.value(depth + 1)
		p.expect(':')
		if p.Err == nil {
			p.members++
		}
		p.value(depth + 1)
		p.b.PairOrDrop(mark)
	}
	p.expect(closer)
}

// named reads what starts with a word.
func (p *literalParser) named(depth int) {
	start := p.At
	word := p.word()
	switch kind, ok := wordKind(word); {
	case p.Left() == 0 && depth > 0:
		p.stuck()
	case ok && kind == tree.Null:
		p.b.Null()
	case ok:
		p.b.Text(kind, word)
	case len(word) > 0 && lex.IsLetter(word[0]) && p.Left() > 0 && (p.Data[p.At] == '(' || p.Data[p.At] == '['):
		p.constructor(start, depth)
	default:
		p.Fail(decode.ErrSyntax)
	}
}

func wordKind(word []byte) (tree.Kind, bool) {
	switch string(word) {
	case "true", "false":
		return tree.Bool, true
	case "null", "nil":
		return tree.Null, true
	case "inf", "-inf", "-inf.0", "inf_neg", "nan": // each release has its own negative infinity
		return tree.Number, true
	}
	if lex.IsNonFinite(word) {
		return tree.Number, true
	}
	const digits = "0123456789"
	unsigned := bytes.TrimPrefix(word, []byte("-"))
	rest := bytes.TrimLeft(bytes.TrimPrefix(bytes.TrimLeft(unsigned, digits), []byte(".")), digits)
	if mantissa := len(unsigned) - len(rest); mantissa == 0 || mantissa == 1 && unsigned[0] == '.' {
		return tree.String, false
	}
	if len(rest) > 1 && rest[0]|0x20 == 'e' {
		rest = rest[1:]
		if len(rest) > 1 && (rest[0] == '-' || rest[0] == '+') {
			rest = rest[1:]
		}
		rest = bytes.TrimLeft(rest, digits)
	}
	return tree.Number, len(rest) == 0
}

// aliases are the constructors that share another's shape.
var aliases = map[string]string{
	"Vector2i": "Vector2", "Vector3i": "Vector3", "Vector4i": "Vector4", "Rect2i": "Rect2",
	"Quat": "Quaternion", "Transform": "Transform3D",
}

// constructor reads the arguments of the name that began at start.
func (p *literalParser) constructor(start, depth int) {
	name, mark := string(p.Data[start:p.At]), p.b.Mark()
	if (name == "Array" || name == "Dictionary") && p.accept('[') { // the types of its elements
		types, _, _ := bytes.Cut(p.Data[p.At:], []byte("]"))
		p.At += len(types)
		p.expect(']')
	}
	p.expect('(')
	if alias, ok := aliases[name]; ok {
		name = alias
	}
	element, packed := strings.CutSuffix(strings.TrimPrefix(strings.TrimPrefix(name, "Packed"), "Pool"), "Array")
	switch shape, shaped := godot.Shapes[element]; {
	case p.Err != nil:
		return
	case name == "Array", name == "Dictionary", name == "NodePath", name == "StringName":
		p.value(depth + 1)
		p.expect(')')
	case name == "Object":
		p.next()
		from := p.At
		godot.AddClass(p.b, p.word())
		p.b.Span(from, p.At)
		p.accept(',')
		p.pairs(')', depth)
		p.b.Close(tree.Object, mark)
	case packed || shaped:
		p.numbers(shape, packed, depth)
		if element == "Byte" {
			listToBytes(p.b.Last())
		}
	default:
		p.reference(start, depth)
		return
	}
	p.constructors++
}

// numbers reads a math type or a packed array. A count that does not fit the shape gives a plain list.
func (p *literalParser) numbers(shape godot.Shape, packed bool, depth int) {
	mark, before := p.b.Mark(), p.values
	n := p.items(')', depth)
	fits := p.Err == nil && p.values-before == n && (n == shape.Size() || packed && n%shape.Size() == 0)
	if fits {
		shape.Arrange(p.b, mark)
	}
	if packed || !fits {
		p.b.Close(tree.List, mark)
	}
}

// reference shows ExtResource("1") and its like as text.
func (p *literalParser) reference(start, depth int) {
	b := p.b
	p.b = nil
	p.items(')', depth)
	p.b = b
	if p.Err == nil {
		p.b.Text(tree.String, p.Data[start:p.At])
	}
}

// listToBytes turns a byte array's list into Bytes. Since Godot 4.3 it may hold one string of Base64 instead.
func listToBytes(list *tree.Node) {
	if list == nil {
		return
	}
	var data []byte
	for _, item := range list.Children {
		if item.Kind == tree.String {
			decoded, err := base64.StdEncoding.DecodeString(item.Text)
			data = append(data, decoded...)
			if err != nil {
				return
			}
			continue
		}
		v, err := strconv.ParseUint(item.Text, 10, 8)
		data = append(data, byte(v))
		if err != nil {
			return
		}
	}
	*list = tree.Node{Kind: tree.Bytes, Text: string(data)}
}

// string fails at an escape that Godot does not write, which is how a plain INI file's C:\Games shows itself.
func (p *literalParser) string() {
	p.expect('"')
	var out []byte
	for p.Err == nil {
		n := bytes.IndexAny(p.Data[p.At:], "\"\\\r")
		if n < 0 {
			p.At = len(p.Data)
			p.stuck()
			return
		}
		run, c := p.Take(int64(n)), p.U8()
		if p.b != nil {
			out = append(out, run...)
		}
		r := rune(c)
		switch {
		case c == '"':
			p.b.Text(tree.String, out)
			return
		case c == '\\':
			r = p.escape()
		case p.Left() > 0 && p.Data[p.At] == '\n':
			continue
		}
		if p.b != nil {
			out = utf8.AppendRune(out, r)
		}
	}
}

func (p *literalParser) escape() rune {
	c := p.U8()
	if i := strings.IndexByte(`"\'?abfnrtv`, c); i >= 0 {
		return rune("\"\\'?\a\b\f\n\r\t\v"[i])
	}
	if c == 'U' {
		return p.hex(6)
	}
	if c != 'u' {
		p.Fail(decode.ErrSyntax)
	}
	r := p.hex(4)
	if utf16.IsSurrogate(r) && bytes.HasPrefix(p.Data[p.At:], []byte(`\u`)) {
		p.At += 2
		return utf16.DecodeRune(r, p.hex(4))
	}
	return r
}

func (p *literalParser) hex(digits int64) rune {
	v, err := strconv.ParseUint(string(p.Take(digits)), 16, 31)
	if err != nil {
		p.Fail(decode.ErrSyntax)
	}
	return rune(v)
}
