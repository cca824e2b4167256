package ui

import (
	"cmp"
	"slices"

	"savescope/ui/internal/pane/bars"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
)

// arrange sizes everything for the next View.
func (m *model) arrange() {
	l := &m.layout
	if l.width == 0 || l.tooSmall() {
		return
	}
	l.headerRows = len(m.header())
	l.noticeRows = len(m.overlay.notice.Draw(l.width, l.maxNoticeRows()))
	rows, pins := m.slots.Size()
	l.arrange(rows, pins, m.overlay.dialog)
}

// View implements tea.Model.
func (m *model) View() string {
	l := &m.layout
	if l.width == 0 {
		return ""
	}
	if l.tooSmall() {
		return m.painter.Paint(widget.TooSmallLines(l.width, l.height))
	}
	panes := l.draw()
	if d := m.overlay.dialog; d != nil {
		m.overlay.drawDialog(panes, l.dialogTop(d), l.width)
	}
	notice := m.overlay.notice.Draw(l.width, l.maxNoticeRows())
	return m.painter.Paint(slices.Concat(m.header(), panes, notice, []widget.Line{m.footer()}))
}

// summary returns what the header and the folder tabs show of the node.
func (m *model) summary() bars.Node {
	return bars.Node{
		Folder:   cmp.Or(m.status.Folder, m.opts.Folder),
		Status:   m.status,
		Err:      m.feed.err,
		ReadOnly: m.opts.ReadOnly,
		Glyphs:   &m.theme.Glyphs,
	}
}

func (m *model) header() (lines []widget.Line) {
	if m.folders != nil {
		lines = append(lines, m.folders.draw(m.layout.width))
	}
	header := bars.Header{
		Node:       m.summary(),
		Frozen:     m.feed.frozen,
		NewEvents:  len(m.feed.waiting.events),
		HasCaption: m.opts.Captions != nil,
		Caption:    m.caption,
	}
	return append(lines, header.Draw(m.layout.width, m.layout.height)...)
}

func (m *model) footer() widget.Line {
	if m.overlay.isOpen() {
		return m.overlay.footer(m.layout.width)
	}
	focused := m.layout.focused()
	footer := bars.Footer{
		Scope:          m.keyScope(),
		Slot:           m.slots.Selected(),
		Shown:          m.detail.Shown(),
		PaneHints:      focused.Hints(),
		Filterable:     focused.Filterable() != nil,
		Frozen:         m.feed.frozen,
		Paused:         m.status.Paused,
		Zoomed:         m.layout.zoomed,
		SuggestPairing: m.opts.Host != nil && len(m.status.Peers) == 0,
		Attached:       m.opts.Attached && !m.summary().IsStored(),
		HasNoNode:      m.status.Copy != nil,
	}
	if footer.Slot.Name != "" {
		footer.PaneHints = append(footer.PaneHints, widget.Relabel(keys.Find, "find"))
	}
	if m.layout.focus == searchPane || m.search.IsRunning() { // Esc is then the search's, and not the version's.
		footer.PaneHints = append(m.search.LeadingHints(footer.Shown), footer.PaneHints...)
		footer.Shown.Past, footer.Shown.Marked = 0, false
	}
	return footer.Draw(m.layout.width)
}
