package inspect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"savescope/engine/config"
	"savescope/engine/internal/exactflate"
	"savescope/engine/layer"
)

func openText(text string) *Save {
	return new(Keyring).Opener(config.Default()).Open("a.sav", "a.sav", []byte(text))
}

func TestUpToCutKeepsOnlyFinishedValues(t *testing.T) {
	for text, want := range map[string]string{
		`{"hp":1,"gold":12`:                           `{hp: 1}`,
		`{"hp":1,"scene":"Fou`:                        `{hp: 1}`,
		"\x40" + `{"hp":1,"scene":"Docks","gol`:       `{hp: 1, scene: "Docks"}`,
		`{"hp":1,"sce`:                                `{hp: 1}`,
		`{"hp":1,"bag":[{"id":"a"},{"id":"b","n":`:    `{hp: 1, bag: [{id: "a"}, {id: "b"}]}`,
		`{"hp":1,bag:{size:2,name`:                    `{hp: 1, bag: {size: 2}}`,
		`{"hp":1,{"x":1,"y"`:                          `{hp: 1}`,
		`{"hp":1,"a":[2,` + strings.Repeat("\x00", 9): `{hp: 1, a: [2]}`,
	} {
		save := openText(text)
		if got := save.UpToCut(); got == nil || got.Summary(99) != want {
			t.Errorf("%q gives %v, want %s", text, got, want)
		}
		if save.Tree != nil || !save.Damaged() {
			t.Errorf("%q has a tree, or is not damaged", text)
		}
	}
	if openText(`{"hp":1}`).UpToCut() != nil {
		t.Error("a whole save has a cut")
	}
}

func TestUpToCutLooksUnderACutLayer(t *testing.T) {
	payload := []byte(`{"hp":7,"log":[`)
	for i := range 60_000 {
		payload = fmt.Appendf(payload, "%d,", i*i)
	}
	payload = append(payload, "0]}"...)
	gzipped, err := layer.Gzip(payload)
	if err != nil {
		t.Fatal(err)
	}
	zlibbed, err := exactflate.Append([]byte{0x78, 0x9c}, payload, exactflate.Level(6))
	if err != nil {
		t.Fatal(err)
	}
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string][]byte{"gzip": gzipped, "zlib": zlibbed, "zstd": encoder.EncodeAll(payload, nil)}
	for name, file := range files {
		save := openText(string(file[:len(file)/2]))
		got := save.UpToCut()
		if got == nil || got.Child("hp").Text != "7" || len(got.Child("log").Children) < 10_000 {
			t.Errorf("%s: little or nothing is read before the cut", name)
		}
		if save.Tree != nil || !save.Damaged() {
			t.Errorf("%s: it has a tree, or is not damaged", name)
		}
	}
}
