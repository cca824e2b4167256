// Package search is the pane that looks through every version in the folder, for a text or for a condition. It lists
// the matches as they come, and asks for the one under its cursor to be shown. It changes nothing on the node.
package search

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/inquiry"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
)

// Pane is the latest search and its matches, the oldest first.
type Pane struct {
	widget.List
	asker   inquiry.Asker
	text    string           // It stays when the pane is closed, for the next prompt.
	inquiry *inquiry.Inquiry // It is nil while the pane is closed.
	shown   int              // The match that was last asked to be shown, or -1.
	resume  *inquiry.Match   // The cursor returns to it when a repeated search finds it.

	slots    []api.SlotStatus // As the node last gave them.
	searched map[string]int   // Each slot's latest version when the search began.
	password string           // The one that the search began with.
}

// Start asks for a search. The root model answers with a call of Pane.Start.
type Start struct{ Text string }

// New returns a closed pane.
func New(asker inquiry.Asker) *Pane { return &Pane{asker: asker} }

// Prompt asks what to search for. It offers the last search, so that a mistake in it can be put right.
func (p *Pane) Prompt() *widget.Prompt {
	return widget.NewPrompt("find a text or a condition:", p.text, func(text string) tea.Msg {
		if text = strings.TrimSpace(text); text != "" {
			return Start{text}
		}
		return nil
	})
}

// Start replaces the search.
func (p *Pane) Start(text string) {
	p.Close()
	p.text, p.inquiry, p.shown = text, p.asker.Search(text), -1
	p.searched, p.password = map[string]int{}, p.asker.Password()
	for _, slot := range p.slots {
		p.searched[slot.Name] = slot.Version
	}
}

// repeat searches again, and keeps the cursor's match.
func (p *Pane) repeat() {
	resume := p.resume
	if resume == nil && p.shown >= 0 && p.Cursor < len(p.matches()) {
		resume = &p.matches()[p.Cursor]
	}
	p.Start(p.text)
	p.resume = resume
}

// resumeCursor returns the cursor to its match, once a repeated search has found that.
func (p *Pane) resumeCursor() {
	if p.resume == nil {
		return
	}
	row := slices.IndexFunc(p.matches(), func(m inquiry.Match) bool {
		return m.Slot == p.resume.Slot && m.Version == p.resume.Version && m.Path == p.resume.Path
	})
	if row >= 0 {
		p.Cursor, p.shown = row, row
	}
	if row >= 0 || !p.IsRunning() {
		p.resume = nil
	}
}

// isStale reports whether a save has arrived since the search began.
func (p *Pane) isStale() bool {
	return slices.ContainsFunc(p.slots, func(slot api.SlotStatus) bool { return slot.Version > p.searched[slot.Name] })
}

// IsOpen reports whether there is a search to show.
func (p *Pane) IsOpen() bool { return p.inquiry != nil }

// IsRunning reports whether a search is under way.
func (p *Pane) IsRunning() bool { return p.IsOpen() && p.inquiry.Running() }

// Stop ends a search that is under way, and keeps its matches. It reports whether there was one.
func (p *Pane) Stop() bool {
	running := p.IsRunning()
	if running {
		p.inquiry.Stop()
	}
	return running
}

// Close ends the search and forgets its matches.
func (p *Pane) Close() {
	p.Stop()
	p.inquiry, p.resume, p.List = nil, nil, widget.List{}
}

// Update implements pane.Pane.
func (p *Pane) Update(msg tea.Msg) {
	if changed, ok := msg.(pane.NodeChanged); ok {
		p.slots = changed.Status.Slots
	}
	if !p.IsOpen() {
		return
	}
	if _, ok := msg.(pane.Reopen); ok && (p.password != p.asker.Password() || p.inquiry.Undecoded() != "") {
		p.repeat()
	}
	p.inquiry.Update(msg)
	p.resumeCursor()
}

// Load implements pane.Pane.
func (p *Pane) Load() tea.Cmd {
	if !p.IsOpen() {
		return nil
	}
	return p.inquiry.Load()
}

// FirstMatch returns the message that shows the first match, once, as soon as there is one. Otherwise it returns nil.
func (p *Pane) FirstMatch() tea.Msg {
	if p.shown >= 0 || p.resume != nil {
		return nil
	}
	return p.show()
}

func (p *Pane) matches() []inquiry.Match {
	if !p.IsOpen() {
		return nil
	}
	return p.inquiry.Matches
}

func (p *Pane) show() tea.Msg {
	if len(p.matches()) == 0 {
		return nil
	}
	p.shown, p.resume = p.Cursor, nil
	match := p.matches()[p.Cursor]
	return pane.ShowField{Slot: match.Slot, Version: match.Version, Path: match.Path}
}

// Press implements pane.Pane. The keys for the next and the previous match wrap around.
func (p *Pane) Press(msg tea.KeyMsg) tea.Msg {
	count := len(p.matches())
	switch {
	case count == 0:
		return nil
	case key.Matches(msg, widget.KeyOpen):
		return pane.Several{p.show(), pane.FocusDetail{}}
	case key.Matches(msg, keys.Trace) && p.matches()[p.Cursor].Path != "":
		return pane.Several{p.show(), pane.TraceField{Path: p.matches()[p.Cursor].Path}, pane.FocusDetail{}}
	case key.Matches(msg, keys.NextMatch):
		p.Cursor = (p.Cursor + 1) % count
	case key.Matches(msg, keys.PreviousMatch):
		p.Cursor = (p.Cursor + count - 1) % count
	default:
		p.Move(msg)
	}
	return p.show()
}

// Filterable implements pane.Pane.
func (p *Pane) Filterable() pane.Filter { return nil }

// Hints implements pane.Pane.
func (p *Pane) Hints() []key.Binding {
	if len(p.matches()) == 0 {
		return nil
	}
	return []key.Binding{widget.Relabel(widget.KeyOpen, "go to it"), widget.Relabel(keys.NextMatch, "next")}
}

// LeadingHints returns what Esc does to the search, and the key that restores the version that it has jumped to.
func (p *Pane) LeadingHints(shown pane.Shown) []key.Binding {
	hints := []key.Binding{widget.Relabel(widget.KeyBack, "close")}
	if p.IsRunning() {
		hints[0] = widget.Relabel(widget.KeyBack, "stop")
	}
	if shown.Past > 0 {
		hints = append(hints, widget.Relabel(keys.Restore, fmt.Sprintf("restore @%d", shown.Past)))
	}
	return hints
}
