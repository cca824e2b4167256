package ui

import (
	"errors"
	"strings"
	"testing"
	"time"

	"savescope/engine/pipeline"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/action"
	"savescope/ui/internal/widget"
)

// twoVersions returns a screen on the second of two saves, with the keys in the detail pane.
func twoVersions(t *testing.T, first, second string) (*machine, *screen) {
	t.Helper()
	m := newMachine(t)
	m.save("slot.sav", first)
	s := m.start().screen().see(`slot.sav@1 `)
	m.save("slot.sav", second)
	return m, s.see(`slot.sav@2 `).press("2")
}

// hexText returns the text in the Hex tab's window that passes a test, which a frame without colour cannot show.
func hexText(s *screen, keep func(widget.Span) bool) (text string) {
	s.inside(func(m *model) {
		for _, l := range m.detail.Draw(m.layout.areas[mainRegion])[1:] {
			for _, part := range l {
				if len(part.Text) == 1 && part.Text != " " && keep(part) {
					text += part.Text
				}
			}
		}
	})
	return text
}

func TestHexMarksSearchesAndJumps(t *testing.T) {
	t.Parallel()
	save := func(a, b string) string {
		zeros := strings.Repeat("\x00", 0x400)
		return "\x01\xfeab\x00Foundry\x00\x00\x00" + a + zeros +
			"\xca\xfe" + zeros[:12] + "foundry" + zeros[:0x3eb] + b + zeros
	}
	_, s := twoVersions(t, save("\x01", "\x02"), save("\x91", "\x92"))
	s.turnTo("Hex").see(`binary .* 2 changed ranges`, `▌00000000 01 fe 61 62 00 46 .* 00~91 \.\.ab\.Foundry`)
	if got := hexText(s, func(p widget.Span) bool { return p.Role == themes.Text }); got != "Foundry" {
		t.Errorf("%q is marked as strings", got)
	}
	s.press("d").see(`▌00000810~92 00`).press("d").see(`▌00000000`).press("D").see(`▌00000810`)

	s.press("/FOUND", "enter").see(`▌00000000`).press("n").see(`▌00000410 ca fe`)
	if got := hexText(s, func(p widget.Span) bool { return p.Selected }); got != "found" {
		t.Errorf("%q is marked as the match, which runs over two rows", got)
	}
	s.press("N").see(`▌00000000`)
	s.press("esc", "/ca fe", "enter").see(`▌00000410`).press("/zz").see(`no match`).press("esc").see(`!no match`)
}

func TestPipelineTabShowsTheNodesStages(t *testing.T) {
	t.Parallel()
	studio, _, s := playing(t)
	studio.save("slot.sav", game(37))
	s.see(`slot.sav@2`).press("2z").turnTo("Pipeline")
	s.see(`(?s)this node [\d.]+ ms in all.* read .* unwrap .* hash .* delta .* send .* Ack [^\n]* ms`, `!frames`)
}

func TestPipelineTabShowsAGamesReport(t *testing.T) {
	t.Parallel()
	const ms = time.Millisecond
	m, reports := newMachine(t), make(chan pane.GameReport, 1)
	m.save("slot.sav", game(100))
	s := show(t, Options{Node: m.start().node, Game: reports}).see(`slot.sav@1`).press("2z").turnTo("Pipeline")
	reports <- pane.GameReport{
		Frames: []time.Duration{ms, 40 * ms}, Budget: 16 * ms, Saving: 2 * ms, Loading: 3 * ms, Blocking: 40 * ms,
		Pipelines: []pipeline.Metrics{{Slot: "other.sav", Stages: []pipeline.Stage{{Name: "encrypt"}}}, {
			Slot: "slot.sav", Gather: ms, Worker: 19 * ms, Read: 7 * ms, Slices: 12, LongestSlice: 2 * ms,
			Stages: []pipeline.Stage{
				{Name: "gather", Took: 10 * ms},
				{Name: "serialize", Start: 10 * ms, Took: 10 * ms, Bytes: 5000},
			},
		}},
	}
	s.see(`frames ▁█ budget 16 ms`, `saving █\S* 2.0 ms worst`, `blocking █{40,} 40 ms a hitch`, `!encrypt`,
		`game saves 1.0 ms in the frame, then 19 ms on a worker`, `gather █{20,24}\S? 10 ms`,
		`serialize\s{20,}█{20,24}\S? 10 ms 5.0 kB`,
		`game loads read in 7.0 ms; 12 slices, the longest 2.0 ms`, `this node`)
}

func TestCopy(t *testing.T) {
	t.Parallel()
	big := strings.Repeat("x", action.MaxCopied+1)
	_, s := twoVersions(t, `{"items":[{"id":"a b","n":1}]}`, `{"items":[{"id":"a b","n":1.50}],"big":"`+big+`"}`)
	copied := make(chan string, 8)
	s.inside(func(m *model) {
		m.opts.clipboard = func(text string) error {
			copied <- text
			return nil
		}
	})
	copies := func(key, want string) {
		t.Helper()
		s.press(key).see(`copied `)
		if len(copied) != 1 {
			t.Fatalf("%s copied %d times", key, len(copied))
		} else if got := <-copied; got != want {
			t.Errorf("%s copied %s, want %s", key, got, want)
		}
	}
	copies("y", "1.50")
	copies("Y", `items[id="a b"].n`)
	s.turnTo("Tree")
	copies("y", `[{"id":"a b","n":1.50}]`)
	copies("Y", "items")
	s.press("G", "y").see(`too much for a terminal's clipboard`)
	s.inside(func(m *model) { m.opts.clipboard = func(string) error { return errors.New("no terminal") } })
	s.press("Y").see(`no terminal`, `!copied`)
}

func TestMutingIsRememberedAndKeepsThePeer(t *testing.T) {
	t.Parallel()
	studio, deck, s := playing(t)
	studio.save("slot.sav", game(37))
	s.see(`~ player.hp 100 → 37`, `slot.sav synced`).press("2m").see(`muted player.hp`, `1 muted`, `!100 → 37`)
	studio.save("slot.sav", strings.Replace(game(5), "Docks", "Foundry", 1))
	s.see(`1 change, 1 muted`, `~ scene`, `!37 → 5`, `slot.sav synced`)
	deck.hasFile("slot.sav", strings.Replace(game(5), "Docks", "Foundry", 1))
	s.press("3z").see(`deck Diff`)
	if log := s.view(); strings.Count(log, "connected") != 1 {
		t.Errorf("the peer did not stay connected:\n%s", log)
	}

	studio.stop()
	s = studio.start().screen().see(`1 change, 1 muted`)
	s.press("2").turnTo("Tree").press("/hp", "enter").see(`player.hp muted`)
	s.press("m").see(`changes to player.hp show again`, `▌~ hp 5`, `!muted`)
	s.turnTo("Changes").see(`2 changes`, `37 → 5`)
}

func TestAnEncryptedSaveSyncsAndOpensWithItsPassword(t *testing.T) {
	t.Parallel()
	packer, err := pipeline.NewPacker(pipeline.Layers{Gzip: true, Password: "open sesame"})
	check(t, err)
	file, err := packer.Pack([]byte(game(100)))
	check(t, err)
	studio, deck := newMachine(t), newMachine(t)
	studio.save("slot.sav", string(file))
	pair(studio, deck)
	s := studio.screen().see(`slot.sav synced`, `encrypted`, `P asks for the`)
	s.press("2").turnTo("Tree").see(`no fields to show without the password`)
	deck.hasFile("slot.sav", string(file))

	s.press("P", "guess", "enter").see(`wrong`)
	s.press("P", "open sesame").see(`password \*{11} `, `!sesame`)
	s.press("enter").see(`scene "Docks"`, `!P asks for the`)
	s = show(t, Options{Node: deck.node, Password: "open sesame"}).see(`slot.sav@1`, `gzip › json`)
	s.press("2").turnTo("Tree").see(`scene "Docks"`)
}

func TestAnXMLListThatGainsItsSecondElementIsOneChange(t *testing.T) {
	t.Parallel()
	const one = `<save><items><item><name>axe</name></item></items></save>`
	m, s := twoVersions(t, one, strings.Replace(one, "</items>", "<item><name>rope</name></item></items>", 1))
	s.see(`1 change\b`, `\+ \S*item\[name=rope\]`).press("enter").see(`▌\+ ▸ \[name=rope\]`).turnTo("Changes")
	m.save("slot.sav", one)
	s.see(`slot.sav@3`, `1 change\b`, `- \S*item\[name=rope\]`)
}

func TestTreeSearchMovesOnFromAVector(t *testing.T) {
	t.Parallel()
	const save = `{"a":7,"b":{"x":7,"y":7},"c":{"x":1,"y":7}`
	_, s := twoVersions(t, save+`,"gone":1}`, save+`}`)
	s.turnTo("Tree").press("/7", "enter", "n").see(`▌ b `).press("n").see(`▌ c `).press("n").see(`▌ a `)
	s.press("N", "N").see(`▌ b `)
	s.press("d").see(`only removed`)
}

func TestFoldsAreOfOneFieldAndOutlastItsVersionAndItsParentsFold(t *testing.T) {
	t.Parallel()
	const sameKeys = `"a":[1,2],"a":[3,4],"b":{"c":[5,6]}}`
	m, s := twoVersions(t, `{}`, `{`+sameKeys)
	s.turnTo("Tree").press("z", "j", "enter").see(`▸ a \[2\] \[1, 2\]`, `▌\+▾ a`, `\[1\] 4`, `!\[1\] 2`)
	s.press("G", "enter", "j", "enter", "G").see(`▌ \[1\] 6`)
	m.save("slot.sav", `{"new":0,`+sameKeys)
	s.see(`slot.sav@3`, `▌ \[1\] 6`).press("left", "k", "left").see(`▌ ▸ b`).press("right").see(`▾ c`)
}
