package engine

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/delta"
	"savescope/engine/internal/testkit"
)

func (m *machine) indexPath() string { return filepath.Join(m.at.State, "history.db") }

// indexMishaps take the index as it is, and as it was some saves ago.
var indexMishaps = map[string]func(now, older []byte) []byte{
	"emptied":       func(_, _ []byte) []byte { return nil },
	"cut":           func(now, _ []byte) []byte { return now[:5*os.Getpagesize()] },
	"an older copy": func(_, older []byte) []byte { return older },
	"the first root zeroed": func(now, _ []byte) []byte {
		clear(now[:os.Getpagesize()])
		return now
	},
	"the second root zeroed": func(now, _ []byte) []byte {
		clear(now[os.Getpagesize():][:os.Getpagesize()])
		return now
	},
}

func TestADamagedIndexNeverLetsAnOlderSaveReplaceANewer(t *testing.T) {
	for name, mishap := range indexMishaps {
		for _, modes := range [][2]string{{"both", "both"}, {"send", "both"}, {"both", "receive"}} {
			t.Run(name+" "+modes[0]+" "+modes[1], func(t *testing.T) {
				inBubble(t, func(t *testing.T, w *world) {
					a := w.machine("a").start(trusts("b"), set("mode", modes[0]))
					b := w.machine("b").start(trusts("a"), set("mode", modes[1]))
					a.write(save, one)
					older := testkit.Read(t, a.indexPath())
					a.write(save, two, three)
					b.holds(save, three)
					a.stop()
					testkit.Must(t, os.WriteFile(a.indexPath(), mishap(testkit.Read(t, a.indexPath()), older), 0o600))
					newest := three
					if modes[1] == "both" {
						newest = four
						b.write(save, newest)
					}
					a.start()
					pass(time.Minute)
					b.holds(save, newest)
					says(t, a.status().Problem, "verify DIR --repair")
					says(t, a.events(api.KindError)[0].Message, "verify DIR --repair")

					a.write(profile, one)
					b.holds(profile, one)
					a.stop()
					equal(t, "whether it repaired", must(Repair(a.at, 0))(t).Repaired, true)
					equal(t, "the problem", a.start().status().Problem, "")
					pass(time.Minute)
					a.finds()
					a.remembers(profile, one)
					b.holds(save, newest)
				})
			})
		}
	}
}

func TestASlotKeepsItsAncestryWhenOnlyItsBytesAreLost(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		head, page := bulky(1, 50_000, 1), os.Getpagesize()
		a.write(save, head)
		a.stop()
		index := testkit.Read(t, a.indexPath())
		marker := delta.Compress([]byte(head))[25_000:][:16]
		for at := bytes.Index(index, marker); at >= 0; at = bytes.Index(index, marker) {
			clear(index[at/page*page:][:page])
		}
		testkit.Must(t, os.WriteFile(a.indexPath(), index, 0o600))
		says(t, a.start().status().Problem, "blank")
		a.write(save, two)
		pass(time.Minute)
		b.holds(save, two)
		a.remembers(save, head, two)
	})
}

func TestABlankSaveThatLostItsHistoryNeverWinsAsTheNewest(t *testing.T) {
	for name, blank := range map[string]string{"empty": "", "zeros": string(make([]byte, 40_000))} {
		for _, modes := range [][2]string{
			{"both", "both"}, {"send", "both"}, {"receive", "both"}, {"both", "receive"},
		} {
			t.Run(name+" "+modes[0]+" "+modes[1], func(t *testing.T) {
				inBubble(t, func(t *testing.T, w *world) {
					a, b := w.pair(set("on_conflict", "newest"))
					a.write(save, one)
					b.configure(set("mode", modes[1]))
					a.configure(set("mode", modes[0]))
					a.stop()
					b.stop()
					pass(time.Minute)
					a.put(save, blank)
					testkit.Must(t, os.Truncate(a.indexPath(), 0))
					a.start()
					pass(time.Minute)
					b.start()
					pass(time.Minute)
					b.holds(save, one)
					if modes[0] != "send" && modes[1] != "receive" {
						a.holds(save, one)
						a.remembers(save, blank, one)
					}
				})
			})
		}
	}
}

func TestASlotIsNotCalledMissingBeforeARebuiltIndexHasItsFile(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		m := w.alone()
		m.write(save, one)
		must(m.Label(api.LabelRequest{Version: at(save, 1), Text: "kept"}))(t)
		m.stop()
		testkit.Must(t, os.Truncate(m.indexPath(), 0))
		opts := m.options()
		m.Node = must(OpenOffline(m.at, opts))(t)
		_, unlock := m.router.saves.Lock(save)
		m.scanner.Hint(save)
		status := m.status()
		unlock()
		if len(status.Slots) != 0 || status.Unread != 1 {
			t.Fatalf("%d files are unread, and the slots are %+v", status.Unread, status.Slots)
		}
		pass(time.Second)
		m.is(save, api.Local)
	})
}
