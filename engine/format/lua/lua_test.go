package lua_test

import (
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/format/lua"
	"savescope/engine/internal/testkit"
	"savescope/engine/tree"
)

var wholeSaves = map[string]string{
	`return {}`: `{}`,
	`return{a=1;["b c"]='x',[2.5]=nil,[true]=-.5,}`:                   `{a: 1, "b c": "x", "2.5": null, true: -.5}`,
	`{hp=0x1F,at={x=1,y=2e-3}}`:                                       `{hp: 0x1F, at: (1, 2e-3)}`,
	`{"a","b"}`:                                                       `["a", "b"]`,
	`return {[3]="c","a",[2]="b"}`:                                    `["a", "b", "c"]`,
	`return {{[1]=1,[3]=3},{["1"]=1},{7,n=1},{[0]=0}}`:                `[{1: 1, 3: 3}, {1: 1}, {1: 7, n: 1}, {0: 0}]`,
	`return {1/0,-1/0,0/0,-math.huge,-nan}`:                           `[1/0, -1/0, 0/0, -math.huge, -nan]`,
	"-- c\nreturn --[==[ ]] ]==] {[[\na\r\nb]],[=[]]]=],[ [[k]] ]=1}": `{1: "a\nb", 2: "]]", k: 1}`,
	"return {'\\65\\x42\\u{e9}\\z \n !\\'\\\r\n\\t'}":                 `["ABé!'\n\t"]`,

	`return {1+2,v(1,{2}).x,a==b,"a".."b",not x}`: `["1+2", "v(1,{2}).x", "a==b", "\"a\"..\"b\"", "not x"]`,

	`return {f=function() if a then return "end}" end end,n=1}`: `{f: "function() if a then ` +
		`return \"end}\" end end", n: 1}`,

	`do local _={a=1} --[[table: 0x1]];return _;end`: `{a: 1}`,
	`do local _={a={}};_.a.up=_;return _;end`:        `{a: {}, $locals: {"_.a.up": "_"}}`,
	"local t = {1}\nreturn t":                        `[1]`,
	"local _1={2}\nreturn {a=_1}":                    `{a: "_1", $locals: {_1: [2]}}`,
	"local t={1} local tt={a=2} return tt":           `{a: 2, $locals: {t: [1]}}`,
}

func TestLuaTreesAndTheirCuts(t *testing.T) {
	for src, want := range wholeSaves {
		formattest.WantTree(t, []byte(src), "lua", format.Whole, want)
		for n := range len(src) {
			if doc := formattest.Open(t, []byte(src[:n])); doc.Proof == format.Whole {
				t.Errorf("%q is %+v", src[:n], doc.Verdict)
			}
		}
	}
}

func TestLuaWrittenByLua(t *testing.T) {
	every := make([]byte, 256)
	for i := range every {
		every[i] = byte(i)
	}
	first := (&tree.Node{Kind: tree.Bytes, Text: string(every)}).Summary(1<<20) + `, "Zoë says \"hi\"\\\r\n\x001"`
	for path, rest := range map[string]string{
		"testdata/lua-jit.txt": "",
		"testdata/lua-5.4.txt": ", 0x1.8p+0, -0x1.999999999999ap-4, 9223372036854775807, 0x8000000000000000, " +
			"1e9999, -1e9999, (0/0), true",
	} {
		whole := testkit.Read(t, path)
		formattest.WantTree(t, whole, "lua", format.Whole, "["+first+rest+"]")
		for n := len("return {"); n < len(whole); n++ {
			if doc := formattest.Open(t, whole[:n]); doc.Proof != format.Broken {
				t.Fatalf("%s cut at %d: %+v", path, n, doc.Verdict)
			}
		}
	}
}

func TestLuaThatIsNotWhole(t *testing.T) {
	for _, c := range []struct {
		src   string
		proof format.Proof
		want  string
	}{
		{"n = 3\nsave = {a=1}\n", format.Opaque, `{n: 3, save: {a: 1}}`},
		{"save = {a=1,b={2,3", format.Broken, `{save: {a: 1, b: [2]}}`},
		{"do local _={a=1};return _;e", format.Broken, `{a: 1}`},
		{"return {a=1,b=2\x00\x00\x00", format.Broken, `{a: 1}`},
		{"return {a=1,,}", format.Unparsed, `{a: 1}`},
		{"return {a=1}9f", format.Unparsed, `{lua: {a: 1}, trailing: <2 B> 39 66}`},
		{"local M={} f()", format.Opaque, `{lua: {M: {}}, trailing: <3 B> 66 28 29}`},
	} {
		formattest.WantTree(t, []byte(c.src), "lua", c.proof, c.want)
	}
}

func TestLuaLeavesOtherTextAlone(t *testing.T) {
	for _, src := range []string{
		"return to sender", "do not open", "local news", "{Hello}", `{"a":1,,}`, "a=1\nb=2", `{\rtf1 x}`, "-- notes",
	} {
		if doc := formattest.Open(t, []byte(src)); doc.Format == "lua" {
			t.Errorf("%q is %+v", src, doc.Verdict)
		}
	}
}

func TestLuaTooDeep(t *testing.T) {
	for _, open := range []string{"{", "(", "- ", "f(", "f{", "{[", "a["} {
		doc := formattest.Open(t, []byte("return {"+strings.Repeat(open+" ", 5000)))
		if doc.Proof != format.Opaque || !strings.Contains(doc.Cause, "nested") {
			t.Errorf("%s: %+v", open, doc.Verdict)
		}
	}
}

func TestLuaCorpus(t *testing.T) {
	for glob, key := range map[string]string{
		"pairs/balatro-run/*": `seed: "ZH9NHVEA"`, "balatro/*": `version: "1.0.1f-FULL"`,
	} {
		for _, path := range testkit.Corpus(t, glob) {
			data := testkit.Read(t, path)
			doc := formattest.Open(t, data)
			if doc.Format != "lua" || doc.Cause != "" || !strings.Contains(formattest.Summary(t, data), key) {
				t.Errorf("%s: %+v", path, doc.Verdict)
			}
		}
	}
}

func FuzzLua(f *testing.F) {
	for src := range wholeSaves {
		f.Add([]byte(src))
	}
	f.Add([]byte(balatro))
	f.Add([]byte(byHand))
	f.Fuzz(func(t *testing.T, data []byte) { formattest.OpenAndChange(t, data) })
}

func TestSpansAreTheBytesOfTheValues(t *testing.T) {
	const save = `local t={7} return {n = -0x1F , s='a\'', long=[[x]], yes=true, none=nil, sum=1 + 2, l={[2]=20,10}}`
	formattest.WantSpans(t, lua.Read, []byte(save), map[string]string{
		"n": "-0x1F", "s": `'a\''`, "long": "[[x]]", "yes": "true", "none": "nil", "sum": "1 + 2",
		"l[0]": "10", "l[1]": "20", "$locals.t[0]": "7",
	})
}
