package widget

import (
	"slices"
	"strings"

	"savescope/themes"
)

// Borders is the number of rows, or of columns, that a box adds to its area.
const Borders = 2

// Box draws a border round an area, with a title at the top and a note at the bottom.
func Box(a Area, title Line, note string, body []Line) []Line {
	g, role := a.Glyphs, themes.Faint
	if a.Focused {
		role = themes.Accent
	}
	rule := func(n int) Line { return Styled(role, strings.Repeat(g.Horizontal, max(n, 0))) }
	title = Gap(1).Join(title.Clip(a.Width-3), Gap(1))
	top := Styled(role, g.TopLeft).Join(rule(1), title, rule(a.Width-1-title.Width()))
	lines := []Line{top.Add(role, g.TopRight)}
	for i := range a.Height {
		var row Line
		if i < len(body) {
			row = body[i]
		}
		lines = append(lines, Styled(role, g.Vertical).Join(row.Fit(a.Width)).Add(role, g.Vertical))
	}
	var foot Line
	if note != "" {
		foot = Gap(1).Join(Styled(themes.Faint, note).Clip(a.Width-3), Gap(1), rule(1))
	}
	return append(lines, Styled(role, g.BottomLeft).Join(rule(a.Width-foot.Width()), foot).Add(role, g.BottomRight))
}

// Dim fades lines, in place.
func Dim(lines []Line) {
	for i, l := range lines {
		lines[i] = slices.Clone(l)
		for j := range l {
			lines[i][j].Role = themes.Faint
		}
	}
}
