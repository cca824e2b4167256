package format_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"savescope/engine/format"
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

func TestPickIsOpenThenFind(t *testing.T) {
	r, found := rand.New(rand.NewPCG(5, 5)), 0
	for range 2000 {
		text := tangle(r, 4)
		data := []byte(oneOf(r, text, text, text, text+" crc", text+"\n"+text, text[:len(text)-1]))
		root := format.Open(data, layer.Options{}).Tree
		for range 25 {
			path := ""
			for range r.IntN(4) {
				path += oneOf(r, ".a", ".a", ".b", ".B", ".json", `."x y"`, `.""`, `."\x61"`, "[0]", "[1]", "[id=1]",
					"[id=x]", `[id="x y"]`)
			}
			field, err := tree.ParseField(path)
			if err != nil {
				t.Fatal(err)
			}
			var want *tree.Node
			if root != nil {
				var trail tree.Trail
				if trail, err = root.Find(field); err == nil {
					want, found = root.At(trail), found+min(len(trail), 1)
				}
			}
			got, gotErr := format.Pick(data, layer.Options{}, path)
			if !reflect.DeepEqual(got, want) || fmt.Sprint(gotErr) != fmt.Sprint(err) {
				t.Fatalf("%s in %s:\n got %v, %v\nwant %v, %v", path, data, got, gotErr, want, err)
			}
		}
	}
	if found < 2000 {
		t.Errorf("only %d paths led anywhere", found)
	}
}

func TestPickBuildsLittle(t *testing.T) {
	data := []byte(`{"objects":[` + strings.Repeat(`{"at":{"x":1,"y":2}},`, 20000) + `0],"hp":7}`)
	whole := testing.AllocsPerRun(1, func() { format.Open(data, layer.Options{}) })
	picked := testing.AllocsPerRun(1, func() {
		if value, err := format.Pick(data, layer.Options{}, "hp"); err != nil || value.Text != "7" {
			t.Errorf("hp is %v, %v", value, err)
		}
	})
	if picked > whole/2 {
		t.Errorf("Pick allocates %v times, and Open %v", picked, whole)
	}
}
