package format

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/Tnze/go-mc/nbt"

	"savescope/engine/tree"
)

// readNBT reads Java's big-endian form, and Bedrock's little-endian one with or without the header of its level.dat.
func readNBT(payload []byte, b *builder) (reading, bool) {
	const header = 8 // a small version, and the length of the rest
	if len(payload) > header && payload[header] == nbt.TagCompound && binary.LittleEndian.Uint32(payload) < 256 {
		if r, claimed := walkNBT(cursor{data: payload, at: header, order: binary.LittleEndian}, b); claimed {
			return r, true
		}
	}
	if len(payload) == 0 || payload[0] != nbt.TagCompound {
		return reading{}, false
	}
	if r, claimed := walkNBT(cursor{data: payload, order: binary.BigEndian}, b); claimed {
		return r, true
	}
	return walkNBT(cursor{data: payload, order: binary.LittleEndian}, b)
}

// nbtWalker reads tags with a cursor. The library allocates whatever a length states, and nests without a bound.
type nbtWalker struct {
	cursor
	b     *builder
	names int // of members, that are readable text
	odd   int // names that are not
}

// walkNBT leaves nothing in the builder unless it claims the payload. One byte is all the signature that
// there is, and it also starts protocol buffers and text, so the names have to convince.
func walkNBT(c cursor, b *builder) (reading, bool) {
	const longestRoot, convincing = 255, 3
	p := nbtWalker{cursor: c, b: b}
	p.u8()
	length := p.u16()
	if length > longestRoot {
		return reading{}, false
	}
	root := p.take(int64(length))
	if len(root) > 0 {
		if !nbtReadable(root) {
			return reading{}, false
		}
		p.string(root)
		b.name("$root")
	}
	p.members(0, 0)
	if whole := p.err == nil && p.left() == 0; whole && p.names > 0 || p.names >= convincing && p.odd*4 <= p.names {
		return packedEnd("NBT", &p.cursor, b), true
	}
	b.drop(0)
	return reading{}, false
}

func nbtReadable(name []byte) bool {
	return !slices.ContainsFunc(name, func(c byte) bool { return c < ' ' }) && utf8.Valid(nbtUTF8(name))
}

// members reads a compound, and closes it with everything since a mark.
func (p *nbtWalker) members(mark, depth int) {
	for tag := p.u8(); tag != nbt.TagEnd; tag = p.u8() {
		if tag > nbt.TagLongArray {
			p.fail(errSyntax)
		}
		name := p.name()
		if p.err != nil {
			break
		}
		if len(name) > 0 && nbtReadable(name) {
			p.names++
		} else {
			p.odd++
		}
		if p.value(tag, depth+1) && p.b != nil {
			p.b.name(string(nbtUTF8(name)))
		}
	}
	p.b.close(tree.Object, mark)
}

// name reads a member's name. One that runs past the end is a cut only if what there is of it could be a name.
func (p *nbtWalker) name() []byte {
	length := int(p.u16())
	if length > p.left() && slices.ContainsFunc(p.data[p.at:], func(c byte) bool { return c < ' ' }) {
		p.fail(errSyntax)
	}
	return p.take(int64(length))
}

// value reports whether it left a value: of one that is cut, only a compound or a list is kept.
func (p *nbtWalker) value(tag byte, depth int) bool {
	if depth > tree.MaxDepth {
		p.fail(errTooDeep)
		return false
	}
	mark := p.b.mark()
	switch tag {
	case nbt.TagByte:
		p.b.int(int64(int8(p.u8())))
	case nbt.TagShort:
		p.b.int(int64(int16(p.u16())))
	case nbt.TagInt:
		p.b.int(int64(int32(p.u32())))
	case nbt.TagLong:
		p.b.int(int64(p.u64()))
	case nbt.TagFloat:
		p.b.float(float64(math.Float32frombits(p.u32())), 32)
	case nbt.TagDouble:
		p.b.float(math.Float64frombits(p.u64()), 64)
	case nbt.TagByteArray:
		p.b.text(tree.Bytes, p.take(int64(int32(p.u32()))))
	case nbt.TagString:
		p.string(p.take(int64(p.u16())))
	case nbt.TagList:
		p.list(p.u8(), depth)
		return true
	case nbt.TagIntArray:
		p.list(nbt.TagInt, depth)
		return true
	case nbt.TagLongArray:
		p.list(nbt.TagLong, depth)
		return true
	case nbt.TagCompound:
		p.members(mark, depth)
		return true
	default:
		p.fail(errSyntax)
	}
	if p.err != nil {
		p.b.drop(mark)
	}
	return p.err == nil
}

// list takes a negative length as an empty list, as the format allows.
func (p *nbtWalker) list(tag byte, depth int) {
	mark := p.b.mark()
	for n := int32(p.u32()); n > 0 && p.err == nil; n-- {
		p.value(tag, depth+1)
	}
	p.b.close(tree.List, mark)
}

func (p *nbtWalker) string(data []byte) {
	if p.b == nil {
		return
	}
	if decoded := nbtUTF8(data); utf8.Valid(decoded) {
		p.b.text(tree.String, decoded)
	} else {
		p.b.text(tree.Bytes, data)
	}
}

// nbtUTF8 undoes Java's modified UTF-8, which spells NUL in two bytes and each half of a surrogate pair in three.
// Bedrock's plain UTF-8 passes through.
func nbtUTF8(data []byte) []byte {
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
