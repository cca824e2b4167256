package paradox_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

var trees = map[string]string{
	"date=1444.11.11 a={ b=yes c=-0.500 d=\"x \\\"y\\\"\" } # note": `{date: "1444.11.11", a: {b: true, c: -0.500, ` +
		`d: "x \"y\""}}`,
	"army={ id=1 n=a } x=1 army={ id=2 n=b } l={ 1 2 } l={ 3 }": `{army: [{id: 1, n: "a"}, {id: 2, n: "b"}], x: 1, ` +
		`l: [[1, 2], [3]]}`,
	"levels={ 10 0=2 1=2 } e={} s={ { a=b } { 1 { c=d } } }": `{levels: {$values: 10, 0: 2, 1: 2}, e: {}, ` +
		`s: [{a: "b"}, [1, {c: "d"}]]}`,
	"t={ age > 16 c:RUS ?= this } c=rgb { 1 2 3 } n=rgb m=@[1 - x]": `{t: {age: {$op: ">", value: 16}, ` +
		`"c:RUS": {$op: "?=", value: "this"}}, c: {$type: "rgb", value: [1, 2, 3]}, n: "rgb", m: "@[1 - x]"}`,
	"EU4txt\r\nname=\"Jaur\xe8s\"\r\nmap{ yes=1 b= }\r\nk=\r\nz=1": `{$header: "EU4txt", name: "Jaurès", ` +
		`map: {yes: 1, b: ""}, k: "", z: 1}`,
	"EU4txt\nf={ ==1444.1.1 n=+0.5 }":     `{$header: "EU4txt", f: {"=": "1444.1.1", n: 0.5}}`,
	"a={ b=1 }\nc=yes":                    `{a: {b: 1}, c: true}`,
	"a={ b=1444.1.1 }":                    `{a: {b: "1444.1.1"}}`,
	"CK2txt\n\ta={ { 1=2 }=3 }\n}\n":      `{$header: "CK2txt", a: {"{1: 2}": 3}}`,
	"SAV0100aabbccdd00000007\nm={ }\né=1": `{$header: "SAV0100aabbccdd", m: {}, é: 1}`,
}

func TestTrees(t *testing.T) {
	for src, want := range trees {
		formattest.WantTree(t, []byte(src), "paradox", format.Opaque, want)
	}
}

func TestOtherTextIsLeftAlone(t *testing.T) {
	for _, src := range []string{
		"a=1\nb=2\n", "[s]\na={ b=1 c=2 }\n", "name={player}\nid={12-AB}\n", "at = { x = 1, y = 2 }\n[t]\na = 1\n",
		"save = {a=1, b={2, 3}}", "a={\n\"x\": 1\n}\n", "GAME\n{\n\tTitle = My Game\n\tv = 1\n}\n", "EU4bin\x01\x02",
		"Some words, and x={ y=z }",
	} {
		if doc := formattest.Open(t, []byte(src)); doc.Format == "paradox" {
			t.Errorf("%q is %+v", src, doc.Verdict)
		}
	}
}

const save = `date=1444.11.11
player="SWE" # chosen at the start
countries={
	SWE={
		treasury=25.500
		religion=catholic
		human=yes
		color=rgb { 8 82 165 }
		cores={ 1 2 3 }
		flags={
		}
		army={ id=1 }
		army={ id=2 }
	}
}
`

func TestACutIsDamageBehindAHeaderOrAfterAWholeVersion(t *testing.T) {
	cut := save[:strings.Index(save, "cores")]
	formattest.Want(t, []byte("HOI4txt\n"+cut), "paradox", format.Broken, "")
	formattest.Want(t, []byte(cut), "paradox", format.Opaque, "")
	good := format.Earlier{Size: int64(len(save)), Load: func() []byte { return []byte(save) }}
	for src, want := range map[string]format.Proof{cut: format.Broken, save + "a=1\n": format.Opaque} {
		v := format.CheckAfter([]byte(src), layer.Options{}, format.Past{Good: good, Kind: "paradox"})
		if v.Proof != want {
			t.Errorf("%q is %+v", src, v)
		}
	}
}

func TestTooDeep(t *testing.T) {
	doc := formattest.Open(t, []byte("EU4txt\n"+strings.Repeat("a=1 a<rgb{", 5000)))
	if doc.Proof != format.Opaque || !strings.Contains(doc.Cause, "nested") {
		t.Errorf("%+v", doc.Verdict)
	}
}

func TestEditsKeepTypesCommentsAndLayout(t *testing.T) {
	formattest.WantReplacements(t, save, [][3]string{
		{"set date 1500.1.1", "1444.11.11", "1500.1.1"},
		{`set player é"} a=\`, `"SWE"`, `"é\"} a=\\"`},
		{"set countries.SWE.treasury 1e3", "25.500", "1000.000"},
		{"set countries.SWE.religion norse", "catholic", "norse"},
		{"set countries.SWE.religion a=b }", "catholic", `"a=b }"`},
		{"set countries.SWE.human false", "yes", "no"},
		{"set countries.SWE.human no", "yes", "no"},
		{"set countries.SWE.color[0] 255", "8 82", "255 82"},
		{"set countries.SWE.army[1].id 7", "id=2", "id=7"},
		{"add countries.SWE.cores[1] 9", "1 2", "1 9 2"},
		{"add countries.SWE.cores 9", "2 3", "2 3 9"},
		{"add countries.SWE.flags.won 1500.1.1", "flags={\n", "flags={\n\t\t\twon=1500.1.1\n"},
		{"add countries.SWE.flags[0] 4", "flags={\n", "flags={\n\t\t\t4\n"},
		{`add countries.SWE.army {"id":3}`, "id=2 }\n", "id=2 }\n\t\tarmy={ id=3 }\n"},
		{`add mods ["a",true]`, "\n}\n", "\n}\nmods={ \"a\" yes }\n"},
		{"remove player", "player=\"SWE\" # chosen at the start\n", ""},
		{"remove countries.SWE.cores[2]", "2 3 ", "2 "},
		{"remove countries.SWE.army[0]", "\t\tarmy={ id=1 }\n", ""},
		{"remove countries.SWE.army", "\t\tarmy={ id=1 }\n\t\tarmy={ id=2 }\n", ""},
	})
	formattest.WantRefusals(t, []byte("EU4txt\n"+save), map[string]string{
		"set date soon": "date", "set countries.SWE.treasury x": "number", "set player 日本": "Windows-1252",
		"set $header x": "header", "add a null": "no value like",
	})
	formattest.WantReplacements(t, "EU4txt\n"+save, [][3]string{{"set player é", `"SWE"`, "\"\xe9\""}})
}

func TestAnEditCorrectsTheLengthOfTheMetadata(t *testing.T) {
	file := func(name, gold string) string {
		meta := "meta_data={\n\tname=\"" + name + "\"\n}\n"
		return fmt.Sprintf("SAV0100aabbccdd%08x\n%sgold=%s\n", len(meta), meta, gold)
	}
	got := formattest.AfterCommands(t, []byte(file("Bo", "1")), "set meta_data.name Botulf the Bold", "set gold 1000")
	if want := file("Botulf the Bold", "1000"); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACompressedSaveOpensBehindItsHeader(t *testing.T) {
	const head = "SAV0102aabbccdd00000004\nm=1\n"
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	member, err := w.Create("gamestate")
	testkit.Must(t, err)
	_, err = member.Write([]byte(save))
	testkit.Must(t, errors.Join(err, w.Close()))
	file := append([]byte(head), archive.Bytes()...)

	edited := formattest.AfterCommands(t, file, "set gamestate.player DAN")
	doc := formattest.Open(t, edited)
	if !bytes.HasPrefix(edited, []byte(head+"PK")) || doc.Proof != format.Whole ||
		!strings.Contains(doc.Tree.Summary(100), `player: "DAN"`) {
		t.Errorf("%q is %+v", edited, doc.Verdict)
	}
	if cut := formattest.Open(t, file[:len(file)-30]); cut.Proof != format.Broken {
		t.Errorf("cut, it is %+v", cut.Verdict)
	}
}

func TestMerge(t *testing.T) {
	formattest.WantCommandsMerged(t, []byte(save), []string{"set player DAN"}, []string{
		"set date 1445.1.1", `add countries.SWE.army {"id":3}`, "remove countries.SWE.human",
		"add countries.SWE.cores 4", "add countries.SWE.flags.a 1",
	})
	formattest.WantCommandsMerged(t, []byte(save), []string{"set player DAN"}, []string{"remove countries.SWE.army[0]"})
}

func TestCorpus(t *testing.T) {
	data := testkit.Read(t, testkit.Corpus(t, "text/paradox-header.txt")[0])
	formattest.Want(t, data, "paradox", format.Opaque, "")
	formattest.WantReplacements(t, string(data), [][3]string{
		{"set meta_data.meta_main_portrait.genes.hair_color[1] 7", "14 246", "14 7"},
	})
}

func FuzzParadox(f *testing.F) {
	f.Add([]byte(save))
	for src := range trees {
		f.Add([]byte(src))
	}
	f.Fuzz(func(t *testing.T, data []byte) { formattest.OpenAndChange(t, data) })
}
