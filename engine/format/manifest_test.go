package format_test

import (
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

// manifestFormats gives our name for the first of these words that a manifest's format column has.
var manifestFormats = [][2]string{
	{"JSON", "json"}, {"Easy Save", "json"}, {"XML", "xml"}, {"NBT", "nbt"}, {"Lua", "lua"}, {"GVAS", "gvas"},
	{"store_var", "godot"}, {"Godot binary resource", "godot-resource"}, {"key=value", "ini"},
	{"Paradox", "paradox"}, {"RON", "ron"}, {"from the registry", "reg"},
	{"ConfigFile", "ini"}, {"BinaryFormatter", "binaryformatter"}, {"MessagePack", "msgpack"},
	{"CBOR", "cbor"}, {"SQLite", "sqlite"},
	{"Marshal", "marshal"}, {"Ren'Py pickle", "pickle"}, {"Ren'Py", "mixed"},
	{"TOML", "toml"}, {"YAML", "yaml"}, {"Defold", "defold"},
	{"", format.Binary},
}

// manifestValues are what the manifest's notes and format column say, as FIELD=VALUE.
var manifestValues = map[string][]string{
	"pairs/stardew-savegameinfo/old.xml": {"yearForSaveGame=3", "seasonForSaveGame=1", "dayOfMonthForSaveGame=10"},
	"pairs/stardew-savegameinfo/new.xml": {"yearForSaveGame=3", "seasonForSaveGame=1", "dayOfMonthForSaveGame=11"},
	"pairs/balatro-run/old.jkr":          {"GAME.pseudorandom.seed=ZH9NHVEA", "GAME.round=27"},
	"pairs/balatro-run/new.jkr":          {"GAME.pseudorandom.seed=ZH9NHVEA", "GAME.round=29"},
	"pairs/rpgmaker-mz/old.rmmzsave":     {"system._saveCount=9"},
	"pairs/rpgmaker-mz/new.rmmzsave":     {"system._saveCount=10"},
	"pairs/gvas-small/new.sav":           {"$header.engine=4.19.2"},
	"gvas/Slot1.sav": {
		"u8_test=129", "i8_test=-123", "ulong_test=18446744073709551614", "long_test=-9223372036854775807",
		"str_property=Hello world", "$class=/Script/UE4SaveFile.TestSaveGame",
	},
}

// opensAsExpected compares a real save with the manifest.
func opensAsExpected(t *testing.T, save testkit.RealSave, doc format.Document) {
	t.Helper()
	row := slices.IndexFunc(manifestFormats, func(f [2]string) bool { return strings.Contains(save.Format, f[0]) })
	want := manifestFormats[row][1]
	if doc.Format != want || doc.Cause != "" || (doc.Tree == nil) != (want == format.Binary) {
		t.Fatalf("it opens as %s (%s), want %s", doc.Kind(), doc.Cause, want)
	}
}

func TestCorpusOpensAsItsManifestSays(t *testing.T) {
	checked := 0
	for _, save := range testkit.Manifest(t) {
		checked += min(1, len(manifestValues[save.Name]))
		t.Run(save.Name, func(t *testing.T) {
			opts := optionsFor(save)
			data := testkit.Read(t, save.Path)
			doc := format.Open(data, opts)
			opensAsExpected(t, save, doc)
			if doc.Proof == format.Broken || format.Check(data, layer.Options{}).Proof == format.Broken {
				t.Error("it is called damaged")
			}
			for _, fact := range manifestValues[save.Name] {
				path, value, _ := strings.Cut(fact, "=")
				if got := doc.Tree.At(formattest.TrailTo(t, doc, path)).Text; got != value {
					t.Errorf("%s is %s, want %s", path, got, value)
				}
			}
		})
	}
	if checked != len(manifestValues) {
		t.Errorf("the manifest lists %d of the %d files with known values", checked, len(manifestValues))
	}
}
