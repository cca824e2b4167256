// Package nbtfmt reads and edits Minecraft's NBT. It knows nothing of layers or of other formats.
package nbtfmt

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/Tnze/go-mc/nbt"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// Read reads Java's big-endian form, and Bedrock's little-endian one with or without the header of its level.dat.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	const header = 8 // a small version, and the length of the rest
	if len(payload) > header && payload[header] == nbt.TagCompound && binary.LittleEndian.Uint32(payload) < 256 {
		if r, claimed := walk(decode.Cursor{Data: payload, At: header, Order: binary.LittleEndian}, b); claimed {
			b.Length(decode.Number{At: 4, Width: 4}, header, cmp.Or(r.At, len(payload)))
			return r, true
		}
	}
	if len(payload) == 0 || payload[0] != nbt.TagCompound {
		return decode.Reading{}, false
	}
	if r, claimed := walk(decode.Cursor{Data: payload, Order: binary.BigEndian}, b); claimed {
		return r, true
	}
	return walk(decode.Cursor{Data: payload, Order: binary.LittleEndian}, b)
}

// bedrock is the Note of a root that is little-endian. The Form of each value is its tag.
const bedrock = 1

// walker reads tags with a cursor. The library allocates whatever a length states, and nests without a bound.
type walker struct {
	decode.Cursor
	b     *decode.Builder
	names int // of members, that are readable text
	odd   int // names that are not
}

// walk leaves nothing in the builder unless it claims the payload. One byte is all the signature that
// there is, and it also starts protocol buffers and text, so the names have to convince.
func walk(c decode.Cursor, b *decode.Builder) (decode.Reading, bool) {
	const longestRoot, convincing = 255, 3
	p := walker{Cursor: c, b: b}
	p.U8()
	length := p.U16()
	if length > longestRoot {
		return decode.Reading{}, false
	}
	root := p.Take(int64(length))
	if len(root) > 0 {
		if !isReadable(root) {
			return decode.Reading{}, false
		}
		p.string(root)
		b.SpanAs(p.At-len(root)-2, p.At, nbt.TagString) // with its length
		b.Name("$root")
	}
	p.members(0, 0)
	if p.Order == binary.LittleEndian {
		b.Note(bedrock)
	}
	whole := p.Err == nil && p.Left() == 0
	if whole && p.names > 0 || p.names >= convincing && p.odd*4 <= p.names {
		return decode.End("NBT", &p.Cursor, b), true
	}
	b.Drop(0)
	return decode.Reading{}, false
}

func isReadable(name []byte) bool {
	return !slices.ContainsFunc(name, func(c byte) bool { return c < ' ' }) && utf8.Valid(toUTF8(name))
}

// members reads a compound, and closes it with everything since a mark.
func (p *walker) members(mark, depth int) {
	first := p.At
	for tag := p.U8(); tag != nbt.TagEnd; tag = p.U8() {
		start := p.At - 1
		if tag > nbt.TagLongArray {
			p.Fail(decode.ErrSyntax)
		}
		name := p.name()
		if p.Err != nil {
			break
		}
		if len(name) > 0 && isReadable(name) {
			p.names++
		} else {
			p.odd++
		}
		if p.value(tag, depth+1) && p.b != nil {
			p.b.Name(string(toUTF8(name)))
			p.b.Member(start, p.At)
		}
	}
	p.b.Close(tree.Object, mark)
	p.branch(nbt.TagCompound, first, first)
}

// branch says where the compound or list is that was added last, and where its first child is.
func (p *walker) branch(tag byte, start, first int) {
	if p.b.Editing() {
		p.b.SpanAs(start, p.At, tag)
		p.b.Inner(first, p.At)
	}
}

// name reads a member's name. One that runs past the end is a cut only if what there is of it could be a name.
func (p *walker) name() []byte {
	length := int(p.U16())
	if length > p.Left() && slices.ContainsFunc(p.Data[p.At:], func(c byte) bool { return c < ' ' }) {
		p.Fail(decode.ErrSyntax)
	}
	return p.Take(int64(length))
}

// value reports whether it left a value: of one that is cut, only a compound or a list is kept.
func (p *walker) value(tag byte, depth int) bool {
	if depth > tree.MaxDepth {
		p.Fail(decode.ErrTooDeep)
		return false
	}
	start, mark := p.At, p.b.Mark()
	switch tag {
	case nbt.TagByte:
		p.b.Int(int64(int8(p.U8())))
	case nbt.TagShort:
		p.b.Int(int64(int16(p.U16())))
	case nbt.TagInt:
		p.b.Int(int64(int32(p.U32())))
	case nbt.TagLong:
		p.b.Int(int64(p.U64()))
	case nbt.TagFloat:
		p.b.Float(float64(math.Float32frombits(p.U32())), 32)
	case nbt.TagDouble:
		p.b.Float(math.Float64frombits(p.U64()), 64)
	case nbt.TagByteArray:
		p.b.Text(tree.Bytes, p.Take(int64(int32(p.U32()))))
	case nbt.TagString:
		p.string(p.Take(int64(p.U16())))
	case nbt.TagList:
		p.list(p.U8(), depth)
		p.branch(tag, start, start+1+4)
		return true
	case nbt.TagIntArray, nbt.TagLongArray:
		p.list(elementOf(tag), depth)
		p.branch(tag, start, start+4)
		return true
	case nbt.TagCompound:
		p.members(mark, depth)
		return true
	default:
		p.Fail(decode.ErrSyntax)
	}
	if p.Err != nil {
		p.b.Drop(mark)
		return false
	}
	p.b.SpanAs(start, p.At, tag)
	return true
}

// elementOf returns the tag of the numbers in an array of ints or longs.
func elementOf(array byte) byte {
	if array == nbt.TagIntArray {
		return nbt.TagInt
	}
	return nbt.TagLong
}

// list takes a negative length as an empty list, as the format allows.
func (p *walker) list(tag byte, depth int) {
	mark := p.b.Mark()
	for n := int32(p.U32()); n > 0 && p.Err == nil; n-- {
		start := p.At
		if p.value(tag, depth+1) {
			p.b.Member(start, p.At)
		}
	}
	p.b.Close(tree.List, mark)
}

func (p *walker) string(data []byte) {
	if p.b == nil {
		return
	}
	if decoded := toUTF8(data); utf8.Valid(decoded) {
		p.b.Text(tree.String, decoded)
	} else {
		p.b.Text(tree.Bytes, data)
	}
}

// toUTF8 undoes Java's modified UTF-8, which spells NUL in two bytes and each half of a surrogate pair in three.
// Bedrock's plain UTF-8 passes through.
func toUTF8(data []byte) []byte {
	if utf8.Valid(data) {
		return data
	}
	half := func(at []byte) rune {
		if len(at) < 3 || at[0] != 0xed || at[1]&0xc0 != 0x80 || at[2]&0xc0 != 0x80 {
			return 0
		}
		return 0xd000 | rune(at[1]&0x3f)<<6 | rune(at[2]&0x3f)
	}
	out := make([]byte, 0, len(data))
	for len(data) > 0 {
		switch r := utf16.DecodeRune(half(data), half(data[min(3, len(data)):])); {
		case r != utf8.RuneError:
			out, data = utf8.AppendRune(out, r), data[6:]
		case bytes.HasPrefix(data, []byte{0xc0, 0x80}):
			out, data = append(out, 0), data[2:]
		default:
			out, data = append(out, data[0]), data[1:]
		}
	}
	return out
}
