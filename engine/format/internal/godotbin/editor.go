package godotbin

import (
	"encoding/binary"
	"errors"
	"slices"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/godot"
	"savescope/engine/tree"
)

// Dialect is how one file spells what the two formats spell differently.
type Dialect interface {
	// Type returns what a header stands for.
	Type(header uint32) Type
	// Natural returns the type that Godot writes for a kind. A wide Int or Float has 64 bits.
	Natural(kind Kind, wide bool) (Type, error)
	// Text spells, with no header, a String, a NodePath, a Reference, an element of Strings, or the name of an Object's
	// property.
	Text(kind Kind, text string) ([]byte, error)
	// Contents returns the types that the container at an offset demands. Their Kind is Unknown where any will do.
	Contents(at int) (keys, values Type)
}

// editor changes one payload.
type editor struct {
	Dialect
	src   *edit.Source
	order binary.ByteOrder
}

// Apply returns a payload with some changes.
func Apply(src *edit.Source, changes []edit.Change, d Dialect, order binary.ByteOrder) ([]byte, error) {
	if err := godot.CheckRead(src); err != nil {
		return nil, err
	}
	e := editor{d, src, order}
	result, err := edit.Editor{Set: e.set, Children: e.children}.Apply(src, changes)
	return result.Payload, err
}

// stored is a value that starts with a header. The zero value is none.
type stored struct {
	Type
	node     *tree.Node
	from, to int
}

func (e editor) stored(src *edit.Source, n *tree.Node) stored {
	if src == nil || n == nil || src.Layout(n).Note == 0 {
		return stored{}
	}
	layout := src.Layout(n)
	return stored{e.typeAt(src, layout.Note-1), n, layout.Note - 1, layout.Member.To}
}

func (e editor) typeAt(src *edit.Source, at int) Type { return e.Type(e.order.Uint32(src.Data[at:])) }

func (e editor) form(n *tree.Node) uint8 {
	span, _ := e.src.Spans.Of(n)
	return span.Form
}

func (e editor) set(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error) {
	old := e.stored(src, at.Node)
	if old.node == nil {
		return e.setUntagged(at, value)
	}
	var demanded Type
	if at.Parent != nil {
		_, demanded = e.contents(e.stored(src, at.Parent.Node))
	}
	var data []byte
	var err error
	if demanded.Kind != Unknown || e.stored(value.From, value.Node).node != nil {
		data, err = e.demanded(demanded, old, value)
	} else {
		data, err = e.typed(old, value)
	}
	return []edit.Patch{{From: old.from, To: old.to, Data: data}}, err
}

// setUntagged sets a value whose type follows from its place, such as a vector's part.
func (e editor) setUntagged(at *edit.Place, value edit.Value) (patches []edit.Patch, err error) {
	n := at.Node
	if !n.Branch() {
		span, err := e.src.Span(n)
		if err != nil {
			return nil, err
		}
		data, err := e.untagged(span.Form, value)
		return []edit.Patch{{From: span.From, To: span.To, Data: data}}, err
	}
	if !e.isInValue(at) {
		return nil, edit.ErrHasFields
	}
	parts, err := godot.Parts(value.Node, godot.Keys(n))
	for i, part := range parts {
		more, err := e.setUntagged(at.Child(i), edit.Value{Node: part})
		if err != nil {
			return nil, err
		}
		patches = append(patches, more...)
	}
	return patches, err
}

// isInValue reports whether a place is a part of a value that has a header, and so no part of the file's frame.
func (e editor) isInValue(at *edit.Place) bool {
	return at != nil && (e.stored(e.src, at.Node).node != nil || e.isInValue(at.Parent))
}

func (e editor) contents(container stored) (keys, values Type) {
	if container.node == nil || container.Kind != Array && container.Kind != Dictionary {
		return Type{}, Type{}
	}
	return e.Contents(container.from)
}

var errPositions = errors.New("other values refer to its resources by position, so none can be added or removed")

func (e editor) children(src *edit.Source, at *edit.Place, change edit.Children) ([]edit.Patch, error) {
	parent := e.stored(src, at.Node)
	parent.node = at.Node
	switch form := e.form(at.Node); {
	case form == Sequence && len(at.Node.Children)+change.Growth() < 2:
		return nil, errors.New("a file of one value is no list, so every field would get another name")
	case form == Sequence:
		return src.Packed(at.Node, change, func(a edit.Addition) ([]byte, error) {
			data, err := e.free(a.Value)
			return slices.Concat(e.word(uint32(len(data))), data), err
		})
	case form == Properties:
		parent.Kind = Object
	case src.Layout(at.Node).Inner != (decode.Range{}):
	case at.Node.Kind == tree.List, at.Parent == nil && at.Node.Child("gd_resource") != nil:
		return nil, errPositions
	default:
		return nil, godot.ErrFixedFields
	}
	patches, err := src.Packed(at.Node, change, func(a edit.Addition) ([]byte, error) { return e.member(parent, a) })
	if err != nil {
		return nil, err
	}
	number := decode.Number{At: src.Layout(at.Node).Inner.From - 4, Width: 4}
	if e.order == binary.BigEndian {
		number.Coding = decode.BigEndian
	}
	count, err := src.Adjust(number, change.Growth())
	return append(patches, count), err
}
