package ui

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/ui/internal/words"
)

// game is a save large enough, and varied enough, that a change to hp travels as a diff.
func game(hp int) string {
	var items []string
	for i := range 60 {
		items = append(items, fmt.Sprintf(`{"id":"item%d","seed":"%x"}`, i, sha256.Sum256([]byte{byte(i)})))
	}
	return fmt.Sprintf(`{"player":{"name":"Ada","hp":%d},"items":[%s],"scene":"Docks"}`, hp, strings.Join(items, ","))
}

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write([]byte(text))
	check(t, err)
	check(t, w.Close())
	return out.String()
}

func TestSavesShowAsTheyTravel(t *testing.T) {
	t.Parallel()
	studio, deck, s := playing(t)
	s.see(`● deck`, `→ deck Snapshot slot.sav #1 \d\.\d kB`, `← deck Ack slot.sav #1`, `first version`)
	studio.save("slot.sav", game(37))
	s.see(`→ deck Diff slot.sav #2 \d+ B [▏▎▍] \d\.\d%`, `slot.sav@2`, `~ player.hp 100 → 37`, `1 change`,
		`slot.sav synced`, `sent .* of 11 kB`)
	deck.save("other.sav", `{"a":1}`)
	s.see(`other.sav synced 7 B`, `← deck Snapshot other.sav`, `▌● slot.sav`)
}

func TestEnvelopeDetail(t *testing.T) {
	t.Parallel()
	studio, _, s := playing(t)
	studio.save("slot.sav", game(37))
	s.press("3", "/diff", "enter").see(`▌.*Diff slot.sav`).press("enter")
	s.see(`delta map [▁-█]·{60}`, `Diff, on channel Diff`, `sequence 2, in epoch`, `origin studio`, `!more ↓`,
		fmt.Sprintf(`base %x`, sha256.Sum256([]byte(game(100)))),
		fmt.Sprintf(`result %x`, sha256.Sum256([]byte(game(37)))))
	s.press("esc").see(`!delta map`, `/diff`)
}

func TestEmptyFolderSaysWhatToDo(t *testing.T) {
	t.Parallel()
	m := newMachine(t).start()
	s := m.screen().see(`No saves yet. Save in the game`, `no peers`, `!s snapshot`)
	for _, action := range []string{"s", "r", "b"} {
		s.press(action).see(`select a slot first`)
	}
	m.save("slot.sav", `{}`)
	s.see(`slot.sav local`, `s snapshot`).press("s").see(`only recorded`)
	s.turnTo("Sync").see(`until it has a peer`)
}

func TestSyncTabShowsPeersWithNoSlot(t *testing.T) {
	t.Parallel()
	studio, deck := newMachine(t), newMachine(t)
	pair(studio, deck)
	s := studio.screen().turnTo("Sync").see(`│ ● deck connected`, `!until it has a peer`)
	deck.stop()
	s.see(`○ deck left at \d\d:\d\d`, `│ ○ deck offline, last seen`)
}

func TestMissingSlotIsRestored(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.save("slot.sav", game(100))
	s := m.start().screen().see(`slot.sav local`)
	check(t, os.Remove(filepath.Join(m.Folder, "slot.sav")))
	s.see(`○ slot.sav missing`, `b restores it`).press("b").see(`a new file of`)
	s.press("y").see(`restored slot.sav`, `slot.sav local`)
	m.hasFile("slot.sav", game(100))
}

func TestFilter(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.save("auto.sav", `{"hp":1,"gold":1}`)
	m.save("manual.sav", `{}`)
	s := m.start().screen().see(`auto.sav local`, `manual.sav local`)
	s.press("/MAN").see(`!auto.sav local`, `manual.sav@1`).press("enter").see(`/MAN`)
	s.press("/q").see(`No slot matches`).press("esc").see(`▌● auto.sav local`, `manual.sav local`)

	s.press("3/auto", "enter").see(`version auto.sav`, `!version manual.sav`).press("esc").see(`version manual.sav`)

	m.save("auto.sav", `{"hp":2,"gold":2}`)
	s.press("2").see(`~ hp`, `~ gold`).press("/gold").see(`!~ hp`, `~ gold`).press("x").see(`No change matches`)
	s.press("esc")
	s.turnTo("Sync").see(`\[Sync\]`, `!/ filter`).press("/").see(`nothing to filter`, `!enter done`)
}

func TestFreezeHoldsTheScreenButNotTheSync(t *testing.T) {
	t.Parallel()
	studio, deck, s := playing(t)
	s.see(`Ack slot.sav #1`).press("space").see(`frozen`, `space resume`)
	studio.save("slot.sav", game(37))
	s.see(`frozen, ([3-9]|\d\d) new`, `slot.sav@1`, `!Diff`)
	deck.screen().see(`~ player.hp 100 → 37`)
	s.press("space").see(`!frozen`, `Diff slot.sav`, `100 → 37`)
}

func TestEscGoesBackAndNeverQuits(t *testing.T) {
	t.Parallel()
	s := newMachine(t).start().screen()
	s.press("3z/x", "enter", "?").see(`Keys`)
	s.press("esc").see(`!Keys`, `─ /x`, `!1 Slots`)
	s.press("esc").see(`!─ /x`, `!1 Slots`)
	s.press("esc").see(`1 Slots`, `enter details`)
	s.press("esc").see(`!enter details`)
	s.inside(func(m *model) {
		if _, cmd := m.Update(keyOf("esc")); cmd != nil {
			t.Error("Esc with nowhere to go back to gave a command")
		}
	})
	s.program.Send(keyOf("q"))
	s.finished()
}

func TestEscIsHeardWhenItArrivesWithTheNextKey(t *testing.T) {
	t.Parallel()
	s := newMachine(t).start().screen().press("?").see(`Keys`)
	s.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("]"), Alt: true}).see(`!Keys`, `\[Tree\]`)
	s.press("/one", "esc", "/two").send(tea.KeyMsg{Type: tea.KeyBackspace, Alt: true}).see(`enter done`, `!two`)
}

func TestAttachedScreenOutlivesItsNode(t *testing.T) {
	t.Parallel()
	studio, deck, _ := playing(t)
	s := show(t, studio.attach()).see(`● deck`, `slot.sav synced`, `q detach`)
	studio.save("slot.sav", game(37))
	s.see(`Diff slot.sav #2`, `100 → 37`, `slot.sav synced`).press("s").see(`slot.sav@2 was sent in full to deck`)

	studio.stop()
	s.see(`The node has stopped: .* stood\.`, `!● deck`).press("s").see(`try again when it is back`)
	studio.save("slot.sav", game(5))
	studio.start()
	s.see(`!has stopped:`, `!try again`, `● deck`, `37 → 5`, `slot.sav synced`)

	s.program.Send(keyOf("q"))
	s.finished()
	studio.save("slot.sav", game(6))
	deck.screen().see(`5 → 6`)
}

func TestVersionOpensOnceTheNodeIsBack(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.save("a.sav", `{"first":1}`)
	m.save("b.sav", `{"second":2}`)
	s := show(t, m.start().attach()).see(`a.sav@1`, `b.sav local`).press("]").see(`first 1`)
	m.stop()
	s.see(`has stopped:`).press("j").see(`│ the node has stopped`)
	m.start()
	s.see(`second 2`)
}

func TestNoControlCharacterReachesTheTerminal(t *testing.T) {
	t.Parallel()
	const hostile = `\u001b]0;owned\u0007\u009b31m\u202e\r`
	name := "a\x1b]0;owned\a\u009b\u202e.sav"
	if runtime.GOOS == "windows" {
		name = "a\u009b\u202e.sav"
	}
	m := newMachine(t)
	m.save(name, `{"k`+hostile+`":"old`+hostile+`"}`)
	s := m.start().screen().resize(160, 40).see(`\\u009b\\u202e.sav local`)
	m.save(name, `{"k`+hostile+`":"new`+hostile+`"}`)
	for _, step := range [][2]string{
		{"2", `→ "new\\x1b`}, {"]", `\[Tree\]`}, {"enter", `value "new\\x1b`}, {"esc", `!Field`},
		{"b", `Restore a.*\?`}, {"y", `restored a`},
		{"3", `enter details`}, {"enter", `slot a.*\\u202e`}, {"esc", `enter details`}, {"/\u202e", `/ \\u202e`},
	} {
		s.press(step[0]).see(step[1]).inside(func(m *model) {
			frame := styling.ReplaceAllString(m.View(), "")
			if strings.ContainsFunc(strings.ReplaceAll(frame, "\n", ""), words.Unsafe) {
				t.Errorf("after %q the frame holds a control character: %q", step[0], frame)
			}
		})
	}
	if out := s.output(); strings.Contains(out, "\x1b]0;") || strings.ContainsAny(out, "\a\u009b\u202e") {
		t.Errorf("the terminal was sent a control character: %q", out)
	}
}
