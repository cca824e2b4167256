package ui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/themes"
)

// pinboard is the fields that show live under the slots.
type pinboard struct{ pins []*series }

// set keeps what is already known of the pins that stay.
func (b *pinboard) set(pins []config.Pin) {
	old := b.pins
	b.pins = nil
	for _, pin := range pins {
		if i := slices.IndexFunc(old, func(s *series) bool { return s.Pin == pin }); i >= 0 {
			b.pins = append(b.pins, old[i])
		} else {
			b.pins = append(b.pins, newSeries(pin, sparkWidth))
		}
	}
}

func (b *pinboard) work(reader inspect.Reader, slots []api.SlotStatus) tea.Cmd {
	var cmds []tea.Cmd
	for _, s := range b.pins {
		if i := slices.IndexFunc(slots, func(slot api.SlotStatus) bool { return s.IsOn(slot.Name) }); i >= 0 {
			cmds = append(cmds, s.work(reader, slots[i], 0))
		}
	}
	return tea.Batch(cmds...)
}

func (b *pinboard) forget() {
	for _, s := range b.pins {
		s.retry()
	}
}

// rows is how many of an area's the pins take. The slots keep half.
func (b *pinboard) rows(a area) int { return min(len(b.pins), a.height/2) }

func (b *pinboard) draw(a area, manySlots bool) (lines []line) {
	const leastValue = 8
	for _, s := range b.pins[:b.rows(a)] {
		name, value := s.Field, s.problem
		if manySlots {
			name = s.Slot + " " + name
		}
		if n := len(s.versions); n > 0 && value == "" {
			value = s.samples[s.versions[n-1].Version].text
		}
		l := styled(themes.Faint, " pinned ")
		l = l.add(themes.Plain, tail(name, max(a.width-l.width()-sparkWidth-leastValue-2, 4))+" ")
		lines = append(lines, l.add(themes.Accent, trend(a.glyphs, s.numbers())).add(themes.Strong, " "+value))
	}
	return lines
}

func togglePin(path string) request {
	return func(m *model) tea.Cmd {
		pin := config.Pin{Slot: m.detail.slot.Name, Field: path}
		return m.configure("pinning", func(c config.Config) (config.Setting, string) {
			pins, outcome := slices.DeleteFunc(slices.Clone(c.Pins), func(other config.Pin) bool { return other == pin }), "unpinned "+path
			if len(pins) == len(c.Pins) {
				pins, outcome = append(pins, pin), "pinned "+path+"; it shows under the slots"
			}
			return config.Setting{Key: "pin", Value: config.FormatTables(pins)}, outcome
		})
	}
}
