package format_test

import (
	"fmt"
	"testing"

	"savescope/engine/internal/testkit"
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
		doc := openChecked(t, fmt.Appendf(nil, c.around, c.old))
		got, err := doc.Set(trailTo(t, doc, c.path), c.value)
		testkit.Must(t, err)
		if want := fmt.Sprintf(c.around, c.want); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	doc := openChecked(t, []byte(`{"id":`+guid+`}`))
	if got, err := doc.Set(trailTo(t, doc, "id"), "none"); err == nil {
		t.Errorf("a GUID without quotes became %s", got)
	}
}
