package engine

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/internal/testkit"
	"savescope/engine/internal/whole"
	"savescope/engine/registry"
	"savescope/engine/slot"
)

var syncDeletes = set("sync_deletes", "true")

func TestMissingSlotStaysOnPeers(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, one)
		a.remove(save)
		pass(whole.Absence - tick)
		a.is(save, api.Writing)
		pass(tick)
		a.is(save, api.Missing)
		equal(t, "the events", len(a.events(api.KindMissing)), 1)

		a.stop()
		a.start()
		must(b.Snapshot(api.SnapshotRequest{}))(t)
		pass(time.Minute)
		a.lacks(save)
		b.holds(save, one)

		equal(t, "the outcome", must(a.Resync(""))(t).Slots[0].State, api.Synced)
		a.holds(save, one)

		a.remove(save)
		pass(whole.Absence)
		b.write(save, two)
		a.holds(save, two)
	})
}

func TestResyncNeedsAPeer(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		_, err := w.alone().Resync("")
		fails(t, err, "needs a connected peer")
	})
}

func TestDeleteAndRenameWhileSavingIsNoDelete(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair(syncDeletes)
		a.write(save, one)
		a.write(save+".tmp", two)
		a.remove(save)
		pass(whole.Absence - tick)
		testkit.Must(t, os.Rename(a.path(save+".tmp"), a.path(save)))
		a.hint(save)
		pass(time.Minute)
		b.remembers(save, one, two)
		b.lists(save, save+".bak")
	})
}

func TestDeleteIsAVersionWhenAsked(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair(syncDeletes)
		a.write(save, one)
		a.remove(save)
		pass(whole.Absence)
		b.lists(save + ".bak")
		says(t, b.is(save, api.Missing).Detail, "deleted on a")
		pass(time.Minute)
		b.remembers(save, one, deleted)

		must(b.Restore(api.RestoreRequest{From: api.Source{Slot: save}}))(t)
		pass(0)
		a.holds(save, one)
	})
}

func TestDeleteLosesToAConcurrentEdit(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair(syncDeletes)
		a.write(save, one)
		a.configure(trusts())
		b.write(save, two)
		a.remove(save)
		pass(whole.Absence)
		a.configure(trusts("b"))
		for _, m := range []*machine{a, b} {
			m.holds(save, two)
			m.is(save, api.Synced)
		}
	})
}

func TestFolderVanishesAndReturns(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair(syncDeletes)
		a.write(save, one)
		a.write("other.sav", one)
		testkit.Must(t, os.Rename(a.at.Folder, a.at.Folder+".away"))
		a.hint(save)
		b.write(save, two)
		pass(time.Minute)
		says(t, a.status().Problem, "the folder is gone")
		equal(t, "the errors told", len(a.events(api.KindError)), 1)
		a.lacks(".")
		b.holds("other.sav", one)

		testkit.Must(t, os.Rename(a.at.Folder+".away", a.at.Folder))
		a.put("other.sav", three)
		pass(2 * rescanTime)
		equal(t, "the problem", a.status().Problem, "")
		a.holds(save, two)
		b.holds("other.sav", three)
	})
}

func TestReplacedFolderHasLostItsAncestry(t *testing.T) {
	for name, running := range map[string]bool{"running": true, "stopped": false} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair(syncDeletes)
				for _, name := range []string{"differs", "same", "absent"} {
					a.write(name, one)
				}
				if !running {
					a.stop()
				}
				testkit.Must(t, os.Rename(a.at.Folder, a.at.Folder+".old"))
				a.put("differs", two)
				a.put("same", one)
				if !running {
					a.start()
				}
				pass(2 * rescanTime)
				a.holds("differs", two)
				b.holds("differs", one)
				a.is("differs", api.Conflict)
				b.is("differs", api.Conflict)
				a.is("absent", api.Missing)
				b.holds("absent", one)

				a.write("same", three)
				b.holds("same", three)
			})
		})
	}
}

func TestReplacedSubfolderKeepsItsAncestry(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write("world/"+save, one)
		testkit.Must(t, os.RemoveAll(a.path("world")))
		a.write("world/"+save, two)
		b.holds("world/"+save, two)
	})
}

func TestFolderThatStartsEmptiedHasLostItsAncestry(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair(syncDeletes)
		a.write(save, one, two)
		a.stop()
		a.remove(save)
		a.start()
		pass(time.Minute)
		b.holds(save, two)
		a.write(save, three)
		b.holds(save, two)
		b.is(save, api.Conflict)
	})
}

func TestOneNodeOwnsAFolder(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, other := w.alone(), w.machine("other")
		a.put("inner/"+save, one)
		for _, dir := range []string{a.at.Folder, a.path("inner"), filepath.Dir(a.at.Folder)} {
			_, err := Open(must(other.home.Prepare(dir))(t), other.options())
			if owned, ok := errors.AsType[*slot.OwnedError](err); !ok || owned.Dir != a.at.Folder {
				t.Fatalf("a second node on %s: %v", dir, err)
			}
		}
		a.stop()
		other.at = must(other.home.Prepare(a.at.Folder))(t)
		other.start().hasSlots("inner/" + save)
	})
}

func TestPrepareRefusesWhatCannotBeWatched(t *testing.T) {
	dir := t.TempDir()
	home := config.Home(filepath.Join(dir, "state", "savescope"))
	place := must(home.Prepare(t.TempDir()))(t)
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "file"), nil, 0o600))
	for path, want := range map[string]string{
		dir:                          "set SAVESCOPE_HOME",
		string(home):                 "set SAVESCOPE_HOME",
		place.State:                  "set SAVESCOPE_HOME",
		filepath.Join(dir, "absent"): "does not exist",
		filepath.Join(dir, "file"):   "is a file",
	} {
		_, err := home.Prepare(path)
		fails(t, err, want)
	}
}

func TestFindGoesUpToTheWatchedFolder(t *testing.T) {
	home, dir := config.Home(t.TempDir()), t.TempDir()
	want := must(home.Prepare(dir))(t)
	t.Chdir(dir)
	for path, name := range map[string]string{
		dir: "", ".": "", save: save, filepath.Join(dir, "not", "there"): "not/there",
	} {
		place, got, err := home.Find(path)
		if err != nil || place != want || got != name {
			t.Errorf("Find(%s) = %v, %q, %v; want %q", path, place, got, err, name)
		}
	}
	_, _, err := home.Find("..")
	equal(t, "the parent being unwatched", errors.Is(err, registry.ErrNotWatched), true)
}
