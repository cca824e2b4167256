package overwrite

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

func open(data []byte) Save {
	doc := format.Open(data, layer.Options{Recognise: format.Recognise})
	return Save{doc.Tree, doc.Payload}
}

// judge takes a slot's versions, oldest first. The last is the save, and so many before it came from a peer.
func judge(received int, versions ...[]byte) (Verdict, int) {
	last := len(versions) - 1
	var earlier []Earlier
	for i := last - 2; i >= 0 && (len(earlier) < 8 || len(earlier) < received); i-- {
		earlier = append(earlier, Earlier{func() Save { return open(versions[i]) }, len(earlier) < received})
	}
	return Judge(open(versions[last]), open(versions[last-1]), earlier)
}

func TestVerdicts(t *testing.T) {
	noise := func(seed uint64) string { return string(testkit.Noise(seed, 400)) }
	for name, c := range map[string]struct {
		versions string
		want     Verdict
	}{
		"day 40 becomes day 2":  {`{"day":1}|{"day":40}|{"day":2}`, ClearlyUndoes},
		"day 40 becomes day 41": {`{"day":1}|{"day":40}|{"day":41}`, Follows},
		"a switch is set back":  {`{"music":true}|{"music":false}|{"music":true}`, Undoes},
		"health comes back":     {`{"hp":100}|{"hp":10}|{"hp":95}`, Undoes},
		"home again the next day": {
			`{"day":1,"hp":9,"at":"farm"}|{"day":2,"hp":5,"at":"mine"}|{"day":3,"hp":9,"at":"farm"}`, Undoes,
		},
		"back in a place": {
			`{"at":"Scenes/Town/MarketSquare"}|{"at":"Scenes/Forest/DeepWoods"}|{"at":"Scenes/Town/MarketSquare"}`,
			Undoes,
		},
		"a new round": {
			`{"floor":5,"gold":400,"bag":[1]}|{"floor":9,"gold":900,"bag":[1,2,3]}|{"floor":1,"gold":0,"bag":[]}`,
			Undoes,
		},
		"gold buys a thing": {
			`{"gold":0,"upgrades":0}|{"gold":341,"upgrades":0}|{"gold":7,"upgrades":1}`, Undoes,
		},
		"played in two places": {`{"day":1,"won":[]}|{"day":3,"won":["dragon"]}|{"day":4,"won":[]}`, Unsure},
		"a game that was left open": {
			`{"day":1,"gold":5,"at":"farm","t":100}|{"day":40,"gold":9000,"at":"mine","t":3700}|` +
				`{"day":1,"gold":5,"at":"farm","t":7300}`,
			ClearlyUndoes,
		},
		"all is back but the date": {
			`{"gold":5,"at":"farm","t":1700000000}|{"gold":900,"at":"mine","t":1700000900}|` +
				`{"gold":5,"at":"farm","t":1700001000}`,
			ClearlyUndoes,
		},
		"all is back but the time played": {
			`{"xp":1,"gold":5,"day":1,"won":[],"t":5}|{"xp":800,"gold":900,"day":40,"won":[1,2],"t":60}|` +
				`{"xp":1,"gold":5,"day":1,"won":[],"t":90}`,
			ClearlyUndoes,
		},
		"what was won is kept":  {`{"won":[],"at":"a"}|{"won":[1,2],"at":"b"}|{"won":[1,2],"at":"a"}`, Follows},
		"a steady count falls":  {`{"n":1}|{"n":2}|{"n":3}|{"n":4}|{"n":5}|{"n":7}|{"n":5}`, ClearlyUndoes},
		"gold is spent as ever": {`{"gold":0}|{"gold":700}|{"gold":0}|{"gold":900}|{"gold":0}`, Undoes},
		"other text":            {`{"at":"a"}|{"at":"b"}|{"at":"c"}`, Unsure},
		"nothing came before":   {`{"day":40}|{"day":1}`, Unsure},
	} {
		var versions [][]byte
		for version := range strings.SplitSeq(c.versions, "|") {
			versions = append(versions, []byte(version))
		}
		if got, _ := judge(1, versions...); got != c.want {
			t.Errorf("%s: %d, want %d", name, got, c.want)
		}
	}
	for want, save := range map[Verdict]string{
		ClearlyUndoes: noise(1) + "x", Follows: noise(2) + "x", Unsure: noise(3),
	} {
		if got, _ := judge(1, []byte(noise(1)), []byte(noise(2)), []byte(save)); got != want {
			t.Errorf("an opaque save: %d, want %d", got, want)
		}
	}
}

func TestTheLoadedVersionIsFoundAmongSeveralThatCame(t *testing.T) {
	day := func(n int, more string) []byte {
		return fmt.Appendf(nil, `{"day":%d,"xp":%d,"at":"%s"}`, n, n*100, more)
	}
	verdict, loaded := judge(4, day(1, "a"), day(5, "b"), day(20, "c"), day(40, "d"), day(40, "e"), day(5, "f"))
	if verdict != ClearlyUndoes || loaded != 2 {
		t.Errorf("the verdict is %d, on version %d", verdict, loaded)
	}
}

// Two players take turns at one game. Then, for each turn, a game that missed it saves after a moment's play.
func TestTakingTurnsIsNeverClearAndMissingATurnMostlyIs(t *testing.T) {
	const games, turns = 100, 30
	missed, caught := 0, 0
	for seed := range uint64(games) {
		dice := rand.New(rand.NewPCG(seed, 0))
		versions := [][]byte{testkit.PlayOn(t, nil, 1, dice)}
		for turn := range turns {
			before, saves, steps := len(versions)-1, 1+dice.IntN(3), 1+dice.IntN(8)
			for range saves {
				versions = append(versions, testkit.PlayOn(t, versions[len(versions)-1], steps, dice))
			}
			next := testkit.PlayOn(t, versions[len(versions)-1], 1+dice.IntN(8), dice)
			if verdict, _ := judge(saves, append(slices.Clip(versions), next)...); verdict == ClearlyUndoes {
				t.Errorf("seed %d, turn %d:\n%s\n%s", seed, turn, versions[before:], next)
			}
			if saves*steps >= 10 {
				missed++
				stale := testkit.PlayOn(t, versions[before], 1, dice)
				if verdict, _ := judge(saves, append(slices.Clip(versions), stale)...); verdict == ClearlyUndoes {
					caught++
				}
			}
		}
	}
	t.Logf("%d of %d missed turns were clear", caught, missed)
	if caught*100 < missed*90 {
		t.Error("too few")
	}
}

func TestRealSavesThatGoBackAreClear(t *testing.T) {
	for _, path := range testkit.Corpus(t, "pairs/*/old.*") {
		old := testkit.Read(t, path)
		next := testkit.Read(t, filepath.Join(filepath.Dir(path), "new"+filepath.Ext(path)))
		verdict, _ := judge(1, old, next, old)
		t.Logf("%s: %d", path, verdict)
		if verdict < Undoes {
			t.Errorf("%s: the verdict is %d", path, verdict)
		}
	}
}
