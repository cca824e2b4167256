package detail

import (
	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/inspect"
	"savescope/engine/tree"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// setChangesTab lists the files that a set's save has changed, and the fields of each.
type setChangesTab struct {
	*subject
	widget.List
	query    string
	rowsFrom *openSet // The save that the rows were made from.
	rows     []fileRow
}

// fileRow is a file or, if it has a field, one change in that file.
type fileRow struct {
	file  *inspect.FileChange
	field *tree.Change
}

func (t *setChangesTab) Filter() string { return t.query }

func (t *setChangesTab) SetFilter(query string) { t.query, t.rowsFrom = query, nil }

func (t *setChangesTab) Arrange(a widget.Area) {
	if t.rowsFrom != t.save || t.save == nil {
		t.rowsFrom, t.rows = t.save, nil
		for i := 0; t.save != nil && i < len(t.save.changes); i++ {
			t.addFile(&t.save.changes[i])
		}
	}
	t.Fit(len(t.rows), a.Height-1)
}

func (t *setChangesTab) addFile(file *inspect.FileChange) {
	matches := widget.Matches(t.query, file.Name)
	rows := []fileRow{{file: file}}
	for i := 0; file.Fields != nil && i < len(file.Fields.Changes); i++ {
		c := &file.Fields.Changes[i]
		if matches || widget.Matches(t.query, c.Path+" "+words.ChangeOf(*c, widget.WideWidth).Values()) {
			rows = append(rows, fileRow{file, c})
		}
	}
	if matches || len(rows) > 1 {
		t.rows = append(t.rows, rows...)
	}
}

func (t *setChangesTab) Hints() []key.Binding {
	return []key.Binding{widget.Relabel(widget.KeyOpen, "go to the file"), keys.Mute}
}

func (t *setChangesTab) Press(msg tea.KeyMsg) tea.Msg {
	t.Move(msg)
	if len(t.rows) == 0 {
		return nil
	}
	switch r := t.rows[t.Cursor]; {
	case key.Matches(msg, widget.KeyOpen):
		return pane.SelectSlot{Name: r.file.Name}
	case key.Matches(msg, keys.Trace):
		return widget.Notify(themes.Plain, "a trace follows one file; Enter goes to it")
	case r.field == nil:
		return nil
	case r.field.Op == tree.Remove:
		return pressOnField(msg, r.file.Name, r.field.Path, r.field.Old)
	default:
		return pressOnField(msg, r.file.Name, r.field.Path, r.field.At)
	}
}

func (t *setChangesTab) Draw(a widget.Area) []widget.Line {
	save, instead := t.openSet()
	if save == nil {
		return a.Paragraph(themes.Faint, instead)
	}
	info, amount := save.after.Info, words.Count(len(save.after.Files), "file")
	about := widget.Styled(themes.Accent, " a set of "+amount)
	about = about.Add(themes.Faint, "  "+words.Clock(info.Time)+", from "+info.Origin)
	switch {
	case len(save.changes) == 0 && save.before.Name != "":
		return append([]widget.Line{about}, a.Paragraph(themes.Plain, "Since "+save.before.Name+": no change")...)
	case len(t.rows) == 0:
		return append([]widget.Line{about}, a.Paragraph(themes.Faint, "No change matches. Esc clears the filter.")...)
	case save.before.Name == "":
		about = about.Add(themes.Plain, "  the first save")
	default:
		about = about.Add(themes.Plain, "  changes in "+words.Count(len(save.changes), "file"))
	}
	var fields []tree.Change
	for i, end := t.Window(); i < end; i++ {
		if field := t.rows[i].field; field != nil {
			fields = append(fields, *field)
		}
	}
	const indent = 2
	width := a.TextWidth() - indent
	column := pane.PathColumn(fields, width)
	return append([]widget.Line{about}, t.DrawRows(a, func(i int) widget.Line {
		r := t.rows[i]
		if r.field == nil {
			return pane.FileLine(t.slot.Name, *r.file, a.TextWidth())
		}
		return widget.Gap(indent).Join(pane.ChangeLine(*r.field, column, width))
	})...)
}
