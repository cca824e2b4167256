package ui

import (
	tea "github.com/charmbracelet/bubbletea"

	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/action"
	"savescope/ui/internal/pane/search"
	"savescope/ui/internal/widget"
)

// route gives a message to the part that owns its subject. A message that it does not know goes to every part.
func (m *model) route(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case nil:
	case tea.Cmd:
		return msg
	case pane.Several:
		var cmds []tea.Cmd
		for _, one := range msg {
			cmds = append(cmds, m.route(one))
		}
		return tea.Batch(cmds...)
	case widget.Notice, *widget.Dialog, *widget.Prompt, pane.Task, pane.Prepare, dialogReady:
		return m.overlay.update(msg)
	case feedReply:
		return m.onFeedReply(msg)
	case pane.FocusDetail:
		m.layout.focus = detailPane
	case pane.SelectSlot:
		return m.route(m.slots.Select(msg.Name))
	case pane.ShowField:
		if notice := m.slots.Select(msg.Slot); notice != nil {
			return m.route(notice)
		}
		m.detail.Select(m.slots.Selected(), nil)
		m.detail.ShowField(msg.Version, msg.Path)
	case pane.TraceField:
		m.detail.TraceField(msg.Path)
	case search.Start:
		m.search.Start(msg.Text)
		m.layout.focus, m.layout.zoomed = searchPane, false
	case pane.CopyText:
		return m.route(action.CopyText(m.opts.clipboard, msg.Text))
	case pane.CopyValue:
		return m.route(action.CopyValue(m.opts.clipboard, msg.Value))
	case pane.ToggleMute:
		return m.route(action.ToggleMute(m.client, msg.Path))
	case pane.TogglePin:
		return m.route(action.TogglePin(m.client, msg.Slot, msg.Path))
	case pane.EditAlerts:
		return m.route(action.EditAlerts(m.client, m.config.Alerts, msg.Slot, msg.Path))
	case pane.EditField:
		return m.route(action.Edit(m.client, msg))
	case pane.NodeChanged:
		m.status, m.config = msg.Status, msg.Config
		m.broadcast(msg)
	case pane.GameReport:
		if !m.feed.frozen {
			m.broadcast(msg)
		}
		return receive(m.opts.Game)
	case Caption:
		return tea.Batch(m.route(m.showCaption(msg)), receive(m.opts.Captions))
	default:
		m.broadcast(msg)
	}
	return nil
}

func (m *model) broadcast(msg tea.Msg) {
	for _, p := range m.layout.panes {
		p.Update(msg)
	}
	m.restorer.Update(msg)
	m.peers.Update(msg)
}

func (m *model) onFeedReply(reply feedReply) tea.Cmd {
	wasDown := m.feed.err != nil
	messages := m.feed.accept(reply)
	notice := m.overlay.notice
	isStored := reply.changed != nil && !reply.changed.Status.Running
	if wasDown && m.feed.err == nil && !isStored && (notice == pane.NodeStopped || notice == widget.Notice{}) {
		m.overlay.notice = widget.Notify(themes.Good, "the node is running, and the screen is attached to it")
	}
	return m.route(messages)
}

func (m *model) showCaption(c Caption) tea.Msg {
	m.caption = c.Text
	if m.hadInput {
		return nil
	}
	if c.Find != "" {
		return search.Start{Text: c.Find}
	}
	if found := m.detail.ShowTab(c.Tab, c.Field); found {
		m.search.Close()
		m.detail.Back()
		m.layout.focus = detailPane
	}
	return nil
}
