package pickle_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	return testkit.Read(t, filepath.Join("testdata", name+".pickle"))
}

// kinds is what testdata/make.py writes in every protocol.
const kinds = `{numbers: [0, 255, 65535, -1, 2147483648, -1180591620717411303424, 0.1, Infinity], ` +
	`flags: [true, false, null], bytes: [<0 B> , <2 B> 00 ff, <1 B> 61], sets: [[9, 10, "a", "b"], [1]], ` +
	`keys: {"[1, \"a\"]": 1, 2: 3}, hero: {$type: "store.Hero", name: "Zoë 😀\n\\u", self: {$ref: "hero"}}, ` +
	`again: {$ref: "hero"}, byHero: [{key: {$ref: "hero"}, value: 1}], slotted: {$type: "store.Slotted", a: 1}, ` +
	`bag: {$type: "store.Bag", owner: "me", $items: [1]}, class: {$global: "store.Hero"}, ordered: {a: 1}, ` +
	`default: {a: []}, queue: [1], dates: ["2024-02-29", "2024-02-29T01:02:03.000004"], ` +
	`price: {$type: "decimal.Decimal", $args: ["1.5"]}}`

func TestEveryProtocolGivesTheSameTree(t *testing.T) {
	for protocol := range 6 {
		formattest.WantTree(t, fixture(t, fmt.Sprint("kinds-", protocol)), "pickle", format.Whole, kinds)
	}
}

func TestRenPyVariablesShowAsTheScriptNamesThem(t *testing.T) {
	const want = `{store: {gold: 5, bag: {box: {inner: [1]}}, seen: ["a", "b"], "mod.on": true}, ` +
		`rollback: {$type: "renpy.rollback.RollbackLog", first: {$ref: "store.bag.box.inner"}}}`
	formattest.WantTree(t, fixture(t, "renpy"), "pickle", format.Whole, want)
}

func TestOddPickles(t *testing.T) {
	for data, want := range map[string]string{
		"\x80\x02]q\x00(U\x02éU\x01\xffU\x01\x00e.":                       `["é", <1 B> ff, <1 B> 00]`,
		"(dp0\r\nS'it\\'s \\xc3\\xa9'\r\np1\r\nL5L\r\nsV\\u00e9\nI01\ns.": `{"it's é": 5, é: true}`,
		"(i__main__\nOld\np0\n(dp1\nS'a'\nI1\nsb.":                        `{$type: "__main__.Old", a: 1}`,
		"\x80\x02cos\nsystem\nU\x04date\x85R.":                            `{$type: "os.system", $args: ["date"]}`,
		"\x80\x02K\x01.":                                                  `1`,
	} {
		formattest.WantTree(t, []byte(data), "pickle", format.Whole, want)
	}
	formattest.WantTree(t, []byte("\x80\x02K\x01.\x80\x02]."), "pickle", format.Opaque, `[1, []]`)
	formattest.Want(t, slices.Concat(fixture(t, "renpy"), []byte("tail")), "pickle", format.Opaque, "")
	for _, other := range []string{"(see it).", "cat\ndog\n.", "].", "\x80\x02X\xff\xff\xff\x7fa", "\x80\x03N. etc"} {
		if v := format.Check([]byte(other), layer.Options{}); v.Format == "pickle" {
			t.Errorf("%q is %+v", other, v)
		}
	}
}

func TestACutPickleIsDamagedOnlyAfterAWholeOne(t *testing.T) {
	data := fixture(t, "kinds-4")
	formattest.WantCuts(t, data, 50, format.Unparsed)
	cause := format.Check(data[:200], layer.Options{}).BrokenAs("pickle", true)
	if !strings.Contains(cause, "ends early") {
		t.Errorf("after a whole version, the cause is %q", cause)
	}
}

func TestPickleChainsAndReferencesStaySmall(t *testing.T) {
	for name, data := range map[string]string{
		"chain":    "\x80\x02N" + strings.Repeat("\x85", 20000) + ".",
		"doubling": "\x80\x02N" + strings.Repeat("2\x86", 100) + ".",
		"string":   "\x80\x02(X\x00\x40\x00\x00" + strings.Repeat("s", 1<<14) + strings.Repeat("2", 1<<12) + "l.",
	} {
		doc := formattest.Want(t, []byte(data), "pickle", format.Whole, "")
		if size := len(doc.Tree.Summary(1 << 30)); size > 200*len(data) || formattest.Depth(doc.Tree) > tree.MaxDepth {
			t.Errorf("%s of %d bytes shows as %d, %d deep", name, len(data), size, formattest.Depth(doc.Tree))
		}
	}
}

func TestAPickleSaysWhyItIsNotEdited(t *testing.T) {
	formattest.WantCommandRefused(t, fixture(t, "renpy"), "set store.gold 999", "a program that the game runs")
}

func TestRenPyCorpus(t *testing.T) {
	for name, want := range map[string][2]string{
		"1-1-LT1.save": {"log.store._history_list[0].who", "Eileen"},
		"persistent":   {"_preferences.afm_time", "15"},
	} {
		doc := formattest.Open(t, testkit.Read(t, testkit.Corpus(t, "renpy/"+name)[0]))
		if got := doc.Tree.At(formattest.TrailTo(t, doc, want[0])).Text; got != want[1] || doc.Proof != format.Whole {
			t.Errorf("%s of %s is %q, and the file is %+v", want[0], name, got, doc.Verdict)
		}
	}
}

func FuzzPickle(f *testing.F) {
	for _, name := range []string{"kinds-0", "kinds-1", "kinds-2", "kinds-5", "renpy"} {
		f.Add(fixture(f, name))
	}
	f.Fuzz(func(t *testing.T, data []byte) { formattest.OpenAndChange(t, data) })
}
