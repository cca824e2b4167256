package widget

import (
	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"
)

// Page is text to scroll through. A pane that embeds it only has to call SetLines when it is arranged.
type Page struct {
	List
	lines []Line
}

// SetLines replaces the text.
func (p *Page) SetLines(a Area, lines []Line) {
	p.lines = lines
	p.Fit(len(lines), a.Height)
}

// Draw returns the lines in the window.
func (p *Page) Draw(Area) []Line {
	from, to := p.Window()
	return p.lines[from:to]
}

// Position says which way there is more text.
func (p *Page) Position() string { return p.scrollNote() }

// Hints returns no keys, since scrolling needs no hint.
func (p *Page) Hints() []key.Binding { return nil }

// Press scrolls, and asks for nothing.
func (p *Page) Press(msg tea.KeyMsg) tea.Msg {
	p.scroll(msg)
	return nil
}
