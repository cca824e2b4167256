package marshal_test

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	return testkit.Read(t, filepath.Join("testdata", name+".bin"))
}

// rubyTrees is what testdata/game.rb writes.
var rubyTrees = map[string]string{
	"play": `{gold: 5, rate: 1.5, same: 1.5, name: "Ann", alias: "Ann", mode: "easy", also: "easy", on: true, ` +
		`none: null, ascii: "12", sjis: "日本", again: "語", raw: <2 B> ff 00, big: 1180591620717411303424, ` +
		`time: {$type: "Time", data: <8 B> 40 00 1e c0 00 00 00 00, zone: "UTC"}, list: ["a", "Ann", null], ` +
		`party: [{$type: "Actor", name: "Ann", hp: 10, speed: 1.5, skills: [1, 2]}, {$ref: "leader"}, ` +
		`{$type: "Actor", name: "Cy", hp: 30, speed: 1.5, skills: [1, 2]}], ` +
		`leader: {$type: "Actor", name: "Bo", hp: 20, speed: 1.5, skills: [1, 2]}, ` +
		`switches: {"[1, 2, \"A\"]": true}, items: {1: 3}, empty: {}, ` +
		`counts: {$type: "Hash", $value: {a: 1}, $default: 0}, ` +
		`tone: {$type: "Color", red: 1, green: 2, blue: 3, alpha: 255}, ` +
		`area: {$type: "Rect", x: 0, y: 1, width: 2, height: 3}, ` +
		`map: {$type: "Table", $size: "2", data: [7, -8]}, ` +
		`blob: {$type: "Blob", data: <1 B> 09}, point: {$type: "Point", x: 1, y: 2}, ` +
		`bag: {$type: "Bag", $value: [1]}, last: "Ann"}`,
	"kinds": `[0, 122, 123, -123, -124, 256, -257, 1073741823, -1073741824, 1073741824, -18446744073709551616, 0.1, ` +
		`1e+100, -0, Infinity, "é", "é", {$type: "Regexp", $value: "a"}, ` +
		`{$type: "Range", excl: false, begin: 1, end: 2}, {$type: "Class", $value: "Actor"}, ` +
		`{$type: "Module", $value: "Cursed"}, {$type: "Rational", $data: [1, 3]}, ` +
		`{$type: "Object", $extends: "Cursed"}, [{key: {$type: "Point", x: 1, y: 2}, value: 1}], ` +
		`[{$ref: "[24]"}], "x", {$type: "String", $value: "tagged", a: 1}]`,
	"streams": `[{title: "One"}, 7, ["a", "b"]]`,
}

func TestMarshalReadsWhatRubyWrites(t *testing.T) {
	for name, want := range rubyTrees {
		formattest.WantTree(t, fixture(t, name), "marshal", format.Opaque, want)
	}
}

func TestMarshalIsBrokenIfCutInsideAStream(t *testing.T) {
	formattest.WantCuts(t, fixture(t, "play"), 50, format.Broken)
	formattest.WantCuts(t, fixture(t, "kinds"), 30, format.Broken)
	two := slices.Concat(fixture(t, "play"), fixture(t, "kinds"))
	formattest.Want(t, two[:len(fixture(t, "play"))+1], "marshal", format.Broken, "")
}

func TestMarshalOddStreams(t *testing.T) {
	const nine = "\x04\x08[\x0e000000000"
	const nulls = "null, null, null, null, null, null, null, null, null"
	formattest.WantTree(t, []byte(nine+"xy"), "marshal", format.Opaque, "["+nulls+", {$trailing: <2 B> 78 79}]")
	formattest.Want(t, []byte(nine+"\x04\x08@\x06"), "marshal", format.Unparsed, "")
	// Ruby 1.8 has no encodings, and may put more of a float after its digits.
	const old = "\x04\x08[\x07\"\x07éf\x1b0.10000000000000001\x00\x99\x9a"
	formattest.WantTree(t, []byte(old), "marshal", format.Opaque, `["é", 0.1]`)
	longer := strings.Replace(old, "[\x07", "[\x08", 1) + "\"\x06x"
	formattest.WantCommand(t, []byte(old), "add [2] x", []byte(longer))
	for _, other := range []string{"", "0 and so on", "\"\x04\xff\xff\xff\x7fabc", "\x00\x00"} {
		if v := format.Check([]byte("\x04\x08"+other), layer.Options{}); v.Format == "marshal" {
			t.Errorf("%q is %+v", other, v)
		}
	}
}

func TestMarshalChainsAndLinksStaySmall(t *testing.T) {
	chain := "\x04\x08" + strings.Repeat("[\x06", 4000) + "0"
	doc := formattest.Want(t, []byte(chain), "marshal", format.Opaque, "")
	if formattest.Depth(doc.Tree) > tree.MaxDepth {
		t.Errorf("a chain is %d deep", formattest.Depth(doc.Tree))
	}
	formattest.Want(t, []byte("\x04\x08"+strings.Repeat("[\x0e00000000", 1<<16)), "marshal", format.Opaque, "")
	links := "\x04\x08[\x02\x00\x10\"\x02\x00\x40" + strings.Repeat("s", 1<<14) + strings.Repeat("@\x06", 1<<12-1)
	if size := len(formattest.Summary(t, []byte(links))); size > 16*len(links) {
		t.Errorf("%d bytes show as %d", len(links), size)
	}
}

const (
	ann = `Actor(@name="Ann" @hp=10 @speed=1.5 @skills=[1, 2])`
	bo  = `Actor(@name="Bo" @hp=20 @speed=1.5 @skills=[1, 2])`
	cy  = `Actor(@name="Cy" @hp=30 @speed=1.5 @skills=[1, 2])`
)

// rubyEdits are commands, and the fields that testdata/game.rb then prints differently.
var rubyEdits = [][]string{
	{"set gold 999; set on false; set none 7", "gold=999; on=false; none=7"},
	{"set gold -1073741825; set big -129", "gold=-1073741825; big=-129"},
	{"set rate 2", "rate=2.0"},
	{"set rate 1e300; set same -Infinity", "rate=1.0e+300; same=-Infinity"},
	{"set name Zoë \"Z\"\n", `name=UTF-8:"Zoë \"Z\"\n"`},
	{"set alias ", `alias=UTF-8:""`},
	{"set mode härd", "mode=:härd"},
	{"set ascii 7", `ascii=US-ASCII:"7"`},
	{"set ascii é; set sjis 本; set raw 00ff01", `ascii=UTF-8:"é"; sjis=Shift_JIS:"本"; raw=ASCII-8BIT:"\x00\xFF\x01"`},
	{"remove sjis; remove name; remove mode; remove rate; remove time", ""},
	{"add list[0] z; remove list[2]", `list=["z", "a", nil]`},
	{"add list[0] z; remove list[1]; remove list[1]; remove list[1]; add list 7", `list=["z", "7"]`},
	{"remove party[0]", "party=[" + bo + ", " + cy + "]; leads=0"},
	{
		`add party[0] {"name":"Di","speed":2}`,
		`party=[Actor(@name="Di" @hp=0 @speed=2.0 @skills=[]), ` + ann + ", " + bo + ", " + cy + "]; leads=2",
	},
	{
		"remove party[2].skills; add party[2].mp 4",
		"party=[" + ann + ", " + bo + `, Actor(@name="Cy" @hp=30 @speed=1.5 @mp=4)]`,
	},
	{`add switches."[1,\x203,\x20\"B\"]" false`, `switches={[1, 2, "A"]=>true, [1, 3, "B"]=>false}`},
	{"add items.7 99; remove items.1; add empty.k [1.5]", `items={7=>99}; empty={"k"=>[1.5]}`},
	{"add counts.$value.b 2; add fresh x", `counts={:a=>1, :b=>2}; fresh=UTF-8:"x"`},
	{"set tone.red 9; set area.y -4", "tone=Color[9.0, 2.0, 3.0, 255.0]; area=Rect[0, -4, 2, 3]"},
	{"set map.data[1] 300; set blob.data 0102", "map=Table[1, 2, 1, 1, 2, 7, 300]; blob=Blob[1, 2]"},
	{"set point.x 5; add bag.$value 2", "point=#<struct Point x=5, y=2>; bag=[1, 2]"},
}

// rubyMerges are our commands, theirs, and what Ruby sees.
var rubyMerges = [][]string{
	{
		"set name Di",
		"set rate 3; set mode hard; set gold 4000000000", `gold=4000000000; rate=3.0; name=UTF-8:"Di"; mode=:hard`,
	},
	{"add items.2 1", "add items.3 1; remove items.1; add flag true", "items={2=>1, 3=>1}; flag=true"},
	{"set tone.red 9", "set tone.blue 8; set none [1]", "none=[1]; tone=Color[9.0, 2.0, 8.0, 255.0]"},
	{
		"remove name; set gold 1", `add party {"name":"Di"}`,
		"gold=1; party=[" + ann + ", " + bo + ", " + cy + `, Actor(@name="Di" @hp=0 @speed=0.0 @skills=[])]`,
	},
}

func TestRubyLoadsEditsAndMerges(t *testing.T) {
	loadings := formattest.Loadings(t, fixture(t, "play"), slices.Concat(rubyEdits, rubyMerges))
	loadings = append(loadings, formattest.Loadings(t, fixture(t, "streams"), [][]string{
		{"set [0].title Two; set [1] 700; remove [2][0]", `title=UTF-8:"Two"; rest=[700, ["b"]]`},
	})...)
	formattest.WantLoaded(t, loadings, "ruby", "testdata/game.rb")
}

func TestMarshalEditsKeepAllOtherBytes(t *testing.T) {
	for name, commands := range map[string]string{
		"play": "set gold 99999999999; set gold 5", "kinds": "add [0] x; remove [0]", "streams": "set [1] 1; set [1] 7",
	} {
		data := fixture(t, name)
		if got := formattest.AfterCommands(t, data, strings.Split(commands, "; ")...); !bytes.Equal(got, data) {
			t.Errorf("%s is not as it was after %s:\n%q\n%q", name, commands, got, data)
		}
	}
}

func TestMarshalRefusals(t *testing.T) {
	for command, want := range map[string]string{
		"set gold 1.5":          "whole number",
		"set rate fast":         "it is a number",
		"set on 1":              "true or false",
		"set sjis 😀":            "Shift_JIS",
		"set map.data[0] 40000": "from -32768 to 32767",
		"set map.$size 3":       "no bytes of its own",
		"remove map.data[0]":    "fixed number of values",
		"add point.z 1":         "Struct",
		"add leader.a-b 1":      "no name for a variable",
		"remove leader.$type":   "cannot be removed",
		"remove leader":         "party[1] refers to an object in it",
		"add party[1].hp 1":     "only refers to an object",
		"set party 1":           "fields of its own",
	} {
		formattest.WantCommandRefused(t, fixture(t, "play"), command, want)
	}
}

func TestMarshalCorpus(t *testing.T) {
	data := testkit.Read(t, testkit.Corpus(t, "marshal/Save01.rvdata2")[0])
	rich := formattest.AfterCommands(t, data, "set [1].party.gold 999999")
	if !strings.Contains(formattest.Summary(t, rich), `gold: 999999`) {
		t.Error("the party has not got the gold")
	}
	if !bytes.Equal(formattest.AfterCommands(t, rich, "set [1].party.gold 0"), data) {
		t.Error("it is not as it was once the gold is taken back")
	}
}

func FuzzMarshal(f *testing.F) {
	for name := range rubyTrees {
		f.Add(fixture(f, name))
	}
	f.Fuzz(func(t *testing.T, data []byte) { formattest.OpenAndChange(t, data) })
}
