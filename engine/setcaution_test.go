package engine

import (
	"fmt"
	"os"
	"path"
	"slices"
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

func TestASetThatWasOnlyFoundLosesAFileUnseenOnlyToASaveOfSeveral(t *testing.T) {
	for _, saved := range [][]string{{worldFile}, {worldFile, playerFile}} {
		t.Run(fmt.Sprint(len(saved)), func(t *testing.T) {
			withSets(t, func(t *testing.T, w *world) {
				a, b := w.pair()
				base := of("base", worldFile, playerFile, regionFile)
				a.stop()
				a.begin(base)
				a.start()
				pass(time.Minute)
				a.stop()
				a.begin(of("a", saved...))
				a.remove(regionFile)
				a.start()
				pass(time.Minute)
				want := base.with(of("a", saved...))
				if len(saved) > 1 {
					delete(want, regionFile)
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

func TestAReceiversOwnGameOutlastsTheDeleteOfASet(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b := w.pair(set("sync_deletes", "true"))
		b.configure(set("mode", "receive"), set("sync_deletes", "false"))
		a.play(of("a", worldFile, playerFile))
		own, none := of("b", worldFile, playerFile), files{worldFile: "", playerFile: ""}
		b.play(none)
		pass(time.Minute)
		b.play(own)
		a.play(none)
		pass(time.Minute)
		b.has(own)
		a.play(of("new game", worldFile, playerFile))
		b.has(own)
		b.setIs("w", api.Conflict)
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

// writeSlowly prepares a file in a temporary one for three times the quiet, and then renames that.
func (m *machine) writeSlowly(temp, name, content string, meanwhile func()) {
	m.t.Helper()
	for i := range 10 {
		m.write(temp, content[:i*len(content)/10])
		pass(sets.Quiet * 3 / 10)
		meanwhile()
	}
	m.write(temp, content)
	m.rename(temp, name)
	pass(settled)
}

func TestASetWaitsForAFileThatIsPreparedSlowly(t *testing.T) {
	for temp, name := range map[string]string{
		worldFile + ".tmp": worldFile, "w/NEW.TMP": worldFile, regionFile + ".tmp": regionFile,
	} {
		t.Run(path.Base(temp), func(t *testing.T) {
			withSets(t, func(t *testing.T, w *world) {
				a, b, base := w.sharing()
				a.write(playerFile, two)
				a.writeSlowly(temp, name, two, func() { b.has(base) })
				b.saved("w", base, base.with(files{playerFile: two, name: two}))
			})
		})
	}
}

func TestASetIsLearntFromAFileThatIsPreparedSlowly(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write("header.dat", one)
		a.writeSlowly("world.tmp", "world.dat", one, func() {})
		a.groups("header.dat world.dat")
		a.write("header.dat", two)
		a.writeSlowly("world.tmp", "world.dat", two, func() { b.holds("header.dat", one) })
		b.has(files{"header.dat": two, "world.dat": two})
	})
}

func TestAnotherSavesTemporaryFileDelaysAndJoinsNothing(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.play(of("1", "header.dat", "world.dat"))
		a.begin(files{"header.dat": two})
		pass(sets.Quiet / 2)
		a.write("other.sav.tmp", one)
		pass(sets.Quiet/2 + tick)
		b.holds("header.dat", two)

		a.remove("other.sav.tmp") // The game gave that save up, and starts another later.
		pass(settled)
		a.writeSlowly("other.sav.tmp", "other.sav", one, func() {})
		a.groups("header.dat world.dat")
	})
}

func TestATemporaryFileThatStaysHoldsNoSetForEver(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, _ := w.sharing()
		a.write(playerFile, two)
		a.write(worldFile+".tmp", one)
		pass(settled)
		b.holds(playerFile, two)

		a.write(playerFile, one)
		for i := range 2 * (whole.NeverQuiet + settled) / sets.Quiet {
			a.write("w/cache.tmp", fmt.Sprint(int(i)))
			pass(sets.Quiet / 2)
		}
		b.holds(playerFile, one)
	})
}

func TestDeletingOneSaveOfAWrongGuessLeavesItOnThePeer(t *testing.T) {
	for _, c := range []struct {
		why         string
		saved, gone []string
		dir         string // It goes with the files.
		savedAlone  bool
		removed     bool
	}{
		{why: "two slots", saved: []string{"s/slot1.dat"}, gone: []string{"s/slot2.dat"}},
		{why: "only ever saved alone", saved: []string{"s/al.sav"}, gone: []string{"s/bo.sav"}, savedAlone: true},
		{why: "two worlds", saved: []string{"1/map"}, gone: []string{"2/map", "2/deep/cave"}, dir: "2"},
		{why: "a slot's picture", saved: []string{"s/slot1.dat"}, gone: []string{"s/slot1.png"}, removed: true},
		{why: "a part of the save", saved: []string{"s/map.sav"}, gone: []string{"s/cave.sav"}, removed: true},
	} {
		t.Run(c.why, func(t *testing.T) {
			withSets(t, func(t *testing.T, w *world) {
				a, b := w.pair()
				all := slices.Concat(c.saved, c.gone)
				a.stop()
				a.begin(of("found", all...))
				a.start()
				pass(time.Minute)
				want := of("base", all...)
				if c.savedAlone {
					a.play(of("base", c.gone...))
				} else {
					a.play(want)
				}
				for _, name := range c.gone {
					a.remove(name)
					if c.removed {
						delete(want, name)
					}
				}
				if c.dir != "" {
					testkit.Must(t, os.RemoveAll(a.path(c.dir)))
				}
				a.play(of("next", c.saved...))
				pass(time.Minute)
				b.has(want.with(of("next", c.saved...)))
			})
		})
	}
}

func TestEverySaveOfAConflictNamesItsOrigin(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, _ := w.sharing()
		apart(a, b, of("a", worldFile, "w/a"), of("b", worldFile, "w/b"))
		versions := must(a.History("w"))(t).Versions
		if last := versions[len(versions)-1]; last.Origin != b.id || !last.Conflict {
			t.Fatalf("the other side is %+v", last)
		}
	})
}
