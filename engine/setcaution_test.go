package engine

import (
	"fmt"
	"os"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/internal/sets"
	"savescope/engine/internal/testkit"
	"savescope/engine/internal/whole"
)

func TestAFileThatWentWhileNoNodeRanIsRemovedOnlyIfASaveDidIt(t *testing.T) {
	for _, c := range []struct {
		why, gone string
		dirLater  time.Duration
		removed   bool
	}{
		{"by the save", regionFile, 0, true},
		{"by hand afterwards", regionFile, time.Minute, false},
		{"a save in its own right", "w/slot2.sav", 0, false},
	} {
		t.Run(c.why, func(t *testing.T) {
			withSets(t, func(t *testing.T, w *world) {
				a, b := w.pair()
				want := of("base", worldFile, playerFile, c.gone)
				a.play(want)
				a.stop()
				a.begin(files{c.gone: "", worldFile: two})
				dirTime := must(os.Stat(a.path(worldFile)))(t).ModTime().Add(c.dirLater)
				testkit.Must(t, os.Chtimes(a.path("w"), dirTime, dirTime))
				a.start()
				pass(time.Minute)
				want[worldFile] = two
				if c.removed {
					delete(want, c.gone)
				}
				b.has(want)
			})
		})
	}
}

func TestAGameThatDiesAfterRenamingAFileAsideLeavesThePeerItsSave(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, base := w.sharing()
		a.write(playerFile, two)
		testkit.Must(t, os.Rename(a.path(worldFile), a.path(worldFile+".bak")))
		a.hint(worldFile)
		a.hint(worldFile + ".bak")
		pass(time.Minute)
		b.has(base)
		a.setIs("w", api.Missing)
	})
}

func TestAFileThatIsDeletedAndSlowlyWrittenAgainNeverGoesOnThePeer(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, base := w.sharing()
		a.begin(files{playerFile: two, worldFile: ""})
		pass(whole.Absence - tick)
		b.has(base)
		a.play(files{worldFile: two})
		b.saved("w", base, files{playerFile: two, worldFile: two})
	})
}

func TestANewFileFromPlayWithNoNodeStaysWithItsSave(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, base := w.sharing()
		for _, m := range []*machine{a, b} {
			m.stop()
			m.putAged("w/"+m.id, one, time.Hour)
			m.begin(of(m.id, worldFile))
		}
		a.start()
		b.start()
		pass(time.Minute)
		a.has(base.with(of("a", worldFile)).with(files{"w/a": one}))
		b.has(base.with(of("b", worldFile)).with(files{"w/b": one}))
	})
}

func TestAFileOfAnyNameAboveTwoWorldsJoinsNeither(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a := w.alone()
		for _, dir := range []string{"w1", "w2"} {
			a.play(of(dir, "level", "region/0", "region/1").under(dir).with(of(dir, "recent.json")))
		}
		a.groups("w1/level w1/region/0 w1/region/1", "w2/level w2/region/0 w2/region/1")
	})
}

func TestTheNewestSaveRemovesNoFileThatMayBeAnotherSave(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b := w.pair(set("on_conflict", "newest"))
		a.play(of("base", "list", "anna"))
		apart(a, b, of("a", "list", "bob"), of("b", "list", "anna"))
		a.holds("bob", `{"by":"a"}`)
		for _, m := range []*machine{a, b} {
			m.setIs("list+", api.Conflict)
		}
	})
}

func TestTheDeleteOfAWholeSetLosesToAnEdit(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b := w.pair(set("sync_deletes", "true"))
		base := of("base", worldFile, playerFile)
		a.play(base)
		apart(a, b, files{worldFile: "", playerFile: ""}, of("b", worldFile))
		pass(time.Minute)
		for _, m := range []*machine{a, b} {
			m.has(base.with(of("b", worldFile)))
			m.setIs("w", api.Synced)
		}
	})
}

func TestANewFileThatIsWrittenAllTheTimeDelaysNoSet(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, _ := w.sharing()
		for i := range 20 {
			a.write("w/clock", fmt.Sprintf(`{"n":%02d}`, i))
			if i == 14 {
				a.write(worldFile, two)
			}
			pass(sets.Quiet * 3 / 10)
		}
		b.holds(worldFile, two)
	})
}
