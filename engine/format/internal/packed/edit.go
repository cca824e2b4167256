package packed

import (
	"errors"
	"fmt"
	"slices"

	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

// The Forms of what is no item of its own. The first byte of any other value says how it is stored.
const (
	Wrapper = 1 // a tagged or an extension value, which the tree shows as an object
	Part    = 2 // a number or bytes in that object
)

// Spelling is how one of the two formats writes values.
type Spelling struct {
	// Scalar returns an item that is stored as an old one is, behind the same tags. With no old one, it is stored as
	// the format's writers store such a value.
	Scalar func(tags, old []byte, value edit.Value) ([]byte, error)
	// Head returns the head of a map or an array, in the style of an old head. That may be nil.
	Head func(kind tree.Kind, old []byte, count int) []byte
	// Part changes a Part of a Wrapper.
	Part func(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error)
	// IsInteger reports whether an item is one.
	IsInteger func(item []byte) bool
}

// item returns a value's bytes, and the tags before them that the tree does not show.
func item(src *edit.Source, n *tree.Node) (tags, data []byte) {
	span, _ := src.Spans.Of(n)
	return slices.Clip(src.Data[src.Layout(n).Note:span.From]), src.Bytes(n)
}

func form(src *edit.Source, n *tree.Node) uint8 {
	span, _ := src.Spans.Of(n)
	return span.Form
}

// Set is an Editor's.
func (s Spelling) Set(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error) {
	var data []byte
	var err error
	switch n := at.Node; {
	case form(src, n) == Part:
		return s.Part(src, at, value)
	case src.Member(n) == nil: // what follows the root
		data, err = value.Bytes()
	case value.From != nil && value.From.Member(value.Node) != nil:
		layout := src.Layout(n)
		data = slices.Concat(item(value.From, value.Node))
		return []edit.Patch{{From: layout.Note, To: layout.Member.To, Data: data}}, nil
	case n.Branch():
		return nil, edit.ErrHasFields
	case n.Kind == tree.Null:
		data, err = s.value(src, value, nil)
	default:
		tags, old := item(src, n)
		data, err = s.Scalar(tags, old, value)
	}
	if err != nil {
		return nil, err
	}
	return src.Replace(at.Node, data)
}

// Children is an Editor's.
func (s Spelling) Children(src *edit.Source, at *edit.Place, change edit.Children) ([]edit.Patch, error) {
	parent := at.Node
	span, err := src.Span(parent)
	if err != nil || span.Form == Wrapper {
		return nil, errors.New("it is one value with a type of the game's own, and has no room for other fields")
	}
	stored := slices.DeleteFunc(slices.Clone(parent.Children), func(n tree.Node) bool { return src.Member(&n) == nil })
	patches, err := src.Packed(parent, change, func(a edit.Addition) ([]byte, error) {
		switch {
		case a.Value.From != nil:
			return a.Value.From.Member(a.Value.Node), nil
		case parent.Kind == tree.List:
			return s.value(src, a.Value, typical(stored))
		}
		return s.entry(src, stored, a.Key, a.Value, nil)
	})
	if err != nil {
		return nil, err
	}
	first := src.Layout(parent).Inner.From
	head := s.Head(parent.Kind, src.Data[span.From:first], len(stored)+change.Growth())
	return append(patches, edit.Patch{From: span.From, To: first, Data: head}), nil
}

// typical returns an element that stands for all of a list. It returns nil for one that mixes kinds, as a record with
// numbered fields does. A fraction stands for numbers, since some writers store a whole float as an integer.
func typical(elements []tree.Node) (model *tree.Node) {
	for i := range elements {
		switch n := &elements[i]; {
		case n.Kind == tree.Null:
		case model != nil && n.Kind != model.Kind:
			return nil
		case n.Kind != tree.Number, model == nil, !(edit.Value{Node: n}).IsInteger():
			model = n
		}
	}
	return model
}

// value returns a typed value, stored as a model is. The model may be nil.
func (s Spelling) value(src *edit.Source, value edit.Value, model *tree.Node) ([]byte, error) {
	var tags, old []byte
	if model != nil && (model.Kind == tree.Null || value.Node.Kind == tree.Null) {
		model = nil
	}
	if model != nil {
		tags, old = item(src, model)
	}
	var data []byte
	var err error
	switch {
	case model == nil && value.Node.Branch():
		data, err = s.branch(src, value, &tree.Node{})
	case model == nil || !model.Branch():
		data, err = s.Scalar(tags, old, value)
	case form(src, model) == Wrapper:
		err = errors.New("the others there have a type of the game's own, which cannot be typed as JSON")
	case model.Kind != value.Node.Kind:
		err = fmt.Errorf("the others there are like %s, and %s is not", model.Summary(60), value)
	default:
		data, err = s.branch(src, value, model)
	}
	return append(tags, data...), err
}

// branch returns a typed map or array. A model of the same length is taken for a record.
func (s Spelling) branch(src *edit.Source, value edit.Value, model *tree.Node) ([]byte, error) {
	given := value.Node.Children
	data, usual := s.Head(value.Node.Kind, nil, len(given)), typical(model.Children)
	for i := range given {
		var child []byte
		var err error
		switch {
		case value.Node.Kind == tree.Object:
			child, err = s.entry(src, model.Children, given[i].Key, value.Child(i), model.Child(given[i].Key))
		case len(given) == len(model.Children):
			child, err = s.value(src, value.Child(i), &model.Children[i])
		default:
			child, err = s.value(src, value.Child(i), usual)
		}
		if err != nil {
			return nil, err
		}
		data = append(data, child...)
	}
	return data, nil
}

// entry returns a key and its value. The key is a text, unless all the siblings have integers.
func (s Spelling) entry(
	src *edit.Source, siblings []tree.Node, key string, value edit.Value, model *tree.Node,
) ([]byte, error) {
	keyValue, old := edit.Value{Node: &tree.Node{Kind: tree.String, Text: key}}, []byte(nil)
	isOther := func(n tree.Node) bool { return !s.IsInteger(src.Member(&n)) }
	if len(siblings) > 0 && !slices.ContainsFunc(siblings, isOther) {
		layout := src.Layout(&siblings[0])
		keyValue, old = edit.Typed(key, nil), src.Data[layout.Member.From:layout.Note]
	}
	stored, err := s.Scalar(nil, old, keyValue)
	if err != nil {
		return nil, fmt.Errorf("its key does not fit: %w", err)
	}
	data, err := s.value(src, value, model)
	return append(stored, data...), err
}

// Content returns the bytes of a text, or the bytes that stand for one which is not UTF-8.
func Content(value edit.Value) ([]byte, error) {
	if value.Node.Kind == tree.Bytes {
		return value.Bytes()
	}
	text, err := value.Text()
	return []byte(text), err
}
