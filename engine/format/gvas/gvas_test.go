package gvas_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/gvas"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

type testCase struct {
	ue5        int
	properties []byte
	want       string
}

const leapDay = int64(638447616000000001) // 2024-02-29T00:00 and a tick

func earlyCases() []testCase {
	hp := formattest.GVASBytes(formattest.GVASProperty("hp", "Int", nil, 5), "None")
	plain := formattest.GVASBytes(0, byte(0), "ns", "key", "Hi {n}")
	return []testCase{
		{0, formattest.GVASProperty("v", "UInt64", nil, ^uint64(0)), `{v: 18446744073709551615}`},
		{0, formattest.GVASProperty("v", "Int8", nil, int8(-3)), `{v: -3}`},
		{0, formattest.GVASProperty("v", "Bool", []byte{1}), `{v: true}`},
		{0, formattest.GVASProperty("v", "Byte", formattest.GVASBytes("None"), byte(200)), `{v: 200}`},
		{0, formattest.GVASProperty("v", "Byte", formattest.GVASBytes("E"), "E::A"), `{v: "E::A"}`},
		{0, formattest.GVASProperty("v", "Str", nil, []rune("é😀")), `{v: "é😀"}`},
		{0, formattest.GVASProperty("v", "Name", nil, "caf\xe9"), `{v: "café"}`},
		{0, formattest.GVASProperty("Hp_2_0123456789ABCDEF0123456789ABCDEF", "Float", nil, float32(0.1)), `{Hp: 0.1}`},
		{0, formattest.GVASBytes("v", "IntProperty", 4, 2, byte(1), formattest.GVASNoGUID, 7), `{v#2: 7}`},
		{0, formattest.GVASProperty("v", "Text", nil, 2, byte(255), 1, "as typed"), `{v: "as typed"}`},
		{0, formattest.GVASProperty("v", "Text", nil, 0, byte(255)), `{v: ""}`},
		{
			0, formattest.GVASProperty("v", "Text", nil, 0, byte(3), plain, 1, "n", byte(0), 4),
			`{v: {format: "Hi {n}", arguments: {n: 4}}}`,
		},
		{
			1009, formattest.GVASProperty("v", "Text", nil, 0, byte(2), plain, 1, byte(4), plain),
			`{v: {format: "Hi {n}", arguments: ["Hi {n}"]}}`,
		},
		{
			0, formattest.GVASProperty("v", "Text", nil, 0, byte(4), byte(3), 1.5, 1, 0, 1, make([]byte, 17), "en"),
			`{v: {number: 1.5, culture: "en"}}`,
		},
		{0, formattest.GVASProperty("v", "Text", nil, 0, byte(11), "T", "k"), `{v: {table: "T", key: "k"}}`},
		{0, formattest.GVASProperty("v", "SoftObject", nil, "/Game/A.A", "Sub"), `{v: "/Game/A.A:Sub"}`},
		{1009, structProperty("v", "SoftObjectPath", "/Game/A", "A", 0), `{v: "/Game/A.A"}`},
		{
			0, formattest.GVASProperty("v", "MulticastInlineDelegate", nil, 1, "o", "f"),
			`{v: [{object: "o", function: "f"}]}`,
		},
		{0, formattest.GVASProperty("v", "FieldPath", nil, 1, "a", "o"), `{v: {path: ["a"], owner: "o"}}`},
		{1009, formattest.GVASProperty("v", "Optional", formattest.GVASBytes("IntProperty"), 1, 4), `{v: 4}`},
		{0, structProperty("v", "Vector", []float64{1, 2, 3}), `{v: (1, 2, 3)}`},
		{0, structProperty("v", "Rotator", []float32{1, 2, 3}), `{v: (3, 1, 2)}`},
		{0, structProperty("v", "Color", []byte{1, 2, 3, 4}), `{v: (3, 2, 1, 4)}`},
		{0, structProperty("v", "Color", hp), `{v: {hp: 5}}`},
		{0, structProperty("v", "Guid", 1, 2, 3, 255), `{v: "000000010000000200000003000000FF"}`},
		{0, structProperty("v", "Timespan", int64(-15_000_000)), `{v: "-00:00:01.5"}`},
		{
			0, structProperty("v", "Box", []float32{1, 2, 3, 4, 5, 6}, true),
			`{v: {min: (1, 2, 3), max: (4, 5, 6), valid: true}}`,
		},
		{0, structProperty("v", "GameplayTagContainer", 2, "a.b", "c"), `{v: ["a.b", "c"]}`},
		{
			0, formattest.GVASProperty("v", "Array", formattest.GVASBytes("ByteProperty"), 2, []byte{1, 2}),
			`{v: <2 B> 01 02}`,
		},
		{0, formattest.GVASProperty("v", "Array", formattest.GVASBytes("ByteProperty"), 1, "E::A"), `{v: ["E::A"]}`},
		{
			0, formattest.GVASProperty("v", "Array", formattest.GVASBytes("StructProperty"), 2,
				structProperty("v", "IntPoint", 1, 2, 3, 4)), `{v: [(1, 2), (3, 4)]}`,
		},
		{
			0, formattest.GVASProperty("v", "Set", formattest.GVASBytes("IntProperty"), 1, 8, 1, 9),
			`{v: {$removed: [8], $added: [9]}}`,
		},
		{
			0, formattest.GVASProperty("v", "Set", formattest.GVASBytes("StructProperty"), 0, 1, 0, 0, 0, 1),
			`{v: ["00000000000000000000000000000001"]}`,
		},
		{0, mapProperty("Byte", "Bool", 2, byte(1), true, byte(2), false), `{v: {1: true, 2: false}}`},
		{0, mapProperty("Struct", "Struct", 1, 0, 0, 0, 1, hp), `{v: {00000000000000000000000000000001: {hp: 5}}}`},
		{0, mapProperty("Struct", "Struct", 1, hp, leapDay), `{v: {5: "2024-02-29T00:00:00.0000001"}}`},
		{0, mapProperty("Struct", "Int", 1, 1, 2, 3, 4), `{v: {"(1, 2, 3)": 4}}`},
		{1009, mapProperty("Name", "Struct", 1, "a", []float64{1, 2, 3}), `{v: {a: (1, 2, 3)}}`},
		{0, mapProperty("Int", "Struct", 1, 1, byte(9)), `{v: <13 B> 00 00 00 00 01 00 00 00 01 00 00 00 09}`},
		{
			0, formattest.GVASProperty("v", "Array", formattest.GVASBytes("IntProperty"), 1<<30),
			`{v: <4 B> 00 00 00 40}`,
		},
		{
			0, formattest.GVASBytes(formattest.GVASProperty("v", "Novel", nil, byte(1)),
				formattest.GVASProperty("w", "Int", nil, 2)), `{v: <1 B> 01, w: 2}`,
		},
	}
}

func completeCases() []testCase {
	integer, none, native := typeName("IntProperty"), []byte{0}, []byte{0x08}
	enum := typeName("EnumProperty", typeName("E", typeName("/Script/Game")), typeName("ByteProperty"))
	hp := formattest.GVASBytes(completeProperty("hp", integer, none, 5), "None")
	return []testCase{
		{1011, formattest.GVASBytes("v", "IntProperty", 4, 0, byte(0), byte(0), 7), `{v: 7}`},
		{1012, completeProperty("v", typeName("BoolProperty"), []byte{0x10}), `{v: true}`},
		{1012, completeProperty("v", typeName("BoolProperty"), none), `{v: false}`},
		{
			1012, completeProperty("v", integer,
				formattest.GVASBytes(byte(0x07), 3, formattest.GVASNoGUID, byte(2), byte(1), 0), 7), `{v#3: 7}`,
		},
		{1012, completeProperty("v", enum, none, "E::A"), `{v: "E::A"}`},
		{
			1012, completeProperty("v", typeName("ArrayProperty", structType("Item")), none, 2, hp, hp),
			`{v: [{hp: 5}, {hp: 5}]}`,
		},
		{
			1012, completeProperty("v", typeName("MapProperty", enum, structType("Vector2D")), native, 0, 1, "E::A",
				1.5, 2.0), `{v: {"E::A": (1.5, 2)}}`,
		},
		{1013, completeProperty("v", typeName("OptionalProperty", integer), none, 0), `{v: null}`},
		{
			1013, completeProperty("v", structType("InstancedStruct"), native, "/Script/Game.Item", len(hp), hp),
			`{v: {$type: "/Script/Game.Item", hp: 5}}`,
		},
		{1017, completeProperty("v", typeName("Utf8StrProperty"), none, 2, []byte("é")), `{v: "é"}`},
	}
}

// properties is the tree without $header and $class.
func properties(t *testing.T, doc format.Document) string {
	t.Helper()
	if doc.Format != "gvas" || doc.Tree == nil {
		t.Fatalf("it opens as %+v", doc.Verdict)
	}
	return (&tree.Node{Kind: tree.Object, Children: doc.Tree.Children[2:]}).Summary(1 << 20)
}

func TestGVASProperties(t *testing.T) {
	for _, c := range slices.Concat(earlyCases(), completeCases()) {
		doc := formattest.Open(t, formattest.GVASFile(c.ue5, c.properties))
		if got := properties(t, doc); got != c.want || doc.Proof != format.Whole {
			t.Errorf("got %s with proof %d, want %s", got, doc.Proof, c.want)
		}
	}
}

func TestGVASFirstVersion(t *testing.T) {
	data := formattest.GVASBytes([]byte("GVAS"), 1, 498, []uint16{4, 11, 2}, 7, "main", "Save_C", "v",
		"IntProperty", 4, 0, 5, "None", 0)
	want := `{$header: {saveVersion: 1, packageVersion: 498, engine: "4.11.2", ` +
		`changelist: 7, branch: "main"}, $class: "Save_C", v: 5}`
	if got := formattest.Summary(t, data); got != want {
		t.Errorf("got %s", got)
	}
}

func TestGVASCutIsNeverWhole(t *testing.T) {
	for _, c := range slices.Concat(earlyCases()[:6], completeCases()) {
		data := formattest.GVASFile(c.ue5, c.properties, c.properties)
		firstTag := len(formattest.GVASHeader(c.ue5))
		for n := range len(data) {
			proof := formattest.Open(t, data[:n]).Proof
			sure := n > 4 && n <= firstTag || n > firstTag+len(c.properties) && n < len(data)-4
			if proof == format.Whole || sure && proof != format.Broken {
				t.Fatalf("%s cut to %d of %d bytes has proof %d", c.want, n, len(data), proof)
			}
		}
	}
}

func TestGVASOfAGamesOwnIsNoDamage(t *testing.T) {
	whole := formattest.GVASFile(0, formattest.GVASProperty("v", "Int", nil, 1))
	for want, data := range map[string][]byte{
		`{v: 1, $trailing: <6 B> 00 00 00 00 ab cd}`: formattest.GVASBytes(whole, []byte{0xab, 0xcd}),
		`{v: 1}`:                           whole[:len(whole)-4],
		`{$body: <6 B> ff ff ff 7f 01 02}`: formattest.GVASBytes(formattest.GVASHeader(0), 1<<31-1, []byte{1, 2}),
	} {
		doc := formattest.Open(t, data)
		if got := properties(t, doc); got != want || doc.Proof != format.Opaque {
			t.Errorf("got %s with proof %d, want %s", got, doc.Proof, want)
		}
	}
	for seed := range uint64(200) {
		for _, start := range [][]byte{
			formattest.GVASHeader(0), []byte("GVAS\x02\x00\x00\x00"), []byte("GVAS is a format"),
		} {
			v := format.Check(formattest.GVASBytes(start, testkit.Noise(seed, 64)), layer.Options{})
			if v.Proof == format.Broken {
				t.Fatalf("noise %d after %q: %s", seed, start, v.Cause)
			}
		}
	}
}

// Retrying at every level would not finish: each map fits only a late reading.
func TestGVASDeepMapsAreNotRetried(t *testing.T) {
	inner := formattest.GVASProperty("hp", "Int", nil, 5)
	for range 2 * tree.MaxDepth {
		inner = mapProperty("Struct", "Struct", 1, inner, "None", []byte{1, 2, 3, 4})
	}
	doc := formattest.Open(t, formattest.GVASFile(0, inner))
	if doc.Proof != format.Whole || doc.Tree.Child("v").Kind != tree.Object {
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
		got := formattest.Summary(t, data)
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
	for _, c := range slices.Concat(earlyCases(), completeCases()) {
		f.Add(formattest.GVASFile(c.ue5, c.properties))
	}
	f.Fuzz(func(t *testing.T, data []byte) { formattest.OpenAndChange(t, data) })
}

func TestSpansAreTheBytesOfTheValues(t *testing.T) {
	stored := func(parts ...any) string { return string(formattest.GVASBytes(parts...)) }
	save := formattest.GVASFile(0,
		property("n", "Int", nil, 70000), property("f", "Double", nil, 1.5), property("yes", "Bool", []byte{1}),
		property("s", "Str", nil, "Ada"), property("list", "Array", formattest.GVASBytes("IntProperty"), 2, 8, 9),
		structProperty("turn", "Rotator", []float32{1, 2, 3}), mapProperty("Name", "Byte", 1, "k", byte(200)))
	formattest.WantSpans(t, gvas.Read, save, map[string]string{
		"n": stored(70000), "f": stored(1.5), "yes": "\x01", "s": stored("Ada"), "list[1]": stored(9),
		"turn.x": stored(float32(3)), "v.k": "\xc8", "$class": stored("/Script/Game.Save"),
		"$header.packageVersion": stored(522), "$header.engine": stored([]uint16{4, 1, 2}),
	})
}
