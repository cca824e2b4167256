package ui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/themes"
	"savescope/ui/internal/words"
)

// slotList is the folder: slots, their companions, and the names that are skipped.
type slotList struct {
	list
	status api.Status
	query  string
	rows   []slotRow
	board  pinboard
	placed bool // the cursor stays on its slot, though others turn up above it
}

// slotRow is a slot, one of its companions, a skipped name, what is left out or, on a collector, a tester.
type slotRow struct {
	slot      *api.SlotStatus
	companion *api.Companion
	skipped   *api.Skipped
	ignored   []api.Ignored // all that is left out has one row
	tester    *tester       // also of the slots under it
}

func (r slotRow) isTester() bool { return r.tester != nil && r.slot == nil }

// inset is how far the row stands in from its tester's.
func (r slotRow) inset() int {
	if r.tester != nil && r.slot != nil {
		return 2
	}
	return 0
}

func (r slotRow) name() string {
	switch {
	case r.skipped != nil:
		return r.skipped.Name
	case r.ignored != nil:
		return ""
	case r.isTester():
		return r.tester.name
	case r.tester != nil:
		return strings.TrimPrefix(r.slot.Name, r.tester.name+"/")
	}
	return r.slot.Name
}

func (r slotRow) source() (s api.Source) {
	if r.slot != nil {
		s.Slot = r.slot.Name
	}
	if r.companion != nil {
		s.Companion = r.companion.Suffix
	}
	return s
}

func (p *slotList) row() (r slotRow) {
	if p.cursor < len(p.rows) {
		r = p.rows[p.cursor]
	}
	return r
}

// selected returns the slot under the cursor, which has no name if there is none.
func (p *slotList) selected() (s api.SlotStatus) {
	if r := p.row(); r.slot != nil {
		s = *r.slot
	}
	return s
}

func (p *slotList) source() api.Source { return p.row().source() }

// tester returns the one whose row, or whose slot, is under the cursor.
func (p *slotList) tester() *tester { return p.row().tester }

func (p *slotList) addSlot(s *api.SlotStatus, of *tester) {
	if matches(p.query, s.Name+" "+string(s.State)) {
		p.rows = append(p.rows, slotRow{slot: s, tester: of})
		for j := range s.Companions {
			p.rows = append(p.rows, slotRow{slot: s, tester: of, companion: &s.Companions[j]})
		}
	}
}

func (p *slotList) addTesters() {
	testers, loose := testersOf(&p.status)
	for _, t := range testers {
		before := len(p.rows)
		p.rows = append(p.rows, slotRow{tester: t})
		for _, s := range t.slots {
			p.addSlot(s, t)
		}
		if len(p.rows) == before+1 && !matches(p.query, t.name) {
			p.rows = p.rows[:before]
		}
	}
	for _, s := range loose {
		p.addSlot(s, nil)
	}
}

// set keeps the cursor on its name. It begins on the first slot, which has something to show.
// A starting node reads its files in no order, so which is first is known only once none is unread.
func (p *slotList) set(status api.Status) {
	was, at, hadSlots := p.row(), p.source(), len(p.status.Slots) > 0
	if p.status, p.rows = status, nil; status.Mode == collectMode {
		p.addTesters()
	} else {
		for i := range status.Slots {
			p.addSlot(&status.Slots[i], nil)
		}
	}
	for i := range status.Skipped {
		if s := &status.Skipped[i]; matches(p.query, s.Name+" skipped") {
			p.rows = append(p.rows, slotRow{skipped: s})
		}
	}
	if len(status.Ignored) > 0 && len(p.rows) > 0 && p.query == "" {
		p.rows = append(p.rows, slotRow{ignored: status.Ignored})
	}
	for _, want := range []api.Source{{Slot: at.Slot}, at} {
		if i := slices.IndexFunc(p.rows, func(r slotRow) bool { return r.source() == want }); i >= 0 && at.Slot != "" {
			p.cursor = i
		}
	}
	if i := slices.IndexFunc(p.rows, func(r slotRow) bool { return r.slot != nil }); i >= 0 && (!hadSlots || !p.placed) {
		p.cursor = i
	} else if was.isTester() {
		p.cursor = max(0, slices.IndexFunc(p.rows, func(r slotRow) bool { return r.isTester() && r.tester.name == was.tester.name }))
	}
	p.placed = p.placed || len(status.Slots) > 0 && status.Unread == 0
	p.fit(len(p.rows), p.height)
}

func (p *slotList) filterable() filtered { return p }

func (p *slotList) filter() string { return p.query }

func (p *slotList) setFilter(query string) {
	p.query = query
	p.set(p.status)
}

func (p *slotList) title(area) line {
	l := styled(themes.Strong, "Slots")
	if t := p.tester(); t != nil { // whose row may have scrolled away
		l = l.add(themes.Faint, " of "+t.name)
	}
	return l
}

func (p *slotList) arrange(a area) { p.fit(len(p.rows), a.height-p.board.rows(a)) }

func (p *slotList) hints() []key.Binding { return nil }

func (p *slotList) press(msg tea.KeyMsg) request {
	switch r := p.row(); {
	case !key.Matches(msg, keyOpen):
		p.move(msg)
	case r.skipped != nil:
		return notice{themes.Plain, r.skipped.Name + " is skipped: " + r.skipped.Reason}.request()
	case r.ignored != nil:
		return notice{themes.Plain, "Left out: " + ignoredReasons(r.ignored)}.request()
	case r.isTester():
		return notice{themes.Plain, r.tester.summary()}.request()
	default:
		return just(func(m *model) { m.focus = detailPane })
	}
	return nil
}

const (
	stateWidth = 8
	sizeWidth  = 6
	cloudWidth = 8
	sparkWidth = 8
	leastName  = 20 // a name gives way to the sparkline only down to this
)

func (p *slotList) draw(a area) []line {
	pins := p.board.draw(a, len(p.status.Slots) > 1)
	a = a.below(len(pins))
	slots := atMost(a.height, p.drawSlots(a), a.width)
	return slices.Concat(slots, make([]line, a.height-len(slots)), pins)
}

func (p *slotList) drawSlots(a area) []line {
	switch {
	case len(p.rows) > 0:
	case p.query != "":
		return a.say(themes.Faint, "No slot matches. Esc clears the filter.")
	case p.status.Unread > 0:
		return a.say(themes.Faint, "Reading the saves in the folder.")
	case p.status.Mode == collectMode:
		return a.say(themes.Faint, "No testers yet. Each shows here on joining with an invite.")
	case len(p.status.Ignored) > 0:
		return a.say(themes.Faint, "No saves yet. Left out: "+ignoredReasons(p.status.Ignored)+".")
	case p.status.Folder != "":
		return a.say(themes.Faint, "No saves yet. Save in the game, and the file shows here.")
	}
	name := len("  .tmp") + 2
	for i, end := p.window(); i < end; i++ {
		name = max(name, p.rows[i].inset()+widthOf(p.rows[i].name()))
	}
	room := a.text() - stateWidth - sizeWidth - 5
	if p.status.Cloud != nil {
		room -= cloudWidth + 1
	}
	name = min(name, max(room-sparkWidth, min(room, leastName)))
	if beside := a.text() - stateWidth - len("saved 15:04:05") - 5; p.status.Mode == collectMode && beside >= leastName/2 {
		name = min(name, beside) // so that the testers' rows and the slots' have the same columns
	}
	return p.list.draw(a, func(i int) line {
		r := p.rows[i]
		if r.isTester() {
			return r.tester.draw(a, name)
		}
		return gap(r.inset()).join(r.draw(a.glyphs, name-r.inset(), min(room-name, sparkWidth)))
	})
}

func (r slotRow) draw(g *themes.Glyphs, name, spark int) line {
	switch {
	case r.skipped != nil:
		return gap(2).cell(themes.Faint, tail(r.skipped.Name, name), name).cell(themes.Faint, "skipped", stateWidth).add(themes.Faint, r.skipped.Reason)
	case r.ignored != nil:
		return gap(2).add(themes.Faint, ignoredNames(r.ignored))
	case r.companion != nil:
		version := ""
		if r.companion.Version > 0 {
			version = fmt.Sprintf("@%d", r.companion.Version)
		}
		return gap(2).cell(themes.Faint, g.Branch+" "+r.companion.Suffix, name).cell(themes.Faint, version, stateWidth).
			number(themes.Faint, words.Size(r.companion.Size), sizeWidth)
	}
	s := r.slot
	glyph, role := stateLook(g, s.State)
	l := styled(role, glyph+" ").cell(themes.Plain, tail(r.name(), name), name).cell(role, string(s.State), stateWidth).number(themes.Plain, words.Size(s.Size), sizeWidth)
	if s.Upload != nil {
		role, word := uploadLook(s.Upload.State)
		l = l.cell(role, "↑ "+word, cloudWidth)
	}
	if s.Detail != "" {
		return l.add(themes.Faint, s.Detail)
	} else if s.Flag != "" {
		return l.add(themes.Warn, "! "+s.Flag)
	}
	return l.add(themes.Accent, sparkline(g, recentDeltas(s, spark)))
}

// ignoredNames counts what is left out, and gives the first name for each reason.
func ignoredNames(groups []api.Ignored) string {
	count, names := 0, []string{}
	for _, group := range groups {
		count += group.Count
		names = append(names, group.Names[0])
	}
	if count > len(names) {
		names = append(names, "…")
	}
	return fmt.Sprintf("%d left out: %s", count, strings.Join(names, ", "))
}

func ignoredReasons(groups []api.Ignored) string {
	var reasons []string
	for _, group := range groups {
		reasons = append(reasons, words.Ignored(group, 2))
	}
	return strings.Join(reasons, "; ")
}

// recentDeltas leaves out a slot's first version, which is the whole file and would dwarf every change.
func recentDeltas(s *api.SlotStatus, count int) []int64 {
	count = max(0, min(count, len(s.Changes), s.Versions-1))
	return s.Changes[len(s.Changes)-count:]
}

func stateLook(g *themes.Glyphs, state api.State) (glyph string, role themes.Role) {
	switch state {
	case api.Synced:
		return g.On, themes.Good
	case api.Syncing, api.Writing:
		return g.Busy, themes.Accent
	case api.Conflict:
		return g.Diverged, themes.Warn
	case api.Missing:
		return g.Off, themes.Warn
	case api.Damaged, api.Failing:
		return g.Broken, themes.Bad
	}
	return g.On, themes.Plain
}

func uploadLook(state api.UploadState) (role themes.Role, word string) {
	switch state {
	case api.UploadQueued:
		return themes.Accent, "queued"
	case api.UploadFailed:
		return themes.Bad, "failed"
	}
	return themes.Good, "done"
}
