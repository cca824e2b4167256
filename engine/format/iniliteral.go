package format

import (
	"bytes"
	"encoding/base64"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"savescope/engine/tree"
)

// iniLiteral reads values as Godot writes them in text. After an error, only containers are left in the builder.
type iniLiteral struct {
	cursor
	b *builder

	values       int // how many were read
	members      int // how many keys of dictionaries were
	constructors int // how many of Godot's own were
	comments     int // how many were passed over
}

func (p *iniLiteral) stuck() {
	if p.left() == 0 {
		p.fail(errEarlyEnd)
	}
	p.fail(errSyntax)
}

// next skips white space and comments, and returns the next byte: 0 at the end, or after an error.
func (p *iniLiteral) next() byte {
	for p.err == nil && p.left() > 0 {
		switch c := p.data[p.at]; c {
		case ' ', '\t', '\r', '\n':
			p.at++
		case ';':
			p.comments++
			p.at += len(iniLine(p.data[p.at:]))
		default:
			return c
		}
	}
	return 0
}

func (p *iniLiteral) accept(c byte) bool {
	if p.next() != c {
		return false
	}
	p.at++
	return true
}

func (p *iniLiteral) expect(c byte) {
	if !p.accept(c) {
		p.stuck()
	}
}

// word takes a name or a number.
func (p *iniLiteral) word() []byte {
	if length, _ := nonFinite(p.data[p.at:]); length > 0 {
		return p.take(int64(length))
	}
	start := p.at
	for ; p.left() > 0; p.at++ {
		if c := p.data[p.at]; !luaLetter(c) && !luaDigit(c) && c != '.' && c != '-' && c != '+' {
			break
		}
	}
	return p.data[start:p.at]
}

func (p *iniLiteral) value(depth int) {
	if depth >= tree.MaxDepth {
		p.fail(errTooDeep)
	}
	switch c, mark := p.next(), p.b.mark(); {
	case p.err != nil:
	case p.accept('['):
		p.items(']', depth)
		p.b.close(tree.List, mark)
	case p.accept('{'):
		p.pairs('}', depth)
		p.b.close(tree.Object, mark)
	case c == '&', c == '^', c == '@': // a StringName, or a NodePath
		p.at++
		p.string()
	case c == '"':
		p.string()
	default:
		p.named(depth)
	}
	if p.err == nil {
		p.values++
	}
}

func (p *iniLiteral) items(closer byte, depth int) (n int) {
	for more := true; more && p.next() != closer; more = p.accept(',') {
		p.value(depth + 1)
		n++
	}
	p.expect(closer)
	return n
}

func (p *iniLiteral) pairs(closer byte, depth int) {
	for more := true; more && p.next() != closer; more = p.accept(',') {
		mark := p.b.mark()
		p.value(depth + 1)
		if p.expect(':'); p.err == nil {
			p.members++
		}
		p.value(depth + 1)
		variantPair(p.b, mark)
	}
	p.expect(closer)
}

// named reads what starts with a word.
func (p *iniLiteral) named(depth int) {
	start := p.at
	word := p.word()
	switch kind, ok := iniWordKind(word); {
	case p.left() == 0 && depth > 0:
		p.stuck()
	case ok && kind == tree.Null:
		p.b.null()
	case ok:
		p.b.text(kind, word)
	case len(word) > 0 && luaLetter(word[0]) && p.left() > 0 && (p.data[p.at] == '(' || p.data[p.at] == '['):
		p.constructor(start, depth)
	default:
		p.fail(errSyntax)
	}
}

func iniWordKind(word []byte) (tree.Kind, bool) {
	switch string(word) {
	case "true", "false":
		return tree.Bool, true
	case "null", "nil":
		return tree.Null, true
	case "inf", "-inf", "-inf.0", "inf_neg", "nan": // each release has its own negative infinity
		return tree.Number, true
	}
	if isNonFinite(word) {
		return tree.Number, true
	}
	const digits = "0123456789"
	unsigned := bytes.TrimPrefix(word, []byte("-"))
	rest := bytes.TrimLeft(bytes.TrimPrefix(bytes.TrimLeft(unsigned, digits), []byte(".")), digits)
	if mantissa := len(unsigned) - len(rest); mantissa == 0 || mantissa == 1 && unsigned[0] == '.' {
		return tree.String, false
	}
	if len(rest) > 1 && rest[0]|0x20 == 'e' {
		if rest = rest[1:]; len(rest) > 1 && (rest[0] == '-' || rest[0] == '+') {
			rest = rest[1:]
		}
		rest = bytes.TrimLeft(rest, digits)
	}
	return tree.Number, len(rest) == 0
}

// iniAliases are the constructors that share another's shape.
var iniAliases = map[string]string{
	"Vector2i": "Vector2", "Vector3i": "Vector3", "Vector4i": "Vector4", "Rect2i": "Rect2",
	"Quat": "Quaternion", "Transform": "Transform3D",
}

// constructor reads the arguments of the name that began at start.
func (p *iniLiteral) constructor(start, depth int) {
	name, mark := string(p.data[start:p.at]), p.b.mark()
	if (name == "Array" || name == "Dictionary") && p.accept('[') { // the types of its elements
		types, _, _ := bytes.Cut(p.data[p.at:], []byte("]"))
		p.at += len(types)
		p.expect(']')
	}
	p.expect('(')
	if alias, ok := iniAliases[name]; ok {
		name = alias
	}
	element, packed := strings.CutSuffix(strings.TrimPrefix(strings.TrimPrefix(name, "Packed"), "Pool"), "Array")
	switch shape, shaped := variantShapes[element]; {
	case p.err != nil:
		return
	case name == "Array", name == "Dictionary", name == "NodePath", name == "StringName":
		p.value(depth + 1)
		p.expect(')')
	case name == "Object":
		p.next()
		variantClass(p.b, p.word())
		p.accept(',')
		p.pairs(')', depth)
		p.b.close(tree.Object, mark)
	case packed || shaped:
		p.numbers(shape, packed, depth)
		if element == "Byte" {
			iniBytes(p.b.last())
		}
	default:
		p.reference(start, depth)
		return
	}
	p.constructors++
}

// numbers reads a math type or a packed array. A count that does not fit the shape gives a plain list.
func (p *iniLiteral) numbers(shape variantShape, packed bool, depth int) {
	mark, before := p.b.mark(), p.values
	n := p.items(')', depth)
	fits := p.err == nil && p.values-before == n && (n == shape.size() || packed && n%shape.size() == 0)
	if fits {
		shape.arrange(p.b, mark)
	}
	if packed || !fits {
		p.b.close(tree.List, mark)
	}
}

// reference shows ExtResource("1") and its like as text.
func (p *iniLiteral) reference(start, depth int) {
	b := p.b
	p.b = nil
	p.items(')', depth)
	if p.b = b; p.err == nil {
		p.b.text(tree.String, p.data[start:p.at])
	}
}

// iniBytes turns a byte array's list into Bytes. Since Godot 4.3 it may hold one string of Base64 instead.
func iniBytes(list *tree.Node) {
	if list == nil {
		return
	}
	var data []byte
	for _, item := range list.Children {
		if item.Kind == tree.String {
			decoded, err := base64.StdEncoding.DecodeString(item.Text)
			if data = append(data, decoded...); err != nil {
				return
			}
			continue
		}
		v, err := strconv.ParseUint(item.Text, 10, 8)
		if data = append(data, byte(v)); err != nil {
			return
		}
	}
	*list = tree.Node{Kind: tree.Bytes, Text: string(data)}
}

// string fails at an escape that Godot does not write, which is how a plain INI file's C:\Games shows itself.
func (p *iniLiteral) string() {
	p.expect('"')
	var out []byte
	for p.err == nil {
		n := bytes.IndexAny(p.data[p.at:], "\"\\\r")
		if n < 0 {
			p.at = len(p.data)
			p.stuck()
			return
		}
		run, c := p.take(int64(n)), p.u8()
		if p.b != nil {
			out = append(out, run...)
		}
		r := rune(c)
		switch {
		case c == '"':
			p.b.text(tree.String, out)
			return
		case c == '\\':
			r = p.escape()
		case p.left() > 0 && p.data[p.at] == '\n':
			continue
		}
		if p.b != nil {
			out = utf8.AppendRune(out, r)
		}
	}
}

func (p *iniLiteral) escape() rune {
	c := p.u8()
	if i := strings.IndexByte(`"\'?abfnrtv`, c); i >= 0 {
		return rune("\"\\'?\a\b\f\n\r\t\v"[i])
	}
	if c == 'U' {
		return p.hex(6)
	}
	if c != 'u' {
		p.fail(errSyntax)
	}
	r := p.hex(4)
	if utf16.IsSurrogate(r) && bytes.HasPrefix(p.data[p.at:], []byte(`\u`)) {
		p.at += 2
		return utf16.DecodeRune(r, p.hex(4))
	}
	return r
}

func (p *iniLiteral) hex(digits int64) rune {
	v, err := strconv.ParseUint(string(p.take(digits)), 16, 31)
	if err != nil {
		p.fail(errSyntax)
	}
	return rune(v)
}
