package loose

import (
	"fmt"

	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

// Neighbour returns the child that a new one will follow, or else the first. It is nil if there is none.
func Neighbour(parent *tree.Node, before int) *tree.Node {
	if parent == nil || len(parent.Children) == 0 {
		return nil
	}
	return &parent.Children[max(min(before, len(parent.Children))-1, 0)]
}

// Alike returns a child of a list whose elements are all of one kind, so that a new one is of that kind too.
// It is nil for any other parent, and for an element of another save, which brings its own type.
func Alike(parent *tree.Node, a edit.Addition) *tree.Node {
	like := Neighbour(parent, a.Before)
	if like == nil || parent.Kind != tree.List || a.Value.From != nil {
		return nil
	}
	for i := range parent.Children {
		if parent.Children[i].Kind != like.Kind {
			return nil
		}
	}
	return like
}

// Retyped returns what a typed value means beside another, which may be nil.
func Retyped(value edit.Value, like *tree.Node) edit.Value {
	if like == nil || value.Typed == "" {
		return value
	}
	return edit.Typed(value.Typed, like)
}

// Finished refuses to edit a text that its reader has not understood to the end.
func Finished(src *edit.Source) error {
	if src.Reading.Cause == "" {
		return nil
	}
	return fmt.Errorf("an edit could spoil what is not understood: %s", src.Reading.Cause)
}
