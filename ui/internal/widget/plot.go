package widget

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"savescope/themes"
)

// extent returns the least and the greatest of the values that are numbers.
func extent(values []float64) (low, high float64, ok bool) {
	numbers := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if len(numbers) == 0 {
		return 0, 0, false
	}
	return slices.Min(numbers), slices.Max(numbers), true
}

// eighthsOf returns the height of a value, in eighths of a row. The least value still shows; NaN does not.
func eighthsOf(v, low, high float64, rows int) int {
	switch {
	case math.IsNaN(v):
		return 0
	case high == low:
		return 4 * rows
	}
	share := (v/2 - low/2) / (high/2 - low/2) // halved, so that no difference overflows
	return 1 + int(math.Round(share*float64(8*rows-1)))
}

// Trend draws values on one line, scaled between the least and the greatest.
func Trend(g *themes.Glyphs, values []float64) string {
	low, high, ok := extent(values)
	var out strings.Builder
	for _, v := range values {
		if ok {
			out.WriteString(g.Levels[eighthsOf(v, low, high, 1)])
		}
	}
	return out.String()
}

// Plot draws values as columns, with one picked out. It is empty if none is a number.
func Plot(a Area, values []float64, picked int) (lines []Line) {
	low, high, ok := extent(values)
	if !ok || a.Height < 1 {
		return nil
	}
	labels := make([]string, a.Height)
	labels[a.Height-1] = strconv.FormatFloat(low, 'g', 6, 64)
	labels[0] = strconv.FormatFloat(high, 'g', 6, 64)
	margin := max(len(labels[0]), len(labels[a.Height-1]))
	room := max(a.TextWidth()-margin-2, 1)
	columns, repeat := min(len(values), room), min(max(room/len(values), 1), 3)
	for row := range a.Height {
		l := Gap(1).Number(themes.Faint, labels[row], margin)
		for column := range columns {
			from, to := column*len(values)/columns, (column+1)*len(values)/columns
			role, cell := themes.Accent, " "
			if picked >= from && picked < to {
				role = themes.Warn
			}
			eighths := eighthsOf(outlier(values, from, to), low, high, a.Height)
			if level := min(eighths-8*(a.Height-1-row), 8); level > 0 || row == a.Height-1 {
				cell = a.Glyphs.Levels[max(level, 0)]
			}
			l = append(l, Span{Text: strings.Repeat(cell, repeat), Role: role})
		}
		lines = append(lines, l)
	}
	return lines
}

// outlier picks one of the values that share a column: the furthest from the value before, so that no spike is lost.
func outlier(values []float64, from, to int) float64 {
	before, best := values[max(from-1, 0)], values[from]
	for _, v := range values[from:to] {
		if math.IsNaN(best) || math.Abs(v-before) > math.Abs(best-before) {
			best = v
		}
	}
	return best
}
