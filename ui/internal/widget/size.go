package widget

import (
	"fmt"

	"savescope/themes"
)

// The sizes of terminal at which the screen changes.
const (
	MinWidth, MinHeight = 60, 15
	WideWidth           = 100 // From this width, boxes are drawn side by side.
)

// TooSmall reports whether the terminal is known to be too small for the panes.
func TooSmall(width, height int) bool { return width > 0 && (width < MinWidth || height < MinHeight) }

// TooSmallLines returns what shows in a terminal that is too small.
func TooSmallLines(width, height int) []Line {
	const format = "The terminal is %dx%d, and savescope needs %dx%d. q quits."
	text := fmt.Sprintf(format, width, height, MinWidth, MinHeight)
	return AtMost(height, Wrap(themes.Plain, text, width), width)
}
