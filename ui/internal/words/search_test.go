package words_test

import (
	"strings"
	"testing"

	"savescope/engine/inspect"
	"savescope/ui/internal/words"
)

func TestASearchFindsWhatLiesAcrossTwoPieces(t *testing.T) {
	for before := inspect.PieceSize - 8; before <= inspect.PieceSize; before++ {
		text := strings.Repeat(".", before) + "ÉPÉE."
		if !words.ContainsLower(text, "épée") || words.ContainsLower(text, "épées") {
			t.Errorf("after %d bytes, the search is wrong", before)
		}
	}
}
