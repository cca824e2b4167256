// Package cborfmt reads and edits CBOR. It knows nothing of layers, and of MessagePack only what its caller gives it.
package cborfmt

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"

	"github.com/fxamacker/cbor/v2"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/packed"
	"savescope/engine/tree"
)

// magic is the tag that says "this is CBOR".
const magic = "\xd9\xd9\xf7"

// The major types, from the top three bits of an item's first byte.
const (
	majorUnsigned = iota
	majorNegative
	majorBytes
	majorText
	majorArray
	majorMap
	majorTag
	majorSimple
)

// The tags that the tree does not show.
const (
	dateText, dateSeconds, bigPositive, bigNegative = 0, 1, 2, 3
	uri, uuid, set, selfDescribed                   = 32, 37, 258, 55799
)

// The low bits of the values of majorSimple.
const no, yes, null, undefined, nextByte, half, single, double = 20, 21, 22, 23, 24, 25, 26, 27

const (
	indefinite = 31 // in the low five bits
	breakCode  = 0xff
)

// Grammar returns what another format with no signature needs to tell itself from CBOR.
func Grammar() packed.Grammar { return packed.Grammar{Name: "CBOR", Starts: starts, Walk: walk} }

// Reader returns the reader of CBOR. It turns down a payload with no signature that the rival format explains better.
func Reader(rival packed.Grammar) decode.Reader {
	own := Grammar()
	return func(payload []byte, b *decode.Builder) (decode.Reading, bool) {
		if bytes.HasPrefix(payload, []byte(magic)) {
			return decode.End(own.Name, &walk(payload, b).Cursor, b), true
		}
		return own.Guess(payload, b, rival)
	}
}

// starts reports whether a payload starts as a map or an array with something in it.
func starts(payload []byte) bool {
	return len(payload) > 1 && (payload[0]>>5 == majorArray || payload[0]>>5 == majorMap) && payload[0]&31 != 0
}

// walker reads items with a cursor. The library has no tokens: its maps lose the order of keys, and
// descending through RawMessage would check each byte again at every level.
type walker struct{ packed.Walk }

func walk(payload []byte, b *decode.Builder) *packed.Walk {
	p := &walker{packed.Walk{Cursor: decode.Cursor{Data: payload, Order: binary.BigEndian}, B: b}}
	p.Element(func() { p.item(0) })
	return &p.Walk
}

// head reads an item's major type, the low bits beside it, and the number that they stand for.
func (p *walker) head() (major, low byte, n uint64) {
	first := p.U8()
	major, low = first>>5, first&31
	switch {
	case low < 24:
		n = uint64(low)
	case low == 24:
		n = uint64(p.U8())
	case low == 25:
		n = uint64(p.U16())
	case low == 26:
		n = uint64(p.U32())
	case low == 27:
		n = p.U64()
	case low != indefinite || major < majorBytes || major > majorMap:
		p.Fail(decode.ErrSyntax)
	}
	return major, low, n
}

func (p *walker) item(depth int) {
	if depth > tree.MaxDepth {
		p.Fail(decode.ErrTooDeep)
	}
	start := p.At
	major, low, n := p.head()
	if p.Err != nil {
		return
	}
	switch major {
	case majorUnsigned:
		p.WeighInteger(n, p.At-start)
		p.B.Uint(n)
	case majorNegative:
		p.WeighInteger(n, p.At-start)
		if n <= math.MaxInt64 {
			p.B.Int(-1 - int64(n))
		} else {
			p.bignum(p.Data[start+1:p.At], true)
		}
	case majorBytes:
		p.Blob(p.content(major, low, n))
	case majorText:
		p.String(p.content(major, low, n))
	case majorArray, majorMap:
		p.container(major, low, n, depth)
	case majorTag:
		p.tagged(n, start, depth)
		return
	default:
		p.simple(low, n, p.Data[start:p.At])
	}
	p.B.Span(start, p.At)
}

// more reports whether an item of indefinite length goes on, and steps over its end.
func (p *walker) more() bool {
	if p.Left() > 0 && p.Data[p.At] == breakCode && p.Err == nil {
		p.At++
		return false
	}
	return p.Err == nil
}

// content reads a string of either type, whose head has been read.
func (p *walker) content(major, low byte, n uint64) []byte {
	if low != indefinite {
		return p.Take(int64(min(n, math.MaxInt64)))
	}
	var joined []byte
	for p.more() {
		kind, low, n := p.head()
		if kind != major || low == indefinite {
			p.Fail(decode.ErrSyntax)
		}
		joined = append(joined, p.Take(int64(min(n, math.MaxInt64)))...)
	}
	return joined
}

func (p *walker) container(major, low byte, n uint64, depth int) {
	first := p.At
	mark, kind, value := p.B.Mark(), tree.List, func() { p.item(depth + 1) }
	if major == majorMap {
		kind = tree.Object
	}
	for i := uint64(0); i < n && p.Err == nil || low == indefinite && p.more(); i++ {
		if kind == tree.Object {
			p.Member(value)
		} else {
			p.Element(value)
		}
	}
	p.Close(kind, mark)
	p.B.Inner(first, p.At)
}

// tagged reads the content of a tag, whose head runs from start to the cursor.
func (p *walker) tagged(tag uint64, start, depth int) {
	switch tag {
	case dateText, dateSeconds, uri, uuid, set, selfDescribed: // the content says it all
		p.item(depth + 1)
		return
	case bigPositive, bigNegative:
		if p.Left() > 0 && p.Data[p.At]>>5 == majorBytes {
			p.Weigh(packed.Rare)
			p.bignum(p.content(p.head()), tag == bigNegative)
			p.B.Span(start, p.At)
			return
		}
	}
	mark := p.B.Mark()
	p.B.Uint(tag)
	p.B.SpanAs(start, p.At, packed.Part)
	p.B.Name("$tag")
	p.Element(func() { p.item(depth + 1) })
	if p.B.Mark() == mark+2 {
		p.B.Name("value")
	}
	p.Close(tree.Object, mark)
	p.B.SpanAs(start, p.At, packed.Wrapper)
}

func (p *walker) bignum(magnitude []byte, negative bool) {
	const longest = 1024 // finding the digits takes more than linear time
	if p.B == nil || len(magnitude) > longest {
		p.B.Text(tree.Bytes, magnitude)
		return
	}
	n := new(big.Int).SetBytes(magnitude)
	if negative {
		n.Not(n)
	}
	p.B.Leaf(tree.Number, n.String())
}

func (p *walker) simple(low byte, n uint64, item []byte) {
	switch low {
	case no, yes:
		p.Weigh(packed.Rare)
		p.B.Bool(low == yes)
	case null, undefined:
		p.Weigh(packed.Rare)
		p.B.Null()
	case half:
		p.Weigh(packed.Likely)
		if p.B != nil {
			var v float64
			p.Fail(cbor.Unmarshal(item, &v))
			p.B.Float(v, 32)
		}
	case single:
		p.Float(float64(math.Float32frombits(uint32(n))), 32)
	case double:
		p.Float(math.Float64frombits(n), 64)
	default:
		if low == nextByte && n < 32 {
			p.Fail(decode.ErrSyntax)
		}
		p.Weigh(packed.Odd)
		p.B.Text(tree.Bytes, item)
	}
}
