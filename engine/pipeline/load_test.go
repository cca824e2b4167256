package pipeline

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"savescope/engine/internal/testkit"
)

// work is what a game was asked to do in one frame.
type work struct{ restored, spawned, destroyed int }

// loadByFrames returns the work of each frame that had some, and checks the load's progress.
func (g *testGame) loadByFrames() (frames []work) {
	var results []LoadResult
	loading := g.Load(slot1, collect(&results))
	progress := []float64{loading.Progress()}
	g.until(func() bool {
		if w := (work{g.restored, g.spawned, g.destroyed}); w != (work{}) {
			frames, progress = append(frames, w), append(progress, loading.Progress())
		}
		g.restored, g.spawned, g.destroyed = 0, 0, 0
		return results != nil
	})
	same(g.t, results, []LoadResult{{Slot: slot1}})
	last := len(progress) - 1
	if progress[0] != 0 || !slices.IsSorted(progress) || progress[last-1] < 0.5 || progress[last-1] >= 1 ||
		progress[last] != 1 {
		g.t.Fatal("progress:", progress)
	}
	return frames
}

func TestAFrameRestoresAtMost500ObjectsOr50Spawns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, 1100, Options{})
		g.addSpawns(60, "crate")
		want := g.saveTurn(1)
		g.addSpawns(1, "crate")
		g.play(2)
		same(t, g.loadByFrames(), []work{
			{0, 0, 50}, {0, 0, 11}, {500, 0, 0}, {500, 0, 0}, {100, 0, 0}, {50, 50, 0}, {10, 10, 0},
		})
		same(t, g.Metrics().Slices, 7)
		same(t, g.picture(), want)
	})
}

func TestAFrameStopsWhenItsBudgetRunsOut(t *testing.T) {
	for budget, each := range map[time.Duration]int{0: 4, 3 * time.Millisecond: 6, time.Nanosecond: 1} {
		bubble(t, budget.String(), func(t *testing.T) {
			g := newGame(t, 24, Options{Budget: budget})
			g.saveTurn(1)
			const cost = time.Millisecond / 2
			g.onRestore = func() { time.Sleep(cost) } // of the bubble's clock
			same(t, g.loadByFrames(), slices.Repeat([]work{{restored: each}}, 24/each))
			same(t, g.Metrics().LongestSlice, time.Duration(each)*cost)
		})
	}
}

func TestALoadEndsThoughTheGameKeepsSpawning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, 1, Options{})
		testkit.Must(t, g.Spawns.Track("bullet1", "crate", &thing{game: g}))
		g.saveTurn(1)
		var results []LoadResult
		g.Load(slot1, collect(&results))
		impostor := &thing{game: g}
		g.onRestore = func() { // between the old spawns' end and the save's
			testkit.Must(t, g.Spawns.Track("bullet1", "other", impostor))
			g.onRestore = nil
		}
		g.until(func() bool { g.addSpawns(spawnsPerFrame+1, "spark"); return results != nil })
		got, _ := g.Spawns.Get("bullet1")
		same(t, got.(*thing).Fields.Names(), []string{"hp", "mood"})
	})
}

func TestTheSavedSceneIsLoadedFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, 5, Options{})
		g.addSpawns(2, "crate")
		g.Objects.Destroy("Docks1")
		want := g.saveTurn(1)
		g.enter(Scene{"Foundry", 2})
		g.Objects.Destroy("Foundry0")
		g.play(2)
		before := g.picture()

		g.sceneErr = errors.New("no such scene")
		r := g.load(slot1)
		is(t, r.Err, g.sceneErr)
		same(t, r.Partial, false)
		same(t, g.picture(), before)

		g.sceneErr, g.sceneCalls, g.sceneFrames = nil, 0, 3
		g.Load(slot1, nil)
		for frame := 1; frame <= 4; frame++ {
			g.frame()
			same(t, [2]int{g.sceneCalls, g.restored}, [2]int{frame, 0})
		}
		g.until(func() bool { return g.loading == nil })
		same(t, g.picture(), want)
		same(t, g.Objects.Destroyed("Foundry0"), false)
	})
}

func TestDestroyedObjectsFollowTheSave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, 5, Options{})
		g.Objects.Destroy("Docks1")
		want := g.saveTurn(1)
		g.mustLoad(want)
		same(t, g.sceneCalls, 0)
		g.Objects.Destroy("Docks2") // only its scene can make it again
		g.mustLoad(want)
		same(t, g.sceneCalls, 1)

		fresh := newGame(t, 5, Options{Dir: g.opts.Dir})
		fresh.mustLoad(want)
		same(t, [2]int{fresh.destroyed, fresh.sceneCalls}, [2]int{1, 0})
	})
}

func TestCancellingASceneChangeKeepsWhatWasDestroyed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, 5, Options{})
		g.saveTurn(1)
		g.Objects.Destroy("Docks1")
		g.Objects.Destroy("Docks2")
		g.sceneFrames = 99
		loading := g.Load(slot1, nil)
		g.frame()
		testkit.Must(t, g.Objects.Register("Docks2", &thing{game: g}))
		g.Objects.Destroy("Docks3")
		loading.Cancel()
		same(t, [3]bool{g.Objects.Destroyed("Docks1"), g.Objects.Destroyed("Docks2"), g.Objects.Destroyed("Docks3")},
			[3]bool{true, false, true})
	})
}

func TestUnknownGUIDsAndPrefabsAreReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, 5, Options{})
		g.addSpawns(2, "retired")
		g.addSpawns(1, "crate")
		g.saveTurn(1)
		smaller := newGame(t, 3, Options{Dir: g.opts.Dir})
		same(t, smaller.load(slot1), LoadResult{
			Slot: slot1, UnknownGUIDs: []string{"Docks3", "Docks4"}, UnknownPrefabs: []string{"retired"},
		})
		same(t, [2]int{smaller.restored, smaller.Spawns.Len()}, [2]int{4, 1})
	})
}

func TestCancel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var results []LoadResult
		g := newGame(t, 1100, Options{OnLoaded: collect(&results)})
		saved := g.saveTurn(1)
		g.play(2)
		before := g.picture()

		loading := g.Load(slot1, nil)
		synctest.Wait()
		loading.Cancel()
		same(t, len(results), 0) // callbacks wait for Update
		g.frame()
		is(t, results[0].Err, context.Canceled)
		same(t, results[0].Partial, false)
		same(t, g.picture(), before)

		loading = g.Load(slot1, nil)
		g.frame()
		g.Load(slot1, nil) // cancels the one that is restoring
		loading.Cancel()
		g.until(func() bool { return len(results) == 3 })
		is(t, results[1].Err, context.Canceled)
		same(t, results[1].Partial, true)
		same(t, results[2], LoadResult{Slot: slot1})
		same(t, g.restored, 500+1100)
		same(t, g.picture(), saved)

		g.restored, g.onRestore = 0, g.Load(slot1, nil).Cancel
		g.until(func() bool { return len(results) == 4 })
		same(t, g.restored, 1)
	})
}

func TestAHalfRestoredWorldIsNotSaved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, 1100, Options{})
		g.saveTurn(1)
		g.play(2)
		before := files(t, g.opts.Dir)
		g.Load(slot1, nil)
		g.frame()
		is(t, g.save(slot1).Err, ErrLoading)
		g.until(func() bool { return g.loading == nil })
		same(t, files(t, g.opts.Dir), before)
		g.saveTurn(3)
	})
}

func TestSaveVersions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, 2, Options{SaveVersion: 2})
		is(t, g.load(slot1).Err, fs.ErrNotExist)
		want, refusal := g.saveTurn(1), errors.New("too old")
		open := func(version int, migrate func(*Container) error) *testGame {
			return newGame(t, 2, Options{Dir: g.opts.Dir, SaveVersion: version, Migrate: migrate})
		}
		refuse := func(*Container) error { return refusal }
		open(2, refuse).mustLoad(want)
		open(1, refuse).mustRefuse(ErrNewer)
		open(3, refuse).mustRefuse(refusal)

		later := open(3, func(c *Container) error {
			c.Variables.SetInt("came from", int64(c.SaveVersion))
			return nil
		})
		g.Variables.SetInt("came from", 2)
		later.mustLoad(g.picture())
	})
}

func TestGUIDsMustBeUsable(t *testing.T) {
	var w World
	testkit.Must(t, w.Objects.Register("a", &thing{}))
	testkit.Must(t, w.Spawns.Track("a", "crate", &thing{}))
	for _, guid := range []string{"", "a", "\xff"} {
		same(t, w.Objects.Register(guid, &thing{}) != nil && w.Spawns.Track(guid, "crate", &thing{}) != nil, true)
	}
}
