// Package formattest has the checks and the sample saves that the tests of several formats share.
// Only tests may import it.
package formattest

import (
	"reflect"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/decode"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/layer/textenc"
	"savescope/engine/tree"
)

// Want checks a file's format and proof and, unless it is empty, its tree. Binary stands for any file that no format
// claims, and so also for plain text.
func Want(t testing.TB, data []byte, name string, proof format.Proof, want string) format.Document {
	t.Helper()
	doc := Open(t, data)
	found := doc.Format
	if name == format.Binary && doc.IsLines() {
		found = format.Binary
	}
	if found != name || doc.Proof != proof {
		t.Errorf("%.80q is %s with proof %d (%s), want %s with %d", data, doc.Format, doc.Proof, doc.Cause, name, proof)
	} else if want != "" && Summary(t, data) != want {
		t.Errorf("%.80q reads as\n%s, want\n%s", data, Summary(t, data), want)
	}
	return doc
}

// WantCuts checks that no part of a file is whole, and that each from some length on has this proof.
func WantCuts(t *testing.T, data []byte, from int, proof format.Proof) {
	t.Helper()
	for n := range len(data) {
		if doc := Open(t, data[:n]); doc.Proof == format.Whole || n >= from && doc.Proof != proof {
			t.Fatalf("cut to %d bytes, it is %s with proof %d (%s)", n, doc.Format, doc.Proof, doc.Cause)
		}
	}
}

// Summary returns a file's whole tree on one line.
func Summary(t testing.TB, data []byte) string {
	t.Helper()
	doc := format.Open(data, layer.Options{})
	if doc.Tree == nil {
		t.Fatalf("%.60q has no tree: %s (%s)", data, doc.Cause, doc.Kind())
	}
	return doc.Tree.Summary(1 << 20)
}

// Open opens any bytes, and checks what is true for every format. Fuzz targets call it.
func Open(t testing.TB, data []byte) format.Document {
	t.Helper()
	opts := layer.Options{MaxPayload: 1 << 20}
	doc, verdict := format.Open(data, opts), format.Check(data, opts)
	if verdict.Format == format.Binary && verdict.Layers == nil && doc.Tree != nil {
		verdict.Layers = doc.Layers // a layer that only clear text bears out is not taken off to check it
	}
	if doc.Proof != verdict.Proof || !reflect.DeepEqual(doc.Layers, verdict.Layers) {
		t.Errorf("opening gives %+v, and checking %+v", doc.Verdict, verdict)
	}
	if (doc.Proof == format.Broken || doc.Proof == format.Unparsed) && doc.Cause == "" {
		t.Errorf("%s has proof %d and no cause", doc.Kind(), doc.Proof)
	}
	if doc.Tree != nil && Depth(doc.Tree) > tree.MaxDepth+8 {
		t.Errorf("the tree is %d deep", Depth(doc.Tree))
	}
	return doc
}

// Depth returns how many levels lie below a node.
func Depth(n *tree.Node) (deepest int) {
	for i := range n.Children {
		deepest = max(deepest, 1+Depth(&n.Children[i]))
	}
	return deepest
}

// TrailTo returns the way to a field that must be there.
func TrailTo(t *testing.T, doc format.Document, path string) tree.Trail {
	t.Helper()
	field, err := tree.ParseField(path)
	testkit.Must(t, err)
	trail, err := doc.Tree.Find(field)
	testkit.Must(t, err)
	return trail
}

// WantTree checks a payload's format, proof and tree.
func WantTree(t *testing.T, data []byte, name string, proof format.Proof, want string) {
	t.Helper()
	doc := Open(t, data)
	if doc.Format != name || doc.Proof != proof || doc.Tree == nil {
		t.Errorf("%.70q is %+v, want %s with proof %d and a tree", data, doc.Verdict, name, proof)
	} else if got := doc.Tree.Summary(1 << 20); got != want {
		t.Errorf("%.70q gives\n%s, want\n%s", data, got, want)
	}
}

// WantSpans checks that the span of each field, given by its path, is exactly some bytes of the payload's text.
func WantSpans(t *testing.T, read decode.Reader, payload []byte, want map[string]string) {
	t.Helper()
	root, spans, err := decode.Record(read, payload)
	testkit.Must(t, err)
	for path, stored := range want {
		trail := TrailTo(t, format.Document{Tree: root}, path)
		span, ok := spans.Of(root.At(trail))
		if got := string(textenc.Text(payload)[span.From:span.To]); !ok || got != stored {
			t.Errorf("the span of %s is %q (%t), want %q", path, got, ok, stored)
		}
	}
}
