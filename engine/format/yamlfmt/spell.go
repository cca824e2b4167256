package yamlfmt

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

// speller writes values for one file. A new value gets the types of a model, which is what it replaces or a sibling.
type speller struct{ src *edit.Source }

func formOf(src *edit.Source, n *tree.Node) uint8 {
	span, _ := src.Spans.Of(n) // a value with no span has no form
	return span.Form
}

func isTag(n tree.Node) bool { return n.Key == tagKey }

var validTag = regexp.MustCompile(`^![\w!<>:/.,%-]+$`)

// scalar spells a value that has no children. The model may be nil. inVector allows a fraction in place of an integer.
func (s speller) scalar(v edit.Value, model *tree.Node, inVector bool) (string, error) {
	if v.From != nil {
		return copyScalar(v), nil
	}
	if model == nil || model.Kind == tree.Null || formOf(s.src, model) == formAlias {
		return naturalScalar(v)
	}
	old := edit.Value{Node: model}
	switch form := formOf(s.src, model); {
	case form == formTag && !validTag.MatchString(v.Node.Text):
		return "", errors.New("it is a tag, which is a ! and a name")
	case form == formTag:
		return v.Node.Text, nil
	case model.Kind == tree.String:
		return spellText(v, model.Text, form)
	case model.Kind == tree.Bool:
		return spellBool(v, string(s.src.Bytes(model)))
	case model.Branch():
		return "", edit.ErrHasFields
	case old.IsInteger() && (v.IsInteger() || !inVector && !isUnitys(s.src.Data)): // Unity writes 1.0 as 1
		return spellInteger(v)
	}
	return spellFloat(v)
}

func naturalScalar(v edit.Value) (string, error) {
	switch {
	case v.Node.Kind == tree.String:
		return quote(v.Node.Text, formPlain), nil
	case v.Node.Kind == tree.Number && !v.IsInteger():
		return spellFloat(v)
	}
	return v.Node.Text, nil
}

// copyScalar keeps the other save's spelling, unless that depends on where the scalar is.
func copyScalar(v edit.Value) string {
	raw, form := string(v.From.Bytes(v.Node)), formOf(v.From, v.Node)
	switch {
	case v.Node.Kind != tree.String && (raw == "" || form != formPlain):
		return v.Node.Text
	case form == formBlockScalar, strings.ContainsAny(raw, "\r\n"):
		return quote(v.Node.Text, formDoubleQuoted)
	case form == formPlain && strings.ContainsAny(raw, ",[]{}?"):
		return quote(v.Node.Text, formSingleQuoted)
	}
	return raw
}

// untagged takes the tag out of a value that has one, or else out of its model. The tag is "" if neither has one.
func (s speller) untagged(v edit.Value, model *tree.Node) (tag string, _ edit.Value, _ *tree.Node) {
	if model != nil && len(model.Children) > 0 && formOf(s.src, &model.Children[0]) == formTag {
		tag = model.Children[0].Text
		if formOf(s.src, model) == 0 {
			model = model.Child(valueKey)
		}
	}
	own := v.Node.Child(tagKey)
	if own == nil || !validTag.MatchString(own.Text) {
		return tag, v, model
	}
	rest := slices.DeleteFunc(slices.Clone(v.Node.Children), isTag)
	if len(rest) == 1 && rest[0].Key == valueKey && rest[0].Kind != tree.Object {
		return own.Text, edit.Value{Node: &rest[0], From: v.From}, nil
	}
	return own.Text, edit.Value{Node: &tree.Node{Kind: tree.Object, Children: rest}, From: v.From}, model
}

// modelOf returns the model for a child of a new value, or nil.
func modelOf(parent *tree.Node, key string) *tree.Node {
	if parent == nil {
		return nil
	} else if parent.Kind != tree.List {
		return parent.Child(key)
	}
	var last *tree.Node
	for i := range parent.Children {
		element := &parent.Children[i]
		if last != nil && !sameType(last, element) {
			return nil
		}
		last = element
	}
	return last
}

func sameType(a, b *tree.Node) bool {
	tagA, tagB := a.Child(tagKey), b.Child(tagKey)
	sameTag := tagA == tagB || tagA != nil && tagB != nil && tagA.Text == tagB.Text
	return a.Kind == b.Kind && sameTag && edit.Value{Node: a}.IsInteger() == edit.Value{Node: b}.IsInteger()
}

// keyStart is the start of an entry whose key is a number, or a symbol of Ruby's.
var keyStart = regexp.MustCompile(`^(-?\d+|:\w+):(\s|$)`)

// spellKey writes a number or a symbol where the model's keys are such, and else a string.
func (s speller) spellKey(key string, model *tree.Node) string {
	if model != nil && len(model.Children) > 0 {
		last := s.src.Member(&model.Children[len(model.Children)-1])
		if keyStart.Match(last) && keyStart.MatchString(key+":") {
			return key
		}
	}
	if key == "y" { // the readers that take it for true do so only where they expect a switch
		return key
	}
	return quote(key, formPlain)
}

// flow spells a value on one line.
func (s speller) flow(v edit.Value, model *tree.Node) (string, error) {
	tag, v, model := s.untagged(v, model)
	if tag != "" {
		tag += " "
	}
	if !v.Node.Branch() || model != nil && !model.Branch() && model.Kind != tree.Null && v.From == nil {
		text, err := s.scalar(v, model, false)
		return tag + text, err
	}
	var parts []string
	for i := range v.Node.Children {
		part, err := s.flowChild(v.Node.Kind, v.Node.Children[i].Key, v.Child(i), model)
		if err != nil {
			return "", err
		}
		parts = append(parts, part)
	}
	if v.Node.Kind == tree.List {
		return tag + "[" + strings.Join(parts, ", ") + "]", nil
	}
	return tag + "{" + strings.Join(parts, ", ") + "}", nil
}

// flowChild spells a child of a collection of some kind, with its key if it has one.
func (s speller) flowChild(kind tree.Kind, key string, v edit.Value, parentModel *tree.Node) (string, error) {
	text, err := s.flow(v, modelOf(parentModel, key))
	if kind == tree.Object {
		text = s.spellKey(key, parentModel) + ": " + text
	}
	return text, err
}

// blockChild is flowChild for a collection of lines. It returns lines that are yet to be indented.
func (s speller) blockChild(kind tree.Kind, key string, v edit.Value, parentModel *tree.Node) ([]string, error) {
	head := "-"
	if kind == tree.Object {
		head = s.spellKey(key, parentModel) + ":"
	}
	sibling := modelOf(parentModel, key)
	tag, content, model := s.untagged(v, sibling)
	if len(content.Node.Children) == 0 || model != nil && formOf(s.src, model) != formBlock {
		text, err := s.flow(v, sibling)
		return []string{head + " " + text}, err
	}
	lines := []string{strings.TrimSpace(head + " " + tag)}
	for i, child := range content.Node.Children {
		inner, err := s.blockChild(content.Node.Kind, child.Key, content.Child(i), model)
		if err != nil {
			return nil, err
		}
		for _, line := range inner {
			lines = append(lines, "  "+line)
		}
	}
	if lines[0] == "-" { // its first child goes on the same line
		lines[1] = "-" + lines[1][1:]
		return lines[1:], nil
	}
	return lines, nil
}
