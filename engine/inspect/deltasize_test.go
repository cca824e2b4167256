package inspect_test

import (
	"slices"
	"testing"

	"savescope/engine/envelope"
	"savescope/engine/inspect"
	"savescope/engine/layer"
)

func TestASmallChangeMakesASmallDelta(t *testing.T) {
	var base []byte
	for i := range 200 {
		base = append(base, envelope.Sum([]byte{byte(i)}).String()...)
	}
	target := slices.Clone(base)
	target[100] = '!'
	sizes, err := inspect.MeasureDeltas(base, target, layer.Options{})
	if err != nil || sizes.Size != len(target) || sizes.Delta == 0 || sizes.Delta > sizes.Snapshot/10 {
		t.Errorf("got %+v, %v", sizes, err)
	}
	sizes, err = inspect.MeasureDeltas(base, base, layer.Options{})
	if err != nil || sizes.Delta != 0 {
		t.Errorf("the same file gives %+v, %v", sizes, err)
	}
}
