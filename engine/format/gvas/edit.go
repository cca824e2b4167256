package gvas

import (
	"errors"
	"slices"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

// Editor returns the editor of GVAS. Nothing in a save refers to a place in it, so any value can be copied or left out.
func Editor() edit.Editor {
	return edit.Editor{
		Set: func(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error) {
			return newWriter(src).set(at, value)
		},
		Children: func(src *edit.Source, at *edit.Place, change edit.Children) ([]edit.Patch, error) {
			return newWriter(src).children(at, change)
		},
	}
}

// writer spells changes to one save.
type writer struct {
	src      *edit.Source
	versions reader // as it is after the header
}

func newWriter(src *edit.Source) writer { return writer{src, *afterHeader(src.Data, nil)} }

// readerAt returns a reader that builds nothing.
func (w writer) readerAt(offset int) *reader {
	r := w.versions
	r.At = offset
	return &r
}

// form returns 0 for a value that has no span.
func (w writer) form(n *tree.Node) uint8 {
	span, _ := w.src.Spans.Of(n)
	return span.Form
}

func (w writer) isMember(n *tree.Node) bool { return w.src.Layout(n).Member != (decode.Range{}) }

// tagOf reads the tag of a property again.
func (w writer) tagOf(property *tree.Node) propertyTag {
	tag, _ := w.readerAt(w.src.Layout(property).Member.From).tag()
	return tag
}

// typeAt returns the type of the property that a place is or lies in. That of an optional is the type that it holds,
// and an array of structs gets its struct's name.
func (w writer) typeAt(at *edit.Place) propertyType {
	for at.Parent != nil && w.form(at.Parent.Node) != formProperties {
		at = at.Parent
	}
	if !w.isMember(at.Node) {
		return propertyType{}
	}
	t := w.tagOf(at.Node).typ
	if t.name == "OptionalProperty" {
		t = t.param(0)
	}
	span, _ := w.src.Spans.Of(at.Node)
	if innerTagAt := span.From + 4; span.Form == formArray && innerTagAt < w.src.Layout(at.Node).Inner.From {
		inner, _ := w.readerAt(innerTagAt).tag()
		t.params = []propertyType{inner.typ}
	}
	return t
}

func (w writer) set(at *edit.Place, value edit.Value) ([]edit.Patch, error) {
	n, form := at.Node, w.form(at.Node)
	isProperty := at.Parent != nil && w.form(at.Parent.Node) == formProperties
	if value.From != nil && w.isMember(n) && (isProperty || newWriter(value.From).form(value.Node) == form) {
		if data, err := w.copied(value); err == nil { // else a scalar can still be written anew
			member := w.src.Layout(n).Member
			return []edit.Patch{{From: member.From, To: member.To, Data: data}}, nil
		}
	}
	var data []byte
	var err error
	switch {
	case n.Branch():
		return nil, edit.ErrHasFields
	case form == formUnset:
		data, err = w.fresh(w.optionalType(at), value)
		data = append(int32Bytes(1), data...)
	default:
		data, err = w.scalar(form, w.src.Bytes(n), value)
	}
	if err != nil {
		return nil, err
	}
	return w.src.Replace(n, data)
}

// optionalType returns the type that an optional holds, be it a property or in a container.
func (w writer) optionalType(at *edit.Place) propertyType {
	t := w.typeAt(at)
	if w.form(at.Parent.Node) == formProperties {
		return t
	}
	return t.param(max(len(t.params)-1, 0)).param(0)
}

var errOtherLayout = errors.New("the two saves are from engines that store values differently")

// copied returns a child of a value in the other save of a merge, with its tag or key.
func (w writer) copied(value edit.Value) ([]byte, error) {
	other := newWriter(value.From)
	if other.versions.ue4 != w.versions.ue4 || other.versions.ue5 != w.versions.ue5 {
		return nil, errOtherLayout
	}
	if !other.isMember(value.Node) {
		return nil, edit.ErrNotStored
	}
	return value.From.Member(value.Node), nil
}

func (w writer) children(at *edit.Place, change edit.Children) ([]edit.Patch, error) {
	span, _ := w.src.Spans.Of(at.Node)
	if span.Form < formProperties {
		return nil, errors.New("the engine always writes the same fields there, so none can be added or removed")
	}
	patches, err := w.src.Packed(at.Node, change, func(a edit.Addition) ([]byte, error) {
		switch {
		case a.Value.From != nil:
			return w.copied(a.Value)
		case span.Form == formProperties:
			return w.newProperty(at, a)
		case span.Form == formMap:
			return w.newEntry(at, a, change)
		}
		return w.newElement(at, a, change)
	})
	if err != nil || span.Form == formProperties {
		return patches, err
	}
	count, err := w.src.Adjust(size32(span.From), change.Growth())
	return append(patches, count), err
}

// holds reports whether a child that stays has some text as its key or, in a set, as its value. Unreal compares names
// and strings without their case.
func holds(parent *tree.Node, change edit.Children, text string) bool {
	for i := range parent.Children {
		own := parent.Children[i].Key
		if parent.Kind == tree.List {
			own = parent.Children[i].Text
		}
		if strings.EqualFold(own, text) && !slices.Contains(change.Remove, i) {
			return true
		}
	}
	return false
}
