package widget

import (
	"fmt"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/themes"
)

// List is a cursor in some rows, and the window that follows it.
type List struct{ Cursor, Top, Count, Height int }

// Fit sets the number of rows and the window's height, and keeps the cursor inside both.
func (l *List) Fit(count, height int) {
	l.Count, l.Height = count, max(height, 1)
	l.Cursor = max(0, min(l.Cursor, count-1))
	l.Top = max(0, min(l.Top, l.Cursor, count-l.Height), l.Cursor-l.Height+1)
}

// distance returns how many rows a key moves by, which is 0 for any other key.
func (l *List) distance(msg tea.KeyMsg) int {
	switch {
	case key.Matches(msg, KeyUp):
		return -1
	case key.Matches(msg, KeyDown):
		return 1
	case key.Matches(msg, KeyPageUp):
		return -l.Height
	case key.Matches(msg, KeyPageDown):
		return l.Height
	case key.Matches(msg, KeyFirst):
		return -l.Count
	case key.Matches(msg, KeyLast):
		return l.Count
	}
	return 0
}

// JumpTo moves the cursor to a row. A row that was out of sight comes to the middle of the window.
func (l *List) JumpTo(row int) {
	l.Cursor = row
	if row < l.Top || row >= l.Top+l.Height {
		l.Top = row - l.Height/2
	}
}

// Move moves the cursor if the key is one that does so.
func (l *List) Move(msg tea.KeyMsg) {
	l.Cursor += l.distance(msg)
	l.Fit(l.Count, l.Height)
}

// scroll moves the window, for text that has no cursor.
func (l *List) scroll(msg tea.KeyMsg) {
	l.Top += l.distance(msg)
	l.Cursor = l.Top
	l.Fit(l.Count, l.Height)
	l.Cursor = l.Top
}

// Window returns the range of rows that show.
func (l *List) Window() (from, to int) { return l.Top, min(l.Top+l.Height, l.Count) }

// DrawRows draws only the rows in the window. The cursor shows as a glyph too, for terminals with no colour.
func (l *List) DrawRows(a Area, row func(i int) Line) (lines []Line) {
	for i, end := l.Window(); i < end; i++ {
		switch {
		case i != l.Cursor:
			lines = append(lines, Gap(1).OnClick(func() { l.Cursor = i }).Join(row(i)))
		case a.Focused:
			selected := row(i).Fit(a.TextWidth()).Highlighted()
			lines = append(lines, Styled(themes.Accent, a.Glyphs.Cursor).Join(selected))
		default:
			lines = append(lines, Styled(themes.Faint, a.Glyphs.Cursor).Join(row(i)))
		}
	}
	return lines
}

// Position reads like "3 of 40", or is empty when every row shows.
func (l *List) Position() string {
	if l.Count <= l.Height {
		return ""
	}
	return fmt.Sprintf("%d of %d", l.Cursor+1, l.Count)
}

// scrollNote says which way there is more text.
func (l *List) scrollNote() string {
	switch _, end := l.Window(); {
	case end < l.Count:
		return "more ↓"
	case l.Top > 0:
		return "more ↑"
	}
	return ""
}
