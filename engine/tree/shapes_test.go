package tree_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"savescope/engine/internal/testkit"
	"savescope/engine/tree"
)

func TestABlockTooLongToAlignIsStillOnlyAdded(t *testing.T) {
	pattern := strings.Repeat("0,1,", 2000)
	changes := tree.Diff(parse(t, "["+pattern+pattern+"]"),
		parse(t, "["+pattern+strings.Repeat("7,", 3000)+pattern+"]"))
	if len(changes) != 3000 || slices.ContainsFunc(changes, func(c tree.Change) bool {
		return c.Op != tree.Add || c.New.Text != "7"
	}) {
		t.Errorf("%d changes, such as %s", len(changes), describe(changes[:1]))
	}
}

func TestAChangeDeepDownIsOneChange(t *testing.T) {
	deep := func(last string) *tree.Node {
		return parse(t, strings.Repeat(`{"a":[`, 200)+strings.Repeat("0,", 100)+last+strings.Repeat("]}", 200))
	}
	got, want := describe(tree.Diff(deep("1"), deep("2"))), "change "+strings.Repeat("a[0].", 199)+"a[100] 1 2"
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestNextAgreesWithComparingTrails(t *testing.T) {
	root := parse(t, `[[[1,2],[],3],4,[5,[6,[7]]]]`)
	var all []tree.Trail
	var walk func(tree.Trail)
	walk = func(at tree.Trail) {
		all = append(all, at)
		for i := range root.At(at).Children {
			walk(append(slices.Clip(at), i))
		}
	}
	walk(tree.Trail{})
	testkit.Check(t, func(t *rapid.T) {
		from, backward := rapid.IntRange(0, len(all)-1).Draw(t, "from"), rapid.Bool().Draw(t, "backward")
		want := (from + 1) % len(all)
		if backward {
			want = (from + len(all) - 1) % len(all)
		}
		got, _ := root.Next(all[from], backward, func(*tree.Node) bool { return true })
		if !slices.Equal(got, all[want]) {
			t.Fatalf("from %v it goes to %v, want %v", all[from], got, all[want])
		}
	})
}
