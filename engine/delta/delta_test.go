package delta_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"savescope/engine/delta"
	"savescope/engine/internal/testkit"
)

const limit = 1 << 24

// edited draws a file and the same file after some overwrites, inserts, cuts and moves.
func edited(t *rapid.T) (base, target []byte) {
	base = testkit.Noise(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(0, 3000).Draw(t, "size"))
	base = bytes.Repeat(base, rapid.IntRange(1, 3).Draw(t, "repeats"))
	target = slices.Clone(base)
	for range rapid.IntRange(0, 6).Draw(t, "edits") {
		from := rapid.IntRange(0, len(target)).Draw(t, "from")
		to := rapid.IntRange(from, min(len(target), from+200)).Draw(t, "to")
		with := rapid.OneOf(rapid.SliceOfN(rapid.Byte(), 0, 40), rapid.Just(base[:len(base)/4]),
			rapid.Just(make([]byte, to-from))).Draw(t, "with")
		target = slices.Replace(target, from, to, with...)
	}
	return base, target
}

func TestApplyUndoesDiff(t *testing.T) {
	for _, codec := range delta.Codecs() {
		testkit.Check(t, func(t *rapid.T) {
			base, target := edited(t)
			d, ok := codec.Diff(base, target)
			if ok && bytes.Equal(base, target) || !ok && codec.Name() == "copy-insert" && !bytes.Equal(base, target) {
				t.Fatalf("%s: ok = %v", codec.Name(), ok)
			}
			if !ok {
				return
			}
			if got, err := codec.Apply(base, d, int64(len(target))); err != nil || !bytes.Equal(got, target) {
				t.Fatalf("%s: %v", codec.Name(), err)
			}
			if _, err := codec.Apply(base, d, int64(len(target)-1)); len(target) > 0 &&
				!errors.Is(err, delta.ErrTooLarge) {
				t.Fatalf("%s past the limit: %v", codec.Name(), err)
			}
		})
	}
}

func TestMangledDeltasStayWithinBounds(t *testing.T) {
	for _, codec := range delta.Codecs() {
		testkit.Check(t, func(t *rapid.T) {
			base, target := edited(t)
			d, ok := codec.Diff(base, target)
			if !ok {
				return
			}
			d[rapid.IntRange(0, len(d)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
			base = base[:rapid.IntRange(0, len(base)).Draw(t, "cut")]
			if got, err := codec.Apply(base, d, 20_000); err == nil && len(got) > 20_000 {
				t.Fatalf("%s made %d bytes", codec.Name(), len(got))
			}
		})
	}
}

func TestPositionalFollowsCrystalSave(t *testing.T) {
	const abcd = "88d4266fd4e6338d13b845fcf289579d209c897823b9217da3e161936f031589"
	const head = `{"baseHash":"` + abcd + `","baseLength":4,"newLength":5,"chunks":[`
	var p delta.Positional
	const chunks = `{"offset":1,"data":[88]},{"offset":4,"data":[101]}]}`
	if d, _ := p.Diff([]byte("abcd"), []byte("aXcde")); string(d) != head+chunks {
		t.Errorf("delta is %s", d)
	}
	inBase64 := []byte(head + `{"offset":1,"data":"WA=="}]}`)
	if got, err := p.Apply([]byte("abcd"), inBase64, limit); string(got) != "aXcd\x00" {
		t.Errorf("Base64 data over a zeroed buffer gave %q, %v", got, err)
	}
	if _, err := p.Apply([]byte("abcX"), []byte(head+`]}`), limit); !errors.Is(err, delta.ErrBase) {
		t.Errorf("another base gave %v", err)
	}
	pastTheEnd := []byte(head + `{"offset":5,"data":[1]}]}`)
	if _, err := p.Apply([]byte("abcd"), pastTheEnd, limit); !errors.Is(err, delta.ErrCorrupt) {
		t.Errorf("a chunk past the end gave %v", err)
	}
	base := make([]byte, 100)
	for changed, want := range map[int]bool{0: false, 1: true, 89: true, 90: false, 100: false} {
		if _, ok := p.Diff(base, append(bytes.Repeat([]byte{1}, changed), base[changed:]...)); ok != want {
			t.Errorf("%d%% changed: delta = %v", changed, ok)
		}
	}
}

func TestOneLongerNumberCostsAFewBytes(t *testing.T) {
	base := testkit.Save(2000, 0)
	target := bytes.Replace(base, []byte(`"step":0`), []byte(`"step":1000`), 1)
	d, _ := delta.CopyInsert{}.Diff(base, target)
	spans, err := delta.CopyInsert{}.Spans(d, limit)
	if len(d) > 32 || err != nil || len(spans) != 1 || spans[0].Offset > 8 {
		t.Errorf("%d bytes, spans %v, %v", len(d), spans, err)
	}
	if d, ok := (delta.Positional{}).Diff(base, target); ok && len(d) < len(target) {
		t.Errorf("the positional codec should gain nothing on a shifted file, but took %d bytes", len(d))
	}
}

func TestWorthwhileIsNinetyPercentOfTheCompressedFile(t *testing.T) {
	for _, target := range [][]byte{testkit.Save(2000, 0), testkit.Noise(1, 50_000), make([]byte, 1<<20)} {
		line := (min(len(delta.Compress(target)), len(target))*9 + 9) / 10
		if !delta.Worthwhile(line-1, target) || delta.Worthwhile(line, target) {
			t.Errorf("the line is not at %d of %d bytes", line, len(target))
		}
	}
}

func TestDecompressRoundTripsAndKeepsItsLimit(t *testing.T) {
	save := testkit.Save(30_000, 0)
	for _, size := range []int{0, 1, 255, 256, 1 << 16, 1<<17 - 1, 1 << 17, 1<<17 + 1, 1 << 18, 1 << 20, len(save)} {
		data := save[:size]
		frame := delta.Compress(data)
		if got, err := delta.Decompress(frame, int64(len(data))); err != nil || !bytes.Equal(got, data) {
			t.Errorf("%d bytes: %v", len(data), err)
		}
	}
	frame := delta.Compress(make([]byte, 1000))
	if _, err := delta.Decompress(frame, 999); !errors.Is(err, delta.ErrTooLarge) {
		t.Errorf("past the limit: %v", err)
	}
	if got, err := delta.Decompress(bytes.Repeat(frame, 3), 1000); err == nil {
		t.Errorf("further frames made %d bytes", len(got))
	}
}

func TestRealPairs(t *testing.T) {
	for _, path := range testkit.Corpus(t, "pairs/*/old.*") {
		base, target := testkit.Read(t, path), testkit.Read(t, strings.Replace(path, "old.", "new.", 1))
		for _, codec := range delta.Codecs() {
			d, ok := codec.Diff(base, target)
			if got, err := codec.Apply(base, d, limit); ok && !bytes.Equal(got, target) {
				t.Errorf("%s, %s: %v", path, codec.Name(), err)
			}
		}
	}
}

func BenchmarkCopyInsert(b *testing.B) {
	base, target := testkit.Save(7000, 0), testkit.Save(7000, 1)
	var d []byte
	for b.Loop() {
		d, _ = delta.CopyInsert{}.Diff(base, target)
	}
	b.ReportMetric(float64(len(d)), "delta-bytes")
}

func TestResemblesTellsAnEditFromAStranger(t *testing.T) {
	base, other := make([]byte, 200_000), make([]byte, 200_000)
	dice := rand.NewChaCha8([32]byte{1})
	for _, data := range [][]byte{base, other} {
		_, err := dice.Read(data)
		testkit.Must(t, err)
	}
	if delta.Resembles(base, other) {
		t.Error("noise resembles other noise")
	}
	copy(other[7:], base[100_000:130_000])
	if !delta.Resembles(base, other) {
		t.Error("a file does not resemble the one that 15% of it came from")
	}
}
