package query

import (
	"strings"

	"savescope/engine/inspect"
	"savescope/engine/tree"
)

// findText visits each field whose key or value holds a text, in any letter case.
func findText(root *tree.Node, text string, visit func(path string, n *tree.Node)) {
	s := textSearch{text: strings.ToLower(text), visit: visit}
	s.search(root, func() string { return "" })
}

type textSearch struct {
	text  string
	visit func(path string, n *tree.Node)
}

// search takes the node's path as a function, since most paths are never needed.
func (s textSearch) search(n *tree.Node, pathOf func() string) {
	var path string
	var stepOf func(int) string
	at := 0
	childPath := func() string {
		if stepOf == nil {
			path, stepOf = pathOf(), n.ChildSteps()
		}
		return tree.Join(path, stepOf(at))
	}
	for ; at < len(n.Children); at++ {
		child := &n.Children[at]
		if s.holds(child.Key) || s.holds(child.Text) {
			s.visit(childPath(), child)
		}
		if len(child.Children) > 0 {
			s.search(child, childPath)
		}
	}
}

func (s textSearch) holds(text string) bool { return text != "" && inspect.ContainsLower(text, s.text) }

// findChanges visits each changed field whose path holds a text, in any letter case. The node is nil for one that was
// removed.
func findChanges(before, after *tree.Node, text string, visit func(path string, n *tree.Node)) {
	text = strings.ToLower(text)
	for _, change := range tree.Diff(before, after) {
		if !inspect.ContainsLower(change.Path, text) {
			continue
		}
		if change.Op == tree.Remove {
			visit(change.Path, nil)
		} else {
			visit(change.Path, change.At)
		}
	}
}
