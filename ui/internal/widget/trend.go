package widget

import (
	"math"
	"slices"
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

// eighthsOf returns the height of a value, in eighths of a line. The least value still shows; NaN does not.
func eighthsOf(v, low, high float64) int {
	switch {
	case math.IsNaN(v):
		return 0
	case high == low:
		return 4
	}
	share := (v/2 - low/2) / (high/2 - low/2) // halved, so that no difference overflows
	return 1 + int(math.Round(share*7))
}

// Trend draws values on one line, scaled between the least and the greatest.
func Trend(g *themes.Glyphs, values []float64) string {
	low, high, ok := extent(values)
	var out strings.Builder
	for _, v := range values {
		if ok {
			out.WriteString(g.Levels[eighthsOf(v, low, high)])
		}
	}
	return out.String()
}
