package ui

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/quictransport/pairing"
	"savescope/ui/internal/widget"
)

// pairingScreen has the node's key. What it copies arrives on the channel.
func (m *machine) pairingScreen(attached bool) (*screen, <-chan string) {
	opts := Options{Node: m.node}
	if attached {
		opts = m.attach()
	}
	opts.Host = &m.Host
	copied := make(chan string, 2)
	opts.clipboard = func(text string) error {
		copied <- text
		return nil
	}
	return show(m.t, opts), copied
}

func (s *screen) paste(text string) *screen {
	s.t.Helper()
	return s.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text), Paste: true})
}

func (m *machine) invite() string {
	m.t.Helper()
	made, err := m.Invite(m.t.Context(), m.node, pairing.InviteRequest{})
	check(m.t, err)
	return made.Token
}

// join makes a new machine with one save a peer of this one.
func (m *machine) join(name, content string) *machine {
	m.t.Helper()
	joiner := newMachine(m.t)
	joiner.save("slot.sav", content)
	plan, err := joiner.PlanJoin(m.t.Context(), joiner.start("name="+name).node, m.invite())
	check(m.t, err)
	check(m.t, joiner.Join(m.t.Context(), joiner.node, plan))
	return joiner
}

func TestPairingFromTheScreen(t *testing.T) {
	t.Parallel()
	for _, attached := range []bool{false, true} {
		t.Run(fmt.Sprint("attached=", attached), func(t *testing.T) {
			t.Parallel()
			studio, deck := newMachine(t).start("name=studio", "listen=127.0.0.1:0"), newMachine(t)
			deck.save("slot.sav", game(1))
			inviter, copied := studio.pairingScreen(attached)
			inviter.see(`No saves yet`, `i pair`).press("i").see(`No peers yet`).trySizes("no peers")
			inviter.press("i0", "enter").see(`no invite was made`)
			inviter.press("i", "enter", "0.0.0.0:1", "enter").see(`no invite was made: .* listen on`)
			inviter.press("i2", "enter", "enter").see(`lets in 2 nodes`, `copied`).trySizes("an invite")

			// What the smallest terminal shows is the whole token, and serves with its borders.
			frame, token := inviter.resize(widget.MinWidth, widget.MinHeight).press("y").view(), <-copied
			frame = frame[strings.Index(frame, token[:20]):strings.Index(frame, "This lets")]
			shown := strings.NewReplacer("│", "", " ", "", "\n", "").Replace(frame)
			if shown != token || <-copied != token {
				t.Fatalf("it shows %q, and copies %q", shown, token)
			}
			joiner, _ := deck.start("name=deck").pairingScreen(attached)
			joiner.see(`slot.sav local`).press("iJ").paste(token[:len(token)-3]).press("enter").see(`cut short`)
			joiner.press("iJ").paste(frame).press("enter")
			joiner.see(`Join studio\?`, `1 file`, `│ slot.sav \d`, `n no \(default\)`).trySizes("a join")
			joiner.press("enter").see(`nothing was changed`, `no peers`)
			inviter.resize(80, 24).press("esc", "i").see(`No peers yet`)
			joiner.press("i").paste(frame).press("enter").see(`y join`)
			joiner.press("y").see(`joined studio`, `slot.sav synced`)
			studio.hasFile("slot.sav", game(1))

			inviter.see(`▌● deck connected`, deck.ID()).trySizes("peers")
			inviter.press("X").see(`Revoke deck\?`).press("enter").see(`nothing was changed`, `● deck`)
			inviter.press("iXy").see(`revoked deck; .* open invite`, `No peers yet`)
			inviter.press("C").see(`cancelled 1 open invite`)
			joiner.press("i").see(`▌○ studio offline`)
		})
	}
}

func TestJoiningSaysThatItChangesTheModeAndCanKeepIt(t *testing.T) {
	t.Parallel()
	studio, _, _ := playing(t)
	s, _ := studio.pairingScreen(false)
	token := newMachine(t).start("name=vault", "mode=receive", "listen=127.0.0.1:0").invite()
	s.press("iJ").paste(token).press("enter").see(`paired in mode both`, `In mode send`)
	s.press("m").see(`In mode both`, `!paired in mode`).press("y").see(`joined vault, in mode both`)
}

func TestReadOnlyScreenListsPeersAndOffersNoPairing(t *testing.T) {
	t.Parallel()
	studio, _, _ := playing(t)
	s := show(t, Options{Node: studio.node, Host: &studio.Host, ReadOnly: true})
	s.press("i").see(`▌● deck`).press("iJXyC").see(`▌● deck`, `esc close`, `!(?i)invite|join|revoke|cancel`)
}

func TestSendingAVersionToATester(t *testing.T) {
	t.Parallel()
	lab := newMachine(t).start("name=lab", "mode=collect", "listen=127.0.0.1:0")
	s := lab.screen()
	ada := lab.join("ada", game(1))
	s.see(`ada/slot.sav@1`)
	bo := lab.join("bo", game(2))
	s.see(`(?s)● bo online.*slot.sav synced`).press("S").see(`to whom`, `▌● ada`).trySizes("the testers")
	s.mouse(tea.MouseButtonLeft, "● bo   conn").press("enter").see(`Send ada/slot.sav@1 to bo\?`, `player.hp 2 → 1`)
	s.trySizes("a send")
	s.press("enter").see(`nothing was changed`)
	bo.hasFile("slot.sav", game(2))
	s.press("S").mouse(tea.MouseButtonLeft, "● bo   conn").press("enter").see(`y send it`)
	s.press("y").see(`bo has the new slot.sav`)
	bo.hasFile("slot.sav", game(1))
	bo.hasFile("slot.sav.bak", game(2))
	if _, err := os.Stat(filepath.Join(ada.Folder, "slot.sav.bak")); err == nil {
		t.Error("ada was sent a save too")
	}
}

func TestChoosingAmongSeveralSidesOfAConflict(t *testing.T) {
	t.Parallel()
	studio := newMachine(t)
	studio.save("slot.sav", game(1))
	s := studio.start("name=studio", "listen=127.0.0.1:0").screen().resize(120, 70)
	studio.join("deck", game(2))
	second := studio.join("deck", game(3))
	s.see(`slot.sav conflict`).turnTo("Sync").see(`(?s)rival \w+, from deck.*rival \w+, from deck`)
	s.press("c").see(`whose save`).trySizes("the sides")
	s.mouse(tea.MouseButtonLeft, second.ID()[:12]).press("enter").see(`player.hp 1 → 3`)
	s.press("t").see(`kept the save from deck`, `slot.sav synced`)
	studio.hasFile("slot.sav", game(3))
}
