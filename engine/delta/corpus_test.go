package delta

import (
	"bytes"
	"math"
	"testing"

	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

// zstdSize is what "zstd -3 --patch-from" 1.5.4 makes of a pair of real saves, or of their payloads.
type zstdSize struct {
	pair  string
	bytes int
}

func pairDelta(t *testing.T, codec Codec, pair string) int {
	base := testkit.Read(t, testkit.Corpus(t, "pairs/"+pair+"/old.*")[0])
	target := testkit.Read(t, testkit.Corpus(t, "pairs/"+pair+"/new.*")[0])
	patch, ok := codec.Diff(base, target)
	if !ok {
		t.Fatalf("%s: no delta", pair)
	}
	if got, err := codec.Apply(base, patch, int64(len(target))); err != nil || !bytes.Equal(got, target) {
		t.Fatalf("%s is not rebuilt: %v", pair, err)
	}
	return len(patch)
}

func TestRealPlainPairsAreNoLargerThanZstds(t *testing.T) {
	pairs := []zstdSize{
		{"binary-isaac", 135}, {"binaryformatter", 38}, {"es3-supermarket", 937}, {"godot-configfile", 110},
		{"godot-store-var", 429},
		{"gvas-small", 80}, {"sqlite-zomboid-vehicles", 3937}, {"stardew-savegameinfo", 371},
		{"unity-json-sunblaze", 413},
	}
	var logs float64
	for _, z := range pairs {
		size := pairDelta(t, CopyInsert{}, z.pair)
		t.Logf("%s: %d B; zstd %d B", z.pair, size, z.bytes)
		logs += math.Log(float64(size) / float64(z.bytes))
	}
	mean := math.Exp(logs / float64(len(pairs)))
	t.Logf("geometric mean of the ratios: %.2f", mean)
	if mean > 1 {
		t.Fail()
	}
}

func TestRealWrappedPairsAreNearZstdOnTheirPayloads(t *testing.T) {
	for _, z := range []zstdSize{
		{"balatro-run", 6899}, {"base64-json-dodeca", 580}, {"nbt-level", 45},
		{"palworld-player", 589}, {"rpgmaker-mz", 592},
	} {
		size, most := pairDelta(t, Layered{Options: layer.Options{Recognise: format.Recognise}}, z.pair), z.bytes*5/4+64
		t.Logf("%s: %d B; zstd %d B, so at most %d B", z.pair, size, z.bytes, most)
		if size > most {
			t.Fail()
		}
	}
}
