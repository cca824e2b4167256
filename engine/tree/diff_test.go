package tree_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

func parse(t testing.TB, text string) *tree.Node {
	t.Helper()
	doc := format.Open([]byte(text), layer.Options{})
	if doc.Tree == nil {
		t.Fatalf("%s: %s", text, doc.Cause)
	}
	return doc.Tree
}

func describe(changes []tree.Change) string {
	var lines []string
	for _, c := range changes {
		line := fmt.Sprintf("%s %s", c.Op, c.Path)
		for _, n := range []*tree.Node{c.Old, c.New} {
			if n != nil {
				line += " " + n.Summary(80)
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func TestDiff(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{`{"a":1,"b":{"c":2,"d":3}}`, `{ "b": {"d":3, "c":2}, "a":1 }`, ``},
		{`{"hp":100,"old":1}`, `{"hp":37,"odd key":"x"}`, `change hp 100 37; add "odd key" "x"; remove old 1`},
		{`{"p":{"x":1,"y":2}}`, `{"p":{"x":1,"y":3}}`, `change p (1, 2) (1, 3)`},
		{
			`[{"id":"a","n":1},{"id":"b","n":1}]`, `[{"id":"c"},{"id":"a","n":1},{"id":"b","n":2}]`,
			`add [id=c] {id: "c"}; change [id=b].n 1 2`,
		},
		{`[{"id":1},{"id":2},{"id":3}]`, `[{"id":3},{"id":1},{"id":2}]`, `move [id=3] 2 0`},
		{`[{"id":1},{"id":2},{"id":3}]`, `[{"id":3},{"id":2},{"id":1}]`, `move [id=3] 2 0; move [id=1] 0 2`},
		{
			`[{"id":1},{"id":2},{"id":3},{"id":4},{"id":5}]`, `[{"id":4},{"id":5},{"id":3},{"id":1},{"id":2}]`,
			`move [id=4] 3 0; move [id=5] 4 1; move [id=1] 0 3; move [id=2] 1 4`,
		},
		{`[{"id":1,"n":1},{"id":1,"n":2}]`, `[{"id":1,"n":1},{"id":1,"n":5}]`, `change [1].n 2 5`},
		{`[1,2,3,4,5,6]`, `[1,2,9,3,4,5,6]`, `add [2] 9`},
		{`[0,0,1,0,0,0]`, `[0,0,0,1,0,0]`, `change [2] 1 0; change [3] 0 1`},
		{`{"a":"1"}`, `{"a":1}`, `change a "1" 1`},
	} {
		if got := describe(tree.Diff(parse(t, c.before), parse(t, c.after))); got != c.want {
			t.Errorf("%s to %s:\n got %s\nwant %s", c.before, c.after, got, c.want)
		}
	}
}

func TestOneElementMoreOrLessIsOneChange(t *testing.T) {
	list := func(values []int) *tree.Node {
		n := &tree.Node{Kind: tree.List}
		for _, v := range values {
			n.Children = append(n.Children, tree.Node{Kind: tree.Number, Text: strconv.Itoa(v)})
		}
		return n
	}
	testkit.Check(t, func(t *rapid.T) {
		short := rapid.SliceOfN(rapid.IntRange(0, 4), 0, 60).Draw(t, "list")
		long := slices.Insert(slices.Clone(short), rapid.IntRange(0, len(short)).Draw(t, "at"),
			rapid.IntRange(0, 5).Draw(t, "value"))
		added, removed := tree.Diff(list(short), list(long)), tree.Diff(list(long), list(short))
		if len(added) != 1 || added[0].Op != tree.Add || len(removed) != 1 || removed[0].Op != tree.Remove {
			t.Fatalf("%s, and back: %s", describe(added), describe(removed))
		}
	})
}

func TestNextGoesRoundInTheFilesOrder(t *testing.T) {
	root := parse(t, `{"a":1,"b":[1,{"c":1}],"d":2}`)
	one := func(n *tree.Node) bool { return n.Text == "1" }
	for backward, want := range map[bool]string{false: "[1 0][1 1 0][0]", true: "[1 1 0][1 0][0]"} {
		got, at := "", tree.Trail{0}
		for range 3 {
			at, _ = root.Next(at, backward, one)
			got += fmt.Sprint(at)
		}
		if got != want {
			t.Errorf("backward %v: %s, want %s", backward, got, want)
		}
	}
	if _, found := root.Next(nil, false, func(*tree.Node) bool { return false }); found {
		t.Error("found what is not there")
	}
}
