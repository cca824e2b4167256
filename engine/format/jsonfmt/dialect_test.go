package jsonfmt_test

import (
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

const guid = "3f2504e0-4f89-11d3-9a0c-0305e82c3301"

// dialects are saves as single serializers write them, with their trees.
var dialects = map[string]string{
	`{"f":[{"__type" : "bool"true},{"__type":"int"-5 },{"__type":"string""a"}]}`: `{f: [` +
		`{__type: "bool", value: true}, {__type: "int", value: -5}, {__type: "string", value: "a"}]}`,
	`{"a":-nan(ind),"b":[nan(snan),1.#INF,-1.#IND,1.#QNAN00,-1.#INF00e+000]}`: `{a: -nan(ind), ` +
		`b: [nan(snan), 1.#INF, -1.#IND, 1.#QNAN00, -1.#INF00e+000]}`,
	`{"at":new Date(1234567890),"on":[new Date( 2020, 1, 2 )]}`: `{at: "new Date(1234567890)", ` +
		`on: ["new Date( 2020, 1, 2 )"]}`,
	`{"p":{"$type": "UnityEngine.Vector2", 0.47, -1E-05},"hp":1}`: `{p: {$type: "UnityEngine.Vector2", ` +
		`0: 0.47, 1: -1E-05}, hp: 1}`,
	`{"$id":0,"$type":"0|Key","ver":1,2,"x",{"$type":3,true},$iref:0,"n":null}`: `{$id: 0, $type: "0|Key", ver: 1, ` +
		`0: 2, 1: "x", 2: {$type: 3, 0: true}, 3: "$iref:0", n: null}`,
	"[$iref:15,$eref:2,$guidref:" + guid + ",$strref:a b\r\n,$fstrref:\"c,]\"," + guid + "]": `[` +
		`"$iref:15", "$eref:2", "$guidref:` + guid + `", "$strref:a b", "$fstrref:\"c,]\"", "` + guid + `"]`,
	"{ // note\r\"a\":1\r}": `{a: 1}`,
}

func TestJSONDialectsOpenAndNoCutOfThemIsWhole(t *testing.T) {
	for save, want := range dialects {
		formattest.WantTree(t, []byte(save), "json", format.Whole, want)
		for size := 3; size < len(save); size++ {
			if doc := formattest.Open(t, []byte(save[:size])); doc.Proof != format.Broken && save[size-1] != '/' {
				t.Errorf("%q is %+v", save[:size], doc.Verdict)
			}
		}
	}
}

func TestAValueWithNoKeyIsOnlyReadWhereItsSerializerWritesOne(t *testing.T) {
	for _, text := range []string{
		`{"hp":1,2}`, `{"$type":"Game.Save","hp":1,2}`, `{"$id":"1","hp":1,2}`, `{"name":"a"true}`,
		`{"__type":"a"1,"b":2}`, `{"__type":"a""value":2}`, `{"a":1.#}`, `{"a":nan(a b)}`, `{"a":$iref:}`,
	} {
		if doc := formattest.Open(t, []byte(text)); doc.Proof != format.Unparsed {
			t.Errorf("%s is %+v", text, doc.Verdict)
		}
	}
}

func TestSkimmingFindsValuesWithNoKey(t *testing.T) {
	save := []byte(`{"skip":{"$type":1,[2]},"p":{"$type":1,0.5,{"$type":2,7}},"b":{"__type":"int"5}}`)
	for path, want := range map[string]string{"p[0]": "0.5", "p.1.0": "7", "b": "5"} {
		field, err := tree.ParseField(path)
		if err != nil {
			t.Fatal(err)
		}
		root := format.NewSkimmer(tree.NewReach(path)).Open(save, layer.Options{}).Tree
		trail, err := root.Find(field)
		if got := root.At(trail); err != nil || got.Text != want {
			t.Errorf("%s is %+v (%v), want %s", path, got, err, want)
		}
	}
}
