package detail

import (
	"fmt"
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/pane/series"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// The chart has over half of the tab, within these limits, and always leaves the list two rows.
const minChartRows, maxChartRows = 4, 10

// traceTab is one field through all of the slot's versions, the newest first. As in the History tab,
// the version under its cursor is the one that shows, and so the one that a key restores, labels or exports.
type traceTab struct {
	*subject
	widget.List
	series *series.Series
}

// trace starts over with a field of the selected slot.
func (t *traceTab) trace(path string) {
	t.series = series.New(config.Pin{Slot: t.slot.Name, Field: path}, 0)
}

func (t *traceTab) load(reader inspect.Reader) tea.Cmd {
	if t.series == nil || t.series.Slot != t.slot.Name {
		return nil
	}
	return t.series.Load(reader, t.slot, t.revision)
}

func (t *traceTab) update(msg tea.Msg) {
	if t.series == nil {
		return
	}
	if _, ok := msg.(pane.Reopen); ok {
		t.series.Retry()
	}
	t.series.Update(msg)
}

// index turns a row into a place in the series, and back.
func (t *traceTab) index(row int) int { return len(t.series.Versions) - 1 - row }

func (t *traceTab) chart(a widget.Area) []widget.Line {
	a.Height = min(max(a.Height*3/5-1, minChartRows), maxChartRows, a.Height-3)
	versions := t.series.Versions
	chart := widget.Chart{Picked: t.index(t.Cursor)}
	chart.TimeOf = func(i int) string { return words.ShortClock(versions[i].Time) }
	for i, number := range t.series.Numbers() {
		chart.Points = append(chart.Points, widget.Point{Value: number, Alert: len(versions[i].Alerts) > 0})
	}
	return chart.Draw(a)
}

func (t *traceTab) Arrange(a widget.Area) {
	if t.series == nil {
		return
	}
	if t.series.Slot != t.slot.Name {
		t.trace(t.series.Field)
	}
	if i := slices.IndexFunc(t.series.Versions, func(v api.Version) bool { return v.Version == t.chosen }); i >= 0 {
		t.Cursor = t.index(i)
	} else if t.chosen == 0 {
		t.Cursor = 0
	}
	t.Fit(len(t.series.Versions), a.Height-1-len(t.chart(a)))
}

func (t *traceTab) Hints() []key.Binding {
	if t.series == nil || t.slot.Name == "" {
		return nil
	}
	return []key.Binding{
		widget.Relabel(widget.KeyOpen, "go to it"), widget.Relabel(keys.NextChange, "earlier change"),
		keys.Pin, keys.Alert,
	}
}

func (t *traceTab) Press(msg tea.KeyMsg) tea.Msg {
	if t.series == nil || t.Count == 0 {
		return nil
	}
	switch {
	case key.Matches(msg, widget.KeyOpen):
		return showFieldChange{t.versionAt(t.Cursor).Version, t.series.Field}
	case key.Matches(msg, keys.NextChange, keys.PreviousChange):
		row, found := t.nextChange(key.Matches(msg, keys.PreviousChange))
		if !found {
			return widget.Notify(themes.Plain, "it has no more changes that way, in the versions read so far")
		}
		t.Cursor = row
	default:
		if result := pressOnPath(msg, t.slot.Name, t.series.Field); result != nil {
			return result
		}
		t.Move(msg)
	}
	if t.Cursor == 0 {
		return chooseVersion{0}
	}
	return chooseVersion{t.versionAt(t.Cursor).Version}
}

func (t *traceTab) versionAt(row int) api.Version { return t.series.Versions[t.index(row)] }

// nextChange returns the nearest row below the cursor, or above it, in which the value changed.
func (t *traceTab) nextChange(backward bool) (row int, found bool) {
	step := 1
	if backward {
		step = -1
	}
	for row = t.Cursor + step; row >= 0 && row < t.Count; row += step {
		if t.series.Changed(t.index(row)) {
			return row, true
		}
	}
	return 0, false
}

func (t *traceTab) Draw(a widget.Area) []widget.Line {
	if t.slot.Name == "" {
		return a.Paragraph(themes.Faint, noSlotSelected)
	}
	s := t.series
	if s == nil {
		const text = "Press t on a field in the Tree or in Changes, and its value through every version shows here."
		return a.Paragraph(themes.Faint, text)
	}
	state := "  " + words.Count(len(s.Versions), "version")
	if filled := s.Loaded(); filled < len(s.Versions) {
		state = fmt.Sprintf("  reading %d of %d", filled, len(s.Versions))
	}
	head := widget.Styled(themes.Accent, " "+widget.Tail(s.Field, a.TextWidth()-len(state)))
	head = head.Add(themes.Faint, state).Add(themes.Bad, "  "+s.Problem)
	number := len(fmt.Sprint(t.slot.Version)) + 1
	return slices.Concat([]widget.Line{head}, t.chart(a), t.DrawRows(a, func(row int) widget.Line {
		v := t.versionAt(row)
		sign, role := " ", themes.Faint
		if s.Changed(t.index(row)) {
			sign, role = "~", themes.Strong
		}
		l := widget.Styled(themes.Warn, sign+" ").Cell(themes.Plain, fmt.Sprintf("@%d", v.Version), number)
		l = l.Add(themes.Faint, words.ShortClock(v.Time)+"  ")
		v.Current, v.Damaged, v.Deleted = false, false, false // The value already shows these.
		return l.Add(role, s.Text(v.Version)+"  ").Add(versionRole(v), words.VersionNote(v))
	}))
}
