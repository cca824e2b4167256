// Package graph turns a graph of objects into a tree, for the formats that store one. An object is shown once, at its
// shortest path, and every other reference to it is a $ref. It may not import a format.
package graph

import (
	"fmt"
	"slices"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// The keys that a tree has and its payload does not.
const (
	TypeKey     = "$type"
	refKey      = "$ref"
	trailingKey = "$trailing"
)

const (
	// SmallObject is how many members or elements a value may have, in all, to be shown at every reference to it.
	SmallObject = 16
	// SmallString is the same for the bytes of a string.
	SmallString = 256
	// LongestName bounds a name, which a payload states once and the tree repeats for every instance.
	LongestName = 512

	deepest   = 128 // a chain goes on under $more from here
	placeCost = 160 // about the memory of a Place, with its entry in the queue
)

// Format shows the values of one format, which are of type V.
type Format[V any] interface {
	// Show fills in a child that already has its key. It passes an object that has no place yet to Layout.Enqueue.
	Show(parent *Place, i int, v V)
	// Expand fills in the place of a root, of a key, or of an object that was enqueued.
	Expand(v V, at *Place)
	// IsSmall reports whether Expand gives all of a value at once, in so little room that it can serve as a key.
	IsSmall(v V) bool
}

type visit[V any] struct {
	object V
	place  *Place
}

// Layout places objects breadth first, so a chain takes no recursion.
type Layout[V any] struct {
	b       *decode.Builder
	format  Format[V]
	repeats int       // how many more bytes of long strings it shows again
	sites   []Site[V] // nil unless the tree is for an edit

	root  *Place
	queue []visit[V]
	more  []*tree.Node
}

// NewLayout returns a Layout for a payload of some size.
func NewLayout[V any](b *decode.Builder, format Format[V], size int) *Layout[V] {
	return &Layout[V]{b: b, format: format, repeats: 1<<16 + 4*size}
}

// Begin starts the tree of a stream, and returns the place of its root.
func (l *Layout[V]) Begin(root V, oneOfMany bool) *Place {
	l.root, l.more = &Place{Node: new(tree.Node)}, nil
	if oneOfMany {
		l.root.path = fmt.Sprintf("[%d]", l.b.Mark())
	}
	l.queue = []visit[V]{{root, l.root}}
	return l.root
}

// Drain expands all that has been enqueued, and all that it leads to.
func (l *Layout[V]) Drain() {
	for len(l.queue) > 0 && l.b.Budget().Room() >= 0 {
		next := l.queue[0]
		l.queue = l.queue[1:]
		l.format.Expand(next.object, next.place)
	}
}

// Finish completes the stream's tree, and adds it to the builder.
func (l *Layout[V]) Finish() {
	l.Drain()
	node := *l.root.Node
	if len(l.more) > 0 {
		more := tree.Node{Key: "$more", Kind: tree.List}
		for _, n := range l.more {
			more.Children = append(more.Children, *n)
		}
		if node.Kind != tree.Object { // a list would move it, and the paths that lead to it
			node.Key = "$value"
			node = tree.Node{Kind: tree.Object, Children: []tree.Node{node}}
		}
		attach(&node, more)
	}
	l.b.Add(node)
}

// Enqueue gives an object its place, which is that child unless the tree is too deep there.
func (l *Layout[V]) Enqueue(object V, parent *Place, i int) *Place {
	l.b.Budget().SpendScratch(placeCost)
	place := parent.Child(i)
	if parent.depth >= deepest {
		path := strings.TrimPrefix(fmt.Sprintf("%s.$more[%d]", l.root.path, len(l.more)), ".")
		place = &Place{Node: new(tree.Node), depth: 2, path: path}
		l.more = append(l.more, place.Node)
		l.Refer(&parent.Node.Children[i], place)
	}
	l.queue = append(l.queue, visit[V]{object, place})
	return place
}

// Refer makes a node a $ref.
func (l *Layout[V]) Refer(node *tree.Node, to *Place) {
	path := to.String()
	if path == "" {
		path = "."
	}
	l.b.Budget().Spend(len(path))
	l.Note(node, refKey, tree.String, path)
}

// Repeats reports whether a string of some size, which is already shown, may be shown again. A short one always may.
func (l *Layout[V]) Repeats(size int) bool {
	if size <= SmallString {
		return true
	}
	if size > l.repeats {
		return false
	}
	l.repeats -= size
	return true
}

// Branch gives a node so many empty children, unless the tree is full.
func (l *Layout[V]) Branch(node *tree.Node, kind tree.Kind, children int) bool {
	if !l.b.Budget().Reserve(children) {
		return false
	}
	node.Kind, node.Children = kind, make([]tree.Node, children)
	return true
}

// Note makes a node an object of one member.
func (l *Layout[V]) Note(node *tree.Node, key string, kind tree.Kind, text string) {
	if l.Branch(node, tree.Object, 1) {
		node.Children[0] = tree.Node{Key: key, Kind: kind, Text: text}
	}
}

// List shows values as a list.
func (l *Layout[V]) List(at *Place, values []V) {
	if l.Branch(at.Node, tree.List, len(values)) {
		for i, v := range values {
			l.format.Show(at, i, v)
		}
	}
}

// Field is a value with its name.
type Field[V any] struct {
	Name  string
	Value V
}

// Instance shows fields as an object, after the name of its class unless that is empty.
func (l *Layout[V]) Instance(at *Place, class string, fields []Field[V]) {
	first := min(len(class), 1)
	if !l.Branch(at.Node, tree.Object, first+len(fields)) {
		return
	}
	if class != "" {
		at.Node.Children[0] = tree.Node{Key: TypeKey, Kind: tree.String, Text: cutName(class)}
	}
	for i, field := range fields {
		at.Node.Children[first+i].Key = cutName(field.Name)
		l.format.Show(at, first+i, field.Value)
	}
}

func cutName(name string) string { return name[:min(len(name), LongestName)] }

// Table shows an object if every key is small enough to name a member, and else a list of keys with their values.
func (l *Layout[V]) Table(at *Place, keys, values []V) {
	if !l.Branch(at.Node, tree.Object, len(keys)) {
		return
	}
	if slices.ContainsFunc(keys, func(key V) bool { return !l.format.IsSmall(key) }) {
		at.Node.Kind = tree.List
		for i := range keys {
			l.Instance(at.Child(i), "", []Field[V]{{"key", keys[i]}, {"value", values[i]}})
			l.mark(&at.Node.Children[i], Site[V]{Value: values[i], Key: keys[i], isPair: true})
		}
		return
	}
	for i, key := range keys {
		l.format.Expand(key, at.Child(i))
		at.Node.Children[i] = tree.Node{Key: keyText(at.Node.Children[i])}
		l.b.Budget().Spend(len(at.Node.Children[i].Key))
		l.format.Show(at, i, values[i])
		l.markKey(&at.Node.Children[i], key)
	}
}

// keyText spells a value as the name of a member.
func keyText(key tree.Node) string {
	if key.Child(TypeKey) != nil && len(key.Children) > 1 {
		key.Children = key.Children[1:]
	}
	if key.Branch() || key.Kind == tree.Bytes {
		return key.Summary(SmallString)
	}
	return key.Text
}

// AttachRest shows the bytes that follow the last stream, or the place where reading stopped, beside the root's
// own members.
func AttachRest(c *decode.Cursor, b *decode.Builder) {
	root := b.Last()
	if root == nil || c.Left() == 0 {
		return
	}
	rest := tree.Node{Key: trailingKey, Kind: tree.Bytes, Text: string(c.Data[c.At:])}
	if c.Err != nil {
		rest.Key = "$unread"
	}
	b.Recorder().Set(&rest, decode.Span{From: c.At, To: len(c.Data)})
	attach(root, rest)
}

// attach puts a member beside the root's own, so that their paths stay as they are. A list takes it as its
// last element.
func attach(root *tree.Node, member tree.Node) {
	switch root.Kind {
	case tree.Object:
		root.Children = append(root.Children, member)
	case tree.List:
		root.Children = append(root.Children, tree.Node{Kind: tree.Object, Children: []tree.Node{member}})
	default:
		root.Key = "$value"
		*root = tree.Node{Kind: tree.Object, Children: []tree.Node{*root, member}}
	}
}
