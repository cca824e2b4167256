package plist

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

const (
	signature   = "bplist00"
	trailerSize = 32
	binaryName  = "the property list"

	secondsBefore2001 = 978307200 // from 1970; dates count from 2001
)

// An object's first byte has one of these in its high half. The low half is a size.
const (
	markSimple  = 0x00
	markInteger = 0x10
	markReal    = 0x20
	markDate    = 0x30
	markData    = 0x40
	markASCII   = 0x50
	markUTF16   = 0x60
	markUID     = 0x80
	markArray   = 0xa0
	markSet     = 0xc0
	markDict    = 0xd0

	simpleFalse, simpleTrue = 0x08, 0x09
	longCount               = 0x0f // the count follows, as an integer
)

var errExpands = errors.New("its shared values would make it too large")

// trailer is the end of the file, which says where the table of the objects' offsets is.
type trailer struct {
	offsetSize, refSize int
	count, top, tableAt uint64
}

// trailerAt reads the trailer that ends at an offset, and reports whether its table lies right before it.
func trailerAt(payload []byte, end int) (t trailer, fits bool) {
	raw := payload[end-trailerSize : end]
	t = trailer{
		int(raw[6]), int(raw[7]),
		binary.BigEndian.Uint64(raw[8:]), binary.BigEndian.Uint64(raw[16:]), binary.BigEndian.Uint64(raw[24:]),
	}
	room := uint64(end - trailerSize)
	return t, t.offsetSize >= 1 && t.offsetSize <= 8 && t.refSize >= 1 && t.refSize <= 8 && t.top < t.count &&
		t.count <= room && t.tableAt <= room && t.tableAt+t.count*uint64(t.offsetSize) == room
}

type binaryParser struct {
	decode.Cursor // over the objects
	trailer
	table []byte
	b     *decode.Builder
	text  string // the objects again, when building, for the tree's strings to share

	// An object may be shown many times, so these bound the tree by the size of the payload.
	valuesLeft, bytesLeft int
}

// ReadBinary reads a binary property list.
func ReadBinary(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	if !bytes.HasPrefix(payload, []byte(signature)) {
		return decode.Reading{}, false
	}
	for end := len(payload); end > len(signature)+trailerSize; end-- {
		if t, fits := trailerAt(payload, end); fits {
			return readObjects(payload, t, end, b), true
		}
	}
	return decode.Stopped(binaryName, decode.ErrEarlyEnd, len(payload), len(payload)), true
}

func readObjects(payload []byte, t trailer, end int, b *decode.Builder) decode.Reading {
	const spareValues, spareBytes, mostRepeats = 1 << 16, 1 << 20, 64
	p := binaryParser{
		Cursor:  decode.Cursor{Data: payload[:t.tableAt], Order: binary.BigEndian},
		trailer: t, table: payload[t.tableAt : end-trailerSize], b: b,
		valuesLeft: 2*len(payload) + spareValues, bytesLeft: mostRepeats*len(payload) + spareBytes,
	}
	if b != nil {
		p.text = string(p.Data)
	}
	p.object(t.top, 0)
	if p.Early() { // the file has its end, so an object is wrong
		p.Err = decode.ErrSyntax
	}
	if p.Err != nil {
		b.Drop(0)
		return decode.Stopped(binaryName, p.Err, p.At, len(payload))
	}
	return decode.End(binaryName, &decode.Cursor{Data: payload, At: end}, b)
}

func unsigned(data []byte) (n uint64) {
	for _, c := range data {
		n = n<<8 | uint64(c)
	}
	return n
}

// seek moves to an object.
func (p *binaryParser) seek(ref uint64) {
	p.valuesLeft--
	if p.valuesLeft < 0 || p.bytesLeft < 0 {
		p.Fail(errExpands)
	}
	if ref >= p.count {
		p.Fail(decode.ErrSyntax)
	}
	if p.Err != nil {
		return
	}
	offset := unsigned(p.table[int(ref)*p.offsetSize:][:p.offsetSize])
	if offset < uint64(len(signature)) || offset >= uint64(len(p.Data)) {
		p.Fail(decode.ErrSyntax)
		return
	}
	p.At = int(offset)
}

// items takes the content of an object whose first byte gives a count of items of some size.
func (p *binaryParser) items(first uint8, size int) []byte {
	count := uint64(first & 0x0f)
	if count == longCount {
		marker := p.U8()
		if marker&0xfc != markInteger {
			p.Fail(decode.ErrSyntax)
		}
		count = unsigned(p.Take(1 << (marker & 3)))
	}
	content := p.Take(int64(p.Count(int64(count), size) * size))
	p.bytesLeft -= len(content)
	return content
}

// object adds a value. Its span is the object's own bytes, which other values may share.
func (p *binaryParser) object(ref uint64, depth int) {
	if depth >= tree.MaxDepth { // as it is in a list that holds itself
		p.Fail(decode.ErrTooDeep)
	}
	p.seek(ref)
	start := p.At
	first := p.U8()
	if p.Err != nil {
		return
	}
	var form uint8
	switch first & 0xf0 {
	case markArray:
		form = formArray
		p.elements(p.items(first, p.refSize), depth)
	case markSet:
		form = formSet
		p.elements(p.items(first, p.refSize), depth)
	case markDict:
		form = formDict
		p.members(p.items(first, 2*p.refSize), depth)
	case markUID:
		form = formUID
		mark := p.b.Mark()
		p.b.Uint(unsigned(p.Take(int64(first&0x0f) + 1)))
		p.b.SpanAs(start, p.At, formUID)
		p.b.Name(uidKey)
		p.b.Close(tree.Object, mark)
	default:
		form = p.scalar(first)
	}
	p.b.SpanAs(start, p.At, form)
}

func (p *binaryParser) elements(refs []byte, depth int) {
	mark, end := p.b.Mark(), p.At
	for ; len(refs) > 0 && p.Err == nil; refs = refs[p.refSize:] {
		p.object(unsigned(refs[:p.refSize]), depth+1)
	}
	p.b.Close(tree.List, mark)
	p.At = end
}

// members reads a dict, which has all its keys before its values. The Member of each value is its key's object.
func (p *binaryParser) members(refs []byte, depth int) {
	mark, end, half := p.b.Mark(), p.At, len(refs)/2
	for at := 0; at < half && p.Err == nil; at += p.refSize {
		p.seek(unsigned(refs[at:][:p.refSize]))
		from := p.At
		key := p.string(p.U8())
		to := p.At
		p.object(unsigned(refs[half+at:][:p.refSize]), depth+1)
		p.b.Name(key)
		p.b.Member(from, to)
	}
	p.b.Close(tree.Object, mark)
	p.At = end
}

func (p *binaryParser) scalar(first uint8) uint8 {
	switch {
	case first == markSimple:
		p.b.Null()
		return formNull
	case first == simpleFalse, first == simpleTrue:
		p.b.Bool(first == simpleTrue)
		return formBool
	case first >= markInteger && first <= markInteger|4:
		p.integer(p.Take(1 << (first & 0x0f)))
		return formInteger
	case first == markReal|2:
		p.b.Float(float64(math.Float32frombits(p.U32())), 32)
		return formFloat
	case first == markReal|3:
		p.b.Float(math.Float64frombits(p.U64()), 64)
		return formReal
	case first == markDate|3:
		p.date(math.Float64frombits(p.U64()))
		return formDate
	case first&0xf0 == markData:
		p.b.Leaf(tree.Bytes, p.shared(p.items(first, 1)))
		return formData
	}
	p.b.Leaf(tree.String, p.string(first))
	return formString
}

// integer adds a number, which has a sign only from 8 bytes on.
func (p *binaryParser) integer(data []byte) {
	switch {
	case len(data) <= 8:
		p.b.Int(int64(unsigned(data)))
	case p.b != nil:
		n := big.NewInt(int64(unsigned(data[:8])))
		n.Lsh(n, 64).Add(n, new(big.Int).SetBytes(data[8:]))
		p.made(tree.Number, n.String())
	}
}

func (p *binaryParser) date(seconds float64) {
	const farthest = 2e11 // some thousands of years
	switch {
	case p.b == nil:
	case math.Abs(seconds) < farthest:
		whole, fraction := math.Modf(seconds)
		t := time.Unix(int64(whole)+secondsBefore2001, int64(fraction*1e9))
		p.made(tree.String, t.Round(time.Microsecond).UTC().Format(time.RFC3339Nano))
	default:
		p.made(tree.String, decode.FormatFloat(seconds, 64))
	}
}

// made adds a value whose text is no part of the payload.
func (p *binaryParser) made(kind tree.Kind, text string) {
	p.b.Budget().Spend(len(text))
	p.b.Leaf(kind, text)
}

// shared returns what has just been taken, as a part of the one copy.
func (p *binaryParser) shared(taken []byte) string {
	if p.b == nil {
		return ""
	}
	return p.text[p.At-len(taken) : p.At]
}

func (p *binaryParser) string(first uint8) string {
	if first&0xf0 == markASCII {
		return p.shared(p.items(first, 1))
	}
	if first&0xf0 != markUTF16 {
		p.Fail(decode.ErrSyntax)
	}
	data := p.items(first, 2)
	const copies = 4 // as UTF-8 it may be half as long again, and it is copied once
	if !p.b.Budget().Spend(copies * len(data)) {
		return ""
	}
	text := make([]byte, 0, len(data)*3/2)
	for ; len(data) > 0; data = data[2:] {
		r := rune(binary.BigEndian.Uint16(data))
		if utf16.IsSurrogate(r) && len(data) >= 4 {
			if pair := utf16.DecodeRune(r, rune(binary.BigEndian.Uint16(data[2:]))); pair != utf8.RuneError {
				r, data = pair, data[2:]
			}
		}
		text = utf8.AppendRune(text, r)
	}
	return string(text)
}
