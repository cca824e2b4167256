package cborfmt_test

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"pgregory.net/rapid"

	"savescope/engine/format"
	"savescope/engine/format/cborfmt"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/format/msgpackfmt"
	"savescope/engine/internal/testkit"
	"savescope/engine/pipeline"
	"savescope/engine/tree"
)

func TestCBORFromPython(t *testing.T) {
	data := testkit.Read(t, "../internal/packed/testdata/cbor2.cbor")
	want := formattest.PackedSave +
		`00000Z", more: [1180591620717411303424, -1180591620717411303424, [5], {$tag: 999, value: "a"}]}`
	formattest.Want(t, data, "cbor", format.Whole, want)
	formattest.WantCuts(t, data, 32, format.Unparsed)
	formattest.Want(t, append(data, "sum"...), "cbor", format.Unparsed,
		want[:len(want)-1]+", $trailing: <3 B> 73 75 6d}")
}

func TestCBORFromThePipeline(t *testing.T) {
	save := &pipeline.Container{SceneName: "Cave", PlaytimeSeconds: 1.5}
	save.Variables.SetInt("gold", math.MaxInt64)
	data, err := pipeline.Marshal(save, pipeline.Binary)
	testkit.Must(t, err)
	root := formattest.Want(t, data, "cbor", format.Whole, "").Tree
	got := root.Child("variables").Summary(99) + root.Child("playtimeSeconds").Text
	if got != "{gold: 9223372036854775807}1.5" {
		t.Errorf("it holds %s", got)
	}
	formattest.WantCuts(t, data, 3, format.Broken)
}

func TestCBORItems(t *testing.T) {
	for _, c := range []struct {
		hex   string
		proof format.Proof
		want  string
	}{
		{"bf 6161 9f 01 02 ff 6162 7f 6178 6179 ff ff", format.Whole, `{a: [1, 2], b: "xy"}`},
		{"5f 4101 4102 ff", format.Whole, "<2 B> 01 02"},
		{"85 f93e00 f9fc00 f97e00 fa3dcccccd f7", format.Whole, "[1.5, -Infinity, NaN, 0.1, null]"},
		{"82 3bffffffffffffffff c1 1a00010000", format.Whole, "[-18446744073709551616, 65536]"},
		{"83 61ff f0 c2 01", format.Whole, "[<1 B> ff, <1 B> f0, {$tag: 2, value: 1}]"},
		{"a2 6161 01 6162 82 02 19", format.Broken, "{a: 1, b: [2]}"},
		{"9b ffffffffffffffff 01", format.Broken, "[1]"},
		{"81 7b ffffffffffffffff", format.Broken, "[]"},
		{"82 01 1c", format.Unparsed, "[1]"},
		{"82 01 ff", format.Unparsed, "[1]"},
		{"7f 4101 ff", format.Unparsed, ""},
		{"01 0000", format.Unparsed, "[1, <2 B> 00 00]"},
		{strings.Repeat("81", 1e5), format.Opaque, ""},
		{strings.Repeat("c6", 1e5), format.Opaque, ""},
	} {
		formattest.Want(t, formattest.Hex(t, "d9d9f7"+c.hex), "cbor", c.proof, c.want)
	}
}

func TestCBORKeysInsideKeysStayShort(t *testing.T) {
	data := formattest.Hex(t, "d9d9f7"+strings.Repeat("a1", 20)+"6122"+strings.Repeat("00", 20))
	if key := formattest.Want(t, data, "cbor", format.Whole, "").Tree.Children[0].Key; len(key) > 1024 {
		t.Errorf("the key is %d bytes", len(key))
	}
}

func TestCBORAgreesWithTheLibrary(t *testing.T) {
	mode, err := cbor.EncOptions{Sort: cbor.SortCanonical}.EncMode()
	testkit.Must(t, err)
	testkit.Check(t, func(r *rapid.T) {
		value, want := formattest.PackedValue(r, 0)
		data, err := mode.Marshal(value)
		testkit.Must(t, err)
		formattest.Want(t, data, "cbor", format.Whole, want)
	})
}

func FuzzCBOR(f *testing.F) {
	f.Add(testkit.Read(f, "../internal/packed/testdata/cbor2.cbor"))
	f.Add(formattest.Hex(f, "bf 6161 9f f93e00 ff 6162 7f 6178 ff ff"))
	mode, err := cbor.DecOptions{
		MaxNestedLevels: 2 * tree.MaxDepth, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32,
	}.DecMode()
	testkit.Must(f, err)
	f.Fuzz(func(t *testing.T, data []byte) {
		formattest.OpenAndChange(t, data)
		signed := append([]byte("\xd9\xd9\xf7"), data...)
		doc, err := formattest.Open(t, signed), mode.Wellformed(signed)
		if doc.Format == "cbor" && bytes.Equal(doc.Payload, signed) && doc.Proof != format.Opaque &&
			(doc.Proof == format.Whole) != (err == nil) {
			t.Errorf("the proof is %d (%s), and the library says %v", doc.Proof, doc.Cause, err)
		}
	})
}

func TestSpansAreTheBytesOfTheValues(t *testing.T) {
	save := formattest.Hex(t,
		"d9d9f7 a6 6161 190100 6162 82 f5 6178 6163 c1 1a00010000 6164 c2 4101 6165 d903e7 f6 6166 f93e00")
	formattest.WantSpans(t, cborfmt.Reader(msgpackfmt.Grammar()), save, map[string]string{
		"a": "\x19\x01\x00", "b[0]": "\xf5", "b[1]": "\x61x", "c": "\x1a\x00\x01\x00\x00", "d": "\xc2\x41\x01",
		"e.$tag": "\xd9\x03\xe7", "e.value": "\xf6", "f": "\xf9\x3e\x00",
	})
}
