package engine

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/internal/sets"
	"savescope/engine/internal/testkit"
	"savescope/engine/internal/whole"
	"savescope/engine/replica"
)

func TestASetIsSentOnceAllOfItIsQuiet(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, base := w.sharing()
		a.write(worldFile, two)
		pass(sets.Quiet - tick)
		a.write(playerFile, two)
		pass(sets.Quiet - tick)
		b.has(base)
		a.setIs("w", api.Writing)
		pass(2 * tick)
		next := files{worldFile: two, playerFile: two}
		b.has(next)
		b.holds(worldFile+".bak", base[worldFile])
		for _, m := range []*machine{a, b} {
			m.saved("w", base, next)
			m.setIs("w", api.Synced)
		}
		hashOf := func(m *machine) string { return must(m.History("w"))(t).Versions[1].SHA256.String() }
		equal(t, "the save's hash on the peer", hashOf(b), hashOf(a))
	})
}

func TestWhatIsSentFollowsTheFilesThatChanged(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		all := files{}
		for i := range 100 {
			all[fmt.Sprint("w/", i)] = fmt.Sprintf(`{"n":%d}`, i)
		}
		a.play(all)
		b.has(all)
		before := len(a.events(api.KindEnvelope))
		a.play(of("a", "w/7", "w/8"))
		b.has(all.with(of("a", "w/7", "w/8")))
		bytes := 0
		for _, e := range a.events(api.KindEnvelope)[before:] {
			bytes += e.Bytes
		}
		if bytes == 0 || bytes > 2500 {
			t.Errorf("two small files took %d bytes\n%s", bytes, a.log())
		}
	})
}

func TestAFileThatASaveRemovesGoesOnThePeerToo(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, base := w.sharing()
		change := files{playerFile: "", regionFile: one, worldFile: two}
		a.play(change)
		b.has(base.with(change))
		b.lacks(playerFile + ".bak")
		b.remembers(playerFile, base[playerFile], deleted)
		for _, m := range []*machine{a, b} {
			m.hasSlots(regionFile, worldFile)
			m.setIs("w", api.Synced)
		}
	})
}

func TestASetThatOnlyLosesFilesIsMissingThemUntilTheNextSaveComes(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, base := w.sharing()
		a.remove(playerFile)
		pass(whole.Absence + tick)
		a.setIs("w", api.Missing)
		b.has(base)
		b.play(of("b", worldFile))
		a.has(base.with(of("b", worldFile)))
	})
}

func TestADamagedFileHoldsItsSet(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, base := w.sharing()
		a.play(files{worldFile: cut, playerFile: two})
		pass(time.Minute)
		says(t, a.setIs("w", api.Damaged).Detail, "world")
		a.remembers(playerFile, base[playerFile], two)
		b.has(base)
		b.remembers(worldFile, base[worldFile], cut)

		a.stop()
		a.start()
		pass(time.Minute)
		b.has(base)
		a.play(files{worldFile: three})
		b.has(files{worldFile: three, playerFile: two})
		a.setIs("w", api.Synced)
	})
}

func TestAHeldSetIsNotReplacedUnasked(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, base := w.sharing()
		held := files{worldFile: cut, playerFile: two}
		a.play(held)
		pass(whole.DamageQuiet)
		b.play(of("b", worldFile))
		a.has(held)
		_, err := a.Resolve(api.ResolveRequest{Slot: "w", Keep: replica.Ours})
		fails(t, err, "damaged")
		must(a.Resolve(api.ResolveRequest{Slot: "w", Keep: replica.Theirs}))(t)
		a.has(base.with(of("b", worldFile)))
		a.setIs("w", api.Synced)
	})
}

func TestAForcedSnapshotSendsAHeldSet(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, base := w.sharing()
		held := files{worldFile: cut, playerFile: two}
		a.play(held)
		pass(whole.DamageQuiet)
		equal(t, "skipped", must(a.Snapshot(api.SnapshotRequest{Scope: "w"}))(t).Slots[0].Skipped, true)
		b.has(base)
		must(a.Snapshot(api.SnapshotRequest{Scope: "w", Force: true}))(t)
		pass(tick)
		b.has(held)
		a.setIs("w", api.Synced)
	})
}

func TestAConflictEndsWithOneWholeSaveEverywhere(t *testing.T) {
	onA, onB := of("a", worldFile, "w/a"), of("b", playerFile, "w/b")
	for keep, change := range map[replica.Side]files{"ours": onA, "theirs": onB, "b": onB, "merge": onA.with(onB)} {
		t.Run(string(keep), func(t *testing.T) {
			withSets(t, func(t *testing.T, w *world) {
				a, b, base := w.sharing()
				apart(a, b, onA, onB)
				a.has(base.with(onA))
				b.has(base.with(onB))
				b.setIs("w", api.Conflict)
				var by []api.ChangedBy
				for _, f := range a.setIs("w", api.Conflict).Rivals[0].Files {
					by = append(by, f.ChangedBy)
				}
				equal(t, "who changed what", by, []api.ChangedBy{api.ByUs, api.ByThem, api.ByThem, api.ByUs})
				theirs := must(a.History("w"))(t).Versions[2]
				equal(t, "the other side", a.saveOf("w", theirs.Version), base.with(onB))
				equal(t, "that it is in a conflict", theirs.Conflict, true)

				must(a.Resolve(api.ResolveRequest{Slot: playerFile, Keep: keep}))(t)
				pass(settled)
				for _, m := range []*machine{a, b} {
					m.has(base.with(change))
					m.setIs("w", api.Synced)
				}
			})
		})
	}
}

func TestPlayGoesOnDuringAConflictAndTheOtherSideStaysWhole(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, base := w.sharing()
		a.play(of("base", regionFile, worldFile).with(of("base2", playerFile)))
		base = base.with(of("base", regionFile)).with(of("base2", playerFile))
		apart(a, b, of("a", worldFile), of("b", playerFile))
		b.play(of("b2", playerFile))
		b.stop()
		a.play(of("a", regionFile, "w/new"))
		a.stop()
		a.start()
		equal(t, "the other sides", len(a.setIs("w", api.Conflict).Rivals), 1)
		must(a.Resolve(api.ResolveRequest{Slot: "w", Keep: replica.Theirs}))(t)
		a.has(base.with(of("b2", playerFile)))
		b.start()
		pass(settled)
		b.has(base.with(of("b2", playerFile)))
		b.setIs("w", api.Synced)
	})
}

func TestAMergeNeedsEachFileThatBothSidesChanged(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, _ := w.sharing()
		apart(a, b, of("a", worldFile), of("b", worldFile, playerFile))
		_, err := a.Resolve(api.ResolveRequest{Slot: "w", Keep: replica.Merge})
		fails(t, err, "both sides have changed", worldFile)
		sides := a.setIs("w", api.Conflict).Rivals[0].Files[1]
		merged := api.MergedFile{
			FileContent: api.FileContent{Name: worldFile, Data: []byte(three)}, Ours: sides.Ours, Theirs: sides.Theirs,
		}
		must(a.Resolve(api.ResolveRequest{Slot: "w", Keep: replica.Merge, MergedFiles: []api.MergedFile{merged}}))(t)
		b.has(of("b", playerFile).with(files{worldFile: three}))
	})
}

func TestTheNewestWholeSaveWinsWhereThatIsAsked(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b := w.pair(set("on_conflict", "newest"))
		base := of("base", worldFile, playerFile)
		a.play(base)
		apart(a, b, of("a", worldFile, regionFile), of("b", playerFile))
		for _, m := range []*machine{a, b} {
			m.has(base.with(of("b", playerFile)))
			m.setIs("w", api.Synced)
		}
	})
}

func TestAConflictOfSetsIsSeenAndEndedAlongAChain(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a := w.machine("a").start(trusts("b"))
		b := w.machine("b").start(trusts("a", "c"))
		c := w.machine("c").start(trusts("b"))
		base := of("base", worldFile, playerFile)
		a.play(base)
		c.has(base)
		apart(a, c, of("a", worldFile), of("c", playerFile, regionFile))
		for _, m := range []*machine{a, b, c} {
			m.setIs("w", api.Conflict)
		}
		must(a.Resolve(api.ResolveRequest{Slot: "w", Keep: "c"}))(t)
		pass(settled)
		for _, m := range []*machine{a, b, c} {
			m.has(base.with(of("c", playerFile, regionFile)))
			m.setIs("w", api.Synced)
		}
	})
}

func TestASaveThatComesWhileTheGameWritesWaitsAndIsAConflict(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, base := w.sharing()
		a.begin(of("a", worldFile))
		pass(sets.Quiet / 2)
		b.put(playerFile, two) // The node has not noticed yet.
		pass(time.Minute)
		b.has(base.with(files{playerFile: two}))
		b.setIs("w", api.Conflict)
	})
}

func TestASetIsNotReplacedInPartWhereOneFileCannotBe(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, base := w.sharing()
		testkit.Must(t, os.Chmod(b.path(worldFile), 0o444))
		next := of("a", worldFile, playerFile)
		a.play(next)
		pass(time.Minute)
		b.has(base)
		says(t, a.setIs("w", api.Syncing).Detail, "read-only")
		testkit.Must(t, os.Chmod(b.path(worldFile), 0o644))
		pass(time.Minute)
		b.has(next)
		b.setIs("w", api.Synced)
	})
}

func TestASetWaitsForAFileThatIsTooLargeAndNotForOneThatIsIgnored(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, base := w.sharing()
		b.configure(set("ignore", `["region"]`), set("max_file_size", "100B"))
		a.play(of("a", worldFile, regionFile))
		b.has(base.with(of("a", worldFile)))
		b.play(of("b", playerFile))
		a.has(of("a", worldFile, regionFile).with(of("b", playerFile)))

		a.play(files{worldFile: fmt.Sprintf("[%200d]", 1), playerFile: two})
		pass(time.Minute)
		b.has(of("a", worldFile).with(of("b", playerFile)))
		says(t, a.setIs("w", api.Local).Detail, "limit")
	})
}

func TestAReceiverReplacesItsOwnChangesWithTheWholeSave(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, base := w.sharing()
		b.configure(set("mode", "receive"))
		b.play(of("b", playerFile))
		a.play(of("a", worldFile))
		b.has(base.with(of("a", worldFile)))
		b.remembers(playerFile, base[playerFile], `{"by":"b"}`, base[playerFile])
	})
}

func TestANewGameInADeletedFolderIsAConflictAndNoMix(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, base := w.sharing()
		a.play(files{worldFile: "", playerFile: ""})
		pass(whole.Absence)
		a.play(of("new", worldFile, regionFile))
		b.has(base)
		must(b.Resolve(api.ResolveRequest{Slot: "w", Keep: replica.Theirs}))(t)
		b.has(of("new", worldFile, regionFile))
	})
}

func TestADeletedSetGoesEverywhereIfDeletesSync(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b := w.pair(set("sync_deletes", "true"))
		base := of("base", worldFile, playerFile)
		a.play(base)
		testkit.Must(t, os.RemoveAll(a.path("w")))
		a.hint(".")
		pass(whole.Absence + settled)
		b.lists()
		b.setIs("w", api.Missing)
		must(b.Restore(api.RestoreRequest{From: api.Source{Slot: "w"}}))(t)
		pass(tick)
		a.has(base)
	})
}

func TestFilesThatWereRemovedBeforeAPeerJoinedAreNeverNamed(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a := w.machine("a").start(trusts("b"))
		a.play(of("1", worldFile, playerFile, "w/secret"))
		a.play(files{"w/secret": "", worldFile: two})
		b := w.machine("b").start(trusts("a"))
		pass(settled)
		b.has(of("1", playerFile).with(files{worldFile: two}))
		for _, v := range b.operator.index.All() {
			if v.Name == "w/secret" || slices.Contains(v.Record.Links.With, "w/secret") {
				t.Errorf("b has heard of it: %+v", v)
			}
		}
	})
}

func TestDeletingTheDamagedFileSendsNoHalfOfASave(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, base := w.sharing()
		a.play(files{worldFile: cut, playerFile: two})
		pass(whole.DamageQuiet)
		a.remove(worldFile)
		pass(time.Minute)
		b.has(base)
	})
}

func TestAFileThatAHeldSaveRemovedGoesOnceTheSetIsSound(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, base := w.sharing()
		a.play(files{worldFile: cut, playerFile: "", regionFile: one})
		pass(time.Minute)
		b.has(base)
		a.play(files{worldFile: two})
		b.has(files{worldFile: two, regionFile: one})
	})
}
