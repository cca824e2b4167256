package engine

import (
	"os"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/history"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/testkit"
	"savescope/engine/internal/whole"
	"savescope/engine/replica"
)

const profile = "profile.sav"

func TestANewGameInAMissingSlotIsAConflict(t *testing.T) {
	for name, lose := range map[string]func(a *machine){
		"deleted under the node": func(a *machine) { a.remove(save); pass(whole.Absence) },
		"and then a restart":     func(a *machine) { a.remove(save); pass(whole.Absence); a.stop(); a.start() },
		"well after another save": func(a *machine) {
			a.write(profile, two)
			pass(saves.SameSave + tick)
			a.remove(save)
			pass(whole.Absence)
		},
		"while no node ran": func(a *machine) {
			a.stop()
			a.remove(save)
			a.put(profile, two)
			a.start()
			pass(whole.Absence)
		},
		"while no node ran, and saved as soon as one does": func(a *machine) { a.stop(); a.remove(save); a.start() },
		"and first saved in part": func(a *machine) {
			a.remove(save)
			pass(whole.Absence)
			a.write(save, cut)
			pass(whole.DamageQuiet)
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair()
				a.write(profile, one)
				a.write(save, three, four)
				pass(time.Minute)
				lose(a)
				a.write(save, one, two)
				sendsNoMore(a, b)
				b.holds(save, four)
				b.holds(save+".bak", three)
				says(t, a.is(save, api.Conflict).Detail, "reinstall")
				b.is(save, api.Conflict)

				must(a.Resolve(api.ResolveRequest{Slot: save, Keep: replica.Theirs}))(t)
				pass(0)
				a.holds(save, four)
				b.is(save, api.Synced)
			})
		})
	}
}

func TestTheGamesOwnDeleteIsNoConflict(t *testing.T) {
	for name, c := range map[string]struct {
		settings []config.Setting
		remove   func(a *machine)
	}{
		"rewritten at once": {nil, func(a *machine) { a.remove(save); pass(whole.Absence - tick) }},
		"before it saves more": {
			nil, func(a *machine) { a.remove(save); pass(saves.SameSave); a.write(profile, two); pass(time.Hour) },
		},
		"after it saves more": {nil, func(a *machine) {
			a.write(profile, "an opaque profile")
			pass(saves.SameSave)
			a.remove(save)
			pass(time.Hour)
			a.stop()
			a.start()
		}},
		"during a slow save": {nil, func(a *machine) {
			a.write(save+".tmp", "{")
			a.remove(save)
			for _, part := range []string{`{"`, `{"l`, `{"le`, `{"lev`} {
				pass(time.Second)
				a.write(save+".tmp", part)
			}
		}},
		"synced": {[]config.Setting{syncDeletes}, func(a *machine) { a.remove(save); pass(time.Hour) }},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair(c.settings...)
				a.write(profile, one)
				a.write(save, four)
				pass(time.Minute)
				c.remove(a)
				a.write(save, one)
				b.holds(save, one)
				b.is(save, api.Synced)
			})
		})
	}
}

func TestASenderThatLostItsStateConflictsOnTheReceiver(t *testing.T) {
	for _, mode := range []string{"receive", "both"} {
		t.Run(mode, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				sending := []config.Setting{trusts("b"), {Key: "mode", Value: "send"}}
				a, b := w.machine("a").start(sending...), w.machine("b").start(trusts("a"), set("mode", mode))
				a.write(save, four)
				a.stop()
				testkit.Must(t, os.Remove(a.at.State+"/history.db"))
				a.put(save, one)
				a.start(sending...)
				sendsNoMore(a, b)
				b.holds(save, four)
				b.is(save, api.Conflict)

				must(b.Resolve(api.ResolveRequest{Slot: save, Keep: replica.Theirs}))(t)
				a.write(save, two)
				b.holds(save, two)
				b.is(save, api.Synced)
			})
		})
	}
}

func TestAReceiverKeepsItsOwnGameAtFirstPairing(t *testing.T) {
	for name, stored := range map[string]func(*history.Record){
		"stored now":                  func(*history.Record) {},
		"stored by the first release": func(r *history.Record) { r.State = replica.State{} },
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.machine("a").start(trusts("b")), w.machine("b").start(set("mode", "receive"))
				a.write(save, one)
				b.write(save, four)
				record := b.record(save)
				stored(&record)
				testkit.Must(t, b.store.Commit(history.Change{Slot: save, Record: record}))
				b.stop()
				b.start(trusts("a"))
				b.is(save, api.Conflict)

				must(b.Resolve(api.ResolveRequest{Slot: save, Keep: replica.Ours}))(t)
				b.stop()
				b.start().is(save, api.Local)
				a.write(save, two)
				b.holds(save, four)
				b.is(save, api.Conflict)

				b.remove(save)
				pass(whole.Absence)
				a.write(save, three)
				b.holds(save, three)
				b.is(save, api.Synced)
			})
		})
	}
}

func TestANewGameIsAConflictOnACollectorThatHasTheOldOne(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		hub, _ := w.playtest(nil)
		a := w.machine("a").start()
		newGame := func(content string) {
			a.remove(save)
			pass(whole.Absence)
			a.write(save, content)
		}
		a.write(save, one, two)
		newGame(three)
		hub.configure(trusts("a"))
		a.configure(trusts("hub"))
		hub.holds("a/"+save, three)
		hub.is("a/"+save, api.Synced)
		hub.remembers("a/"+save, one, two, three)

		newGame(four)
		hub.holds("a/"+save, three)
		hub.is("a/"+save, api.Conflict)
		must(hub.Resolve(api.ResolveRequest{Slot: "a/" + save, Keep: replica.Theirs}))(t)
		a.write(save, one)
		hub.holds("a/"+save, one)
	})
}

func TestAnOpaqueSaveCutShortIsHeldUntilTheNextSave(t *testing.T) {
	full, stub := "FNDY"+string(testkit.Noise(1, 200_000)), "FNDY"+string(testkit.Noise(2, 4000))
	for name, release := range map[string]func(a *machine) string{
		"a whole save":      func(a *machine) string { a.write(save, full+"x"); return full + "x" },
		"another small one": func(a *machine) string { a.write(save, stub+"x"); return stub + "x" },
		"a forced snapshot": func(a *machine) string {
			must(a.Snapshot(api.SnapshotRequest{Force: true}))(a.t)
			return stub
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair()
				a.write(save, full)
				pass(time.Second)
				a.write(save, stub)
				pass(time.Minute)
				a.stop()
				a.start()
				pass(time.Minute)
				says(t, a.is(save, api.Damaged).Detail, "fell from 200 kB to 4.0 kB")
				b.holds(save, full)

				want := release(a)
				pass(whole.LongQuiet)
				b.holds(save, want)
			})
		})
	}
}
