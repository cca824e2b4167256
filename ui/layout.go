package ui

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
)

// region is a part of the screen that shows one pane at a time.
type region int

const (
	sideRegion   region = iota // It is on the left of a wide terminal, and at the top of a narrow one.
	mainRegion                 // It has what the other two leave.
	bottomRegion               // It always has the full width.
	regionCount
)

// minBoxHeight is the height of a pane with one row.
const minBoxHeight = widget.Borders + 1

// placedPane is a row of the table of panes. If several panes have the same region, it shows the one that has
// the focus, or else an occasional one that is open, or else the first.
type placedPane struct {
	pane.Pane
	region region
}

// layout divides the terminal among the panes, and knows which of them has the focus.
type layout struct {
	panes  []placedPane
	glyphs *themes.Glyphs
	focus  int // An index into panes.
	zoomed bool

	width, height          int // The terminal's size, which is zero until it is known.
	headerRows, noticeRows int
	areas                  [regionCount]widget.Area // A region with no height is not drawn.
}

func (l *layout) tooSmall() bool { return widget.TooSmall(l.width, l.height) }

func (l *layout) focused() pane.Pane { return l.panes[l.focus].Pane }

// moveFocus goes to the next or the previous pane. It passes over an occasional one that is closed.
func (l *layout) moveFocus(by int) {
	l.focus = (l.focus + by + len(l.panes)) % len(l.panes)
	if p, ok := l.focused().(pane.Occasional); ok && !p.IsOpen() {
		l.moveFocus(by)
	}
}

// shownIn returns the index of the pane that a region shows.
func (l *layout) shownIn(r region) int {
	if l.panes[l.focus].region == r {
		return l.focus
	}
	for i, p := range l.panes {
		if occasional, ok := p.Pane.(pane.Occasional); ok && p.region == r && occasional.IsOpen() {
			return i
		}
	}
	return slices.IndexFunc(l.panes, func(p placedPane) bool { return p.region == r })
}

// bodyHeight returns the rows that the header and the footer leave for the panes and the notice.
func (l *layout) bodyHeight() int { return l.height - l.headerRows - 1 }

// maxNoticeRows leaves each region at least one row.
func (l *layout) maxNoticeRows() int {
	return min(widget.NoticeLines, l.bodyHeight()-int(regionCount)*minBoxHeight)
}

// arrange sizes the panes and the dialog, which may be nil. In a narrow terminal, the side region is only as high
// as its rows and pins need.
func (l *layout) arrange(sideRows, pins int, dialog *widget.Dialog) {
	focused := l.panes[l.focus].region
	for r, size := range l.boxSizes(sideRows, pins) {
		l.areas[r] = widget.Area{
			Width:   size.width - widget.Borders,
			Height:  size.height - widget.Borders,
			Focused: region(r) == focused && dialog == nil,
			Glyphs:  l.glyphs,
		}
		if l.areas[r].Height > 0 {
			l.panes[l.shownIn(region(r))].Arrange(l.areas[r])
		}
	}
	if dialog != nil {
		dialog.Arrange(widget.Area{
			Width:   l.dialogWidth() - widget.Borders,
			Height:  l.bodyHeight() - l.noticeRows - widget.Borders,
			Focused: true,
			Glyphs:  l.glyphs,
		})
	}
}

type boxSize struct{ width, height int }

// boxSizes returns each region's size with its borders. The notice's rows come out of the bottom region,
// so that the others do not jump.
func (l *layout) boxSizes(sideRows, pins int) (sizes [regionCount]boxSize) {
	height, focused, wide := l.bodyHeight(), l.panes[l.focus].region, l.width >= widget.WideWidth
	if l.zoomed {
		sizes[focused] = boxSize{l.width, height - l.noticeRows}
		return sizes
	}
	_, isOccasional := l.focused().(pane.Occasional) // Its cursor moves what the main region shows, so that stays high.
	bottom := height / 3
	switch {
	case focused == bottomRegion && !isOccasional:
		bottom = height / 2
	case focused == mainRegion && !wide:
		bottom = height / 4
	}
	bottom = min(max(bottom, minBoxHeight+l.noticeRows), height-2*minBoxHeight)
	sizes[bottomRegion] = boxSize{l.width, bottom - l.noticeRows}
	top := height - bottom
	if wide {
		side := min(max(l.width*38/100, 42), 70)
		sizes[sideRegion], sizes[mainRegion] = boxSize{side, top}, boxSize{l.width - side, top}
		return sizes
	}
	side := min(top/2, widget.Borders+max(sideRows, 2)+pins, top-minBoxHeight)
	if focused != sideRegion {
		side = min(side, widget.Borders+max(3, 2*pins))
	}
	side = max(side, minBoxHeight)
	sizes[sideRegion], sizes[mainRegion] = boxSize{l.width, side}, boxSize{l.width, top - side}
	return sizes
}

// dialogWidth is all of a narrow terminal. In a wide one, the dialog floats over the panes.
func (l *layout) dialogWidth() int {
	const margins, widest = 12, 124
	if l.width < widget.WideWidth {
		return l.width
	}
	return min(l.width-margins, widest)
}

// dialogTop returns how many rows of the panes show above a dialog.
func (l *layout) dialogTop(d *widget.Dialog) int {
	return max(l.bodyHeight()-l.noticeRows-d.Area().Height-widget.Borders, 0) / 2
}

// draw returns all the regions.
func (l *layout) draw() []widget.Line {
	side, main, bottom := l.box(l.shownIn(sideRegion)), l.box(l.shownIn(mainRegion)), l.box(l.shownIn(bottomRegion))
	if l.width < widget.WideWidth || l.zoomed {
		return slices.Concat(side, main, bottom)
	}
	for i := range side {
		side[i] = side[i].Join(main[i])
	}
	return append(side, bottom...)
}

// box draws a pane in its border, or nothing if its region has no room.
func (l *layout) box(i int) []widget.Line {
	p := l.panes[i]
	a := l.areas[p.region]
	if a.Height <= 0 {
		return nil
	}
	note := p.Position()
	if query := pane.Query(p); query != "" {
		note = strings.TrimSpace("/" + widget.Tail(query, a.Width/3) + "  " + note)
	}
	title := widget.Styled(themes.Accent, fmt.Sprintf("%d ", i+1)).Join(p.Title(a))
	return widget.Box(a, title, note, p.Draw(a))
}

// paneAt returns the pane that contains a cell of the terminal, and the cell's position in its box.
func (l *layout) paneAt(x, y int) (i, boxX, boxY int, ok bool) {
	left, top := 0, l.headerRows
	for r, a := range l.areas {
		if a.Height <= 0 {
			continue
		}
		width, height := a.Width+widget.Borders, a.Height+widget.Borders
		if x >= left && x < left+width && y >= top && y < top+height {
			return l.shownIn(region(r)), x - left, y - top, true
		}
		left += width
		if left >= l.width {
			left, top = 0, top+height
		}
	}
	return 0, 0, 0, false
}

// click gives a pane the focus, and picks the tab or the row at a position in its box.
func (l *layout) click(i, x, y int) tea.Msg {
	row := l.box(i)[y]
	l.focus = i
	if y == 0 {
		row.Click(x)
		return nil
	}
	picked := row.Click(1) // The cursor's column of a list responds to a click anywhere in its row.
	if x > 1 {
		picked = row.Click(x) || picked
	}
	if !picked {
		return nil
	}
	// The null key does nothing, but the pane then follows its cursor as it does after any key.
	return l.panes[i].Press(tea.KeyMsg{Type: tea.KeyNull})
}
