package ui

import (
	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/action"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
)

// commands are the keys that work in every pane. Each hands a part the values that it needs.
var commands = []struct {
	key key.Binding
	do  func(*model) tea.Msg
}{
	{keys.Snapshot, func(m *model) tea.Msg { return action.Snapshot(m.client, m.slots.Selected()) }},
	{keys.Resync, func(m *model) tea.Msg { return action.Resync(m.client, m.slots.Selected().Name) }},
	{keys.ResyncAll, func(m *model) tea.Msg { return action.ResyncAll(m.client) }},
	{keys.Restore, unlessHidden(func(m *model, shown pane.Shown) tea.Msg {
		return m.restorer.Restore(m.slots.Source(), shown.Past)
	})},
	{keys.Undo, func(m *model) tea.Msg { return m.restorer.Undo() }},
	{keys.Conflict, func(m *model) tea.Msg { return action.Resolve(m.client, m.slots.Selected()) }},
	{keys.Independent, func(m *model) tea.Msg { return action.MakeIndependent(m.client, m.slots.Selected()) }},
	{keys.Pause, func(m *model) tea.Msg { return action.TogglePause(m.client) }},
	{keys.Password, func(m *model) tea.Msg { return action.AskPassword(m.keyring) }},
	{keys.Peers, func(m *model) tea.Msg { return m.peers.Dialog() }},

	{keys.Mark, onVersion(func(m *model, shown pane.Shown) tea.Msg {
		return m.detail.ToggleMark(shown.Version)
	})},
	{keys.Label, onVersion(func(m *model, shown pane.Shown) tea.Msg {
		return action.Label(m.client, m.status.Folder, m.slots.Selected(), shown)
	})},
	{keys.Export, onVersion(func(m *model, shown pane.Shown) tea.Msg {
		return action.Export(m.client, m.status.Folder, m.slots.Selected(), shown)
	})},
	{keys.Send, onVersion(func(m *model, shown pane.Shown) tea.Msg {
		return action.Send(m.client, m.status.Peers, m.slots.Selected(), shown)
	})},

	{keys.Quit, func(*model) tea.Msg { return tea.Cmd(tea.Quit) }},
	{keys.Help, func(m *model) tea.Msg { return keys.HelpDialog(m.keyScope()) }},
	{keys.Find, func(m *model) tea.Msg { return m.search.Prompt() }},
	{keys.Filter, func(m *model) tea.Msg { return askFilter(m.layout.focused().Filterable()) }},
	{keys.Freeze, func(m *model) tea.Msg { return m.feed.toggleFreeze() }},
	{keys.Heartbeats, func(m *model) tea.Msg { return m.feed.toggleHeartbeats() }},

	{keys.Zoom, noMessage(func(m *model) { m.layout.zoomed = !m.layout.zoomed })},
	{keys.NextPane, noMessage(func(m *model) { m.layout.moveFocus(1) })},
	{keys.PreviousPane, noMessage(func(m *model) { m.layout.moveFocus(-1) })},
	{keys.NextTab, noMessage(func(m *model) { m.detail.TurnTabs(1) })},
	{keys.PreviousTab, noMessage(func(m *model) { m.detail.TurnTabs(-1) })},
	{keys.NextFolder, noMessage(func(m *model) { m.folders.turn(1) })},
	{keys.PreviousFolder, noMessage(func(m *model) { m.folders.turn(-1) })},
	{widget.KeyBack, noMessage((*model).back)},
}

// onVersion makes a command of something to do with the version that the detail pane shows.
func onVersion(do func(*model, pane.Shown) tea.Msg) func(*model) tea.Msg {
	return unlessHidden(func(m *model, shown pane.Shown) tea.Msg {
		if shown.Version == (api.Source{}) {
			return action.NoSlot
		}
		return do(m, shown)
	})
}

// unlessHidden makes a command that is refused while a filter leaves the detail pane no version.
func unlessHidden(do func(*model, pane.Shown) tea.Msg) func(*model) tea.Msg {
	return func(m *model) tea.Msg {
		shown := m.detail.Shown()
		if shown.Hidden {
			return widget.Notify(themes.Plain, "the filter leaves no version to act on; Esc clears it")
		}
		return do(m, shown)
	}
}

// noMessage makes a command of a change that asks for nothing more.
func noMessage(change func(*model)) func(*model) tea.Msg {
	return func(m *model) tea.Msg {
		change(m)
		return nil
	}
}

func askFilter(f pane.Filter) tea.Msg {
	if f == nil {
		return widget.Notify(themes.Plain, "this tab has nothing to filter")
	}
	prompt := widget.NewPrompt("/", f.Filter(), nil)
	prompt.Typed = f.SetFilter
	return prompt
}

// back undoes one thing: the filter, else a search that is under way or has the focus, else the marks or the past
// version, else the zoom, else a search that is left open, else the focus.
func (m *model) back() {
	if p := m.layout.focused(); pane.Query(p) != "" {
		p.Filterable().SetFilter("")
		return
	}
	if stopped := m.search.Stop(); stopped {
		return
	}
	if m.layout.focus == searchPane {
		m.search.Close()
		m.detail.FollowIfLatest()
		m.layout.focus, m.layout.zoomed = detailPane, false
		return
	}
	if wentBack := m.detail.Back(); wentBack {
		return
	}
	switch {
	case m.layout.zoomed:
		m.layout.zoomed = false
	case m.search.IsOpen():
		m.search.Close()
	default:
		m.layout.focus = slotsPane
	}
}
