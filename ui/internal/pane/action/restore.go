package action

import (
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/engine/planner"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// Restorer restores slots and sets, and remembers what undoes the last restore or edit.
type Restorer struct {
	client Client
	undo   api.RestoreRequest
}

// NewRestorer returns a restorer with nothing to undo.
func NewRestorer(c Client) *Restorer { return &Restorer{client: c} }

// Restore offers a past version of the selected slot if past is not 0, else the selected companion, else .bak.
// A set, or a file of one, goes back to the set's previous save instead of to .bak.
func (r *Restorer) Restore(selected api.Source, past int) tea.Msg {
	switch {
	case selected.Slot == "":
		return NoSlot
	case past > 0:
		return offerRestore(r.client, api.RestoreRequest{From: inspect.Version(selected.Slot, past)})
	}
	return offerRestore(r.client, api.RestoreRequest{From: selected})
}

// Undo offers the version that the last restore or edit replaced.
func (r *Restorer) Undo() tea.Msg {
	if r.undo.From.Slot == "" {
		return widget.Notify(themes.Plain, "there is no restore or edit to undo; the History tab has every version")
	}
	return offerRestore(r.client, r.undo)
}

// Update notes each restore that can be undone.
func (r *Restorer) Update(msg tea.Msg) {
	if restored, ok := msg.(pane.Restored); ok && restored.Undo.From.Slot != "" {
		r.undo = restored.Undo
	}
}

func offerRestore(c Client, req api.RestoreRequest) pane.Prepare {
	req.DryRun = true
	return pane.Prepare{Title: "Restore " + req.From.Slot, Build: func() (*widget.Dialog, widget.Notice) {
		plan, err := control.Restore.Call(c.ctx, c.node, req)
		if err != nil {
			return nil, pane.Failure(err)
		} else if plan.Same {
			return nil, widget.Notify(themes.Plain, words.Restored(plan))
		}
		d, err := restoreDialog(c, plan)
		if err != nil {
			return nil, pane.Failure(err)
		}
		if plan.Set && plan.From.Slot != req.From.Slot {
			d.Offer(keys.Only, returning(offerRestore(c, api.RestoreRequest{From: req.From, Only: true})))
		}
		return d, widget.Notice{}
	}}
}

func restoreDialog(c Client, plan api.Restored) (*widget.Dialog, error) {
	status, err := control.Status.Call(c.ctx, c.node, control.StatusRequest{Scope: plan.From.Slot})
	if err != nil {
		return nil, err
	}
	files := c.reader.Preview(inspect.ChangesOf(plan.Files))
	var preview inspect.Comparison
	if !plan.Set {
		if preview, err = c.reader.Replacing(plan.Replaces, plan.From); err != nil {
			return nil, err
		}
	}
	body := func(a widget.Area) []widget.Line {
		text := words.Join("; ", plan.Note, "the restore is a new version, so it syncs and can be undone")
		lines := a.Paragraph(themes.Plain, text)
		if status.Playing {
			lines = append(lines, a.Paragraph(themes.Warn, words.GameRunning)...)
		}
		if plan.Set {
			return append(lines, setLines(a, plan.From.Slot, files)...)
		}
		return withPreview(a, lines, preview)
	}
	title := fmt.Sprintf("Restore %s from %s?", plan.From.Slot, plan.From)
	return confirm(title, "restore", restoreTask(c, plan), body), nil
}

func restoreTask(c Client, plan api.Restored) pane.Task {
	return pane.Task{Doing: "restoring", Do: func() (tea.Msg, error) {
		restored, err := control.Restore.Call(c.ctx, c.node, planner.AsPreviewed(plan))
		if err != nil {
			return nil, err
		}
		var done pane.Restored
		text := words.Restored(restored)
		undo, err := planner.PlanUndo(control.Bind(c.ctx, c.node), []api.Restored{restored})
		if err != nil {
			text += "; its undo is not known: " + err.Error()
		} else if len(undo.Requests) > 0 {
			done.Undo = undo.Requests[0]
			text += "; u undoes it"
		}
		return pane.Several{done, widget.Notify(themes.Good, text)}, nil
	}}
}
