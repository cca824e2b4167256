package ui

import (
	tea "github.com/charmbracelet/bubbletea"

	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
)

// overlay is what shows over the panes, or under them for a while: a dialog, a prompt and a notice.
type overlay struct {
	dialog *widget.Dialog
	prompt *widget.Prompt
	notice widget.Notice // It stays until the next key.
}

// dialogReady is the result of a pane.Prepare.
type dialogReady struct {
	placeholder, dialog *widget.Dialog
	notice              widget.Notice
}

// update shows what a message asks for, and returns the command for any work that it has.
func (o *overlay) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case widget.Notice:
		o.notice = msg
	case *widget.Dialog:
		o.dialog = msg
	case *widget.Prompt:
		o.prompt = msg
	case pane.Task:
		o.notice = widget.Notify(themes.Faint, msg.Doing+"…")
		return func() tea.Msg {
			outcome, err := msg.Do()
			if err != nil {
				return pane.Failure(err)
			}
			return outcome
		}
	case pane.Prepare:
		placeholder := &widget.Dialog{Title: msg.Title, Body: func(a widget.Area) []widget.Line {
			return a.Paragraph(themes.Faint, "Looking…")
		}}
		o.dialog = placeholder
		return func() tea.Msg {
			dialog, notice := msg.Build()
			return dialogReady{placeholder, dialog, notice}
		}
	case dialogReady:
		if o.dialog == msg.placeholder {
			o.dialog, o.notice = msg.dialog, msg.notice
		}
	}
	return nil
}

// isOpen reports whether a prompt or a dialog takes the keys.
func (o *overlay) isOpen() bool { return o.prompt != nil || o.dialog != nil }

// input returns the line that is being typed, or nil.
func (o *overlay) input() *widget.Prompt {
	if o.prompt == nil && o.dialog != nil {
		return o.dialog.Input
	}
	return o.prompt
}

// press gives a key to the prompt, or else to the dialog. One of them must be open.
func (o *overlay) press(msg tea.KeyMsg) tea.Msg {
	if o.prompt != nil {
		result, done := o.prompt.Press(msg)
		if done {
			o.prompt = nil
		}
		return result
	}
	result, done := o.dialog.Press(msg)
	if done {
		o.dialog = nil
	}
	return result
}

// footer returns the prompt, or else the dialog's keys. One of them must be open.
func (o *overlay) footer(width int) widget.Line {
	if o.prompt != nil {
		return o.prompt.Draw(width)
	}
	hints := o.dialog.Hints()
	if widget.KeyHints(hints...).Width() > width { // The arrow keys are left out first.
		hints = hints[:len(o.dialog.Choices)+1]
	}
	return widget.KeyHints(hints...).Clip(width)
}

// drawDialog fades the panes, and draws the dialog over them from row top. It changes the lines in place.
func (o *overlay) drawDialog(panes []widget.Line, top, width int) {
	widget.Dim(panes)
	box, inner := o.dialog.Draw(), o.dialog.Area().Width
	left := (width - inner - widget.Borders) / 2
	// A floating dialog is far from the footer, so its bottom border has the keys too.
	if hints := widget.KeyHints(o.dialog.Hints()...); left > 0 && o.prompt == nil && hints.Width() < inner*3/4 {
		box[len(box)-1] = box[len(box)-1].Overlay(hints, 2)
	}
	for i, row := range box {
		panes[top+i] = panes[top+i].Overlay(row, left)
	}
}
