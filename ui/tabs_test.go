package ui

import (
	"strings"
	"testing"
)

func TestChangesOfGzipJSON(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.save("slot.sav", gzipped(t, `{"player":{"hp":100},"old":true}`))
	s := m.start("name=studio").screen().see(`gzip › json .*from studio`)
	m.save("slot.sav", gzipped(t, `{"player":{"hp":37},"key":"red"}`))
	s.see(`3 changes`, `~ player.hp 100 → 37`, `\+ key "red"`, `- old true`)
	s.press("2/hp", "enter", "enter").see(`\[Tree\]`, `▌~ hp 37`)
}

func TestOpaqueSaveSaysWhyItHasNoFields(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.save("slot.sav", "\x01\x02\xfe binary")
	s := m.start().screen().see(`slot.sav@1`, `no earlier good version`, `!opens the tree`)
	m.save("slot.sav", "\x01\x02\xfe binary, longer")
	s.see(`the bytes differ \(10 B → 18 B\)`).press("2]", "enter", "d").see(`no fields to show`)
}

func TestTree(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.save("slot.sav", game(100))
	s := m.start().screen().press("2]").see(`▌ ▸ player`, `▸ items \[60\]`, `scene "Docks"`)
	s.press("d").see(`no field has changed`)

	s.press("enter").see(`▾ player`, `hp 100`).press("j", "left").see(`▌ ▾ player`)
	s.press("left").see(`▸ player`, `!hp 100`)

	s.press("/item4", "enter").see(`│ items\[id=item4\].id`, `▌ id "item4"`)
	s.press("n").see(`▌ id "item40"`).press("N").see(`▌ id "item4"`)
	s.press("/zz").see(`no match`).press("esc").see(`!no match`, `▌ id "item4"`)

	m.save("slot.sav", strings.Replace(game(37), `"items":[`, `"added":1,"items":[{"id":"front"},`, 1))
	s.see(`slot.sav@2`, `▌ id "item4"`)
	s.press("d").see(`▌~ hp 37`).press("d").see(`▌\+ added 1`).press("D").see(`▌~ hp 37`)
}

func TestSyncTab(t *testing.T) {
	t.Parallel()
	studio, deck, s := playing(t)
	s.press("2").turnTo("Sync").see(`offered \w{6}, from studio`, `● deck connected`, `sent #1, received #0`,
		`awaiting nothing`, `last Nack none`)
	deck.node.Engine.DropBase("slot.sav")
	studio.save("slot.sav", game(37))
	s.see(`sent #3`, `awaiting nothing`, `last Nack .*base`, `slot.sav synced`)
	s.press("3").see(`← deck Nack slot.sav #2`, `→ deck Snapshot slot.sav #3`)
}
