package jsonfmt

import (
	"errors"
	"strings"

	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

// reference is a number by which a serializer names an object or a type, where it writes that only once.
type reference struct {
	isType bool
	id     string
}

// defines returns what a member introduces: Odin's and Newtonsoft's "$id", RPG Maker's "@c", or Odin's "3|Vector2".
func defines(n *tree.Node) (reference, bool) {
	if n.Key == "$type" {
		id, _, numbered := strings.Cut(n.Text, "|")
		return reference{true, id}, numbered
	}
	return reference{false, n.Text}, n.Key == "$id" || n.Key == "@c"
}

// uses returns what a value refers to.
func uses(n *tree.Node) (reference, bool) {
	if n.Key == "$type" {
		return reference{true, n.Text}, n.Kind == tree.Number
	}
	id, isOdins := strings.CutPrefix(n.Text, "$iref:")
	return reference{false, id}, isOdins || n.Key == "$ref" || n.Key == "@r"
}

// checkReferences refuses to remove what the rest of the save refers to.
func checkReferences(root, parent *tree.Node, change edit.Children) error {
	removed, defined := map[*tree.Node]bool{}, map[reference]bool{}
	for _, i := range change.Remove {
		removed[&parent.Children[i]] = true
		visit(&parent.Children[i], nil, func(n *tree.Node) {
			if r, ok := defines(n); ok {
				defined[r] = true
			}
		})
	}
	for _, addition := range change.Add {
		visit(addition.Value.Node, nil, func(n *tree.Node) {
			if r, ok := defines(n); ok {
				delete(defined, r)
			}
		})
	}
	if len(defined) == 0 {
		return nil
	}
	var err error
	visit(root, removed, func(n *tree.Node) {
		switch r, ok := uses(n); {
		case !ok || !defined[r]:
		case r.isType:
			err = errors.New("it introduces the type " + r.id + ", which other values name only by that number")
		default:
			err = errors.New("it holds the object " + r.id + ", to which another value refers")
		}
	})
	return err
}

// visit calls a function for each leaf that is not in a value to be skipped.
func visit(n *tree.Node, skip map[*tree.Node]bool, leaf func(*tree.Node)) {
	if skip[n] {
		return
	}
	if !n.Branch() {
		leaf(n)
	}
	for i := range n.Children {
		visit(&n.Children[i], skip, leaf)
	}
}
