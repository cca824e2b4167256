package xmlfmt

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/lex"
	"savescope/engine/tree"
)

var validName = regexp.MustCompile(`^[\pL_][\pL\pN_.:-]*$`)

// element is an element whose attributes and child elements are being changed.
type element struct {
	*parser
	src  *edit.Source
	node *tree.Node
}

// changeChildren changes an element's members, or a list of those that share a name.
func changeChildren(src *edit.Source, at *edit.Place, change edit.Children) (patches []edit.Patch, err error) {
	e := element{src: src, node: at.Node}
	if e.parser, err = parserFor(src); err != nil {
		return nil, err
	}
	if at.Node.Repeated {
		e.node = at.Parent.Node
	}
	if src.Layout(e.node).Note == 0 {
		return nil, errors.New("it is no element, and so has no fields")
	}
	for _, i := range change.Remove {
		for _, n := range each(&at.Node.Children[i]) {
			member := src.Layout(n).Member
			if member.To == 0 {
				return nil, errors.New("only an element or an attribute can be removed; text can be set to nothing")
			}
			patches = append(patches, edit.Patch{From: member.From - len(e.indent(member.From)), To: member.To})
		}
	}
	var inside []byte // of an element that has no child elements yet
	places := placer{element: e, children: at.Node.Children}
	for _, a := range change.Add {
		if at.Node.Repeated {
			a.Key = at.Node.Key
		}
		offset, indent := places.placeFor(a)
		data, err := e.member(a, indent)
		if err != nil {
			return nil, err
		}
		if offset < 0 {
			inside = append(inside, data...)
		} else {
			patches = append(patches, edit.Insert(offset, data))
		}
	}
	if inside != nil {
		patches = append(patches, e.fill(inside))
	}
	return patches, nil
}

// each returns the elements of a Repeated list, or the one element that a value is.
func each(n *tree.Node) (elements []*tree.Node) {
	if !n.Repeated {
		return []*tree.Node{n}
	}
	for i := range n.Children {
		elements = append(elements, &n.Children[i])
	}
	return elements
}

// indent returns the space before an offset.
func (e element) indent(offset int) []byte {
	before := e.src.Data[:offset]
	return before[len(bytes.TrimRight(before, lex.Space)):]
}

// placer finds the places of a parent's new members, which come in the order of their indexes.
type placer struct {
	element
	children []tree.Node
	passed   int          // how many of them it has looked at
	last     decode.Range // the element among those that ends last
}

// placeFor returns the offset of a new member, and the space before it. The offset is -1 for the first child element.
func (p *placer) placeFor(a edit.Addition) (offset int, indent []byte) {
	if strings.HasPrefix(a.Key, "@") {
		end := p.src.Layout(p.node).Note
		return end - len(p.indent(end)), []byte(" ")
	}
	for ; p.passed < min(a.Before, len(p.children)); p.passed++ {
		elements := each(&p.children[p.passed])
		if layout := p.src.Layout(elements[len(elements)-1]); layout.Note != 0 && layout.Member.To > p.last.To {
			p.last = layout.Member
		}
	}
	if p.last.To > 0 {
		return p.last.To, p.indent(p.last.From)
	}
	for i := p.passed; i < len(p.children); i++ {
		first := &p.children[i]
		if first.Repeated {
			first = &first.Children[0]
		}
		if layout := p.src.Layout(first); layout.Note != 0 {
			indent = p.indent(layout.Member.From)
			return layout.Member.From - len(indent), indent
		}
	}
	return -1, nil
}

// fill returns the patch that gives the element its first child elements.
func (e element) fill(children []byte) edit.Patch {
	layout := e.src.Layout(e.node)
	if e.src.Data[layout.Note] == '>' {
		return edit.Insert(layout.Note+1, children)
	}
	tag := parser{src: e.src.Data, at: layout.Member.From + 1}
	data := slices.Concat([]byte(">"), children, []byte("</"), tag.name(), []byte(">"))
	return edit.Patch{From: layout.Note, To: layout.Member.To, Data: data}
}

// member spells a new attribute or element, with the space before it.
func (e element) member(a edit.Addition, indent []byte) (data []byte, err error) {
	if a.Value.From == nil {
		spelled, err := e.spellNew(a.Key, a.Value.Node)
		return slices.Concat(indent, []byte(spelled)), err
	}
	for _, n := range each(a.Value.Node) {
		member := a.Value.From.Member(n)
		if member == nil {
			return nil, errors.New("text cannot be added beside attributes or elements")
		}
		data = slices.Concat(data, indent, member)
	}
	return data, nil
}

// spellNew writes typed JSON as the XML that reads as that.
func (e element) spellNew(key string, n *tree.Node) (string, error) {
	name, isAttribute := strings.CutPrefix(key, "@")
	text := n.Text
	if n.Kind == tree.Null {
		text = ""
	}
	switch {
	case key == "#text" && !n.Branch():
		return e.escape(text, textEscapes)
	case !validName.MatchString(name):
		return "", fmt.Errorf("%q cannot be a name in XML", name)
	case isAttribute && n.Branch(), n.Kind == tree.List:
		return "", errors.New("in XML an attribute is text, and a list is added an element at a time")
	}
	name, err := e.escape(name, nil)
	if err != nil {
		return "", err
	}
	if isAttribute {
		text, err = e.escape(text, slices.Concat(textEscapes, attributeEscapes['"']))
		return name + `="` + text + `"`, err
	}
	attributes := ""
	if text, err = e.escape(text, textEscapes); err != nil {
		return "", err
	}
	for i := range n.Children {
		child := &n.Children[i]
		spelled, err := e.spellAll(child)
		if err != nil {
			return "", err
		}
		if strings.HasPrefix(child.Key, "@") {
			attributes += " " + spelled
		} else {
			text += spelled
		}
	}
	return "<" + name + attributes + ">" + text + "</" + name + ">", nil
}

// spellAll writes a member of a typed object. A list is its elements, each with the list's name.
func (e element) spellAll(member *tree.Node) (all string, err error) {
	if member.Kind != tree.List || strings.HasPrefix(member.Key, "@") {
		return e.spellNew(member.Key, member)
	}
	for i := range member.Children {
		spelled, err := e.spellNew(member.Key, &member.Children[i])
		if err != nil {
			return "", err
		}
		all += spelled
	}
	return all, nil
}
