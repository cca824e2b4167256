package paradox

import (
	"bytes"
	"errors"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/loose"
	"savescope/engine/format/internal/textline"
	"savescope/engine/tree"
)

// Editor changes Paradox script, in the file's own encoding.
var Editor = edit.Editor{Set: set, Children: children, Text: true, RepeatsKeys: true, EmptyIsAny: true}

var syntax = loose.Syntax{Space: " ", Skip: func(data []byte, at int) int {
	p := parser{Cursor: decode.Cursor{Data: data, At: at}}
	p.next()
	return p.At
}}

func formOf(src *edit.Source, n *tree.Node) uint8 {
	span, _ := src.Spans.Of(n) // only a Repeated list has no span
	return span.Form
}

func set(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error) {
	if err := loose.Finished(src); err != nil {
		return nil, err
	}
	form := formOf(src, at.Node)
	switch {
	case form == formHeader:
		return nil, errors.New("it is the file's header, not a value")
	case at.Node.Repeated, form == formDocument, form == formCompared:
		return nil, edit.ErrHasFields
	case value.From != nil && (value.Node.Repeated || formOf(value.From, value.Node) == formCompared):
		return nil, errors.New("it is not one plain value there")
	}
	text, err := newSpeller(src, at).value(value, at.Node)
	if err != nil {
		return nil, err
	}
	return src.Replace(at.Node, []byte(text))
}

func children(src *edit.Source, at *edit.Place, change edit.Children) ([]edit.Patch, error) {
	if err := loose.Finished(src); err != nil {
		return nil, err
	}
	parent, s := at.Node, newSpeller(src, at)
	switch form := formOf(src, parent); {
	case !parent.Branch():
		return nil, errors.New("it is text, which has no fields")
	case form == formTagged, form == formCompared:
		return nil, errors.New("it is one value in two parts; change its value instead")
	}
	return syntax.Children(src, parent, change, func(a edit.Addition) ([]byte, error) {
		if a.Value.From != nil {
			return copied(a.Value), nil
		}
		key, like := a.Key, loose.Alike(parent, a)
		if parent.Repeated {
			key = parent.Key
		} else if twin := parent.Child(key); twin != nil && !twin.Branch() {
			like = twin
		}
		text, err := s.member(key, loose.Retyped(a.Value, like), like)
		return []byte(text), err
	})
}

// copied returns a member of the other save, or all that have its key.
func copied(value edit.Value) []byte {
	if !value.Node.Repeated {
		return value.From.Member(value.Node)
	}
	members := make([][]byte, len(value.Node.Children))
	for i := range members {
		members[i] = value.From.Member(&value.Node.Children[i])
	}
	return bytes.Join(members, []byte(textline.Break(value.From.Data)))
}
