// Package action has what the keys do to a node: restore, resolve, send, label, export, pair, and change a setting.
// Each action has a file, is given only the values that it needs, and returns a message for the root model: a notice,
// a prompt, a dialog or a task. It calls the node only inside a task, and never reads or changes a pane.
package action

import (
	"context"
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// Client is how an action reaches the node.
type Client struct {
	ctx    context.Context // It ends with the screen.
	node   control.Node
	reader inspect.Reader
}

// NewClient returns a client whose calls end with ctx. The reader must read the same node.
func NewClient(ctx context.Context, node control.Node, reader inspect.Reader) Client {
	return Client{ctx: ctx, node: node, reader: reader}
}

// NoSlot is the notice for a key that needs a selected slot.
var NoSlot = widget.Notify(themes.Warn, "select a slot first")

// returning makes the function of a dialog's choice, for a message that is known already.
func returning(msg tea.Msg) func() tea.Msg { return func() tea.Msg { return msg } }

// confirm returns a dialog that asks a question, and sends a message on y. The default answer is no.
func confirm(title, yes string, msg tea.Msg, body func(widget.Area) []widget.Line) *widget.Dialog {
	d := &widget.Dialog{Title: title, Body: body}
	d.Offer(widget.Relabel(keys.Yes, yes), returning(msg))
	return d
}

// outcomeNotice describes an outcome with one slot or set, or counts those that are synced if it has several.
func outcomeNotice(o api.Outcome, describe func(api.SlotOutcome) string) widget.Notice {
	role, synced := themes.Good, 0
	all := words.Count(len(o.Slots), "slot")
	if slices.ContainsFunc(o.Slots, func(s api.SlotOutcome) bool { return s.Set != "" }) {
		o.Slots = words.BySave(o.Slots)
		all = words.Count(len(o.Slots), "save")
	}
	for _, s := range o.Slots {
		if s.State == api.Synced {
			synced++
		} else {
			role = themes.Warn
		}
	}
	if len(o.Slots) == 1 {
		return widget.Notify(role, describe(o.Slots[0]))
	}
	peers := strings.Join(o.Peers, ", ")
	return widget.Notify(role, fmt.Sprintf("%d of %s synced with %s", synced, all, peers))
}

// previewRows is the most changes, fields or files that a dialog lists.
const previewRows = 500

func previewLines(a widget.Area, c inspect.Comparison) []widget.Line {
	lines := a.Paragraph(themes.Strong, c.Summary())
	shown := c.Changes[:min(len(c.Changes), previewRows)]
	column := pane.PathColumn(shown, a.TextWidth())
	for _, change := range shown {
		lines = append(lines, widget.Gap(1).Join(pane.ChangeLine(change, column, a.TextWidth())))
	}
	if more := len(c.Changes) - len(shown); more > 0 {
		lines = append(lines, a.Paragraph(themes.Faint, fmt.Sprintf("and %d more", more))...)
	}
	return lines
}

// withPreview returns some lines, an empty line, and the changes of a comparison.
func withPreview(a widget.Area, lines []widget.Line, c inspect.Comparison) []widget.Line {
	return slices.Concat(lines, []widget.Line{nil}, previewLines(a, c))
}

// menuNote returns a note to show under a dialog's menu.
func menuNote(a widget.Area, text string) []widget.Line {
	return append([]widget.Line{nil}, a.Paragraph(themes.Faint, text)...)
}
