package nbtfmt_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/Tnze/go-mc/nbt"

	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
)

func TestTheLibraryReadsAnEditedSave(t *testing.T) {
	data := formattest.AfterCommands(t, formattest.NBTSave(t),
		"set Data.Byte true", "set Data.Float 2.5", "set Data.Bytes 0a0b0c", "set Data.Items[1].ID bow",
		"remove Data.Short", "remove Data.Int", "remove Data.Double", "set Data.Long 7", "add Data.Items[0].Count 3b",
		`add Data.Items[0] {"ID":"5","Count":64}`, "add Data.Items[2].Count 1", "add Data.Ints[1] 9",
		"remove Data.Longs[0]", `add Data.None {"ID":"x"}`, `add Data.New {"at":[1,2.5],"n":5000000000}`)
	type compound = map[string]any
	var got compound
	testkit.Must(t, nbt.Unmarshal(data, &got))
	want := compound{"Data": compound{
		"Byte": int8(1), "Float": float32(2.5), "Bytes": []byte{10, 11, 12}, "Long": int64(7),
		"Items": []any{
			compound{"ID": "5", "Count": int8(64)}, compound{"ID": "axe", "Count": int8(3)},
			compound{"ID": "bow", "Count": int8(1)},
		},
		"Ints": []int32{-1, 9, 2}, "Longs": []int64{}, "None": []any{compound{"ID": "x"}},
		"New": compound{"at": []any{1.0, 2.5}, "n": int64(5000000000)},
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the library reads\n%#v, want\n%#v", got, want)
	}
}

func TestEditsKeepTheDialect(t *testing.T) {
	for _, c := range []struct{ before, command, after string }{
		{"0a0000 08 0001 73 0000 00", `set s "\u0000😀é"`, "0a0000 08 0001 73 000a c080 eda0bd edb880 c3a9 00"},
		{"0a0000 09 0001 6c 00 00000000 00", "add l 5s", "0a0000 09 0001 6c 02 00000001 0005 00"},
		{"0a0000 09 0001 6c 01 00000000 00", "add l a", "0a0000 09 0001 6c 08 00000001 0001 61 00"},
		{"0a0000 09 0001 6c 05 ffffffff 00", "add l 1", "0a0000 09 0001 6c 05 00000001 3f800000 00"},
		{
			"0a000000 0a000000 0a0000 08 0100 73 0000 00", "set s 😀",
			"0a000000 0e000000 0a0000 08 0100 73 0400 f09f9880 00",
		},
		{
			"0a000000 09000000 0a0000 01 0100 62 01 00", "add n 258",
			"0a000000 11000000 0a0000 01 0100 62 01 03 0100 6e 02010000 00",
		},
	} {
		formattest.WantCommand(t, formattest.Hex(t, c.before), c.command, formattest.Hex(t, c.after))
	}
}

func TestEditsThatAreRefused(t *testing.T) {
	for command, words := range map[string]string{
		"set Data.Short 32768": "from -32768 to 32767",
		"add Data.Ints 1.5":    "whole number",
		"add Data.Items 5":     "no JSON object",
		"add Data.Pet null":    "no null",
		"set Data.Items[0].ID " + strings.Repeat("é", 1<<15): "at most 65535 bytes",
	} {
		formattest.WantCommandRefused(t, formattest.NBTSave(t), command, words)
	}
}

func TestAnEmptyListOfAnUnknownTagTakesThatOfItsFirstElement(t *testing.T) {
	const start = "\x0a\x00\x00\x09\x00\x05Raids"
	got := formattest.AfterCommands(t, []byte(start+"\x10\x00\x00\x00\x00\x00"), "add Raids 5b")
	if want := start + "\x01\x00\x00\x00\x01\x05\x00"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAMergeKeepsTheirTags(t *testing.T) {
	formattest.WantCommandsMerged(t, formattest.NBTSave(t),
		[]string{"set Data.Int 1", "set Data.Items[0].ID pick"},
		[]string{"remove Data.Byte", "add Data.Level 3s", `add Data.None {"ID":"x"}`, "add Data.Ints 4"})
}
