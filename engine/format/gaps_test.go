package format_test

import (
	"math/rand/v2"
	"testing"

	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

func TestAFileThatOnlyLooksEncryptedHasAUsualGap(t *testing.T) {
	data := make([]byte, 4096)
	_, err := rand.NewChaCha8([32]byte{1}).Read(data)
	testkit.Must(t, err)
	doc := format.Open(data, layer.Options{})
	if gaps := doc.Gaps(); !doc.Locked || len(gaps) != 1 || !gaps[0].Usual {
		t.Errorf("it opened as %+v, with the gaps %+v", doc.Verdict, gaps)
	}
}
