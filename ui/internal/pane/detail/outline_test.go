package detail

import (
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

func TestOutlineWindowsAreSlicesOfTheWhole(t *testing.T) {
	t.Parallel()
	o := newOutline(treeOf(t, `[[1,[2,3]],4,[[5],[6,7]],[8]]`))
	for _, trail := range [][]int{{2, 1, 1}, {0, 1, 0}} {
		o.reveal(trail)
	}
	paths := func(from, to int) (all []string) {
		for _, r := range o.window(from, to) {
			all = append(all, r.path)
		}
		return all
	}
	want := strings.Fields("[0] [0][0] [0][1] [0][1][0] [0][1][1] [1] [2] [2][0] [2][1] [2][1][0] [2][1][1] [3]")
	for from := range want {
		for to := from + 1; to <= len(want); to++ {
			if got := paths(from, to); !slices.Equal(got, want[from:to]) {
				t.Errorf("rows %d to %d are %v", from, to, got)
			}
		}
		if _, trail := o.window(from, from+1)[0].route(); o.reveal(trail) != from || o.rows() != len(want) {
			t.Errorf("%v is on row %d of %d, want %d", trail, o.reveal(trail), o.rows(), from)
		}
	}
}

func treeOf(t testing.TB, text string) *tree.Node {
	t.Helper()
	doc := format.Open([]byte(text), layer.Options{})
	if doc.Tree == nil {
		t.Fatal(doc.Cause)
	}
	return doc.Tree
}
