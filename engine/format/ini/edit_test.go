package ini_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
)

const resourceSample = "[gd_resource type=\"Resource\" format=3]\n\n" +
	"[ext_resource type=\"Script\" path=\"res://i.gd\" id=\"1_a\"]\n\n" +
	"[sub_resource type=\"Resource\" id=\"R_1\"]\nid = 4\n\n" +
	"[resource]\nbag = Array[ExtResource(\"1_a\")]([SubResource(\"R_1\")])\n"

// edits are a file, an edit, and the file after it.
var edits = [][3]string{
	{"; c\n[a]\nk = 1.50 ; note\n", "set a.k 2", "; c\n[a]\nk = 2.0 ; note\n"},
	{"[a]\nk=1\n", "set a.k 0.5", "[a]\nk=0.5\n"},
	{"[a]\nk=1\nk=2\n", "set a.k[1] 3", "[a]\nk=1\nk=3\n"},
	{"[a]\nk=1\nj=0\nk=2\n", "remove a.k", "[a]\nj=0\n"},
	{"[a]\nk=1\nj=0\nk=2\n", "remove a.k[0]", "[a]\nj=0\nk=2\n"},
	{"[a]\nk=\nj=x y\n", "set a.k Zoë", "[a]\nk=Zoë\nj=x y\n"},
	{"[a]\nk=x y\n", `set a.k " z"`, "[a]\nk=\" z\"\n"},
	{"[a]\nk=1\n; about b\n[b]\nj=2", "add a.n Bob", "[a]\nk=1\nn=Bob\n; about b\n[b]\nj=2"},
	{"[a]\nk=1\n; about b\n[b]\nj=2", "add b.n 3", "[a]\nk=1\n; about b\n[b]\nj=2\nn=3"},
	{"[a]\nk=1\n; about b\n[b]\nj=2", "remove a", "; about b\n[b]\nj=2"},
	{"[a]\n[b]\nj=2\n", "add a.k 1", "[a]\nk=1\n[b]\nj=2\n"},
	{"[a]\nk=1\n", `add b {"j": "x"}`, "[a]\nk=1\n[b]\nj=x\n"},
	{"Title\nx=1\ny=2\nz=3\n", "add w 4", "Title\nx=1\ny=2\nz=3\nw=4\n"},

	{"[a]\nhp=\"3.000000\"\n", "set a.hp 999", "[a]\nhp=\"999\"\n"},
	{"[a]\nhp=\"3\"\n", "add a.gold 5", "[a]\nhp=\"3\"\ngold=\"5\"\n"},
	{"[a]\np=\"x\"\nq=\"C:\\new\"\n", `set a.p D:\temp`, "[a]\np=\"D:\\temp\"\nq=\"C:\\new\"\n"},
	{"[a]\np=\"x\"\n", `set a.p say "hi"`, "[a]\np='say \"hi\"'\n"},

	{"[u]\nb=True\n", "set u.b false", "[u]\nb=False\n"},
	{"[u]\n+K=(N=\"a\",X=1.0)\n", `add u.K {"N": "b c", "X": 2}`, "[u]\n+K=(N=\"a\",X=1.0)\n+K=(N=\"b c\",X=2.0)\n"},
	{"[u]\n+K=a\nj=1\n", "remove u.K[0]", "[u]\nj=1\n"},
	{"[u]\nK=(N=W,X=1)\n", "set u.K.N a,b", "[u]\nK=(N=\"a,b\",X=1)\n"},
	{"[u]\nK=(N=W,X=1)\n", "remove u.K.N", "[u]\nK=(X=1)\n"},
	{"[u]\nK=(N=W)\n", "add u.K.On true", "[u]\nK=(N=W,On=True)\n"},

	{"[a]\n\nk=1\n\n[b]\n\nj=2\n", "remove a", "[b]\n\nj=2\n"},
	{"[a]\n\nk=1\n", `add b {"é": "x"}`, "[a]\n\nk=1\n\n[b]\n\n\"é\"=\"x\"\n"},
	{"[a]\n\nk=1\n", "add a.p Vector2(1, 2)", "[a]\n\nk=1\np=Vector2(1, 2)\n"},
	{"[a]\n\nk={\n\"x\": 1\n}\n", "add a.k.y 2.0", "[a]\n\nk={\n\"x\": 1,\n\"y\": 2.0\n}\n"},
	{"[a]\n\nk={\n&\"x\": &\"v\"\n}\n", "add a.k.y 2", "[a]\n\nk={\n&\"x\": &\"v\",\n&\"y\": 2\n}\n"},
	{"[a]\n\nk=&\"v\"\n", "set a.k w", "[a]\n\nk=&\"w\"\n"},
	{"[a]\n\nk=Array[float]([])\n", "add a.k 2", "[a]\n\nk=Array[float]([2.0])\n"},
	{"[a]\n\nk=Array[Vector2i]([])\n", "add a.k [1, 2]", "[a]\n\nk=Array[Vector2i]([Vector2i(1, 2)])\n"},
	{"[a]\n\nk=Array[int]([1])\n", "set a.k [2, 3]", "[a]\n\nk=Array[int]([2, 3])\n"},
	{"[a]\n\nk=Dictionary[int, float]({})\n", "add a.k.1 2", "[a]\n\nk=Dictionary[int, float]({1: 2.0})\n"},
	{"[a]\n\nk=PackedByteArray(\"AQI=\")\n", "set a.k ff", "[a]\n\nk=PackedByteArray(\"/w==\")\n"},
	{"[a]\n\nk=Object(Node,\"a\":1)\n", "add a.k.b 2", "[a]\n\nk=Object(Node,\"a\":1, \"b\": 2)\n"},
	{"Vector2(1, 2)\n5\n", "add [1] x", "Vector2(1, 2)\n\"x\"\n5\n"},
	{
		resourceSample, `add sub_resource {"type": "Resource", "@id": "R_2", "id": 5}`,
		strings.Replace(resourceSample, "[resource]",
			"[sub_resource type=\"Resource\" id=\"R_2\"]\nid = 5\n\n[resource]", 1),
	},
}

func TestEditsKeepTheLayoutInEveryEncoding(t *testing.T) {
	for _, encode := range []func(string) string{
		func(text string) string { return text },
		func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		func(text string) string { return formattest.UTF16(t, text, unicode.LittleEndian, unicode.UseBOM) },
	} {
		for _, c := range edits {
			formattest.WantCommand(t, []byte(encode(c[0])), c[1], []byte(encode(c[2])))
		}
	}
}

func TestAMergeTakesEachOfThoseEdits(t *testing.T) {
	for _, c := range edits {
		if formattest.OpenWithPassword([]byte(c[0])).Format != "ini" {
			continue
		}
		const section = "\n[zz]\nq=\"1\"\n"
		base, theirs := []byte(c[0]+section), []byte(c[2]+section)
		merged := formattest.MergedSaves(t, base, formattest.AfterCommands(t, base, "set zz.q 2"), theirs)
		want := formattest.Summary(t, formattest.AfterCommands(t, theirs, "set zz.q 2"))
		if got := formattest.Summary(t, merged); got != want {
			t.Errorf("%s gives\n%s, want\n%s", c[1], got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	formattest.WantRefusals(t, []byte("[a]\nk=x y\nn=1\n"), map[string]string{
		"set a.k x\n[b]": "one line", "set a.n x": "a number", "add top 1": "in sections",
		`add a."x=y" 1`: "cannot be a key",
		"add a.k 1":     "already", "set a 1": "fields",
	})
	formattest.WantRefusals(t, []byte("[a]\n\nv=Vector2i(1, 2)\nl=Array[int]([])\n"), map[string]string{
		"set a.v.x 0.5": "whole number", "add a.l x": "whole number", "set a.v Vector3(1, 2, 3)": "[x, y]",
	})
	formattest.WantCommandRefused(t, []byte("[a]\nk=caf\xe9\nj=x y\n"), "set a.j é", "code page")
	formattest.WantRefusals(t, []byte(resourceSample), map[string]string{
		"remove sub_resource[0]": `SubResource("R_1") would`, "remove ext_resource": `ExtResource("1_a") would`,
		`set resource.bag[0] SubResource("R_9")`: "R_9", "add resource.bag 5": "neither",
		"remove resource":         "could not load",
		"add ext_resource[0].x 1": "properties", "remove sub_resource[0].type": "could not load",
		`add sub_resource {"type": "Resource", "@id": "R_1"}`: "of its own",
	})
}

func TestVarToStr(t *testing.T) {
	formattest.WantTree(t, []byte("{\n\"p\": Vector2( 1, 2 ),\n3: [ 1.0 ]\n}"), "godot-text", format.Opaque,
		"{p: (1, 2), 3: [1.0]}")
	formattest.WantTree(t, []byte("Array[int]([1])\n"), "godot-text", format.Opaque, "[1]")
	for _, other := range []string{`{"a": 1}`, "Player(1, 2)", "[Vector2(1, 2)] and words", "[a]\nk=Vector2(1, 2)"} {
		if doc := formattest.Open(t, []byte(other)); doc.Format == "godot-text" {
			t.Errorf("%q is %+v", other, doc.Verdict)
		}
	}
}

func TestGodotLoadsEditsAndMerges(t *testing.T) {
	dir := t.TempDir()
	formattest.RunGodot(t, dir, "var save = "+formattest.GodotBefore+`
var config = ConfigFile.new()
for key in save:
	config.set_value("s", key, save[key])
config.save("res://plain")
config.save_encrypted_pass("res://locked", "secret")
var f = File.new()
f.open("res://bare", File.WRITE)
f.store_string(var2str(save))
f.close()`)
	for file, prefix := range map[string]string{"plain": "s.", "locked": "s.", "bare": ""} {
		base, edits := testkit.Read(t, filepath.Join(dir, file)), formattest.GodotEdits(prefix)
		if prefix != "" {
			base = formattest.AfterCommands(t, base, "add s.pet null") // a ConfigFile leaves it out
		}
		formattest.WantRefusals(t, base, formattest.GodotRefusals(prefix))
		formattest.WriteIn(t, dir, file, formattest.AfterCommands(t, base, edits...))
		ours, theirs := formattest.AfterCommands(t, base, edits[0]), formattest.AfterCommands(t, base, edits[1:]...)
		formattest.WriteIn(t, dir, file+"-merged", formattest.MergedSaves(t, base, ours, theirs))
	}
	got := formattest.RunGodot(t, dir, `for suffix in ["", "-merged"]:
	var configs = [ConfigFile.new(), ConfigFile.new()]
	configs[0].load("res://plain" + suffix)
	configs[1].load_encrypted_pass("res://locked" + suffix, "secret")
	for config in configs:
		var save = {}
		for key in config.get_section_keys("s"):
			save[key] = config.get_value("s", key)
		`+formattest.GodotCompare("save")+`
	var f = File.new()
	f.open("res://bare" + suffix, File.READ)
	`+formattest.GodotCompare("str2var(f.get_as_text())"))
	if !slices.Equal(got, slices.Repeat([]string{"same"}, 6)) {
		t.Errorf("Godot loads\n%s", strings.Join(got, "\n"))
	}
}

func TestConfigparserLoadsEdits(t *testing.T) {
	python := func(input []byte, code string) []byte {
		const start = "import configparser, sys\nc = configparser.ConfigParser()\n"
		return testkit.Run(t, input, "python3", "-X", "utf8", "-c", start+code)
	}
	data := python(nil, `c["p"] = {"gold": 5, "name": "Ada L", "on": True, "diary": "a\n\nb", "old": "x\ny"}`+
		"\nc.write(sys.stdout)")
	formattest.WantTree(t, data, "ini", format.Opaque,
		`{p: {gold: 5, name: "Ada L", on: True, diary: "a\n\nb", old: "x\ny"}}`)
	data = formattest.AfterCommands(t, data, "set p.gold 999", "set p.name Zoë \"Z\"\nII", "set p.on false",
		"set p.diary c",
		"remove p.old", "add p.pet cat", `add q {"k": 1}`)
	got := python(data, "c.read_file(sys.stdin)\nprint({s: dict(c[s]) for s in c.sections()})")
	want := `{'p': {'gold': '999', 'name': 'Zoë "Z"\nII', 'on': 'False', 'diary': 'c', 'pet': 'cat'}, 'q': {'k': '1'}}`
	if strings.TrimSpace(string(got)) != want {
		t.Errorf("Python loads %s from\n%s", got, data)
	}
}
