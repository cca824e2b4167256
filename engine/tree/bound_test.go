package tree_test

import (
	"slices"
	"testing"

	"savescope/engine/format"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

func TestChangesThatDoNotFitBecomeOneChangeOfTheirParent(t *testing.T) {
	before := format.Open([]byte(`{"hp":1,"map":[1,2,3,4],"day":1}`), layer.Options{}).Tree
	after := format.Open([]byte(`{"hp":2,"map":[5,6,7,8],"day":2}`), layer.Options{}).Tree
	for most, want := range map[int][]string{
		6: {"hp", "map[0]", "map[1]", "map[2]", "map[3]", "day"},
		4: {"hp", "map", "day"},
		2: {""},
	} {
		changes, coarse := tree.DiffUpTo(before, after, most)
		var paths []string
		for _, c := range changes {
			paths = append(paths, c.Path)
		}
		if !slices.Equal(paths, want) || coarse != (most < 6) {
			t.Errorf("with room for %d: %q, coarse %v", most, paths, coarse)
		}
	}
}
