package format_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

func oneOf(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

// tangle is JSON from so few names that paths hit it, by every rule that Find has.
func tangle(r *rand.Rand, depth int) string {
	if depth == 0 || depth < 3 && r.IntN(4) == 0 {
		return oneOf(r, "1", "2", `"x"`, `"\u0078"`, `"x y"`, `""`, `"{\"a\":{\"b\":1}}"`, "[]", "{}")
	}
	parts, list := make([]string, 1+r.IntN(3)), r.IntN(4) == 0
	for i := range parts {
		parts[i] = tangle(r, depth-1)
		if list {
			continue
		}
		key := oneOf(r, `"a"`, `"A"`, `"\u0061"`, `a`, `"b"`, `"@b"`, `"a.b"`, `"x y"`, `""`, `"0"`, `"off"`, `"off"`,
			`"value"`, `"jsonValue"`, `"@a"`, `"__type"`, `"id"`)
		parts[i] = key + ": " + parts[i]
	}
	if list {
		return "[" + strings.Join(parts, ",") + "]"
	}
	first := oneOf(r, "", "", `"id":1,`, `"@id":"\u0078",`, `"id":"x y",`, `"$type":0,`)
	return "{" + first + strings.Join(parts, ",") + "}"
}

// matches spells out all that a field stands for in a tree.
func matches(t *testing.T, root *tree.Node, path string) (found []string) {
	field, err := tree.ParseField(path)
	if err != nil {
		t.Fatal(err)
	}
	tree.Compare(nil, root, field, func(m tree.Match) {
		if m.New != nil {
			found = append(found, fmt.Sprintf("%s = %+v", m.Path, *m.New))
		}
	})
	return found
}

func anyPath(r *rand.Rand) (path string) {
	for range r.IntN(5) {
		path += oneOf(r, ".a", ".a", ".a", ".b", ".B", ".json", `."x y"`, `.""`, `."\x61"`, `."a.b"`,
			"[0]", "[1]", ".0", "[*]", "[*]", ".*", "[id=*]", "[id=1]", "[id=x]", `[id="x y"]`)
	}
	return path
}

// nextVersion changes a list of documents as a game changes a save. A long key makes each worth remembering.
func nextVersion(r *rand.Rand, parts []string) []string {
	at := r.IntN(len(parts))
	fresh := tangle(r, 3)
	if r.IntN(3) == 0 {
		fresh = `{"` + strings.Repeat("k", 600) + `":"` + strings.Repeat("s", r.IntN(1200)) + `","a":` + fresh + "}"
	}
	switch parts = slices.Clone(parts); r.IntN(4) {
	case 0:
		return slices.Insert(parts, at, fresh)
	case 1:
		return append(slices.Delete(parts, at, at+1), fresh)
	case 2:
		parts[at] = strings.Replace(parts[at], "1", "2", 1)
		return parts
	}
	parts[at] = fresh
	return parts
}

func TestASkimmedTreeGivesWhatAWholeOneDoes(t *testing.T) {
	r, found := rand.New(rand.NewPCG(5, 5)), 0
	for range 600 {
		paths := []string{anyPath(r), anyPath(r)}[:1+r.IntN(2)]
		skimmer := format.NewSkimmer(tree.NewReach(paths...))
		parts := []string{tangle(r, 3), tangle(r, 3), tangle(r, 3)}
		for range r.IntN(2) * 24 {
			parts = append(parts, oneOf(r, `{"a":`+tangle(r, 2)+"}", "["+tangle(r, 2)+"]"))
		}
		for range 8 {
			parts = nextVersion(r, parts)
			list := "[" + strings.Join(parts, ",") + "]"
			object := `{"a":` + parts[0] + `,"off":` + list + `,"b":` + list + "}"
			text := oneOf(r, object, object, object, object, object, list, object+" crc", object[:len(object)-1])
			whole := format.Open([]byte(text), layer.Options{})
			skimmed := skimmer.Open([]byte(text), layer.Options{})
			if !reflect.DeepEqual(skimmed.Verdict, whole.Verdict) {
				t.Fatalf("%s:\n got %+v\nwant %+v", text, skimmed.Verdict, whole.Verdict)
			}
			for _, path := range paths {
				got, want := matches(t, skimmed.Tree, path), matches(t, whole.Tree, path)
				if !slices.Equal(got, want) {
					t.Fatalf("%s of %q in %s:\n got %v\nwant %v", path, paths, text, got, want)
				}
				found += min(len(want), len(path), 1)
			}
		}
	}
	if found < 800 {
		t.Errorf("only %d paths led anywhere", found)
	}
}

func crowd(hp int) []byte {
	return fmt.Appendf(nil, `{"npcs":[%s{"hp":%d}],"gold":7}`, strings.Repeat(`{"hp":1,"at":{"x":1}},`, 5000), hp)
}

func TestASkimmerBuildsOnlyWhatIsAskedFor(t *testing.T) {
	doc := format.NewSkimmer(tree.NewReach("gold")).Open(crowd(1), layer.Options{})
	if got := doc.Tree.Summary(80); got != "{npcs: null, gold: 7}" {
		t.Errorf("the tree is %s", got)
	}
}

func TestASkimmerBuildsOnlyWhatHasChanged(t *testing.T) {
	skimmer := format.NewSkimmer(tree.NewReach("npcs[*].hp"))
	before := skimmer.Open(crowd(1), layer.Options{}).Tree.Child("npcs").Children
	after := skimmer.Open(crowd(-3), layer.Options{}).Tree.Child("npcs").Children
	if &before[17].Children[0] != &after[17].Children[0] {
		t.Error("an element that has not changed was built again")
	}
	if before[5000].Child("hp").Text != "1" || after[5000].Child("hp").Text != "-3" {
		t.Errorf("the last element went from %+v to %+v", before[5000], after[5000])
	}
}

func TestASkimmedTreeKeepsToTheBudget(t *testing.T) {
	data, opts := testkit.Save(20_000, 0), layer.Options{MaxMemory: 4 << 20}
	if doc := format.NewSkimmer(tree.NewReach("objects")).Open(data, opts); doc.Refusal == nil || doc.Tree != nil {
		t.Errorf("the whole list was built: %+v", doc.Verdict)
	}
	opts.MaxMemory = 16 << 20
	if doc := format.NewSkimmer(tree.NewReach("gold")).Open(data, opts); doc.Tree == nil {
		t.Errorf("one field was refused: %s", doc.Cause)
	}
}
