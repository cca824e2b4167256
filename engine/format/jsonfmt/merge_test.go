package jsonfmt_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

func mergeFiles(base, ours, theirs string) (string, error) {
	doc := func(file string) *format.Document { return new(format.Open([]byte(file), layer.Options{})) }
	merged, err := format.Merge(doc(base), doc(ours), doc(theirs))
	return string(merged), err
}

func TestMergeJoins(t *testing.T) {
	long := strings.Repeat("k", 300)
	for name, c := range map[string][4]string{ // base, ours, theirs, merged
		"fields": {
			`{"a":1,"b":{"c":1,"d":1}}`, `{"a":2,"b":{"c":2,"d":1}}`, `{"a":1,"b":{"c":1,"d":2}}`,
			`{"a":2,"b":{"c":2,"d":2}}`,
		},
		"the same change": {`{"a":1,"b":1}`, `{"a":2,"b":1}`, `{"b":2,"a":2}`, `{"a":2,"b":2}`},
		"added and removed": {
			`{"a":1,"b":1,"c":1}`, `{"b":1,"c":1,"d":1}`, `{"a":1,"e":1,"b":1}`, `{"e":1,"b":1,"d":1}`,
		},
		"indented as ours": {
			"{\n\t\"a\": 1\n}", "{\n\t\"a\": 2\n}", `{"a": 1, "b": 1}`, "{\n\t\"a\": 2,\n\t\"b\": 1\n}",
		},
		"all removed": {`{"a":1,"b":1,}`, `{"a":1,}`, `{"b":1,}`, `{}`},
		"long keys": {
			`{}`, `{"` + long + `a":1}`, `{"` + long + `b":1}`, `{"` + long + `a":1,"` + long + `b":1}`,
		},
		"identities": {
			`[{"id":1,"n":1},{"id":2,"n":1}]`, `[{"id":0},{"id":1,"n":2},{"id":2,"n":1}]`, `[{"id":1,"n":1},{"id":3}]`,
			`[{"id":0},{"id":1,"n":2},{"id":3}]`,
		},
		"their move": {
			`[{"id":1,"n":1},{"id":2}]`, `[{"id":1,"n":2},{"id":2}]`, `[{"id":2},{"id":1,"n":1}]`,
			`[{"id":2},{"id":1,"n":2}]`,
		},
		"their move of what both have changed": {
			`[{"id":1,"a":1,"b":1},{"id":2,"a":1,"b":1}]`, `[{"id":1,"a":2,"b":1},{"id":2,"a":2,"b":1}]`,
			`[{"id":2,"a":1,"b":3},{"id":1,"a":1,"b":3}]`, `[{"id":2,"a":2,"b":3},{"id":1,"a":2,"b":3}]`,
		},
		"our move": {
			`[{"id":1,"n":1},{"id":2}]`, `[{"id":2},{"id":1,"n":1}]`, `[{"id":1,"n":2},{"id":2}]`,
			`[{"id":2},{"id":1,"n":2}]`,
		},
		"Odin's counts": {
			`{"$rlength":1,"$rcontent":[{"id":1}]}`, `{"$rlength":2,"$rcontent":[{"id":1},{"id":2}]}`,
			`{"$rlength":3,"$rcontent":[{"id":1},{"id":3},{"id":4}]}`,
			`{"$rlength":4,"$rcontent":[{"id":1},{"id":2},{"id":3},{"id":4}]}`,
		},
		"Odin's ids, of which the latest counts": {
			`{"a":[],"b":[]}`, `{"a":[{"$id":1},$iref:1],"b":[]}`, `{"a":[],"b":[{"$id":1},$iref:1]}`,
			`{"a":[{"$id":1},$iref:1],"b":[{"$id":1},$iref:1]}`,
		},
		"their reference": {
			`{"a":{"$id":"1","n":1},"b":0}`, `{"a":{"$id":"1","n":2},"b":0}`,
			`{"a":{"$id":"1","n":1},"b":{"$ref":"1"}}`, `{"a":{"$id":"1","n":2},"b":{"$ref":"1"}}`,
		},
		"ids in strings": {
			`{}`, `{"a":"{\"$id\":\"1\"}"}`, `{"b":"{\"$id\":\"1\"}"}`,
			`{"a":"{\"$id\":\"1\"}","b":"{\"$id\":\"1\"}"}`,
		},
		"in place": {`[0,0,0,[1,1]]`, `[1,0,0,[2,1]]`, `[0,0,1,[1,2]]`, `[1,0,1,[2,2]]`},
		"appended": {`["a","b"]`, `["x","b"]`, `["a","b","c"]`, `["x","b","c"]`},
		"untouched bytes": {
			" {\r\n\t\"a\" : 1.50 /* c */ , // d\r\n\t\"b\":1e3 ,\"c\":NaN,\"d\":9007199254740993, }\n\x00",
			" {\r\n\t\"a\" : 2.50 /* c */ , // d\r\n\t\"b\":1e3 ,\"c\":NaN,\"d\":9007199254740993, }\n\x00",
			`{"a":1.50,"b":1e3,"c":NaN,"d":9007199254740992}`,
			" {\r\n\t\"a\" : 2.50 /* c */ , // d\r\n\t\"b\":1e3 ,\"c\":NaN,\"d\":9007199254740992, }\n\x00"},
		"in a string": {
			`{"s":"{\u0022a\u0022:1,\"u\":\"\/\u00e9\ud83d\ude00\ud83d\",\"b\":1}\n"}`,
			`{"s":"{\u0022a\u0022:2,\"u\":\"\/\u00e9\ud83d\ude00\ud83d\",\"b\":1}\n"}`,
			`{"s":"{\u0022a\u0022:1,\"u\":\"\/\u00e9\ud83d\ude00\ud83d\",\"b\":\"é\"}"}`,
			`{"s":"{\u0022a\u0022:2,\"u\":\"\/\u00e9\ud83d\ude00\ud83d\",\"b\":\"é\"}\n"}`},
		"in two strings": {
			`["[\"{\\\"a\\\":1,\\\"b\\\":1}\"]"]`, `["[\"{\\\"a\\\":2,\\\"b\\\":1}\"]"]`,
			`["[\"{\\\"a\\\":1,\\\"b\\\":2}\"]"]`, `["[\"{\\\"a\\\":2,\\\"b\\\":2}\"]"]`,
		},
		"out of its string": {
			`{"a":1,"b":{"s":"[1]"}}`, `{"a":2,"b":{"s":"[1]"}}`, `{"a":1,"b":{"s":[1]}}`, `{"a":2,"b":{"s":[1]}}`,
		},
		"Easy Save": {
			`{"d" : {"__type" : "Dictionary","value" : {1:"a",{"x":1,"y":2}:"b"}}}`,
			`{"d" : {"__type" : "Dictionary","value" : {1:"z",{"x":1,"y":2}:"b"}}}`,
			`{"d" : {"__type" : "Dictionary","value" : {1:"a",{"x":1,"y":2}:"c",3:"d"}}}`,
			`{"d" : {"__type" : "Dictionary","value" : {1:"z",{"x":1,"y":2}:"c",3:"d"}}}`},
	} {
		if got, err := mergeFiles(c[0], c[1], c[2]); err != nil || got != c[3] {
			t.Errorf("%s: the merge is %q (%v), want %q", name, got, err, c[3])
		}
	}
}

func TestMergeNamesClashes(t *testing.T) {
	for name, c := range map[string][4]string{ // base, ours, theirs, paths
		"fields":           {`{"a":1,"b":{"c d":1}}`, `{"a":2,"b":{"c d":2}}`, `{"a":3,"b":{"c d":3}}`, `a|b."c d"`},
		"both added":       {`{}`, `{"a":1}`, `{"a":2}`, "a"},
		"changed, removed": {`{"l":[{"id":1,"n":1}]}`, `{"l":[]}`, `{"l":[{"id":1,"n":2}]}`, "l[id=1]"},
		"both renamed": {
			`{"l":[{"name":"a"},{"name":"z"}]}`, `{"l":[{"name":"b"},{"name":"z"}]}`,
			`{"l":[{"name":"c"},{"name":"z"}]}`, "l[name=a]",
		},
		"both moved": {
			`[{"id":1},{"id":2},{"id":3}]`, `[{"id":2},{"id":1},{"id":3}]`,
			`[{"id":1},{"id":3},{"id":2}]`, "the whole save",
		},
		"both appended": {`{"l":[1]}`, `{"l":[1,2]}`, `{"l":[1,3]}`, "l[1]"},
		"shifted":       {`{"l":[1,2,3,4]}`, `{"l":[1,2,3,9]}`, `{"l":[0,1,2,3]}`, "l"},
		"inserted":      {`{"l":[1,2]}`, `{"l":[1,9]}`, `{"l":[0,1,2]}`, "l"},
		"swapped": {
			`{"l":[{"t":"p","n":1},{"t":"q","n":1}]}`, `{"l":[{"t":"p","n":2},{"t":"q","n":1}]}`,
			`{"l":[{"t":"q","n":1},{"t":"p","n":1}]}`, "l",
		},
		"shifted and edited": {
			`{"l":[[1,1,0,0],[2,2,0,0]]}`, `{"l":[[1,1,0,7],[2,2,0,0]]}`, `{"l":[[2,2,5,0],[3,3,0,0]]}`, "l",
		},
		"a vector":       {`{"p":{"x":1,"y":1}}`, `{"p":{"x":2,"y":1}}`, `{"p":{"x":1,"y":2}}`, "p"},
		"a repeated key": {`{"o":{"a":1,"a":1}}`, `{"o":{"a":2,"a":1}}`, `{"o":{"a":1,"a":2}}`, "o"},
		"another kind":   {`{"o":{"a":1}}`, `{"o":{"a":2}}`, `{"o":[1]}`, "o"},
	} {
		for _, sides := range [][2]string{{c[1], c[2]}, {c[2], c[1]}} {
			got, err := mergeFiles(c[0], sides[0], sides[1])
			clash, ok := errors.AsType[*format.ClashError](err)
			if !ok || strings.Join(clash.Paths, "|") != c[3] || got != "" {
				t.Errorf("%s: the merge is %q (%v), want a clash at %s", name, got, err, c[3])
			}
		}
	}
}

func TestMergeRefusesToSpoilReferences(t *testing.T) {
	for _, c := range [][4]string{ // base, ours, theirs, reason
		{`{}`, `{"a":{"$id":"2"}}`, `{"b":{"$id":"2"}}`, "two objects would then have the $id 2"},
		{`{"a":{"$id":"2"}}`, `{}`, `{"a":{"$id":"2"},"b":{"$ref":"2"}}`, "lack the object 2"},
		{`{"a":{"$id":1}}`, `{"a":{"$id":1},"b":$iref:1}`, `{"a":null}`, "lack the object 1"},
		{`{"x":{"$id":1}}`, `{"a":{"$id":1},"x":{"$id":2}}`, `{"x":{"$id":1},"r":$iref:1}`, "the wrong one"},
		{`{"x":0}`, `{"a":{"@c":2},"r":{"@r":2},"x":0}`, `{"x":0,"b":{"@c":2}}`, "the wrong one"},
		{
			`{"x":{"$type":"1|X"}}`, `{"a":{"$type":"1|A"},"x":{"$type":"2|X"}}`,
			`{"x":{"$type":"1|X"},"y":{"$type":1}}`, "the type 1 could lead to the wrong one",
		},
	} {
		if got, err := mergeFiles(c[0], c[1], c[2]); err == nil || !strings.Contains(err.Error(), c[3]) {
			t.Errorf("the merge of %s and %s is %q (%v), want %q", c[1], c[2], got, err, c[3])
		}
	}
}

func TestMergeKeepsOurEncodingAndLayers(t *testing.T) {
	const base, ours, theirs, want = `{"a":1,"b":1}`, `{"a":"é","b":1}`, `{"a":1,"b":"😀"}`, `{"a":"é","b":"😀"}`
	for mark, e := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		encode := func(s string) string {
			encoded, err := e.NewEncoder().String(s)
			testkit.Must(t, err)
			return encoded
		}
		if got, err := mergeFiles(base, encode(ours), theirs); err != nil || got != encode(want) {
			t.Errorf("%q: the merge is %q (%v)", mark, got, err)
		}
		if got, err := mergeFiles(base, encode(ours), "{\"a\":1,\"b\":\"caf\xe9\"}"); err == nil {
			t.Errorf("%q: Latin-1 became %q", mark, got)
		}
	}
	got, err := mergeFiles(base, string(testkit.Gzip(t, []byte(ours))), string(testkit.Gzip(t, []byte(theirs))))
	doc := format.Open([]byte(got), layer.Options{})
	if err != nil || doc.Kind() != "gzip › json" || !bytes.Equal(doc.Payload, []byte(want)) {
		t.Errorf("the merge is %s, %q (%v)", doc.Kind(), doc.Payload, err)
	}
}

func TestMergeRefusesWhatIsNotWholeJSON(t *testing.T) {
	for _, file := range []string{`{"a":2`, `{"a":2}CRC1`, `<a>2</a>`, ""} {
		got, err := mergeFiles(`{"a":1}`, `{"a":1,"b":1}`, file)
		if err == nil || !strings.Contains(err.Error(), "only saves") {
			t.Errorf("%q: the merge is %q (%v)", file, got, err)
		}
	}
}

// mergeCase draws a value as the ancestor, ours, theirs and their merge have it. No part is edited by both sides.
func mergeCase(r *rapid.T, depth int, serial *int) (v [4]string) {
	*serial++
	editor := rapid.IntRange(0, 2).Draw(r, "editor")
	kind := rapid.SampledFrom([]string{"object", "identities", "positions", "string", "leaf"}).Draw(r, "kind")
	if depth == 3 || kind == "leaf" && depth > 0 {
		text := rapid.SampledFrom([]string{`%d.50`, `"é\"\\%d"`, `%de3`}).Draw(r, "text")
		v = [4]string(slices.Repeat([]string{fmt.Sprintf(text, *serial)}, 4))
		if editor > 0 {
			v[editor], v[3] = fmt.Sprintf(text, -*serial), fmt.Sprintf(text, -*serial)
		}
		return v
	}
	var children [4][]string
	for range rapid.IntRange(0, 4).Draw(r, "children") {
		child, fate := mergeCase(r, depth+1, serial), rapid.IntRange(0, 5).Draw(r, "fate")
		*serial++
		switch {
		case kind == "positions" || editor == 0:
		case fate == 0: // added
			child[0], child[3-editor], child[3] = "", "", child[editor]
		case fate == 1: // removed
			child[editor], child[3-editor], child[3] = "", child[0], ""
		}
		frame := map[string]string{"identities": `{"id":%d,"v":%s}`, "positions": `[%d,%s]`}[kind]
		if frame == "" {
			frame = `"k%d" : %s`
		}
		for side, text := range child {
			if text != "" {
				children[side] = append(children[side], fmt.Sprintf(frame, *serial, text))
			}
		}
	}
	for side := range v {
		v[side] = "{" + strings.Join(children[side], ",") + "}"
		if kind == "identities" || kind == "positions" {
			v[side] = "[" + strings.Join(children[side], ",") + "]"
		} else if kind == "string" && depth > 0 {
			quoted, err := jsontext.AppendQuote(nil, v[side])
			if err != nil {
				r.Fatal(err)
			}
			v[side] = string(quoted)
		}
	}
	return v
}

func TestDisjointEditsMergeExactly(t *testing.T) {
	testkit.Check(t, func(r *rapid.T) {
		for range 5 {
			v := mergeCase(r, 0, new(int))
			for _, sides := range [][2]string{{v[1], v[2]}, {v[2], v[1]}} {
				if got, err := mergeFiles(v[0], sides[0], sides[1]); err != nil || got != v[3] {
					r.Fatalf("base %q\nours %q\ntheirs %q\nmerge %q (%v)\nwant %q", v[0], sides[0],
						sides[1], got, err, v[3])
				}
			}
		}
	})
}

func TestMergeInDialects(t *testing.T) {
	const around = `{"b":{"__type" : "%s"%d },"p":{"$type":"0|V", %d, %d},"r":$iref:%d}`
	got, err := mergeFiles(fmt.Sprintf(around, "int", 1, 1, 1, 1),
		fmt.Sprintf(around, "long", 1, 2, 1, 1), fmt.Sprintf(around, "int", 3, 1, 3, 3))
	if want := fmt.Sprintf(around, "long", 3, 2, 3, 3); err != nil || got != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}
