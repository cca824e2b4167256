package format_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"math"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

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
			doc := formattest.Open(t, save)
			if doc.Format != c.name || doc.Cause != "" {
				t.Fatalf("%q is %+v", save, doc.Verdict)
			}
			hp := doc.Tree.At(formattest.TrailTo(t, doc, "s.hp"))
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
	formattest.WantTree(t, godot, "ini", format.Opaque, "{s: {at: (1.#INF, -nan(ind))}}")
}

func TestOnlySavesThatCannotHoldANaNAreRuledOut(t *testing.T) {
	sick, sound := []byte(`{"hp":NaN}`), []byte(`{"hp":1}`)
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	member, err := w.Create("player.json")
	testkit.Must(t, err)
	_, err = member.Write(sick)
	testkit.Must(t, err)
	testkit.Must(t, w.Close())
	for _, c := range []struct {
		name string
		data []byte
		may  bool
	}{
		{"JSON", sick, true},
		{"gzip", testkit.Gzip(t, sick), true},
		{"zip", archive.Bytes(), true},
		{"UTF-16", []byte("\xff\xfe[\x00N\x00a\x00N\x00]\x00"), true},
		{"NBT", formattest.NBTSave(t), true},
		{"sound JSON", sound, false},
		{"sound gzip", testkit.Gzip(t, sound), false},
		{"opaque", testkit.Noise(1, 1001), false},
	} {
		if got := format.MayHoldNaN(c.data, layer.Options{}); got != c.may {
			t.Errorf("%s: %t", c.name, got)
		}
	}
}
