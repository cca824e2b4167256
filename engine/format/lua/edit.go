package lua

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/loose"
	"savescope/engine/tree"
)

// Editor changes Lua tables. All that it writes of what a user typed is a literal, and never code.
var Editor = edit.Editor{Set: set, Children: children, Text: true, EmptyIsAny: true}

var (
	fieldSyntax     = loose.Syntax{Separator: ",", Separators: ",;", Skip: skip}
	statementSyntax = loose.Syntax{Separators: ";", Space: " ", Skip: skip}

	errShared = errors.New("the save has statements that share tables by their place, which that change could move")
)

func skip(data []byte, at int) int {
	p := parser{Cursor: decode.Cursor{Data: data, At: at}}
	p.next()
	return p.At
}

func formOf(src *edit.Source, n *tree.Node) uint8 {
	span, _ := src.Spans.Of(n) // a value with no span is refused when it is patched
	return span.Form
}

// sharesTables reports whether some statement reaches into a table, as in _.a.up=_, or is returned beside others.
func sharesTables(src *edit.Source) bool {
	statements := src.Root
	if formOf(src, src.Root) != formStatements {
		statements = src.Root.Child(localsKey)
	}
	return statements != nil && slices.ContainsFunc(statements.Children, func(n tree.Node) bool {
		return !isName(n.Key) && n.Key != "return" || formOf(src, &n) == formCode
	})
}

func set(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error) {
	if err := loose.Finished(src); err != nil {
		return nil, err
	}
	old := at.Node
	switch {
	case formOf(src, old) == formStatements, old.Branch() && !value.Node.Branch() && value.From == nil:
		return nil, edit.ErrHasFields
	case old.Branch() && sharesTables(src):
		return nil, errShared
	case formOf(src, old) == formCode:
		value, old = untyped(value), nil
	}
	text, err := styleAt(src, at).value(value, old)
	if err != nil {
		return nil, err
	}
	return src.Replace(at.Node, []byte(text))
}

// untyped returns what a typed value is by itself, for a place that has no type.
func untyped(value edit.Value) edit.Value {
	if value.Typed == "" {
		return value
	}
	return edit.Typed(value.Typed, nil)
}

func children(src *edit.Source, at *edit.Place, change edit.Children) ([]edit.Patch, error) {
	if err := loose.Finished(src); err != nil {
		return nil, err
	}
	t := table{style: styleAt(src, at), node: at.Node, change: change}
	switch _, stored := src.Spans.Of(at.Node); {
	case !at.Node.Branch():
		return nil, errors.New("it is text, which has no fields")
	case !stored, t.movesTables() && sharesTables(src):
		return nil, errShared
	case formOf(src, at.Node) == formStatements:
		return t.statements()
	case t.isList():
		return t.elements()
	}
	return t.members()
}

// table is a change to the fields of one table.
type table struct {
	style
	node   *tree.Node
	change edit.Children
}

func (t table) isList() bool {
	addsKey := slices.ContainsFunc(t.change.Add, func(a edit.Addition) bool { return a.Key != "" })
	return !addsKey && (t.node.Kind == tree.List || len(t.node.Children) == 0)
}

func (t table) movesTables() bool {
	if t.node.Kind == tree.List {
		return len(t.change.Remove) > 0 || t.change.Add[0].Before < len(t.node.Children)
	}
	return slices.ContainsFunc(t.change.Remove, func(i int) bool { return t.node.Children[i].Branch() })
}

func (t table) removes(i int) bool {
	_, found := slices.BinarySearch(t.change.Remove, i)
	return found
}

// elements changes a list. If any element states its index, all of them get their new one.
func (t table) elements() ([]edit.Patch, error) {
	numbered := len(t.node.Children) == 0 && t.bracketed
	for i := range t.node.Children {
		numbered = numbered || len(keyOf(t.src, &t.node.Children[i])) > 0
	}
	var renumbered []edit.Patch
	var indexes []int // of the additions
	position := 0
	for i := 0; i <= len(t.node.Children); i++ {
		for len(indexes) < len(t.change.Add) && t.change.Add[len(indexes)].Before <= i {
			position++
			indexes = append(indexes, position)
		}
		if i == len(t.node.Children) || t.removes(i) {
			continue
		}
		position++
		if child := &t.node.Children[i]; numbered && (position != i+1 || len(keyOf(t.src, child)) == 0) {
			renumbered = append(renumbered, t.withIndex(child, strconv.Itoa(position)))
		}
	}
	patches, err := t.syntax().Children(t.src, t.node, t.change, func(a edit.Addition) ([]byte, error) {
		like := loose.Alike(t.node, a)
		if like != nil && (like.Branch() || formOf(t.src, like) == formCode) {
			like = nil
		}
		text, err := t.value(loose.Retyped(a.Value, like), like)
		if numbered {
			text = fmt.Sprintf("[%d]%s%s", indexes[0], t.equals, text)
		}
		indexes = indexes[1:]
		return []byte(text), err
	})
	return append(patches, renumbered...), err
}

// withIndex returns the patch that makes a field state an index.
func (t table) withIndex(field *tree.Node, index string) edit.Patch {
	from, key := t.src.Layout(field).Member.From, keyOf(t.src, field)
	if len(key) == 0 {
		return edit.Insert(from, []byte("["+index+"]"+t.equals))
	}
	return edit.Patch{From: from, To: from + len(key), Data: []byte("[" + index + "]")}
}

// members changes a table that has keys. A value with no key, after one that goes, then states the index that it had.
func (t table) members() ([]edit.Patch, error) {
	patches, err := t.syntax().Children(t.src, t.node, t.change, func(a edit.Addition) ([]byte, error) {
		text, err := t.value(a.Value, nil)
		return []byte(t.newKey(a) + t.equals + text), err
	})
	shifted := false
	for i := range t.node.Children {
		child := &t.node.Children[i]
		switch {
		case t.src.Member(child) == nil, len(keyOf(t.src, child)) > 0:
		case t.removes(i):
			shifted = true
		case shifted:
			patches = append(patches, t.withIndex(child, child.Key))
		}
	}
	return patches, err
}

// newKey makes a whole number an index, unless the table has such keys as strings.
func (t table) newKey(a edit.Addition) string {
	if a.Value.From != nil {
		if key := keyOf(a.Value.From, a.Value.Node); len(key) > 0 {
			return string(key)
		}
	}
	quotesNumbers := slices.ContainsFunc(t.node.Children, func(n tree.Node) bool {
		return isIndex(n.Key) && bytes.ContainsAny(keyOf(t.src, &n), `"'`)
	})
	if isIndex(a.Key) && !quotesNumbers {
		return "[" + a.Key + "]"
	}
	return t.key(a.Key)
}

func (t table) statements() ([]edit.Patch, error) {
	if t.node.Child("return") != nil || bytes.Contains(t.src.Data[t.lastStatementEnd():], []byte("return")) {
		return nil, errShared
	}
	return statementSyntax.Children(t.src, t.node, t.change, func(a edit.Addition) ([]byte, error) {
		if a.Value.From != nil {
			return a.Value.From.Member(a.Value.Node), nil
		}
		if !isName(a.Key) {
			return nil, fmt.Errorf("the save is a list of variables, and %q cannot be the name of one", a.Key)
		}
		text, err := t.value(a.Value, nil)
		return []byte(a.Key + t.equals + text), err
	})
}

func (t table) lastStatementEnd() int {
	return t.src.Layout(&t.node.Children[len(t.node.Children)-1]).Member.To
}

// keyOf returns a field's key as it is written, with any brackets. It is empty for a field that has none.
func keyOf(src *edit.Source, field *tree.Node) []byte {
	span, _ := src.Spans.Of(field) // with no span it has no Member either
	from := src.Layout(field).Member.From
	if src.Member(field) == nil || from == span.From {
		return nil
	}
	p := parser{Cursor: decode.Cursor{Data: src.Data, At: from}}
	if p.accept('[') {
		p.value(0)
		p.expect(']')
	} else {
		p.keyword("local")
		p.name()
	}
	return src.Data[from:p.At]
}
