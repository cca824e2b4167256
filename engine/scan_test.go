package engine

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/testkit"
	"savescope/engine/internal/whole"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

func (m *machine) skips(name, why string) {
	m.t.Helper()
	skipped := must(m.Status(name))(m.t).Skipped
	if len(skipped) != 1 {
		m.t.Fatalf("%s: %s is not reported as skipped\n%s", m.id, name, m.log())
	}
	says(m.t, skipped[0].Reason, why)
}

func TestRescanAloneServes(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.put("new/"+save, one)
		pass(rescanTime)
		b.holds("new/"+save, one)
		testkit.Must(t, os.RemoveAll(a.path("new")))
		pass(rescanTime + whole.Absence)
		a.is("new/"+save, api.Missing)
	})
}

func TestStatusCountsANameUntilItHasBeenRead(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.alone()
		a.put(save, one)
		must(a.operator.index.Admit(save))(t)
		must(a.operator.index.Admit("gone.sav"))(t)
		a.hasSlots()
		equal(t, "the count of unread names", a.status().Unread, 2)

		changed := a.Node.events.Changed()
		a.router.apply("gone.sav", saves.Refresh{})
		select {
		case <-changed:
		default:
			t.Fatal("a screen that counted a name is not told that nothing came of it")
		}
		equal(t, "the count with one gone", a.status().Unread, 1)

		a.hint(save)
		a.hasSlots(save)
		equal(t, "the count at the end", a.status().Unread, 0)
	})
}

func TestRehashFindsAChangeThatMovedNoStamp(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, one)
		// No program can set an inode's own time back, so the record is moved forward to meet it.
		a.stop()
		a.put(save, two)
		a.editStored(save, func(c *history.Change) { c.Record.Disk.Stamp = a.stamp(save) })
		a.start().hint(".")
		b.holds(save, one)
		pass(rescanTime)
		b.holds(save, two)
	})
}

func TestCompanionsAndIgnoredNamesStayHome(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.machine("a"), w.machine("b").start(trusts("a"))
		suffixes := []string{".bac", ".bak", ".tmp", ".tmp.bak", "_", "_old"}
		for _, suffix := range suffixes {
			a.put(save+suffix, two)
		}
		for _, name := range []string{save, "lone_old", "lone.bak", "Player.log", ".git/config", "Unity/x"} {
			a.put(name, one)
		}
		a.start(trusts("b"))
		b.lists("lone_old", save)
		var shown []string
		for _, c := range a.is(save, api.Synced).Companions {
			shown = append(shown, c.Suffix)
		}
		equal(t, "the companions", fmt.Sprint(shown), fmt.Sprint(suffixes))
		a.remove(save + ".tmp")
		equal(t, "the companions left", len(a.is(save, api.Synced).Companions), len(suffixes)-1)
		equal(t, "the names skipped", len(a.status().Skipped), 0)
	})
}

func TestIgnoringASlotKeepsItsHistory(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair(syncDeletes)
		a.write(save, one)
		a.configure(set("ignore", "*.sav"))
		a.write(save, two)
		pass(time.Minute)
		a.hasSlots()
		b.holds(save, one)
		a.configure(set("include", save))
		b.holds(save, two)
		a.remembers(save, one, two)
	})
}

func TestPeersNamesAreChecked(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.alone(trusts("raw"), set("ignore", "*.cfg"))
		raw := replica.NewManager(replica.Options{
			Settings: replica.Settings{Self: envelope.Origin{ID: "raw", Name: "raw"}},
		})
		testkit.Must(t, raw.Register(must(w.net.transport("raw")(Config{Peers: []string{"a"}}))(t)))
		testkit.Must(t, raw.Enable())
		defer func() { testkit.Must(t, raw.Disable()) }()
		for name, why := range map[string]string{
			"../x": "inside the folder", "/x": "inside the folder", "a/../x": "inside the folder",
			"a//x":  "inside the folder",
			"x\x00": "cannot hold", strings.Repeat("x", 256): "cannot hold",
			"Player.log": "ignored", ".ssh/x": "ignored", "x.cfg": "ignored",
			slot.Temp(saves.WriterName, save): "ignored", "x.bak": "companion",
		} {
			testkit.Must(t, raw.Publish(name, []byte(one)))
			pass(0)
			link := raw.Progress(name).Links[0]
			equal(t, name+" being refused", link.Refused, true)
			says(t, link.LastNack, why)
		}
		testkit.Must(t, raw.Publish(save, []byte(one)))
		pass(0)
		a.lists(save)
		a.hasSlots(save)
		a.lacks("../x")
	})
}

func TestNamesThatCollideAreLeftAlone(t *testing.T) {
	for first, second := range map[string]string{"slot": "SLOT", "caf\u00e9": "cafe\u0301"} {
		t.Run(first, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair()
				a.write(first, one)
				if _, err := os.Stat(a.path(second)); err == nil {
					t.Skip("this file system cannot hold both names")
				}
				a.write(second, two)
				pass(rescanTime)
				a.skips(second, "rename one of them")
				b.lists(first)
				b.holds(first, one)

				// The second file is not known to carry the first on.
				a.remove(first)
				pass(whole.Absence + time.Second)
				a.remembers(second, one, two, one) // the last is the other side of the conflict
				b.holds(first, one)
				b.is(first, api.Conflict)
				equal(t, "the names skipped", len(a.status().Skipped), 0)
			})
		})
	}
}

func TestFilePastTheSizeLimitSaysWhy(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair(set("max_file_size", "100 B"))
		large := string(testkit.Save(2, 0))
		a.write(save, large)
		says(t, a.is(save, api.Failing).Detail, "max_file_size (100 B)")
		a.configure(set("max_file_size", "1 kB"))
		says(t, a.is(save, api.Local).Detail, "limit of 100 bytes")
		b.lacks(save)
		b.configure(set("max_file_size", "1 kB"))
		b.holds(save, large)
	})
}

func TestPayloadPastItsLimitSyncsAsOpaqueBytes(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair(set("max_payload_size", "100 B"))
		zipped := string(testkit.Gzip(t, testkit.Save(20, 0)))
		a.write(save, zipped)
		a.is(save, api.Writing)
		pass(whole.ShortQuiet)
		b.holds(save, zipped)
	})
}

func TestSlotLimit(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.configure(set("max_slots", "2"))
		for _, name := range []string{"1", "2", "3"} {
			a.write(name, one)
		}
		b.write("4", one)
		a.hasSlots("1", "2")
		a.skips("3", "raise max_slots, or ignore some files")
		says(t, b.is("4", api.Local).Detail, "limit of 2 slots")

		b.stop()
		a.configure(set("ignore", "1"))
		a.hasSlots("2", "3")
		equal(t, "the names skipped", len(a.status().Skipped), 0)
	})
}

func TestDirectoryInASlotsPlaceSaysSo(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		testkit.Must(t, os.Mkdir(b.path(save), 0o755))
		a.write(save, one)
		says(t, a.is(save, api.Local).Detail, "is a directory")
	})
}
