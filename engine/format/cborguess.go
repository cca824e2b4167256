package format

import (
	"errors"
	"math"
	"slices"
	"unicode/utf8"

	"savescope/engine/tree"
)

// packed is a walk over CBOR or MessagePack. Neither needs a signature, and both take nearly any byte as the
// start of a value, so the walk weighs how much of what it meets is what a program would write.
type packed struct {
	cursor
	b      *builder
	weight int  // in the format's favour: roughly, the bits of luck that random bytes would need
	keys   int  // map keys that are readable text
	odd    int  // values that programs seldom write
	word   bool // the last value was readable text
	branch bool // the last value was a map or an array
}

// What a value adds to the weight.
const (
	packedCommon = 1 // many bytes spell such a value
	packedLikely = 3
	packedRare   = 6 // one byte in 256 starts it
	packedOdd    = -8

	packedEnough = 8  // for a payload that parses to its exact end
	packedAmple  = 64 // for one with few keys that has other bytes after its end, such as a longer save's tail
)

func (p *packed) weigh(weight int) {
	p.weight, p.word, p.branch = p.weight+weight, false, false
	if weight == packedOdd {
		p.odd++
	}
}

// weighInteger takes a magnitude, and how many bytes spell it with its head.
func (p *packed) weighInteger(size uint64, length int) {
	switch {
	case length > 2 && size>>(8*(length-1)-4) == 0:
		p.weigh(packedRare)
	case length > 1, size > 0 && size < 16:
		p.weigh(packedLikely)
	default:
		p.weigh(packedCommon)
	}
}

func (p *packed) float(v float64, bits int) {
	if size := math.Abs(v); size == 0 || size > 1e-6 && size < 1e12 {
		p.weigh(packedRare)
	} else {
		p.weigh(0)
	}
	p.b.float(v, bits)
}

func (p *packed) blob(data []byte) {
	p.weigh(packedCommon)
	p.b.text(tree.Bytes, data)
}

func (p *packed) string(data []byte) {
	if !utf8.Valid(data) {
		p.weigh(packedOdd)
		p.b.text(tree.Bytes, data)
		return
	}
	if slices.ContainsFunc(data, func(c byte) bool { return c < ' ' && c != '\t' && c != '\n' && c != '\r' }) {
		p.weigh(0)
	} else {
		p.weigh(packedLikely + len(data))
		p.word = len(data) > 0
	}
	p.b.text(tree.String, data)
}

// element reads one value of an array. The value function leaves one value, or after an error at most one.
func (p *packed) element(value func()) {
	mark := p.b.mark()
	p.branch = false
	if value(); p.err != nil && !p.branch {
		p.b.drop(mark)
	}
}

// member reads one key of a map, and its value.
func (p *packed) member(value func()) {
	mark := p.b.mark()
	if value(); p.err != nil {
		p.b.drop(mark)
		return
	}
	if p.word {
		p.keys, p.weight = p.keys+1, p.weight+packedLikely
	} else if p.branch {
		p.weigh(packedOdd)
	}
	if p.element(value); p.b.mark() != mark+2 {
		p.b.drop(mark)
		return
	}
	p.b.pair()
}

func (p *packed) close(kind tree.Kind, mark int) {
	p.weigh(packedCommon)
	p.branch = true
	p.b.close(kind, mark)
}

func (p *packed) whole() bool { return p.err == nil && p.left() == 0 }

// convincing reports whether a walk that did not end with its payload still shows the format.
func (p *packed) convincing() bool {
	return p.keys >= 3 && p.odd*4 <= p.keys || p.err == nil && p.odd == 0 && p.weight >= packedAmple
}

// yields reports whether the walk in the other format is the one to believe.
func (p *packed) yields(other func() *packed) bool {
	switch {
	case p.whole():
		return other().outweighs(p)
	case p.convincing():
		rival := other()
		return rival.convincing() && rival.weight > p.weight
	}
	return false
}

// outweighs reports whether this walk explains a payload better than one in the other format, which reached the
// exact end. A file that is cut in one format can happen to be complete in the other.
func (p *packed) outweighs(other *packed) bool {
	return (p.whole() || errors.Is(p.err, errEarlyEnd)) && p.weight > other.weight
}

// guess is the reading of a payload with no signature. It is never Broken.
func (p *packed) guess(format string) (reading, bool) {
	switch {
	case p.whole():
		return reading{proof: Whole}, p.weight >= packedEnough
	case !p.convincing():
		return reading{}, false
	}
	return packedEnd(format, &p.cursor, p.b).doubted(), true
}

// packedEnd is the reading of a binary payload that is surely of a format, once its one value has been read.
// Zeros after the end prove nothing: they are also values, with which a half-written file may have been completed.
func packedEnd(format string, c *cursor, b *builder) reading {
	if c.err != nil || c.left() == 0 {
		return stopped(format, c.err, c.at, len(c.data))
	}
	packedTrailing(b, c.data[c.at:])
	return followed(format, Unparsed, c.at)
}

// packedTrailing shows what follows the root as one more of its children, so that no path changes.
func packedTrailing(b *builder, rest []byte) {
	root := b.last()
	if root == nil {
		return
	}
	if !root.Branch() {
		b.close(tree.List, 0)
		packedTrailing(b, rest)
		return
	}
	trailing := tree.Node{Kind: tree.Bytes, Text: string(rest)}
	if root.Kind == tree.Object {
		trailing.Key = "$trailing"
	}
	root.Children = append(root.Children, trailing)
}
