package nrbf

import (
	"slices"
	"strconv"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/graph"
	"savescope/engine/tree"
)

// spareNulls is how many nulls a file may spell out beyond one a byte.
const spareNulls = 1 << 16

// treeMaker shows objects as a tree. A small object is shown at every reference to it.
type treeMaker struct {
	graphData
	b       *decode.Builder
	layout  *graph.Layout[graphValue]
	nulls   int             // how many more it spells out
	streams []*storedStream // if they are read for an edit
}

// newTreeMaker is for a payload of some size, which is the end of data.
func newTreeMaker(b *decode.Builder, data []byte, size int) *treeMaker {
	t := &treeMaker{graphData: graphData{data: data}, b: b, nulls: spareNulls + size}
	t.layout = graph.NewLayout(b, t, size)
	return t
}

// add adds a stream's tree to the builder.
func (t *treeMaker) add(root graphValue, objects map[int32]*graphObject, oneOfMany bool) {
	t.objects = objects
	root.object.shown = t.layout.Begin(root, oneOfMany)
	t.layout.Finish()
}

// primitive makes a node show a primitive value.
func (t *treeMaker) primitive(node *tree.Node, v graphValue) {
	p := t.parserAt(v.n)
	node.Kind, node.Text = p.spell(v.primitive)
	t.b.Budget().Spend(len(node.Text))
	t.span(node, v.n, p.At)
}

func (t *treeMaker) span(node *tree.Node, from, to int) {
	t.b.Recorder().Set(node, decode.Span{From: from, To: to})
}

// Show implements graph.Format.
func (t *treeMaker) Show(parent *graph.Place, i int, v graphValue) {
	node, object := &parent.Node.Children[i], t.resolve(v)
	t.layout.Mark(node, v, object.identity())
	switch {
	case object == nil:
		t.leaf(node, v)
	case t.IsSmall(v):
		t.Expand(v, parent.Child(i))
	case object.shown == nil:
		object.shown = t.layout.Enqueue(v, parent, i)
	case object.isString() && t.layout.Repeats(len(object.text)):
		t.Expand(v, parent.Child(i))
	default:
		t.layout.Refer(node, object.shown)
	}
}

// leaf shows a value that is no object.
func (t *treeMaker) leaf(node *tree.Node, v graphValue) {
	switch {
	case v.primitive != 0:
		t.primitive(node, v)
	case v.reference:
		t.layout.Note(node, "$missing", tree.Bool, "true")
	case v.n > 1:
		t.layout.Note(node, "$nulls", tree.Number, strconv.Itoa(v.n))
	default:
		node.Kind, node.Text = tree.Null, "null"
	}
}

// IsSmall implements graph.Format. A small value has at most two levels and few values in all, so that to show it at
// every reference costs a constant. A cycle is never small.
func (t *treeMaker) IsSmall(v graphValue) bool {
	room := graph.SmallObject
	return t.fits(v, 2, &room)
}

func (t *treeMaker) fits(v graphValue, levels int, room *int) bool {
	o := t.resolve(v)
	switch {
	case v.primitive == typeDecimal || v.primitive == typeString:
		return t.data[v.n] < 0x80 // its length takes one byte
	case o == nil:
		return true
	case o.isString():
		return len(o.text) <= graph.SmallString
	case o.class != nil:
		*room -= len(o.class.members)
	case len(o.lengths) > 1, o.primitive == typeDecimal, o.primitive == typeString:
		return false
	default:
		*room -= o.count
	}
	tooLarge := func(v graphValue) bool { return !t.fits(v, levels-1, room) }
	return levels > 0 && *room >= 0 && !slices.ContainsFunc(o.values, tooLarge)
}

// Expand implements graph.Format.
func (t *treeMaker) Expand(v graphValue, at *graph.Place) {
	o := t.resolve(v)
	t.layout.Mark(at.Node, v, o.identity())
	switch {
	case o == nil:
		t.leaf(at.Node, v)
	case o.isString():
		at.Node.Kind, at.Node.Text = tree.String, o.text
		t.span(at.Node, o.at, o.at+o.count)
	case o.class == nil:
		t.array(o, at, 0, o.count)
	case !t.known(o, at):
		t.instance(o, at)
	}
}

func (t *treeMaker) instance(o *graphObject, at *graph.Place) {
	values := t.elements(o, 0, len(o.class.members))
	if !t.layout.Branch(at.Node, tree.Object, 1+len(values)) {
		return
	}
	first := 0
	if o.class.shape != shapePair && !t.vector(o, values) {
		at.Node.Children[0], first = tree.Node{Key: graph.TypeKey, Kind: tree.String, Text: o.class.name}, 1
	}
	at.Node.Children = at.Node.Children[:first+len(values)]
	member := 0
	for i, v := range values {
		at.Node.Children[first+i].Key = o.class.members[member]
		t.Show(at, first+i, v)
		member += v.width()
	}
}

// vector reports whether an instance would show on one line, were it not for its $type.
func (t *treeMaker) vector(o *graphObject, values []graphValue) bool {
	var members [4]tree.Node
	if len(values) > len(members) {
		return false
	}
	for i, v := range values {
		members[i].Key = o.class.members[i]
		if v.primitive == 0 || len(members[i].Key) != 1 {
			return false
		}
		t.primitive(&members[i], v)
	}
	return (&tree.Node{Kind: tree.Object, Children: members[:len(values)]}).IsVector()
}
