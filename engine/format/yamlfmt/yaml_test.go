package yamlfmt_test

import (
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

const sample = `# a save
name: Bob  # the hero
gold: 10
speed: 1.5
alive: True
paused: y
pet:
saved: 2026-01-02
motto: 'it''s
  long'
story: |
  one
  # two
at: {x: 1, y: 2}
bag:
- id: axe
  wear: 0.5
- id: key
  wear: 1.0
home: &town
  tags: [a, "b"]
last: *town
weapon: !Sword 5
seen:
  7: true
`

const unity = `%YAML 1.1
%TAG !u! tag:unity3d.com,2011:
--- !u!1 &100
GameObject:
  m_Name: Hero
--- !u!4 &-200 stripped
Transform:
  m_Mass: 1
  m_Father: {fileID: 100, guid: 00a1,
    type: 3}
`

func TestTrees(t *testing.T) {
	for text, want := range map[string]string{
		sample: `{name: "Bob", gold: 10, speed: 1.5, alive: true, paused: "y", pet: null, saved: "2026-01-02", ` +
			`motto: "it's long", story: "one\n# two\n", at: (1, 2), bag: [{id: "axe", wear: 0.5}, ` +
			`{id: "key", wear: 1.0}], home: {tags: ["a", "b"]}, last: {$ref: "home"}, ` +
			`weapon: {$tag: "!Sword", value: 5}, seen: {7: true}}`,
		unity: `[{$tag: "!u!1", $id: 100, GameObject: {m_Name: "Hero"}}, {$tag: "!u!4", $id: -200, ` +
			`Transform: {m_Mass: 1, m_Father: {fileID: 100, guid: "00a1", type: 3}}}]`,
		"--- !ruby/object:A\n:job: :mage\nhp: !!str 5\n...\n": `{$tag: "!ruby/object:A", ":job": ":mage", hp: "5"}`,
		"- - .nan\n  - 0x1F\n- ? [1, 2]\n  : é\n- [a: 1]\n":   `[[NaN, 31], {"[1, 2]": "é"}, [{a: 1}]]`,
		"name: Bob\nclass: dark mage":                         `{name: "Bob", class: "dark mage"}`,
		"--- &a\nself: *a\n":                                  `{self: {$ref: ""}}`,
	} {
		for _, stored := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") + "\x00"} {
			formattest.Want(t, []byte(stored), "yaml", format.Opaque, want)
		}
	}
}

func TestProseAndLogsAreText(t *testing.T) {
	for _, text := range []string{
		"Error: no file\n", "INFO: started\nWARN: no sound\n", "10:00:00 start: 1\n10:00:01 stop: 2\n",
		"- buy some milk\n- call home\n", "---\ntitle: x\n---\nSome prose.\n", "tick: 1\ntick: 2\n", "a: 1\n b: [\n",
		"Alice: shall we go to the docks?\nBob: yes, in a little while\n",
		"a: " + strings.Repeat("[", 600) + strings.Repeat("]", 600),
	} {
		formattest.Want(t, []byte(text), "text", format.Opaque, "")
	}
}

func TestTheSyncPathOnlyLooksForNaN(t *testing.T) {
	verdict := format.Check([]byte(sample), layer.Options{})
	if verdict.Format != format.Binary || format.MayHoldNaN([]byte(sample), layer.Options{}) {
		t.Errorf("it is %+v", verdict)
	}
	if !format.MayHoldNaN([]byte("hp: .nan\n"), layer.Options{}) {
		t.Error("a NaN is overlooked")
	}
}

func TestEdits(t *testing.T) {
	in := func(text string, op format.Op, path, value, old, now string) formattest.TextEdit {
		want := strings.Replace(text, old, now, 1)
		return formattest.TextEdit{Text: text, Op: op, Path: path, Value: value, Want: want}
	}
	refused := func(op format.Op, path, value, why string) formattest.TextEdit {
		return formattest.TextEdit{Text: sample, Op: op, Path: path, Value: value, Err: why}
	}
	formattest.WantTextEdits(t, "yaml", []formattest.TextEdit{
		in(sample, format.Set, "name", "Zoë B", "Bob", "Zoë B"),
		in(sample, format.Set, "name", "no", "Bob", `"no"`),
		in(sample, format.Set, "gold", "999", "10", "999"),
		in(sample, format.Set, "speed", "1e21", "1.5", "1.0e+21"),
		in(sample, format.Set, "alive", "false", "True", "False"),
		in(sample, format.Set, "paused", "n", "paused: y", "paused: n"),
		in(sample, format.Set, "pet", `{"a":[1]}`, "pet:", "pet: {a: [1]}"),
		in(sample, format.Set, "motto", "o'k", "'it''s\n  long'", "'o''k'"),
		in(sample, format.Set, "story", "a\nb", "|\n  one\n  # two", `"a\nb"`),
		in(sample, format.Set, "at.x", "0.5", "x: 1", "x: 0.5"),
		in(sample, format.Set, "weapon", "6", "Sword 5", "Sword 6"),
		in(sample, format.Set, "weapon.$tag", "!Axe", "Sword", "Axe"),
		in(sample, format.Set, "last", "null", "*town", "null"),
		in(unity, format.Set, "[$id=-200].Transform.m_Mass", "0.5", "Mass: 1", "Mass: 0.5"),
		in(sample, format.Add, "bag[0]", `{"id":"7","wear":1}`, "bag:\n", "bag:\n- id: \"7\"\n  wear: 1.0\n"),
		in(sample, format.Add, "bag[0].gems", `["a"]`, "0.5\n", "0.5\n  gems:\n    - a\n"),
		in(sample, format.Add, "home.tags", "5", `"b"`, `"b", "5"`),
		in(sample, format.Add, "seen.8", "false", "7: true\n", "7: true\n  8: false\n"),
		in(sample, format.Remove, "name", "", "name: Bob  # the hero\n", ""),
		in(sample, format.Remove, "bag[0].id", "", "id: axe\n  ", ""),
		in(sample, format.Remove, "story", "", "story: |\n  one\n  # two\n", ""),
		in(sample, format.Remove, "seen.7", "", "\n  7: true", " {}"),
		refused(format.Set, "gold", "1.5", "whole number"),
		refused(format.Set, "speed", "fast", "a number"),
		refused(format.Set, "saved", "soon", "a date"),
		refused(format.Set, "bag", "1", "fields of its own"),
		refused(format.Remove, "home", "", "an alias refers"),
		refused(format.Add, "last.x", "1", "an alias"),
	})
}

func TestAMergeKeepsTheLayoutOfBothSides(t *testing.T) {
	ours := strings.NewReplacer("gold: 10", "gold: 20", "wear: 0.5", "wear: 0.25")
	theirs := strings.NewReplacer("speed: 1.5\n", "", "paused: y", "paused: n",
		"pet:\n", "pet: !Dog\n  age: 1 # young\n",
		"- id: key", "- id: map\n  text: |\n    north\n\n    east\n- id: key")
	got, err := formattest.MergeTexts(sample, ours.Replace(sample), theirs.Replace(sample))
	want := ours.Replace(theirs.Replace(sample))
	if err != nil || got != want {
		t.Errorf("it gives\n%s\n%v, want\n%s", got, err, want)
	}
}

// awkward are strings that YAML would take for something else, or stop at.
var awkward = []string{"no", "123", "a: b", "", "é \"#\n", "1:30", "2026-01-02", ":x", "~", "1e3", "- a ", "a, b"}

func editAll(t *testing.T, text string) string {
	t.Helper()
	edits := []formattest.TextEdit{
		{Path: "gold", Value: "999"}, {Path: "speed", Value: "2"}, {Path: "story", Value: "new\nlines"},
		{Op: format.Remove, Path: "words[0]"},
	}
	for _, value := range awkward {
		edits = append(edits, formattest.TextEdit{Op: format.Add, Path: "words", Value: value})
	}
	for _, e := range edits {
		var err error
		e.Text = text
		text, err = e.Apply(t)
		testkit.Must(t, err)
	}
	return text
}

const wantRead = `[999,2.0,"new\nlines",true,["b","no","123","a: b","","\u00e9 \"#\n","1:30","2026-01-02",":x","~",` +
	`"1e3","- a ","a, b"]]` + "\n"

func TestPythonReadsTheEdits(t *testing.T) {
	run := func(script, input string) string {
		return formattest.RunPython(t, "yaml", script, input)
	}
	saved := run(`town = [1]
print(yaml.dump(dict(gold=1, speed=0.5, story="a\nb " * 40, home=town, last=town, words=["a", "b"])))`, "")
	got := run(`s = yaml.safe_load(sys.stdin.buffer)
print(json.dumps([s["gold"], s["speed"], s["story"], s["home"] is s["last"], s["words"]], separators=",:"))`,
		editAll(t, saved))
	if got != wantRead {
		t.Errorf("Python reads\n%s, want\n%s", got, wantRead)
	}
}

func TestRubyReadsTheEdits(t *testing.T) {
	run := func(script, input string) string {
		const start = `require "json"; require "yaml"; Save = Struct.new(:gold, :speed, :story, :home, :last, :words)`
		return formattest.RunScript(t, input, "ruby", "-e", start+"\n"+script)
	}
	saved := run(`town = {name: :docks}; puts Save.new(1, 0.5, "a\nb\n", town, town, ["a", "b"]).to_yaml`, "")
	got := run(`s = YAML.safe_load(STDIN.binmode.read, permitted_classes: [Save, Symbol], aliases: true)
puts JSON.generate([s.gold, s.speed, s.story, s.home.equal?(s.last), s.words], ascii_only: true)`, editAll(t, saved))
	if got != wantRead {
		t.Errorf("Ruby reads\n%s, want\n%s", got, wantRead)
	}
}

func FuzzYAML(f *testing.F) {
	f.Add([]byte(sample), "7")
	f.Add([]byte(unity), `{"a":[1]}`)
	f.Add([]byte("- &a !t {a, b: >-\n- ? x\n---\n- *a\n"), "x")
	f.Fuzz(func(t *testing.T, data []byte, value string) {
		if doc := formattest.Open(t, data); doc.Format == "yaml" && doc.Tree != nil {
			formattest.TryEveryTextEdit(t, doc, value)
		}
	})
}
