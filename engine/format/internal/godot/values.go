package godot

import (
	"errors"
	"fmt"
	"strings"

	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

// ErrZeroInText refuses a string that Godot would cut short.
var ErrZeroInText = errors.New("a string of Godot's cannot hold a zero character")

// ErrFixedFields refuses to add a field to a vector and the like, or to remove one.
var ErrFixedFields = errors.New("its type has fixed fields")

// CheckRead refuses a save that was not read to its end, since what an edit must correct may lie in the rest.
func CheckRead(src *edit.Source) error {
	if src.Reading.Cause != "" && !src.Reading.Ended {
		return errors.New("only a part of it can be read: " + src.Reading.Cause)
	}
	return nil
}

// TextValue returns a string as a value to be written.
func TextValue(text string) edit.Value {
	return edit.Value{Node: &tree.Node{Kind: tree.String, Text: text}}
}

// KeyValue returns what a dictionary's key stands for if it is no string. The tree shows a vector as (1, 2).
func KeyValue(key string) edit.Value {
	if strings.HasPrefix(key, "(") && strings.HasSuffix(key, ")") {
		key = "[" + key[1:len(key)-1] + "]"
	}
	return edit.Typed(key, nil)
}

// Keys returns the keys of an object.
func Keys(n *tree.Node) (keys []string) {
	for i := range n.Children {
		keys = append(keys, n.Children[i].Key)
	}
	return keys
}

// Parts returns the members of an object that has just these keys, or the elements of a list of as many.
func Parts(n *tree.Node, keys []string) ([]*tree.Node, error) {
	var parts []*tree.Node
	if n.Kind == tree.String { // such as (1, 2)
		n = KeyValue(n.Text).Node
	}
	for i := 0; i < len(keys) && len(n.Children) == len(keys); i++ {
		if n.Kind == tree.List {
			parts = append(parts, &n.Children[i])
		} else if part := n.Child(keys[i]); part != nil {
			parts = append(parts, part)
		}
	}
	if len(parts) != len(keys) {
		return nil, fmt.Errorf("it takes [%s], and %s is not that", strings.Join(keys, ", "), n.Summary(40))
	}
	return parts, nil
}

// Numbers undoes Arrange for one value. It does not check that the parts are numbers.
func (s Shape) Numbers(n *tree.Node) ([]*tree.Node, error) {
	axes := strings.Split(s.axes, "")
	switch {
	case s.axes == "":
		return []*tree.Node{n}, nil
	case s.parts == nil:
		return Parts(n, axes)
	}
	vectors, err := Parts(n, s.parts)
	if err != nil {
		return nil, err
	}
	numbers := make([]*tree.Node, s.Size())
	for i, vector := range vectors {
		parts, err := Parts(vector, axes)
		if err != nil {
			return nil, err
		}
		for axis, part := range parts {
			if s.rows && i < 3 {
				numbers[3*axis+i] = part
			} else {
				numbers[i*len(axes)+axis] = part
			}
		}
	}
	return numbers, nil
}

// Model returns the child of a container whose type a new one should take, or nil. In an object that is the member
// with the same key, which only the model of a whole new object has. In a list it is the nearest element that is not
// null; that is binding if all such have one type, since Godot does not always store that an array is typed.
func Model(parent *tree.Node, a edit.Addition, typeOf func(*tree.Node) string) (model *tree.Node, binding bool) {
	if parent.Kind == tree.Object {
		model = parent.Child(a.Key)
		if model != nil && model.Kind != a.Value.Node.Kind && !model.Branch() {
			return nil, false
		}
		return model, false
	}
	if a.Value.Node.Kind == tree.Null {
		return nil, false
	}
	var alike *tree.Node
	binding = true
	for i := range parent.Children {
		child := &parent.Children[i]
		if child.Kind == tree.Null {
			continue
		}
		binding = binding && (model == nil || typeOf(child) == typeOf(model))
		if model == nil || i <= a.Before {
			model = child
		}
		if child.Kind == a.Value.Node.Kind && (alike == nil || i <= a.Before) {
			alike = child
		}
	}
	if binding {
		return model, true
	}
	return alike, false
}
