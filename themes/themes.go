// Package themes holds the screen's colours and glyphs, as values. It draws nothing.
package themes

// Role is what a piece of text is for. The screen names roles, never colours.
type Role uint8

// The roles.
const (
	Plain  Role = iota
	Strong      // a name or a heading
	Faint       // a detail, or the border of a pane without the focus
	Accent      // the focus, a key to press, something on its way
	Good
	Warn
	Bad
	Text   // a string in a save
	Number // a number in a save
	Word   // true, false or null in a save
	Roles  // how many there are
)

// Style is how a role looks.
type Style struct {
	Color string // an ANSI number or #rrggbb; empty for the terminal's own
	Basic string `toml:"-"` // for a terminal with 16 colours, where the nearest to Color may be a grey

	Bold, Faint, Underline, Reverse bool
}

// Glyphs are the symbols that the screen draws with. Each is one cell wide.
type Glyphs struct {
	TopLeft, TopRight, BottomLeft, BottomRight, Horizontal, Vertical string

	Cursor, Branch, Folded, Unfolded string
	On, Off, Busy, Diverged, Broken  string
	Levels                           [9]string // from nothing to full height
	Eighths                          [9]string // from nothing to full width
	Hanging                          [3]string // from nothing to full depth, below a line
}

// Theme is a look for the screen.
type Theme struct {
	Styles  [Roles]Style
	Glyphs  Glyphs
	Charset Charset
}

// Default uses the terminal's own palette, so it suits dark and light backgrounds alike.
func Default() Theme {
	return Theme{
		Styles: [Roles]Style{
			Strong: {Bold: true}, Faint: {Faint: true}, Accent: {Color: "6"},
			Good: {Color: "2"}, Warn: {Color: "3"}, Bad: {Color: "1"},
			Text: {Color: "2"}, Number: {Color: "6"}, Word: {Color: "5"},
		},
		Glyphs: Glyphs{
			TopLeft: "╭", TopRight: "╮", BottomLeft: "╰", BottomRight: "╯", Horizontal: "─", Vertical: "│",
			Cursor: "▌", Branch: "└", Folded: "▸", Unfolded: "▾",
			On: "●", Off: "○", Busy: "◐", Diverged: "◆", Broken: "✕",
			Levels:  [9]string{"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
			Eighths: [9]string{" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"},
			Hanging: [3]string{" ", "▀", "█"},
		},
	}
}

// Dark is for a dark background.
func Dark() Theme {
	return styled([Roles]Style{
		Strong: {Bold: true}, Faint: {Color: "245", Basic: "8"}, Accent: {Color: "75", Basic: "14"},
		Good: {Color: "114", Basic: "10"}, Warn: {Color: "221", Basic: "11"}, Bad: {Color: "203", Basic: "9"},
		Text: {Color: "150", Basic: "10"}, Number: {Color: "117", Basic: "14"}, Word: {Color: "176", Basic: "13"},
	})
}

// Light is for a light background, on which yellow and cyan cannot be read.
func Light() Theme {
	return styled([Roles]Style{
		Strong: {Bold: true}, Faint: {Color: "242", Basic: "8"}, Accent: {Color: "25", Basic: "4"},
		Good: {Color: "28", Basic: "2"}, Warn: {Color: "130", Basic: "5"}, Bad: {Color: "160", Basic: "1"},
		Text: {Color: "22", Basic: "2"}, Number: {Color: "24", Basic: "4"}, Word: {Color: "90", Basic: "5"},
	})
}

// HighContrast writes everything in the terminal's own foreground, on any background, and dims nothing.
func HighContrast() Theme {
	return styled([Roles]Style{
		Strong: {Bold: true}, Accent: {Bold: true}, Warn: {Bold: true, Underline: true},
		Bad: {Bold: true, Reverse: true},
	})
}

func styled(styles [Roles]Style) Theme {
	t := Default()
	t.Styles = styles
	return t
}
