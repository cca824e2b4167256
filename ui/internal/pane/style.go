package pane

import (
	"cmp"

	"savescope/engine/api"
	"savescope/engine/tree"
	"savescope/themes"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// The widths of columns that several panes have.
const (
	StateWidth = 8
	SizeWidth  = 6
)

// CollectMode is the mode of a node that collects its testers' saves.
const CollectMode = "collect"

// StateStyle returns the glyph and the role that a slot's state is drawn with.
func StateStyle(g *themes.Glyphs, state api.State) (glyph string, role themes.Role) {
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

// PeerName returns the name to show for a peer. On a collector, no two peers have the same one.
func PeerName(p api.PeerStatus) string { return cmp.Or(p.Folder, p.Name, p.ID) }

// Transferring reports whether a large transfer to or from a peer is under way.
func Transferring(p api.PeerStatus) bool { return p.Sending.Total > 0 || p.Receiving.Total > 0 }

// PathColumn returns the width of the path column for some changes, in lines of the given width.
func PathColumn(changes []tree.Change, width int) (column int) {
	for _, c := range changes {
		column = max(column, widget.WidthOf(words.ChangeOf(c, 1).Path))
	}
	return min(column, width*45/100)
}

var changeRoles = map[tree.Op]themes.Role{
	tree.Add: themes.Good, tree.Remove: themes.Bad, tree.Modify: themes.Warn, tree.Move: themes.Accent,
}

// ChangeLine draws one changed field.
func ChangeLine(c tree.Change, column, width int) widget.Line {
	room := width - column - 4
	text := words.ChangeOf(c, room)
	role := changeRoles[c.Op]
	path := widget.Tail(text.Path, column)
	l := widget.Styled(role, text.Sign+" ").Cell(themes.Plain, path, column).Join(widget.Gap(1))
	if c.Old == nil || c.New == nil {
		return l.Add(role, text.Values())
	}
	old := widget.Styled(themes.Faint, text.Old).Clip(max((room-3)/2, room-3-widget.WidthOf(text.New)))
	return l.Join(old).Add(themes.Faint, " → ").Add(themes.Strong, text.New)
}
