package condition_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/layer"
	"savescope/engine/query/condition"
	"savescope/engine/tree"
)

func open(t testing.TB, text string) *tree.Node {
	t.Helper()
	root := format.Open([]byte(text), layer.Options{}).Tree
	if root == nil {
		t.Fatalf("%s does not decode", text)
	}
	return root
}

func parse(t testing.TB, text string) *condition.Condition {
	t.Helper()
	c, err := condition.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

const (
	save = `{"gold": -5, "scene": "Foundry", "count": 2, "type": "a", "len": 3, "max": 4, "in": 5, "not": 6, "let": 7,
		"odd key": {"x": 1}, "lone key": 8, "max-hp": 9, "größe": 1, "null": 2, "2nd": 3, "a:b": 1,
		"alive": true, "pet": null,
		"seed": 18446744073709551615, "ticks": 9007199254740993, "x": NaN, "far": -Infinity, "version": "1.10",
		"level": "12", "wrapped": {"__type": "int", "value": 3}, "tags": ["red", "key"], "scores": [1, 2, 3.5],
		"none": [], "pos": {"x": 1, "y": 2}, "towns": [{"id": "a"}, {"id": "b"}], "quests": {"q1": {"done": true}},
		"npcs": [
			{"id": 1, "hp": 10, "max_hp": 10, "home": "a", "items": [{"w": 1}, {"w": 2}]},
			{"id": 7, "hp": -3, "max_hp": 5, "home": "b", "items": [{"w": 40}]},
			{"id": 9, "hp": 30, "max_hp": 40, "home": "a", "items": []}]}`
	earlier = `{"gold": 2000, "scene": "Docks", "pos": {"y": 2.0, "x": 1}, "tags": ["red"], "x": NaN,
		"npcs": [{"id": 7, "hp": 60}, {"id": 4, "hp": 99}, {"id": 1, "hp": 10}]}`
	xmlSave = `<save version="1.10"><alive>True</alive><flag>0</flag><gold> 12 </gold><a attr="5">text</a>
		<npcs><npc id="7" hp="-3"><max>5</max></npc></npcs></save>`
)

func wantOutcome(t *testing.T, want bool, now, previous *tree.Node, texts ...string) {
	t.Helper()
	for _, text := range texts {
		c, err := condition.Parse(text)
		if err != nil {
			t.Error(err)
			continue
		}
		if got, err := c.Eval(now, previous); err != nil || got.Holds != want {
			t.Errorf("%s gives %v, %v; want %v", text, got.Holds, err, want)
		}
	}
}

func TestFieldsResolveAsEverywhereElse(t *testing.T) {
	wantOutcome(t, true, open(t, save), nil,
		`count == 2 and type == "a" and len == 3 and max == 4 and in == 5 and not == 6 and let == 7`, `in in [5]`,
		`"odd key".x == 1`, `"lone key" > 7`, `7 < "lone key"`, `."lone key" > len`, `max-hp == 9`, `größe == 1`,
		`.null == 2`, `2nd == 3`, `GOLD < 0`, `a:b == 1`,
		`wrapped == 3`, `npcs[id=7].hp == -3`, `npcs[1].hp<0`, `npcs.1.hp < 0`,
		`quests.*.done`, `*.q1.done`, `npcs[id=*].hp < 0`, `max*len == 12`, `len(tags)-1 == 1`, "gold\n<\t0\r\n")
	wantOutcome(t, true, open(t, `[{"id": 3, "hp": 1}]`), nil, `[0].hp == 1`, `[*].hp in [1]`,
		`.[id=3].hp == 1`)
	wantOutcome(t, true, open(t, xmlSave), nil,
		`alive`, `alive == true`, `flag == false`, `gold > 9`, `a.@attr == 5`,
		`a.attr == 5`, `a == "text"`, `npcs.npc[*].hp < 0`, `version != "1.1"`,
		`npcs.npc[*].hp < npcs.npc[*].max`, `count(npcs.npc[*].hp < 0) == 1`)
}

func TestComparisons(t *testing.T) {
	now := open(t, save)
	wantOutcome(t, true, now, nil,
		`seed == 18446744073709551615`, `seed > 18446744073709551614`, `seed == 0xFFFFFFFFFFFFFFFF`,
		`ticks - 9007199254740992 == 1`, `ticks > 9007199254740992.0`, `ticks % 2 == 1`, `7 / 2 == 3.5`,
		`level > 9`, `level == 12.0`, `version == "1.10"`, `scene > "Docks"`, `scene != 5`, `1_000 == 1e3`,
		`isnan(x)`, `x == NaN`, `x != 0`, `far < -1e308`, `far == -Infinity`, `pet == null`, `gold != null`,
		`alive`, `alive == TRUE`, `not gold > 0`, `not gold + 1 > 0`, `!(gold > 0) && (false || alive)`,
		`gold < 0 AND NOT scene == 'Docks'`, `-10 < gold <= -5`, `not 0 < gold < 5`, `abs(gold) == 5`, `-gold == 5`,
		`scene contains "und"`, `contains(tags, "key")`, `"key" in tags`, `"q1" in quests`, `scene startsWith "F"`,
		`endsWith(scene, "dry")`, `scene matches "^F\w+\b"`, `scene in ["Docks", "Foundry"]`, `gold in [-5]`,
		`scene not in ["Docks"]`, `lower(scene) == "foundry"`, `len(scene) == 7`, `tags == ["red", "key"]`,
		`exists(pet)`, `not exists(glod)`, `not (glod < 0)`, `round(max(scores)) == 4`, `max(gold, len, 1) == 3`)
	wantOutcome(t, false, now, nil,
		`seed == 18446744073709551614`, `ticks == 9007199254740992`, `version == "1.1"`, `x < 0`, `x >= 0`,
		`glod < 0`, `glod != 0`, `glod == null`, `glod not in [1]`, `glod + 1 != 0`, `len(glod) == 0`, `glod`,
		`scene < 5`, `scene == "foundry"`, `pet < 1`, `pet`, `isnan(scene)`, `tags contains "ke"`, `prev(gold) != 1`)
}

func TestWildcards(t *testing.T) {
	now := open(t, save)
	wantOutcome(t, true, now, nil,
		`npcs[*].hp < 0`, `npcs[*].hp < 0 and npcs[*].hp > 20`, `not (npcs[*].hp > 30)`, `all(npcs[*].hp > -4)`,
		`any(npcs[*].hp < 0 and npcs[*].home == "b")`, `count(npcs[*].hp > 0) == 2`, `count(npcs[*]) == 3`,
		`count(npcs) == 3`, `sum(npcs[*].hp) == 37`, `min(npcs[*].hp) == -3`, `sum(scores) == 6.5`,
		`sum(npcs[*].items[*].w) == 43`, `sum(npcs[*].items[*].w) == npcs[*].id + 2`, `len(npcs[*].items) == 0`,
		`all(sum(npcs[*].items[*].w) <= 40)`, `all(any(npcs[*].home == towns[*].id))`, `all(none[*].hp > 0)`,
		`any(npcs[*].id == 9 and npcs[*].hp == max(npcs[*].hp))`, `sum(none[*].w) == 0`, `npcs[*].home not in ["a"]`)
	wantOutcome(t, false, now, nil,
		`npcs[*].hp > npcs[*].max_hp`, `npcs[*].hp > NPCS.*.max_hp`, `not (npcs[*].hp < 0)`, `all(npcs[*].hp >= 0)`,
		`any(npcs[*].hp < 0 and npcs[*].hp > 20)`, `10 < npcs[*].hp < 30`, `none[*].hp != 0`, `all(nope[*].hp > 0)`,
		`all(any(npcs[*].items[*].w > 0))`, `min(none[*].hp) < 1`, `sum(nope[*].w) == 0`, `sum(npcs[*].nope) == 0`)
}

func TestPrevPairsElementsByIdentity(t *testing.T) {
	now, previous := open(t, save), open(t, earlier)
	wantOutcome(t, true, now, previous,
		`prev(gold) - gold > 1000`, `prev(npcs[*].hp) - npcs[*].hp == 63`, `scene != prev(scene)`, `pos == prev(pos)`,
		`len(tags) > prev(len(tags))`, `prev(sum(npcs[*].hp)) == 169`, `x == prev(x)`, `prev(all(npcs[*].hp > 0))`,
		`any(exists(prev(npcs[*].hp)) and not exists(npcs[*].hp))`)
	wantOutcome(t, false, now, previous, `prev(npcs[*].hp) - npcs[*].hp > 63`, `prev(npcs[*].hp) < npcs[*].hp`)
}

func TestValuesNameWhatDecided(t *testing.T) {
	now, previous := open(t, save), open(t, earlier)
	for text, want := range map[string]string{
		`npcs[*].hp < 0`:                     `npcs[id=7].hp is -3`,
		`npcs[*].hp > 0`:                     `npcs[id=1].hp is 10; npcs[id=9].hp is 30`,
		`not (npcs[*].hp < 0)`:               `npcs[id=7].hp is -3`,
		`all(npcs[*].hp >= 0)`:               `npcs[id=7].hp is -3`,
		`npcs[*].items[*].w > 5`:             `npcs[id=7].items[0].w is 40`,
		`max(npcs[*].hp) > 0`:                `npcs[id=9].hp is 30`,
		`gold > 0 or scene == "Foundry"`:     `scene is "Foundry"`,
		`gold > 0 and scene == "Foundry"`:    `gold is -5`,
		`glod > 0`:                           `glod is missing`,
		`prev(npcs[*].hp) - npcs[*].hp > 50`: `npcs[id=7].hp is -3 (was 60)`,
		`prev(npcs[*].hp) == 99`:             `npcs[id=4].hp is missing (was 99)`,
		`not (npcs[*].hp > 99)`:              `npcs[id=1].hp is 10`,
		`npcs[*].hp > 99`:                    ``,
	} {
		result, err := parse(t, text).Eval(now, previous)
		var got []string
		for _, v := range result.Values {
			got = append(got, v.String())
		}
		if err != nil || strings.Join(got, "; ") != want {
			t.Errorf("%s gives %q, %v; want %s", text, got, err, want)
		}
	}
	if result, err := parse(t, `npcs[*].hp > 99`).Explain(now, nil); err != nil || len(result.Values) != 3 {
		t.Errorf("Explain gives %v, %v; want all three NPCs", result.Values, err)
	}
}

func TestFieldsThatMatchNothing(t *testing.T) {
	now := open(t, save)
	c := parse(t, `größe > 0 or scene == Foundry or none[*].hp < 0 or exists(cat) and cat.hp > größe or gold-1 > 0`)
	want := []string{
		"größe 1", "scene 14", "Foundry 23", "none[*].hp 34", "cat 59", "cat.hp 68", "gold-1 86",
	}
	isAt := func(f condition.Field, want string) bool { return fmt.Sprint(f.Path, " ", f.Column) == want }
	if !slices.EqualFunc(c.Fields(), want, isAt) {
		t.Errorf("the fields are %v", c.Fields())
	}
	result, err := c.Eval(now, nil)
	if err != nil || !slices.Equal(result.Found, []bool{true, true, false, false, false, false, false}) {
		t.Errorf("Found is %v, %v", result.Found, err)
	}
	if lacking := c.Lacking(now, nil); !slices.Equal(lacking, []int{2, 6}) {
		t.Errorf("Lacking is %v", lacking)
	}
	hints := map[int]string{2: `if it is text, write "Foundry"`, 6: "the -; the nearest field is gold"}
	for field, want := range hints {
		if got := c.Unmatched(field, "gold").Error(); !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

func TestBadConditionsGiveTheColumnAndAHint(t *testing.T) {
	for _, bad := range []struct {
		text   string
		column int
		hint   string
	}{
		{`gold = 5`, 6, "write =="}, {`größe => 5`, 7, "write >="}, {`gold < `, 8, "missing after <"},
		{``, 1, "empty"}, {`< 5`, 1, "missing before <"}, {`scene == "Foundry`, 10, "quote does not close"},
		{`lenn(a) > 1`, 1, "len(inventory)"}, {`a.contains("x")`, 1, "contains(scene"},
		{`gold + 1`, 6, "not a condition"},
		{`a > 1 and 5`, 11, "not a condition"}, {`scene == Iron Foundry`, 15, "needs quotes"},
		{`(a > 1 or (b > 2)`, 1, "does not close"}, {`a > 1)`, 6, "closes nothing"},
		{`npcs[*.hp < 0`, 5, "does not close"},
		{`a > 1,000`, 6, "comma"}, {`a in [Docks]`, 7, "in quotes"}, {`a in "abc"`, 6, "needs a list"},
		{`a matches "("`, 11, "missing closing )"}, {`a matches b`, 11, "in quotes"},
		{`prev(prev(a)) > 1`, 6, "inside prev"},
		{`all(npcs, hp > 0)`, 1, "all(npcs[*].hp >= 0)"}, {`a == “x”`, 6, "straight quotes"},
		{`a[] > 1`, 1, "not a field"},
		{`a in 1 .. 99`, 8, "range"}, {`repeat("x", 9) == a`, 1, "no function"}, {`a ? b : c`, 3, "no meaning"},
		{`a not 5`, 3, "not goes with"}, {`len(a)[0] > 1`, 7, "only a field"}, {`a > 1; b`, 6, "no meaning"},
		{strings.Repeat("(", 5000), 4097, "4096 characters"}, {`a matches "(abcdefgh){999}"`, 11, "at most 5000"},
	} {
		_, err := condition.Parse(bad.text)
		var fault *condition.SyntaxError
		if !errors.As(err, &fault) || fault.Column != bad.column || !strings.Contains(fault.Problem, bad.hint) {
			t.Errorf("got %v; want column %d and %q", err, bad.column, bad.hint)
		}
	}
}

func TestAFieldAloneMustBeTrueOrFalse(t *testing.T) {
	_, err := parse(t, `alive and gold`).Eval(open(t, save), nil)
	if err == nil || !strings.Contains(err.Error(), "column 11 of `alive and gold`: this field is -5") {
		t.Errorf("got %v", err)
	}
}

func TestWorkIsBounded(t *testing.T) {
	// The parser shares the middle of a chain between two comparisons, so each level doubles the terms.
	chains := strings.Repeat("0 < count(", 60) + "a[*] > 0" + strings.Repeat(") < 1", 60)
	if _, err := condition.Parse(chains); err == nil || !strings.Contains(err.Error(), "at most 1000") {
		t.Errorf("nested chains give %v", err)
	}
	list := "[" + strings.Repeat("1,", 5000) + "1]"
	now := open(t, fmt.Sprintf(`{"a": %s, "b": %[1]s, "c": %[1]s}`, list))
	_, err := parse(t, `a[*] + b[*] + c[*] < 0`).Eval(now, nil)
	if err == nil || !strings.Contains(err.Error(), "steps") {
		t.Errorf("a product of three lists gives %v", err)
	}
	if result, err := parse(t, `a[*] + b[*] + c[*] > 0`).Eval(now, nil); err != nil || !result.Holds || !result.Cut {
		t.Errorf("a product that holds at once gives Holds %v, Cut %v, %v", result.Holds, result.Cut, err)
	}
	wantOutcome(t, false, now, nil, `a[*] > sum(a[*]) / count(a[*])`)
}

func TestLooksLike(t *testing.T) {
	for _, text := range []string{
		`gold<0`, `gold = 5`, `gold <`, `scene == "Fou`, `exists(pet)`, `scene contains "x"`, `"key" in tags`,
		`not player.alive`, `scene in ["a"]`, `npcs[id=7].hp != 0`, `not (alive)`,
	} {
		if !condition.LooksLike(text) {
			t.Errorf("%s is taken for text", text)
		}
	}
	for _, text := range []string{
		``, `gold`, `Lost in Space`, `Sword and Shield`, `Enemy(Clone)`, `npcs[id=7].hp`, `-5`, `<color=red>`, `it's`,
		`9f2c-41`, `Hello!`, `not found`, `C:\saves`,
	} {
		if condition.LooksLike(text) {
			t.Errorf("%s is taken for a condition", text)
		}
	}
}

func FuzzNoConditionPanics(f *testing.F) {
	for _, text := range []string{
		`not a[*].b not in [1, "x"]`, `all(sum(npcs[*].items[*].w) < prev(max(npcs[*].hp, -gold)))`,
		`0 < count(npcs[*]) <= len("odd key") or pos == prev(pos) and lower(scene) matches 'a'`, `!null == -(-1)`,
	} {
		f.Add(text)
	}
	now, previous := open(f, save), open(f, earlier)
	f.Fuzz(func(t *testing.T, text string) {
		condition.LooksLike(text)
		c, err := condition.Parse(text)
		if err == nil {
			_, err = c.Explain(now, previous)
		}
		if err != nil && !strings.HasPrefix(err.Error(), "column ") {
			t.Errorf("%q gives no column: %v", text, err)
		}
	})
}

func manyNPCs(t testing.TB) *tree.Node {
	var npcs []string
	for i := range 1000 {
		npcs = append(npcs, fmt.Sprintf(`{"id": %d, "name": "npc%[1]d", "hp": %d, "max_hp": 100, "x": 1.5}`, i, i%100))
	}
	return open(t, `{"gold": 5, "npcs": [`+strings.Join(npcs, ",")+`]}`)
}

func TestEvalDoesNotAllocateForEachElement(t *testing.T) {
	now := manyNPCs(t)
	for _, text := range []string{`npcs[*].hp < 0`, `npcs[*].HP > npcs[*].max_hp`, `npcs[*].x < 0`} {
		c := parse(t, text)
		if allocations := testing.AllocsPerRun(5, func() { wantFalse(t, c, now) }); allocations > 8 {
			t.Errorf("%s allocates %v times", text, allocations)
		}
	}
}

func wantFalse(t testing.TB, c *condition.Condition, save *tree.Node) {
	if result, err := c.Eval(save, save); err != nil || result.Holds {
		t.Fatal(result.Holds, err)
	}
}

func BenchmarkEval(b *testing.B) {
	now := manyNPCs(b)
	for _, text := range []string{`gold < 0`, `npcs[*].hp < 0`, `prev(npcs[*].hp) - npcs[*].hp > 50`} {
		c := parse(b, text)
		b.Run(text, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				wantFalse(b, c, now)
			}
		})
	}
}
