package rules

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestAFileOfRulesIsTheSameHoweverItIsSaved(t *testing.T) {
	const clean = "# don't\n\ngold >= 0 # never in debt\n  // more\nname != \"a \\\" # b\"\nnote.#text == 'é'"
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"f:3 gold >= 0", `f:5 name != "a \" # b"`, "f:6 note.#text == 'é'"}
	for _, text := range []string{clean, "\ufeff" + windows, wide} {
		rules, err := Read("f", []byte(text))
		var got []string
		for _, r := range rules {
			got = append(got, r.Place+" "+r.Text())
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}
