package events

import (
	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// entry is an event with its wording.
type entry struct {
	event api.Event
	words.Entry
}

// logColumns has the column widths that the rows in the window need.
type logColumns struct{ time, peer, slot, sequence, bar int }

func (e *entry) draw(g *themes.Glyphs, c logColumns) widget.Line {
	role, note := e.roles()
	l := widget.Styled(themes.Faint, e.Time[:c.time]+" ")
	l = l.Cell(themes.Plain, e.Peer, c.peer).Cell(role, e.What, pane.StateWidth)
	if e.Slot != "" {
		l = l.Cell(themes.Plain, widget.Tail(e.Slot, c.slot), c.slot)
	}
	if e.Sequence != "" {
		l = l.Cell(themes.Faint, e.Sequence, c.sequence)
	}
	if e.Size != "" {
		l = l.Number(themes.Strong, e.Size, pane.SizeWidth).
			Cell(role, widget.Bar(g, e.Share, c.bar), c.bar).
			Number(themes.Plain, words.Percent(e.Share), 4)
	}
	return l.Add(note, e.Note)
}

// roles returns the roles that the event's kind and its note are drawn in.
func (e *entry) roles() (kind, note themes.Role) {
	switch e.What {
	case envelope.Diff.String(), words.SaveList:
		return themes.Accent, themes.Plain
	case envelope.Snapshot.String(), string(api.KindAction):
		return themes.Word, themes.Plain
	case envelope.Ack.String(), string(api.KindResolved):
		return themes.Good, themes.Faint
	case envelope.Nack.String(), string(api.KindConflict), string(api.KindMissing),
		string(api.KindAlert), string(api.KindOverwrote):
		return themes.Warn, themes.Warn
	case string(api.KindDamaged), string(api.KindError):
		return themes.Bad, themes.Bad
	}
	return themes.Faint, themes.Faint
}
