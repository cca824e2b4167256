package engine

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/internal/testkit"
	"savescope/engine/internal/whole"
	"savescope/engine/replica"
)

// conflicted returns a chain a, b, c in which a has saved two and b three, both on top of one.
func (w *world) conflicted(settings ...config.Setting) (a, b, c *machine) {
	a = w.machine("a").start(append(settings, trusts("b"))...)
	b = w.machine("b").start(append(settings, trusts("a", "c"))...)
	c = w.machine("c").start(append(settings, trusts("b"))...)
	a.write(save, one)
	c.holds(save, one)
	a.configure(trusts())
	a.write(save, two)
	pass(time.Second)
	b.write(save, three)
	a.configure(trusts("b"))
	return a, b, c
}

func TestResolvingOnOneNodeResolvesOnAll(t *testing.T) {
	for keep, want := range map[replica.Side]string{replica.Ours: two, replica.Theirs: three} {
		t.Run(string(keep), func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b, c := w.conflicted()
				a.holds(save, two)
				b.holds(save, three)
				says(t, a.is(save, api.Conflict).Detail, "also changed on b")
				equal(t, "the rival's mark", a.remembers(save, one, two, three)[2].Conflict, true)
				b.remembers(save, one, three, two)
				c.is(save, api.Conflict)

				outcome := must(a.Resolve(api.ResolveRequest{Slot: save, Keep: keep}))(t)
				equal(t, "the outcome", outcome.Slots[0].State, api.Synced)
				pass(0)
				for _, m := range []*machine{a, b, c} {
					m.holds(save, want)
					m.is(save, api.Synced)
					equal(t, "the conflicts told", len(m.events(api.KindConflict)), 1)
					equal(t, "the endings told", len(m.events(api.KindResolved)), 1)
				}
				_, err := a.Resolve(api.ResolveRequest{Slot: save, Keep: keep})
				equal(t, "there being no conflict", errors.Is(err, replica.ErrNoConflict), true)
			})
		})
	}
}

func TestPlayGoesOnInAConflictAcrossARestart(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b, _ := w.conflicted()
		a.stop()
		a.start().is(save, api.Conflict)
		a.write(save, four)
		b.holds(save, three)
		must(b.Resolve(api.ResolveRequest{Slot: save, Keep: replica.Theirs}))(t)
		b.holds(save, four)
		b.holds(save+".bak", three)
	})
}

func TestNewestWinsEverywhere(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b, c := w.conflicted(set("on_conflict", "newest"))
		for _, m := range []*machine{a, b, c} {
			m.holds(save, three)
			m.is(save, api.Synced)
		}
		a.remembers(save, one, two, three)
	})
}

func TestFirstPairing(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.machine("a"), w.machine("b")
		a.put("differs", one)
		b.put("differs", two)
		a.put("same", three)
		b.put("same", three)
		b.put("only", four)
		a.start(trusts("b"))
		b.start(trusts("a"))
		a.holds("differs", one)
		b.holds("differs", two)
		for _, m := range []*machine{a, b} {
			m.is("differs", api.Conflict)
			m.is("same", api.Synced)
			m.remembers("same", three)
			m.holds("only", four)
		}
		a.write("same", four)
		b.holds("same", four)
	})
}

func TestChangeWhileStoppedIsAnOrdinaryEdit(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, one)
		a.stop()
		a.put(save, two)
		a.start()
		b.holds(save, two)
		b.is(save, api.Synced)
	})
}

func TestUnnoticedSaveIsNotOverwritten(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, one)
		b.put(save, two)
		a.write(save, three)
		b.holds(save, two)
		b.is(save, api.Conflict)
		a.is(save, api.Conflict)
	})
}

func TestRolledBackStateIsAConflict(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, one)
		a.stop()
		old := t.TempDir()
		testkit.Must(t, os.CopyFS(old, os.DirFS(a.at.State)))
		a.start().write(save, two, three)
		a.stop()
		testkit.Must(t, os.RemoveAll(a.at.State))
		testkit.Must(t, os.CopyFS(a.at.State, os.DirFS(old)))
		a.put(save, four)
		a.start()
		a.holds(save, four)
		b.holds(save, three)
		a.is(save, api.Conflict)
		b.is(save, api.Conflict)
	})
}

func TestOneWayLinks(t *testing.T) {
	for _, modes := range [][2]string{{"send", "both"}, {"both", "receive"}, {"send", "receive"}} {
		t.Run(strings.Join(modes[:], " to "), func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a := w.machine("a").start(trusts("b"), set("mode", modes[0]))
				b := w.machine("b").start(trusts("a"), set("mode", modes[1]))
				a.write(save, one)
				b.write(save, two)
				b.write("own.sav", one)
				pass(time.Minute)
				a.lists(save)
				a.remembers(save, one)
				b.is(save, api.Local)

				a.write(save, three)
				b.holds(save, three)
				b.is(save, api.Synced)
				b.remembers(save, one, two, three)
			})
		})
	}
}

func TestChangeMadeInModeReceiveIsSentOnceItMayBe(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, one)
		b.configure(set("mode", "receive"))
		b.write(save, two)
		a.holds(save, one)
		b.configure(set("mode", "both"))
		a.holds(save, two)
	})
}

func TestReceiversSaveOverADeleteIsRecordedOnce(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair(syncDeletes)
		b.configure(set("mode", "receive"))
		a.write(save, one)
		a.remove(save)
		pass(whole.Absence)
		b.write(save, two)
		pass(3 * rescanTime)
		b.remembers(save, one, deleted, two)
	})
}

func TestDroppedBaseBringsASnapshot(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, string(testkit.Save(200, 0)))
		b.DropBase(save)
		a.write(save, string(testkit.Save(200, 1)))
		b.holds(save, string(testkit.Save(200, 1)))
		equal(t, "what a sent", strings.Join(a.sent(), " "), "Snapshot Diff Snapshot")
	})
}

func TestEveryWireSettingCarriesASave(t *testing.T) {
	for setting, want := range map[config.Setting]string{
		{Key: "serializer", Value: "json"}: "Snapshot Diff", {Key: "codec", Value: "positional"}: "Snapshot Diff",
		{Key: "diffs", Value: "false"}: "Snapshot Snapshot",
	} {
		t.Run(setting.Key, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair(setting)
				first := string(testkit.Save(200, 0))
				second := strings.Replace(first, `"step":0`, `"step":1`, 1)
				a.write(save, first, second)
				b.stop()
				b.start().remembers(save, first, second)
				equal(t, "what a sent", strings.Join(a.sent(), " "), want)
			})
		})
	}
}

func TestGamesOwnBackupIsRecordedBeforeItIsReplaced(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, one)
		b.write(save+".bak", four)
		a.write(save, two, three)
		b.holds(save+".bak", two)
		equal(t, "the mark", b.remembers(save, one, four, two, three)[1].Backup, true)
		b.hint(save + ".bak")
		equal(t, "the version in .bak", b.is(save, api.Synced).Companions[0].Version, 3)
		a.lists(save)
	})
}

func TestBackupThatCannotBeRecordedIsLeftAlone(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair(set("max_file_size", "20"))
		a.write(save, one)
		b.write(save+".bak", one+two+three)
		a.write(save, two)
		b.holds(save, two)
		b.holds(save+".bak", one+two+three)
		says(t, b.events(api.KindError)[0].Message, "slot1.sav.bak is left as it is")
	})
}

func TestIncomingVersionWaitsWhileTheGameWrites(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, one, two)
		b.write(save, cut)
		a.write(save, three)
		pass(whole.DamageQuiet - tick)
		b.holds(save, cut)
		says(t, a.is(save, api.Syncing).Detail, "the game is writing")
		pass(tick)
		b.holds(save, three)
		b.holds(save+".bak", one)
		b.remembers(save, one, two, cut, three)
	})
}

func TestASaveThatARestoreFindsAndReplacesStillReachesPeers(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, one)
		a.put(save, two)
		must(a.Restore(api.RestoreRequest{From: at(save, 1)}))(t)
		pass(tick)
		b.remembers(save, one, two, one)
	})
}
