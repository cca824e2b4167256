package inspect

import (
	"fmt"
	"strings"
	"testing"
)

func TestSchemaChanges(t *testing.T) {
	const xml = `<?xml version="1.0"?>`
	for _, c := range [][3]string{
		// Playing changes no schema.
		{`{"a":1,"b":[],"c":null,"d":{},"e":"NaN"}`, `{"e":2,"a":1.5,"b":[{"x":1}],"c":{"y":1},"d":{"k":1}}`, ""},
		{`{"m":{"1":{"a":1}}}`, `{"m":{"27":{"a":2},"3,-4":{"a":3}}}`, ""},
		{`{"m":{"v":1,"npc_1":5,"npc_2":5}}`, `{"m":{"v":1,"npc_9":5}}`, ""},
		{`{"m":{"key":{"id":"key"}}}`, `{"m":{"axe":{"id":"axe"}}}`, ""},
		{`{"m":{"ann":{"hp":1},"bo":{"hp":1}}}`, `{"m":{"ann":{"hp":1},"bo":{"hp":1},"cy":{"hp":2}}}`, ""},
		{`{"m":{"a":true,"b":true,"c":true,"d":true}}`, `{"m":{"a":true,"e":true,"f":true}}`, ""},
		{xml + `<s><l><i>1</i></l><e/></s>`, xml + `<s><l><i>1</i><i>2</i></l><e><i>1</i></e></s>`, ""},
		{`return {a={1,2},b={}}`, `return {a={[5]=1},b={x=1}}`, ""},

		// A build does.
		{`{"a":1,"b":true}`, `{"a":"1","c":[]}`, "change a number string; remove b boolean ; add c  list"},
		{`{"l":[{"a":1},{"a":2}]}`, `{"l":[{"a":1},{"a":"x"}]}`, "change l[*].a number number or string"},
		{`{"a":[]}`, `{"a":{}}`, "change a list object"},
		{`{"m":{"9f2c":{"a":1}}}`, `{"m":{"77ab":{"a":1,"b":2}}}`, "add m.*.b  number"},
		{`{"max_hp":1,"z":0}`, `{"z":0,"maxHp":"1"}`, "rename maxHp number string; change maxHp number string"},
		{`{"p":{"a":1,"b":2,"c":3}}`, `{"q":{"a":4,"b":5}}`, "rename q object object; remove q.c number "},
		{`{"a":5,"z":0}`, `{"z":0,"b":6}`, "remove a number ; add b  number"},
		{`{"t":{"pos":{"x":1,"y":1},"rot":{"x":1,"y":1}}}`, `{"t":{"pos":{"x":1,"y":1},"rot":{"x":1,"y":1},` +
			`"size":{"x":1,"y":1}}}`, "add t.size  object"},
		{xml + `<s><i><a>1</a></i></s>`, xml + `<s><i><a>1</a></i><i><a>1</a><b>2</b></i></s>`, "add i[*].b  number"},
	} {
		changes, _ := SchemaChanges(openText(c[0]), openText(c[1]), nil)
		var got []string
		for _, change := range changes {
			got = append(got, fmt.Sprint(change.Op, " ", change.Path, " ", change.Old, " ", change.New))
		}
		if text := strings.Join(got, "; "); text != c[2] {
			t.Errorf("%s → %s:\n got %s\nwant %s", c[0], c[1], text, c[2])
		}
	}
}
