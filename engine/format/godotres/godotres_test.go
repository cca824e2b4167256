package godotres_test

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
)

const name = "godot-resource"

func TestWrittenByGodot3(t *testing.T) {
	data := testkit.Read(t, "testdata/save.res")
	formattest.WantTree(t, data, name, format.Whole, `{gd_resource: {$engine: "3.2", $format: 3, type: "Resource"}, `+
		`sub_resource: [{type: "Gradient", id: 1, resource_name: "sword"}], resource: {type: "Resource", `+
		`__meta__: {gold: 5, bag: ["SubResource(1)", "SubResource(1)", null], path: "/a/b:c"}}}`)
	const header = 28
	formattest.WantCuts(t, data, header, format.Broken)
	formattest.Want(t, append(slices.Clone(data), "old tail"...), name, format.Unparsed, "")
	if doc := formattest.Open(t, []byte("RSRC starts this line of text, and ends it: RSRC")); doc.Format == name {
		t.Errorf("a text is %+v", doc.Verdict)
	}
}

// godot4 returns a resource with one other file and one resource inside it, whose main one has some properties.
func godot4(path string, properties ...[]byte) []byte {
	w := formattest.VariantWords
	s := func(text string) []byte { return append(w(uint32(len(text)+1)), text+"\x00"...) }
	const namedIDsAndUIDsAndClass = 1 | 2 | 8
	head := slices.Concat([]byte("RSRC"), w(0, 0, 4, 4, 6), s("Resource"), w(0, 0, namedIDsAndUIDsAndClass, 9, 0),
		s("Save"), make([]byte, 44), w(2), s("a"), s("id"), w(1), s("Script"), s(path), w(1<<32-1, 1<<32-1, 2))
	inner := slices.Concat(s("Resource"), w(1, 1, 3, 7))
	first := uint32(len(head) + len(s("local://Item_x")) + len(s("res://s")) + 16)
	return slices.Concat(head, s("local://Item_x"), w(first, 0), s("res://s"), w(first+uint32(len(inner)), 0), inner,
		s("Resource"), w(uint32(len(properties))), slices.Concat(properties...), []byte("RSRC"))
}

func TestGodot4(t *testing.T) {
	w := formattest.VariantWords
	data := godot4("res://s.gd", w(0, 30, 4, 24, 2, 0, 24, 3, 0, 45, 1, 2, 48, 1, 1, 1))
	formattest.WantTree(t, data, name, format.Whole,
		`{gd_resource: {$engine: "4.4", $format: 6, type: "Resource", uid: 9, script_class: "Save"}, `+
			`ext_resource: [{type: "Script", path: "res://s.gd"}], `+
			`sub_resource: [{type: "Resource", @id: "Item_x", id: 7}], `+
			`resource: {type: "Resource", a: ["SubResource(\"Item_x\")", "ExtResource(0)", (1, 2), [4294967297]]}}`)
	got := formattest.AfterCommands(t, data, "set ext_resource[0].path res://longer.gd",
		`set resource.a[1] SubResource("Item_x")`)
	want := godot4("res://longer.gd", w(0, 30, 4, 24, 2, 0, 24, 2, 0, 45, 1, 2, 48, 1, 1, 1))
	if !bytes.Equal(got, want) {
		t.Errorf("it is\n%q, want\n%q", got, want)
	}
	formattest.WantRefusals(t, data, map[string]string{
		"set resource.a[1] ExtResource(1)": "has no", "remove sub_resource[0]": "by position",
		"remove ext_resource": "by position", "set sub_resource[0].@id x": "refer", "set resource.a[2].x 0.5": "whole",
		"remove resource.type": "cannot be removed",
	})
	formattest.Want(t, godot4("res://s.gd", w(0, 99)), name, format.Unparsed, "")
	formattest.Want(t, godot4("res://s.gd", w(0, 30, 1<<30)), name, format.Unparsed, "")
	deep := godot4("res://s.gd", slices.Concat(w(0), bytes.Repeat(w(30, 1), 5000), w(1)))
	if doc := formattest.Open(t, deep); doc.Proof != format.Opaque || !strings.Contains(doc.Cause, "nested") {
		t.Errorf("%+v", doc.Verdict)
	}
}

func TestMergeDoesNotTakeAReferenceToAnotherFile(t *testing.T) {
	w := formattest.VariantWords
	base, ours, theirs := godot4("res://a", w(0, 1)), godot4("res://b", w(0, 1)), godot4("res://a", w(0, 24, 3, 0))
	open := formattest.OpenWithPassword
	_, err := format.Merge(open(base), open(ours), open(theirs))
	if err == nil || !strings.Contains(err.Error(), "same id") {
		t.Errorf("the error is %v", err)
	}
	number := godot4("res://a", w(0, 3, 7))
	for _, sides := range [][2][]byte{{ours, number}, {number, ours}} {
		merged := formattest.MergedSaves(t, base, sides[0], sides[1])
		if want := godot4("res://b", w(0, 3, 7)); !bytes.Equal(merged, want) {
			t.Errorf("it is\n%q, want\n%q", merged, want)
		}
	}
}

func TestGodotLoadsEditsAndMerges(t *testing.T) {
	dir := t.TempDir()
	formattest.WriteIn(t, dir, "save.gd", []byte("extends Resource\nexport var data = {}\nexport var type = 1\n"+
		"export var extra = 0\nexport var items = []\n"))
	files := map[string]string{"a.res": "0", "b.res": "ResourceSaver.FLAG_COMPRESS", "c.tres": "0"}
	write := "var save = load(\"res://save.gd\").new()\nvar item = save.get_script().new()\n" +
		"item.data = " + formattest.GodotBefore + "\nsave.items = [item, item]\n"
	read := "var got\n"
	for file, flags := range files {
		write += `ResourceSaver.save("res://` + file + `", save, ` + flags + ")\n"
		for _, prefix := range []string{"", "merged-"} {
			read += `got = load("res://` + prefix + file + "\")\n" +
				formattest.GodotCompare("got.items[0].data") + "\n" +
				"print(\"> \", [got.type, got.extra, got.items.size(), " +
				"got.items[0].resource_name, got.items[2].extra])\n"
		}
	}
	formattest.RunGodot(t, dir, write)
	const prefix = "sub_resource[0].data."
	edits := append(formattest.GodotEdits(prefix), "set resource.type 4000000000", "remove resource.extra",
		"add sub_resource[0].resource_name axe", "add resource.items SubResource(1)", "set sub_resource[0].extra 8")
	for file := range files {
		base := testkit.Read(t, filepath.Join(dir, file))
		formattest.WantRefusals(t, base, formattest.GodotRefusals(prefix))
		formattest.WriteIn(t, dir, file, formattest.AfterCommands(t, base, edits...))
		ours, theirs := formattest.AfterCommands(t, base, edits[0]), formattest.AfterCommands(t, base, edits[1:]...)
		formattest.WriteIn(t, dir, "merged-"+file, formattest.MergedSaves(t, base, ours, theirs))
	}
	want := slices.Repeat([]string{"same", "[4000000000, 0, 3, axe, 8]"}, 2*len(files))
	if got := formattest.RunGodot(t, dir, read); !slices.Equal(got, want) {
		t.Errorf("Godot loads\n%s", strings.Join(got, "\n"))
	}
}

func TestBigEndian(t *testing.T) {
	dir := t.TempDir()
	formattest.RunGodot(t, dir, "var save = Resource.new()\nsave.set_meta(\"bag\", [Gradient.new(), 5])\n"+
		`ResourceSaver.save("res://a.res", save, ResourceSaver.FLAG_SAVE_BIG_ENDIAN)`)
	data := testkit.Read(t, filepath.Join(dir, "a.res"))
	if major := binary.BigEndian.Uint32(data[12:]); major != 3 {
		t.Fatalf("the file is not big-endian: % x", data[:16])
	}
	formattest.WriteIn(t, dir, "a.res",
		formattest.AfterCommands(t, data, "add sub_resource[0].resource_name axe", "add resource.__meta__.bag 6"))
	got := formattest.RunGodot(t, dir, "var bag = load(\"res://a.res\").get_meta(\"bag\")\n"+
		`print("> ", bag[0].resource_name, bag[1], bag[2])`)
	if !slices.Equal(got, []string{"axe56"}) {
		t.Errorf("Godot loads %q", got)
	}
}

func FuzzResource(f *testing.F) {
	f.Add(testkit.Read(f, "testdata/save.res"))
	f.Add(godot4("res://s.gd", formattest.VariantWords(0, 30, 2, 24, 2, 0, 37, 1, 1, 2)))
	f.Fuzz(func(t *testing.T, data []byte) { formattest.OpenAndChange(t, data) })
}
