// Package events is the pane titled Envelopes: the log of envelopes and other events, and the dialog for one of them.
// It only shows what it is given, and never calls the node.
package events

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// Pane lists the events, the newest last. It follows new ones while the cursor is on the last.
type Pane struct {
	widget.List
	all, shown []*entry
	query      string
	heartbeats bool
	isFile     bool             // The screen shows one file, with no node.
	peers      []api.PeerStatus // The title shows their transfers.
}

// Update implements pane.Pane.
func (p *Pane) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case pane.EventsArrived:
		p.add(msg.Events)
		if msg.NodeDown {
			p.peers = nil
		}
	case pane.EventsRestarted:
		*p = Pane{query: p.query, heartbeats: msg.Heartbeats}
	case pane.NodeChanged:
		p.peers = msg.Status.Peers
		p.isFile = msg.Status.Copy != nil && msg.Status.Copy.Kind == api.CopyFile
	}
}

// Load implements pane.Pane. This pane has nothing to read.
func (p *Pane) Load() tea.Cmd { return nil }

func (p *Pane) add(events []api.Event) {
	for _, e := range events {
		p.all = append(p.all, &entry{e, words.EntryOf(e)})
	}
	p.all = p.all[max(0, len(p.all)-pane.EventsKept):]
	p.SetFilter(p.query)
}

// Filterable implements pane.Pane.
func (p *Pane) Filterable() pane.Filter { return p }

// Filter implements pane.Filter.
func (p *Pane) Filter() string { return p.query }

// SetFilter implements pane.Filter.
func (p *Pane) SetFilter(query string) {
	var at *entry
	if p.Cursor < len(p.shown)-1 && query == p.query {
		at = p.shown[p.Cursor]
	}
	p.query, p.shown = query, p.all
	if query != "" {
		p.shown = slices.DeleteFunc(slices.Clone(p.all), func(e *entry) bool {
			return !widget.Matches(query, e.String())
		})
	}
	cursor := len(p.shown) - 1
	if at != nil {
		cursor = slices.Index(p.shown, at)
		p.Top += cursor - p.Cursor
	}
	p.Cursor = cursor
	p.Fit(len(p.shown), p.Height)
}

// Title implements pane.Pane.
func (p *Pane) Title(a widget.Area) widget.Line {
	l := widget.Styled(themes.Strong, "Envelopes")
	if p.heartbeats {
		l = l.Add(themes.Faint, " with heartbeats")
	}
	const margin = 5
	return l.Join(transfers(a.Glyphs, p.peers, a.Width-l.Width()-margin))
}

// Arrange implements pane.Pane.
func (p *Pane) Arrange(a widget.Area) { p.Fit(len(p.shown), a.Height) }

// Position implements pane.Pane.
func (p *Pane) Position() string {
	if p.Cursor >= p.Count-1 {
		return ""
	}
	return words.Join("; ", p.List.Position(), "G follows")
}

// Hints implements pane.Pane.
func (p *Pane) Hints() []key.Binding { return []key.Binding{widget.Relabel(widget.KeyOpen, "details")} }

// Press implements pane.Pane.
func (p *Pane) Press(msg tea.KeyMsg) tea.Msg {
	if !key.Matches(msg, widget.KeyOpen) || len(p.shown) == 0 {
		p.Move(msg)
		return nil
	}
	return eventDialog(p.shown[p.Cursor].event)
}

// Draw implements pane.Pane.
func (p *Pane) Draw(a widget.Area) []widget.Line {
	switch {
	case len(p.shown) > 0:
	case p.query != "":
		return a.Paragraph(themes.Faint, "No event matches. Esc clears the filter.")
	case p.isFile:
		return a.Paragraph(themes.Faint, "This screen shows one file, and records nothing. "+
			"To keep every save and sync it, open its folder with savescope.")
	default:
		return a.Paragraph(themes.Faint, "Nothing has happened yet. Saves and envelopes show here as they do.")
	}
	c := logColumns{time: len("15:04:05"), bar: 4}
	if a.Width+widget.Borders >= widget.WideWidth {
		c.time, c.bar = len("15:04:05.000"), 10
	}
	for i, end := p.Window(); i < end; i++ {
		e := p.shown[i]
		c.peer = max(c.peer, widget.WidthOf(e.Peer))
		c.slot = max(c.slot, widget.WidthOf(e.Slot))
		c.sequence = max(c.sequence, len(e.Sequence))
	}
	c.peer, c.slot = min(c.peer, a.Width/6), min(c.slot, a.Width/5)
	return p.DrawRows(a, func(i int) widget.Line { return p.shown[i].draw(a.Glyphs, c) })
}
