package yamlfmt

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/textline"
	"savescope/engine/tree"
)

// Editor changes values where they are, and adds children in the style of their collection.
var Editor = edit.Editor{Set: set, Children: children, Text: true}

var errShared = errors.New("it has an anchor or an alias in it, which ties it to another field")

func set(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error) {
	anchored := func(n tree.Node) bool { return hasAnchor(src, &n) }
	span, err := src.Span(at.Node)
	switch {
	case at.Node.Branch() && (err != nil || span.Form == formBlock):
		return nil, edit.ErrHasFields
	case err != nil:
		return nil, err
	case value.From != nil && isShared(value.From, value.Node):
		return nil, errShared
	case span.Form == formFlow && slices.ContainsFunc(at.Node.Children, anchored):
		return nil, errShared
	case value.From != nil && value.Node.Branch() && src.Layout(at.Node).Note&noteInBlock != 0:
		return nil, edit.ErrHasFields // the merge then replaces the entry, which keeps the other save's layout
	}
	var text string
	if s := (speller{src}); !value.Node.Branch() {
		text, err = s.scalar(value, at.Node, at.Parent != nil && at.Parent.Node.IsVector())
	} else {
		// The old value's tag is before its span, and stays.
		model := *at.Node
		model.Children = slices.DeleteFunc(slices.Clone(model.Children), isTag)
		text, err = s.flow(value, &model)
	}
	if span.From == span.To {
		text = " " + text
	}
	return []edit.Patch{{From: span.From, To: span.To, Data: []byte(text)}}, err
}

func anyBelow(n *tree.Node, test func(*tree.Node) bool) bool {
	for i := range n.Children {
		if anyBelow(&n.Children[i], test) {
			return true
		}
	}
	return test(n)
}

// isShared reports whether a value has an alias in it, or what one refers to.
func isShared(src *edit.Source, n *tree.Node) bool {
	return anyBelow(n, func(n *tree.Node) bool { return src.Layout(n).Note&noteShared != 0 })
}

// hasAnchor reports whether an alias refers to a value, or to a part of it.
func hasAnchor(src *edit.Source, n *tree.Node) bool {
	return anyBelow(n, func(n *tree.Node) bool {
		return src.Layout(n).Note&noteShared != 0 && formOf(src, n) != formAlias
	})
}

func children(src *edit.Source, at *edit.Place, change edit.Children) ([]edit.Patch, error) {
	parent := at.Node
	for _, i := range change.Remove {
		if hasAnchor(src, &parent.Children[i]) {
			return nil, errors.New("an alias refers to it, or to a part of it; remove or set that alias first")
		}
	}
	for _, a := range change.Add {
		if a.Value.From != nil && isShared(a.Value.From, a.Value.Node) {
			return nil, errShared
		}
	}
	switch form := formOf(src, parent); {
	case form == formFlow:
		return src.Separated(parent, change, ", ", func(a edit.Addition) ([]byte, error) {
			text, err := speller{src}.flowChild(parent.Kind, a.Key, a.Value, parent)
			return []byte(text), err
		})
	case form == formBlock:
		return blockChildren(src, parent, change)
	case at.Parent == nil && parent.Kind == tree.List:
		return documents(src, parent, change)
	}
	return nil, errors.New("it is an alias, a tag with its value, or a pair with no brackets, and has no other fields")
}

func blockChildren(src *edit.Source, parent *tree.Node, change edit.Children) ([]edit.Patch, error) {
	span, err := src.Span(parent)
	if err != nil {
		return nil, err
	}
	newLine := textline.Break(src.Data) + strings.Repeat(" ", span.From-textline.Start(src.Data, span.From))
	patches, err := src.Separated(parent, change, newLine, func(a edit.Addition) ([]byte, error) {
		if from := a.Value.From; from != nil && from.Layout(a.Value.Node).Note&noteInBlock != 0 {
			return []byte(strings.Join(memberLines(from, a.Value.Node), newLine)), nil
		}
		lines, err := speller{src}.blockChild(parent.Kind, a.Key, a.Value, parent)
		return []byte(strings.Join(lines, newLine)), err
	})
	stays := func(n tree.Node) bool { return src.Member(&n) != nil }
	stored := len(parent.Children) - slices.IndexFunc(parent.Children, stays)
	if err == nil && stored+change.Growth() == 0 { // with no lines, it would be a null
		patches[0].Data = []byte(" {}")
		if parent.Kind == tree.List {
			patches[0].Data = []byte(" []")
		}
	}
	return patches, err
}

// memberLines returns the lines of an entry or an element, without the indentation of its collection.
func memberLines(src *edit.Source, n *tree.Node) (lines []string) {
	start := src.Layout(n).Member.From
	indent := start - textline.Start(src.Data, start)
	for line := range bytes.Lines(src.Member(n)) {
		spaces := len(line) - len(bytes.TrimLeft(line, " "))
		lines = append(lines, string(bytes.TrimRight(line[min(spaces, indent):], "\r\n")))
	}
	return lines
}

// documents changes a stream of several. The first may have the directives, and need not have a "---".
func documents(src *edit.Source, stream *tree.Node, change edit.Children) ([]edit.Patch, error) {
	if len(stream.Children)+change.Growth() < 2 {
		return nil, errors.New("one document would be left, and the paths of its fields would change")
	}
	first := src.Member(&stream.Children[0])
	changesStart := slices.Contains(change.Remove, 0) || len(change.Add) > 0 && change.Add[0].Before == 0
	if changesStart && !bytes.HasPrefix(first, []byte("---")) {
		return nil, errors.New(`the first document has directives or no "---", so it has to stay the first`)
	}
	lineBreak := textline.Break(src.Data)
	return src.Separated(stream, change, lineBreak, func(a edit.Addition) ([]byte, error) {
		if a.Value.From != nil {
			return a.Value.From.Member(a.Value.Node), nil
		}
		text, err := speller{src}.flow(a.Value, nil)
		return []byte("--- " + text), err
	})
}
