package format

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"savescope/engine/tree"
)

const (
	nrbfDeepest     = 128     // a chain goes on under $more from here
	nrbfSpareNulls  = 1 << 16 // how many nulls a file may spell out beyond one a byte
	nrbfSmallObject = 16      // members or elements
	nrbfSmallString = 256
	nrbfLongestPath = 200
)

// nrbfPlace is where an object is shown.
type nrbfPlace struct {
	node   *tree.Node
	parent *nrbfPlace
	index  int // among the parent's children
	depth  int
	path   string // once it is known
}

// child returns the place of a child. The node's children must not move afterwards.
func (p *nrbfPlace) child(i int) *nrbfPlace {
	return &nrbfPlace{node: &p.node.Children[i], parent: p, index: i, depth: p.depth + 1}
}

func (p *nrbfPlace) String() string {
	if p.path != "" || p.parent == nil {
		return p.path
	}
	if p.parent.node.Kind == tree.Object {
		p.path = tree.Join(p.parent.String(), p.parent.node.ChildSteps()(p.index))
	} else {
		p.path = p.parent.String() + "[" + strconv.Itoa(p.index) + "]"
	}
	if len(p.path) > nrbfLongestPath {
		p.path = "…" + strings.ToValidUTF8(p.path[len(p.path)-nrbfLongestPath:], "")
	}
	return p.path
}

type nrbfVisit struct {
	object *nrbfObject
	place  *nrbfPlace
}

// nrbfTree turns a graph of objects into a tree, breadth first: each is shown at its shortest path, and a
// chain takes no recursion. Later references to it become a $ref, unless it is small.
type nrbfTree struct {
	b       *builder
	data    []byte
	nulls   int // how many more it spells out
	objects map[int32]*nrbfObject
	queue   []nrbfVisit
	more    []*tree.Node
	base    string // the root's path
	scratch builder
}

// add adds a stream's tree to the builder.
func (t *nrbfTree) add(root *nrbfObject, objects map[int32]*nrbfObject, oneOfMany bool) {
	if t.objects, t.more, t.base = objects, nil, ""; oneOfMany {
		t.base = fmt.Sprintf("[%d]", t.b.mark())
	}
	var node tree.Node
	root.shown = &nrbfPlace{node: &node, path: t.base}
	for t.queue = []nrbfVisit{{root, root.shown}}; len(t.queue) > 0 && t.b.room >= 0; t.queue = t.queue[1:] {
		t.expand(t.queue[0].object, t.queue[0].place)
	}
	if len(t.more) > 0 {
		more := tree.Node{Key: "$more", Kind: tree.List}
		for _, n := range t.more {
			more.Children = append(more.Children, *n)
		}
		if node.Kind != tree.Object { // a list would move it, and the paths that lead to it
			node.Key = "$value"
			node = tree.Node{Kind: tree.Object, Children: []tree.Node{node}}
		}
		nrbfAttach(&node, more)
	}
	t.b.add(node)
}

// branch gives a node so many empty children, unless the tree is full.
func (t *nrbfTree) branch(node *tree.Node, kind tree.Kind, children int) bool {
	if !t.b.reserve(children) {
		return false
	}
	node.Kind, node.Children = kind, make([]tree.Node, children)
	return true
}

// note makes a node an object of one member.
func (t *nrbfTree) note(node *tree.Node, key string, kind tree.Kind, text string) {
	if t.branch(node, tree.Object, 1) {
		node.Children[0] = tree.Node{Key: key, Kind: kind, Text: text}
	}
}

func (t *nrbfTree) resolve(v nrbfValue) *nrbfObject {
	if v.reference {
		return t.objects[int32(v.n)]
	}
	return v.object
}

func (t *nrbfTree) parserAt(offset int) nrbfParser {
	return nrbfParser{cursor: cursor{data: t.data, at: offset, order: binary.LittleEndian}}
}

func (t *nrbfTree) primitive(v nrbfValue) (tree.Kind, string) {
	p := t.parserAt(v.n)
	t.scratch.stack, t.scratch.room = t.scratch.stack[:0], 1
	p.show(v.primitive, &t.scratch)
	t.b.spend(len(t.scratch.stack[0].Text))
	return t.scratch.stack[0].Kind, t.scratch.stack[0].Text
}

// set shows a value as a child that already has its key.
func (t *nrbfTree) set(parent *nrbfPlace, i int, v nrbfValue) {
	node, object := &parent.node.Children[i], t.resolve(v)
	switch {
	case v.primitive != 0:
		node.Kind, node.Text = t.primitive(v)
	case object == nil && v.reference:
		t.note(node, "$missing", tree.Bool, "true")
	case object == nil && v.n > 1:
		t.note(node, "$nulls", tree.Number, strconv.Itoa(v.n))
	case object == nil:
		node.Kind, node.Text = tree.Null, "null"
	case t.small(v, 2):
		t.expand(object, parent.child(i))
	case object.shown != nil:
		t.refer(node, object.shown)
	case parent.depth >= nrbfDeepest:
		path := strings.TrimPrefix(fmt.Sprintf("%s.$more[%d]", t.base, len(t.more)), ".")
		object.shown = &nrbfPlace{node: new(tree.Node), depth: 2, path: path}
		t.more, t.queue = append(t.more, object.shown.node), append(t.queue, nrbfVisit{object, object.shown})
		t.refer(node, object.shown)
	default:
		object.shown = parent.child(i)
		t.queue = append(t.queue, nrbfVisit{object, object.shown})
	}
}

func (t *nrbfTree) refer(node *tree.Node, to *nrbfPlace) {
	path := to.String()
	if path == "" {
		path = "."
	}
	t.b.spend(len(path))
	t.note(node, "$ref", tree.String, path)
}

// small reports whether a value has at most so many levels and nrbfSmallObject values in all, so that to show
// it at every reference costs a constant. A cycle is never small.
func (t *nrbfTree) small(v nrbfValue, levels int) bool {
	room := nrbfSmallObject
	return t.fits(v, levels, &room)
}

func (t *nrbfTree) fits(v nrbfValue, levels int, room *int) bool {
	o := t.resolve(v)
	switch {
	case v.primitive == nrbfDecimal || v.primitive == nrbfString:
		return t.data[v.n] < 0x80 // its length takes one byte
	case o == nil:
		return true
	case o.class == nil && o.lengths == nil:
		return len(o.text) <= nrbfSmallString
	case o.class != nil:
		*room -= len(o.class.members)
	case len(o.lengths) > 1, o.primitive == nrbfDecimal, o.primitive == nrbfString:
		return false
	default:
		*room -= o.count
	}
	return levels > 0 && *room >= 0 && !slices.ContainsFunc(o.values, func(v nrbfValue) bool { return !t.fits(v, levels-1, room) })
}

func (t *nrbfTree) expand(o *nrbfObject, at *nrbfPlace) {
	switch {
	case o.class == nil && o.lengths == nil:
		at.node.Kind, at.node.Text = tree.String, o.text
	case o.class == nil:
		t.array(o, at, 0, o.count)
	case !t.known(o, at):
		t.instance(o, at)
	}
}

func (t *nrbfTree) instance(o *nrbfObject, at *nrbfPlace) {
	values := t.elements(o, 0, len(o.class.members))
	if !t.branch(at.node, tree.Object, 1+len(values)) {
		return
	}
	first := 0
	if o.class.shape != nrbfPair && !t.vector(o, values) {
		at.node.Children[0], first = tree.Node{Key: "$type", Kind: tree.String, Text: o.class.name}, 1
	}
	at.node.Children = at.node.Children[:first+len(values)]
	member := 0
	for i, v := range values {
		at.node.Children[first+i].Key = o.class.members[member]
		t.set(at, first+i, v)
		member += v.width()
	}
}

// vector reports whether an instance would show on one line, were it not for its $type.
func (t *nrbfTree) vector(o *nrbfObject, values []nrbfValue) bool {
	var members [4]tree.Node
	if len(values) > len(members) {
		return false
	}
	for i, v := range values {
		if members[i].Key = o.class.members[i]; v.primitive == 0 || len(members[i].Key) != 1 {
			return false
		}
		members[i].Kind, _ = t.primitive(v)
	}
	return (&tree.Node{Kind: tree.Object, Children: members[:len(values)]}).IsVector()
}
