package delta

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestReplacementsRebuildTheTargetAndStaySmall(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := func(size int) (data []byte) {
		for range size {
			data = append(data, byte(random.Uint32()))
		}
		return data
	}
	for round := range 300 {
		var base []byte
		for range 20 {
			base = slices.Concat(base, noise(200), make([]byte, random.IntN(100)))
		}
		target := slices.Clone(base)
		for range 3 {
			at := random.IntN(len(target) - 10)
			target = slices.Replace(target, at, at+random.IntN(10), noise(random.IntN(10))...)
		}
		moved := round%3 == 0
		if moved {
			target = slices.Concat(target[3000:], target[:3000])
		}
		var rebuilt []byte
		end, size := 0, 0
		for _, r := range Replacements(base, target) {
			rebuilt = slices.Concat(rebuilt, base[end:r.Old.Offset], r.New.Of(target))
			end, size = r.Old.Offset+r.Old.Length, size+r.Old.Length+r.New.Length
		}
		if !bytes.Equal(append(rebuilt, base[end:]...), target) {
			t.Fatalf("round %d does not rebuild the target", round)
		}
		if !moved && size > 600 {
			t.Errorf("round %d replaces %d bytes for three small edits", round, size)
		}
	}
}
