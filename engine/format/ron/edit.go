package ron

import (
	"errors"
	"slices"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/loose"
	"savescope/engine/tree"
)

// Editor changes RON. A value is spelled like the one that it replaces, or like its neighbour.
var Editor = edit.Editor{Set: set, Children: children, Text: true}

var syntax = loose.Syntax{Separator: ",", Separators: ",", Space: " ", Skip: func(data []byte, at int) int {
	p := parser{Cursor: decode.Cursor{Data: data, At: at}}
	p.next()
	return p.At
}}

func set(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error) {
	if err := loose.Finished(src); err != nil {
		return nil, err
	}
	text, err := speller{src}.value(value, at.Node)
	if err != nil {
		return nil, err
	}
	return src.Replace(at.Node, []byte(text))
}

func children(src *edit.Source, at *edit.Place, change edit.Children) ([]edit.Patch, error) {
	if err := loose.Finished(src); err != nil {
		return nil, err
	}
	s, parent := speller{src}, at.Node
	form := s.form(parent) &^ optional
	if form != formList && form != formMap && form != formStruct {
		return nil, errors.New("it is a tuple, whose length is fixed in the game's code")
	}
	return syntax.Children(src, parent, change, func(a edit.Addition) ([]byte, error) {
		if a.Value.From != nil {
			return copied(a.Value, parent)
		}
		like := loose.Neighbour(parent, a.Before)
		if form == formStruct {
			like = nil
		}
		text, err := s.member(form, a.Key, loose.Retyped(a.Value, like), like)
		return []byte(text), err
	})
}

// copied returns a member of the other save. Sword(7) and Sword(value: 7) have the same tree, and are not the same.
func copied(value edit.Value, parent *tree.Node) ([]byte, error) {
	member := value.From.Member(value.Node)
	keyed := !slices.Equal(member, value.From.Bytes(value.Node))
	if member == nil || keyed != (parent.Kind == tree.Object) {
		return nil, errors.New("it is of another variant there")
	}
	return member, nil
}
