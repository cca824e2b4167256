package ini

import (
	"fmt"
	"strings"

	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/godot"
	"savescope/engine/tree"
)

// contents returns the types that a constructor or a typed container demands. They are "" where any will do.
func (e editor) contents(n *tree.Node) (keys, values string) {
	if n == nil {
		return "", ""
	}
	text := e.src.Bytes(n)
	name := typeName(text)
	if _, _, packed, shaped := shapeOf(name); packed || shaped {
		return "", numberType(name)
	}
	if !strings.HasPrefix(string(text[:min(len(text), len(name)+1)]), name+"[") {
		return "", ""
	}
	types, _, _ := strings.Cut(string(text[len(name)+1:min(len(text), longestName)]), "]")
	named := func(text string) string {
		if name := typeName([]byte(strings.TrimSpace(text))); name != "Variant" {
			return name
		}
		return ""
	}
	if first, second, both := strings.Cut(types, ","); both {
		return named(first), named(second)
	}
	return "", named(types)
}

// container spells a whole array, dictionary or object.
func (e editor) container(like model, value edit.Value) (string, error) {
	want, noun, head, tail := tree.List, "a list", "[", "]"
	if like.name == "Dictionary" || like.name == "Object" {
		want, noun, head, tail = tree.Object, "an object", "{", "}"
	} else if like.name != "Array" {
		head, tail = like.name+"(", ")"
	}
	if value.Node.Kind != want {
		return "", fmt.Errorf("it is %s, and %s is not one", noun, value)
	}
	if e.old(like) == "" {
		like.node = nil
	} else if inner := e.src.Layout(like.node).Inner; inner.To > 0 {
		span, _ := e.src.Spans.Of(like.node)
		head, tail = string(e.src.Data[span.From:inner.From]), string(e.src.Data[inner.To:span.To])
	}
	var members []string
	for i, child := range value.Node.Children {
		if like.name == "Object" && child.Key == godot.ClassKey {
			continue
		}
		text, err := e.member(like, edit.Addition{Before: i, Key: child.Key, Value: value.Child(i)})
		if err != nil {
			return "", err
		}
		members = append(members, text)
	}
	return head + strings.Join(members, ", ") + tail, nil
}

// member spells a new child of a container, with its key.
func (e editor) member(parent model, a edit.Addition) (string, error) {
	if _, _, packed, _ := shapeOf(parent.name); packed {
		return e.numbers(parent.name, a.Value)
	}
	keys, values := e.contents(parent.node)
	text, err := e.child(parent.node, values, a)
	if err != nil || parent.name != "Dictionary" && parent.name != "Object" {
		return text, err
	}
	key, err := e.key(parent.node, keys, a.Key)
	return key + ": " + text, err
}

// child spells a new child in the type that its container demands, or else in that of its siblings.
func (e editor) child(parent *tree.Node, demanded string, a edit.Addition) (string, error) {
	if parent == nil {
		return e.literal(model{}, a.Value)
	}
	sibling, binding := godot.Model(parent, a, func(n *tree.Node) string { return e.modelOf(n).name })
	switch {
	case demanded != "":
		return e.literal(model{demanded, sibling}, a.Value)
	case binding:
		return e.literal(e.modelOf(sibling), a.Value)
	}
	return e.literalOrNatural(e.modelOf(sibling), a.Value)
}

// key spells a dictionary's new key. It takes the type of another key, so that 7 is a number among numbers.
func (e editor) key(parent *tree.Node, demanded, key string) (string, error) {
	if demanded != "" {
		return e.keyAs(demanded, key)
	}
	text := "String"
	for i := 0; parent != nil && i < len(parent.Children); i++ {
		name := typeName(e.src.Member(&parent.Children[i]))
		if isText(name) {
			text = name
		} else if spelled, err := e.keyAs(name, key); err == nil && name != "" {
			return spelled, nil
		}
	}
	return e.keyAs(text, key)
}

func isText(name string) bool { return name == "String" || name == "StringName" || name == "NodePath" }

func (e editor) keyAs(name, key string) (string, error) {
	value := godot.KeyValue(key)
	if isText(name) {
		value = godot.TextValue(key)
	}
	text, err := e.literal(model{name: name}, value)
	if err != nil {
		return "", fmt.Errorf("the key does not fit: %w", err)
	}
	return text, nil
}
