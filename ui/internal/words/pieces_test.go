package words_test

import (
	"strings"
	"testing"

	"savescope/ui/internal/words"
)

func TestASearchFindsWhatLiesAcrossTwoPieces(t *testing.T) {
	for before := words.PieceSize - 8; before <= words.PieceSize; before++ {
		text := strings.Repeat(".", before) + "ÉPÉE."
		if !words.ContainsLower(text, "épée") || words.ContainsLower(text, "épées") {
			t.Errorf("after %d bytes, the search is wrong", before)
		}
	}
}
