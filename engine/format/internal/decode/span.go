package decode

import (
	"cmp"
	"errors"
	"slices"
	"unsafe"

	"savescope/engine/tree"
)

// Span is the bytes that hold one value. In a binary format they are a range of the payload. In a text format they are
// a range of the payload's text, after any byte order mark and UTF-16 have been taken off.
//
// A number, a string, a boolean or a run of bytes has a span, unless the reader made it up, as it does a "$ref", or
// the payload has it in several places. Whether a null, an object or a list has one is up to its format.
type Span struct {
	From, To int
	// Form is a reader's note to its own format's writer on how the value is stored. It is 0 for most formats.
	Form uint8
}

// Recorder collects spans beside a tree. A node has only the number of its span, so a reader may move or copy nodes
// as it likes. Every method of a nil Recorder does nothing.
type Recorder struct {
	spans []Span

	trail   tree.Trail // the way to the only value that is wanted
	partial bool       // only the value at the end of trail is wanted
	pruned  bool       // the reader has left out what is off the trail
}

// RecordSpans asks the reader for the spans of all values.
func (b *Builder) RecordSpans() { b.spans = &Recorder{} }

// Recorder returns nil unless spans were asked for.
func (b *Builder) Recorder() *Recorder {
	if b == nil {
		return nil
	}
	return b.spans
}

// Span says where the value that was added last is.
func (b *Builder) Span(from, to int) {
	const spanSize = 2 * int(unsafe.Sizeof(Span{})) // with the spare room of their table
	if b != nil && b.spans != nil {
		b.budget.credit -= spanSize
		b.spans.Set(b.Last(), Span{From: from, To: to})
	}
}

// Set says where a value is. The node may be nil.
func (r *Recorder) Set(n *tree.Node, span Span) {
	if r != nil && n != nil {
		r.spans = append(r.spans, span)
		n.SpanID = uint32(len(r.spans))
	}
}

// Of returns the span of a node in the recorded tree.
func (r *Recorder) Of(n *tree.Node) (span Span, ok bool) {
	if r == nil || n.SpanID == 0 {
		return Span{}, false
	}
	return r.spans[n.SpanID-1], true
}

// Partial reports whether only one value is wanted, so that a reader may call Skips.
func (r *Recorder) Partial() bool { return r != nil && r.partial }

// Skips reports whether the child at an index, of a value that has so many parents, is off the way to the wanted value.
// It is for a reader whose tree has the payload's own order. A reader that asks must ask for every child,
// and must add none that is skipped. It then builds one node for each level, whatever the size of the payload.
func (r *Recorder) Skips(parents, index int) bool {
	if !r.Partial() {
		return false
	}
	r.pruned = true
	return parents >= len(r.trail) || r.trail[parents] != index
}

// Len returns how many spans have been recorded.
func (r *Recorder) Len() int {
	if r == nil {
		return 0
	}
	return len(r.spans)
}

// Translate changes the offsets of all but the first n spans. It is for values that were read from a decoded copy of
// some of the payload. The function is given the offsets in rising order.
func (r *Recorder) Translate(n int, translate func(offset int) int) {
	var offsets []*int
	for i := n; i < r.Len(); i++ {
		offsets = append(offsets, &r.spans[i].From, &r.spans[i].To)
	}
	slices.SortFunc(offsets, func(a, b *int) int { return cmp.Compare(*a, *b) })
	for _, offset := range offsets {
		*offset = translate(*offset)
	}
}

// Record reads a payload into a tree, with the spans of all its values. Its memory is outside the budget.
func Record(read Reader, payload []byte) (*tree.Node, *Recorder, error) {
	b := NewUnbudgeted()
	b.RecordSpans()
	read(payload, b)
	root, err := b.Root()
	return root, b.spans, err
}

var errNoSpan = errors.New("the save has no bytes of its own for that value")

// Location is what a second reading of a payload has found out about one value of its tree.
type Location struct {
	Reading Reading // of the whole payload
	Span    Span
	Err     error // why the value has no Span
	IsRoot  bool  // the value is the whole tree
	// Embeddings is the number of strings that the value lies inside, as JSON in a string does.
	Embeddings int
}

// Locate finds the span of the value at the end of a trail through the payload's tree.
// Its memory is outside the budget, so the payload must have been opened within it.
func Locate(read Reader, payload []byte, trail tree.Trail) Location {
	b := NewUnbudgeted()
	b.spans = &Recorder{trail: trail, partial: true}
	at := Location{IsRoot: len(trail) == 0, Err: errNoSpan}
	at.Reading, _ = read(payload, b)
	n, err := b.Root()
	if n == nil {
		at.Err = cmp.Or(err, errNoSpan)
		return at
	}
	for _, index := range trail {
		if b.spans.pruned {
			index = 0
		}
		if index >= len(n.Children) {
			return at
		}
		if n.Embedded {
			at.Embeddings++
		}
		n = &n.Children[index]
	}
	if span, ok := b.spans.Of(n); ok {
		at.Span, at.Err = span, nil
	}
	return at
}

// Writer returns the text that takes the place of a value's span, to give that value other content.
// old is the value in the payload's tree, and value is what the user typed. It fails if at.Err is set.
type Writer func(payload []byte, at Location, old *tree.Node, value string) (string, error)
