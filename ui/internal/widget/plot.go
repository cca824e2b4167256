package widget

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"savescope/themes"
)

// Point is one value of a chart.
type Point struct {
	Value float64 // It is NaN if there is none.
	Alert bool
}

// Chart draws values as columns that grow from a zero line, up or down. The line also has the marks: ! for an alert,
// a dot for a point with no value, and a bullet for the picked one. The time axis is under the columns.
type Chart struct {
	Points []Point
	Picked int                // An index into Points.
	TimeOf func(i int) string // It labels a point on the time axis.
}

// scale says which values the rows above and below the line stand for.
type scale struct {
	low, line, high float64
	above, below    int
}

// column is the points that share a place in the chart.
type column struct {
	Point
	first  int
	picked bool
}

// newScale divides some rows between the two sides of the line. The line is at zero, unless the values are so far
// from zero that their differences would not show. It is then at the value that is nearest to zero.
func newScale(low, high float64, rows int) scale {
	const flat = 0.9
	s := scale{low: low, high: high}
	switch {
	case low > 0 && low < high && low > high*flat:
		s.line = low
	case high < 0 && low < high && high < low*flat:
		s.line = high
	}
	switch {
	case low >= s.line:
		s.above = rows
	case high <= s.line:
		s.below = rows
	default:
		share := high / 2 / (high/2 - low/2) // They are halved, so that the difference cannot overflow.
		s.above = max(min(int(math.Round(share*float64(rows))), rows-1), 1)
		s.below = max(rows-s.above, 1)
	}
	return s
}

// cell returns what a value has in a row. Row 1 is just above the line, and row -1 just below it.
func (s scale) cell(g *themes.Glyphs, value float64, row int) string {
	glyphs, limit, rows := g.Levels[:], s.high, s.above
	if row < 0 {
		glyphs, limit, rows, row = g.Hanging[:], s.low, s.below, -row
	}
	share := (value - s.line) / (limit - s.line)
	if math.IsNaN(share) || share <= 0 {
		return " "
	}
	steps := len(glyphs) - 1
	length := max(int(math.Round(share*float64(steps*rows))), 1)
	if filled := length - steps*(row-1); filled > 0 {
		return glyphs[min(filled, steps)]
	}
	return " "
}

// label returns the number beside a row, which most rows lack. Row 0 is the line.
func (s scale) label(row int) string {
	format := func(v float64) string {
		if v == math.Trunc(v) && math.Abs(v) < 1e12 {
			return strconv.FormatFloat(v, 'f', 0, 64)
		}
		return strconv.FormatFloat(v, 'g', 6, 64)
	}
	switch {
	case row == 0:
		return format(s.line)
	case row == s.above && s.high > s.line:
		return format(s.high)
	case row == -s.below:
		return format(s.low)
	}
	return ""
}

// Draw returns no lines if no value is a number, or if the area is too low for the columns and the line.
// The time axis is left out first.
func (c Chart) Draw(a Area) (lines []Line) {
	values := make([]float64, len(c.Points))
	for i, p := range c.Points {
		values[i] = p.Value
	}
	low, high, ok := extent(values)
	s := newScale(low, high, max(a.Height-2, 1))
	if !ok || s.above+1+s.below > a.Height {
		return nil
	}
	margin := max(len(s.label(s.above)), len(s.label(0)), len(s.label(-s.below)))
	room := max(a.TextWidth()-margin-2, 1)
	columns := c.columns(values, min(len(values), room))
	const wide, wideChart = 3, 30 // A few columns are made wider, so that the axis has room for two times.
	width := min(room/len(columns), max(wide, wideChart/len(columns)))
	for row := s.above; row >= -s.below; row-- {
		l := Gap(1).Number(themes.Faint, s.label(row), margin)
		for _, col := range columns {
			if row == 0 {
				l = append(l, col.onLine(a.Glyphs, width)...)
			} else {
				l = append(l, Span{Text: strings.Repeat(s.cell(a.Glyphs, col.Value, row), width), Role: col.role()})
			}
		}
		lines = append(lines, l)
	}
	if len(lines) < a.Height {
		lines = append(lines, Gap(margin+2).Join(c.timeAxis(columns, width)))
	}
	return lines
}

func (c Chart) columns(values []float64, count int) []column {
	columns := make([]column, count)
	for i := range columns {
		from, to := i*len(values)/count, (i+1)*len(values)/count
		alert := slices.ContainsFunc(c.Points[from:to], func(p Point) bool { return p.Alert })
		columns[i] = column{Point{outlier(values, from, to), alert}, from, c.Picked >= from && c.Picked < to}
	}
	return columns
}

func (c column) role() themes.Role {
	if c.picked {
		return themes.Warn
	}
	return themes.Accent
}

// onLine returns the column's part of the line, with its mark in the middle.
func (c column) onLine(g *themes.Glyphs, width int) Line {
	mark := Span{Text: g.Horizontal, Role: themes.Faint}
	alert := Span{Text: "!", Role: themes.Bad}
	rule := func(n int) Span { return Span{Text: strings.Repeat(g.Horizontal, n), Role: themes.Faint} }
	switch {
	case c.picked && c.Alert && width > 1:
		return Line{rule((width - 1) / 2), {Text: g.On, Role: themes.Warn}, alert, rule(width/2 - 1)}
	case c.picked && c.Alert: // There is room for one mark, and the cursor's row names the alert.
		mark = Span{Text: g.On, Role: themes.Bad}
	case c.Alert:
		mark = alert
	case c.picked:
		mark = Span{Text: g.On, Role: themes.Warn}
	case math.IsNaN(c.Value):
		mark.Text = g.Levels[0]
	}
	return Line{rule((width - 1) / 2), mark, rule(width / 2)}
}

// timeAxis has the times of the first and the last point, and of as many columns between them as fit.
func (c Chart) timeAxis(columns []column, width int) Line {
	const apart = 4
	shown, last := c.TimeOf(0), c.TimeOf(len(c.Points)-1)
	axis, end := Styled(themes.Faint, "└"+shown), Styled(themes.Faint, last+"┘")
	total := len(columns) * width
	for i, col := range columns {
		if i*width < axis.Width()+apart {
			continue
		}
		time := c.TimeOf(col.first)
		if time != shown && i*width+1+WidthOf(time)+apart+end.Width() <= total {
			axis, shown = axis.Fit(i*width).Add(themes.Faint, "└"+time), time
		}
	}
	if len(c.Points) == 1 {
		return axis
	}
	return axis.Spread(end, total)
}

// outlier picks one of the values that share a column, so that no spike is lost. It is the least if they are on
// both sides of zero, and otherwise the furthest from the value before.
func outlier(values []float64, from, to int) float64 {
	low, high, ok := extent(values[from:to])
	before := values[max(from-1, 0)]
	switch {
	case !ok:
		return math.NaN()
	case low < 0 && high >= 0, math.Abs(low-before) > math.Abs(high-before):
		return low
	}
	return high
}
