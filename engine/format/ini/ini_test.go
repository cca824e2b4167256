package ini_test

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"savescope/engine/format"
	"savescope/engine/format/ini"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
)

const unrealSample = "[/Script/Game.Settings]\nbOn=True\n" +
	"+Keys=(Name=\"a,b\",Key=W,At=(X=1.0,Y=-2),L=(1,2),T=LOC(\"a\", \"b\"))\n-Keys=old\n"

func TestINIWrittenByGodot3(t *testing.T) {
	data := testkit.Read(t, "testdata/ini-godot3.cfg")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(data)
	testkit.Must(t, err)
	for _, form := range [][]byte{
		data, wide, append([]byte("\ufeff"), data...), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")),
	} {
		formattest.WantTree(t, form, "ini", format.Opaque,
			"{all: {"+formattest.VariantAll+`}, "odd one": {"a key": [inf, -inf.0, nan]}}`)
	}
}

func TestINITrees(t *testing.T) {
	for src, want := range map[string]string{
		"best=12":                                        `{best: 12}`,
		"v=5\n[a]\n[b]\nk = 1.50 ; note":                 `{v: 5, a: {}, b: {k: 1.50}}`,
		"[1]\nk=1e+20":                                   `{1: {k: 1e+20}}`,
		"[a\\]b]\n\"k=\"=&\"\\u00e9\"":                   `{"a]b": {"k=": "é"}}`,
		"[a]\nk=Array[int]([1])":                         `{a: {k: [1]}}`,
		"[a]\nk=Vector2i(1, 2)":                          `{a: {k: (1, 2)}}`,
		"[a]\nk=Vector2(1, 2, 3)":                        `{a: {k: [1, 2, 3]}}`,
		"[a]\nk=PackedByteArray(\"AQI=\")":               `{a: {k: <2 B> 01 02}}`,
		"k={\n\"a\": ^\"b\"\n}\n":                        `{k: {a: "b"}}`,
		"k={}\n[s]\nj=1":                                 `{k: {}, s: {j: 1}}`,
		"[a]\nk=Dictionary[String, int]({\n\"x\": 1\n})": `{a: {k: {x: 1}}}`,
		"[gd_resource format=3]\n\n[ext_resource id=\"1\"]\n\n[resource]\nk = " +
			"Array[ExtResource(\"1\")]([ExtResource(\"1\")])\n": `{gd_resource: {format: 3}, ` +
			`ext_resource: [{id: "1"}], resource: {k: ["ExtResource(\"1\")"]}}`,

		"# c\n; d\n[a]\nname=Bob's cat\nempty=\nl=1;2\nc=#fff\nk=1\nk=2\nflag": `{a: {name: "Bob's cat", ` +
			`empty: "", l: "1;2", c: "#fff", k: [1, 2], $lines: ["flag"]}}`,
		"[a]\n\nname=\"Bob\nhp=3\n":         `{a: {name: "\"Bob", hp: 3}}`,
		"[a]\n\nface=[\n":                   `{a: {face: "["}}`,
		"[a]\nk={1,2":                       `{a: {k: "{1,2"}}`,
		"k={Bob\nj=it's":                    `{k: "{Bob", j: "it's"}`,
		"id={1234-ABCD}":                    `{id: "{1234-ABCD}"}`,
		"[a]\np=\"C:\\new\\Game\"\nv=1.2.3": `{a: {p: "C:\\new\\Game", v: "1.2.3"}}`,
		"Saved game\nx=1\ny=2\nz=3\n":       `{$lines: ["Saved game"], x: 1, y: 2, z: 3}`,
		"[keys]\nprev={\nnext=}\n":          `{keys: {prev: "{", next: "}"}}`,
		unrealSample: `{"/Script/Game.Settings": {bOn: True, Keys: [{Name: "a,b", Key: "W", ` +
			`At: (1.0, -2), L: [1, 2], T: "LOC(\"a\", \"b\")"}], -Keys: "old"}}`,
	} {
		formattest.WantTree(t, []byte(src), "ini", format.Opaque, want)
	}
}

func TestINILeavesOtherTextAlone(t *testing.T) {
	for _, src := range []string{
		"Dear diary,\nx=1\n", "We all know that E = mc2", "QUJDRA==", "QUJDREU=\nQUJDREU=\n", "; only a comment\n",
		"[INFO] started hp=3\n[WARN] low [hp]\n", "time=12:00 level=info\ntime=12:01 level=warn\n",
		"[12:00]\nstarted\nstopped\nhp=3\n", `["a=b", oops]`, `{"a=b": oops}`, "[\n\"a=b\",,\n]", "a=\x01\x02\x03",
	} {
		if doc := formattest.Open(t, []byte(src)); doc.Format == "ini" || doc.Format == "lua" {
			t.Errorf("%q is %+v", src, doc.Verdict)
		}
	}
}

func TestINITurnsDownWhatItWouldFlatten(t *testing.T) {
	for _, src := range []string{
		"a=1\nb=2\nc={\n\td=3\n\te=4\n}\n", "a=1\nb=2\nc={\n\td=3\n", "a=1\nb=2\nc=\n{\nd=3\ne=4\n}\n",
		"a=1\nb=2\nc={\nd=3\ne=4\n}\n", "[[x]]\na = 1\n[[x]]\na = 2\n", "[s]\na=1\nb=2\nc=3\nt=\"\"\"\nd=4\n\"\"\"\n",
		"[s]\na=1\nb=2\nc=3\nd=4\nl=[\n'x',\n]\n", "GAME\n{\na = 1\nb = 2\nc = 3\n}\n", "Title\nx=1\ny=2\n",
		"Some words\nand more\nx=1\ny=2\nz=3\nw=4\n",
	} {
		if _, claimed := ini.Read([]byte(src), nil); claimed {
			t.Errorf("%q is taken for INI", src)
		}
	}
}

func TestINICut(t *testing.T) {
	whole := testkit.Read(t, "testdata/ini-godot3.cfg")
	for n := range len(whole) {
		if doc := formattest.Open(t, whole[:n]); doc.Proof == format.Whole {
			t.Fatalf("cut at %d: %+v", n, doc.Verdict)
		}
	}
	formattest.WantTree(t, []byte("v=1\n[a]\n\nk=[[9, 3], [6"), "ini", format.Broken, "{v: 1, a: {k: [[9, 3], []]}}")
	formattest.WantTree(t, []byte("[a]\nk={\n\"hp\": 3,\n"), "ini", format.Broken, "{a: {k: {hp: 3}}}")
	formattest.WantTree(t, []byte("v=1\n[a]\n\np=Vector2(1, 2)\nn=\"Bo"), "ini", format.Broken,
		"{v: 1, a: {p: (1, 2)}}")
}

func TestINITooDeep(t *testing.T) {
	for _, open := range []string{"[", "Array(", "{1:", "F("} {
		doc := formattest.Open(t, []byte("[a]\nk="+strings.Repeat(open, 5000)))
		if doc.Proof != format.Opaque || !strings.Contains(doc.Cause, "nested") {
			t.Errorf("%s: %+v", open, doc.Verdict)
		}
	}
}

func TestINICorpus(t *testing.T) {
	for glob, section := range map[string]string{"pairs/godot-configfile/*": "matrix", "godot/*.cfg": "tile0"} {
		for _, path := range testkit.Corpus(t, glob) {
			doc := formattest.Open(t, testkit.Read(t, path))
			if doc.Format != "ini" || doc.Cause != "" || doc.Tree.Child(section) == nil {
				t.Errorf("%s: %+v", path, doc.Verdict)
			}
		}
	}
}

func FuzzINI(f *testing.F) {
	f.Add(testkit.Read(f, "testdata/ini-godot3.cfg"))
	f.Add([]byte(unrealSample))
	f.Add([]byte("[gd_scene a=1]\n[node b=[\"\\u00e9\"]]\n\"k\"=Array[int]([1])\n"))
	for _, c := range edits {
		f.Add([]byte(c[0]))
	}
	f.Fuzz(func(t *testing.T, data []byte) { formattest.OpenAndChange(t, data) })
}

func TestSpansAreTheBytesOfTheValues(t *testing.T) {
	godot := "[a]\n\nn=-1.5 ; note\ns=\"x\\n\"\nv=Vector2( 3, 4 )\nd={\n\"k\": [true, null]\n}\nr=ExtResource( 1 )\n" +
		"b=Basis( 1, 2, 3, 4, 5, 6, 7, 8, 9 )\n"
	formattest.WantSpans(t, ini.Read, []byte(godot), map[string]string{
		"a.n": "-1.5", "a.s": `"x\n"`, "a.v.y": "4", "a.d.k[0]": "true", "a.d.k[1]": "null",
		"a.r": "ExtResource( 1 )", "a.b.x.y": "4",
	})
	plain := unrealSample + "name =  Bob's cat \nk=1\nk=22 ; note\np=\"C:\\Game\" ; note\nempty=\nflag\n"
	const section = `"/Script/Game.Settings".`
	formattest.WantSpans(t, ini.Read, []byte(plain), map[string]string{
		section + "bOn": "True", section + "Keys[0].Name": `"a,b"`, section + "Keys[0].At.Y": "-2",
		section + "name": "Bob's cat", section + "k[1]": "22", section + "p": `"C:\Game"`, section + "empty": "",
		section + "$lines[0]": "flag",
	})
}
