package markup

import (
	"bytes"
	"fmt"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/loose"
	"savescope/engine/tree"
)

var syntax = loose.Syntax{Skip: func(data []byte, at int) int {
	s := Scanner{decode.Cursor{Data: data, At: at}}
	s.skip()
	return s.At
}}

// Element returns a Scanner that has read the start tag of a value whose span is its element.
func Element(src *edit.Source, n *tree.Node) (Scanner, Tag) {
	span, _ := src.Spans.Of(n) // the readers give every value one
	s := Scanner{decode.Cursor{Data: src.Data, At: span.From}}
	tag, _ := s.Child()
	return s, tag
}

// SetContent returns the patch that gives an element other content, which is spelled already.
func SetContent(src *edit.Source, n *tree.Node, content string) []edit.Patch {
	s, tag := Element(src, n)
	if tag.Empty {
		from := len(bytes.TrimRight(src.Data[:tag.To-len("/>")], " "))
		return []edit.Patch{{From: from, To: tag.To, Data: fmt.Appendf(nil, ">%s</%s>", content, tag.Name)}}
	}
	old := s.Content(tag)
	return []edit.Patch{{From: old.From, To: old.To, Data: []byte(content)}}
}

// Children changes the children of an element, also of one that closes itself.
func Children(src *edit.Source, parent *tree.Node, change edit.Children, spell edit.SpellFunc) ([]edit.Patch, error) {
	if _, tag := Element(src, parent); !tag.Empty {
		return syntax.Children(src, parent, change, spell)
	}
	var content []byte
	for _, addition := range change.Add {
		text, err := spell(addition)
		if err != nil {
			return nil, err
		}
		content = append(content, text...)
	}
	return SetContent(src, parent, string(content)), nil
}
