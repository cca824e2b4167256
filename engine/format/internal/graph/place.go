package graph

import (
	"strconv"
	"strings"

	"savescope/engine/tree"
)

const longestPath = 200

// Place is where a value is shown.
type Place struct {
	Node   *tree.Node
	parent *Place
	index  int // among the parent's children
	depth  int
	path   string // once it is known
}

// Child returns the place of a child. The node's children must not move afterwards.
func (p *Place) Child(i int) *Place {
	return &Place{Node: &p.Node.Children[i], parent: p, index: i, depth: p.depth + 1}
}

// String returns the path of the place, without its start if it is very long.
func (p *Place) String() string {
	if p.path != "" || p.parent == nil {
		return p.path
	}
	if p.parent.Node.Kind == tree.Object {
		p.path = tree.Join(p.parent.String(), p.parent.Node.ChildSteps()(p.index))
	} else {
		p.path = p.parent.String() + "[" + strconv.Itoa(p.index) + "]"
	}
	if len(p.path) > longestPath {
		p.path = "…" + strings.ToValidUTF8(p.path[len(p.path)-longestPath:], "")
	}
	return p.path
}

// IsRoot reports whether the place is that of a whole stream.
func (p *Place) IsRoot() bool { return p.depth == 0 }
