package nrbf

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

const (
	deepest     = 128     // a chain goes on under $more from here
	spareNulls  = 1 << 16 // how many nulls a file may spell out beyond one a byte
	smallObject = 16      // members or elements
	smallString = 256
	longestPath = 200
)

// treePlace is where an object is shown.
type treePlace struct {
	node   *tree.Node
	parent *treePlace
	index  int // among the parent's children
	depth  int
	path   string // once it is known
}

// child returns the place of a child. The node's children must not move afterwards.
func (p *treePlace) child(i int) *treePlace {
	return &treePlace{node: &p.node.Children[i], parent: p, index: i, depth: p.depth + 1}
}

func (p *treePlace) String() string {
	if p.path != "" || p.parent == nil {
		return p.path
	}
	if p.parent.node.Kind == tree.Object {
		p.path = tree.Join(p.parent.String(), p.parent.node.ChildSteps()(p.index))
	} else {
		p.path = p.parent.String() + "[" + strconv.Itoa(p.index) + "]"
	}
	if len(p.path) > longestPath {
		p.path = "…" + strings.ToValidUTF8(p.path[len(p.path)-longestPath:], "")
	}
	return p.path
}

type visit struct {
	object *graphObject
	place  *treePlace
}

// treeMaker turns a graph of objects into a tree, breadth first: each is shown at its shortest path, and a
// chain takes no recursion. Later references to it become a $ref, unless it is small.
type treeMaker struct {
	b       *decode.Builder
	data    []byte
	nulls   int // how many more it spells out
	objects map[int32]*graphObject
	queue   []visit
	more    []*tree.Node
	base    string // the root's path
}

// add adds a stream's tree to the builder.
func (t *treeMaker) add(root *graphObject, objects map[int32]*graphObject, oneOfMany bool) {
	t.objects, t.more, t.base = objects, nil, ""
	if oneOfMany {
		t.base = fmt.Sprintf("[%d]", t.b.Mark())
	}
	var node tree.Node
	root.shown = &treePlace{node: &node, path: t.base}
	t.queue = []visit{{root, root.shown}}
	for ; len(t.queue) > 0 && t.b.Budget().Room() >= 0; t.queue = t.queue[1:] {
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
		attach(&node, more)
	}
	t.b.Add(node)
}

// branch gives a node so many empty children, unless the tree is full.
func (t *treeMaker) branch(node *tree.Node, kind tree.Kind, children int) bool {
	if !t.b.Budget().Reserve(children) {
		return false
	}
	node.Kind, node.Children = kind, make([]tree.Node, children)
	return true
}

// note makes a node an object of one member.
func (t *treeMaker) note(node *tree.Node, key string, kind tree.Kind, text string) {
	if t.branch(node, tree.Object, 1) {
		node.Children[0] = tree.Node{Key: key, Kind: kind, Text: text}
	}
}

func (t *treeMaker) resolve(v graphValue) *graphObject {
	if v.reference {
		return t.objects[int32(v.n)]
	}
	return v.object
}

func (t *treeMaker) parserAt(offset int) parser {
	return parser{Cursor: decode.Cursor{Data: t.data, At: offset, Order: binary.LittleEndian}}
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

// set shows a value as a child that already has its key.
func (t *treeMaker) set(parent *treePlace, i int, v graphValue) {
	node, object := &parent.node.Children[i], t.resolve(v)
	switch {
	case v.primitive != 0:
		t.primitive(node, v)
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
	case parent.depth >= deepest:
		path := strings.TrimPrefix(fmt.Sprintf("%s.$more[%d]", t.base, len(t.more)), ".")
		object.shown = &treePlace{node: new(tree.Node), depth: 2, path: path}
		t.more = append(t.more, object.shown.node)
		t.queue = append(t.queue, visit{object, object.shown})
		t.refer(node, object.shown)
	default:
		object.shown = parent.child(i)
		t.queue = append(t.queue, visit{object, object.shown})
	}
}

func (t *treeMaker) refer(node *tree.Node, to *treePlace) {
	path := to.String()
	if path == "" {
		path = "."
	}
	t.b.Budget().Spend(len(path))
	t.note(node, "$ref", tree.String, path)
}

// small reports whether a value has at most so many levels and smallObject values in all, so that to show
// it at every reference costs a constant. A cycle is never small.
func (t *treeMaker) small(v graphValue, levels int) bool {
	room := smallObject
	return t.fits(v, levels, &room)
}

func (t *treeMaker) fits(v graphValue, levels int, room *int) bool {
	o := t.resolve(v)
	switch {
	case v.primitive == typeDecimal || v.primitive == typeString:
		return t.data[v.n] < 0x80 // its length takes one byte
	case o == nil:
		return true
	case o.class == nil && o.lengths == nil:
		return len(o.text) <= smallString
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

func (t *treeMaker) expand(o *graphObject, at *treePlace) {
	switch {
	case o.class == nil && o.lengths == nil:
		at.node.Kind, at.node.Text = tree.String, o.text
		t.span(at.node, o.at, o.at+o.count)
	case o.class == nil:
		t.array(o, at, 0, o.count)
	case !t.known(o, at):
		t.instance(o, at)
	}
}

func (t *treeMaker) instance(o *graphObject, at *treePlace) {
	values := t.elements(o, 0, len(o.class.members))
	if !t.branch(at.node, tree.Object, 1+len(values)) {
		return
	}
	first := 0
	if o.class.shape != shapePair && !t.vector(o, values) {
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
