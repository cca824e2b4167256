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

// None of the real saves has a checksum in a field, so every field of them can be edited.
func TestNoFieldOfARealSaveIsTakenForAChecksum(t *testing.T) {
	saves, levels := 0, 0
	for _, real := range testkit.Manifest(t) {
		doc := format.Open(testkit.Read(t, real.Path), layer.Options{})
		if doc.Tree == nil || !doc.Editable() || doc.Cause != "" || doc.Members() != nil {
			continue
		}
		saves++
		var visit func(p outline.Piece, at tree.Trail)
		visit = func(p outline.Piece, at tree.Trail) {
			if !p.Node.Branch() {
				return
			}
			levels++
			for _, f := range findFields(doc.Tree, at) {
				if f.suspect {
					t.Errorf("%s: %s", real.Name, doc.Tree.PathOf(slices.Concat(at, f.trail)))
				}
			}
			children, err := p.Children()
			if err != nil {
				t.Fatalf("%s: %s: %v", real.Name, doc.Tree.PathOf(at), err)
			}
			for i, child := range children {
				spelled := string(child.Text[child.Inner.From:child.Inner.To])
				if child.Node.Kind == tree.Number && child.Node.Key != "#text" && spelled != child.Node.Text {
					t.Fatalf("%s: %s is spelled %q", real.Name, doc.Tree.PathOf(append(at, i)), spelled)
				}
				visit(child, append(slices.Clip(at), i))
			}
		}
		root, err := doc.Outline()
		testkit.Must(t, err)
		visit(root, nil)
	}
	t.Logf("%d saves, %d objects and lists", saves, levels)
	if saves == 0 {
		t.Error("the corpus has no JSON or XML save")
	}
}
