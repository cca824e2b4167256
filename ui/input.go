package ui

import (
	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/action"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
)

// noteInput records that someone is at the screen.
func (m *model) noteInput() {
	m.hadInput = true
	m.slots.KeepCursor()
}

// press gives a key to the prompt or the dialog, else to a command, else to the pane that has the focus.
// A paste reaches no command and no pane.
func (m *model) press(msg tea.KeyMsg) tea.Msg {
	m.overlay.notice = widget.Notice{}
	m.noteInput()
	isMatchKey := key.Matches(msg, keys.NextMatch, keys.PreviousMatch)
	switch {
	case key.Matches(msg, keys.Interrupt), m.layout.tooSmall() && key.Matches(msg, keys.Quit):
		return tea.Cmd(tea.Quit)
	case m.layout.tooSmall(): // Nothing may be confirmed unseen.
		return nil
	case m.overlay.isOpen():
		return m.overlay.press(msg)
	case msg.Paste:
		return m.peers.Paste(string(msg.Runes))
	case m.opts.ReadOnly && key.Matches(msg, keys.Edit, keys.AddField, keys.RemoveField):
		return action.CannotEdit(m.status)
	case m.opts.ReadOnly && key.Matches(msg, keys.Actions...):
		return widget.Notify(themes.Warn, control.ErrReadOnly.Error())
	case key.Matches(msg, keys.Pane):
		m.layout.focus = int(msg.Runes[0] - '1')
		return nil
	case isMatchKey && m.search.IsOpen() && pane.Query(m.layout.focused()) == "":
		return m.search.Press(msg)
	}
	for _, c := range commands {
		if key.Matches(msg, c.key) && m.keyScope().Allows(c.key) {
			return c.do(m)
		}
	}
	result := m.layout.focused().Press(msg)
	if result == nil && key.Matches(msg, keys.Edit, keys.AddField, keys.RemoveField) {
		return widget.Notify(themes.Plain, "move to a field in the Tree tab of pane 2 first")
	}
	return result
}

func (m *model) keyScope() keys.Scope {
	return keys.Scope{
		ReadOnly:       m.opts.ReadOnly,
		Collector:      m.status.Mode == pane.CollectMode,
		SeveralFolders: m.folders != nil,
	}
}

// mouse scrolls and picks. It never answers a question or acts on a save.
func (m *model) mouse(msg tea.MouseMsg) tea.Msg {
	arrow, turned := widget.WheelKey(msg)
	if m.layout.width == 0 || m.layout.tooSmall() || m.overlay.prompt != nil || !turned && !widget.IsClick(msg) {
		return nil
	}
	m.noteInput()
	if d := m.overlay.dialog; d != nil {
		d.Mouse(msg, m.layout.headerRows+m.layout.dialogTop(d))
		return nil
	}
	if msg.Y == 0 && m.folders != nil && !turned {
		m.folders.draw(m.layout.width).Click(msg.X)
	}
	i, x, y, ok := m.layout.paneAt(msg.X, msg.Y)
	switch {
	case !ok:
		return nil
	case !turned:
		m.overlay.notice = widget.Notice{}
		return m.layout.click(i, x, y)
	case i == slotsPane: // Each step there opens another save.
		return m.slots.Press(arrow)
	}
	var results pane.Several
	for range widget.WheelRows {
		results = append(results, m.layout.panes[i].Press(arrow))
	}
	return results
}
