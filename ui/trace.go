package ui

import (
	"fmt"
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/themes"
	"savescope/ui/internal/words"
)

const plotRows = 6

// traceTab is one field through all of the slot's versions, the newest first. As in the History tab,
// the version under its cursor is the one on show, and so the one that a key restores, labels or exports.
type traceTab struct {
	*subject
	list
	series *series
}

func traceField(path string) request {
	return just(func(m *model) {
		t := showTab[*traceTab](m.detail)
		t.series, m.focus = newSeries(config.Pin{Slot: t.slot.Name, Field: path}, 0), detailPane
	})
}

func (t *traceTab) work(reader inspect.Reader) tea.Cmd {
	if t.series == nil || t.series.Slot != t.slot.Name {
		return nil
	}
	return t.series.work(reader, t.slot, t.revision)
}

func (t *traceTab) forget() {
	if t.series != nil {
		t.series.retry()
	}
}

// index turns a row into a place in the series, and back.
func (t *traceTab) index(row int) int { return len(t.series.versions) - 1 - row }

func (t *traceTab) chart(a area) []line {
	a.height = min(plotRows, (a.height-1)/2)
	return plot(a, t.series.numbers(), t.index(t.cursor))
}

func (t *traceTab) arrange(a area) {
	if t.series == nil {
		return
	}
	if t.series.Slot != t.slot.Name && t.slot.Name != "" { // the same field, in the slot that is selected now
		t.series = newSeries(config.Pin{Slot: t.slot.Name, Field: t.series.Field}, 0)
	}
	if i := slices.IndexFunc(t.series.versions, func(v api.Version) bool { return v.Version == t.chosen }); i >= 0 {
		t.cursor = t.index(i)
	} else if t.chosen == 0 {
		t.cursor = 0
	}
	t.fit(len(t.series.versions), a.height-1-len(t.chart(a)))
}

func (t *traceTab) hints() []key.Binding {
	if t.series == nil {
		return nil
	}
	return []key.Binding{relabel(keyOpen, "go to it"), relabel(keyNextChange, "earlier change"), keyPin, keyAlert}
}

func (t *traceTab) press(msg tea.KeyMsg) request {
	if t.series == nil || t.count == 0 {
		return nil
	}
	switch {
	case key.Matches(msg, keyOpen):
		t.marked = nil // which would show instead
		t.choose(t.series.versions[t.index(t.cursor)].Version)
		return just(func(m *model) { showTab[*changesTab](m.detail).seekPath(t.series.Field) })
	case key.Matches(msg, keyNextChange, keyPreviousChange):
		step := 1
		if key.Matches(msg, keyPreviousChange) {
			step = -1
		}
		row := t.cursor + step
		for row >= 0 && row < t.count && !t.series.changed(t.index(row)) {
			row += step
		}
		if row < 0 || row == t.count {
			return notice{themes.Plain, "it has no more changes that way, in the versions read so far"}.request()
		}
		t.cursor = row
	default:
		if r := pressOnPath(msg, t.series.Field); r != nil {
			return r
		}
		t.move(msg)
	}
	if t.chosen = 0; t.cursor > 0 {
		t.choose(t.series.versions[t.index(t.cursor)].Version)
	}
	return nil
}

func (t *traceTab) draw(a area) []line {
	s := t.series
	if s == nil {
		return a.say(themes.Faint, "Press t on a field in the Tree or in Changes, and its value through every version shows here.")
	}
	state := "  " + words.Count(len(s.versions), "version")
	if filled := s.filled(); filled < len(s.versions) {
		state = fmt.Sprintf("  reading %d of %d", filled, len(s.versions))
	}
	head := styled(themes.Accent, " "+tail(s.Field, a.text()-len(state))).add(themes.Faint, state).add(themes.Bad, "  "+s.problem)
	number := len(fmt.Sprint(t.slot.Version)) + 1
	return slices.Concat([]line{head}, t.chart(a), t.list.draw(a, func(row int) line {
		v := s.versions[t.index(row)]
		sign, role := " ", themes.Faint
		if s.changed(t.index(row)) {
			sign, role = "~", themes.Strong
		}
		l := styled(themes.Warn, sign+" ").cell(themes.Plain, fmt.Sprintf("@%d", v.Version), number).add(themes.Faint, words.ShortClock(v.Time)+"  ")
		v.Current, v.Damaged, v.Deleted = false, false, false // the value says so
		return l.add(role, s.samples[v.Version].text+"  ").add(versionRole(v), words.VersionNote(v))
	}))
}
