package format

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"

	"github.com/fxamacker/cbor/v2"

	"savescope/engine/tree"
)

// cborMagic is the tag that says "this is CBOR".
const cborMagic = "\xd9\xd9\xf7"

// The major types, from the top three bits of an item's first byte.
const (
	cborUnsigned = iota
	cborNegative
	cborBytes
	cborText
	cborArray
	cborMap
	cborTag
	cborSimple
)

const (
	cborIndefinite = 31 // in the low five bits
	cborBreak      = 0xff
)

func readCBOR(payload []byte, b *builder) (reading, bool) {
	if bytes.HasPrefix(payload, []byte(cborMagic)) {
		p := walkCBOR(payload, b)
		return packedEnd("CBOR", &p.cursor, b), true
	}
	if !startsCBOR(payload) {
		return reading{}, false
	}
	p := walkCBOR(payload, b)
	if startsMessagePack(payload) && p.yields(func() *packed { return walkMessagePack(payload, nil) }) {
		return reading{}, false
	}
	return p.guess("CBOR")
}

// startsCBOR reports whether a payload starts as a map or an array with something in it.
func startsCBOR(payload []byte) bool {
	return len(payload) > 1 && (payload[0]>>5 == cborArray || payload[0]>>5 == cborMap) && payload[0]&31 != 0
}

// cborWalker reads items with a cursor. The library has no tokens: its maps lose the order of keys, and
// descending through RawMessage would check each byte again at every level.
type cborWalker struct{ packed }

func walkCBOR(payload []byte, b *builder) *packed {
	p := &cborWalker{packed{cursor: cursor{data: payload, order: binary.BigEndian}, b: b}}
	p.element(func() { p.item(0) })
	return &p.packed
}

// head reads an item's major type, the low bits beside it, and the number that they stand for.
func (p *cborWalker) head() (major, low byte, n uint64) {
	first := p.u8()
	switch major, low = first>>5, first&31; {
	case low < 24:
		n = uint64(low)
	case low == 24:
		n = uint64(p.u8())
	case low == 25:
		n = uint64(p.u16())
	case low == 26:
		n = uint64(p.u32())
	case low == 27:
		n = p.u64()
	case low != cborIndefinite || major < cborBytes || major > cborMap:
		p.fail(errSyntax)
	}
	return major, low, n
}

func (p *cborWalker) item(depth int) {
	if depth > tree.MaxDepth {
		p.fail(errTooDeep)
	}
	start := p.at
	major, low, n := p.head()
	if p.err != nil {
		return
	}
	switch major {
	case cborUnsigned:
		p.weighInteger(n, p.at-start)
		p.b.uint(n)
	case cborNegative:
		if p.weighInteger(n, p.at-start); n <= math.MaxInt64 {
			p.b.int(-1 - int64(n))
		} else {
			p.bignum(p.data[start+1:p.at], true)
		}
	case cborBytes:
		p.blob(p.content(major, low, n))
	case cborText:
		p.string(p.content(major, low, n))
	case cborArray, cborMap:
		p.container(major, low, n, depth)
	case cborTag:
		p.tagged(n, depth)
	default:
		p.simple(low, n, p.data[start:p.at])
	}
}

// more reports whether an item of indefinite length goes on, and steps over its end.
func (p *cborWalker) more() bool {
	if p.left() > 0 && p.data[p.at] == cborBreak && p.err == nil {
		p.at++
		return false
	}
	return p.err == nil
}

// content reads a string of either type, whose head has been read.
func (p *cborWalker) content(major, low byte, n uint64) []byte {
	if low != cborIndefinite {
		return p.take(int64(min(n, math.MaxInt64)))
	}
	var joined []byte
	for p.more() {
		kind, low, n := p.head()
		if kind != major || low == cborIndefinite {
			p.fail(errSyntax)
		}
		joined = append(joined, p.take(int64(min(n, math.MaxInt64)))...)
	}
	return joined
}

func (p *cborWalker) container(major, low byte, n uint64, depth int) {
	mark, kind, value := p.b.mark(), tree.List, func() { p.item(depth + 1) }
	if major == cborMap {
		kind = tree.Object
	}
	for i := uint64(0); i < n && p.err == nil || low == cborIndefinite && p.more(); i++ {
		if kind == tree.Object {
			p.member(value)
		} else {
			p.element(value)
		}
	}
	p.close(kind, mark)
}

func (p *cborWalker) tagged(tag uint64, depth int) {
	const (
		dateText, dateSeconds, bigPositive, bigNegative = 0, 1, 2, 3
		uri, uuid, set, selfDescribed                   = 32, 37, 258, 55799
	)
	switch tag {
	case dateText, dateSeconds, uri, uuid, set, selfDescribed: // the content says it all
		p.item(depth + 1)
		return
	case bigPositive, bigNegative:
		if p.left() > 0 && p.data[p.at]>>5 == cborBytes {
			p.weigh(packedRare)
			p.bignum(p.content(p.head()), tag == bigNegative)
			return
		}
	}
	mark := p.b.mark()
	p.b.uint(tag)
	p.b.name("$tag")
	if p.element(func() { p.item(depth + 1) }); p.b.mark() == mark+2 {
		p.b.name("value")
	}
	p.close(tree.Object, mark)
}

func (p *cborWalker) bignum(magnitude []byte, negative bool) {
	const longest = 1024 // finding the digits takes more than linear time
	if p.b == nil || len(magnitude) > longest {
		p.b.text(tree.Bytes, magnitude)
		return
	}
	n := new(big.Int).SetBytes(magnitude)
	if negative {
		n.Not(n)
	}
	p.b.leaf(tree.Number, n.String())
}

func (p *cborWalker) simple(low byte, n uint64, item []byte) {
	const no, yes, null, undefined, nextByte, half, single, double = 20, 21, 22, 23, 24, 25, 26, 27
	switch low {
	case no, yes:
		p.weigh(packedRare)
		p.b.bool(low == yes)
	case null, undefined:
		p.weigh(packedRare)
		p.b.null()
	case half:
		p.weigh(packedLikely)
		if p.b != nil {
			var v float64
			p.fail(cbor.Unmarshal(item, &v))
			p.b.float(v, 32)
		}
	case single:
		p.float(float64(math.Float32frombits(uint32(n))), 32)
	case double:
		p.float(math.Float64frombits(n), 64)
	default:
		if low == nextByte && n < 32 {
			p.fail(errSyntax)
		}
		p.weigh(packedOdd)
		p.b.text(tree.Bytes, item)
	}
}
