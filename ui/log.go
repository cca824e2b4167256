package ui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/themes"
	"savescope/ui/internal/words"
)

// eventLog is the envelopes and other events, the newest last. It follows them while the cursor is on the last.
type eventLog struct {
	list
	all, shown []*logged
	query      string
	heartbeats bool
	peers      []api.PeerStatus // for their transfers
}

type logged struct {
	event api.Event
	words.Entry
}

func (p *eventLog) add(events []api.Event) {
	for _, e := range events {
		p.all = append(p.all, &logged{e, words.EntryOf(e)})
	}
	p.all = p.all[max(0, len(p.all)-eventsKept):]
	p.setFilter(p.query)
}

func (p *eventLog) clear(heartbeats bool) { *p = eventLog{query: p.query, heartbeats: heartbeats} }

func (p *eventLog) filterable() filtered { return p }

func (p *eventLog) filter() string { return p.query }

func (p *eventLog) setFilter(query string) {
	var at *logged
	if p.cursor < len(p.shown)-1 && query == p.query {
		at = p.shown[p.cursor]
	}
	p.query, p.shown = query, p.all
	if query != "" {
		p.shown = slices.DeleteFunc(slices.Clone(p.all), func(e *logged) bool { return !matches(query, e.String()) })
	}
	cursor := len(p.shown) - 1
	if at != nil {
		cursor = slices.Index(p.shown, at)
		p.top += cursor - p.cursor
	}
	p.cursor = cursor
	p.fit(len(p.shown), p.height)
}

func (p *eventLog) title(a area) line {
	l := styled(themes.Strong, "Envelopes")
	if p.heartbeats {
		l = l.add(themes.Faint, " with heartbeats")
	}
	const margin = 5
	return l.join(transfers(a.glyphs, p.peers, a.width-l.width()-margin))
}

func transferring(p api.PeerStatus) bool { return p.Sending.Total > 0 || p.Receiving.Total > 0 }

// transfers shows the progress of each large one if they fit, and else of all that go each way.
func transfers(g *themes.Glyphs, peers []api.PeerStatus, room int) line {
	const longestName, wideBar, narrowBar = 16, 10, 4
	progress := func(label string, t envelope.Transfer, width int) line {
		if t.Total <= 0 {
			return nil
		}
		done := max(0, min(t.Done, t.Total))
		filled := bar(g, float64(done)/float64(t.Total), width)
		l := styled(themes.Plain, "  "+label+" ").add(themes.Accent, filled).add(themes.Faint, strings.Repeat(g.Levels[0], width-widthOf(filled)))
		return l.add(themes.Plain, fmt.Sprintf(" %d%% of %s", 100*done/t.Total, words.Size(t.Total)))
	}
	var each line
	var out, in envelope.Transfer
	for _, p := range peers {
		name := tail(p.Name, longestName)
		each = each.join(progress("→ "+name, p.Sending, wideBar), progress("← "+name, p.Receiving, wideBar))
		out.Done, out.Total = out.Done+p.Sending.Done, out.Total+p.Sending.Total
		in.Done, in.Total = in.Done+p.Receiving.Done, in.Total+p.Receiving.Total
	}
	if each.width() <= room {
		return each
	}
	return progress("→", out, narrowBar).join(progress("←", in, narrowBar))
}

func (p *eventLog) arrange(a area) { p.fit(len(p.shown), a.height) }

func (p *eventLog) place() string {
	if p.cursor >= p.count-1 {
		return ""
	}
	return words.Join("; ", p.list.place(), "G follows")
}

func (p *eventLog) hints() []key.Binding { return []key.Binding{relabel(keyOpen, "details")} }

func (p *eventLog) press(msg tea.KeyMsg) request {
	if !key.Matches(msg, keyOpen) || len(p.shown) == 0 {
		p.move(msg)
		return nil
	}
	e := p.shown[p.cursor].event
	return just(func(m *model) { m.dialog = eventDialog(e) })
}

// logColumns are the widths that the rows on show need.
type logColumns struct{ time, peer, slot, sequence, bar int }

func (p *eventLog) draw(a area) []line {
	switch {
	case len(p.shown) > 0:
	case p.query != "":
		return a.say(themes.Faint, "No event matches. Esc clears the filter.")
	default:
		return a.say(themes.Faint, "Nothing has happened yet. Saves and envelopes show here as they do.")
	}
	c := logColumns{time: len("15:04:05"), bar: 4}
	if a.width+borders >= wideWidth {
		c.time, c.bar = len("15:04:05.000"), 10
	}
	for i, end := p.window(); i < end; i++ {
		e := p.shown[i]
		c.peer, c.slot, c.sequence = max(c.peer, widthOf(e.Peer)), max(c.slot, widthOf(e.Slot)), max(c.sequence, len(e.Sequence))
	}
	c.peer, c.slot = min(c.peer, a.width/6), min(c.slot, a.width/5)
	return p.list.draw(a, func(i int) line { return p.shown[i].draw(a.glyphs, c) })
}

func (e *logged) draw(g *themes.Glyphs, c logColumns) line {
	role, note := e.roles()
	l := styled(themes.Faint, e.Time[:c.time]+" ").cell(themes.Plain, e.Peer, c.peer).cell(role, e.What, stateWidth)
	if e.Slot != "" {
		l = l.cell(themes.Plain, tail(e.Slot, c.slot), c.slot)
	}
	if e.Sequence != "" {
		l = l.cell(themes.Faint, e.Sequence, c.sequence)
	}
	if e.Size != "" {
		l = l.number(themes.Strong, e.Size, sizeWidth).cell(role, bar(g, e.Share, c.bar), c.bar).number(themes.Plain, words.Percent(e.Share), 4)
	}
	return l.add(note, e.Note)
}

// roles returns those of the event's kind and of its note.
func (e *logged) roles() (kind, note themes.Role) {
	switch e.What {
	case envelope.Diff.String():
		return themes.Accent, themes.Plain
	case envelope.Snapshot.String(), string(api.KindAction):
		return themes.Word, themes.Plain
	case envelope.Ack.String(), string(api.KindResolved):
		return themes.Good, themes.Faint
	case envelope.Nack.String(), string(api.KindConflict), string(api.KindMissing), string(api.KindAlert), string(api.KindOverwrote):
		return themes.Warn, themes.Warn
	case string(api.KindDamaged), string(api.KindError):
		return themes.Bad, themes.Bad
	}
	return themes.Faint, themes.Faint
}
