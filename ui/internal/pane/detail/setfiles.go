package detail

import (
	"fmt"

	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// filesTab says why a set is one, how the sides of its conflict differ, and which files its save has.
type filesTab struct {
	*subject
	widget.Page
	madeFor filesView
}

// filesView is all that the tab's lines depend on. A set may have thousands, so they are not made for each frame.
type filesView struct {
	save            *openSet
	width, revision int
}

func (t *filesTab) Arrange(a widget.Area) {
	view := filesView{t.save, a.Width, t.revision}
	if view == t.madeFor && t.save != nil {
		t.Fit(t.Count, a.Height)
		return
	}
	t.madeFor = view
	t.SetLines(a, append(t.about(a), t.files(a)...))
}

func (t *filesTab) about(a widget.Area) []widget.Line {
	lines := a.Field("one save", words.Join("; ", t.set.Why, t.set.Hint))
	for _, side := range t.set.Rivals {
		text := fmt.Sprintf("from %s, saved %s", side.Origin, words.Clock(side.Saved))
		lines = append(lines, a.Field("rival", text)...)
		for _, f := range side.Files {
			lines = append(lines, a.Field("", words.InSet(t.set.Name, f.Name)+": "+words.SideFile(f, side.Origin))...)
		}
	}
	return lines
}

func (t *filesTab) files(a widget.Area) (lines []widget.Line) {
	save, instead := t.openSet()
	if save == nil {
		return a.Paragraph(themes.Faint, instead)
	}
	const otherColumns = 32
	name := 0
	for _, f := range save.after.Files {
		name = max(name, widget.WidthOf(save.after.Relative(f)))
	}
	name = min(name, a.TextWidth()-otherColumns)
	for _, f := range save.after.Files {
		l := widget.Gap(1).
			Cell(themes.Plain, widget.Tail(save.after.Relative(f), name), name).
			Cell(themes.Faint, fmt.Sprintf("@%d", f.Version), pane.SizeWidth).
			Number(themes.Plain, words.Size(f.Size), pane.SizeWidth)
		if f.Damaged {
			l = l.Add(themes.Bad, " damaged")
		}
		lines = append(lines, l.Add(themes.Faint, " "+words.ShortClock(f.Saved)))
	}
	return lines
}
