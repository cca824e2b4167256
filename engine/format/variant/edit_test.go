package variant_test

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
)

func TestGodotLoadsEditsAndMerges(t *testing.T) {
	type way struct{ name, open, store, load string }
	ways := []way{
		{"plain", "open(path, mode)", "store_var(save)", "f.get_var()"},
		{"bare", "open(path, mode)", "store_buffer(var2bytes(save))", "bytes2var(f.get_buffer(f.get_len()))"},
		{"base64", "open(path, mode)", "store_string(Marshalls.variant_to_base64(save))",
			"Marshalls.base64_to_variant(f.get_as_text())"},
		{"zstd", "open_compressed(path, mode, File.COMPRESSION_ZSTD)", "store_var(save)", "f.get_var()"},
		{"locked", `open_encrypted_with_pass(path, mode, "secret")`, "store_var(save)", "f.get_var()"},
	}
	dir := t.TempDir()
	write, read := "var save = "+formattest.GodotBefore+"\nvar f = File.new()\n", "var f = File.new()\nvar got\n"
	for _, w := range ways {
		open := func(name, mode string) string {
			return "f." + strings.Replace(w.open, "path, mode", `"res://`+name+`", File.`+mode, 1) + "\n"
		}
		write += open(w.name, "WRITE") + "f." + w.store + "\nf.close()\n"
		for _, name := range []string{w.name, w.name + "-merged"} {
			read += open(name, "READ") + "got = " + w.load + "\n" + formattest.GodotCompare("got") + "\n"
		}
	}
	formattest.RunGodot(t, dir, write)
	for _, w := range ways {
		base, edits := testkit.Read(t, filepath.Join(dir, w.name)), formattest.GodotEdits("")
		formattest.WantRefusals(t, base, formattest.GodotRefusals(""))
		formattest.WriteIn(t, dir, w.name, formattest.AfterCommands(t, base, edits...))
		ours, theirs := formattest.AfterCommands(t, base, edits[0]), formattest.AfterCommands(t, base, edits[1:]...)
		formattest.WriteIn(t, dir, w.name+"-merged", formattest.MergedSaves(t, base, ours, theirs))
	}
	if got := formattest.RunGodot(t, dir, read); !slices.Equal(got, slices.Repeat([]string{"same"}, 2*len(ways))) {
		t.Errorf("Godot loads\n%s", strings.Join(got, "\n"))
	}
}

func TestEditsOfGodot4KeepTheTypes(t *testing.T) {
	w, s, floats := formattest.VariantWords, formattest.VariantText, formattest.VariantFloats
	stored := formattest.VariantStored
	for _, c := range []struct {
		edit          string
		before, after []byte
	}{
		{"add [0] 2", stored(w(28|1<<16, 3, 0)), stored(w(28|1<<16, 3, 1), floats(3, 2))},
		{"add [0] [1, 2]", stored(w(28|1<<16, 6, 0)), stored(w(28|1<<16, 6, 1, 6, 1, 2))},
		{"add [0] 4294967296", stored(w(31, 0)), stored(w(31, 1, 0, 1))},
		{"add [1] bc", stored(w(28, 1, 21), s("a")), stored(w(28, 2, 21), s("a"), w(21), s("bc"))},
		{"add 5 x", stored(w(27|1<<16|1<<18, 2, 21, 0)), stored(w(27|1<<16|1<<18, 2, 21, 1, 2, 5, 21), s("x"))},
		{"set [0].$id -2", stored(w(28, 1, 24|1<<16, 5, 0)), stored(w(28, 1, 24|1<<16, 1<<32-2, 1<<32-1))},
		{"set y 0.1", stored(floats(5|1<<16, 1, 2)), stored(floats(5|1<<16, 1, 0.1))},
		{"add hp 3", stored(w(24), s("Item"), w(0)), stored(w(24), s("Item"), w(1), s("hp"), w(2, 3))},
		{
			"add [1] abc", slices.Concat(stored(w(2, 1)), stored(w(2, 2))),
			slices.Concat(stored(w(2, 1)), stored(w(4), s("abc")), stored(w(2, 2))),
		},
	} {
		if got := formattest.AfterCommands(t, c.before, c.edit); !bytes.Equal(got, c.after) {
			t.Errorf("%s gives\n% x, want\n% x", c.edit, got, c.after)
		}
	}
	formattest.WantRefusals(t, stored(w(28|1<<16, 2, 0)), map[string]string{"add [0] x": "whole number"})
	formattest.WantRefusals(t, stored(w(28|2<<16), s("Node"), w(1, 0)), map[string]string{"set [0] 1": "object"})
	formattest.WantRefusals(t, slices.Concat(stored(w(2, 1)), stored(w(2, 2))),
		map[string]string{"add [0] {}": "Godot 3's or Godot 4's", "remove [0]": "no list"})
	const unknownType = 39
	formattest.WantCommandRefused(t, stored(w(27, 2, 4), s("hp"), w(2, 5, unknownType, 0)),
		"set hp 5000000000", "a part")
}

func TestVarToBytes(t *testing.T) {
	w, s := formattest.VariantWords, formattest.VariantText
	save := slices.Concat(w(27, 2, 4), s("hp"), w(2, 5, 4), s("name"), w(4), s("Ada"))
	formattest.WantTree(t, save, "godot", format.Whole, `{hp: 5, name: "Ada"}`)
	formattest.WantTree(t, w(28, 2, 2, 7, 2, 8), "godot", format.Whole, "[7, 8]")
	formattest.WantTree(t, w(19, 2, 2, 7, 2, 8), "godot", format.Whole, "[7, 8]")
	formattest.WantTree(t, save[:len(save)-8], "godot", format.Unparsed, "{hp: 5}")
	for n := range len(save) {
		if doc := formattest.Open(t, save[:n]); doc.Proof == format.Whole || doc.Proof == format.Broken {
			t.Errorf("cut at %d: %+v", n, doc.Verdict)
		}
	}
	for _, other := range [][]byte{
		w(27, 0), w(19, 3, 0, 0, 0), w(2, 100), w(5, 1, 2), w(30, 2, 7, 8), w(19, 2, 2, 7, 2, 8, 9), w(4, 4, 1),
	} {
		if doc := formattest.Open(t, other); doc.Format == "godot" {
			t.Errorf("% x is %+v", other, doc.Verdict)
		}
	}
}
