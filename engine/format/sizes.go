package format

import (
	"cmp"
	"slices"

	"savescope/engine/layer"
	"savescope/engine/layer/textenc"
	"savescope/engine/tree"
)

// Measure is Open that also records where the values are, for Sizes.
func Measure(data []byte, opts layer.Options) Document {
	return openWith(opener{spans: true}, data, opts)
}

// Sizer says how many bytes of a payload the values of its tree take. The bytes between two values, such as a key or
// a tag, count for the later one. A long stretch of them, such as a table of classes, counts for none.
type Sizer struct {
	own     []int   // by SpanID: the bytes that count for a value and for none of its children
	scale   float64 // how many bytes of the payload there are to one that spans count
	members []Sizer // of an archive
}

// Sizer only estimates, unless the Document is from Measure and its format has spans.
func (d *Document) Sizer() Sizer {
	var s Sizer
	for i := range d.members {
		s.members = append(s.members, d.members[i].Sizer())
	}
	if d.Tree == nil || d.spans.Len() == 0 {
		return s
	}
	s.own, s.scale = make([]int, d.spans.Len()+1), 1
	if d.text {
		s.scale = float64(len(d.Payload)) / float64(max(1, len(textenc.Text(d.Payload))))
	}
	end := 0
	for _, e := range d.edges() {
		s.own[e.span] += e.offset - max(end, e.earliest)
		end = e.offset
	}
	return s
}

// edge is where a value ends, or where the children of one begin.
type edge struct {
	offset   int
	earliest int // the first byte that may count for it
	span     uint32
}

// edges come in the payload's order.
func (d *Document) edges() (edges []edge) {
	var visit func(n *tree.Node)
	visit = func(n *tree.Node) {
		span, found := d.spans.Of(n)
		const longestTag = 128 // apart from the key
		earliest := span.From - longestTag - 2*len(n.Key)
		if found && len(n.Children) > 0 {
			edges = append(edges, edge{span.From + 1, earliest, n.SpanID})
		}
		for i := range n.Children {
			visit(&n.Children[i])
		}
		if found {
			edges = append(edges, edge{span.To, earliest, n.SpanID})
		}
	}
	visit(d.Tree)
	slices.SortStableFunc(edges, func(a, b edge) int { return cmp.Compare(a.offset, b.offset) })
	return edges
}

// Exact reports whether the sizes come from the places of the values in the payload, as opposed to their text.
func (s Sizer) Exact() bool { return s.own != nil || slices.ContainsFunc(s.members, Sizer.Exact) }

// ForChild returns the Sizer for a child of the value that s is for. Only a member of an archive has another.
func (s Sizer) ForChild(index int) Sizer {
	if s.members != nil {
		return s.members[index]
	}
	return s
}

// Of returns the size of a value, with all that is in it.
func (s Sizer) Of(n *tree.Node) int64 {
	if s.own != nil && s.spanned(n) > 0 { // the values of a nested document have no spans
		return int64(float64(s.spanned(n)) * s.scale)
	}
	size := int64(len(n.Key) + len(n.Text))
	for i := range n.Children {
		size += s.ForChild(i).Of(&n.Children[i])
	}
	return size
}

func (s Sizer) spanned(n *tree.Node) int {
	size := s.own[n.SpanID]
	for i := range n.Children {
		size += s.spanned(&n.Children[i])
	}
	return size
}
