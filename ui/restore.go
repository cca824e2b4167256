package ui

import (
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// restore offers the past version that is on show, else the companion under the cursor, else .bak.
func (m *model) restore() tea.Cmd {
	from := m.slots.source()
	if from.Slot == "" {
		m.notice = noSlot
		return nil
	} else if m.detail.chosen > 0 {
		from = inspect.Version(from.Slot, m.detail.chosen)
	}
	return m.offerRestore(from)
}

func (m *model) undo() tea.Cmd {
	if m.replaced.Slot == "" {
		m.notice = notice{themes.Plain, "there is no restore to undo; the History tab has every version"}
		return nil
	}
	return m.offerRestore(m.replaced)
}

func (m *model) offerRestore(from api.Source) tea.Cmd {
	node, reader := m.Node, m.detail.reader
	return m.prepare("Restore "+from.Slot, func() (*dialog, notice) {
		plan, err := control.Restore.Call(m.ctx, node, api.RestoreRequest{From: from, DryRun: true})
		if err != nil {
			return nil, failure(err)
		} else if plan.Same {
			return nil, notice{themes.Plain, words.Restored(plan)}
		}
		preview, err := reader.Replacing(plan.Replaces, plan.From)
		if err != nil {
			return nil, failure(err)
		}
		status, err := control.Status.Call(m.ctx, node, control.StatusRequest{Scope: plan.From.Slot})
		if err != nil {
			return nil, failure(err)
		}
		return &dialog{
			title: fmt.Sprintf("Restore %s from %s?", plan.From.Slot, plan.From), choices: []choice{{relabel(keyYes, "restore"), carryOut(plan)}},
			body: func(a area) []line {
				text := words.Join("; ", plan.Note, "the restore is a new version, so it syncs and can be undone")
				lines := a.say(themes.Plain, text)
				if status.Playing {
					lines = append(lines, a.say(themes.Warn, words.GameRunning)...)
				}
				return slices.Concat(lines, []line{nil}, previewLines(a, preview))
			},
		}, notice{}
	})
}

func carryOut(plan api.Restored) request {
	return func(m *model) tea.Cmd {
		node := m.Node
		m.notice = notice{themes.Faint, "restoring…"}
		return func() tea.Msg {
			restored, err := control.Restore.Call(m.ctx, node, api.RestoreRequest{From: plan.From, Expect: plan.SHA256})
			if err != nil {
				return failure(err).request()
			}
			return just(func(m *model) {
				m.notice, m.detail.chosen, m.detail.marked = notice{themes.Good, words.Restored(restored)}, 0, nil
				if restored.Replaces > 0 && !restored.Same {
					m.replaced = inspect.Version(plan.From.Slot, restored.Replaces)
					m.notice.text += "; u undoes it"
				}
			})
		}
	}
}
