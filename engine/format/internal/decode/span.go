package decode

import (
	"cmp"
	"slices"
	"unsafe"

	"savescope/engine/tree"
)

// Span is the bytes that hold one value. In a binary format they are a range of the payload. In a text format they are
// a range of the payload's text, after any byte order mark and UTF-16 have been taken off.
//
// A number, a string, a boolean or a run of bytes has a span, unless the reader made it up, as it does a "$ref".
// Whether a null, an object or a list has one is up to its format.
type Span struct {
	From, To int
	// Form is a reader's note to its own format's editor on how the value is stored.
	Form uint8
}

// noSpan is what is recorded for a node that has only a Layout.
var noSpan = Span{From: -1}

// Recorder collects spans beside a tree. A node has only the number of its span, so a reader may move, copy or drop
// nodes as it likes. Every method of a nil Recorder does nothing.
type Recorder struct {
	spans   []Span
	layouts []*Layout // by the number of the span
	editing bool      // layouts are wanted
	budget  *Budget
}

// RecordSpans asks the reader for the spans of all values.
func (b *Builder) RecordSpans() { b.spans = &Recorder{budget: &b.budget} }

// RecordLayouts asks the reader for the spans, and for all else that an edit needs.
func (b *Builder) RecordLayouts() { b.spans = &Recorder{budget: &b.budget, editing: true} }

// Recorder returns nil unless spans were asked for.
func (b *Builder) Recorder() *Recorder {
	if b == nil {
		return nil
	}
	return b.spans
}

// Span says where the value that was added last is.
func (b *Builder) Span(from, to int) { b.SpanAs(from, to, 0) }

// SpanAs is Span with a Form.
func (b *Builder) SpanAs(from, to int, form uint8) {
	if b != nil && b.spans != nil {
		b.spans.Set(b.Last(), Span{From: from, To: to, Form: form})
	}
}

// Set says where a value is. The node may be nil. It keeps its Layout.
func (r *Recorder) Set(n *tree.Node, span Span) {
	const spanSize = 2 * int(unsafe.Sizeof(Span{})+unsafe.Sizeof(&Layout{})) // with the spare room of their tables
	if r == nil || n == nil {
		return
	}
	r.budget.credit -= spanSize
	if r.editing {
		r.layouts = append(r.layouts, r.layoutOf(n))
	}
	r.spans = append(r.spans, span)
	n.SpanID = uint32(len(r.spans))
}

// Of returns the span of a node in the recorded tree.
func (r *Recorder) Of(n *tree.Node) (span Span, ok bool) {
	if r == nil || n.SpanID == 0 || r.spans[n.SpanID-1] == noSpan {
		return Span{}, false
	}
	return r.spans[n.SpanID-1], true
}

// Len returns how many spans have been recorded.
func (r *Recorder) Len() int {
	if r == nil {
		return 0
	}
	return len(r.spans)
}

// Translate changes the offsets of all but the first n spans, and of their Member and Inner. It is for values that
// were read from a decoded copy of some of the payload. The function is given the offsets in rising order.
func (r *Recorder) Translate(n int, translate func(offset int) int) {
	var offsets []*int
	for i := n; i < r.Len(); i++ {
		if r.spans[i] != noSpan {
			offsets = append(offsets, &r.spans[i].From, &r.spans[i].To)
		}
		if r.editing && r.layouts[i] != nil {
			offsets = r.layouts[i].appendOffsets(offsets)
		}
	}
	slices.SortFunc(offsets, func(a, b *int) int { return cmp.Compare(*a, *b) })
	done := map[*int]bool{} // two spans may share a Layout
	for _, offset := range offsets {
		if !done[offset] {
			*offset = translate(*offset)
		}
		done[offset] = true
	}
}

// Record reads a payload into a tree, with the spans and layouts of all its values. Its memory is outside the budget.
func Record(read Reader, payload []byte) (*tree.Node, *Recorder, error) {
	b := NewUnbudgeted()
	b.RecordLayouts()
	read(payload, b)
	root, err := b.Root()
	return root, b.spans, err
}
