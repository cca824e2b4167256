package detail

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/engine/query"
	"savescope/engine/query/condition"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/inquiry"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// filesNamed is how many files of a set's save its row names.
const filesNamed = 6

// historyTab lists the versions of a slot or a set, the newest first. The other tabs show the one under its cursor.
type historyTab struct {
	*subject
	widget.List
	asker          inquiry.Asker
	query          string
	filter         *inquiry.Filter // It finds the versions whose fields match the query, and is nil with no query.
	history        api.History
	rows           []api.Version
	summaries      map[int]summary
	loadedRevision int // The subject's revision when the history was last requested.
	busy           bool
}

func (t *historyTab) Filter() string { return t.query }

// SetFilter takes a condition, or else a text to look for in each row and in the paths of the fields that changed.
func (t *historyTab) SetFilter(text string) {
	if text != t.query {
		t.query = text
		t.restartFilter()
	}
}

func (t *historyTab) restartFilter() {
	t.filter.Stop()
	switch text := strings.TrimSpace(t.query); {
	case text == "":
		t.filter = nil
	case condition.LooksLike(text):
		t.filter = t.asker.Filter(query.Question{Scope: t.history.Slot, Where: text})
	default:
		t.filter = t.asker.Filter(query.Question{Scope: t.history.Slot, Changed: text})
	}
	t.makeRows()
}

func (t *historyTab) makeRows() {
	t.rows = slices.Clone(t.history.Versions)
	slices.Reverse(t.rows)
	if t.filter == nil {
		return
	}
	isText := !condition.LooksLike(t.query)
	t.rows = slices.DeleteFunc(t.rows, func(v api.Version) bool {
		_, hasField := t.matchIn(v)
		row := fmt.Sprintf("@%d %s %s %s %s", v.Version, v.SHA256, words.Clock(v.Time), v.Origin, words.VersionNote(v))
		matches := hasField || isText && widget.Matches(t.query, row)
		return !matches
	})
}

// matchIn returns the field by which a version matches the filter. In a set, any file that the save changed will do.
func (t *historyTab) matchIn(v api.Version) (inquiry.Match, bool) {
	for _, file := range v.Files {
		if match, ok := t.filter.Match(file.Name, file.Version); ok {
			return match, true
		}
	}
	return t.filter.Match(t.history.Slot, v.Version)
}

func (t *historyTab) Arrange(a widget.Area) {
	if t.history.Slot != t.slot.Name {
		t.history = api.History{Slot: t.slot.Name}
		t.summaries, t.loadedRevision = map[int]summary{}, 0
		t.restartFilter()
	}
	t.Cursor = t.nearestRow(t.query, len(t.rows), func(row int) int { return t.rows[row].Version })
	if t.chosen == 0 {
		t.Top = 0
	}
	t.Fit(len(t.rows), a.Height-len(t.filter.Note(a)))
}

func (t *historyTab) underCursor() int {
	if t.history.Slot != t.slot.Name || t.Cursor >= len(t.rows) {
		return 0
	}
	return t.rows[t.Cursor].Version
}

func (t *historyTab) isPartial() bool {
	return t.filter != nil || t.chosen > 0 && t.chosen < newestOf(t.history.Versions)
}

type (
	historyLoaded struct {
		slot    string
		history api.History
		err     error
	}
	summaryLoaded struct {
		into    map[int]summary // The tab's map when the command began. The tab may have dropped it since.
		version int
		summary summary
	}
)

func (t *historyTab) load(reader inspect.Reader) tea.Cmd {
	return tea.Batch(t.loadRows(reader), t.filter.Load(newestOf(t.history.Versions), t.set != nil))
}

// newestOf returns the number of the last version, or 0 if there is none.
func newestOf(versions []api.Version) int {
	if len(versions) == 0 {
		return 0
	}
	return versions[len(versions)-1].Version
}

// loadRows reads the history when it may have changed, and otherwise summarizes one version that is in the window.
func (t *historyTab) loadRows(reader inspect.Reader) tea.Cmd {
	history, name := t.history, t.slot.Name
	if t.busy || t.slot.Versions == 0 || history.Slot != name {
		return nil
	}
	if t.loadedRevision != t.revision {
		t.busy, t.loadedRevision = true, t.revision
		return func() tea.Msg {
			history, err := reader.Node.History(name)
			return historyLoaded{name, history, err}
		}
	}
	from, to := t.Window()
	for _, v := range t.rows[min(from, len(t.rows)):min(to, len(t.rows))] {
		if summaries := t.summaries; summaries[v.Version].text == "" && t.set == nil {
			t.busy = true
			return func() tea.Msg { return summaryLoaded{summaries, v.Version, loadSummary(reader, name, history, v)} }
		}
	}
	return nil
}

func (t *historyTab) update(msg tea.Msg) {
	if changed := t.filter.Update(msg); changed {
		t.makeRows()
	}
	switch msg := msg.(type) {
	case historyLoaded:
		t.busy = false
		// An error is not shown here, since the header already says when the node does not answer.
		if msg.err == nil && t.history.Slot == msg.slot {
			t.dropStaleSummaries(msg.history)
			t.history = msg.history
			t.makeRows()
		}
	case summaryLoaded:
		t.busy = false
		msg.into[msg.version] = msg.summary
	case pane.Reopen:
		t.summaries = map[int]summary{}
	}
}

// dropStaleSummaries forgets the summaries that failed, and those whose earlier version has been pruned.
func (t *historyTab) dropStaleSummaries(history api.History) {
	maps.DeleteFunc(t.summaries, func(_ int, s summary) bool {
		_, listed := slices.BinarySearchFunc(history.Versions, s.against, func(v api.Version, number int) int {
			return v.Version - number
		})
		return s.against != 0 && !listed
	})
}

func (t *historyTab) Hints() []key.Binding {
	return []key.Binding{widget.Relabel(widget.KeyOpen, "changes"), keys.Mark, keys.Label, keys.Export}
}

func (t *historyTab) Press(msg tea.KeyMsg) tea.Msg {
	if len(t.rows) == 0 {
		return nil
	}
	t.Move(msg)
	version := t.rows[t.Cursor].Version
	if key.Matches(msg, widget.KeyOpen) {
		return showChanges{version}
	}
	return chooseVersion{version}
}

func (t *historyTab) Draw(a widget.Area) []widget.Line {
	switch {
	case len(t.rows) > 0:
	case t.filter != nil && len(t.history.Versions) > 0:
		return noVersionMatches(a, t.filter)
	case t.slot.Versions > 0:
		return a.Paragraph(themes.Faint, "Opening…")
	case t.set != nil:
		_, instead := t.openSet()
		return a.Paragraph(themes.Faint, instead)
	default:
		_, instead := t.openSave()
		return a.Paragraph(themes.Faint, instead)
	}
	var number, clock, origin int
	for i, end := t.Window(); i < end; i++ {
		v := t.rows[i]
		number = max(number, len(fmt.Sprint(v.Version))+1)
		clock = max(clock, len(words.ShortClock(v.Time)))
		origin = max(origin, widget.WidthOf(v.Origin))
	}
	rows := t.DrawRows(a, func(i int) widget.Line {
		v := t.rows[i]
		l := t.sign(a.Glyphs, v).
			Cell(themes.Strong, fmt.Sprintf("@%d", v.Version), number).
			Cell(themes.Faint, words.ShortClock(v.Time), clock).
			Cell(themes.Plain, v.Origin, min(origin, a.Width/8)).
			Number(themes.Plain, words.Size(v.Size), pane.SizeWidth).
			Number(themes.Faint, words.Size(v.DeltaBytes), pane.SizeWidth)
		v.Current = false // The sign already shows this.
		if note := words.VersionNote(v); note != "" {
			l = l.Add(versionRole(v), note+" ")
		}
		return l.Join(t.describe(v))
	})
	return append(t.filter.Note(a), rows...)
}

// describe says what changed with a version. The field by which it matches the filter comes first.
func (t *historyTab) describe(v api.Version) (l widget.Line) {
	text := t.summaries[v.Version].text
	if t.set != nil {
		text = words.SaveFiles(t.slot.Name, v.Files, filesNamed)
	}
	if match, ok := t.matchIn(v); ok && match.Path != "" && !strings.HasPrefix(text, match.Path+" ") {
		l = widget.Styled(themes.Strong, match.Path+" "+match.Value+"  ")
	}
	return l.Add(themes.Faint, text)
}

// noVersionMatches returns what shows in place of the rows that a filter has left out. The filter may be nil.
func noVersionMatches(a widget.Area, filter *inquiry.Filter) []widget.Line {
	lines := filter.Note(a)
	if filter.Busy() {
		return lines
	}
	return append(lines, a.Paragraph(themes.Faint, "No version matches. Esc clears the filter.")...)
}

func (t *historyTab) sign(g *themes.Glyphs, v api.Version) widget.Line {
	switch {
	case slices.Contains(t.marked, inspect.Version(t.slot.Name, v.Version)):
		return widget.Styled(themes.Accent, "x ")
	case v.Damaged:
		return widget.Styled(themes.Bad, g.Broken+" ")
	case len(v.Alerts) > 0 || v.Overwrote > 0:
		return widget.Styled(themes.Warn, "! ")
	case v.Conflict:
		return widget.Styled(themes.Warn, g.Diverged+" ")
	case v.Current:
		return widget.Styled(themes.Good, g.On+" ")
	}
	return widget.Gap(2)
}

func versionRole(v api.Version) themes.Role {
	switch {
	case v.Damaged:
		return themes.Bad
	case len(v.Alerts) > 0 || v.Overwrote > 0 || v.Conflict:
		return themes.Warn
	}
	return themes.Accent
}
