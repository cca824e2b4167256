package slots

import (
	"testing"

	"savescope/engine/api"
	"savescope/themes"
	"savescope/ui/internal/widget"
)

func TestSparklineLeavesOutTheFirstVersion(t *testing.T) {
	glyphs := themes.Default().Glyphs
	for want, s := range map[string]api.SlotStatus{
		"":    {Versions: 1, Changes: []int64{90000}},
		"▄▇":  {Versions: 3, Changes: []int64{90000, 100, 200}},
		"▇▁▁": {Versions: 20, Changes: []int64{90000, 100, 200}},
	} {
		if got := widget.Sparkline(&glyphs, recentDeltas(&s, sparkWidth)); got != want {
			t.Errorf("%d versions, with deltas %v: got %q, want %q", s.Versions, s.Changes, got, want)
		}
	}
}
