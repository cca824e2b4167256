package checksum

import (
	"slices"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/outline"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

// eachRealSave calls visit for each real save that has fields, and is no archive.
func eachRealSave(t *testing.T, visit func(name string, doc *format.Document)) {
	saves := 0
	for _, real := range testkit.Manifest(t) {
		doc := format.Open(testkit.Read(t, real.Path), layer.Options{})
		if doc.Tree != nil && doc.Members() == nil {
			saves++
			visit(real.Name, &doc)
		}
	}
	if saves == 0 {
		t.Error("no save of the corpus opens")
	}
}

// None of the real saves has a checksum, so every field of them can be edited.
func TestNothingInARealSaveIsTakenForAChecksum(t *testing.T) {
	eachRealSave(t, func(name string, doc *format.Document) {
		if lines := byLines(doc); endsWithDigest(doc) || doc.IsText() && !doc.HasOutline() &&
			slices.ContainsFunc(slices.Concat(candidatesIn(lines.head), candidatesIn(lines.tail)), isSuspect) {
			t.Errorf("%s: one of its ends", name)
		}
		var visit func(n *tree.Node, at tree.Trail)
		visit = func(n *tree.Node, at tree.Trail) {
			if !n.Branch() {
				return
			}
			for _, f := range findFields(doc.Tree, at) {
				if f.suspect {
					t.Errorf("%s: %s", name, doc.Tree.PathOf(slices.Concat(at, f.trail)))
				}
			}
			for i := range n.Children {
				visit(&n.Children[i], append(slices.Clip(at), i))
			}
		}
		visit(doc.Tree, nil)
	})
}

func TestTheOutlineOfARealSaveLinesUpWithItsFields(t *testing.T) {
	eachRealSave(t, func(name string, doc *format.Document) {
		if !doc.HasOutline() || doc.Cause != "" {
			return
		}
		stored, err := doc.StoredAt(nil)
		testkit.Must(t, err)
		var visit func(p outline.Piece)
		visit = func(p outline.Piece) {
			children, err := p.Children()
			if err != nil {
				t.Fatalf("%s: %s: %v", name, p.Node.Key, err)
			}
			for _, child := range children {
				spelled := string(child.Text[child.Inner.From:child.Inner.To])
				if child.Node.Kind == tree.Number && child.Node.Key != "#text" && spelled != child.Node.Text {
					t.Fatalf("%s: %s is spelled %q", name, child.Node.Key, spelled)
				}
				visit(child)
			}
		}
		root, err := stored.Outline()
		testkit.Must(t, err)
		visit(root)
	})
}
