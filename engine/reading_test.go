package engine

import (
	"testing"

	"savescope/engine/history"
)

func TestAVersionKeepsItsVerdictSoThatItsReviewNeedNotDecodeIt(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, one)
		for _, m := range []*machine{a, b} {
			reading := must(m.store.Entry(save, 1))(t).Marks.Reading
			equal(t, "the reading", reading, history.Reading{Kind: "json", Fields: true})
		}
	})
}
