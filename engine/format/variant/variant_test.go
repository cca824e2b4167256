package variant_test

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/format/variant"
	"savescope/engine/internal/testkit"
)

func TestVariantWrittenByGodot3(t *testing.T) {
	formattest.WantTree(t, testkit.Read(t, "testdata/variant3.save"), "godot", format.Opaque,
		"{nil: null, "+formattest.VariantAll+"}")
	formattest.WantTree(t, testkit.Read(t, "testdata/variant3-several.save"), "godot", format.Opaque,
		`[3, "Ada", {hp: Infinity}, {$type: "RID"}, {$type: "EncodedObjectAsID", $id: 1290}]`)
}

func TestVariantOfGodot4(t *testing.T) {
	w, s := formattest.VariantWords, formattest.VariantText
	for want, parts := range map[string][][]byte{
		`(1, -2)`:                          {w(6, 1, 0xFFFFFFFE)},
		`{position: (1, 2), size: (3, 4)}`: {formattest.VariantFloats(7, 1, 2, 3, 4)},
		`{position: (5, 6), size: (7, 8)}`: {w(8, 5, 6, 7, 8)},
		`(0.1, 2, 3)`:                      {formattest.VariantFloats(9|1<<16, 0.1, 2, 3)},
		`(1, 2, 3)`:                        {w(10, 1, 2, 3)},
		`(1, 2, 3, 4)`:                     {w(13, 1, 2, 3, 4)},
		`(0.1, 0, 0, 1)`:                   {formattest.VariantFloats(20, 0.1, 0, 0, 1)},
		`123456792`:                        {formattest.VariantFloats(3, 123456792)},
		`"idle"`:                           {w(21), s("idle")},
		`"a/b"`:                            {w(22, 2|1<<31, 0, 0), s("a"), s("b")},
		`[{$type: "RID", $id: 9}, null]`:   {w(28, 2, 23, 9, 0, 24|1<<16, 0, 0)},
		`[{$type: "Callable"}]`:            {w(28, 1, 25)},
		`{$type: "Signal", name: "died", $id: 5}`: {w(26), s("died"), w(5, 0)},
		`[7]`: {w(28|1<<16, 2, 1, 2, 7)},
		`[{$type: "Resource", hp: 3}]`: {
			w(28 | 3<<16), s("res://item.gd"), w(1, 24), s("Resource"), w(1), s("hp"), w(2, 3),
		},
		`{k: null}`:      {w(27|1<<16|2<<18, 4), s("Node"), w(1, 4), s("k"), w(0)},
		`<1 B> 09`:       {w(29, 1, 9)},
		`[4294967297]`:   {w(31, 1, 1, 1)},
		`[0.1]`:          {w(33, 1), formattest.VariantFloats(1<<16, 0.1)[4:]},
		`["ab"]`:         {w(34, 1), s("ab\x00")},
		`[(0.1, 2)]`:     {w(35|1<<16, 1), formattest.VariantFloats(1<<16, 0.1, 2)[4:]},
		`[(1, 2, 3, 4)]`: {w(38), formattest.VariantFloats(1, 1, 2, 3, 4)},
		`[{x: (1, 2), y: (3, 4), origin: (5, 6)}]`: {w(28, 1), formattest.VariantFloats(11, 1, 2, 3, 4, 5, 6)},
	} {
		formattest.WantTree(t, formattest.VariantStored(parts...), "godot", format.Opaque, want)
	}
}

func TestVariantCutIsBrokenOnceItIsConvincing(t *testing.T) {
	whole := testkit.Read(t, "testdata/variant3.save")
	const firstKeyEnds = 24
	for n := range len(whole) {
		doc := formattest.Open(t, whole[:n])
		if doc.Proof == format.Whole || n >= firstKeyEnds && doc.Proof != format.Broken {
			t.Fatalf("cut at %d: %+v", n, doc.Verdict)
		}
	}
	formattest.WantTree(t, whole[:62], "godot", format.Broken, "{nil: null, yes: true}")
	if doc := formattest.Open(t, slices.Concat(whole, whole[:100])); doc.Proof != format.Broken {
		t.Errorf("a cut second value: %+v", doc.Verdict)
	}
}

func TestVariantIsNotDamagedByAGuess(t *testing.T) {
	save := formattest.VariantStored(formattest.VariantWords(27, 1, 4), formattest.VariantText("hp"),
		formattest.VariantWords(2, 5))
	formattest.WantTree(t, slices.Concat(save, formattest.VariantWords(400, 4, 90)), "godot", format.Opaque,
		"{godot: {hp: 5}, trailing: <12 B> 90 01 00 00 04 00 00 00 5a 00 00 00}")
	formattest.WantTree(t, formattest.VariantStored(formattest.VariantWords(27, 2, 4), formattest.VariantText("hp"),
		formattest.VariantWords(2, 5, 39, 0)), "godot", format.Opaque, "{hp: 5}")
	for _, other := range [][]byte{
		formattest.VariantWords(1000, 19, 50, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
		formattest.VariantWords(1000, 20, 996, 1, 2, 3),
		formattest.VariantWords(1000, 18, 1<<30, 1, 1),
		make([]byte, 64),
	} {
		if doc := formattest.Open(t, other); doc.Format == "godot" {
			t.Errorf("% x is %+v", other, doc.Verdict)
		}
	}
}

func TestVariantTooDeep(t *testing.T) {
	doc := formattest.Open(t, formattest.VariantStored(bytes.Repeat(formattest.VariantWords(28, 1), 5000),
		formattest.VariantWords(0)))
	if doc.Proof != format.Opaque || !strings.Contains(doc.Cause, "nested") {
		t.Errorf("%+v", doc.Verdict)
	}
}

func TestVariantCorpus(t *testing.T) {
	for _, path := range testkit.Corpus(t, "pairs/godot-store-var/*") {
		doc := formattest.Open(t, testkit.Read(t, path))
		if doc.Format != "godot" || doc.Cause != "" || doc.Tree.Child("1").Child("unlocked").Text != "true" {
			t.Errorf("%s: %+v", path, doc.Verdict)
		}
	}
}

func FuzzVariant(f *testing.F) {
	f.Add(testkit.Read(f, "testdata/variant3.save"))
	f.Add(testkit.Read(f, "testdata/variant3-several.save"))
	f.Add(formattest.VariantStored(formattest.VariantWords(27|1<<16, 4, 1, 4), formattest.VariantText("key"),
		formattest.VariantWords(28|1<<16, 2, 1, 2, 7)))
	f.Fuzz(func(t *testing.T, data []byte) { formattest.OpenAndChange(t, data) })
}

func TestSpansAreTheBytesOfTheValues(t *testing.T) {
	words := func(words ...uint32) string { return string(formattest.VariantWords(words...)) }
	float := func(v float32) string { return words(math.Float32bits(v)) }
	formattest.WantSpans(t, variant.Read, testkit.Read(t, "testdata/variant3.save"), map[string]string{
		"nil": words(0), "yes": words(1), "int": words(1<<32 - 7), "id": words(1, 1<<21), "v2.y": float(-2),
		"basis.x.y": float(2), "map.1": words(3) + "one\x00", "bytes": words(3) + "\x01\x02\xff\x00",
		"ints[1]": words(1<<32 - 2), "names[0]": words(2) + "a\x00\x00\x00",
	})
}
