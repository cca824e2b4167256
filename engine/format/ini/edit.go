package ini

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/godot"
	"savescope/engine/format/internal/lex"
	"savescope/engine/format/internal/textline"
	"savescope/engine/tree"
)

// The forms of spans. Godot's literals have none, since their own text tells their type.
const (
	formBare       = iota + 1 // the rest of a line
	formQuoted                // the same in quotes, with no escapes
	formTuple                 // Unreal's (A=1,B=2)
	formItem                  // a value in one
	formQuotedItem            // the same in quotes
	formWord                  // an object's class
)

// The notes of layouts.
const (
	noteLines     = iota + 1 // a section or the whole file, whose children are lines
	noteAttribute            // in a section's header
)

// Editor edits what Read reads.
var Editor = edit.Editor{Text: true, Rewrite: func(src *edit.Source, changes []edit.Change) ([]byte, error) {
	p, _ := choose(bytes.TrimRight(src.Data, "\x00"))
	e := newEditor(src)
	e.godot, e.typed, e.quotesAll, e.padded = p.isGodot(), p.isSurelyGodot(), p.quotesAll(), p.padded
	if err := godot.CheckMerge(src.Root, changes); err != nil {
		return nil, err
	}
	payload, err := e.apply(changes)
	if err != nil || !isResource(src.Root) {
		return payload, err
	}
	return payload, checkReferences(src, payload)
}}

// ValuesEditor edits what ReadValues reads.
var ValuesEditor = edit.Editor{Text: true, Rewrite: func(src *edit.Source, changes []edit.Change) ([]byte, error) {
	e := newEditor(src)
	e.godot, e.typed = true, true
	return e.apply(changes)
}}

// editor changes one file, in that file's style.
type editor struct {
	src     *edit.Source
	lineEnd string
	airy    bool // it has empty lines

	godot     bool // its values are Godot's literals
	typed     bool // a whole number in it surely is an int
	quotesAll bool // every value is in quotes, as GameMaker writes them
	padded    bool // it has spaces around its equals signs
}

func newEditor(src *edit.Source) editor {
	e := editor{src: src, lineEnd: "\n"}
	first := len(lex.FirstLine(src.Data))
	if end := src.Data[first:textline.Next(src.Data, first)]; len(end) > 0 {
		e.lineEnd = string(end)
	}
	e.airy = bytes.Contains(src.Data, []byte(e.lineEnd+e.lineEnd))
	return e
}

func (e editor) apply(changes []edit.Change) ([]byte, error) {
	if err := godot.CheckRead(e.src); err != nil {
		return nil, err
	}
	for _, c := range changes {
		beyondASCII := strings.ContainsFunc(c.Key+c.Value.Typed, func(r rune) bool { return r >= utf8.RuneSelf })
		if beyondASCII && !utf8.Valid(e.src.Data) {
			return nil, errors.New("the file is in a code page that it does not name, so only ASCII can be written")
		}
	}
	result, err := edit.Editor{Text: true, Set: e.set, Children: e.children}.Apply(e.src, changes)
	return result.Payload, err
}

func (e editor) form(n *tree.Node) uint8 {
	span, _ := e.src.Spans.Of(n)
	return span.Form
}

func hasLines(src *edit.Source, n *tree.Node) bool {
	return n.Repeated || src.Layout(n).Note == noteLines
}

func (e editor) set(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error) {
	if hasLines(src, at.Node) || value.From != nil && hasLines(value.From, value.Node) {
		return nil, edit.ErrHasFields
	}
	if _, stored := src.Spans.Of(at.Node); !stored {
		return e.setParts(at, value)
	}
	if value.From != nil && value.From.Bytes(value.Node) != nil {
		return src.Replace(at.Node, value.From.Bytes(value.Node))
	}
	text, err := e.respell(at, value)
	if err != nil {
		return nil, err
	}
	return src.Replace(at.Node, []byte(text))
}

// respell spells a value in the type of the one at a place.
func (e editor) respell(at *edit.Place, value edit.Value) (string, error) {
	n := at.Node
	onLine := at.Parent != nil && hasLines(e.src, at.Parent.Node)
	if e.form(n) != 0 || onLine && !e.godot && !n.Branch() && n.Kind != tree.Bytes {
		return e.plain(n, value)
	}
	for outer := at.Parent; outer != nil; outer = outer.Parent {
		if e.src.Bytes(outer.Node) == nil {
			continue
		}
		if _, demanded := e.contents(outer.Node); demanded != "" {
			return e.literal(model{name: demanded, node: n}, value)
		}
		break
	}
	return e.literal(e.modelOf(n), value)
}

// setParts sets a vector that is only some of a constructor's numbers.
func (e editor) setParts(at *edit.Place, value edit.Value) (patches []edit.Patch, err error) {
	parts, err := godot.Parts(value.Node, godot.Keys(at.Node))
	for i, part := range parts {
		more, err := e.set(e.src, at.Child(i), edit.Value{Node: part, From: value.From})
		if err != nil {
			return nil, err
		}
		patches = append(patches, more...)
	}
	return patches, err
}

func (e editor) children(src *edit.Source, at *edit.Place, change edit.Children) ([]edit.Patch, error) {
	if hasLines(src, at.Node) {
		return e.lines(at, change)
	}
	if src.Layout(at.Node).Inner == (decode.Range{}) {
		return nil, godot.ErrFixedFields
	}
	separator := ", "
	if e.form(at.Node) == formTuple {
		separator = ","
	}
	return src.Separated(at.Node, change, separator, func(a edit.Addition) ([]byte, error) {
		if from := a.Value.From; from != nil {
			if hasLines(from, a.Value.Node) {
				return nil, errors.New("it is a section in one save, and a value in the other")
			}
			return slices.Clone(from.Member(a.Value.Node)), nil
		}
		if e.form(at.Node) == formTuple {
			text, err := e.tupleMember(at.Node, at.Node.Kind, a)
			return []byte(text), err
		}
		text, err := e.member(e.modelOf(at.Node), a)
		return []byte(text), err
	})
}
