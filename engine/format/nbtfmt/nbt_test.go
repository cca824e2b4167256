package nbtfmt_test

import (
	"bytes"
	"compress/gzip"
	"strconv"
	"strings"
	"testing"

	"github.com/Tnze/go-mc/nbt"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/format/nbtfmt"
	"savescope/engine/internal/testkit"
)

func TestNBTFromTheLibrary(t *testing.T) {
	const want = `{Data: {Byte: -1, Short: -300, Int: 70000, Long: -9223372036854775808, Float: 0.1, Double: 0.2, ` +
		`Bytes: <2 B> 01 02, Items: [{ID: "axe"}, {ID: "é"}], None: [], Ints: [-1, 2], ` +
		`Longs: [9223372036854775807]}}`
	data := formattest.NBTSave(t)
	formattest.Want(t, data, "nbt", format.Whole, want)
	formattest.Want(t, testkit.Gzip(t, data), "nbt", format.Whole, want)
	formattest.WantCuts(t, data, 26, format.Broken)
	formattest.Want(t, append(data[:40:40], make([]byte, 99)...), "nbt", format.Unparsed, "")
}

func TestNBTTags(t *testing.T) {
	const (
		three   = "0a 0000 01 0001 61 01 01 0001 62 02 01 0001 63 03"
		bedrock = "0a 0000 03 0100 61 01000000 08 0100 62 0400 f09f9880 09 0100 63 02 01000000 0200 00"
	)
	for _, c := range []struct {
		hex   string
		proof format.Proof
		want  string
	}{
		{"0a 0001 72 08 0001 73 0009 c080 eda0bd edb880 21 00", format.Whole, `{$root: "r", s: "\x00😀!"}`},
		{"0a 0000 08 0001 73 0003 eda0bd 00", format.Whole, "{s: <3 B> ed a0 bd}"},
		{bedrock, format.Whole, `{a: 1, b: "😀", c: [2]}`},
		{"0a000000 21000000" + bedrock, format.Whole, `{a: 1, b: "😀", c: [2]}`},
		{"08000000 21000000" + bedrock[:len(bedrock)-5], format.Broken, `{a: 1, b: "😀", c: []}`},
		{three + "09 0001 64 01 ffffffff 00", format.Whole, "{a: 1, b: 2, c: 3, d: []}"},
		{three + "00 aa", format.Unparsed, "{a: 1, b: 2, c: 3, $trailing: <1 B> aa}"},
		{three + "0d 0001 64", format.Unparsed, "{a: 1, b: 2, c: 3}"},
		{three + "09 0001 64 00 7fffffff 00", format.Unparsed, "{a: 1, b: 2, c: 3, d: []}"},
		{three + "0c 0001 64 7fffffff 00", format.Broken, "{a: 1, b: 2, c: 3, d: []}"},
		{three + "07 0001 64 7fffffff 00", format.Broken, "{a: 1, b: 2, c: 3}"},
		{three + strings.Repeat("0a 0001 64", 1e5), format.Opaque, ""},
	} {
		formattest.Want(t, formattest.Hex(t, c.hex), "nbt", c.proof, c.want)
	}
}

func TestNBTCorpusAgreesWithTheLibrary(t *testing.T) {
	formattest.Want(t, testkit.Read(t, testkit.Corpus(t, "nbt/*")[0]), "nbt", format.Whole, "")
	for _, path := range testkit.Corpus(t, "pairs/nbt-level/*") {
		data := testkit.Read(t, path)
		plain, err := gzip.NewReader(bytes.NewReader(data))
		testkit.Must(t, err)
		var level struct {
			Data struct {
				LevelName  string
				LastPlayed int64
			}
		}
		_, err = nbt.NewDecoder(plain).Decode(&level)
		testkit.Must(t, err)
		doc := formattest.Want(t, data, "nbt", format.Whole, "")
		got := doc.Tree.Child("Data")
		if got.Child("LevelName").Text != level.Data.LevelName ||
			got.Child("LastPlayed").Text != strconv.FormatInt(level.Data.LastPlayed, 10) {
			t.Errorf("%s reads as %s, want %v", path, got.Summary(200), level)
		}
		formattest.Want(t, doc.Payload[:len(doc.Payload)-1], "nbt", format.Broken, "")
	}
}

func FuzzNBT(f *testing.F) {
	f.Add(formattest.NBTSave(f))
	f.Add(formattest.Hex(f, "0a000000 0c000000 0a 0000 08 0100 61 0200 c080 00"))
	f.Fuzz(func(t *testing.T, data []byte) { formattest.OpenAndChange(t, data) })
}

func TestSpansAreTheBytesOfTheValues(t *testing.T) {
	formattest.WantSpans(t, nbtfmt.Read, formattest.NBTSave(t), map[string]string{
		"Data.Byte": "\xff", "Data.Short": "\xfe\xd4", "Data.Int": "\x00\x01\x11\x70", "Data.Float": "\x3d\xcc\xcc\xcd",
		"Data.Bytes": "\x00\x00\x00\x02\x01\x02", "Data.Items[1].ID": "\x00\x02é", "Data.Ints[1]": "\x00\x00\x00\x02",
	})
}
