package ini

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/godot"
	"savescope/engine/format/internal/lex"
	"savescope/engine/tree"
)

// literalParser reads values as Godot writes them in text. After an error, only containers are left in the builder.
type literalParser struct {
	decode.Cursor
	b *decode.Builder

	values       int  // how many were read
	members      int  // how many keys of dictionaries were read
	constructors int  // how many of Godot's own were read
	comments     int  // how many were passed over
	marked       bool // it has met something else that plain INI does not have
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
func (p *literalParser) addText(kind tree.Kind, from, to int, form uint8) {
	p.b.Text(kind, p.Data[from:to])
	p.b.SpanAs(from, to, form)
}

// pair makes a member of the key and the value since a mark, which start at an offset. It drops a key with no value.
func (p *literalParser) pair(mark, from int) (paired bool) {
	p.b.PairOrDrop(mark)
	if p.b.Mark() == mark {
		return false
	}
	p.b.Member(from, p.At)
	return true
}

// close makes a branch of the values since a mark. They lie between an offset and the bracket that was just read.
func (p *literalParser) close(kind tree.Kind, mark, inner int) {
	p.b.Close(kind, mark)
	p.b.Inner(inner, p.At-1)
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
		p.close(tree.List, mark, start+1)
	case p.accept('{'):
		p.pairs('}', depth)
		p.close(tree.Object, mark, start+1)
	case c == '&', c == '^', c == '@': // a StringName, or a NodePath
		p.constructors++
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
		p.b.Member(start, p.At)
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
		from, mark := p.At, p.b.Mark()
		p.value(depth + 1)
		p.expect(':')
		if p.Err == nil {
			p.members++
		}
		p.value(depth + 1)
		p.pair(mark, from)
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

// shapeOf takes a constructor's name apart. The element is what a packed array holds, or else the name itself.
func shapeOf(name string) (shape godot.Shape, element string, packed, shaped bool) {
	element, packed = strings.CutSuffix(strings.TrimPrefix(strings.TrimPrefix(name, "Packed"), "Pool"), "Array")
	shape, shaped = godot.Shapes[cmp.Or(aliases[element], element)]
	return shape, element, packed && element != "", shaped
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
	switch shape, element, packed, shaped := shapeOf(name); {
	case p.Err != nil:
		return
	case name == "Array", name == "Dictionary", name == "NodePath", name == "StringName":
		p.value(depth + 1)
		p.expect(')')
	case name == "Object":
		p.next()
		from := p.At
		godot.AddClass(p.b, p.word())
		p.b.SpanAs(from, p.At, formWord)
		p.accept(',')
		from = p.At
		p.pairs(')', depth)
		p.close(tree.Object, mark, from)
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
	inner, mark, before := p.At, p.b.Mark(), p.values
	n := p.items(')', depth)
	fits := p.Err == nil && p.values-before == n && (n == shape.Size() || packed && n%shape.Size() == 0)
	if fits {
		p.arrange(shape, mark)
	}
	if packed || !fits {
		p.close(tree.List, mark, inner)
	}
}

// arrange turns the numbers since a mark into values of a shape, each of which is a member with all its numbers.
func (p *literalParser) arrange(shape godot.Shape, mark int) {
	var members []decode.Range
	if p.b.Editing() && p.b.Last() != nil {
		for numbers := range slices.Chunk(p.b.Since(mark), shape.Size()) {
			first, last := p.b.Recorder().Layout(&numbers[0]), p.b.Recorder().Layout(&numbers[len(numbers)-1])
			members = append(members, decode.Range{From: first.Member.From, To: last.Member.To})
		}
	}
	shape.Arrange(p.b, mark)
	values := p.b.Since(mark)
	for i := range min(len(members), len(values)) {
		p.b.Recorder().Amend(&values[i]).Member = members[i]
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
