package format

import (
	"reflect"
	"strings"
	"testing"

	"savescope/engine/format/internal/decode"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

// checkSpans reads a file's payload again with spans. The tree must be the one that Open gives, and each stored value
// must have a span inside the payload.
func checkSpans(t *testing.T, name string, data []byte) {
	t.Helper()
	doc := Open(data, layer.Options{})
	if doc.format == nil || doc.format.noSpans || doc.Tree == nil {
		return
	}
	root, spans, err := decode.Record(doc.format.read, doc.Payload)
	testkit.Must(t, err)
	size := len(doc.Text())
	var visit func(n *tree.Node)
	visit = func(n *tree.Node) {
		span, ok := spans.Of(n)
		// Readers make up values such as "$ref", and a null or an empty text may take no bytes.
		stored := !n.Branch() && n.Kind != tree.Null && n.Text != "" && !strings.HasPrefix(n.Key, "$")
		if stored && !ok || span.From < 0 || span.From > span.To || span.To > size {
			t.Fatalf("%s: %s %s has the span %+v (%t) in %d bytes", name, n.Key, n.Summary(40), span, ok, size)
		}
		n.SpanID = 0
		for i := range n.Children {
			visit(&n.Children[i])
		}
	}
	visit(root)
	layer.Options{}.Within(data, func(opts layer.Options) {
		(&opener{opts: opts}).openNested(&Document{Verdict: doc.Verdict, Tree: root})
	})
	if !reflect.DeepEqual(root, doc.Tree) {
		t.Errorf("%s: with spans, it has another tree", name)
	}
}

func TestEveryStoredValueHasASpan(t *testing.T) {
	for name, payload := range fixturePayloads(t) {
		for size := len(payload); size > 0; size -= 1 + len(payload)/50 {
			checkSpans(t, name, payload[:size])
		}
	}
}

func TestEveryStoredValueOfTheCorpusHasASpan(t *testing.T) {
	for _, save := range testkit.Manifest(t) {
		checkSpans(t, save.Name, testkit.Read(t, save.Path))
	}
}

func TestWhatEachFormatCanDo(t *testing.T) {
	for _, name := range append(Names(), Binary, mixed) {
		v := Verdict{Format: name}
		lenient := name == "ini" || name == "toml" || name == "paradox"
		got := [3]bool{v.IsJSON(), v.NestsBody(), v.Lenient()}
		want := [3]bool{name == "json" || name == "jsonl", name == "json" || name == "lua", lenient}
		if got != want {
			t.Errorf("%s: IsJSON, NestsBody and Lenient are %v, want %v", name, got, want)
		}
	}
}
