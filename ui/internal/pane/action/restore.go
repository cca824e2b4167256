package action

import (
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// Restorer restores slots, and remembers what the last restore replaced.
type Restorer struct {
	client   Client
	replaced api.Source
}

// NewRestorer returns a restorer with nothing to undo.
func NewRestorer(c Client) *Restorer { return &Restorer{client: c} }

// Restore offers a past version of the selected slot if past is not 0, else the selected companion, else .bak.
func (r *Restorer) Restore(selected api.Source, past int) tea.Msg {
	switch {
	case selected.Slot == "":
		return NoSlot
	case past > 0:
		return offerRestore(r.client, inspect.Version(selected.Slot, past))
	}
	return offerRestore(r.client, selected)
}

// Undo offers the version that the last restore replaced.
func (r *Restorer) Undo() tea.Msg {
	if r.replaced.Slot == "" {
		return widget.Notify(themes.Plain, "there is no restore to undo; the History tab has every version")
	}
	return offerRestore(r.client, r.replaced)
}

// Update notes each restore that can be undone.
func (r *Restorer) Update(msg tea.Msg) {
	if restored, ok := msg.(pane.Restored); ok && restored.Replaced.Slot != "" {
		r.replaced = restored.Replaced
	}
}

func offerRestore(c Client, from api.Source) pane.Prepare {
	return pane.Prepare{Title: "Restore " + from.Slot, Build: func() (*widget.Dialog, widget.Notice) {
		plan, err := control.Restore.Call(c.ctx, c.node, api.RestoreRequest{From: from, DryRun: true})
		if err != nil {
			return nil, pane.Failure(err)
		} else if plan.Same {
			return nil, widget.Notify(themes.Plain, words.Restored(plan))
		}
		preview, err := c.reader.Replacing(plan.Replaces, plan.From)
		if err != nil {
			return nil, pane.Failure(err)
		}
		status, err := control.Status.Call(c.ctx, c.node, control.StatusRequest{Scope: plan.From.Slot})
		if err != nil {
			return nil, pane.Failure(err)
		}
		body := func(a widget.Area) []widget.Line {
			text := words.Join("; ", plan.Note, "the restore is a new version, so it syncs and can be undone")
			lines := a.Paragraph(themes.Plain, text)
			if status.Playing {
				lines = append(lines, a.Paragraph(themes.Warn, words.GameRunning)...)
			}
			return withPreview(a, lines, preview)
		}
		title := fmt.Sprintf("Restore %s from %s?", plan.From.Slot, plan.From)
		return confirm(title, "restore", restoreTask(c, plan), body), widget.Notice{}
	}}
}

func restoreTask(c Client, plan api.Restored) pane.Task {
	return pane.Task{Doing: "restoring", Do: func() (tea.Msg, error) {
		restored, err := control.Restore.Call(c.ctx, c.node, api.RestoreRequest{From: plan.From, Expect: plan.SHA256})
		if err != nil {
			return nil, err
		}
		var done pane.Restored
		text := words.Restored(restored)
		if restored.Replaces > 0 && !restored.Same {
			done.Replaced = inspect.Version(plan.From.Slot, restored.Replaces)
			text += "; u undoes it"
		}
		return pane.Several{done, widget.Notify(themes.Good, text)}, nil
	}}
}
