package tomlfmt

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/textline"
	"savescope/engine/tree"
)

// Editor changes values where they are. A new key is a line under its table's header, with its value on that line.
var Editor = edit.Editor{Set: set, Children: children, Text: true}

var errDottedInline = errors.New("it is a part of an inline table with dotted keys; set that table as a whole")

func set(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error) {
	s := speller{src}
	if s.formOf(at.Node) >= formHeader {
		return nil, edit.ErrHasFields
	}
	text, err := s.value(value, at.Node)
	if err != nil {
		return nil, err
	}
	return src.Replace(at.Node, []byte(text))
}

func children(src *edit.Source, at *edit.Place, change edit.Children) ([]edit.Patch, error) {
	e := editor{speller{src}, textline.Break(src.Data)}
	form := e.formOf(at.Node)
	if form < formHeader {
		return e.inBrackets(at.Node, change)
	}
	if home, _ := e.homeOf(at); e.formOf(home.Node) == formInline {
		return nil, errDottedInline
	}
	var patches []edit.Patch
	for _, i := range change.Remove {
		for _, lines := range e.linesOf(nil, &at.Node.Children[i]) {
			patches = append(patches, edit.Patch{From: lines.From, To: lines.To})
		}
	}
	var added []edit.Patch
	var err error
	switch emptied := len(at.Node.Children)+change.Growth() == 0; {
	case emptied && form != formHeader: // only its children's lines said that it is there
		empty := edit.Value{Node: &tree.Node{Kind: at.Node.Kind}}
		added, err = e.addKeys(at.Parent, []edit.Addition{{Key: at.Node.Key, Value: empty}})
	case form == formTables:
		added, err = e.addTables(at, change.Add)
	case len(change.Add) > 0:
		added, err = e.addKeys(at, change.Add)
	}
	return append(patches, added...), err
}

type editor struct {
	speller
	lineBreak string
}

// inBrackets changes an array or an inline table.
func (e editor) inBrackets(parent *tree.Node, change edit.Children) ([]edit.Patch, error) {
	if slices.ContainsFunc(parent.Children, func(n tree.Node) bool { return e.formOf(&n) == formDotted }) {
		return nil, errDottedInline
	}
	model := e.typicalElement(parent)
	return e.src.Separated(parent, change, ", ", func(a edit.Addition) ([]byte, error) {
		text, err := e.value(a.Value, model)
		if parent.Kind == tree.Object {
			text = spellKey(a.Key) + " = " + text
		}
		return []byte(text), err
	})
}

// linesOf appends the lines that define a value. A table's may be anywhere.
func (e editor) linesOf(lines []decode.Range, n *tree.Node) []decode.Range {
	if member := e.src.Layout(n).Member; member != (decode.Range{}) {
		lines = append(lines, member)
	}
	for i := 0; i < len(n.Children) && e.formOf(n) >= formHeader; i++ {
		lines = e.linesOf(lines, &n.Children[i])
	}
	return lines
}

// extent returns the range from the first of a value's lines to the last.
func (e editor) extent(n *tree.Node) decode.Range {
	all := decode.Range{From: len(e.src.Data)}
	for _, lines := range e.linesOf(nil, n) {
		all = decode.Range{From: min(all.From, lines.From), To: max(all.To, lines.To)}
	}
	return all
}

// homeOf returns the table among whose lines a table's keys are, and what those keys start with there.
func (e editor) homeOf(table *edit.Place) (home *edit.Place, prefix string) {
	for home = table; e.formOf(home.Node) == formDotted; home = home.Parent {
		prefix = spellKey(home.Node.Key) + "." + prefix
	}
	return home, prefix
}

// headerName returns what is between the brackets of a table's header.
func headerName(table *edit.Place) string {
	var keys []string
	for ; table.Parent != nil; table = table.Parent {
		if table.Parent.Node.Kind == tree.Object {
			keys = append(keys, spellKey(table.Node.Key))
		}
	}
	slices.Reverse(keys)
	return strings.Join(keys, ".")
}

func (e editor) addKeys(table *edit.Place, additions []edit.Addition) ([]edit.Patch, error) {
	home, prefix := e.homeOf(table)
	end := e.src.Layout(home.Node).Inner.To
	last := e.src.Data[textline.Start(e.src.Data, len(bytes.TrimRight(e.src.Data[:end], "\r\n"))):end]
	indent := string(last[:len(last)-len(bytes.TrimLeft(last, " \t"))])
	var lines []string
	for _, a := range additions {
		text, err := e.value(a.Value, nil)
		if err != nil {
			return nil, err
		}
		lines = append(lines, indent+prefix+spellKey(a.Key)+" = "+text)
	}
	if e.formOf(home.Node) == formImplicit {
		lines = slices.Concat([]string{"[" + headerName(home) + "]"}, lines, []string{""})
		end = e.extent(home.Node).From
	}
	return []edit.Patch{e.insert(end, lines)}, nil
}

func (e editor) addTables(array *edit.Place, additions []edit.Addition) (patches []edit.Patch, err error) {
	tables := array.Node.Children
	last := &tables[len(tables)-1]
	for _, a := range additions {
		if a.Value.Node.Kind != tree.Object {
			return nil, fmt.Errorf(`it is a list of tables, such as {"id": 1}, and %s is not one`, a.Value)
		}
		lines, err := e.children(a.Value, last)
		if err != nil {
			return nil, err
		}
		lines = slices.Insert(lines, 0, "[["+headerName(array)+"]]")
		if a.Before < len(tables) {
			patches = append(patches, e.insert(e.extent(&tables[a.Before]).From, append(lines, "")))
		} else {
			patches = append(patches, e.insert(e.extent(last).To, slices.Insert(lines, 0, "")))
		}
	}
	return patches, nil
}

// insert puts lines at the start of a line, or at the end of a text that has no last line break.
func (e editor) insert(at int, lines []string) edit.Patch {
	text := strings.Join(lines, e.lineBreak)
	if textline.IsStart(e.src.Data, at) {
		return edit.Insert(at, []byte(text+e.lineBreak))
	}
	return edit.Insert(at, []byte(e.lineBreak+text))
}
