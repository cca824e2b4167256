package inspect

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"savescope/engine/tree"
)

func TestSizesAreBytesOfThePayload(t *testing.T) {
	const text = `{"hp": 1, "log": {"lines": ["\u0041", "b"]}}`
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	for file, least := range map[string]int{text: 1, wide: 2} {
		whole, err := openText(file).Measure()
		if err != nil {
			t.Fatal(err)
		}
		rows, _ := whole.Sizes(nil, tree.Patterns{})
		want := int64(least * len(`, "log": {"lines": ["\u0041", "b"]}`))
		if got := rows[0]; !whole.Exact() || got.Path != "log" || got.Bytes < want || got.Bytes > want+2 {
			t.Errorf("the largest is %+v, want log with %d bytes", got, want)
		}
	}
}

func TestSubtreesLookInsideTheFieldThatHasMostChanges(t *testing.T) {
	save := func(hp int) *Save {
		npcs := strings.Repeat(fmt.Sprintf(`{"hp":%d},`, hp), 20)
		return openText(fmt.Sprintf(`{"a.b":%d,"world":{"day":%[1]d,"npcs":[%s{}]}}`, hp, npcs))
	}
	var got []string
	for _, s := range Compare(save(1), save(22)).Subtrees() {
		got = append(got, fmt.Sprint(s.Path, " ", s.Changed, " +", s.NewBytes-s.OldBytes))
	}
	if text, want := strings.Join(got, ", "), `world.npcs 20 +20, "a.b" 1 +1, world.day 1 +1`; text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}
