package decode

import (
	"unsafe"

	"savescope/engine/tree"
)

// Range is a stretch of a payload, counted as a Span is. The zero value is none.
type Range struct{ From, To int }

// Layout is what lies around a value. It is recorded only for an edit, and every field may be left out.
type Layout struct {
	// Member is what has to go for the parent to be without the value: also its key and its tag, but no comma.
	Member Range
	// Inner is where the children of an object or a list are: between its brackets, or after its count.
	Inner Range
	// Lengths count bytes in the value or around it, innermost first. An edit at or below the value corrects them.
	Lengths []Length
	// Note is a reader's own, for its editor: an offset, or an index in a table.
	Note int
}

// Coding is a way to store a Number.
type Coding uint8

// The codings.
const (
	LittleEndian Coding = iota
	BigEndian
	Varint // seven bits a byte, the lowest first; it may come to need another width
	Hex    // as text, padded with zeros
)

// Number is a count that the payload stores.
type Number struct {
	At, Width int // in bytes
	Coding    Coding
}

// Length is a Number that grows and shrinks with a Range. An offset in a table is a Length of all before its target.
type Length struct {
	Number
	Of Range
}

// Editing reports whether layouts are wanted, for a reader that would have work to find them.
func (b *Builder) Editing() bool { return b != nil && b.spans != nil && b.spans.editing }

// Member says what has to go with the value that was added last.
func (b *Builder) Member(from, to int) {
	if b.Editing() {
		b.spans.Amend(b.Last()).Member = Range{from, to}
	}
}

// Inner says where the children of the value that was added last are.
func (b *Builder) Inner(from, to int) {
	if b.Editing() {
		b.spans.Amend(b.Last()).Inner = Range{from, to}
	}
}

// Length says that a number counts some bytes in or around the value that was added last.
func (b *Builder) Length(number Number, from, to int) {
	if b.Editing() {
		b.budget.credit -= 2 * int(unsafe.Sizeof(Length{}))
		layout := b.spans.Amend(b.Last())
		layout.Lengths = append(layout.Lengths, Length{number, Range{from, to}})
	}
}

// Note keeps a number with the value that was added last.
func (b *Builder) Note(note int) {
	if b.Editing() {
		b.spans.Amend(b.Last()).Note = note
	}
}

// Amend returns a node's Layout for a reader to fill in. If none is wanted, or the node is nil, that is thrown away.
func (r *Recorder) Amend(n *tree.Node) *Layout {
	if r == nil || !r.editing || n == nil {
		return new(Layout)
	}
	if n.SpanID == 0 {
		r.Set(n, noSpan)
	}
	if r.layouts[n.SpanID-1] == nil {
		r.budget.credit -= int(unsafe.Sizeof(Layout{}))
		r.layouts[n.SpanID-1] = new(Layout)
	}
	return r.layouts[n.SpanID-1]
}

// Layout returns what was recorded of a node.
func (r *Recorder) Layout(n *tree.Node) Layout {
	if layout := r.layoutOf(n); layout != nil {
		return *layout
	}
	return Layout{}
}

func (r *Recorder) layoutOf(n *tree.Node) *Layout {
	if r == nil || !r.editing || n.SpanID == 0 {
		return nil
	}
	return r.layouts[n.SpanID-1]
}

func (l *Layout) appendOffsets(offsets []*int) []*int {
	for _, r := range []*Range{&l.Member, &l.Inner} {
		if *r != (Range{}) {
			offsets = append(offsets, &r.From, &r.To)
		}
	}
	return offsets
}
