package search

import (
	"fmt"

	"github.com/dustin/go-humanize/english"

	"savescope/themes"
	"savescope/ui/internal/pane/inquiry"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

const advice = `Press f, and type a text such as Foundry or a condition such as npcs[*].hp < 0. ` +
	`Every version of every slot is searched.`

// Title implements pane.Pane.
func (p *Pane) Title(widget.Area) widget.Line {
	l := widget.Styled(themes.Strong, "Find")
	if p.IsOpen() {
		l = l.Add(themes.Accent, " "+p.text)
	}
	return l
}

// Position implements pane.Pane. The note is in the border, since the pane may have no row to spare for it.
func (p *Pane) Position() string {
	if p.IsOpen() && p.isStale() {
		return words.Join("; ", "newer saves not searched: press f, Enter", p.List.Position())
	}
	return p.List.Position()
}

// heading says how far the search has come, and what went wrong. It leaves the matches half of the area.
func (p *Pane) heading(a widget.Area) []widget.Line {
	q := p.inquiry
	switch {
	case q == nil:
		return a.Paragraph(themes.Faint, advice)
	case q.Problem() != "" && len(q.Matches) == 0:
		lines := append(a.Paragraph(themes.Bad, q.Problem()), a.Paragraph(themes.Faint, "f edits the search.")...)
		return widget.AtMost(a.Height, lines, a.Width)
	}
	count := widget.Styled(themes.Faint, " "+english.Plural(len(q.Matches), "match", "")+" "+q.Progress())
	if undecoded := q.Undecoded(); undecoded != "" {
		count = count.Add(themes.Warn, "; "+undecoded)
	}
	lines := []widget.Line{count}
	if problem := q.Problem(); problem != "" {
		lines = append(lines, a.Paragraph(themes.Bad, problem)...)
	}
	if len(q.Matches) == 0 {
		return widget.AtMost(a.Height, lines, a.Width)
	}
	return widget.AtMost(a.Height/2, lines, a.Width)
}

// Arrange implements pane.Pane.
func (p *Pane) Arrange(a widget.Area) { p.Fit(len(p.matches()), a.Height-len(p.heading(a))) }

// Draw implements pane.Pane.
func (p *Pane) Draw(a widget.Area) []widget.Line {
	nameOf := func(m inquiry.Match) string { return fmt.Sprintf("%s@%d", m.Slot, m.Version) }
	var name, clock, path int
	from, to := p.Window()
	for _, m := range p.matches()[from:to] {
		name = min(max(name, widget.WidthOf(nameOf(m))), a.Width/3)
		clock = max(clock, len(words.ShortClock(m.Time)))
		path = max(path, widget.WidthOf(m.Path))
	}
	path = min(path, (a.TextWidth()-name-clock)*2/3)
	return append(p.heading(a), p.DrawRows(a, func(i int) widget.Line {
		m := p.matches()[i]
		return widget.Line{}.
			Cell(themes.Strong, widget.Tail(nameOf(m), name), name).
			Cell(themes.Faint, words.ShortClock(m.Time), clock+1).
			Cell(themes.Plain, widget.Tail(m.Path, path), path+1).
			Add(themes.Strong, m.Value)
	})...)
}
