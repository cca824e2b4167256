package format_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

type gvasCase struct {
	ue5        int
	properties []byte
	want       string
}

const gvasLeapDay = int64(638447616000000001) // 2024-02-29T00:00 and a tick

func gvasEarlyCases() []gvasCase {
	hp := gvasBytes(gvasProperty("hp", "Int", nil, 5), "None")
	plain := gvasBytes(0, byte(0), "ns", "key", "Hi {n}")
	return []gvasCase{
		{0, gvasProperty("v", "UInt64", nil, ^uint64(0)), `{v: 18446744073709551615}`},
		{0, gvasProperty("v", "Int8", nil, int8(-3)), `{v: -3}`},
		{0, gvasProperty("v", "Bool", []byte{1}), `{v: true}`},
		{0, gvasProperty("v", "Byte", gvasBytes("None"), byte(200)), `{v: 200}`},
		{0, gvasProperty("v", "Byte", gvasBytes("E"), "E::A"), `{v: "E::A"}`},
		{0, gvasProperty("v", "Str", nil, []rune("é😀")), `{v: "é😀"}`},
		{0, gvasProperty("v", "Name", nil, "caf\xe9"), `{v: "café"}`},
		{0, gvasProperty("Hp_2_0123456789ABCDEF0123456789ABCDEF", "Float", nil, float32(0.1)), `{Hp: 0.1}`},
		{0, gvasBytes("v", "IntProperty", 4, 2, byte(1), gvasNoGUID, 7), `{v#2: 7}`},
		{0, gvasProperty("v", "Text", nil, 2, byte(255), 1, "as typed"), `{v: "as typed"}`},
		{0, gvasProperty("v", "Text", nil, 0, byte(255)), `{v: ""}`},
		{0, gvasProperty("v", "Text", nil, 0, byte(3), plain, 1, "n", byte(0), 4), `{v: {format: "Hi {n}", arguments: {n: 4}}}`},
		{1009, gvasProperty("v", "Text", nil, 0, byte(2), plain, 1, byte(4), plain), `{v: {format: "Hi {n}", arguments: ["Hi {n}"]}}`},
		{0, gvasProperty("v", "Text", nil, 0, byte(4), byte(3), 1.5, 1, 0, 1, make([]byte, 17), "en"), `{v: {number: 1.5, culture: "en"}}`},
		{0, gvasProperty("v", "Text", nil, 0, byte(11), "T", "k"), `{v: {table: "T", key: "k"}}`},
		{0, gvasProperty("v", "SoftObject", nil, "/Game/A.A", "Sub"), `{v: "/Game/A.A:Sub"}`},
		{1009, gvasStruct("v", "SoftObjectPath", "/Game/A", "A", 0), `{v: "/Game/A.A"}`},
		{0, gvasProperty("v", "MulticastInlineDelegate", nil, 1, "o", "f"), `{v: [{object: "o", function: "f"}]}`},
		{0, gvasProperty("v", "FieldPath", nil, 1, "a", "o"), `{v: {path: ["a"], owner: "o"}}`},
		{1009, gvasProperty("v", "Optional", gvasBytes("IntProperty"), 1, 4), `{v: 4}`},
		{0, gvasStruct("v", "Vector", []float64{1, 2, 3}), `{v: (1, 2, 3)}`},
		{0, gvasStruct("v", "Rotator", []float32{1, 2, 3}), `{v: (3, 1, 2)}`},
		{0, gvasStruct("v", "Color", []byte{1, 2, 3, 4}), `{v: (3, 2, 1, 4)}`},
		{0, gvasStruct("v", "Color", hp), `{v: {hp: 5}}`},
		{0, gvasStruct("v", "Guid", 1, 2, 3, 255), `{v: "000000010000000200000003000000FF"}`},
		{0, gvasStruct("v", "Timespan", int64(-15_000_000)), `{v: "-00:00:01.5"}`},
		{0, gvasStruct("v", "Box", []float32{1, 2, 3, 4, 5, 6}, true), `{v: {min: (1, 2, 3), max: (4, 5, 6), valid: true}}`},
		{0, gvasStruct("v", "GameplayTagContainer", 2, "a.b", "c"), `{v: ["a.b", "c"]}`},
		{0, gvasProperty("v", "Array", gvasBytes("ByteProperty"), 2, []byte{1, 2}), `{v: <2 B> 01 02}`},
		{0, gvasProperty("v", "Array", gvasBytes("ByteProperty"), 1, "E::A"), `{v: ["E::A"]}`},
		{0, gvasProperty("v", "Array", gvasBytes("StructProperty"), 2, gvasStruct("v", "IntPoint", 1, 2, 3, 4)), `{v: [(1, 2), (3, 4)]}`},
		{0, gvasProperty("v", "Set", gvasBytes("IntProperty"), 1, 8, 1, 9), `{v: {$removed: [8], $added: [9]}}`},
		{0, gvasProperty("v", "Set", gvasBytes("StructProperty"), 0, 1, 0, 0, 0, 1), `{v: ["00000000000000000000000000000001"]}`},
		{0, gvasMap("Byte", "Bool", 2, byte(1), true, byte(2), false), `{v: {1: true, 2: false}}`},
		{0, gvasMap("Struct", "Struct", 1, 0, 0, 0, 1, hp), `{v: {00000000000000000000000000000001: {hp: 5}}}`},
		{0, gvasMap("Struct", "Struct", 1, hp, gvasLeapDay), `{v: {5: "2024-02-29T00:00:00.0000001"}}`},
		{0, gvasMap("Struct", "Int", 1, 1, 2, 3, 4), `{v: {"(1, 2, 3)": 4}}`},
		{1009, gvasMap("Name", "Struct", 1, "a", []float64{1, 2, 3}), `{v: {a: (1, 2, 3)}}`},
		{0, gvasMap("Int", "Struct", 1, 1, byte(9)), `{v: <13 B> 00 00 00 00 01 00 00 00 01 00 00 00 09}`},
		{0, gvasProperty("v", "Array", gvasBytes("IntProperty"), 1<<30), `{v: <4 B> 00 00 00 40}`},
		{0, gvasBytes(gvasProperty("v", "Novel", nil, byte(1)), gvasProperty("w", "Int", nil, 2)), `{v: <1 B> 01, w: 2}`},
	}
}

func gvasCompleteCases() []gvasCase {
	integer, none, native := gvasTypeName("IntProperty"), []byte{0}, []byte{0x08}
	enum := gvasTypeName("EnumProperty", gvasTypeName("E", gvasTypeName("/Script/Game")), gvasTypeName("ByteProperty"))
	hp := gvasBytes(gvasComplete("hp", integer, none, 5), "None")
	return []gvasCase{
		{1011, gvasBytes("v", "IntProperty", 4, 0, byte(0), byte(0), 7), `{v: 7}`},
		{1012, gvasComplete("v", gvasTypeName("BoolProperty"), []byte{0x10}), `{v: true}`},
		{1012, gvasComplete("v", gvasTypeName("BoolProperty"), none), `{v: false}`},
		{1012, gvasComplete("v", integer, gvasBytes(byte(0x07), 3, gvasNoGUID, byte(2), byte(1), 0), 7), `{v#3: 7}`},
		{1012, gvasComplete("v", enum, none, "E::A"), `{v: "E::A"}`},
		{1012, gvasComplete("v", gvasTypeName("ArrayProperty", gvasStructType("Item")), none, 2, hp, hp), `{v: [{hp: 5}, {hp: 5}]}`},
		{1012, gvasComplete("v", gvasTypeName("MapProperty", enum, gvasStructType("Vector2D")), native, 0, 1, "E::A", 1.5, 2.0), `{v: {"E::A": (1.5, 2)}}`},
		{1013, gvasComplete("v", gvasTypeName("OptionalProperty", integer), none, 0), `{v: null}`},
		{1013, gvasComplete("v", gvasStructType("InstancedStruct"), native, "/Script/Game.Item", len(hp), hp), `{v: {$type: "/Script/Game.Item", hp: 5}}`},
		{1017, gvasComplete("v", gvasTypeName("Utf8StrProperty"), none, 2, []byte("é")), `{v: "é"}`},
	}
}

// gvasProperties is the tree without $header and $class.
func gvasProperties(t *testing.T, doc format.Document) string {
	t.Helper()
	if doc.Format != "gvas" || doc.Tree == nil {
		t.Fatalf("it opens as %+v", doc.Verdict)
	}
	return (&tree.Node{Kind: tree.Object, Children: doc.Tree.Children[2:]}).Summary(1 << 20)
}

func TestGVASProperties(t *testing.T) {
	for _, c := range slices.Concat(gvasEarlyCases(), gvasCompleteCases()) {
		doc := openChecked(t, gvasFile(c.ue5, c.properties))
		if got := gvasProperties(t, doc); got != c.want || doc.Proof != format.Whole {
			t.Errorf("got %s with proof %d, want %s", got, doc.Proof, c.want)
		}
	}
}

func TestGVASFirstVersion(t *testing.T) {
	data := gvasBytes([]byte("GVAS"), 1, 498, []uint16{4, 11, 2}, 7, "main", "Save_C", "v", "IntProperty", 4, 0, 5, "None", 0)
	want := `{$header: {saveVersion: 1, packageVersion: 498, engine: "4.11.2", changelist: 7, branch: "main"}, $class: "Save_C", v: 5}`
	if got := summary(t, data); got != want {
		t.Errorf("got %s", got)
	}
}

func TestGVASCutIsNeverWhole(t *testing.T) {
	for _, c := range slices.Concat(gvasEarlyCases()[:6], gvasCompleteCases()) {
		data := gvasFile(c.ue5, c.properties, c.properties)
		firstTag := len(gvasHeader(c.ue5))
		for n := range len(data) {
			proof := openChecked(t, data[:n]).Proof
			sure := n > 4 && n <= firstTag || n > firstTag+len(c.properties) && n < len(data)-4
			if proof == format.Whole || sure && proof != format.Broken {
				t.Fatalf("%s cut to %d of %d bytes has proof %d", c.want, n, len(data), proof)
			}
		}
	}
}

func TestGVASOfAGamesOwnIsNoDamage(t *testing.T) {
	whole := gvasFile(0, gvasProperty("v", "Int", nil, 1))
	for want, data := range map[string][]byte{
		`{v: 1, $trailing: <6 B> 00 00 00 00 ab cd}`: gvasBytes(whole, []byte{0xab, 0xcd}),
		`{v: 1}`:                           whole[:len(whole)-4],
		`{$body: <6 B> ff ff ff 7f 01 02}`: gvasBytes(gvasHeader(0), 1<<31-1, []byte{1, 2}),
	} {
		doc := openChecked(t, data)
		if got := gvasProperties(t, doc); got != want || doc.Proof != format.Opaque {
			t.Errorf("got %s with proof %d, want %s", got, doc.Proof, want)
		}
	}
	for seed := range uint64(200) {
		for _, start := range [][]byte{gvasHeader(0), []byte("GVAS\x02\x00\x00\x00"), []byte("GVAS is a format")} {
			if v := format.Check(gvasBytes(start, testkit.Noise(seed, 64)), layer.Options{}); v.Proof == format.Broken {
				t.Fatalf("noise %d after %q: %s", seed, start, v.Cause)
			}
		}
	}
}

// Retrying at every level would not finish: each map fits only a late reading.
func TestGVASDeepMapsAreNotRetried(t *testing.T) {
	inner := gvasProperty("hp", "Int", nil, 5)
	for range 2 * tree.MaxDepth {
		inner = gvasMap("Struct", "Struct", 1, inner, "None", []byte{1, 2, 3, 4})
	}
	if doc := openChecked(t, gvasFile(0, inner)); doc.Proof != format.Whole || doc.Tree.Child("v").Kind != tree.Object {
		t.Errorf("it opens as %+v", doc.Verdict)
	}
}

func TestGVASCorpus(t *testing.T) {
	known := map[string][]string{
		"Slot1.sav": {`$class: "/Script/UE4SaveFile.TestSaveGame", u8_test: 129, i8_test: -123`,
			`ulong_test: 18446744073709551614, long_test: -9223372036854775807`, `str_property: "Hello world"`},
		"Options.sav":     {`Slider1: 0.16610672, Slider2: 0.28251615`},
		"SaveSlot_03.sav": {`LastSaveTime: "2023-04-02T23:49:24.414"`, `"codex.Rumiko": {AsFloat: 1, AsString: ""}`},
		"vector2d.sav":    {`CameraAngle: (30.574748247861862, 60.42525175213814)}, HighScore: 2649`},
	}
	objectEnds := map[string]int{"ue5.4-input-settings.sav": 1854} // These files have more data after that byte.
	for _, path := range slices.Concat(testkit.Corpus(t, "gvas/*"), testkit.Corpus(t, "pairs/gvas-small/*")) {
		data := testkit.Read(t, path)
		got := summary(t, data)
		for _, want := range known[filepath.Base(path)] {
			if !strings.Contains(got, want) {
				t.Errorf("%s lacks %s", path, want)
			}
		}
		// Only the object's own end proves a file whole. Nothing says how long the data after it should be.
		if end, has := objectEnds[filepath.Base(path)]; has {
			v := format.Check(data, layer.Options{})
			if v.Proof != format.Opaque || v.Format != "gvas" || v.Cause != "" || !strings.Contains(got, "$trailing") {
				t.Errorf("%s has data after its properties, and opens as %+v", path, v)
			}
			data = data[:end]
		}
		if v := format.Check(data, layer.Options{}); v.Proof != format.Whole || v.Format != "gvas" {
			t.Errorf("%s: %+v", path, v)
		}
		for n := len(data) - 1; n >= 0; n -= 1 + len(data)/3000 {
			if format.Check(data[:n], layer.Options{}).Proof == format.Whole {
				t.Errorf("%s is whole at %d bytes", path, n)
			}
		}
	}
}

func FuzzGVAS(f *testing.F) {
	for _, c := range slices.Concat(gvasEarlyCases(), gvasCompleteCases()) {
		f.Add(gvasFile(c.ue5, c.properties))
	}
	f.Fuzz(func(t *testing.T, data []byte) { openChecked(t, data) })
}
