package inspect_test

import (
	"strings"
	"testing"

	"savescope/engine/inspect"
)

func TestASearchFindsWhatLiesAcrossTwoPieces(t *testing.T) {
	for before := inspect.PieceSize - 8; before <= inspect.PieceSize; before++ {
		text := strings.Repeat(".", before) + "ÉPÉE."
		if !inspect.ContainsLower(text, "épée") || inspect.ContainsLower(text, "épées") {
			t.Errorf("after %d bytes, the search is wrong", before)
		}
	}
}
