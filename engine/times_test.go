package engine

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"savescope/engine/api"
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
	inBubble(t, func(t *testing.T, w *world) {
		a, b, c := w.machine("a").start(trusts("b")), w.machine("b").start(trusts("a", "c")),
			w.machine("c").start(trusts("b"))
		yesterday, lastMonth, tomorrow := time.Now().AddDate(0, 0, -1), time.Now().AddDate(0, -1,
			0), time.Now().AddDate(0, 0, 1)
		a.writeAt(save, one, yesterday)
		a.writeAt(save, two, lastMonth)
		a.writeAt("ahead.sav", one, tomorrow)
		c.holds(save, two)
		c.dated(save, lastMonth)
		c.dated(save+".bak", yesterday)
		c.dated("ahead.sav", tomorrow)

		a.configure(trusts())
		a.writeAt(save, three, lastMonth)
		b.writeAt(save, four, yesterday)
		a.configure(trusts("b"))
		a.holds(save, three)
		must(a.Resolve(api.ResolveRequest{Slot: save, Keep: replica.Ours}))(t)
		pass(0)
		c.holds(save, three)
		c.dated(save, lastMonth)

		must(a.Restore(api.RestoreRequest{From: at(save, 1)}))(t)
		pass(0)
		a.dated(save, time.Now())
		c.dated(save, time.Now())
	})
}

func TestAClockThatIsAheadDatesNoFileInTheFuture(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.machine("a"), w.machine("b").start(trusts("a"))
		options := a.options(trusts("b"))
		options.Clock = wrongClock(time.Hour)
		a.Node = must(Open(a.at, options))(t)
		synctest.Wait()
		a.writeAt(save, one, options.Clock.Now())
		b.dated(save, time.Now())
	})
}

// savedAt checks the time of each version.
func (m *machine) savedAt(name string, want ...time.Time) api.History {
	m.t.Helper()
	h := must(m.History(name))(m.t)
	equal(m.t, m.id+": the number of versions", len(h.Versions), len(want))
	for i, v := range h.Versions {
		equal(m.t, fmt.Sprintf("%s: the time of @%d", m.id, v.Version), v.Time.UTC(), want[i].UTC())
	}
	return h
}

func namesAt(t *testing.T, h api.History, moment time.Time, want int) {
	t.Helper()
	v, ok := h.At(moment)
	if ok != (want > 0) || ok && v.Version != want {
		t.Errorf("%s at %s is @%d (%v), want @%d", h.Slot, moment, v.Version, ok, want)
	}
}

func TestAVersionsTimeIsWhenItWasSavedOnEveryNode(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		hub := w.machine("hub").start(trusts("a"), set("mode", "collect"))
		a, b := w.machine("a").start(trusts("hub", "b")), w.machine("b").start(trusts("a"))
		var times []time.Time
		saves := func(content string) {
			times = append(times, time.Now())
			a.writeAt(save, content, time.Now())
			pass(time.Minute)
		}
		saves(one) // live
		a.configure(trusts())
		saves(two)
		saves(cut)
		times = append(times, time.Now())
		must(a.Restore(api.RestoreRequest{From: at(save, 1)}))(t)
		pass(time.Minute)
		a.stop()
		saves(three) // while no node runs
		a.start(trusts("hub", "b"))
		pass(time.Minute)

		for _, h := range []api.History{a.savedAt(save, times...), hub.savedAt("a/"+save, times...)} {
			namesAt(t, h, times[0].Add(-time.Second), 0)
			for i, want := range []int{1, 2, 2, 4, 5} {
				namesAt(t, h, times[i].Add(time.Second), want)
			}
		}
		h := must(b.History(save))(t)
		last := h.Versions[slices.IndexFunc(h.Versions, func(v api.Version) bool { return v.Current })]
		equal(t, "the peer's time", last.Time.UTC(), times[4].UTC())
		equal(t, "whether it arrived late", last.Recorded.Sub(last.Time) >= time.Minute, true)
		namesAt(t, h, times[1], 1)
		namesAt(t, h, times[4], last.Version)
	})
}

func TestAnEditOnTheCollectorDoesNotHideWhenLaterArrivalsWereSaved(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		hub, testers := w.playtest(nil, "a")
		a := testers[0]
		a.writeAt(save, one, time.Now())
		a.configure(trusts())
		pass(time.Minute)
		saved := time.Now()
		a.writeAt(save, two, saved)
		pass(time.Minute)
		hub.writeAt("Sam/"+save, three, time.Now())
		a.configure(trusts("hub"))
		pass(time.Minute)
		namesAt(t, must(hub.History("Sam/"+save))(t), saved, 3)
	})
}

func TestAClockThatIsAheadDatesNoVersionInTheFuture(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.machine("a"), w.machine("b").start(trusts("a"))
		options := a.options(trusts("b"))
		options.Clock = wrongClock(time.Hour)
		a.Node = must(Open(a.at, options))(t)
		synctest.Wait()
		a.writeAt(save, one, options.Clock.Now())
		namesAt(t, b.savedAt(save, time.Now()), time.Now(), 1)
	})
}

func TestATimeThatIsOutOfOrderCountsFromItsArrival(t *testing.T) {
	second := func(n int) time.Time { return time.Unix(int64(n), 0) }
	h := api.History{Slot: save}
	for i, v := range []struct {
		saved, recorded int
		api.Version
	}{
		{5, 10, api.Version{InSlot: true}},
		{12, 20, api.Version{InSlot: true, Written: true}},
		{25, 30, api.Version{}}, // the other side of a conflict
		{39, 40, api.Version{InSlot: true, Damaged: true}},
		{15, 50, api.Version{InSlot: true}},               // an old file, copied in with its date
		{2, 60, api.Version{InSlot: true, Written: true}}, // from a clock that is behind
		{999, 80, api.Version{InSlot: true, Written: true}},
		{70, 81, api.Version{InSlot: true, Written: true}}, // that clock was put right, and both came late
		{90, 90, api.Version{InSlot: true, Deleted: true}},
	} {
		v.Version.Version = i + 1
		v.Saved, v.Recorded, v.Time = second(v.saved), second(v.recorded), second(min(v.saved, v.recorded))
		h.Versions = append(h.Versions, v.Version)
	}
	for moment, want := range map[int]int{4: 0, 5: 1, 11: 1, 12: 2, 49: 2, 50: 5, 59: 5, 60: 6, 69: 6, 70: 8, 90: 0} {
		namesAt(t, h, second(moment), want)
	}
}
