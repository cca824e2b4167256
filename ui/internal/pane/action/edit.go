package action

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/format"
	"savescope/engine/tree"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
)

// longestOffered is the longest value that the input starts with.
const longestOffered = 4 << 10

// CannotEdit says why a screen that only shows has no editor.
func CannotEdit(status api.Status) widget.Notice {
	text := "this screen is read-only; open it without --read-only to edit"
	if shown := status.Copy; shown != nil && shown.Kind == api.CopyBundle {
		text = `a bundle never changes; take the save out with "savescope export", and edit that`
	} else if shown != nil {
		text = `this screen only shows the file; to edit it, open its folder or use "savescope set"`
	}
	return widget.Notify(themes.Warn, text)
}

// Edit asks for what a change to a field needs, shows it, and then asks whether to write it.
func Edit(c Client, field pane.EditField) tea.Msg {
	d := draft{client: c, slot: field.Slot, op: field.Op, path: field.Path}
	switch value := field.Value; {
	case field.Op == format.Remove:
		return d.preview(nil)
	case field.Op == format.Add && value.Kind == tree.List:
		d.path = tree.Join(d.path, "["+strconv.Itoa(field.Position)+"]")
		return d.askValue("", nil)
	case field.Op == format.Add:
		return d.askName()
	case value.IsVector():
		return d.askPart(value)
	case value.Branch():
		return widget.Notify(themes.Plain, "it has fields of its own; unfold it and edit one, or add one with A")
	}
	return d.askFor(field.Value)
}

// draft is a change that is being typed. It names its field by the path, so it outlasts the saves that come meanwhile.
type draft struct {
	client     Client
	slot       string
	op         format.Op
	path, text string
	old        *tree.Node // The value that showed when a change to it began.
}

// askPart asks which part of a vector to edit, since they all share one row.
func (d draft) askPart(vector *tree.Node) *widget.Dialog {
	dialog := &widget.Dialog{Title: "Edit which part of " + d.path + "?", StaysOpen: true}
	dialog.Body = func(widget.Area) []widget.Line { return nil }
	dialog.Menu = func(widget.Area) (rows []widget.Line) {
		for _, part := range vector.Children {
			rows = append(rows, widget.Styled(themes.Plain, part.Key+" ").Add(themes.Number, part.Text))
		}
		return rows
	}
	dialog.Offer(widget.Relabel(widget.KeyOpen, "edit"), func() tea.Msg {
		part := d
		part.path = tree.Join(d.path, vector.ChildSteps()(dialog.Cursor))
		return part.askFor(&vector.Children[dialog.Cursor])
	})
	return dialog
}

func (d draft) askName() *widget.Dialog {
	input := widget.NewPrompt("name", "", func(name string) tea.Msg {
		if name == "" {
			return d.askName()
		}
		named := d
		named.path = tree.MemberPath(d.path, name)
		return named.askValue("", nil)
	})
	return &widget.Dialog{Title: "Add to " + d.slot, Input: input, Body: func(a widget.Area) []widget.Line {
		return a.Field("add to", cmp.Or(d.path, "the top level"))
	}}
}

func (d draft) askFor(old *tree.Node) *widget.Dialog {
	d.old = &tree.Node{Kind: old.Kind, Text: old.Text}
	return d.askValue(asTyped(old), nil)
}

// askValue starts the input with some text, under the reason why that was refused, if it was.
func (d draft) askValue(text string, refused error) *widget.Dialog {
	input := widget.NewPrompt("value", text, func(text string) tea.Msg {
		typed := d
		typed.text = text
		return typed.preview(func(err error) *widget.Dialog { return d.askValue(text, err) })
	})
	title := "Edit " + d.slot
	if d.op == format.Add {
		title = "Add to " + d.slot
	}
	return &widget.Dialog{Title: title, Input: input, Body: func(a widget.Area) []widget.Line {
		lines := a.Field("field", d.path)
		if d.old != nil {
			lines = append(lines, a.Field("now", d.old.Summary(a.Width/2))...)
		}
		lines = append(lines, a.Field("takes", takes(d.old))...)
		if refused != nil {
			lines = append(lines, a.Paragraph(themes.Bad, refused.Error())...)
		}
		return lines
	}}
}

// takes says what may be typed in place of a value, or for a new one.
func takes(old *tree.Node) string {
	const anything = `a number, true, false, text, or JSON such as {"id": 3} or "7"`
	if old == nil {
		return anything
	}
	return map[tree.Kind]string{
		tree.Null:   anything,
		tree.Bool:   "true or false",
		tree.Number: "a number",
		tree.String: `text; in quotes, it may have escapes such as \n`,
		tree.Bytes:  "bytes, in hex or Base64",
	}[old.Kind]
}

// asTyped returns the text that leaves a value as it is, or "" if one line cannot hold that.
func asTyped(n *tree.Node) string {
	switch {
	case len(n.Text) > longestOffered:
		return ""
	case n.Kind == tree.Bytes:
		return hex.EncodeToString([]byte(n.Text))
	case n.Kind != tree.String:
		return n.Text
	}
	isLost := func(r rune) bool { return unicode.IsControl(r) || r == utf8.RuneError } // The input would drop it.
	if !strings.ContainsFunc(n.Text, isLost) && !strings.HasPrefix(strings.TrimSpace(n.Text), `"`) {
		return n.Text
	}
	quoted := []byte{'"'}
	for _, r := range n.Text {
		switch escape := strings.IndexRune("\"\\\n\r\t", r); {
		case escape >= 0:
			quoted = append(quoted, '\\', `"\nrt`[escape])
		case isLost(r):
			quoted = fmt.Appendf(quoted, `\u%04x`, r)
		default:
			quoted = utf8.AppendRune(quoted, r)
		}
	}
	return string(append(quoted, '"'))
}
