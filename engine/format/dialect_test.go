package format_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

const guid = "3f2504e0-4f89-11d3-9a0c-0305e82c3301"

// jsonDialects are saves as single serializers write them, with their trees.
var jsonDialects = map[string]string{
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
	for save, want := range jsonDialects {
		variantWant(t, []byte(save), "json", format.Whole, want)
		for size := 3; size < len(save); size++ {
			if doc := openChecked(t, []byte(save[:size])); doc.Proof != format.Broken && save[size-1] != '/' {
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
		if doc := openChecked(t, []byte(text)); doc.Proof != format.Unparsed {
			t.Errorf("%s is %+v", text, doc.Verdict)
		}
	}
}

func TestPickFindsValuesWithNoKey(t *testing.T) {
	save := []byte(`{"skip":{"$type":1,[2]},"p":{"$type":1,0.5,{"$type":2,7}},"b":{"__type":"int"5}}`)
	for path, want := range map[string]string{"p[0]": "0.5", "p.1.0": "7", "b": "5"} {
		got, err := format.Pick(save, layer.Options{}, path)
		if err != nil || got.Text != want {
			t.Errorf("%s is %+v (%v), want %s", path, got, err, want)
		}
	}
}

func TestNonFiniteNumbersOfCRuntimes(t *testing.T) {
	nan, infinity := math.NaN(), math.Inf(1)
	for word, want := range map[string]float64{
		"-nan(ind)": nan, "nan(snan)": nan, "NAN(0x7ff)": nan, "-1.#IND": nan, "-1.#IND00": nan, "1.#QNAN0": nan,
		"1.#SNAN": nan, "1.#R": nan, "1.#INF": infinity, "1.#J": infinity, "-1.#INF00e+000": -infinity,
	} {
		for _, c := range []struct{ name, around string }{
			{"json", `{"s":{"hp":%s,"mp":2}}`}, {"lua", `return {s={hp=%s,mp=2}}`}, {"lua", `{s={["hp"]=%s}}`},
			{"ini", "[s]\nhp=%s\nmp=2\n"}, {"ini", "[s]\nhp=%s\nname=Bob Smith\n"},
			{"xml", "<a><s><hp>%s</hp></s></a>"},
		} {
			save := fmt.Appendf(nil, c.around, word)
			doc := openChecked(t, save)
			if doc.Format != c.name || doc.Cause != "" {
				t.Fatalf("%q is %+v", save, doc.Verdict)
			}
			hp := doc.Tree.At(trailTo(t, doc, "s.hp"))
			got, ok := hp.Float()
			if !ok || hp.Text != word || fmt.Sprint(got) != fmt.Sprint(want) || hp.IsNaN() != math.IsNaN(want) {
				t.Errorf("%q has %+v, which is %v", save, hp, got)
			}
			if hp.IsNaN() && !format.MayHoldNaN(save, layer.Options{}) {
				t.Errorf("%q is said to hold no NaN", save)
			}
		}
	}
	godot := []byte("[s]\n\nat=Vector2( 1.#INF, -nan(ind) )\n")
	variantWant(t, godot, "ini", format.Opaque, "{s: {at: (1.#INF, -nan(ind))}}")
}

// lengthStyles put a length before a text.
var lengthStyles = map[string]func(text string) []byte{
	"7 bits": func(s string) []byte { return append(binary.AppendUvarint(nil, uint64(len(s))), s...) },
	"little": func(s string) []byte { return append(binary.LittleEndian.AppendUint32(nil, uint32(len(s))), s...) },
	"big":    func(s string) []byte { return append(binary.BigEndian.AppendUint32(nil, uint32(len(s))), s...) },
}

// ofLength fills a pattern with letters up to a length.
func ofLength(pattern string, length int) string {
	return fmt.Sprintf(pattern, strings.Repeat("a", length-len(pattern)+len("%s")))
}

func TestJSONAfterItsLengthOpensAndIsEdited(t *testing.T) {
	t.Parallel()
	lengths := []int{1<<14 - 1, 1 << 14, 1 << 16}
	for length := 8; length < 600; length++ {
		lengths = append(lengths, length)
	}
	for style, prefixed := range lengthStyles {
		for _, length := range lengths {
			save := prefixed(ofLength(`{"s":"%s"}`, length))
			doc := openChecked(t, save)
			// A length of 91 is a bracket, so that file may also be a list that is cut short.
			if doc.Kind() != "length › json" || (doc.Proof == format.Whole) == (save[0] == '[' && style == "7 bits") {
				t.Fatalf("%s, %d: %+v", style, length, doc.Verdict)
			}
			edited, err := doc.Set(trailTo(t, doc, "s"), strings.Repeat("a", length-len(`{"s":""}`)+1))
			testkit.Must(t, err)
			if want := prefixed(ofLength(`{"s":"%s"}`, length+1)); !slices.Equal(edited, want) {
				t.Fatalf("%s, %d: the edit gives %.20q", style, length, edited)
			}
		}
	}
}

func TestWhatFollowsATextAndItsLengthIsShownAndProvesNothing(t *testing.T) {
	save := append(lengthStyles["7 bits"](`{"hp":1}`), 7, 0, 0, 0)
	variantWant(t, save, "json", format.Unparsed, "{json: {hp: 1}, trailing: <4 B> 07 00 00 00}")
	doc := openChecked(t, save)
	if _, err := doc.Set(trailTo(t, doc, "json.hp"), "2"); err == nil {
		t.Error("it was edited")
	}
	if doc := openChecked(t, append(lengthStyles["7 bits"](`{"hp":1}`), 0, 0)); doc.Proof == format.Whole {
		t.Error("with zeros after it, it is whole")
	}
}

func TestTheFirstLetterOfATextIsNoLength(t *testing.T) {
	for _, text := range []string{
		ofLength("ammo=3\nname=%s\n", 'a'+1), ofLength("Hello, %s", 'H'+1), ofLength(`[["%s"]]`, '['+1),
		"[" + ofLength(`{"s":"%s"}`, '[') + ",{}]",
	} {
		if doc := openChecked(t, []byte(text)); len(doc.Layers) > 0 {
			t.Errorf("%q is %s", text, doc.Kind())
		}
	}
}
