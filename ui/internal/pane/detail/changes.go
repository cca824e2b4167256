package detail

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/format"
	"savescope/engine/tree"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// changesTab lists the fields that differ from the version before.
type changesTab struct {
	*subject
	widget.List
	query    string
	rowsFrom *openVersion // The version that the rows were made from.
	rows     []tree.Change
	seeking  string // A field to move to once its version is open.
}

func (t *changesTab) Filter() string { return t.query }

func (t *changesTab) SetFilter(query string) { t.query, t.rowsFrom = query, nil }

func (t *changesTab) Arrange(a widget.Area) {
	if t.rowsFrom != t.open || t.open == nil {
		t.rebuild()
	}
	if want, _ := t.wantedPair(); t.seeking != "" && t.open != nil && t.open.versionPair == want {
		sought := tree.NewPatterns(t.seeking)
		t.Cursor = slices.IndexFunc(t.rows, func(c tree.Change) bool { return sought.Match(c.Path) })
		t.seeking = ""
	}
	t.Fit(len(t.rows), a.Height-1)
}

func (t *changesTab) seekPath(path string) { t.seeking = path }

// rebuild keeps the cursor on its field, if that has changed again.
func (t *changesTab) rebuild() {
	at := ""
	if t.Cursor > 0 && t.Cursor < len(t.rows) {
		at = t.rows[t.Cursor].Path
	}
	t.rowsFrom, t.rows = t.open, nil
	if t.open == nil {
		return
	}
	t.rows = t.open.Changes
	if t.query != "" {
		t.rows = slices.DeleteFunc(slices.Clone(t.rows), func(c tree.Change) bool {
			return !widget.Matches(t.query, c.Path+" "+words.ChangeOf(c, widget.WideWidth).Values())
		})
	}
	t.Cursor = slices.IndexFunc(t.rows, func(c tree.Change) bool { return c.Path == at })
}

func (t *changesTab) Hints() []key.Binding {
	hints := []key.Binding{widget.Relabel(widget.KeyOpen, "show in tree"), keys.Trace, keys.Mute}
	if len(t.rows) > 0 && t.whyNoEdit() == "" {
		hints = append(hints, keys.Edit)
	}
	return hints
}

func (t *changesTab) Press(msg tea.KeyMsg) tea.Msg {
	if refusal := t.refuseEdit(msg); refusal != nil {
		return refusal
	}
	t.Move(msg)
	if len(t.rows) == 0 {
		return nil
	}
	switch c := t.rows[t.Cursor]; {
	case key.Matches(msg, widget.KeyOpen):
		return showInTree{c.At}
	case key.Matches(msg, keys.Edit) && c.Op == tree.Remove:
		return widget.Notify(themes.Plain, "this version no longer has that field; A in the Tree tab adds one")
	case key.Matches(msg, keys.Edit):
		return pane.EditField{Op: format.Set, Slot: t.slot.Name, Path: c.Path, Value: c.At}
	case c.Op == tree.Remove:
		return pressOnField(msg, t.slot.Name, c.Path, c.Old)
	default:
		return pressOnField(msg, t.slot.Name, c.Path, c.At)
	}
}

func (t *changesTab) update(msg tea.Msg) {
	if _, ok := msg.(releaseSaves); ok {
		t.rowsFrom, t.rows = nil, nil
	}
}

func (t *changesTab) Draw(a widget.Area) []widget.Line {
	save, instead := t.openSave()
	if save == nil {
		return a.Paragraph(themes.Faint, instead)
	}
	o := t.open
	about := widget.Styled(themes.Accent, " "+save.Kind())
	about = about.Add(themes.Faint, "  "+words.Clock(o.info.Time)+", from "+o.info.Origin)
	explain := func(role themes.Role, text string) []widget.Line {
		return append([]widget.Line{about}, a.Paragraph(role, text)...)
	}
	switch {
	case save.Locked && save.Tree == nil: // The banner says why.
		return []widget.Line{about}
	case o.Before == nil && save.Tree == nil:
		const text = "There is no earlier good version to compare with, and this one has no fields to show: "
		return explain(themes.Faint, text+save.Unreadable()+".")
	case o.Before == nil && t.standIn != nil:
		return explain(themes.Faint, "There is no earlier version to compare with; ] opens the tree.")
	case o.Before == nil:
		return explain(themes.Faint, "This is the first version. The next save's changes show here; ] opens the tree.")
	case len(o.ranges) > 0 && !o.ByField():
		return explain(themes.Plain, "Since "+o.Before.Name+": "+o.Summary()+". The Hex tab marks where.")
	case len(o.Changes) == 0:
		return explain(themes.Plain, "Since "+o.Before.Name+": "+o.Summary())
	}
	about = about.Add(themes.Plain, "  "+o.Summary())
	if len(t.rows) == 0 {
		return explain(themes.Faint, "No change matches. Esc clears the filter.")
	}
	from, to := t.Window()
	column := pane.PathColumn(t.rows[from:to], a.TextWidth())
	rows := t.DrawRows(a, func(i int) widget.Line { return pane.ChangeLine(t.rows[i], column, a.TextWidth()) })
	return append([]widget.Line{about}, rows...)
}
