package whole_test

import (
	"testing"

	"savescope/engine/format"
	"savescope/engine/history"
	"savescope/engine/internal/testkit"
	"savescope/engine/internal/whole"
	"savescope/engine/layer"
)

func TestASaveThatProvedItselfIsBrokenWhereverItIsCut(t *testing.T) {
	for _, save := range [][]byte{testkit.Save(3, 0), testkit.Gzip(t, testkit.Save(3, 0))} {
		v := format.Check(save, layer.Options{})
		last := history.Shape{Hash: [32]byte{1}, Kind: v.Kind(), Proved: v.Proof == format.Whole, Start: v.Start}
		for n := range len(save) + 1 {
			damage := whole.Damage(last, format.Check(save[:n], layer.Options{}))
			if (damage == "") != (n == len(save)) {
				t.Errorf("%s cut to %d of %d bytes: damage %q", v.Kind(), n, len(save), damage)
			}
		}
	}
}
