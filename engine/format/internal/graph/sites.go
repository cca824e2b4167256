package graph

import (
	"cmp"
	"errors"
	"slices"
	"unsafe"

	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

// Site is the value that a node of a tree shows.
type Site[V any] struct {
	Value V
	Key   V // of an entry of a table

	object int  // what tells an object that can change from all others; 0 for any other value
	isPair bool // the node shows the key and the value
}

// Sites is a payload's tree, and the values that its nodes show.
type Sites[V any] struct {
	root *tree.Node
	all  []Site[V]
}

// of returns the zero Site for a node that the reader made up.
func (s *Sites[V]) of(n *tree.Node) Site[V] {
	if n.SpanID == 0 {
		return Site[V]{}
	}
	return s.all[n.SpanID-1]
}

// KeepSites is for a Layout whose builder records no spans. It numbers the nodes in their place.
func (l *Layout[V]) KeepSites() { l.sites = []Site[V]{} }

// Mark says which value a node shows, or is a $ref to. For an object that can be changed in place, object is a number
// above 0 that no other has. Only a node's first mark counts.
func (l *Layout[V]) Mark(node *tree.Node, v V, object int) {
	l.mark(node, Site[V]{Value: v, object: object})
}

func (l *Layout[V]) mark(node *tree.Node, site Site[V]) {
	if l.sites != nil && node.SpanID == 0 {
		l.b.Budget().Spend(2 * int(unsafe.Sizeof(site))) // with the table's spare room
		l.sites = append(l.sites, site)
		node.SpanID = uint32(len(l.sites))
	}
}

func (l *Layout[V]) markKey(node *tree.Node, key V) {
	if l.sites != nil && node.SpanID != 0 {
		l.sites[node.SpanID-1].Key = key
	}
}

// Sites returns the finished tree, with what was marked.
func (l *Layout[V]) Sites() (*Sites[V], error) {
	root, err := l.b.Root()
	if root == nil {
		return nil, cmp.Or(err, errors.New("it cannot be read a second time"))
	}
	return &Sites[V]{root, l.sites}, nil
}

func isRef(n *tree.Node) bool { return len(n.Children) == 1 && n.Children[0].Key == refKey }

// walk visits a node and all below it, unless visit returns false. The trail is good only during the call.
func walk(n *tree.Node, trail tree.Trail, visit func(*tree.Node, tree.Trail) bool) {
	if !visit(n, trail) {
		return
	}
	trail = append(trail, 0)
	for i := range n.Children {
		trail[len(trail)-1] = i
		walk(&n.Children[i], trail, visit)
	}
}

// crossing is an object that is both inside some parts of a tree and outside them.
type crossing struct {
	part    *tree.Node
	outside string // the path
}

// findCrossing looks for one. With onlyRefs, it counts only a $ref that leads into a part.
func (s *Sites[V]) findCrossing(parts []*tree.Node, onlyRefs bool) (found *crossing) {
	inside, isPart := map[int]*tree.Node{}, map[*tree.Node]bool{}
	for _, part := range parts {
		isPart[part] = true
		walk(part, nil, func(n *tree.Node, _ tree.Trail) bool {
			if object := s.of(n).object; object != 0 && (!onlyRefs || !isRef(n)) {
				inside[object] = part
			}
			return true
		})
	}
	walk(s.root, nil, func(n *tree.Node, trail tree.Trail) bool {
		if found != nil || len(inside) == 0 || isPart[n] {
			return false
		}
		if part := inside[s.of(n).object]; part != nil && (!onlyRefs || isRef(n)) {
			found = &crossing{part, cmp.Or(s.root.PathOf(trail), "the save")}
		}
		return true
	})
	return found
}

// echoes returns the same change at each other place where the tree shows the object that it changes. To copy the
// object instead would change how the game's objects are tied together.
func (s *Sites[V]) echoes(c edit.Change) (echoes []edit.Change) {
	root, depth := s.root, len(c.At)
	if c.Op == edit.Remove || c.Op == edit.Set && root.At(c.At).Branch() {
		depth-- // the object stays as it is, and its parent changes
	}
	for depth >= 0 && s.of(root.At(c.At[:depth])).object == 0 {
		depth--
	}
	if depth < 0 {
		return nil
	}
	changed := root.At(c.At[:depth])
	object := s.of(changed).object
	walk(root, nil, func(n *tree.Node, trail tree.Trail) bool {
		if n != changed && s.of(n).object == object && !isRef(n) {
			echo := c
			echo.At = slices.Concat(trail, c.At[depth:])
			echoes = append(echoes, echo)
		}
		return true
	})
	return echoes
}
