// Package packed tells CBOR and MessagePack from each other and from bytes that are neither, and has what their editors
// share. It knows the grammar of neither, and may not import them.
package packed

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// Grammar is one of the two formats.
type Grammar struct {
	Name   string // as messages give it
	Starts func(payload []byte) bool
	Walk   func(payload []byte, b *decode.Builder) *Walk
}

// Guess reads a payload that has no signature, unless the rival format explains it better.
func (g Grammar) Guess(payload []byte, b *decode.Builder, rival Grammar) (decode.Reading, bool) {
	if !g.Starts(payload) {
		return decode.Reading{}, false
	}
	p := g.Walk(payload, b)
	if rival.Starts(payload) && p.losesTo(rival) {
		return decode.Reading{}, false
	}
	return p.reading(g.Name)
}

// Walk is one pass over CBOR or MessagePack. Neither needs a signature, and both take nearly any byte as the
// start of a value, so the walk weighs how much of what it meets is what a program would write.
type Walk struct {
	decode.Cursor
	B      *decode.Builder
	weight int  // in the format's favour: roughly, the bits of luck that random bytes would need
	keys   int  // map keys that are readable text
	odd    int  // values that programs seldom write
	word   bool // the last value was readable text
	branch bool // the last value was a map or an array
}

// What a value adds to the weight.
const (
	Common = 1 // many bytes spell such a value
	Likely = 3
	Rare   = 6 // one byte in 256 starts it
	Odd    = -8

	enough = 8  // for a payload that parses to its exact end
	ample  = 64 // for one with few keys that has other bytes after its end, such as a longer save's tail
)

// Weigh counts one value towards the weight.
func (p *Walk) Weigh(weight int) {
	p.weight, p.word, p.branch = p.weight+weight, false, false
	if weight == Odd {
		p.odd++
	}
}

// WeighInteger takes a magnitude, and how many bytes spell it with its head.
func (p *Walk) WeighInteger(size uint64, length int) {
	switch {
	case length > 2 && size>>(8*(length-1)-4) == 0:
		p.Weigh(Rare)
	case length > 1, size > 0 && size < 16:
		p.Weigh(Likely)
	default:
		p.Weigh(Common)
	}
}

// Float weighs and adds a float.
func (p *Walk) Float(v float64, bits int) {
	if size := math.Abs(v); size == 0 || size > 1e-6 && size < 1e12 {
		p.Weigh(Rare)
	} else {
		p.Weigh(0)
	}
	p.B.Float(v, bits)
}

// Blob weighs and adds bytes.
func (p *Walk) Blob(data []byte) {
	p.Weigh(Common)
	p.B.Text(tree.Bytes, data)
}

// String weighs and adds a string. One that is not UTF-8 becomes Bytes.
func (p *Walk) String(data []byte) {
	if !utf8.Valid(data) {
		p.Weigh(Odd)
		p.B.Text(tree.Bytes, data)
		return
	}
	if slices.ContainsFunc(data, isControl) {
		p.Weigh(0)
	} else {
		p.Weigh(Likely + len(data))
		p.word = len(data) > 0
	}
	p.B.Text(tree.String, data)
}

// Element reads one value of an array. The value function leaves one value, or after an error at most one.
// The value's Note is where it starts, with any tags that the tree does not show.
func (p *Walk) Element(value func()) {
	mark, start := p.B.Mark(), p.At
	p.branch = false
	value()
	if p.Err != nil && !p.branch {
		p.B.Drop(mark)
	} else if p.B.Mark() > mark {
		p.B.Member(start, p.At)
		p.B.Note(start)
	}
}

// Member reads one key of a map, and its value.
func (p *Walk) Member(value func()) {
	mark, start := p.B.Mark(), p.At
	value()
	if p.Err != nil {
		p.B.Drop(mark)
		return
	}
	if p.word {
		p.keys, p.weight = p.keys+1, p.weight+Likely
	} else if p.branch {
		p.Weigh(Odd)
	}
	p.Element(value)
	if p.B.Mark() != mark+2 {
		p.B.Drop(mark)
		return
	}
	p.B.Pair()
	p.B.Member(start, p.At)
}

// Close weighs a map or an array, and closes it over the values since a mark.
func (p *Walk) Close(kind tree.Kind, mark int) {
	p.Weigh(Common)
	p.branch = true
	p.B.Close(kind, mark)
}

func (p *Walk) whole() bool { return p.Err == nil && p.Left() == 0 }

// convincing reports whether a walk that did not end with its payload still shows the format.
func (p *Walk) convincing() bool {
	return p.keys >= 3 && p.odd*4 <= p.keys || p.Err == nil && p.odd == 0 && p.weight >= ample
}

// losesTo reports whether the walk in the other format is the one to believe.
func (p *Walk) losesTo(rival Grammar) bool {
	switch {
	case p.whole():
		return rival.Walk(p.Data, nil).outweighs(p)
	case p.convincing():
		other := rival.Walk(p.Data, nil)
		return other.convincing() && other.weight > p.weight
	}
	return false
}

// outweighs reports whether this walk explains a payload better than one in the other format, which reached the exact
// end. A file that is cut in one format can happen to be complete in the other, but hardly with keys and
// long texts.
func (p *Walk) outweighs(other *Walk) bool {
	mayBeCut := errors.Is(p.Err, decode.ErrEarlyEnd) && (other.keys == 0 || other.odd > 0 || other.weight < ample/2)
	return (p.whole() || mayBeCut) && p.weight > other.weight
}

// startsWithText reports whether a payload starts with a text after its length in seven bits a byte, as .NET writes it.
// The first byte of such a length also starts a map or an array, and CBOR takes small letters for heads of strings.
func startsWithText(payload []byte) bool {
	length, width := binary.Uvarint(payload)
	if width <= 0 || length > uint64(len(payload)-width) {
		return false
	}
	text := payload[width : width+int(length)]
	return !slices.ContainsFunc(text, isControl) && utf8.Valid(text)
}

func isControl(c byte) bool { return c < ' ' && c != '\t' && c != '\n' && c != '\r' }

// reading is the outcome of a payload with no signature. It is never Broken.
func (p *Walk) reading(format string) (decode.Reading, bool) {
	switch {
	case p.whole():
		return decode.Reading{Proof: decode.Whole}, p.weight >= enough
	case !p.convincing(), startsWithText(p.Data):
		return decode.Reading{}, false
	}
	return decode.End(format, &p.Cursor, p.B).Doubted(), true
}
