package ui

import (
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

const (
	paceBytes = 16_000                 // A second. This leaves a slow link room for the answers to keys.
	paceBurst = 500 * time.Millisecond // A quiet screen may save up this much of that rate.
	paceGrace = 500 * time.Millisecond // For this long after a key, every frame shows at once.
	rowBytes  = 5                      // The renderer adds this many to each row.
)

// paced delays redraws that no one asked for, so that on average they write no more than paceBytes.
// The model under it misses nothing, and its latest frame always comes.
type paced struct {
	tea.Model
	frame    string
	nextDraw time.Time // No frame is drawn before this, so that the rate is kept.
	graceEnd time.Time
	waiting  bool // A paceOver is on its way.
}

type paceOver struct{}

// Update implements tea.Model.
func (p *paced) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	now := time.Now()
	var cmd tea.Cmd
	switch msg.(type) {
	case paceOver:
		p.waiting = false
	case tea.KeyMsg, tea.MouseMsg, tea.WindowSizeMsg:
		p.graceEnd, p.nextDraw = now.Add(paceGrace), time.Time{}
		p.Model, cmd = p.Model.Update(msg)
	default:
		p.Model, cmd = p.Model.Update(msg)
	}
	if wait := p.draw(now); wait > 0 && !p.waiting {
		p.waiting = true
		cmd = tea.Batch(cmd, tea.Tick(wait, func(time.Time) tea.Msg { return paceOver{} }))
	}
	return p, cmd
}

// draw renders a new frame, or returns how long that must wait.
func (p *paced) draw(now time.Time) (wait time.Duration) {
	if now.Before(p.nextDraw) {
		return p.nextDraw.Sub(now)
	}
	old := p.frame
	p.frame = p.Model.View()
	if now.After(p.graceEnd) {
		if oldest := now.Add(-paceBurst); p.nextDraw.Before(oldest) {
			p.nextDraw = oldest
		}
		p.nextDraw = p.nextDraw.Add(time.Duration(redrawBytes(old, p.frame)) * time.Second / paceBytes)
	}
	return 0
}

// View implements tea.Model.
func (p *paced) View() string { return p.frame }

// redrawBytes is what the renderer writes: each row that differs, and a line feed for each that does not.
func redrawBytes(before, after string) (n int) {
	if before == after {
		return 0
	}
	old := strings.Split(before, "\n")
	for i, row := range strings.Split(after, "\n") {
		n++
		if i >= len(old) || row != old[i] {
			n += len(row) + rowBytes
		}
	}
	return n
}
