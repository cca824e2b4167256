package tree_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

func decoded(t *testing.T, text string) *tree.Node {
	t.Helper()
	doc := format.Open([]byte(text), layer.Options{})
	if doc.Tree == nil {
		t.Fatalf("%s has no tree: %s", text, doc.Cause)
	}
	return doc.Tree
}

func lookUp(root *tree.Node, path string) (*tree.Node, error) {
	field, err := tree.ParseField(path)
	if err != nil {
		return nil, err
	}
	trail, err := root.Find(field)
	if err != nil {
		return nil, err
	}
	return root.At(trail), nil
}

func TestFind(t *testing.T) {
	const (
		json = `{"hp":1,"Mp":2,"mP":3,"a.b":4,"two words":5,"d":6,"d":7,"none":[],` +
			`"items":[{"id":"k=]","n":8},{"id":9,"n":10}],
			"es3":{"__type":"T","value":{0:11,-1:12}},"list":{"__type":"T","value":[13]},"inner":"{\"x\":[14]}"}`
		xml = `<save v="1"><one id="a">2</one><int>3</int><tint r="1" a="2"/>` +
			`<pet id="b"><owner id="b"><n>4</n></owner><n>5</n></pet></save>`
	)
	for _, c := range []struct{ save, path, want, complaint string }{
		{save: json, path: " .hp ", want: "1"},
		{save: json, path: "HP", want: "1"},
		{save: json, path: "mP", want: "3"},
		{save: json, path: "a.b", want: "4"},
		{save: json, path: `["a.b"]`, want: "4"},
		{save: json, path: "two words", want: "5"},
		{save: json, path: `items[id="k=]"].n`, want: "8"},
		{save: json, path: "items[id=9].n", want: "10"},
		{save: json, path: "items.1.n", want: "10"},
		{save: json, path: "es3[0]", want: "11"},
		{save: json, path: "es3.-1", want: "12"},
		{save: json, path: "es3.__type", want: `"T"`},
		{save: json, path: "list[0]", want: "13"},
		{save: json, path: "inner.x[0]", want: "14"},
		{save: xml, path: "tint", want: "{@r: 1, @a: 2}"},
		{save: `{"list":{"@c":1,"@a":[5]}}`, path: "list[0]", want: "5"},
		{save: xml, path: "v", want: "1"},
		{save: xml, path: "one", want: "2"},
		{save: xml, path: "one[0].@id", want: `"a"`},
		{save: xml, path: "one[id=a]", want: "2"},
		{save: xml, path: "int[0]", want: "3"},
		{save: xml, path: "pet[@id=b].n", want: "5"},
		{save: xml, path: "int[1]", complaint: "int is 3, which has no fields"},
		{save: json, path: "hpp", complaint: "has no hpp; the nearest of what it has: hp,"},
		{save: json, path: "mp", complaint: "has mp more than once"},
		{save: json, path: "d", complaint: "has d more than once"},
		{save: json, path: "a[id=b]", complaint: "has no a"},
		{save: json, path: "none[0]", complaint: "none is empty"},
		{save: json, path: "items[2]", complaint: "from [0] to [1]"},
		{save: json, path: "items[-1]", complaint: "from [0] to [1]"},
		{save: json, path: "items[id=z]", complaint: "has no [id=z]"},
		{save: json, path: "items[", complaint: "does not close"},
		{save: json, path: `"hp`, complaint: "do not close"},
		{save: json, path: "a..b", complaint: "a name is missing"},
	} {
		n, err := lookUp(decoded(t, c.save), c.path)
		switch {
		case err != nil && (c.complaint == "" || !strings.Contains(err.Error(), c.complaint)):
			t.Errorf("%s: %v; want %s%s", c.path, err, c.want, c.complaint)
		case err == nil && n.Summary(80) != c.want:
			t.Errorf("%s is %s; want %s%s", c.path, n.Summary(80), c.want, c.complaint)
		}
	}
}

var awkwardNames = []string{
	"a", "A", "b", "a.b", "id", "@id", "name", "0", "-1", "", " ", `"`, `\`, "[0]", "x=y", "é", "\x1b",
	"\xff", "value", "__type",
}

// awkwardTree draws a tree whose keys need every kind of quoting.
func awkwardTree(t *rapid.T, depth int) tree.Node {
	name := rapid.SampledFrom(awkwardNames)
	switch shape := rapid.IntRange(0, 3).Draw(t, "shape"); {
	case depth == 0, shape == 0:
		return tree.Node{Kind: tree.String, Text: name.Draw(t, "text")}
	case shape == 1:
		n := tree.Node{Kind: tree.Object}
		for _, key := range rapid.SliceOfNDistinct(name, 0, 4, rapid.ID).Draw(t, "keys") {
			child := awkwardTree(t, depth-1)
			child.Key = key
			n.Children = append(n.Children, child)
		}
		return n
	default:
		n := tree.Node{Kind: tree.List}
		for _, id := range rapid.SliceOfN(name, 0, 3).Draw(t, "ids") {
			child := awkwardTree(t, depth-1)
			if shape == 2 {
				child.Key = "body"
				child = tree.Node{
					Kind: tree.Object, Children: []tree.Node{{Key: "id", Kind: tree.String, Text: id}, child},
				}
			}
			n.Children = append(n.Children, child)
		}
		return n
	}
}

// findsAgain allows that a wrapper's path leads on to its content.
func findsAgain(t rapid.TB, root *tree.Node, path string, want *tree.Node) {
	t.Helper()
	got, err := lookUp(root, path)
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	for want != got {
		i := slices.IndexFunc(want.Children, func(c tree.Node) bool {
			return slices.Contains([]string{"value", "jsonValue", "#text", "@a"}, c.Key)
		})
		if i < 0 {
			t.Fatalf("%s leads to %s, not to %s", path, got.Summary(80), want.Summary(80))
		}
		want = &want.Children[i]
	}
}

func TestEveryPrintedPathFindsItsValue(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		root := awkwardTree(t, 4)
		var walk func(n *tree.Node, path string, trail tree.Trail)
		walk = func(n *tree.Node, path string, trail tree.Trail) {
			if spelled := root.PathOf(trail); spelled != path {
				t.Fatalf("PathOf gives %s, and ChildSteps %s", spelled, path)
			}
			findsAgain(t, &root, path, n)
			if path != "" &&
				(!tree.NewPatterns(path).Match(path) || !tree.NewPatterns(tree.AnyElement(path)).Match(path)) {
				t.Fatalf("%s, or %s, does not match %[1]s", path, tree.AnyElement(path))
			}
			for i := range n.Children {
				walk(&n.Children[i], tree.Join(path, n.ChildSteps()(i)), append(slices.Clip(trail), i))
			}
		}
		walk(&root, "", nil)
	})
}

// A removed value is left out: its path leads through its parents as they are now.
func TestEveryChangedPathFindsItsNewValue(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		before, after := awkwardTree(t, 3), awkwardTree(t, 3)
		for _, c := range tree.Diff(&before, &after) {
			if c.Op != tree.Remove {
				findsAgain(t, &after, c.Path, c.At)
			}
		}
	})
}

func TestAChangeInAnXMLListOfOneIsFound(t *testing.T) {
	for i, c := range [][2]string{
		{`<s><n>1</n><n>2</n></s>`, `<s><n>7</n></s>`},
		{`<s><n id="a">1</n><n id="b">2</n></s>`, `<s><n id="b">7</n></s>`},
	} {
		after, found := decoded(t, c[1]), ""
		for _, change := range tree.Diff(decoded(t, c[0]), after) {
			if change.Op == tree.Modify {
				n, err := lookUp(after, change.Path)
				testkit.Must(t, err)
				found += n.Text
			}
		}
		if found != "7" {
			t.Errorf("case %d: the changed paths lead to %q", i, found)
		}
	}
}
