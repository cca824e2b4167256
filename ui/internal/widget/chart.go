package widget

import (
	"math"
	"slices"
	"strings"

	"savescope/themes"
)

// Bar fills a share of a width. Any share above zero shows.
func Bar(g *themes.Glyphs, share float64, width int) string {
	eighths := min(int(math.Ceil(share*float64(8*width))), 8*width)
	if eighths <= 0 {
		return ""
	}
	return strings.Repeat(g.Eighths[8], (eighths-1)/8) + g.Eighths[(eighths-1)%8+1]
}

// Sparkline shows each value against the greatest.
func Sparkline(g *themes.Glyphs, values []int64) string {
	var out strings.Builder
	for _, v := range values {
		out.WriteString(g.Levels[1+6*max(v, 0)/max(slices.Max(values), 1)])
	}
	return out.String()
}
