package godotbin

import (
	"errors"
	"fmt"
	"slices"

	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/godot"
	"savescope/engine/tree"
)

const headerSize = 4

// free spells a value for a place that takes any type.
func (e editor) free(value edit.Value) ([]byte, error) {
	if theirs := e.stored(value.From, value.Node); theirs.node != nil {
		return e.copy(value.From, theirs)
	}
	kind := naturalKind(value)
	if _, _, refers := godot.ParseReference(value.Node.Text); refers && kind == String {
		if t, err := e.Natural(Reference, false); err == nil { // else the format has none, and it is text
			return e.typed(stored{Type: t}, value)
		}
	}
	t, err := e.Natural(kind, false)
	if err != nil {
		return nil, err
	}
	if kind == Nil {
		return e.word(t.Header), nil
	}
	return e.typed(stored{Type: t}, value)
}

// typed spells a value in the type of another. If that one has a node, it is also the model for what is inside.
func (e editor) typed(like stored, value edit.Value) ([]byte, error) {
	isObject := like.Kind == Object || like.Kind == Reference
	switch {
	case like.Kind == Nil, isObject && value.Node.Kind == tree.Null, isObject && value.Typed == "null":
		if like.Kind != Nil {
			value = edit.Value{Node: &tree.Node{Kind: tree.Null}}
		}
		return e.free(value)
	case like.Kind == Int, like.Kind == Float:
		return e.loneNumber(like.Kind, value)
	case like.Kind == Dictionary, like.Kind == Array, like.Kind == Strings, like.Kind == Packed,
		like.node != nil && e.form(like.node) == Properties:
		return e.container(like, value)
	}
	body, err := e.scalar(like.Type, value)
	return slices.Concat(e.word(like.Header), body), err
}

// demanded spells a value for a container that may demand a type. The model may be none.
func (e editor) demanded(t Type, model stored, value edit.Value) ([]byte, error) {
	theirs := e.stored(value.From, value.Node)
	switch {
	case t.Kind == Unknown, theirs.Kind == t.Kind && theirs.Name == t.Name:
		return e.free(value)
	case model.Kind == t.Kind:
		return e.typed(model, value)
	}
	return e.typed(stored{Type: t}, value)
}

// container spells a whole array, dictionary or object.
func (e editor) container(like stored, value edit.Value) ([]byte, error) {
	want, noun := tree.List, "a list"
	if like.Kind == Dictionary || like.Kind == Object {
		want, noun = tree.Object, "an object"
	}
	if value.Node.Kind != want {
		return nil, fmt.Errorf("it is %s, and %s is not one", noun, value)
	}
	head := e.word(like.Header)
	if like.node != nil {
		head = e.src.Data[like.from : e.src.Layout(like.node).Inner.From-4] // with its class, or the types it demands
	}
	var body []byte
	var count uint32
	for i, child := range value.Node.Children {
		if like.Kind == Object && child.Key == godot.ClassKey {
			continue
		}
		data, err := e.member(like, edit.Addition{Before: i, Key: child.Key, Value: value.Child(i)})
		if err != nil {
			return nil, err
		}
		body = append(body, data...)
		count++
	}
	return slices.Concat(head, e.word(count), body), nil
}

// member spells a new child of a container, with its key.
func (e editor) member(parent stored, a edit.Addition) ([]byte, error) {
	var key []byte
	var err error
	keys, values := e.contents(parent)
	switch parent.Kind {
	case Packed:
		return e.numbers(parent.Type, a.Value)
	case Strings:
		return e.text(Strings, a.Value)
	case Object:
		key, err = e.text(Object, godot.TextValue(a.Key))
	case Dictionary:
		key, err = e.key(parent, keys, a)
	}
	if err != nil {
		return nil, err
	}
	data, err := e.child(parent, values, a)
	return slices.Concat(key, data), err
}

// child spells a new child in the type that its container demands, or else in that of its siblings.
func (e editor) child(parent stored, demanded Type, a edit.Addition) ([]byte, error) {
	if e.stored(a.Value.From, a.Value.Node).node != nil || parent.node == nil {
		return e.demanded(demanded, stored{}, a.Value)
	}
	sibling, binding := godot.Model(parent.node, a, func(n *tree.Node) string {
		t := e.stored(e.src, n)
		return fmt.Sprint(t.Kind, t.Name)
	})
	model := e.stored(e.src, sibling)
	if demanded.Kind != Unknown || model.node == nil {
		return e.demanded(demanded, model, a.Value)
	}
	data, err := e.typed(model, a.Value)
	if err != nil && !binding {
		return e.free(a.Value)
	}
	return data, err
}

// key spells a dictionary's new key. It takes the type of another key, so that 7 is a number among numbers.
func (e editor) key(parent stored, demanded Type, a edit.Addition) ([]byte, error) {
	if theirs := e.stored(a.Value.From, a.Value.Node); theirs.node != nil {
		return e.copyKey(a.Value.From, theirs)
	}
	if demanded.Kind != Unknown {
		return e.keyAs(demanded, a.Key)
	}
	text, err := e.Natural(String, false)
	if err != nil {
		return nil, err
	}
	for i := 0; parent.node != nil && i < len(parent.node.Children); i++ {
		if e.stored(e.src, &parent.node.Children[i]).node == nil {
			continue
		}
		t := e.typeAt(e.src, e.src.Layout(&parent.node.Children[i]).Member.From)
		if t.Kind == String || t.Kind == NodePath {
			text = t
		} else if data, err := e.keyAs(t, a.Key); err == nil && t.Kind != Nil {
			return data, nil
		}
	}
	return e.keyAs(text, a.Key)
}

func (e editor) keyAs(t Type, key string) ([]byte, error) {
	value := godot.KeyValue(key)
	if t.Kind == String || t.Kind == NodePath {
		value = godot.TextValue(key)
	}
	data, err := e.typed(stored{Type: t}, value)
	if err != nil {
		return nil, fmt.Errorf("the key does not fit: %w", err)
	}
	return data, nil
}

// copy returns the bytes of another save's value. What may refer to that save's tables is spelled anew.
func (e editor) copy(from *edit.Source, theirs stored) ([]byte, error) {
	switch {
	case theirs.Kind == NodePath, theirs.Kind == Reference && theirs.node.Kind != tree.Null:
		return e.typed(stored{Type: theirs.Type}, godot.TextValue(theirs.node.Text))
	case theirs.Kind != Array && theirs.Kind != Dictionary:
		return from.Data[theirs.from:theirs.to], nil
	}
	data := slices.Clone(from.Data[theirs.from:from.Layout(theirs.node).Inner.From])
	for i := range theirs.node.Children {
		child := e.stored(from, &theirs.node.Children[i])
		if child.node == nil {
			continue // the bytes after the save's end
		}
		key, keyErr := e.copyKey(from, child)
		value, err := e.copy(from, child)
		if err := errors.Join(keyErr, err); err != nil {
			return nil, err
		}
		data = append(append(data, key...), value...)
	}
	return data, nil
}

// copyKey returns the key of a value in another save's dictionary, and nothing for one in an array.
func (e editor) copyKey(from *edit.Source, theirs stored) ([]byte, error) {
	start := from.Layout(theirs.node).Member.From
	if theirs.from-start < headerSize {
		return nil, nil
	}
	if t := e.typeAt(from, start); t.Kind == NodePath || t.Kind == Reference {
		return e.typed(stored{Type: t}, edit.Typed(theirs.node.Key, &tree.Node{Kind: tree.String}))
	}
	return from.Data[start:theirs.from], nil
}
