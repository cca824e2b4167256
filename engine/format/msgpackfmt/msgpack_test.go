package msgpackfmt_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/vmihailenco/msgpack/v5"
	"pgregory.net/rapid"

	"savescope/engine/format"
	"savescope/engine/format/cborfmt"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/format/msgpackfmt"
	"savescope/engine/internal/testkit"
)

func TestMessagePackFromPython(t *testing.T) {
	data := testkit.Read(t, "../internal/packed/testdata/msgpack-python.msgpack")
	formattest.Want(t, data, "msgpack", format.Whole, formattest.PackedSave+`Z", more: {$ext: 5, data: <2 B> 61 62}}`)
	formattest.WantCuts(t, data, 32, format.Unparsed)
	formattest.Want(t, append(data, 0, 0), "msgpack", format.Unparsed, "")
}

func TestMessagePackValues(t *testing.T) {
	const keys = "84 a26870 01 a26d70 02 a27870 03 a178"
	for _, c := range []struct {
		hex   string
		proof format.Proof
		want  string
	}{
		{"93 64 a3426f62 ca3dcccccd", format.Whole, `[100, "Bob", 0.1]`},
		{
			"92 d6ff00000001 c70cff 00000000 ffffffffffffffff", format.Whole,
			`["1970-01-01T00:00:01Z", "1969-12-31T23:59:59Z"]`,
		},
		{keys + "a1ff", format.Whole, "{hp: 1, mp: 2, xp: 3, x: <1 B> ff}"},
		{keys + "db ffffffff", format.Unparsed, "{hp: 1, mp: 2, xp: 3}"},
		{keys + "dd 7fffffff 01", format.Unparsed, "{hp: 1, mp: 2, xp: 3, x: [1]}"},
		{keys + "c1", format.Unparsed, "{hp: 1, mp: 2, xp: 3}"},
		{keys + strings.Repeat("91", 1e5), format.Opaque, ""},
	} {
		formattest.Want(t, formattest.Hex(t, c.hex), "msgpack", c.proof, c.want)
	}
}

func TestMessagePackOrCBOR(t *testing.T) {
	// Each is well formed in both: the other reading has stranger keys.
	for _, c := range []struct{ hex, name, want string }{
		{"81 a1 41 cd 41 02", "msgpack", "{A: 16642}"},
		{"82 62 4869 01", "cbor", `["Hi", 1]`},
	} {
		data := formattest.Hex(t, c.hex)
		testkit.Must(t, cbor.Wellformed(data))
		reader := bytes.NewReader(data)
		if err := msgpack.NewDecoder(reader).Skip(); err != nil || reader.Len() > 0 {
			t.Fatalf("%s is not MessagePack: %v", c.hex, err)
		}
		formattest.Want(t, data, c.name, format.Whole, c.want)
	}
}

func TestMessagePackIsNotCutCBOR(t *testing.T) {
	// CBOR's ["quest", "sword", ...] is cut just where MessagePack's {101: 113, 117: 101, 115: 116, ...} ends.
	formattest.Want(t, formattest.Hex(t, "86 657175657374 6573776f7264"), format.Binary, format.Opaque, "")
}

func TestMessagePackAgreesWithTheLibrary(t *testing.T) {
	testkit.Check(t, func(r *rapid.T) {
		value, want := formattest.PackedValue(r, 0)
		var out bytes.Buffer
		encoder := msgpack.NewEncoder(&out).SetSortMapKeys(true)
		encoder.UseCompactInts(rapid.Bool().Draw(r, "compact"))
		testkit.Must(t, encoder.Encode(value))
		formattest.Want(t, out.Bytes(), "msgpack", format.Whole, want)
	})
}

func TestMessagePackCorpus(t *testing.T) {
	for _, path := range testkit.Corpus(t, "msgpack/*") {
		data := testkit.Read(t, path)
		formattest.Want(t, data, "msgpack", format.Whole, "")
		formattest.Want(t, data[:len(data)-1], "msgpack", format.Unparsed, "")
	}
}

func FuzzMessagePack(f *testing.F) {
	f.Add(testkit.Read(f, "../internal/packed/testdata/msgpack-python.msgpack"))
	f.Fuzz(func(t *testing.T, data []byte) { formattest.OpenAndChange(t, data) })
}

func TestSpansAreTheBytesOfTheValues(t *testing.T) {
	save := formattest.Hex(t, "84 a26870 cd0100 a26d70 92 c3 a178 a27870 ca3dcccccd a178 d505 6162")
	formattest.WantSpans(t, msgpackfmt.Reader(cborfmt.Grammar()), save, map[string]string{
		"hp": "\xcd\x01\x00", "mp[0]": "\xc3", "mp[1]": "\xa1x", "xp": "\xca\x3d\xcc\xcc\xcd",
		"x.$ext": "\x05", "x.data": "ab",
	})
}
