package ui

import (
	"fmt"
	"testing"

	"savescope/engine/api"
	"savescope/engine/bundle"
	"savescope/engine/config"
	"savescope/engine/pipeline"
	"savescope/ui/internal/host"
)

func purse(gold int, hasPet bool) string {
	pet := ""
	if hasPet {
		pet = `,"pet":"cat"`
	}
	return fmt.Sprintf(`{"gold":%d,"pos":{"x":1,"y":%d,"z":2}%s}`, gold, gold/2, pet)
}

// spentGold has six versions of a.sav. Its gold is below 0 in @3 and @4, and its pet is removed in @4.
func spentGold(t *testing.T) (*machine, *screen) {
	t.Helper()
	m := newMachine(t).start()
	for i, gold := range []int{100, 50, -20, -5, 30, 31} {
		m.record("a.sav", purse(gold, i < 3))
	}
	return m, m.screen().see(`a.sav@6`)
}

func TestKeysTakeTheRowThatAFilterLeaves(t *testing.T) {
	t.Parallel()
	m, s := spentGold(t)
	s.find("gold==-20").see(`a.sav@3 .*\[Tree\]`).press("enter", "]", "/pet", "enter")
	s.see(`a.sav@4 .*\[History\]`, `▌ @4`, `restore @4`)
	s.press("x").see(`marked a.sav@4`).press("x", "esc").see(`a.sav@4 .*\[History\]`, `▌ @4`, ` @3 \d`)

	s.turnTo("Tree").press("g", "t", "/> 40", "enter").see(`a.sav@2 .*\[Trace\]`, `▌~ @2`)
	s.press("b").see(`Restore a.sav from a.sav@2\?`).press("y").see(`as @7`)
	m.hasFile("a.sav", purse(50, true))
}

func TestNoKeyTakesAVersionThatAFilterHides(t *testing.T) {
	t.Parallel()
	_, s := spentGold(t)
	s.find("gold==-20").see(`a.sav@3 .*\[Tree\]`, `▌~ gold`).press("enter", "t")
	for _, tab := range []string{"Trace", "History"} {
		s.turnTo(tab).press("/gold > 999", "enter").see(`No version matches`, `!restore @`, `!2 a.sav@`)
		for _, key := range []string{"b", "L", "x", "e"} {
			s.press(key).see(`the filter leaves no version`)
		}
		s.press("esc").see(`2 a.sav@3`)
	}

	// From another pane, Esc still reaches the latest version.
	s.press("/pet", "enter").see(`2 a.sav@4`).press("1", "esc").see(`2 a.sav@6`)
}

func TestFindStaysOnAMatchInTheNewestVersion(t *testing.T) {
	t.Parallel()
	m, s := spentGold(t)
	s.find("gold==31").see(`1 match in 6 versions`, `▌~ gold 31`, `!not searched`, `!restore @`)
	m.record("a.sav", purse(7, false))
	s.see(`newer saves not searched: press f, Enter`, `2 a.sav@6`, `restore @6`).trySizes("with a stale search")
	s.press("f", "enter").see(`1 match in 7 versions`, `!not searched`)

	// Once the search is closed, the latest version is followed again.
	s.find("gold==7").see(`▌~ gold 7`).press("esc")
	m.record("a.sav", purse(8, false))
	s.see(`2 a.sav@8`)
}

func encrypted(t *testing.T, content string) []byte {
	t.Helper()
	packer, err := pipeline.NewPacker(pipeline.Layers{Password: "open sesame"})
	check(t, err)
	file, err := packer.Pack([]byte(content))
	check(t, err)
	return file
}

func TestAPasswordRepeatsTheSearchAndKeepsTheCursor(t *testing.T) {
	t.Parallel()
	m := newMachine(t).start()
	m.record("a.sav", string(encrypted(t, purse(-1, false))))
	m.record("b.sav", purse(-2, false))
	s := m.screen().see(`b.sav`).find("gold<0").see(`1 match in 2 versions; 1 `, `2 b.sav@1`)
	s.press("P", "open sesame", "enter").see(`2 matches in 2 versions`, `!versions;`, `▌b.sav@1`, `2 b.sav@1`)
}

func TestALoneFilePromisesNothingOfANode(t *testing.T) {
	t.Parallel()
	file := bundle.Of(bundle.File{
		Path: "e.sav", Slot: "e.sav", Data: encrypted(t, purse(1, false)),
		Version: api.Version{Version: 1}, Config: config.Default(),
	})
	s := show(t, Options{Node: host.BundleNode{Bundle: file}, ReadOnly: true}).see(`P asks for the`, `!syncs`)
	s.press("P", "open sesame", "enter").see(`no earlier version`, `!next save`)
	s.turnTo("Pipeline").see(`with no node`, `!next save`)
}

func TestAMarkOutlastsASearch(t *testing.T) {
	t.Parallel()
	_, s := spentGold(t)
	s.find("gold==100").see(`2 a.sav@1`).press("x")
	s.find("gold==-20").see(`2 a.sav@3`).press("x").see(`comparing a.sav@1 → a.sav@3`, `gold 100 → -20`)
	s.find("gold==50").see(`2 a.sav@2`, `!comparing`)
}

func TestTraceTakesTheMatchedPartOfAVector(t *testing.T) {
	t.Parallel()
	_, s := spentGold(t)
	s.find("pos.y<-5").see(`2 a.sav@3`, `▌~ pos`).press("enter", "t").see(`pos.y 6 versions`, `●`, `▌~ @3 \S+ -10`)
	s.turnTo("Tree").press("k", "j", "t").see(`pos 6 versions`)
	s.press("4", "t").see(`pos.y 6 versions`)
}
