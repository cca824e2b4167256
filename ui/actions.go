package ui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

const previewRows = 500

var noSlot = notice{themes.Warn, "select a slot first"}

// act says that an action has begun, and later how it went.
func (m *model) act(doing string, do func() (notice, error)) tea.Cmd {
	m.notice = notice{themes.Faint, doing + "…"}
	return func() tea.Msg {
		outcome, err := do()
		if err != nil {
			outcome = failure(err)
		}
		return outcome.request()
	}
}

func (m *model) snapshot() tea.Cmd {
	switch s := m.slots.selected(); {
	case s.Name == "":
		m.notice = noSlot
	case s.State != api.Damaged:
		return m.sendSnapshot(api.SnapshotRequest{Scope: s.Name})
	default:
		return m.askToForce(s)
	}
	return nil
}

func (m *model) askToForce(s api.SlotStatus) tea.Cmd {
	reader := m.detail.reader
	send := func(m *model) tea.Cmd { return m.sendSnapshot(api.SnapshotRequest{Scope: s.Name, Force: true}) }
	return m.prepare("Snapshot "+s.Name, func() (*dialog, notice) {
		preview, err := reader.Forcing(s.Name)
		if err != nil {
			return nil, failure(err)
		}
		text := fmt.Sprintf("%s is damaged: %s. Peers keep their last good save. A snapshot would put this one in its place.", s.Name, s.Detail)
		return &dialog{
			title: "Send a damaged save?", choices: []choice{{relabel(keyYes, "send it"), send}},
			body: func(a area) []line {
				return slices.Concat(a.say(themes.Warn, text), []line{nil}, previewLines(a, preview))
			},
		}, notice{}
	})
}

func (m *model) sendSnapshot(req api.SnapshotRequest) tea.Cmd {
	node := m.Node
	return m.act("sending "+req.Scope, func() (notice, error) {
		outcome, err := control.Snapshot.Call(m.ctx, node, req)
		return report(outcome, func(s api.SlotOutcome) string { return words.Snapshot(s, outcome.Peers) }), err
	})
}

// report words an outcome for one slot, or counts the states of several.
func report(o api.Outcome, one func(api.SlotOutcome) string) notice {
	n := notice{role: themes.Good}
	behind := slices.DeleteFunc(slices.Clone(o.Slots), func(s api.SlotOutcome) bool { return s.State == api.Synced })
	if len(behind) > 0 {
		n.role = themes.Warn
	}
	if len(o.Slots) == 1 {
		n.text = one(o.Slots[0])
	} else {
		n.text = fmt.Sprintf("%d of %s synced with %s", len(o.Slots)-len(behind), words.Count(len(o.Slots), "slot"), strings.Join(o.Peers, ", "))
	}
	return n
}

func (m *model) resyncSlot() tea.Cmd {
	name := m.slots.selected().Name
	if name == "" {
		m.notice = noSlot
		return nil
	}
	return m.resync(name)
}

func (m *model) resync(scope string) tea.Cmd {
	node := m.Node
	return m.act("resyncing", func() (notice, error) {
		outcome, err := control.Resync.Call(m.ctx, node, control.ResyncRequest{Scope: scope})
		return report(outcome, func(s api.SlotOutcome) string {
			return fmt.Sprintf("resynced %s with %s; %s", s.Name, strings.Join(outcome.Peers, ", "), words.SlotState(s))
		}), err
	})
}

func (m *model) togglePause() tea.Cmd {
	return m.configure("asking the node", func(c config.Config) (config.Setting, string) {
		outcome := "paused: saves are recorded and not synced, across restarts too"
		if c.Paused {
			outcome = "syncing again"
		}
		return config.Setting{Key: "paused", Value: strconv.FormatBool(!c.Paused)}, outcome
	})
}

func previewLines(a area, c inspect.Comparison) []line {
	lines := a.say(themes.Strong, c.Summary())
	shown := c.Changes[:min(len(c.Changes), previewRows)]
	column := pathColumn(shown, a.text())
	for _, change := range shown {
		lines = append(lines, gap(1).join(changeLine(change, column, a.text())))
	}
	if more := len(c.Changes) - len(shown); more > 0 {
		lines = append(lines, a.say(themes.Faint, fmt.Sprintf("and %d more", more))...)
	}
	return lines
}
