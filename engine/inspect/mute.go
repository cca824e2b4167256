package inspect

import "savescope/engine/tree"

// Without returns a copy of the value at a path, without the fields that are muted. As in a diff, a vector is muted
// only as a whole.
func Without(n *tree.Node, path string, muted tree.Patterns) *tree.Node {
	if n == nil || len(n.Children) == 0 || n.IsVector() || muted == (tree.Patterns{}) {
		return n
	}
	kept, stepOf := *n, n.ChildSteps()
	kept.Children = make([]tree.Node, 0, len(n.Children))
	for i := range n.Children {
		if inner := tree.Join(path, stepOf(i)); !muted.Match(inner) {
			kept.Children = append(kept.Children, *Without(&n.Children[i], inner, muted))
		}
	}
	return &kept
}
