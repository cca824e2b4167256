package jsonfmt_test

import (
	"encoding/json"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/format/jsonfmt"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

func TestJSONKeepsOrderAndSpelling(t *testing.T) {
	for text, want := range map[string]string{
		`{"z":18446744073709551615,"a":1.50,"m":-1E+3}`: `{z: 18446744073709551615, a: 1.50, m: -1E+3}`,
		`["\u00e9\ud83d\ude00\n", true, null]`:          `["é😀\n", true, null]`,
		`{1:NaN, {"x":1}:-Infinity, "p":"C:\qux"}`:      `{1: NaN, "{x: 1}": -Infinity, p: "C:qux"}`,
		"{ // note\n\"a\": [1, 2,], /* more */ }":       `{a: [1, 2]}`,
	} {
		if got := formattest.Summary(t, []byte(text)); got != want {
			t.Errorf("%s reads as %s, want %s", text, got, want)
		}
	}
}

func TestJSONReadsTheSameHoweverItIsSaved(t *testing.T) {
	const clean = "{\n \"name\": \"Zoë\",\n \"hp\": 3\n}\n"
	saved := [][]byte{
		[]byte("\xef\xbb\xbf" + clean), []byte(strings.ReplaceAll(clean, "\n", "\r\n")), []byte(clean + "\x00\x00"),
		testkit.Gzip(t, []byte(clean)),
	}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		wide, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes([]byte(clean))
		testkit.Must(t, err)
		saved = append(saved, wide)
	}
	for _, data := range saved {
		got, v := formattest.Summary(t, data), format.Check(data, layer.Options{})
		if got != `{name: "Zoë", hp: 3}` || v.Proof != format.Whole {
			t.Errorf("%q reads as %s, with proof %d", data, got, v.Proof)
		}
	}
}

// Check has a short cut for plain JSON, and Open has none.
func TestCheckAgreesWithOpenOnEveryNearMissOfPlainJSON(t *testing.T) {
	const plain = `{"a":[1,-2.5,3e4,{},[],{"b":"x\"y"}], "c" : {"d":true,"e":null}}`
	for at := range len(plain) + 1 {
		formattest.Open(t, []byte(plain[:at]))
		for _, c := range "{}[],:\"\\ \x00-.1ex" {
			formattest.Open(t, []byte(plain[:at]+string(c)+plain[at:]))
			formattest.Open(t, []byte(plain[:at]+string(c)+plain[min(at+1, len(plain)):]))
		}
	}
	for _, depth := range []int{63, 64, 65} {
		for _, last := range []string{"}", "]"} {
			formattest.Open(t, []byte(`{"a":`+strings.Repeat("[", depth)+strings.Repeat("]", depth)+last))
		}
	}
}

// Whatever the standard library calls a JSON object or list, we call whole.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{`{"a":[1,2.5e3,"x\u00e9",null]}`, `[{1:NaN}]`, `{"a":"\`, "[/*"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		doc := formattest.Open(t, data)
		if json.Valid(data) && (data[0] == '{' || data[0] == '[') && len(data) < 1024 &&
			(doc.Proof != format.Whole || doc.Tree == nil) {
			t.Errorf("%q: %+v", data, doc.Verdict)
		}
	})
}

func TestSpansAreTheBytesOfTheValues(t *testing.T) {
	const save = `{ "n" : -1.50, /* c */ "s":"a\"é", bare:null, {"k":1}:true, "l":[ 1, [] ], "r":$iref:3,` +
		`"b":{"__type":"int"5}, "e":"{\"\u00e9\":\"\ud83d\ude00\",\"f\":\"[0,\\\"x\\\"]\",\"n\":7}"}`
	wide := formattest.UTF16(t, save, unicode.BigEndian, unicode.UseBOM)
	for _, payload := range []string{save, "\ufeff" + save, wide} {
		formattest.WantSpans(t, jsonfmt.Read, []byte(payload), map[string]string{
			"n": "-1.50", "s": `"a\"é"`, "bare": "null", `"{k: 1}"`: "true", "l": "[ 1, [] ]",
			"l[0]": "1", "l[1]": "[]",
			"r": "$iref:3", "b": "5", "e.é": `\"\ud83d\ude00\"`, "e.n": "7", "e.f[1]": `\\\"x\\\"`,
			"e.f": `\"[0,\\\"x\\\"]\"`, ".": save,
		})
	}
	lines := []byte("{\"n\":1}\n{\"n\":22}\n\"[0,333]\"\n4")
	formattest.WantSpans(t, jsonfmt.ReadLines, lines, map[string]string{
		"[0]": `{"n":1}`, "[1].n": "22", "[2][1]": "333", "[3]": "4",
	})
}
