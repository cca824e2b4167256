package jsonfmt_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

func TestSetInDialectsChangesOnlyTheValue(t *testing.T) {
	for _, c := range []struct{ around, old, path, value, want string }{
		{`[{"__type" : "bool"true},{"__type" : "int"%s}]`, "5", "[1]", "-70", "-70"},
		{`{"a":{"__type":"string"%s},"b":1}`, `"x"`, "a", "y z", `"y z"`},
		{`{"a":-nan(ind),"b":%s}`, "1.#INF", "b", "2.5", "2.5"},
		{`{"b":%s}`, "1", "b", "-1.#IND", "-1.#IND"},
		{`{"at":new Date(1, 2),"p":{"$type":"0|V", 0.47, %s}}`, "0.40", "p[1]", "9", "9"},
		{`{"$id":0,$iref:1,"x",{"$type":1,2},"n":%s}`, "1", "n", "2", "2"},
		{`{"r":%s,"n":1}`, "$iref:15", "r", "$iref:2", "$iref:2"},
		{`{"r":%s}`, `$fstrref:"a"`, "r", "null", "null"},
		{`{"at":%s}`, "new Date(1)", "at", "new Date(2)", "new Date(2)"},
		{`{"id":%s}`, `"` + guid + `"`, "id", "none", `"none"`},
	} {
		doc := formattest.Open(t, fmt.Appendf(nil, c.around, c.old))
		got, err := doc.Set(formattest.TrailTo(t, doc, c.path), c.value)
		testkit.Must(t, err)
		if want := fmt.Sprintf(c.around, c.want); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	doc := formattest.Open(t, []byte(`{"id":`+guid+`}`))
	if got, err := doc.Set(formattest.TrailTo(t, doc, "id"), "none"); err == nil {
		t.Errorf("a GUID without quotes became %s", got)
	}
}

func TestSetInsideStringsEqualsWritingAfresh(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		quote := func(text string) string {
			quoted, err := json.Marshal(text)
			if err != nil {
				t.Fatal(err)
			}
			return string(quoted)
		}
		old, value := fmt.Sprint(rapid.Int64().Draw(t, "old")), fmt.Sprint(rapid.Int64().Draw(t, "value"))
		before, after, trail := old, value, tree.Trail{}
		for range rapid.IntRange(1, 5).Draw(t, "depth") {
			if len(trail) > 0 && rapid.Bool().Draw(t, "in a string") {
				before, after = quote(before), quote(after)
			}
			other := quote(rapid.String().Draw(t, "other"))
			space := rapid.StringMatching("[ \r\n\t]{0,2}").Draw(t, "space")
			layouts := []string{`[%[1]s,%[2]s%[3]s%[2]s]`, `{%[1]s:%[1]s,"n"%[2]s:%[2]s%[3]s,"z":0}`}
			around := rapid.SampledFrom(layouts).Draw(t, "around")
			before = fmt.Sprintf(around, other, space, before)
			after = fmt.Sprintf(around, other, space, after)
			trail = append(trail, 1)
		}
		doc := format.Open([]byte(before), layer.Options{})
		if got, err := doc.Set(trail, value); err != nil || string(got) != after {
			t.Fatalf("got %s, %v; want %s", got, err, after)
		}
	})
}

func TestNewTextIsEscapedWhereTheGameEscapes(t *testing.T) {
	for around, want := range map[string]string{
		`{"a":"\u00e9","n":%s}`:            `"\u00eb\ud83d\ude00"`,
		`{"a":"\u4e2d","n":%s}`:            `"\u00eb\ud83d\ude00"`,
		"\ufeff" + `{"a":"\u00E9","n":%s}`: `"\u00EB\uD83D\uDE00"`,
		`{"a":"\u00e9 é","n":%s}`:          `"ë😀"`,
		`{"a":"\u001f\u003C","n":%s}`:      `"ë😀"`,
	} {
		doc := formattest.Open(t, fmt.Appendf(nil, around, `"x"`))
		got, err := doc.Set(formattest.TrailTo(t, doc, "n"), "ë😀")
		if want := fmt.Sprintf(around, want); err != nil || string(got) != want {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	}
	doc := formattest.Open(t, []byte(`{"s":"{\"a\":\"\\u00e9\"}"}`))
	at := formattest.TrailTo(t, doc, "s")
	added, err := doc.Edit(format.Request{Op: format.Add, At: at, Before: 1, Key: "ä", Value: "ö"})
	if want := `{"s":"{\"a\":\"\\u00e9\",\"\\u00e4\":\"\\u00f6\"}"}`; err != nil || string(added.Data) != want {
		t.Errorf("got %s (%v), want %s", added.Data, err, want)
	}
}
