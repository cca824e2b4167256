package slots

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/themes"
	"savescope/ui/internal/pane/inquiry"
	"savescope/ui/internal/pane/series"
	"savescope/ui/internal/widget"
)

// pinList is the fields that show live under the slots.
type pinList struct{ fields []*series.Series }

// set keeps what is already known of the pins that stay.
func (p *pinList) set(pins []config.Pin) {
	old := p.fields
	p.fields = nil
	for _, pin := range pins {
		if i := slices.IndexFunc(old, func(s *series.Series) bool { return s.Pin == pin }); i >= 0 {
			p.fields = append(p.fields, old[i])
		} else {
			p.fields = append(p.fields, series.New(pin, sparkWidth))
		}
	}
}

func (p *pinList) load(asker inquiry.Asker, slots []api.SlotStatus) tea.Cmd {
	var cmds []tea.Cmd
	for _, s := range p.fields {
		if i := slices.IndexFunc(slots, func(slot api.SlotStatus) bool { return s.IsOn(slot.Name) }); i >= 0 {
			cmds = append(cmds, s.Load(asker, slots[i], 0))
		}
	}
	return tea.Batch(cmds...)
}

func (p *pinList) update(msg tea.Msg) {
	for _, s := range p.fields {
		s.Update(msg)
	}
}

func (p *pinList) retry() {
	for _, s := range p.fields {
		s.Retry()
	}
}

// rows returns how many rows of an area the pins fill. The slots keep at least half.
func (p *pinList) rows(a widget.Area) int { return min(len(p.fields), a.Height/2) }

func (p *pinList) draw(a widget.Area, manySlots bool) (lines []widget.Line) {
	const minValueWidth = 8
	for _, s := range p.fields[:p.rows(a)] {
		name, value := s.Field, s.Problem
		if manySlots {
			name = s.Slot + " " + name
		}
		if n := len(s.Versions); n > 0 && value == "" {
			value = s.Text(s.Versions[n-1].Version)
		}
		l := widget.Styled(themes.Faint, " pinned ")
		l = l.Add(themes.Plain, widget.Tail(name, max(a.Width-l.Width()-sparkWidth-minValueWidth-2, 4))+" ")
		l = l.Add(themes.Accent, widget.Trend(a.Glyphs, s.Numbers()))
		lines = append(lines, l.Add(themes.Strong, " "+value))
	}
	return lines
}
