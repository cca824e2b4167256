package reg

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/tree"
)

// The forms of a span.
const (
	formKey     = iota // a registry key, with its values
	formPath           // the path of the first one
	formDeleted        // -
	formQuoted         // "text"
	formDword          // 32 bits with no sign
	formQword          // 64 bits with no sign
	formHexText        // text as hex bytes, with a final zero
	formLines          // several of those, and one more zero
	formBytes
	formInt    // Unity's: a dword with a sign
	formFloat  // Unity's: a double, under the type of a dword
	formString // Unity's: UTF-8 and a final zero, under the type of bytes
)

// The registry's types.
const (
	typeText   = 1
	typeExpand = 2
	typeBytes  = 3
	typeDword  = 4
	typeLines  = 7
	typeQword  = 11
)

var hexBytes = lex.ByteSet("0123456789abcdefABCDEF")

// value adds what follows an equals sign, and returns its form.
func (p *parser) value(isPref bool) uint8 {
	switch {
	case p.accept("-"):
		p.b.Null()
		return formDeleted
	case p.has(`"`):
		if text := p.quoted(); p.Err == nil {
			p.b.Leaf(tree.String, text)
		}
		return formQuoted
	case p.has("d"):
		p.expect("dword:")
		return p.dword(uint32(p.hexNumber(32)), isPref)
	}
	kind := p.hexType()
	data := p.hexData()
	if p.Err != nil || p.b == nil {
		return formBytes
	}
	return p.typed(kind, data, isPref)
}

func (p *parser) hexType() uint64 {
	kind := uint64(typeBytes)
	p.expect("hex")
	if p.accept("(") {
		kind = p.hexNumber(32)
		p.expect(")")
	}
	p.expect(":")
	return kind
}

func (p *parser) hexNumber(bits int) uint64 {
	digits := p.Take(int64(min(lex.SkipBytes(p.Data, p.At, &hexBytes)-p.At, bits/4)))
	n, err := strconv.ParseUint(string(digits), 16, bits)
	if err != nil {
		p.stuck()
	}
	return n
}

// hexData reads bytes with commas between them, over any number of lines. It keeps them only for a tree.
func (p *parser) hexData() (data []byte) {
	p.continuation()
	for more := p.Left() > 0 && hexBytes[p.Data[p.At]]; more && p.Err == nil; {
		c := p.hexNumber(8)
		if p.b != nil {
			data = append(data, byte(c))
		}
		more = p.accept(",")
		if more {
			p.continuation()
			more = p.Left() == 0 || hexBytes[p.Data[p.At]] // a line may end with a comma
		}
	}
	return data
}

func (p *parser) continuation() {
	for p.blanks(); p.accept(`\`); p.blanks() {
		p.endLine()
		if p.At = lex.SkipSpace(p.Data, p.At); p.Left() == 0 {
			p.stuck()
		}
	}
}

func (p *parser) dword(n uint32, isPref bool) uint8 {
	switch {
	case p.Err != nil:
	case isPref:
		p.b.Int(int64(int32(n)))
		return formInt
	default:
		p.b.Uint(uint64(n))
	}
	return formDword
}

// typed adds hex bytes as what their type says, or as they are if they do not fit that.
func (p *parser) typed(kind uint64, data []byte, isPref bool) uint8 {
	text, terminated := bytes.CutSuffix(data, []byte{0})
	switch {
	case kind == typeDword && len(data) == 4:
		return p.dword(binary.LittleEndian.Uint32(data), isPref)
	case kind == typeDword && len(data) == 8:
		p.float(math.Float64frombits(binary.LittleEndian.Uint64(data)))
		return formFloat
	case kind == typeQword && len(data) == 8:
		p.b.Uint(binary.LittleEndian.Uint64(data))
		return formQword
	case kind == typeBytes && isPref && terminated && utf8.Valid(text) && !bytes.Contains(text, []byte{0}):
		p.b.Text(tree.String, text)
		return formString
	case kind == typeText, kind == typeExpand:
		if s, ok := strings.CutSuffix(p.hexText(data), "\x00"); ok && !strings.Contains(s, "\x00") {
			p.b.Leaf(tree.String, s)
			return formHexText
		}
	case kind == typeLines:
		if s, ok := strings.CutSuffix(p.hexText(data), "\x00\x00"); ok && !strings.Contains(s, "\n") {
			p.b.Leaf(tree.String, strings.ReplaceAll(s, "\x00", "\n"))
			return formLines
		}
	}
	p.b.Text(tree.Bytes, data)
	return formBytes
}

// float adds a double as the float of 32 bits that Unity made it from, so that 0.1 shows as it does on other systems.
func (p *parser) float(v float64) {
	if float64(float32(v)) == v {
		p.b.Leaf(tree.Number, decode.FormatFloat(v, 32))
	} else {
		p.b.Float(v, 64)
	}
}

// hexText returns nothing for bytes that are no text.
func (d dialect) hexText(data []byte) string {
	if d.old {
		return lex.FromWestern(data)
	}
	if len(data)%2 != 0 {
		return ""
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(data[2*i:])
	}
	text := string(utf16.Decode(units))
	if strings.ContainsRune(text, utf8.RuneError) {
		return ""
	}
	return text
}
