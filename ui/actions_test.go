package ui

import (
	"testing"
)

func TestSnapshotAndResync(t *testing.T) {
	t.Parallel()
	_, _, s := playing(t)
	s.press("s").see(`slot.sav@1 was sent in full to deck`, `→ deck Snapshot slot.sav #2`)
	s.press("3r").see(`resynced slot.sav with deck; its state is synced`, `← deck Snapshot slot.sav`)
	s.press("c").see(`no conflict`)
}

func TestRestorePreviewsAndDefaultsToNo(t *testing.T) {
	t.Parallel()
	studio, deck, s := playing(t)
	deck.save("slot.sav", game(37))
	s.see(`slot.sav@2`, `└ .bak @1`)
	for _, refusal := range []string{"enter", "esc", "n", "q"} {
		s.press("b").see(`Restore slot.sav from slot.sav.bak\?`, `player.hp 37 → 100`, `n no \(default\)`)
		s.press(refusal).see(`nothing was changed`, `!Restore`)
	}
	studio.hasFile("slot.sav", game(37))

	s.press("b").see(`Restore slot.sav from`).resize(40, 10).press("y").resize(80, 24).see(`y restore`)
	s.press("y").see(`restored slot.sav from slot.sav.bak, as @3`, `slot.sav@3 \[`, `slot.sav synced`)
	studio.hasFile("slot.sav", game(100))
	deck.hasFile("slot.sav", game(100))
}

func conflicting(t *testing.T) (studio, deck *machine) {
	t.Helper()
	studio, deck = newMachine(t), newMachine(t)
	studio.save("slot.sav", game(1))
	deck.save("slot.sav", game(2))
	pair(studio, deck)
	return studio, deck
}

func TestResolve(t *testing.T) {
	t.Parallel()
	for key, hp := range map[string]int{"o": 1, "t": 2} {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			studio, deck := conflicting(t)
			s := studio.screen().see(`◆ slot.sav conflict`, `c resolve`)
			s.press("c").see(`player.hp 1 → 2`, `Theirs, from deck`)
			s.press("enter").see(`nothing was changed`, `slot.sav conflict`)
			s.press("c").see(`o keep ours`).press(key).see(`slot.sav: kept`, `slot.sav synced`)
			deck.screen().see(`slot.sav synced`)
			studio.hasFile("slot.sav", game(hp))
			deck.hasFile("slot.sav", game(hp))
		})
	}
}

func TestFrozenScreenPreviewsTheConflictAsItIsNow(t *testing.T) {
	t.Parallel()
	studio, _ := conflicting(t)
	s := studio.screen().see(`slot.sav conflict`).press("space")
	studio.save("slot.sav", game(9))
	studio.screen().see(`slot.sav@\d`, `1 → 9`)
	s.press("c").see(`player.hp 9 → 2`)
}

func TestForcingADamagedSaveAsksFirst(t *testing.T) {
	t.Parallel()
	studio, deck, s := playing(t)
	cut := game(37)[:4000]
	studio.save("slot.sav", cut)
	s.see(`✕ slot.sav damaged`, `peers keep the last good save`, `Ack slot.sav #2`)
	s.press("s").see(`Send a damaged save\?`, `kB → 4.0 kB`).press("enter").see(`nothing was changed`)
	deck.hasFile("slot.sav", game(100))
	s.press("s").see(`y send it`).press("y").see(`sent in full to deck`)
	deck.hasFile("slot.sav", cut)
}
