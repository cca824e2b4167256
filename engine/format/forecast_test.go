package format

import (
	"archive/zip"
	"bytes"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"savescope/engine/format/internal/decode"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

// fixturePayloads returns the payload of every file in the formats' testdata folders, by its path.
func fixturePayloads(t *testing.T) map[string][]byte {
	t.Helper()
	paths, err := filepath.Glob("*/testdata/*.*")
	testkit.Must(t, err)
	shared, err := filepath.Glob("internal/*/testdata/*.*")
	testkit.Must(t, err)
	if len(paths) == 0 || len(shared) == 0 {
		t.Fatal("fixtures are missing")
	}
	payloads := map[string][]byte{}
	for _, path := range append(paths, shared...) {
		payloads[path] = layer.Unwrap(testkit.Read(t, path), layer.Options{Recognise: Recognise}).Payload
	}
	return payloads
}

func TestAForecastIsNeverMoreThanTheTree(t *testing.T) {
	payloads := fixturePayloads(t)
	group := "<a>" + strings.Repeat("<b><c/><d>1</d></b>", 20) + "</a>"
	payloads["nested XML"] = []byte("<r>" + strings.Repeat(group, 20) + "</r>")
	for name, payload := range payloads {
		for _, f := range formats {
			if _, claimed := f.read(payload, nil); !claimed {
				continue
			}
			counted, built := decode.Measure(func(b *decode.Builder) { f.read(payload, b) })
			if counted.Values > built.Values || counted.Stack > built.Stack {
				t.Errorf("%s as %s: counted %+v, built %+v", name, f.name, counted, built)
			}
		}
	}
}

func TestATreeThatCannotFitIsRefusedEarly(t *testing.T) {
	const limit = 128 << 20
	data := []byte("[" + strings.Repeat("0,", 1<<20) + "0]")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	doc := Open(data, layer.Options{MaxMemory: limit})
	runtime.ReadMemStats(&after)
	if doc.Refusal == nil || doc.Tree != nil || doc.Proof != Whole {
		t.Fatalf("it opened as %+v", doc.Verdict)
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > limit/3 {
		t.Errorf("the refusal took %d MiB", used>>20)
	}
}

func TestAnArchiveOfMembersThatCannotFitIsRefusedEarly(t *testing.T) {
	const members = 12
	large := "[" + strings.Repeat("0,", 600_000) + "0]"
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for i, content := range append(slices.Repeat([]string{large}, members), `{"gold":1}`) {
		member, err := w.CreateHeader(&zip.FileHeader{Name: strconv.Itoa(i)})
		testkit.Must(t, err)
		_, err = member.Write([]byte(content))
		testkit.Must(t, err)
	}
	testkit.Must(t, w.Close())
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	doc := Open(archive.Bytes(), layer.Options{MaxMemory: 96 << 20})
	runtime.ReadMemStats(&after)
	if doc.Refusal == nil || doc.Tree == nil || doc.Tree.Children[members].Child("gold") == nil {
		t.Fatalf("it opened as %+v", doc.Verdict)
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > 3*uint64(archive.Len()) {
		t.Errorf("the refusal took %d MiB", used>>20)
	}
}

func TestOpenTreesShareTheLimit(t *testing.T) {
	data, opts := testkit.Save(20_000, 0), layer.Options{MaxMemory: 30 << 20}
	first := Open(data, opts)
	if first.Tree == nil {
		t.Fatal(first.Cause)
	}
	tree := first.Tree
	if second := Open(data, opts); second.Refusal == nil || !second.Refusal.Crowded || second.Proof != Whole {
		t.Errorf("a second tree opened as %+v", second.Verdict)
	}
	runtime.KeepAlive(tree)
	if third := Open(data, opts); third.Tree == nil {
		t.Errorf("with the first tree out of use: %s", third.Cause)
	}
}

func TestAVeryLongListKeepsItsValuesAndItsNeighbours(t *testing.T) {
	const count = 1<<20 + 1
	doc := Open([]byte(`{"a":1,"map":[7,`+strings.Repeat("0,", count-2)+`9],"b":[2,3]}`), layer.Options{})
	if doc.Tree == nil {
		t.Fatal(doc.Cause)
	}
	list := doc.Tree.Child("map").Children
	if len(list) != count || list[0].Text != "7" || list[count-1].Text != "9" {
		t.Errorf("the list has %d values, from %s to %s", len(list), list[0].Text, list[len(list)-1].Text)
	}
	if a, b := doc.Tree.Child("a").Summary(20), doc.Tree.Child("b").Summary(20); a != "1" || b != "[2, 3]" {
		t.Errorf("beside it are %s and %s", a, b)
	}
}
