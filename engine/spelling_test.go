package engine

import (
	"os"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/internal/testkit"
)

func (m *machine) renameByCase(from, to string) {
	m.t.Helper()
	m.rename(from, "between.tmp") // Wine ignores a rename by case alone
	m.rename("between.tmp", to)
}

func (m *machine) tellsCase() bool {
	m.t.Helper()
	m.put("probe.tmp", "")
	_, err := os.Stat(m.path("PROBE.tmp"))
	testkit.Must(m.t, os.Remove(m.path("probe.tmp")))
	return err != nil
}

func (m *machine) needsCase() {
	m.t.Helper()
	if !m.tellsCase() {
		m.t.Skip("this file system cannot hold two names that differ by case")
	}
}

func TestAFolderRenamedByCaseIsARename(t *testing.T) {
	for name, rename := range map[string]func(a *machine){
		"with a scan": func(a *machine) {
			a.renameByCase("profile", "Profile")
			a.hint(".")
		},
		"with an event for the old name alone": func(a *machine) {
			testkit.Must(a.t, os.Rename(a.path("profile"), a.path("between.tmp")))
			testkit.Must(a.t, os.Rename(a.path("between.tmp"), a.path("Profile")))
			a.hint("profile/" + save)
		},
		"while no node runs": func(a *machine) {
			a.stop()
			a.renameByCase("profile", "Profile")
			a.put("Profile/"+save, two)
			a.start()
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair(syncDeletes)
				a.write("profile/"+save, one)
				rename(a)
				pass(2 * rescanTime)
				a.write("Profile/"+save, two)
				b.holds("profile/"+save, two)
				b.remembers("profile/"+save, one, two)

				b.write("profile/new.sav", three)
				a.holds("Profile/new.sav", three)
				a.lists("Profile")
				a.stop()
				a.start()
				a.hasSlots("Profile/new.sav", "Profile/"+save)
				if a.tellsCase() { // otherwise the peer's spelling names the file too, and serves until the next scan
					equal(t, "the slot of the version that came",
						last(a.events(api.KindVersion)).Slot, "Profile/new.sav")
				}
				b.write("profile/new.sav", four)
				a.holds("Profile/new.sav", four)
				equal(t, "the slot of the last version", last(a.events(api.KindVersion)).Slot, "Profile/new.sav")
			})
		})
	}
}

func last[T any](list []T) T { return list[len(list)-1] }

func TestEachMachineKeepsItsOwnSpellingOfAFolder(t *testing.T) {
	for upper, lower := range map[string]string{"SAVE": "save", "caf\u00e9": "cafe\u0301"} {
		t.Run(upper, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.machine("a"), w.machine("b")
				a.put(upper+"/both", one)
				b.put(lower+"/both", one)
				a.put(upper+"/deep/a", two)
				b.put(lower+"/b", three)
				a.start(trusts("b"))
				b.start(trusts("a"))
				pass(rescanTime)
				a.lists(upper)
				b.lists(lower)
				a.holds(upper+"/b", three)
				b.holds(lower+"/deep/a", two)
				b.write(lower+"/both", four)
				a.holds(upper+"/both", four)
				a.is(upper+"/both", api.Synced)
				b.is(lower+"/both", api.Synced)
			})
		})
	}
}

func TestANewPeerGetsThePresentSpelling(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.alone(trusts("b"))
		a.write("slot", one)
		a.renameByCase("slot", "Slot")
		pass(rescanTime)
		w.machine("b").start(trusts("a")).lists("Slot")
	})
}

func TestTwoFoldersThatCollideAreReportedAndLoseNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.needsCase()
		a.write("SAVE/x", one)
		a.write("save/y", two)
		pass(rescanTime)
		a.skips("save", "one folder to peers")
		b.lists("SAVE")
		b.write("SAVE/y", three)
		a.holds("save/y", three)
		a.lacks("SAVE/y")
	})
}

func TestActionsTakeAnySpelling(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		b.write("slot", one, two)
		a.renameByCase("slot", "Slot")
		pass(rescanTime)
		equal(t, "the label",
			must(a.Label(api.LabelRequest{Version: api.Source{Slot: "Slot", Version: "1"}, Text: "first"}))(t).Label,
			"first")
		equal(t, "the labels kept", a.remembers("SLOT", one, two)[0].Label, "first")
		equal(t, "the slot of the history", must(a.History("SLOT"))(t).Slot, "Slot")
		equal(t, "the .bak", string(must(a.Content(api.Source{Slot: "Slot", Companion: ".bak"}))(t)), one)
		verified := must(a.Verify(api.VerifyRequest{Scope: "Slot"}))(t)
		equal(t, "the versions verified", verified.Versions, 2)
		equal(t, "the findings", len(verified.Findings), 0)
		must(a.Restore(api.RestoreRequest{From: api.Source{Slot: "Slot", Version: "1"}}))(t)
		pass(time.Second)
		b.holds("slot", one)

		b.stop()
		a.write("Slot", three)
		b.put("slot", four)
		b.start()
		a.is("Slot", api.Conflict)
		must(a.Resolve(api.ResolveRequest{Slot: "Slot", Keep: "theirs"}))(t)
		a.holds("Slot", four)
		equal(t, "the slots of a snapshot", len(must(a.Snapshot(api.SnapshotRequest{Scope: "Slot"}))(t).Slots), 1)
	})
}

func TestASecondFileIsKnownForOneAfterARestart(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.needsCase()
		a.write("slot", two)
		a.write("Slot", one)
		pass(rescanTime)
		a.stop()
		a.remove("slot")
		a.start()
		pass(rescanTime)
		b.holds("slot", two)
		b.is("slot", api.Conflict)
	})
}

func TestOurBackupFollowsARenameByCase(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair(syncDeletes)
		a.write("w/s", one, two)
		b.renameByCase("w/s", "w/S")
		pass(rescanTime)
		b.holds("w/S.bak", one)
		a.removeAll("w")
		b.lists()
	})
}
