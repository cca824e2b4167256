package widget

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"savescope/themes"
)

// Span is text in one role. The text must be safe to send to a terminal; Styled and Add make it so.
type Span struct {
	Text     string
	Role     themes.Role
	Selected bool
	clicked  func() // It is called on a click, and may be nil.
}

// Line is a row of the screen, or part of one. Its methods never change it.
type Line []Span

// Styled returns a line with one text.
func Styled(role themes.Role, text string) Line { return Line{}.Add(role, text) }

// Add returns the line with a text after it.
func (l Line) Add(role themes.Role, text string) Line {
	return append(slices.Clip(l), Span{Text: Printable(text), Role: role})
}

// Cell adds a column of exactly this width, and a gap.
func (l Line) Cell(role themes.Role, text string, width int) Line {
	if width <= 0 {
		return l
	}
	return l.Join(Styled(role, text).Fit(width), Gap(1))
}

// Number is like Cell, but aligns the text to the right.
func (l Line) Number(role themes.Role, text string, width int) Line {
	return l.Join(Gap(width-WidthOf(text))).Add(role, text+" ")
}

// Join returns the line with others after it.
func (l Line) Join(others ...Line) Line { return slices.Concat(append([]Line{l}, others...)...) }

// Gap returns a line of spaces.
func Gap(width int) Line { return Line{{Text: strings.Repeat(" ", max(width, 0))}} }

// Width returns the number of columns that the line fills.
func (l Line) Width() (n int) {
	for _, s := range l {
		n += ansi.StringWidth(s.Text)
	}
	return n
}

// Clip cuts the line to a width, with a mark if anything is lost.
func (l Line) Clip(width int) Line {
	if l.Width() <= width {
		return l
	}
	var kept Line
	for _, s := range l {
		n := ansi.StringWidth(s.Text)
		if n >= width {
			s.Text = ansi.Truncate(s.Text+"  ", max(width, 0), "…")
			return append(kept, s)
		}
		kept, width = append(kept, s), width-n
	}
	return kept
}

// Fit clips or pads the line to exactly a width.
func (l Line) Fit(width int) Line {
	l = l.Clip(width)
	return l.Join(Gap(width - l.Width()))
}

// cut returns the columns from one up to another. Half of a wide character becomes a space.
func (l Line) cut(from, to int) (kept Line) {
	at := 0
	for _, s := range l {
		var text strings.Builder
		for rest := s.Text; rest != "" && at < to; {
			cluster, width := ansi.FirstGraphemeCluster(rest, ansi.GraphemeWidth)
			if at >= from && at+width <= to {
				text.WriteString(cluster)
			} else {
				text.WriteString(strings.Repeat(" ", max(0, min(at+width, to)-max(at, from))))
			}
			rest, at = rest[len(cluster):], at+width
		}
		s.Text = text.String()
		kept = append(kept, s)
	}
	return kept
}

// Overlay returns the line with another laid over it, from a column on.
func (l Line) Overlay(over Line, column int) Line {
	return l.cut(0, column).Join(over, l.cut(column+over.Width(), l.Width()))
}

// Spread puts right at the far end of a line of this width, if there is room for both.
func (l Line) Spread(right Line, width int) Line {
	if room := width - l.Width() - right.Width(); room > 0 {
		return l.Join(Gap(room), right)
	}
	return l
}

// Highlighted returns the line in reverse video.
func (l Line) Highlighted() Line {
	l = slices.Clone(l)
	for i := range l {
		l[i].Selected = true
	}
	return l
}

// OnClick returns the line with a function that a click on it calls.
func (l Line) OnClick(do func()) Line {
	l = slices.Clone(l)
	for i := range l {
		l[i].clicked = do
	}
	return l
}

// Click calls the function of the text in a column, and reports whether there is one.
func (l Line) Click(column int) bool {
	for _, s := range l {
		column -= ansi.StringWidth(s.Text)
		if column < 0 {
			if s.clicked != nil {
				s.clicked()
			}
			return s.clicked != nil
		}
	}
	return false
}
