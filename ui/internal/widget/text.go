package widget

import (
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"savescope/themes"
	"savescope/ui/internal/words"
)

// Printable escapes control characters, and splits each joined emoji into its parts. Terminals agree on the width
// of the parts but not of the sequence, so a sequence in a name would shift the rest of its row.
func Printable(text string) string {
	const joiner, asEmoji, firstTone, lastTone = '\u200d', '\ufe0f', '\U0001f3fb', '\U0001f3ff'
	var last rune
	return strings.Map(func(r rune) rune {
		if r == asEmoji || (r == joiner || r >= firstTone && r <= lastTone) && unicode.Is(unicode.So, last) {
			return -1
		}
		last = r
		return r
	}, words.Safe(text))
}

// WidthOf returns the number of columns that a text fills on the screen.
func WidthOf(text string) int { return ansi.StringWidth(Printable(text)) }

// Tail keeps the end of a text that is too wide, since the end of a path says the most.
func Tail(text string, width int) string {
	text = Printable(text)
	over := ansi.StringWidth(text) - width
	if over <= 0 {
		return text
	}
	if kept := ansi.TruncateLeft(text, over+1, "…"); ansi.StringWidth(kept) <= width {
		return kept
	}
	return ansi.TruncateLeft(text, over+2, "…") // the cut fell inside a wide character
}

// AtMost keeps the first lines of a text, with a mark if any are lost.
func AtMost(count int, lines []Line, width int) []Line {
	if count = max(count, 0); len(lines) <= count {
		return lines
	}
	lines = slices.Clone(lines[:count])
	if count > 0 {
		lines[count-1] = lines[count-1].Add(themes.Faint, "…").Clip(width)
	}
	return lines
}

// Wrap wraps text to a width.
func Wrap(role themes.Role, text string, width int) (lines []Line) {
	for row := range strings.SplitSeq(ansi.Wrap(Printable(text), max(width, 1), ""), "\n") {
		lines = append(lines, Styled(role, row).Clip(width)) // Wrap can overrun at a hyphen
	}
	return lines
}

// Indent puts a space before each line, in place.
func Indent(lines []Line) []Line {
	for i := range lines {
		lines[i] = Gap(1).Join(lines[i])
	}
	return lines
}

// Matches reports whether a text contains every word of a filter, in any letter case.
func Matches(filter, text string) bool {
	for word := range strings.FieldsSeq(strings.ToLower(filter)) {
		if !strings.Contains(strings.ToLower(text), word) {
			return false
		}
	}
	return true
}
