package engine

import (
	"encoding/binary"
	"testing"
	"time"

	"savescope/engine/internal/testkit"
	"savescope/engine/internal/whole"
)

// opaque returns a save that cannot prove itself complete.
func opaque(seed uint64) string { return "FNDY\x01\x00\x00\x00" + string(testkit.Noise(seed, 1000)) }

func (m *machine) savesEvery(gap time.Duration, contents ...string) {
	m.t.Helper()
	for _, content := range contents {
		m.write(save, "", content)
		pass(gap)
	}
}

func TestHistoryGetsEverySaveOfABurstAndAPeerTheLast(t *testing.T) {
	for _, gap := range []time.Duration{200 * time.Millisecond, 10 * time.Millisecond} {
		t.Run(gap.String(), func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair()
				var saves []string
				for i := range uint64(30) {
					saves = append(saves, opaque(i))
				}
				a.savesEvery(gap, saves...)
				b.lacks(save)
				pass(whole.ShortQuiet)
				a.remembers(save, saves...)
				b.remembers(save, last(saves))
				equal(t, "the bytes that wait", a.router.saves.BurstBytes(), 0)
			})
		})
	}
}

func TestACollectorGetsEverySaveOfABurst(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		hub, testers := w.playtest(nil, "a")
		testers[0].savesEvery(200*time.Millisecond, opaque(0), opaque(1), opaque(2))
		pass(time.Second)
		hub.remembers("Sam/"+save, opaque(0), opaque(1), opaque(2))
	})
}

func TestHowABurstEnds(t *testing.T) {
	long := opaque(2) + opaque(3)
	for name, c := range map[string]struct {
		end     func(a *machine)
		history []string
		peer    string
	}{
		"back at the recorded save": {
			func(a *machine) { a.write(save, opaque(0)) }, []string{opaque(0), opaque(1), opaque(0)}, opaque(0),
		},
		"in an empty file": {func(a *machine) { a.write(save, "") }, []string{opaque(0), opaque(1), ""}, opaque(0)},
		"in a delete":      {func(a *machine) { a.remove(save) }, []string{opaque(0), opaque(1)}, opaque(0)},
		"in a longer save that is written in pieces": {
			func(a *machine) { a.savesEvery(50*time.Millisecond, long[:400], long[:1500], long) },
			[]string{opaque(0), opaque(1), long}, long,
		},
		"in a save that is written over the old one": {
			func(a *machine) { a.savesEvery(50*time.Millisecond, opaque(1)[:500]+opaque(2)[500:], opaque(2)) },
			[]string{opaque(0), opaque(1), opaque(2)}, opaque(2),
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair()
				a.savesEvery(time.Second, opaque(0))
				a.savesEvery(100*time.Millisecond, opaque(1))
				c.end(a)
				pass(whole.LongQuiet)
				a.remembers(save, c.history...)
				b.holds(save, c.peer)
			})
		})
	}
}

func TestAFileThatAGameUsesOnlyWhileSavingIsNoSlot(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.alone()
		a.savesEvery(100*time.Millisecond, opaque(0), opaque(1))
		a.remove(save)
		pass(time.Minute)
		a.hasSlots()
		equal(t, "the bytes that wait", a.router.saves.BurstBytes(), 0)
	})
}

func TestABurstPastItsBudgetIsRecordedEarly(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.machine("a")
		opts := a.options()
		opts.burstBudget = 2500
		a.Node = must(Open(a.at, opts))(t)
		saves := []string{opaque(0), opaque(1), opaque(2), opaque(3), opaque(4)}
		a.savesEvery(100*time.Millisecond, saves...)
		a.remembers(save, saves[:4]...)
		pass(time.Second)
		a.remembers(save, saves...)
	})
}

func TestSavesThatParseAreKeptHoweverFastTheyCome(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.alone()
		var saves []string
		for gold := range uint32(30) {
			// Godot's store_var of {"gold": N}: a length, a Dictionary of one, a String and an int.
			data := []byte(
				"\x1c\x00\x00\x00\x12\x00\x00\x00\x01\x00\x00\x00\x04\x00\x00\x00\x04\x00\x00\x00gold\x02\x00\x00\x00")
			saves = append(saves, string(binary.LittleEndian.AppendUint32(data, gold)))
		}
		a.savesEvery(tick, saves...)
		pass(whole.ShortQuiet)
		a.remembers(save, saves...)
	})
}

func TestTheSameSaveInPiecesIsNoNewVersion(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.alone()
		a.savesEvery(time.Second, opaque(0))
		a.savesEvery(50*time.Millisecond, opaque(0)[:600], opaque(0))
		pass(time.Second)
		a.remembers(save, opaque(0))
	})
}
