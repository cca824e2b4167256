package ron_test

import (
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
)

var trees = map[string]string{
	`(hp:3,at:(1.0,-2.5),name:"a\"\n\u{e9}\x41",on:true)`: `{hp: 3, at: [1.0, -2.5], name: "a\"\néA", on: true}`,
	`Save(a:Some(1),b:None,c:Some(None),d:())`: `{$type: "Save", a: 1, b: null, ` +
		`c: {$type: "Some", value: null}, d: []}`,
	`[Axe,Sword(7),Point(1,2),Bow(range:3),]`: `["Axe", {$type: "Sword", value: 7}, {$type: "Point", value: [1, 2]}, ` +
		`{$type: "Bow", range: 3}]`,
	`{1:(a:'x'),(2,3):(a:'\''),Fire:(a:'é')}`:            `{1: {a: "x"}, "[2, 3]": {a: "'"}, Fire: {a: "é"}}`,
	`(0x1F,0b11u8,-0o17,1_000,+5i64,1.,.5f32,1e-3,b'a')`: `[31, 3, -15, 1000, 5, 1.0, 0.5, 1e-3, 97]`,
	`(inf,-inf,NaN,infinite,1..5,..=2.5)`:                `[Infinity, -Infinity, NaN, "infinite", "1..5", "..=2.5"]`,
	`(r#type:r##"a"#\"##,b:b"\x00a",c:br"\")`:            `{type: "a\"#\\", b: <2 B> 00 61, c: <1 B> 5c}`,

	"#![enable(implicit_some, unwrap_newtypes)]\n// c\n/* a /* b */ */ ( a /**/ : 1 , )": `{a: 1}`,

	`(resources:{},entities:{4294967296:(components:{"game::Hp":(5)})})`: `{resources: {}, entities: ` +
		`{4294967296: {components: {"game::Hp": [5]}}}}`,
}

func TestTreesAndTheirCuts(t *testing.T) {
	for src, want := range trees {
		formattest.WantTree(t, []byte(src), "ron", format.Whole, want)
		formattest.WantTree(t, []byte("\xef\xbb\xbf"+src+"\r\n"), "ron", format.Whole, want)
		formattest.WantCuts(t, []byte(src), len(src), format.Broken)
	}
	formattest.WantCuts(t, []byte(strings.TrimSpace(save)), strings.Index(save, "speed")+len("speed:"), format.Broken)
}

func TestOtherTextIsLeftAlone(t *testing.T) {
	for _, src := range []string{
		"(see below)", "[Section]", `print("hi")`, `{"a":1,}`, `{"at": Vector2(1, 2)}`, "(note: this is prose)",
		"(define (f x) x)", "# notes\n(1, 2)", `{'name': (1, 2), 'longer': None}`,
	} {
		if doc := formattest.Open(t, []byte(src)); doc.Format == "ron" {
			t.Errorf("%q is %+v", src, doc.Verdict)
		}
	}
}

func TestTooDeep(t *testing.T) {
	for _, open := range []string{"(a:", "[", "Some(", "A(", "{"} {
		doc := formattest.Open(t, []byte("(a:1,b:"+strings.Repeat(open, 5000)))
		if doc.Proof != format.Opaque || !strings.Contains(doc.Cause, "nested") {
			t.Errorf("%s: %+v", open, doc.Verdict)
		}
	}
}

const save = `Save(
    gold: 12, // spent in shops
    speed: 1.5,
    mask: 0xffu8,
    name: r#"Zoë"#,
    grade: 'A',
    class: Mage,
    pet: Some("cat"),
    level: Some(3),
    home: None,
    at: (1.0, 2.0),
    bag: [Axe, Sword(7)],
    party: [
        (id: 1, at: (0.5, 0.5)), // the leader
    ],
    seen: {1: true},
    blob: b"ab",
    volume: (60),
    none: [],
)
`

func TestEditsKeepTypesCommentsAndLayout(t *testing.T) {
	formattest.WantReplacements(t, save, [][3]string{
		{"set gold 999", "12", "999"},
		{"set speed 2", "1.5", "2.0"},
		{"set speed -Infinity", "1.5", "-inf"},
		{"set mask 16", "0xffu8", "0x10u8"},
		{`set name a"b`, `r#"Zoë"#`, `r#"a"b"#`},
		{`set name a"#, x: 1`, `r#"Zoë"#`, `"a\"#, x: 1"`},
		{"set grade '", "'A'", `'\''`},
		{"set class Thief", "Mage", "Thief"},
		{"set class Bard(3)", "Mage", "Bard(3)"},
		{"set pet None", `"cat"`, `"None"`},
		{"set level 4", "Some(3)", "Some(4)"},
		{"set level null", "Some(3)", "None"},
		{"set home 7", "None", "Some(7)"},
		{"set home Some(Cave)", "None", "Some(Cave)"},
		{"set at[1] 9", "2.0", "9.0"},
		{"set at [3,4]", "(1.0, 2.0)", "(3.0, 4.0)"},
		{"set volume 70", "(60)", "(70)"},
		{"set bag[1] 8", "(7)", "(8)"},
		{"set blob 00e9", `b"ab"`, `b"\x00\xe9"`},
		{"add bag[0] Bow", "[Axe", "[Bow, Axe"},
		{"add bag Bow", "(7)]", "(7), Bow]"},
		{`add party {"id":2,"at":[1,2]}`, "leader\n", "leader\n        (id: 2, at: (1.0, 2.0)),\n"},
		{"add seen.5 false", "true}", "true, 5: false}"},
		{"add none hi", "[]", `["hi"]`},
		{"add gems 3", "[],\n", "[],\n    gems: 3,\n"},
		{"remove gold", "    gold: 12, // spent in shops\n", ""},
		{"remove speed", "    speed: 1.5,\n", ""},
		{"remove bag[0]", "Axe, ", ""},
		{"remove bag[1]", ", Sword(7)", ""},
	})
	formattest.WantRefusals(t, []byte(save), map[string]string{
		"set gold 1.5": "whole number", "set mask 256": "from 0 to 255", "set grade AB": "one character",
		"set class a, b": "cannot be one", "set gold null": "whole number", "add at 1": "tuple",
		"set at [1]": "tuple of 2", "add seen.x true": "other keys", "set party 1": "fields of its own",
	})
}

func TestMerge(t *testing.T) {
	formattest.WantCommandsMerged(t, []byte(save), []string{"set gold 1", "remove blob"}, []string{
		"set level null", "set home 5", "set class Bard(1,2)", "add seen.9 true", "remove speed", "add bag Bow",
	})
}

func TestCorpus(t *testing.T) {
	data := testkit.Read(t, testkit.Corpus(t, "text/save.ron")[0])
	formattest.Want(t, data, "ron", format.Whole, "")
	formattest.WantReplacements(t, string(data), [][3]string{{"set field_6[5][4] 128", "64", "128"}})
}

func FuzzRON(f *testing.F) {
	f.Add([]byte(save))
	for src := range trees {
		f.Add([]byte(src))
	}
	f.Fuzz(func(t *testing.T, data []byte) { formattest.OpenAndChange(t, data) })
}
