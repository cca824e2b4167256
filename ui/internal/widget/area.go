package widget

import (
	"savescope/themes"
)

// LabelWidth is the width of a field's label. It leaves room for a whole SHA-256 at 80 columns.
const LabelWidth = 11

// Area is the room that something is drawn in.
type Area struct {
	Width, Height int
	Focused       bool
	Glyphs        *themes.Glyphs
}

// Below returns what is left of the area under some lines.
func (a Area) Below(lines int) Area {
	a.Height = max(a.Height-lines, 0)
	return a
}

// TextWidth returns the width beside the cursor's column.
func (a Area) TextWidth() int { return a.Width - 1 }

// Paragraph wraps a text to the area.
func (a Area) Paragraph(role themes.Role, text string) []Line {
	return Indent(Wrap(role, text, a.TextWidth()))
}

// Field wraps a value beside its label. It returns no lines for an empty value.
func (a Area) Field(label, value string) []Line {
	if value == "" {
		return nil
	}
	lines := Wrap(themes.Plain, value, a.TextWidth()-LabelWidth-1)
	for i := range lines {
		lines[i] = Line{}.Cell(themes.Faint, label, LabelWidth).Join(lines[i])
		label = ""
	}
	return Indent(lines)
}
