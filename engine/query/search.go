package query

import (
	"cmp"
	"strings"

	"savescope/engine/inspect"
	"savescope/engine/tree"
)

// findText visits each field whose key or value holds a text, in any letter case. If the text is a path, it
// also visits the fields that it names.
func findText(root *tree.Node, text string, visit func(path string, n *tree.Node)) {
	if field, ok := asPath(text); ok {
		tree.Compare(nil, root, field, func(m tree.Match) {
			if m.New != nil && !inspect.ContainsLower(m.New.Key, strings.ToLower(text)) { // That is found below.
				visit(m.Path, m.New)
			}
		})
	}
	s := textSearch{text: strings.ToLower(text), visit: visit}
	s.search(root, func() string { return "" })
}

// asPath reads a text as a field, if it has more than a key.
func asPath(text string) (tree.Field, bool) {
	field, err := tree.ParseField(text)
	return field, err == nil && !field.IsRoot() && strings.ContainsAny(text, ".[")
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

// findChanges visits each changed field whose path holds a text in any letter case, or that the text names. The node is
// nil for one that was removed.
func findChanges(before, after *tree.Node, text string, visit func(path string, n *tree.Node)) {
	named := false
	if field, ok := asPath(text); ok { // This also finds a part of a vector, and a path with its wrappers left out.
		tree.CompareChanged(before, after, field, func(m tree.Match) {
			if differ(m.Old, m.New) {
				named = true
				visit(m.Path, m.New)
			}
		})
	}
	if named {
		return
	}
	text = strings.ToLower(text)
	for _, change := range tree.Diff(before, after) {
		if !inspect.ContainsLower(change.Path, text) && !bringsOrTakesKey(change, text) {
			continue
		}
		if change.Op == tree.Remove {
			visit(change.Path, nil)
		} else {
			visit(change.Path, change.At)
		}
	}
}

// bringsOrTakesKey reports whether a value that was added or removed as a whole has a key that holds a text.
func bringsOrTakesKey(change tree.Change, text string) bool {
	if change.Op != tree.Add && change.Op != tree.Remove {
		return false
	}
	holds := func(n *tree.Node) bool { return n.Key != "" && inspect.ContainsLower(n.Key, text) }
	_, found := cmp.Or(change.Old, change.New).Next(nil, false, holds)
	return found
}
