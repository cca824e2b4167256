package detail

import (
	"savescope/engine/api"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// Title implements pane.Pane. It leaves out the tabs that are furthest from the current one, until the name has room.
func (p *Pane) Title(a widget.Area) widget.Line {
	s := &p.subject
	name, role := s.slot.Name, themes.Strong
	if s.open != nil {
		name = s.open.after.String()
	}
	if s.save != nil && s.save.err == nil {
		name = s.save.after.Name
	}
	if s.past() > 0 || s.comparing() {
		role = themes.Warn
	}
	if p.isHidden() && !s.comparing() {
		name, role = s.slot.Name, themes.Strong
	}
	const margin, minNameWidth = 7, 24 // A name this wide has room for a tester's folder too.
	from, to := 0, len(p.tabs)
	for to-from > 1 && p.tabLine(from, to).Width() > a.Width-margin-min(widget.WidthOf(name), minNameWidth) {
		if p.current-from > to-1-p.current {
			from++
		} else {
			to--
		}
	}
	tabs := p.tabLine(from, to)
	if name == "" {
		return tabs
	}
	return widget.Styled(role, widget.Tail(name, a.Width-tabs.Width()-margin)+" ").Join(tabs)
}

func (p *Pane) tabLine(from, to int) (l widget.Line) {
	for i, t := range p.tabs {
		switch {
		case i == p.current:
			l = l.Add(themes.Accent, "["+t.name+"]")
		case i == from-1, i == to:
			l = l.Join(widget.Styled(themes.Faint, "…").OnClick(func() { p.current = i }))
		case i >= from && i < to:
			l = l.Join(widget.Styled(themes.Faint, " "+t.name+" ").OnClick(func() { p.current = i }))
		}
	}
	return l
}

// banner says what is wrong with the slot, above any tab.
func (p *Pane) banner(a widget.Area) []widget.Line {
	s := &p.subject
	save, _ := s.openSave()
	var text string
	role, maxLines := themes.Warn, max(1, a.Height/2)
	switch {
	case s.comparing():
		text, maxLines = "comparing "+s.marked[0].String()+" → "+s.marked[1].String(), 1
	case s.slot.Detail != "":
		_, role = pane.StateStyle(a.Glyphs, s.slot.State)
		text = string(s.slot.State) + ": " + s.slot.Detail
		if !p.readOnly {
			text = words.Join("; ", text, advice[s.slot.State])
		}
	case save != nil && save.Locked:
		which := "the"
		if p.reader.Keys.Given() != "" {
			which = "another"
		}
		text = save.Cause + "; P asks for " + which + " password."
		if s.standIn == nil {
			text += " It syncs and keeps history either way."
		}
	case s.slot.Flag != "":
		text, maxLines = "! "+s.slot.Flag, 1
	default:
		return nil
	}
	return widget.AtMost(maxLines, a.Paragraph(role, text), a.Width)
}

// advice says which key helps with a slot's state.
var advice = map[api.State]string{
	api.Damaged:  "peers keep the last good save, and b restores it here",
	api.Missing:  "b restores it",
	api.Conflict: "c compares the two and resolves it",
}

// Arrange implements pane.Pane.
func (p *Pane) Arrange(a widget.Area) {
	p.tabs[p.current].Arrange(a.Below(len(p.banner(a))))
	p.followCursor()
}

// Draw implements pane.Pane.
func (p *Pane) Draw(a widget.Area) []widget.Line {
	banner := p.banner(a)
	lines := p.tabs[p.current].Draw(a.Below(len(banner)))
	return widget.AtMost(a.Height, append(banner, lines...), a.Width)
}

// Position implements pane.Pane.
func (p *Pane) Position() string { return p.tabs[p.current].Position() }
