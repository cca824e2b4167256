package ui

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/themes"
	"savescope/ui/internal/words"
)

// historyTab lists a slot's versions, the newest first. The other tabs show the one under its cursor.
type historyTab struct {
	*subject
	list
	query     string
	history   api.History
	rows      []api.Version
	summaries map[int]summary
	asked     int // the subject's revision when the history was asked for
	busy      bool
}

func (t *historyTab) filter() string { return t.query }

func (t *historyTab) setFilter(query string) {
	t.query, t.rows = query, slices.Clone(t.history.Versions)
	slices.Reverse(t.rows)
	if query != "" {
		t.rows = slices.DeleteFunc(t.rows, func(v api.Version) bool {
			return !matches(query, fmt.Sprintf("@%d %s %s %s %s", v.Version, v.SHA256, words.Clock(v.Time), v.Origin, words.VersionNote(v)))
		})
	}
}

func (t *historyTab) arrange(a area) {
	if t.history.Slot != t.slot.Name {
		t.history, t.rows, t.summaries, t.asked = api.History{Slot: t.slot.Name}, nil, map[int]summary{}, 0
	}
	if i := slices.IndexFunc(t.rows, func(v api.Version) bool { return v.Version == t.version() }); i >= 0 {
		t.cursor = i
	}
	if t.chosen == 0 {
		t.top = 0
	}
	t.fit(len(t.rows), a.height)
}

// work fetches the history when it may have changed, and otherwise sums up a version that is on show.
func (t *historyTab) work(reader inspect.Reader) tea.Cmd {
	history, name := t.history, t.slot.Name
	from, to := t.window()
	next := slices.IndexFunc(t.rows[min(from, len(t.rows)):min(to, len(t.rows))], func(v api.Version) bool { return t.summaries[v.Version].text == "" })
	switch {
	case t.busy, t.slot.Versions == 0, history.Slot != name:
		return nil
	case t.asked != t.revision:
		t.busy, t.asked = true, t.revision
		return func() tea.Msg {
			history, err := reader.Node.History(name) // the header says so when the node does not answer
			return just(func(*model) {
				if t.busy = false; err == nil && t.history.Slot == name {
					t.outdate(history)
					t.history = history
					t.setFilter(t.query)
				}
			})
		}
	case next < 0:
		return nil
	}
	t.busy = true
	v, summaries := t.rows[from+next], t.summaries
	return func() tea.Msg {
		s := summary{}
		if previous, ok := inspect.Previous(history, v.Version); ok {
			s.against = previous.Version
		}
		text, err := summarize(reader, inspect.Version(name, v.Version), s.against, v.Good())
		if s.text = text; err != nil {
			s = summary{text: failure(err).text, against: -1}
		}
		return just(func(*model) { t.busy, summaries[v.Version] = false, s })
	}
}

// summary is what changed with a version since another, which is 0 if there is none and -1 if that could not be read.
type summary struct {
	text    string
	against int
}

// outdate forgets the summaries that failed, and those whose earlier version has been pruned.
func (t *historyTab) outdate(history api.History) {
	maps.DeleteFunc(t.summaries, func(_ int, s summary) bool {
		_, listed := slices.BinarySearchFunc(history.Versions, s.against, func(v api.Version, number int) int { return v.Version - number })
		return s.against != 0 && !listed
	})
}

func (t *historyTab) forget() { t.summaries = map[int]summary{} }

// summarize says in a line what changed with a version.
func summarize(reader inspect.Reader, version api.Source, against int, good bool) (string, error) {
	const shown, width = 3, 24
	if !good {
		return " ", nil // its note says why
	} else if against == 0 {
		return "the earliest good version", nil
	}
	cfg, err := reader.Node.Config()
	if err != nil {
		return "", err
	}
	c, err := reader.Replacing(against, version)
	if err != nil {
		return "", err
	}
	if c = c.Mute(cfg.Mute); len(c.Changes) == 0 {
		text, _, _ := strings.Cut(c.Summary(), " (") // the sizes have their own column
		return text, nil
	}
	count := words.Count(len(c.Changes), "change") + ": "
	if len(c.Changes) == 1 {
		count = ""
	}
	var parts []string
	for _, change := range c.Changes[:min(len(c.Changes), shown)] {
		text := words.ChangeOf(change, width)
		if change.Old == nil || change.New == nil {
			parts = append(parts, text.Sign+text.Path)
		} else {
			parts = append(parts, text.Path+" "+text.Values())
		}
	}
	return count + words.Join(", ", parts...), nil
}

func (t *historyTab) hints() []key.Binding {
	return []key.Binding{relabel(keyOpen, "changes"), keyMark, keyLabel, keyExport}
}

func (t *historyTab) press(msg tea.KeyMsg) request {
	if len(t.rows) == 0 {
		return nil
	}
	t.move(msg)
	if t.choose(t.rows[t.cursor].Version); key.Matches(msg, keyOpen) {
		return just(func(m *model) { showTab[*changesTab](m.detail) })
	}
	return nil
}

func (t *historyTab) draw(a area) []line {
	switch {
	case len(t.rows) > 0:
	case t.query != "":
		return a.say(themes.Faint, "No version matches. Esc clears the filter.")
	case t.slot.Versions > 0:
		return a.say(themes.Faint, "Opening…")
	default:
		_, instead := t.save()
		return a.say(themes.Faint, instead)
	}
	var number, clock, origin int
	for i, end := t.window(); i < end; i++ {
		v := t.rows[i]
		number, clock, origin = max(number, len(fmt.Sprint(v.Version))+1), max(clock, len(words.ShortClock(v.Time))), max(origin, widthOf(v.Origin))
	}
	return t.list.draw(a, func(i int) line {
		v := t.rows[i]
		l := t.sign(a.glyphs, v).cell(themes.Strong, fmt.Sprintf("@%d", v.Version), number).cell(themes.Faint, words.ShortClock(v.Time), clock)
		l = l.cell(themes.Plain, v.Origin, min(origin, a.width/8)).number(themes.Plain, words.Size(v.Size), sizeWidth).number(themes.Faint, words.Size(v.DeltaBytes), sizeWidth)
		v.Current = false // the sign says so
		if note := words.VersionNote(v); note != "" {
			l = l.add(versionRole(v), note+" ")
		}
		return l.add(themes.Faint, t.summaries[v.Version].text)
	})
}

func (t *historyTab) sign(g *themes.Glyphs, v api.Version) line {
	switch {
	case slices.Contains(t.marked, inspect.Version(t.slot.Name, v.Version)):
		return styled(themes.Accent, "x ")
	case v.Damaged:
		return styled(themes.Bad, g.Broken+" ")
	case len(v.Alerts) > 0 || v.Overwrote > 0:
		return styled(themes.Warn, "! ")
	case v.Conflict:
		return styled(themes.Warn, g.Diverged+" ")
	case v.Current:
		return styled(themes.Good, g.On+" ")
	}
	return gap(2)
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
