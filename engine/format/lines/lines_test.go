package lines_test

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

func open(text string) format.Document { return format.Open([]byte(text), layer.Options{}) }

func TestTextOpensAsLinesAndProvesNothing(t *testing.T) {
	for text, want := range map[string]string{
		"7":                                 `["7"]`,
		"100 \r\nBob \r\n\r\n2.5 \r\n":      `["100", "Bob ", "", "2.5"]`,
		"id,name\r1,Bob":                    `["id,name", "1,Bob"]`,
		"\ufeffé\n":                         `["é"]`,
		"level 3\x00":                       `["level 3"]`,
		"42\x00":                            `["42"]`,
		"\xff\xfea\x00\n\x00\xe9\x00":       `["a", "é"]`,
		"\x001\x000\x00\r\x00\n\x00b":       `["10", "b"]`,
		"Spielst\xe4nde\n\x80 5\x81\n":      `["Spielstände", "€ 5\u0081"]`,
		"Note: this is not YAML.\nNor: it ": `["Note: this is not YAML.", "Nor: it "]`,
	} {
		doc := formattest.Want(t, []byte(text), "text", format.Opaque, "{lines: "+want+"}")
		if verdict := format.Check([]byte(text), layer.Options{}); verdict.Kind() != format.Binary {
			t.Errorf("%q is %s to the sync", text, verdict.Kind())
		}
		if doc.Unencrypted() || len(doc.Gaps()) != 1 || !doc.Gaps()[0].Usual {
			t.Errorf("%q counts as decoded, with the gaps %v", text, doc.Gaps())
		}
	}
}

func TestBinaryDataIsNoText(t *testing.T) {
	for _, data := range []string{
		"", "\x00", "d\x00", "d\x00\x00\x00", "\xe8\x03", "name\x00more", "text\x00\x00", "\xcd\xcc\xccB", "\x1bA",
		"d\x002\x00K\x00P\x00\xb0\x04", "#\x00#\x00$\x00%\x00#\x00", strings.Repeat("\xff", 100),
	} {
		if doc := open(data); doc.Tree != nil {
			t.Errorf("%q opens as %s", data, doc.Tree.Summary(80))
		}
	}
	const files = 5000
	taken := 0
	for seed := range uint64(files) {
		if doc := open(string(testkit.Noise(seed, 8+int(seed%60)))); doc.IsLines() {
			taken++
		}
	}
	if taken > files/1000 {
		t.Errorf("%d of %d files of noise open as text", taken, files)
	}
}

func TestADamagedSaveIsNoText(t *testing.T) {
	for _, text := range []string{`{"hp": 1,` + "\n" + `"na`, "<save>\n<hp>1</hp>\n<na"} {
		doc := open(text)
		if _, shown := doc.AsLines(); doc.Proof != format.Broken || doc.IsLines() || shown {
			t.Errorf("%q opens as %+v", text, doc.Verdict)
		}
	}
}

func TestATextThatStopsParsingIsShownAndNotEdited(t *testing.T) {
	doc := open("{\n\"hp\" 1 ?\n}\n")
	shown, ok := doc.AsLines()
	if !ok || doc.Tree != nil || shown.Format != "json" || len(shown.Tree.Children[0].Children) != 3 {
		t.Fatalf("it is shown as %+v", shown)
	}
	if _, err := shown.Set(tree.Trail{0, 1}, "x"); err == nil || format.Mergeable(&shown, &shown, &shown) == nil {
		t.Error("it can be edited or merged")
	}
}

func TestClearTextBearsOutAGuessedLayer(t *testing.T) {
	const text = "Bob the Brave\n100\n2.5\n"
	var packed bytes.Buffer
	w, err := flate.NewWriter(&packed, flate.BestCompression)
	testkit.Must(t, err)
	_, err = w.Write([]byte(text))
	testkit.Must(t, err)
	testkit.Must(t, w.Close())
	encoded := base64.StdEncoding.EncodeToString([]byte(text))
	for kind, data := range map[string]string{"base64 › text": encoded, "deflate › text": packed.String()} {
		edited, err := formattest.TextEdit{Text: data, Path: "lines[2]", Value: "999"}.Apply(t)
		testkit.Must(t, err)
		if doc := open(edited); doc.Kind() != kind || string(doc.Payload) != "Bob the Brave\n999\n2.5\n" {
			t.Errorf("%s becomes %s: %q", kind, doc.Kind(), doc.Payload)
		}
		if verdict := format.Check([]byte(data), layer.Options{}); verdict.Kind() != format.Binary {
			t.Errorf("%s is %s to the sync", kind, verdict.Kind())
		}
	}
}

func TestADiffAlignsLinesAndCountsThemFromOne(t *testing.T) {
	var got []string
	for _, c := range tree.Diff(open("a,\nb\nc\nd\ne\nf\n").Tree, open("new\na,\nb\nd\ne\nF\ng\n").Tree) {
		got = append(got, fmt.Sprint(c.Op, " ", c.Path))
	}
	if want := "add lines[1], remove lines[3], change lines[6], add lines[7]"; strings.Join(got, ", ") != want {
		t.Errorf("the changes are %q, want %s", got, want)
	}
}

func TestEdits(t *testing.T) {
	const ended, open = "a,\nb\nc\n", "a,\nb\nc"
	formattest.WantTextEdits(t, "text", []formattest.TextEdit{
		{Text: ended, Path: "lines[1]", Value: `é "x", 7`, Want: "é \"x\", 7\nb\nc\n"},
		{Text: open, Path: "lines.3", Value: "", Want: "a,\nb\n\n"},
		{Text: "100 \nb\n", Path: "lines[1]", Value: "999", Want: "999 \nb\n"},
		{Text: "100 \nb\n", Path: "lines[1]", Value: "many", Want: "many\nb\n"},
		{Text: "5", Path: "lines[1]", Value: "12", Want: "12"},
		{Text: "level 3\x00", Op: format.Add, Path: "lines", Value: "7", Want: "level 3\n7\x00"},
		{Text: "Spielst\xe4nde\nb\n", Path: "lines[2]", Value: "€", Want: "Spielst\xe4nde\n\x80\n"},
		{Text: "Spielst\xe4nde\nb\n", Path: "lines[2]", Value: "勇", Err: "Windows-1252"},
		{Text: ended, Path: "lines[0]", Value: "x", Err: "from [1] to [3]"},
		{Text: ended, Path: "lines[2]", Value: "x\ny", Err: "line break"},
		{Text: ended, Op: format.Add, Path: "lines[1]", Value: "x", Want: "x\n" + ended},
		{Text: ended, Op: format.Add, Path: "lines[4]", Value: "x", Want: ended + "x\n"},
		{Text: ended, Op: format.Add, Path: "lines[5]", Value: "x", Err: "from [1] to [4]"},
		{Text: ended, Op: format.Add, Path: "hp", Value: "1", Err: "only its lines"},
		{Text: open, Op: format.Add, Path: "lines", Value: "x", Want: ended + "x"},
		{Text: ended, Op: format.Remove, Path: "lines[3]", Want: "a,\nb\n"},
		{Text: open, Op: format.Remove, Path: "lines[3]", Want: "a,\nb"},
		{Text: "a,\n\nc", Op: format.Remove, Path: "lines[3]", Want: "a,\n\n"},
		{Text: "a,\n", Op: format.Remove, Path: "lines[1]", Err: "only line"},
	})
}

func TestMerges(t *testing.T) {
	lines := func(letters string) string { return "#!\n" + strings.Join(strings.Split(letters, ""), "\n") }
	for _, c := range []struct{ base, ours, theirs, want, clash string }{
		{base: "abcde", ours: "Xabcde", theirs: "abcDe", want: "XabcDe"},
		{base: "abcde", ours: "abCde", theirs: "bcdeYZ", want: "bCdeYZ"},
		{base: "abcde", ours: "aXbcde", theirs: "aXbcd", want: "aXbcd"},
		{base: "0000", ours: "1000", theirs: "0001", want: "1001"},
		{base: "0101", ours: "1010", theirs: "0201", clash: "lines"},
		{base: "abcde", ours: "abde", theirs: "abCde", clash: "lines[4]"},
		{base: "abc", ours: "aXbc", theirs: "aYbc", clash: "lines[2+1]"},
	} {
		got, err := formattest.MergeTexts(lines(c.base), lines(c.ours), lines(c.theirs))
		if c.clash == "" && got != lines(c.want) || c.clash != "" && fmt.Sprint(err) != "both sides changed "+c.clash {
			t.Errorf("%+v gives %q, %v", c, got, err)
		}
	}
}

func FuzzLines(f *testing.F) {
	for _, seed := range []string{"a,\r\nb\rc", "100 \n\n", "Spielst\xe4nde\n1\x00", "a\x00,\x00\n\x00b\x00"} {
		f.Add([]byte(seed), "x")
	}
	f.Fuzz(func(t *testing.T, data []byte, value string) {
		if doc := formattest.Open(t, data); doc.IsLines() {
			formattest.TryEveryTextEdit(t, doc, value)
		}
	})
}
