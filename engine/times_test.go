package engine

import (
	"os"
	"testing"
	"testing/synctest"
	"time"

	"savescope/engine/internal/testkit"
	"savescope/engine/replica"
)

// writeAt saves a file with a modification time.
func (m *machine) writeAt(name, content string, modified time.Time) {
	m.put(name, content)
	testkit.Must(m.t, os.Chtimes(m.path(name), modified, modified))
	m.hint(name)
}

func (m *machine) dated(name string, want time.Time) {
	m.t.Helper()
	equal(m.t, m.id+": the time of "+name, must(os.Stat(m.path(name)))(m.t).ModTime().UTC(), want.UTC())
}

func TestAFilesTimeTravelsAndDecidesNothing(t *testing.T) {
	play(t, func(t *testing.T, w *world) {
		a, b, c := w.machine("a").start(peers("b")), w.machine("b").start(peers("a", "c")), w.machine("c").start(peers("b"))
		yesterday, lastMonth, tomorrow := time.Now().AddDate(0, 0, -1), time.Now().AddDate(0, -1, 0), time.Now().AddDate(0, 0, 1)
		a.writeAt(save, one, yesterday)
		a.writeAt(save, two, lastMonth)
		a.writeAt("ahead.sav", one, tomorrow)
		c.holds(save, two)
		c.dated(save, lastMonth)
		c.dated(save+".bak", yesterday)
		c.dated("ahead.sav", tomorrow)

		a.configure(peers())
		a.writeAt(save, three, lastMonth)
		b.writeAt(save, four, yesterday)
		a.configure(peers("b"))
		a.holds(save, three)
		must(a.Resolve(ResolveRequest{Slot: save, Keep: replica.Ours}))(t)
		pass(0)
		c.holds(save, three)
		c.dated(save, lastMonth)

		must(a.Restore(RestoreRequest{From: at(save, 1)}))(t)
		pass(0)
		a.dated(save, time.Now())
		c.dated(save, time.Now())
	})
}

func TestAClockThatIsAheadDatesNoFileInTheFuture(t *testing.T) {
	play(t, func(t *testing.T, w *world) {
		a, b := w.machine("a"), w.machine("b").start(peers("a"))
		options := a.options(peers("b"))
		options.Clock = wrongClock(time.Hour)
		a.Node = must(Open(a.at, options))(t)
		synctest.Wait()
		a.writeAt(save, one, options.Clock.Now())
		b.dated(save, time.Now())
	})
}
