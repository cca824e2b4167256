package engine

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"os"
	"strings"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/internal/testkit"
	"savescope/engine/internal/whole"
)

func TestWholeSaveGoesAtOnce(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		first, second := string(testkit.Save(200, 0)), string(testkit.Save(200, 1))
		a.write("deep/er/"+save, first, second)
		b.holds("deep/er/"+save, second)
		b.holds("deep/er/"+save+".bak", first)
		a.is("deep/er/"+save, api.Synced)
		b.is("deep/er/"+save, api.Synced)
		equal(t, "what a sent", strings.Join(a.sent(), " "), "Snapshot Diff")
		equal(t, "the origin", b.remembers("deep/er/"+save, first, second)[1].Origin, "a")

		b.hint("deep/er/" + save)
		equal(t, "the echoes", len(b.sent()), 0)
		zipped := string(testkit.Gzip(t, []byte("no format that we know")))
		b.write(save, zipped)
		a.holds(save, zipped)
		a.lists("deep", save)
		equal(t, "the errors", len(a.events(api.KindError))+len(b.events(api.KindError)), 0)
	})
}

func TestOpaqueSaveWaitsForQuiet(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, "half")
		pass(whole.ShortQuiet - tick)
		a.write(save, "half and half")
		pass(whole.ShortQuiet - tick)
		a.is(save, api.Writing)
		b.lacks(save)
		pass(tick)
		b.holds(save, "half and half")
		a.remembers(save, "half and half")
	})
}

func TestShrunkSaveWaitsLonger(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, "a long opaque save")
		pass(whole.ShortQuiet)
		a.write(save, "short")
		pass(whole.LongQuiet - tick)
		says(t, a.is(save, api.Writing).Detail, "shrank")
		b.holds(save, "a long opaque save")
		pass(tick)
		b.holds(save, "short")
	})
}

func TestSaveThatIsNeverQuietIsTaken(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		const gap = whole.ShortQuiet * 2 / 3
		content := ""
		for range whole.NeverQuiet / gap {
			b.lacks(save)
			content += "x"
			a.write(save, content)
			pass(gap)
		}
		b.holds(save, content)
	})
}

func TestBrokenSaveBecomesEvidence(t *testing.T) {
	zipped := testkit.Gzip(t, testkit.Save(20, 0))
	for name, c := range map[string]struct{ content, cause string }{
		"cut JSON":      {cut, "JSON ends early"},
		"an old tail":   {`{"a":1}` + two[7:], "the previous version's tail"},
		"cut gzip":      {string(zipped[:len(zipped)/2]), "gzip ends early"},
		"empty":         {"", "empty"},
		"nothing but 0": {"\x00\x00\x00\x00", "zeros"},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair()
				a.write(save, one, two, c.content)
				pass(whole.DamageQuiet - tick)
				a.is(save, api.Writing)
				a.remembers(save, one, two)
				pass(tick)
				says(t, a.is(save, api.Damaged).Detail, c.cause)
				evidence := b.remembers(save, one, two, c.content)[2]
				if !evidence.Damaged || evidence.InSlot || evidence.Current {
					t.Fatalf("b has the damaged version as %+v", evidence)
				}
				says(t, evidence.Cause, c.cause)
				b.holds(save, two)
				b.holds(save+".bak", one)

				a.write(save, three)
				b.holds(save, three)
				b.holds(save+".bak", two)
			})
		})
	}
}

func TestZlibAroundAnUnknownFormatIsHeldWhenItBreaks(t *testing.T) {
	var stream bytes.Buffer
	z := zlib.NewWriter(&stream)
	for i := range 5000 {
		must(z.Write([]byte{0xf5, 0, byte(i), byte(i * i >> 5), 0}))(t)
	}
	testkit.Must(t, z.Close())
	sound := stream.String()
	for layers, wrap := range map[string]func(string) string{
		"zlib":   func(s string) string { return s },
		"header": func(s string) string { return "SAVE\x00\x00\x00\x01" + s },
		"base64": func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
	} {
		for fault, broken := range map[string]string{
			"cut":             wrap(sound)[:len(sound)*3/4&^15],
			"cut, oddly":      wrap(sound)[:len(sound)*3/4&^15+1],
			"cut at the head": wrap(sound)[:24],
			"zeroed":          wrap(sound[:1000] + strings.Repeat("\x00", 512) + sound[1512:]),
			"its checksum":    wrap(sound[:len(sound)-4] + "oops"),
		} {
			t.Run(layers+", "+fault, func(t *testing.T) {
				inBubble(t, func(t *testing.T, w *world) {
					a, b := w.pair()
					a.write(save, wrap(sound), broken)
					a.write("first sight", broken)
					pass(time.Minute)
					says(t, a.is(save, api.Damaged).Detail, "zlib")
					b.holds(save, wrap(sound))
					b.holds("first sight", broken) // two bytes of header are no proof that it was ever zlib

					changed := strings.Repeat("a change of format ", 300)
					a.write(save, changed)
					pass(time.Minute)
					b.holds(save, changed)
				})
			})
		}
	}
}

func TestSaveFinishedInTimeLeavesNoDamage(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, one, "", cut)
		pass(whole.DamageQuiet - tick)
		a.write(save, two)
		pass(time.Minute)
		a.remembers(save, one, two)
		b.remembers(save, one, two)
	})
}

func TestLastGoodVersionIsOfferedWhileDamaged(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.alone(trusts("b"))
		a.write(save, one, cut)
		pass(whole.DamageQuiet)
		b := w.machine("b").start(trusts("a"))
		b.holds(save, one)
		b.remembers(save, one, cut)
		a.holds(save, cut)

		b.write(save, two)
		a.holds(save, two)
		a.lacks(save + ".bak")
	})
}

func TestForcedSnapshotOverridesTheHold(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, one, cut)
		held := must(a.Snapshot(api.SnapshotRequest{Scope: save}))(t).Slots[0]
		equal(t, "the unforced outcome", held, api.SlotOutcome{
			Name: save, Version: 2, State: api.Damaged, Detail: "JSON ends early at byte 9", Skipped: true,
		})
		b.holds(save, one)

		forced := must(a.Snapshot(api.SnapshotRequest{Scope: save, Force: true}))(t)
		equal(t, "the forced outcome", forced.Slots[0], api.SlotOutcome{Name: save, Version: 3, State: api.Synced})
		equal(t, "the peers", strings.Join(forced.Peers, " "), "b")
		pass(time.Minute)
		b.holds(save, cut)
		b.holds(save+".bak", one)
		b.is(save, api.Synced)
		a.is(save, api.Synced)
	})
}

func TestNeverHoldTurnsTheHoldOff(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair(set("never_hold", "free*"))
		a.write("free.sav", one, cut)
		a.write(save, one, cut)
		pass(whole.DamageQuiet)
		b.holds("free.sav", cut)
		b.holds(save, one)

		a.configure(set("never_hold", "*.SAV"))
		pass(whole.ShortQuiet)
		b.holds(save, cut)
	})
}

func TestTouchMakesNoVersion(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, _ := w.pair()
		a.write(save, one, one)
		later := time.Now().Add(time.Hour)
		testkit.Must(t, os.Chtimes(a.path(save), later, later))
		pass(rescanTime)
		a.remembers(save, one)
		equal(t, "the time shown", a.is(save, api.Synced).Modified.Unix(), later.Unix())
		equal(t, "the sends", len(a.sent()), 1)
	})
}
