package query_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/query"
)

// shelf is some slots' versions in memory, with a real Answerer over them.
type shelf struct {
	ctx       context.Context
	histories []api.History
	contents  map[envelope.Hash][]byte
	clock     time.Time
	answerer  *query.Answerer
	busy      atomic.Bool

	mu    sync.Mutex
	loads int
}

func newShelf(t *testing.T) *shelf {
	s := &shelf{ctx: t.Context(), contents: map[envelope.Hash][]byte{}, clock: time.Unix(1e9, 0)}
	s.answerer = query.NewAnswerer(func(string) query.Loader { return s.load }, s.busy.Load)
	return s
}

func (s *shelf) load(hash envelope.Hash) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loads++
	if data, ok := s.contents[hash]; ok {
		return data, nil
	}
	return nil, errors.New("not in history")
}

// save adds versions a minute apart, and returns the last.
func (s *shelf) save(slot string, texts ...string) *api.Version {
	at := slices.IndexFunc(s.histories, func(h api.History) bool { return h.Slot == slot })
	if at < 0 {
		at, s.histories = len(s.histories), append(s.histories, api.History{Slot: slot})
	}
	h := &s.histories[at]
	for _, text := range texts {
		hash := envelope.Sum([]byte(text))
		s.contents[hash], s.clock = []byte(text), s.clock.Add(time.Minute)
		h.Versions = append(h.Versions, api.Version{
			Version: len(h.Versions) + 1, Time: s.clock, SHA256: hash, Size: int64(len(text)), InSlot: true,
		})
	}
	return &h.Versions[len(h.Versions)-1]
}

func (s *shelf) Timeline(req api.TimelineRequest) (histories []api.History, _ error) {
	for _, h := range s.histories {
		if strings.HasPrefix(h.Slot, req.Scope) {
			histories = append(histories, query.Last(h, req.Last))
		}
	}
	return histories, nil
}

func (s *shelf) Query(q api.Query) (api.Results, error) {
	return s.answerer.Answer(s.ctx, config.Default(), q)
}

// ask returns a line for each row, such as "a@2 ~gold=5".
func (s *shelf) ask(q query.Question) (lines []string, summary query.Summary, err error) {
	summary, err = query.Runner{Node: s}.Run(q, func(row query.Row) error {
		line := row.Name()
		for _, v := range slices.Concat(row.Values, row.Matches) {
			line += " " + map[bool]string{true: "~"}[v.Changed] + v.Path + "=" + v.Shown
		}
		if row.Unreadable != "" {
			line += " unreadable"
		}
		lines = append(lines, line)
		return nil
	})
	return lines, summary, err
}

func (s *shelf) expect(t *testing.T, q query.Question, want ...string) query.Summary {
	t.Helper()
	got, summary, err := s.ask(q)
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q (%v)\nwant %q", got, err, want)
	}
	return summary
}

func fields(paths ...string) query.Question { return query.Question{Fields: paths} }

const opaque = "\x01\x02\xff"

func TestAChangeIsCountedFromTheLastReadableVersion(t *testing.T) {
	s := newShelf(t)
	s.save("a", `{"mp":1}`, `{"hp":1}`, opaque, `{"hp":1}`, `{"hp":2}`, `{"mp":1}`)
	summary := s.expect(t, fields("hp"),
		"a@1 hp=", "a@2 ~hp=1", "a@3 unreadable", "a@4 hp=1", "a@5 ~hp=2", "a@6 ~hp=")
	if summary.Searched != 6 || summary.Unreadable != 1 || summary.Skipped[0].Version != 3 {
		t.Errorf("the summary is %+v", summary)
	}
	s.expect(t, query.Question{Fields: []string{"hp"}, From: 5, To: 5}, "a@5 ~hp=2")
	s.expect(t, query.Question{Fields: []string{"hp"}, From: 4, To: 4}, "a@4 hp=1")
}

func TestAWildcardGivesEachElementByItsIdentity(t *testing.T) {
	s := newShelf(t)
	s.save("a", `{"n":[{"id":1,"hp":5},{"id":2,"hp":6}]}`, `{"n":[{"id":2,"hp":6},{"id":1,"hp":-1}]}`,
		`{"n":[{"id":2,"hp":6}]}`)
	s.expect(t, query.Question{Fields: []string{"n[*].hp"}, OnlyChanges: true},
		"a@1 ~n[id=1].hp=5 ~n[id=2].hp=6", "a@2 ~n[id=1].hp=-1", "a@3 ~n[id=1].hp=")
	s.expect(t, query.Question{Where: "n[*].hp < 0"}, "a@2 n[id=1].hp=-1")
	s.expect(t, query.Question{Fields: []string{"n"}, Newest: true}, "a@3 ~n=1 item  [{id: 2, hp: 6}]")
}

func TestPartOfACutSaveAnswersNothing(t *testing.T) {
	s := newShelf(t)
	s.save("a", `<?xml version="1.0"?><save><gold>5</gold><hp>1</hp></save>`,
		`<?xml version="1.0"?><save><gold>-5</gold><hp>`)
	if summary := s.expect(t, query.Question{Where: "gold < 0"}); summary.Unreadable != 1 {
		t.Errorf("the summary is %+v", summary)
	}
}

func TestAVersionThatWasNeverInTheSlotIsSearchedButFollowsNothing(t *testing.T) {
	s := newShelf(t)
	s.save("a", `{"gold":5000}`, `{"gold":-1}`).InSlot = false
	s.save("a", `{"gold":4990}`)
	s.expect(t, query.Question{Where: "gold < 0"}, "a@2 gold=-1")
	s.expect(t, query.Question{Where: "prev(gold) - gold > 0"}, "a@3 gold=4990 (was 5000)")
	s.expect(t, fields("gold"), "a@1 ~gold=5000", "a@3 ~gold=4990")
}

func TestTheNewestGoodVersionOfEachSlot(t *testing.T) {
	s := newShelf(t)
	s.save("t10/s", `{"scene":"Docks"}`, `{"scene":"Foundry"}`)
	s.save("t9/s", `{"scene":"Foundry"}`, `{"scene":"Docks"}`, `{"sce`).Damaged = true
	s.expect(t, query.Question{Fields: []string{"scene"}, Newest: true},
		`t9/s@2 ~scene="Docks"`, `t10/s@2 ~scene="Foundry"`)
	s.expect(t, query.Question{Where: `prev(scene) == "Foundry"`, Newest: true},
		`t9/s@2 scene="Docks" (was "Foundry")`)
	s.expect(t, query.Question{Text: "FOUND", Newest: true}, `t10/s@2 scene="Foundry"`)
	s.expect(t, query.Question{Text: "sce", Newest: true, Slots: "T9/*"}, `t9/s@2 scene="Docks"`)
	s.expect(t, query.Question{Changed: "SCE", Scope: "t10"}, `t10/s@2 scene="Foundry"`)
}

func TestAFieldThatMatchesNothingNamesTheNearest(t *testing.T) {
	s := newShelf(t)
	s.save("a", `{"volume":1}`)
	s.save("b", `{"gold":-1}`, `{"gold":1,"late":2}`)
	for _, q := range []query.Question{fields("volume", "glod"), {Where: "volume > 5 or glod < 0"}} {
		_, _, err := s.ask(q)
		if !errors.As(err, new(*query.UnmatchedError)) || !strings.Contains(err.Error(), " is gold") {
			t.Errorf("%+v: %v", q, err)
		}
	}
	s.save("b", slices.Repeat([]string{`{"late":3}`}, 20)...)
	s.histories[1].Versions[1].SHA256 = s.histories[1].Versions[0].SHA256
	s.expect(t, query.Question{Where: "gold < 0 or late > 9", First: true, Scope: "b"}, "b@1 gold=-1")
}

func TestNothingReadableIsAnError(t *testing.T) {
	s := newShelf(t)
	s.save("a", opaque)
	if _, _, err := s.ask(query.Question{Where: "gold < 0"}); !errors.Is(err, query.ErrUnreadable) {
		t.Errorf("got %v", err)
	}
}

func TestNumberedSavesAreOneSeries(t *testing.T) {
	s := newShelf(t)
	s.save("save_9.json", `{"gold":9}`)
	s.save("save_10.json", `{"gold":9}`)
	s.save("save_11.json", `{"gold":-2}`)
	s.save("save_12.json", `{"gold":-3}`)
	want := []string{
		"save_9.json@1 ~gold=9", "save_10.json@1 gold=9", "save_11.json@1 ~gold=-2", "save_12.json@1 ~gold=-3",
	}
	s.expect(t, fields("gold"), want...)
	s.expect(t, query.Question{Where: "prev(gold) > gold", Slots: "save_1[01].json", Series: true},
		"save_11.json@1 gold=-2 (was 9)")
	s.expect(t, query.Question{Where: "gold < 0", First: true}, "save_11.json@1 gold=-2")
	if before, ok := query.Predecessor(s.histories, "save_10.json"); !ok || before.Slot != "save_9.json" {
		t.Errorf("before save_10.json comes %+v", before)
	}
	for i, h := range s.histories { // as a copy leaves them
		h.Versions[0].Time = s.clock.Add(time.Duration((i+3)%4) * time.Millisecond)
	}
	s.expect(t, fields("gold"), want...)
}

func TestNumberedSlotsAreNoSeries(t *testing.T) {
	s := newShelf(t)
	for i := range 3 {
		s.save(fmt.Sprintf("Slot%d.sav", i), fmt.Sprintf(`{"gold":%d}`, 9-i))
		s.save(fmt.Sprintf("game%d.sav", i), fmt.Sprintf(`{"gold":%d}`, 9-i), fmt.Sprintf(`{"gold":%d} `, 9-i))
	}
	s.expect(t, query.Question{Where: "prev(gold) > gold"})
}

// However the versions fall into batches and pieces, the answer is that of a plain loop.
func TestBatchesGiveWhatALoopDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 12 {
		s := newShelf(t)
		var drops, firstDrops []string
		last, dropped, slots := map[string]int{}, map[string]bool{}, 1+r.IntN(5)
		for range r.IntN(900) + 20 {
			slot, gold := string(rune('a'+r.IntN(slots))), r.IntN(100)
			if r.IntN(5) == 0 {
				s.save(slot, opaque)
				continue
			}
			testable := r.IntN(9) > 0
			ok := map[bool]string{true: "1", false: "7"}[testable]
			v := s.save(slot, fmt.Sprintf(`{"ok":%s,"gold":%d}`, ok, gold))
			line := fmt.Sprintf("%s@%d ok=1 gold=%d (was %d)", slot, v.Version, gold, last[slot])
			if testable && last[slot]-gold > 70 {
				drops = append(drops, line)
				if !dropped[slot] {
					firstDrops, dropped[slot] = append(firstDrops, line), true
				}
			}
			v.Damaged = r.IntN(9) == 0 // though it can be decoded
			if !v.Damaged {
				last[slot] = gold
			}
		}
		summary := s.expect(t, query.Question{Where: "ok and prev(gold) - gold > 70"}, drops...)
		if s.loads > summary.Searched*3/2+20 {
			t.Errorf("%d versions took %d loads", summary.Searched, s.loads)
		}
		s.expect(t, query.Question{Where: "ok and prev(gold) - gold > 70", First: true}, firstDrops...)
	}
}

func TestAnAnswerThatIsTooLargeForOneBatchIsWhole(t *testing.T) {
	s := newShelf(t)
	for i := range 20 {
		s.save("a", fmt.Sprintf(`{"text":"%s%d"}`, strings.Repeat("x", 1<<21), i))
	}
	rows := 0
	_, err := query.Runner{Node: s}.Run(query.Question{Fields: []string{"text"}, JSONLimit: 1 << 30},
		func(row query.Row) error {
			if !strings.HasSuffix(row.Values[0].JSON, fmt.Sprintf(`x%d"`, rows)) {
				t.Errorf("row %d is of %s", rows, row.Name())
			}
			rows++
			return nil
		})
	if err != nil || rows != 20 {
		t.Errorf("%d rows, %v", rows, err)
	}
}

func TestRowsComeBeforeTheEndAndACancelStopsTheRest(t *testing.T) {
	s := newShelf(t)
	s.save("a", slices.Repeat([]string{`{"gold":1}`}, 500)...)
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	s.ctx = ctx
	var progress []int
	q := query.Question{Fields: []string{"gold"}, Progress: func(done, _ int) { progress = append(progress, done) }}
	_, err := query.Runner{Node: s}.Run(q, func(query.Row) error {
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) || s.loads > 20 || len(progress) != 2 || progress[1] == 0 {
		t.Errorf("%v after %d loads, with progress %v", err, s.loads, progress)
	}
}

func TestAQueryWaitsForASaveButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShelf(t)
		s.save("a", `{"gold":1}`)
		for _, c := range []struct{ busyFor, least, most time.Duration }{
			{30 * time.Millisecond, 30 * time.Millisecond, 40 * time.Millisecond},
			{time.Hour, 100 * time.Millisecond, time.Second},
		} {
			s.busy.Store(true)
			saved, started := time.AfterFunc(c.busyFor, func() { s.busy.Store(false) }), time.Now()
			s.expect(t, fields("gold"), "a@1 ~gold=1")
			saved.Stop()
			if waited := time.Since(started); waited < c.least || waited > c.most {
				t.Errorf("it waited %s for a node that was busy for %s", waited, c.busyFor)
			}
		}
	})
}

func TestElementsWithNoIdentityArePairedAsInWholeSaves(t *testing.T) {
	s := newShelf(t)
	s.save("a", `{"npcs":[{"hp":100,"x":1},{"hp":10,"x":2}]}`, `{"npcs":[{"hp":10,"x":1}]}`)
	s.save("b", `{"npcs":[{"hp":100,"x":1},{"hp":10,"x":2}]}`, `{"npcs":[{"hp":10,"x":2}]}`)
	s.expect(t, query.Question{Where: "prev(npcs[*].hp) - npcs[*].hp > 50"}, "a@2 npcs[0].hp=10 (was 100)")
}

func TestAConditionThatCannotBeTestedSaysWhy(t *testing.T) {
	s := newShelf(t)
	s.save("a", `{"gold":5,"bag":[1],"twice":1,"twice":2}`)
	for where, want := range map[string]string{
		"gold": "neither true nor false", "not (bag > 5)": "compare len(bag)", "len(gold) == 1": "has no length",
		"not exists(twice)": "has twice more than once",
	} {
		_, _, err := s.ask(query.Question{Where: where})
		if errors.Is(err, query.ErrUnreadable) || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", where, err)
		}
	}
	s.expect(t, query.Question{Where: ".* > 4 and len(.*) == 1"}, "a@1 gold=5 bag=1 item  [1]")
	s.save("a", `{"twice":3}`)
	s.expect(t, fields("twice"), "a@1 twice=the save has twice more than once", "a@2 ~twice=3")
}

func TestAFieldOfAVersionThatIsPassedOverIsNotMistyped(t *testing.T) {
	s := newShelf(t)
	for i := range 70 {
		s.save(fmt.Sprintf("slot%d", i), `{"gold":1}`)
	}
	s.save("slot70", `{"gold":-1,"pet":1}`, `{"gold":-1,"rare":1}`)
	s.expect(t, query.Question{Fields: []string{"rare"}, Where: "gold > 5", Newest: true})
	s.expect(t, query.Question{Where: "exists(prev(pet))", Newest: true}, "slot70@2 pet=absent, was 1")
}

// A node that is starting waits for the batch of a command that has the history open.
func TestSlowSlotsDoNotMakeALongBatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShelf(t)
		var runs []api.Run
		for i := range 300 {
			hash := s.save(fmt.Sprintf("slot%d", i), `{"gold":1}`).SHA256
			runs = append(runs, api.Run{Versions: []api.Stored{{SHA256: hash}}})
		}
		slowly := func(hash envelope.Hash) ([]byte, error) {
			time.Sleep(time.Second / 2)
			return s.load(hash)
		}
		s.answerer = query.NewAnswerer(func(string) query.Loader { return slowly }, nil)
		started := time.Now()
		if _, err := s.Query(api.Query{Runs: runs}); err != nil || time.Since(started) > 2*time.Second {
			t.Errorf("the batch took %s (%v)", time.Since(started), err)
		}
		if rows, _, err := s.ask(fields("gold")); err != nil || len(rows) != len(runs) {
			t.Errorf("%d rows (%v)", len(rows), err)
		}
	})
}
