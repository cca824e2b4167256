package detail

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/engine/query"
	"savescope/engine/query/condition"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/inquiry"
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
	asker  inquiry.Asker
	series *series.Series
	query  string
	filter *inquiry.Filter // It is nil unless the query is a condition.
	rows   []int           // Each row's place in the series.
}

// trace starts over with a field of the selected slot.
func (t *traceTab) trace(path string) {
	if t.series != nil && t.series.Field != path {
		t.query = ""
	}
	t.series = series.New(config.Pin{Slot: t.slot.Name, Field: path}, 0)
	t.restartFilter()
}

func (t *traceTab) Filter() string { return t.query }

// SetFilter takes a condition, or else a text to look for in each row.
func (t *traceTab) SetFilter(text string) {
	if text != t.query {
		t.query = text
		t.restartFilter()
	}
}

func (t *traceTab) restartFilter() {
	t.filter.Stop()
	t.filter = nil
	if t.series == nil {
		return
	}
	text := strings.TrimSpace(t.query)
	if strings.IndexAny(text, "<>") == 0 || strings.HasPrefix(text, "==") || strings.HasPrefix(text, "!=") {
		text = t.series.Field + " " + text // A comparison with no left side is about the traced field.
	}
	if condition.LooksLike(text) {
		t.filter = t.asker.Filter(query.Question{Scope: t.series.Slot, Where: text})
	}
	t.makeRows()
}

func (t *traceTab) makeRows() {
	t.rows = t.rows[:0]
	for i, v := range slices.Backward(t.series.Versions) {
		if t.query == "" || t.matches(v) {
			t.rows = append(t.rows, i)
		}
	}
}

func (t *traceTab) matches(v api.Version) bool {
	if t.filter != nil {
		_, ok := t.filter.Match(t.series.Slot, v.Version)
		return ok
	}
	return widget.Matches(t.query, fmt.Sprintf("@%d %s %s", v.Version, t.series.Text(v.Version), traceNote(v)))
}

// traceNote leaves out of a version's note what its value already shows.
func traceNote(v api.Version) string {
	v.Current, v.Damaged, v.Deleted = false, false, false
	return words.VersionNote(v)
}

func (t *traceTab) load(inspect.Reader) tea.Cmd {
	if t.series == nil || t.series.Slot != t.slot.Name {
		return nil
	}
	return tea.Batch(t.series.Load(t.asker, t.slot, t.revision), t.filter.Load(newestOf(t.series.Versions), false))
}

func (t *traceTab) update(msg tea.Msg) {
	if t.series == nil {
		return
	}
	if _, ok := msg.(pane.Reopen); ok {
		t.series.Retry()
	}
	read, matched := t.series.Update(msg), t.filter.Update(msg)
	if read || matched {
		t.makeRows()
	}
}

func (t *traceTab) chart(a widget.Area) []widget.Line {
	a.Height = min(max(a.Height*3/5-1, minChartRows), maxChartRows, a.Height-3)
	versions := t.series.Versions
	chart := widget.Chart{Picked: -1}
	if t.Cursor < len(t.rows) {
		chart.Picked = t.rows[t.Cursor]
	}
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
	t.Cursor = t.nearestRow(t.query, len(t.rows), func(row int) int { return t.versionAt(row).Version })
	t.Fit(len(t.rows), a.Height-len(t.heading(a)))
}

func (t *traceTab) underCursor() int {
	if t.series == nil || t.series.Slot != t.slot.Name || t.Cursor >= len(t.rows) {
		return 0
	}
	return t.versionAt(t.Cursor).Version
}

func (t *traceTab) isPartial() bool {
	return t.series != nil && (t.query != "" || t.chosen > 0 && t.chosen < newestOf(t.series.Versions))
}

func (t *traceTab) Hints() []key.Binding {
	if t.series == nil || t.slot.Name == "" {
		return nil
	}
	return []key.Binding{
		widget.Relabel(widget.KeyOpen, "go to it"), widget.Relabel(keys.NextChange, "earlier change"),
		keys.Filter, keys.Pin, keys.Alert,
	}
}

func (t *traceTab) Press(msg tea.KeyMsg) tea.Msg {
	if len(t.rows) == 0 {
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
	if t.rows[t.Cursor] == len(t.series.Versions)-1 {
		return chooseVersion{0}
	}
	return chooseVersion{t.versionAt(t.Cursor).Version}
}

func (t *traceTab) versionAt(row int) api.Version { return t.series.Versions[t.rows[row]] }

// nextChange returns the nearest row below the cursor, or above it, in which the value changed.
func (t *traceTab) nextChange(backward bool) (row int, found bool) {
	step := 1
	if backward {
		step = -1
	}
	for row = t.Cursor + step; row >= 0 && row < t.Count; row += step {
		if t.series.Changed(t.rows[row]) {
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
	if len(t.rows) == 0 && len(s.Versions) > 0 {
		return append([]widget.Line{t.title(a)}, noVersionMatches(a.Below(1), t.filter)...)
	}
	number := len(fmt.Sprint(t.slot.Version)) + 1
	return append(t.heading(a), t.DrawRows(a, func(row int) widget.Line {
		v := t.versionAt(row)
		sign, role := " ", themes.Faint
		if s.Changed(t.rows[row]) {
			sign, role = "~", themes.Strong
		}
		l := widget.Styled(themes.Warn, sign+" ").Cell(themes.Plain, fmt.Sprintf("@%d", v.Version), number)
		l = l.Add(themes.Faint, words.ShortClock(v.Time)+"  ")
		return l.Add(role, s.Text(v.Version)+"  ").Add(versionRole(v), traceNote(v))
	})...)
}

func (t *traceTab) title(a widget.Area) widget.Line {
	s := t.series
	state := "  " + words.Count(len(s.Versions), "version")
	if filled := s.Loaded(); filled < len(s.Versions) {
		state = fmt.Sprintf("  reading %d of %d", filled, len(s.Versions))
	} else if t.query != "" {
		state = fmt.Sprintf("  %d of %s", len(t.rows), words.Count(len(s.Versions), "version"))
	}
	title := widget.Styled(themes.Accent, " "+widget.Tail(s.Field, a.TextWidth()-len(state)))
	return title.Add(themes.Faint, state).Add(themes.Bad, "  "+s.Problem)
}

// heading returns all that is above the rows.
func (t *traceTab) heading(a widget.Area) []widget.Line {
	note := t.filter.Note(a)
	return slices.Concat([]widget.Line{t.title(a)}, t.chart(a.Below(len(note))), note)
}
