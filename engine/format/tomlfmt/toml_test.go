package tomlfmt_test

import (
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"savescope/engine/format"
	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/format/tomlfmt"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

const sample = `# a save
title = "Run \"1\"\u00e9"
saved = 2026-01-02 10:00:00Z
flags.seen = true

[hero]  # the player
gold = 1_000
speed = 1.5
path = 'C:\new'
bag = [
    "axe", # sharp
    "key",
]
at = { x = 0x10, y = -inf }
story = """
one \
  two""""

[world.town]
day = 1979-05-27

[[quests]]
id = 1
time = 2.0

[quests.reward]
gold = 5

[[quests]]
id = 2
time = 3.5
`

func TestTheTreeKeepsTheNesting(t *testing.T) {
	const want = `{title: "Run \"1\"é", saved: "2026-01-02 10:00:00Z", flags: {seen: true}, hero: {gold: 1000, ` +
		`speed: 1.5, path: "C:\\new", bag: ["axe", "key"], at: (16, -Infinity), story: "one two\""}, ` +
		`world: {town: {day: "1979-05-27"}}, quests: [{id: 1, time: 2.0, reward: {gold: 5}}, {id: 2, time: 3.5}]}`
	for _, text := range []string{sample, "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n") + "\x00"} {
		formattest.Want(t, []byte(text), "toml", format.Opaque, want)
	}
}

func TestINIStaysINI(t *testing.T) {
	for _, text := range []string{
		"[a]\nb = 1\nc = true\n", "[a.b]\nc=1\n", "[a]\n\nname=\"Bob\"\nbag=[ 1, 2 ]\nmap={}\n",
		"[a]\nname = \"Bob\"\nclass = mage\n", "[a]\nb = \"x\"\nb = \"y\"\n", "[a]\nb = \"x\"\n[a]\nc = 1\n",
		"[a]\nb = \"x\"\n; note\n", "[a]\nb = \"x\"\nc = \n", "[a]\nb = \"C:\\Games\"\n", "[a]\nb = \"x\"\nc = 007\n",
	} {
		formattest.Want(t, []byte(text), "ini", format.Opaque, "")
	}
}

func TestNoCutIsWholeOrBrokenByItself(t *testing.T) {
	for size := range len(sample) {
		if doc := formattest.Open(t, []byte(sample[:size])); doc.Proof == format.Whole || doc.Proof == format.Broken {
			t.Errorf("cut to %d bytes, it is %+v", size, doc.Verdict)
		}
	}
}

func TestDamageShowsAfterASoundSave(t *testing.T) {
	good := format.Earlier{Size: int64(len(sample)), Load: func() []byte { return []byte(sample) }}
	cut := func(at string) string { return sample[:strings.Index(sample, at)] }
	for text, damaged := range map[string]bool{
		cut(`"key"`): true, cut("town]"): true, cut("speed") + strings.Repeat("\x00", 100): true,
		cut("[[quests]]"): false, strings.Replace(sample, "[\n    \"axe\", #", "[  \n  \"axe\", #", 1): false,
	} {
		verdict := format.CheckAfter([]byte(text), layer.Options{}, format.Past{Good: good, Kind: "toml"})
		if damaged != (verdict.Proof == format.Broken) {
			t.Errorf("%q is %+v", text, verdict)
		}
	}
}

func TestEdits(t *testing.T) {
	edit := func(op format.Op, path, value, old, now string) formattest.TextEdit {
		want := strings.Replace(sample, old, now, 1)
		return formattest.TextEdit{Text: sample, Op: op, Path: path, Value: value, Want: want}
	}
	refused := func(op format.Op, path, value, why string) formattest.TextEdit {
		return formattest.TextEdit{Text: sample, Op: op, Path: path, Value: value, Err: why}
	}
	formattest.WantTextEdits(t, "toml", []formattest.TextEdit{
		edit(format.Set, "hero.gold", "999", "1_000", "999"),
		edit(format.Set, "hero.speed", "2", "1.5", "2.0"),
		edit(format.Set, "hero.path", `D:\x`, `C:\new`, `D:\x`),
		edit(format.Set, "hero.path", "it's\n", `'C:\new'`, `"it's\n"`),
		edit(format.Set, "hero.bag[0]", "7", `"axe"`, `"7"`),
		edit(format.Set, "world.town.day", "2000-02-29", "1979-05-27", "2000-02-29"),
		edit(format.Add, "hero.bag", "7", `"key"`, "\"key\",\n    \"7\""),
		edit(format.Add, "hero.at.z", "1.5", "-inf", "-inf, z = 1.5"),
		edit(format.Add, `flags."a b"`, `{"c":[1]}`, "true\n", "true\nflags.\"a b\" = { c = [1] }\n"),
		edit(format.Add, "world.size", "3", "[world.town]", "[world]\nsize = 3\n\n[world.town]"),
		edit(format.Add, "quests[1]", `{"id":9,"time":1}`, "5\n\n", "5\n\n[[quests]]\nid = 9\ntime = 1.0\n\n"),
		edit(format.Add, "quests", `{"id":9}`, "3.5\n", "3.5\n\n[[quests]]\nid = 9\n"),
		edit(format.Remove, "hero.speed", "", "speed = 1.5\n", ""),
		edit(format.Remove, "flags.seen", "", "flags.seen = true", "flags = {}"),
		edit(format.Remove, "quests[0]", "", "[[quests]]\nid = 1\ntime = 2.0\n\n[quests.reward]\ngold = 5\n", "\n"),
		{Text: "a = 1\n[[b]]\nc = 2", Op: format.Remove, Path: "b[0]", Want: "a = 1\nb = []\n"},
		{Text: "[[b]]\n  c = 2", Op: format.Add, Path: "b[0].d", Value: "x", Want: "[[b]]\n  c = 2\n  d = \"x\""},
		refused(format.Set, "hero.gold", "1.5", "to 9223372036854775807"),
		refused(format.Set, "flags.seen", "1", "true or false"),
		refused(format.Set, "world.town.day", "2001-02-29", "a date"),
		refused(format.Set, "saved", "2001-02-20", "a date"),
		refused(format.Set, "hero", "1", "fields of its own"),
		refused(format.Add, "hero.pet", "null", "no null"),
		refused(format.Add, "quests", "1", "list of tables"),
	})
}

func TestAMergeTakesBothSidesChanges(t *testing.T) {
	ours := strings.NewReplacer("1_000", "2_000", "time = 3.5\n", "time = 3.5\ndone = true\n")
	theirs := strings.NewReplacer(
		"speed = 1.5\n", "", "1979", "1980", "gold = 5\n", "gold = 5\n\n[[quests]]\nid = 3\nat = 10:00:00\n")
	got, err := formattest.MergeTexts(sample, ours.Replace(sample), theirs.Replace(sample))
	if want := ours.Replace(theirs.Replace(sample)); err != nil || got != want {
		t.Errorf("it gives\n%s\n%v, want\n%s", got, err, want)
	}
}

func TestPythonReadsTheEdits(t *testing.T) {
	text := sample
	for _, e := range []formattest.TextEdit{
		{Path: "title", Value: "é\t\"\\\x1b\n"}, {Path: "hero.speed", Value: "1e3"}, {Path: "hero.at.y", Value: "7"},
		{Path: "saved", Value: "2030-01-01T00:00:00+01:00"}, {Op: format.Add, Path: "world.size", Value: "3"},
		{Op: format.Add, Path: "quests[0]", Value: `{"id":0,"time":0}`}, {Op: format.Remove, Path: "hero.bag[0]"},
	} {
		var err error
		e.Text = text
		text, err = e.Apply(t)
		testkit.Must(t, err)
	}
	const script = `s = tomllib.load(sys.stdin.buffer); h = s["hero"]
print(ascii([s["title"], h["speed"], h["at"], s["saved"].year, s["world"]["size"], s["quests"][0], h["bag"]]))`
	const want = `['\xe9\t"\\\x1b\n', 1000.0, {'x': 16, 'y': 7.0}, 2030, 3, {'id': 0, 'time': 0.0}, ['key']]` + "\n"
	if got := formattest.RunPython(t, "tomllib", script, text); got != want {
		t.Errorf("Python reads\n%s, want\n%s", got, want)
	}
}

// sameAs compares a tree with what go-toml makes of the same text, in all but the spelling of numbers and dates.
func sameAs(n *tree.Node, value any) bool {
	same := true
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			same = same && n.Child(key) != nil && sameAs(n.Child(key), member)
		}
		return same && len(value) == len(n.Children)
	case []any:
		for i, element := range value {
			same = same && i < len(n.Children) && sameAs(&n.Children[i], element)
		}
		return same && len(value) == len(n.Children)
	case string:
		return strings.ReplaceAll(value, "\r", "") == strings.ReplaceAll(n.Text, "\r", "")
	}
	return !n.Branch()
}

func FuzzTOML(f *testing.F) {
	f.Add([]byte(sample), "7")
	f.Add([]byte("[[a.b]]\n[a]\nc.d = {e.f = [[], '''x''']}\n[a.c.g]\n"), `{"a":[1]}`)
	f.Fuzz(func(t *testing.T, data []byte, value string) {
		var theirs map[string]any
		root, _, err := decode.Record(tomlfmt.Read, data)
		testkit.Must(t, err)
		valid := toml.Unmarshal(data, &theirs) == nil
		if valid && root != nil && !sameAs(root, theirs) {
			t.Fatalf("it reads as %s, and to go-toml as %v", root.Summary(500), theirs)
		}
		if valid && root == nil && strings.HasPrefix(string(data), "[[") && len(data) < tree.MaxDepth {
			t.Fatalf("only go-toml reads it, as %v", theirs)
		}
		if doc := format.Open(data, layer.Options{}); doc.Format == "toml" && doc.Tree != nil {
			formattest.TryEveryTextEdit(t, doc, value)
		}
	})
}
