package engine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"savescope/engine/api"
	"savescope/engine/internal/testkit"
	"savescope/engine/internal/whole"
	"savescope/engine/replica"
)

func (m *machine) rename(from, to string) {
	m.t.Helper()
	testkit.Must(m.t, os.Rename(m.path(from), m.path(to)))
	m.hint(from)
	m.hint(to)
}

// sendsNoMore shows that nothing is going round in a loop.
func sendsNoMore(machines ...*machine) {
	count := func() (n int) {
		for _, m := range machines {
			n += len(m.sent()) + len(m.events(api.KindVersion))
		}
		return n
	}
	pass(rescanTime)
	before := count()
	pass(5 * rescanTime)
	equal(machines[0].t, "what was sent or recorded", count(), before)
}

func TestGameStallsWhileWritingInPlace(t *testing.T) {
	old, next := string(testkit.Save(50, 0)), string(testkit.Save(50, 1))
	half := next[:len(next)/2]
	for name, stalled := range map[string]string{
		"after truncating":         half,
		"in space that it claimed": half + strings.Repeat("\x00", len(next)-len(half)),
		"over a longer save":       two + old[len(two):],
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair()
				a.write(save, old)
				game := must(os.OpenFile(a.path(save), os.O_WRONLY|os.O_TRUNC, 0))(t)
				must(game.WriteString(stalled))(t)
				a.hint(save)
				pass(time.Minute)
				a.is(save, api.Damaged)
				b.holds(save, old)

				must(game.WriteAt([]byte(next), 0))(t)
				testkit.Must(t, game.Truncate(int64(len(next))))
				testkit.Must(t, game.Close())
				a.hint(save)
				b.holds(save, next)
				b.holds(save+".bak", old)
				equal(t, "the evidence", b.remembers(save, old, stalled, next)[1].Damaged, true)
			})
		})
	}
}

func TestGameDiesBetweenDeleteAndRename(t *testing.T) {
	for name, c := range map[string]struct{ suffix, left, restored string }{
		"a whole .tmp": {".tmp", two, two}, "a whole _": {"_", two, two}, "half a .tmp": {".tmp", cut, one},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair(syncDeletes)
				a.write(save, one)
				a.write(save+c.suffix, c.left)
				a.remove(save)
				pass(time.Minute)
				b.holds(save, one)
				says(t, a.is(save, api.Missing).Detail, "the game left "+save+c.suffix)

				a.stop()
				must(a.start().Restore(api.RestoreRequest{From: api.Source{Slot: save}}))(t)
				pass(0)
				a.holds(save, c.restored)
				b.holds(save, c.restored)
				b.is(save, api.Synced)
			})
		})
	}
}

func TestOldTemporaryFileHoldsUpNoDelete(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair(syncDeletes)
		a.write(save+".tmp", four)
		for left := must(os.Stat(a.path(save + ".tmp")))(t).ModTime(); ; {
			a.put(save, one)
			if must(os.Stat(a.path(save)))(t).ModTime().Sub(left) > 20*tick {
				break
			}
		}
		a.hint(save)
		a.remove(save)
		pass(whole.Absence)
		b.lacks(save)
		must(a.Restore(api.RestoreRequest{From: api.Source{Slot: save}}))(t)
		a.holds(save, one)
	})
}

func TestFreshInstallDoesNotReplaceProgress(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		progress, yesterday := string(testkit.Save(200, 9)), time.Now().Add(-24*time.Hour)
		a, fresh := w.machine("a"), w.machine("fresh")
		a.put(save, progress)
		testkit.Must(t, os.Chtimes(a.path(save), yesterday, yesterday))
		a.start(trusts("fresh"))
		fresh.start().write(save, one, two, three)
		fresh.configure(trusts("a"))
		fresh.write(save, four)
		sendsNoMore(a, fresh)
		a.holds(save, progress)
		a.is(save, api.Conflict)
		fresh.holds(save, four)
		fresh.is(save, api.Conflict)
	})
}

func TestPlayedWhileOffAndThePeerMovedOn(t *testing.T) {
	for name, played := range map[string]string{"a whole save": two, "an opaque save": "played while off"} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair()
				a.write(save, one)
				a.stop()
				a.put(save, played)
				b.write(save, three, four)
				a.start()
				sendsNoMore(a, b)
				a.holds(save, played)
				b.holds(save, four)
				a.is(save, api.Conflict)
				b.is(save, api.Conflict)
			})
		})
	}
}

func TestOldOrLostStateReplacesNoNewerSave(t *testing.T) {
	for name, c := range map[string]struct {
		lost         bool
		folder, want string
		state        api.State
	}{
		"old state":                {false, three, three, api.Synced},
		"old state and its folder": {false, one, three, api.Synced},
		"old state, older save":    {false, two, two, api.Conflict},
		"old state, newer save":    {false, four, four, api.Conflict},
		"no state":                 {true, three, three, api.Synced},
		"no state, older save":     {true, one, one, api.Conflict},
		"no state, newer save":     {true, four, four, api.Conflict},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair()
				a.write(save, one)
				a.stop()
				backup := t.TempDir()
				if !c.lost {
					testkit.Must(t, os.CopyFS(backup, os.DirFS(a.at.State)))
				}
				b.write(save, two)
				a.start().holds(save, two)
				b.write(save, three)
				a.stop()
				testkit.Must(t, os.RemoveAll(a.at.State))
				testkit.Must(t, os.CopyFS(a.at.State, os.DirFS(backup)))
				a.put(save, c.folder)
				a.start(trusts("b"))
				sendsNoMore(a, b)
				b.holds(save, three)
				a.holds(save, c.want)
				a.is(save, c.state)
			})
		})
	}
}

type wrongClock time.Duration

func (c wrongClock) Now() time.Time { return time.Now().Add(time.Duration(c)) }

func TestWrongClockDecidesNothing(t *testing.T) {
	const year = 365 * 24 * time.Hour
	for name, off := range map[string]time.Duration{"ahead": year, "behind": -year} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.machine("a"), w.machine("b").start(trusts("a"))
				options, clock := a.options(trusts("b")), wrongClock(off)
				options.Clock = clock
				a.Node = must(Open(a.at, options))(t)
				synctest.Wait()
				touch := func() {
					testkit.Must(t, os.Chtimes(a.path(save), clock.Now(), clock.Now()))
					a.hint(save)
				}
				b.write(save, one)
				a.put(save, two)
				touch()
				b.holds(save, two)

				a.configure(trusts())
				b.write(save, three)
				pass(time.Second)
				touch()
				a.configure(trusts("b"))
				a.holds(save, three)
				a.remembers(save, one, two, three)

				a.configure(trusts())
				a.write(save, four)
				b.write(save, one)
				a.configure(trusts("b"))
				a.holds(save, four)
				b.holds(save, one)
				must(b.Resolve(api.ResolveRequest{Slot: save, Keep: replica.Ours}))(t)
				pass(0)
				a.holds(save, one)
			})
		})
	}
}

func TestChangeWithTheSameSizeAndTimeIsNoticed(t *testing.T) {
	for name, notice := range map[string]func(a, b *machine){
		"by an event":     func(a, _ *machine) { a.hint(save) },
		"by a rescan":     func(*machine, *machine) { pass(rescanTime) },
		"after a restart": func(a, _ *machine) { a.stop(); a.start(); pass(rescanTime) },
		"before a write":  func(a, b *machine) { b.write(save, three); a.is(save, api.Conflict) },
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair()
				a.write(save, one)
				modified := must(os.Stat(a.path(save)))(t).ModTime()
				a.put(save, two)
				testkit.Must(t, os.Chtimes(a.path(save), modified, modified))
				notice(a, b)
				a.holds(save, two)
				versions := must(b.History(save))(t).Versions
				last := api.Source{Slot: save, Version: versions[len(versions)-1].SHA256.String()}
				equal(t, "what reached b", string(must(b.Content(last))(t)), two)
			})
		})
	}
}

func TestFolderSwappedForAnEmptyOneAndBack(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair(syncDeletes)
		a.write(save, one)
		a.write("world/"+save, one)
		testkit.Must(t, os.Rename(a.at.Folder, a.at.Folder+".real"))
		testkit.Must(t, os.Mkdir(a.at.Folder, 0o755))
		a.hint(save)
		pass(time.Minute)
		b.write("new.sav", two)
		a.holds("new.sav", two)

		testkit.Must(t, os.Rename(a.at.Folder, a.at.Folder+".empty"))
		testkit.Must(t, os.Rename(a.at.Folder+".real", a.at.Folder))
		pass(time.Minute)
		b.lists("new.sav", save, "world")
		b.remembers("world/"+save, one)
		a.write(save, three)
		b.holds(save, three)
		b.write("world/"+save, four)
		a.holds("world/"+save, four)
	})
}

// reinstall gives a machine another folder, with one save in it.
func (m *machine) reinstall(content string) {
	m.t.Helper()
	testkit.Must(m.t, os.Rename(m.at.Folder, filepath.Join(m.t.TempDir(), "old")))
	testkit.Must(m.t, os.Mkdir(m.at.Folder, 0o755))
	m.put(save, content)
	pass(2 * rescanTime)
}

func TestPuttingTheOldFolderBackEndsItsConflict(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(a, b *machine)
		back      string
	}{
		"as it was":          {func(_, _ *machine) {}, one},
		"after playing on":   {func(a, _ *machine) { a.write(save, three) }, one},
		"after a restart":    {func(a, _ *machine) { a.stop(); a.start() }, one},
		"as the peer has it": {func(_, b *machine) { b.write(save, three) }, three},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair()
				a.write(save, one)
				a.reinstall(two)
				b.is(save, api.Conflict)
				c.meanwhile(a, b)
				a.reinstall(c.back)
				sendsNoMore(a, b)
				a.is(save, api.Synced)
				b.is(save, api.Synced)
				b.holds(save, c.back)
				equal(t, "the fresh save in history",
					string(must(b.Content(api.Source{Slot: save, Version: "2"}))(t)), two)
			})
		})
	}
}

func TestSecondFreshInstallDoesNotWinForTheFirst(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, backup, b := w.machine("a").start(trusts("b", "backup")), w.machine("backup").start(trusts("a")),
			w.machine("b").start()
		a.write(save, one)
		b.write(save, two)
		b.configure(trusts("a"))
		a.reinstall(two) // a new game is the same bytes everywhere
		sendsNoMore(a, b, backup)
		backup.holds(save, one)
		for _, m := range []*machine{a, b, backup} {
			m.is(save, api.Conflict)
		}
	})
}

func TestRenameByLetterCaseLosesNothing(t *testing.T) {
	for _, deletes := range []string{"false", "true"} {
		t.Run("sync_deletes="+deletes, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair(set("sync_deletes", deletes))
				upper := strings.ToUpper(save)
				a.write(save, one)
				b.stop()
				a.rename(save, "between.tmp") // Wine ignores a rename by case alone
				a.rename("between.tmp", upper)
				pass(rescanTime)
				b.start()
				sendsNoMore(a, b)
				a.lists(upper)
				b.lists(save)
				a.write(upper, two)
				b.holds(save, two)
				b.write(save, three)
				a.holds(upper, three)
				a.lists(upper, upper+".bak")
				equal(t, "the name shown", a.is(save, api.Synced).Name, upper)
				a.remembers(upper, one, two, three)
				b.remembers(save, one, two, three)
			})
		})
	}
}

func TestANewFileInAMissingSlotIsAConflictInAnyLetterCase(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		upper := strings.ToUpper(save)
		a.write(save, one)
		a.remove(save)
		pass(rescanTime)
		a.write(upper, two)
		sendsNoMore(a, b)
		b.holds(save, one)
		a.holds(upper, two)
		b.is(save, api.Conflict)
	})
}

func TestSaveBecomesAFolderOfTheSameName(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair(syncDeletes)
		a.write(save, one)
		a.remove(save)
		a.write(save+"/world", two)
		pass(time.Minute)
		b.holds(save+"/world", two)
		b.holds(save+".bak", one)
		says(t, a.status().Slots[0].Detail, "deleted")
		for _, finding := range must(a.Verify(api.VerifyRequest{}))(t).Findings {
			equal(t, finding.Message+" is bad", finding.Bad, false)
		}

		b.write(save+"/world", three)
		a.holds(save+"/world", three)
	})
}

func TestReadOnlySaveIsLeftAloneUntilItMayBeWritten(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, one)
		testkit.Must(t, os.Chmod(b.path(save), 0o444))
		a.write(save, two)
		pass(time.Minute)
		b.holds(save, one)
		b.lists(save)
		says(t, b.is(save, api.Failing).Detail, "read-only")
		says(t, a.is(save, api.Syncing).Detail, "read-only")

		testkit.Must(t, os.Chmod(b.path(save), 0o644))
		pass(rescanTime)
		b.holds(save, two)
		a.is(save, api.Synced)
		b.is(save, api.Synced)
	})
}
