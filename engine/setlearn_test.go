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

func TestFilesThatAreWrittenTogetherBecomeASet(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.play(of("1", "alone"))
		a.write("head", `{"by":"1"}`)
		b.holds("head", `{"by":"1"}`) // Nothing shows yet that it is a part of anything.
		pass(sets.Quiet / 2)
		a.play(of("1", "world"))
		for _, m := range []*machine{a, b} {
			m.groups("head world")
			m.saved("head+", of("1", "head", "world"))
		}
		says(t, a.setIs("world+", api.Synced).Why, "written less than 1 s apart")
		says(t, b.setIs("world+", api.Synced).Why, "a peer")

		a.write("head", `{"by":"2"}`)
		pass(sets.Quiet - tick)
		b.holds("head", `{"by":"1"}`)
		pass(2 * tick)
		b.holds("head", `{"by":"2"}`)
		a.write("alone", two)
		b.holds("alone", two)
	})
}

func TestASlotThatIsSavedAloneGoesAtOnce(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		for i, name := range []string{"one.sav", "two.sav", "one.sav", "two.sav"} {
			content := fmt.Sprintf(`{"n":%d}`, i)
			a.write(name, content)
			b.holds(name, content)
			pass(sets.Quiet)
		}
		a.groups()
	})
}

func TestTheFirstSaveInASubfolderTravelsWhole(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(playerFile, one)
		pass(sets.Quiet - tick)
		a.write(worldFile, one)
		pass(sets.Quiet - tick)
		b.has(files{})
		pass(2 * tick)
		b.has(files{playerFile: one, worldFile: one})
	})
}

func (m *machine) putAged(name, content string, age time.Duration) {
	m.put(name, content)
	written := must(os.Stat(m.path(name)))(m.t).ModTime().Add(-age)
	testkit.Must(m.t, os.Chtimes(m.path(name), written, written))
}

func TestAFirstScanGroupsByTimeInSubfoldersOnly(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a := w.machine("a")
		for _, name := range []string{"top1", "top2", "w/a", "w/b", "w/deep/c", "other/a", "p/1/a", "p/2/a"} {
			a.put(name, one)
			testkit.Must(t, os.Chtimes(a.path(name), time.Now(), time.Now()))
		}
		a.putAged("w/old", one, time.Hour)
		a.start()
		pass(settled)
		a.groups("w/a w/b w/deep/c")
		says(t, a.setIs("w", api.Local).Why, "found in one subfolder")
		a.stop()
		a.start()
		a.groups("w/a w/b w/deep/c")
	})
}

func TestCopiesRestoresAndSyncsGroupNothing(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		for _, name := range []string{"copy1", "copy2"} {
			a.put(name, one)
			testkit.Must(t, os.Chtimes(a.path(name), time.Time{}, time.Now().Add(-time.Hour)))
			a.hint(name)
		}
		b.configure(set("paused", "true"))
		for _, content := range []string{one, two} {
			a.play(files{"s/1": content})
			a.play(files{"s/2": content})
		}
		for _, name := range []string{"s/1", "s/2"} {
			must(a.Restore(api.RestoreRequest{From: api.Source{Slot: name, Version: "1"}}))(t)
			a.hint(name)
		}
		b.configure(set("paused", "false"))
		pass(settled)
		for _, m := range []*machine{a, b} {
			m.holds("s/2", one)
			m.stop()
			m.start()
			pass(settled)
			m.groups()
		}
	})
}

func TestATemporaryFileMakesNoSet(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		for i := range 4 {
			content := fmt.Sprintf(`{"n":%d}`, i)
			a.write("save.new", content)
			testkit.Must(t, os.Rename(a.path("save.new"), a.path(save)))
			a.hint("save.new")
			a.hint(save)
			b.holds(save, content)
			pass(sets.Quiet / 2)
		}
		pass(time.Minute)
		a.groups()
	})
}

func TestAFileThatIsWrittenWithEverySlotJoinsNone(t *testing.T) {
	for _, shared := range []string{"settings.json", "a-index.dat"} {
		t.Run(shared, func(t *testing.T) {
			withSets(t, func(t *testing.T, w *world) {
				a, b := w.pair()
				a.play(of("1", shared, "slot1.sav", "slot1.png"))
				a.play(of("2", shared, "slot2.sav"))
				a.play(of("3", shared, "slot1.sav", "slot1.png"))
				for _, m := range []*machine{a, b} {
					m.groups("slot1.png slot1.sav")
				}
				equal(t, "the shared file", a.status().Shared[0].Name, shared)

				apart(a, b, of("a", shared, "slot1.sav"), of("b", shared, "slot2.sav"))
				for _, m := range []*machine{a, b} {
					m.holds("slot1.sav", `{"by":"a"}`)
					m.holds("slot2.sav", `{"by":"b"}`)
					m.is(shared, api.Conflict)
				}
			})
		})
	}
}

func TestAnIndexKeepsThePartsOfOneSaveTogether(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a := w.alone()
		a.play(of("1", "index", "chunk1"))
		a.play(of("2", "index", "chunk2"))
		a.groups("chunk1 chunk2 index")
	})
}

func TestTheSettingsOverruleWhatWasLearnt(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.play(of("1", "a.dat", "a.png", "hub"))
		a.play(of("2", "b.dat", "b.png", "hub"))
		a.groups("a.dat a.png b.dat b.png hub")
		apart(a, b, of("a", "a.dat"), of("b", "b.dat"))
		a.setIs("hub+", api.Conflict)

		// One machine's word is enough, and it ends the conflict that the wrong guess has made.
		a.configure(set("independent", `["hub"]`))
		pass(settled)
		for _, m := range []*machine{a, b} {
			m.groups("a.dat a.png", "b.dat b.png")
			m.holds("a.dat", `{"by":"a"}`)
			m.holds("b.dat", `{"by":"b"}`)
			m.setIs("a.dat+", api.Synced)
			m.setIs("b.dat+", api.Synced)
		}

		a.configure(set("sets", `["*.dat", "nothing*"]`))
		a.groups("a.dat b.dat")
		says(t, a.setIs("a.dat+", api.Synced).Why, "*.dat")
		says(t, a.status().Warnings[0], `"nothing*"`)
	})
}

func TestSplittingASetOfTwoEndsItsConflictOnBothMachines(t *testing.T) {
	for _, name := range []string{worldFile, playerFile} {
		t.Run(name, func(t *testing.T) {
			withSets(t, func(t *testing.T, w *world) {
				a, b, _ := w.sharing()
				apart(a, b, of("a", worldFile), of("b", playerFile))
				a.configure(set("independent", fmt.Sprintf("[%q]", name)))
				pass(settled)
				for _, m := range []*machine{a, b} {
					m.groups()
					m.has(of("a", worldFile).with(of("b", playerFile)))
				}
			})
		})
	}
}

func TestPeersThatLearntDifferentSetsTakeTheirUnion(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		base := of("base", "x", "y", "z")
		for name, content := range base {
			a.play(files{name: content})
		}
		apart(a, b, of("a", "x", "y"), of("b", "y", "z"))
		for _, m := range []*machine{a, b} {
			m.groups("x y z")
			m.setIs("x+", api.Conflict)
		}
		a.has(base.with(of("a", "x", "y")))
		b.has(base.with(of("b", "y", "z")))
		must(a.Resolve(api.ResolveRequest{Slot: "x", Keep: "theirs"}))(t)
		a.has(base.with(of("b", "y", "z")))
		b.setIs("x+", api.Synced)
	})
}

func TestAChangeToASlotThatOnlyThePeerHasInASetIsAConflict(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		base := of("base", "x", "y", "z")
		for name, content := range base {
			a.play(files{name: content})
		}
		a.configure(set("sets", `["{x,y,z}"]`))
		apart(a, b, of("a", "x"), of("b", "z"))
		a.has(base.with(of("a", "x")))
		b.has(base.with(of("b", "z")))
		b.setIs("x+", api.Conflict)
	})
}

func TestAGameThatNeverStopsWritingIsTakenBetweenTwoSaves(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, _ := w.sharing()
		arrived := map[string]bool{}
		for i := range 3 * whole.NeverQuiet / (500 * time.Millisecond) {
			content := fmt.Sprintf(`{"n":%d}`, i)
			a.write(worldFile, content)
			pass(100 * time.Millisecond)
			a.write(playerFile, content)
			pass(400 * time.Millisecond)
			there := string(must(os.ReadFile(b.path(worldFile)))(t))
			b.has(files{worldFile: there, playerFile: there})
			arrived[there] = true
		}
		if len(arrived) < 3 {
			t.Errorf("only these reached the peer: %v", arrived)
		}
	})
}

func TestAFileThatIsWrittenAllTheTimeJoinsNoSet(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.play(files{save: one})
		for i := range 20 {
			a.write("clock", fmt.Sprintf(`{"n":%02d}`, i))
			pass(300 * time.Millisecond)
		}
		a.write(save, two)
		b.holds(save, two)
		a.groups()
	})
}

func TestFilesFoundAtTheTopWithOneTimeGetAMomentToShowThatTheyAreASet(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b := w.machine("a"), w.machine("b").start(trusts("a"))
		found := of("base", "alone", "head", "world")
		for name, content := range found {
			a.put(name, content)
		}
		a.start(trusts("b"))
		pass(settled)
		a.groups()
		a.write("head", two)
		pass(50 * time.Millisecond)
		a.write("world", two)
		pass(sets.Quiet - tick)
		b.has(found)
		pass(settled)

		a.play(files{"alone": two})
		a.write("alone", three)
		b.has(files{"alone": three, "head": two, "world": two})
	})
}

func TestHistoryFromBeforeASetWasKnownShowsAsItsSaves(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.alone()
		first, second := of("1", worldFile, playerFile), of("2", worldFile, playerFile, regionFile)
		a.play(first)
		a.play(second)
		a.configure(set("independent", "[]"))
		a.stop()
		a.start()
		a.saved("w", first, second)
		must(a.Restore(api.RestoreRequest{From: api.Source{Slot: "w", Version: "1"}}))(t)
		a.has(first)
	})
}
