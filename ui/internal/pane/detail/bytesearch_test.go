package detail

import (
	"slices"
	"testing"
)

func TestHexFindsTextAcrossItsParts(t *testing.T) {
	t.Parallel()
	gap := make([]byte, searchPart-3)
	data := slices.Concat(gap, []byte("FounDry"), gap, gap, []byte("fOUNDRY"))
	first, last := firstInEitherCase(data, []byte("foundry")), lastInEitherCase(data, []byte("foundry"))
	if first != len(gap) || last != len(data)-7 || lastInEitherCase(data[:len(data)-1], []byte("foundry")) != first {
		t.Errorf("found at %d and %d", first, last)
	}
}
