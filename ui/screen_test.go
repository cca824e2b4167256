package ui

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/themes"
	"savescope/ui/control"
	"savescope/ui/internal/host"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
)

// over returns a mouse button's press on the first cell of a text in a frame.
func over(t testing.TB, frame, text string, button tea.MouseButton) tea.MouseMsg {
	t.Helper()
	for y, row := range strings.Split(ansi.Strip(frame), "\n") {
		if before, _, ok := strings.Cut(row, text); ok {
			return tea.MouseMsg{X: ansi.StringWidth(before), Y: y, Button: button}
		}
	}
	t.Fatalf("there is no %q in:\n%s", text, frame)
	return tea.MouseMsg{}
}

func (s *screen) mouse(button tea.MouseButton, text string) *screen {
	s.t.Helper()
	return s.send(over(s.t, s.view(), text, button))
}

// frameShows is screen.see for a model that is driven by hand.
func frameShows(t *testing.T, m tea.Model, patterns ...string) {
	t.Helper()
	frame := ansi.Strip(m.View())
	for _, p := range patterns {
		if pattern, negated := strings.CutPrefix(p, "!"); shows(frame, pattern) == negated {
			t.Fatalf("the frame does not match %q:\n%s", p, frame)
		}
	}
}

// withStatus returns a screen that has been told a status, and whose commands are never run.
func withStatus(ctx context.Context, status api.Status, width, height int) *model {
	m := newModel(ctx, Options{})
	m.route(pane.NodeChanged{Status: status})
	m.Update(tea.WindowSizeMsg{Width: width, Height: height})
	return m
}

func TestScreenOpensOnTheFirstSlotWhicheverIsReadFirst(t *testing.T) {
	t.Parallel()
	having := func(unread int, names ...string) *api.Status {
		status := &api.Status{Folder: "saves", Unread: unread}
		for _, name := range names {
			status.Slots = append(status.Slots, api.SlotStatus{Name: name, State: api.Local})
		}
		return status
	}
	m := withStatus(t.Context(), *having(2), 80, 24)
	tell := func(unread int, names ...string) {
		m.route(pane.NodeChanged{Status: *having(unread, names...)})
		m.refresh()
	}
	frameShows(t, m, `Reading the saves`, `!No saves yet`)
	tell(1, "c.sav")
	tell(0, "b.sav", "c.sav")
	frameShows(t, m, `▌● b.sav`, `2 b.sav`)
	tell(1, "b.sav", "c.sav")
	tell(0, "a.sav", "b.sav", "c.sav")
	frameShows(t, m, `a.sav`, `▌● b.sav`)

	m = withStatus(t.Context(), *having(1, "c.sav"), 80, 24)
	m.Update(keyOf("2"))
	tell(0, "b.sav", "c.sav")
	frameShows(t, m, `b.sav`, `2 c.sav`)
}

func TestMousePicksAndScrolls(t *testing.T) {
	t.Parallel()
	const click, down = tea.MouseButtonLeft, tea.MouseButtonWheelDown
	for _, size := range [][2]int{{80, 24}, {120, 40}} {
		studio := newMachine(t)
		studio.save("a.sav", game(1))
		studio.save("b.sav", game(2))
		s := studio.start().screen().resize(size[0], size[1]).see(`a.sav@1`, `b.sav local`)
		s.mouse(click, "b.sav").see(`b.sav@1 \[Changes\]`)
		s.mouse(click, "Tree").see(`\[Tree\]`, `scene`, `/ search`)
		s.mouse(click, "scene").see(`▌ scene`)
		s.mouse(tea.MouseButtonWheelUp, "1 Slots").see(`a.sav@1`, `/ search`) // the focus stays
		s.mouse(click, "3 Envelopes").see(`enter details`)
		s.resize(widget.MinWidth, widget.MinHeight).press("?").see(`Keys`, `snapshot`)
		s.mouse(click, "snapshot").mouse(down, "snapshot").see(`Keys`, `!snapshot`)
	}
}

func TestReadOnlyScreenIsGivenNoWayToAct(t *testing.T) {
	t.Parallel()
	m := newModel(t.Context(), Options{Node: newMachine(t).start().node, Host: &host.Host{}, ReadOnly: true})
	if m.opts.Host != nil {
		t.Error("it has the host")
	}
	// Package control tests every operation of a ReadOnly node.
	_, err := control.Snapshot.Call(t.Context(), m.opts.Node, api.SnapshotRequest{})
	if !errors.Is(err, control.ErrReadOnly) {
		t.Errorf("a snapshot gives %v", err)
	}
	if err := m.opts.Node.Close(); !errors.Is(err, control.ErrReadOnly) {
		t.Errorf("Close gives %v", err)
	}
}

func TestReadOnlyScreenWaitsForANodeAndOffersNoAction(t *testing.T) {
	t.Parallel()
	studio := newMachine(t)
	studio.save("slot.sav", game(1))
	opts := studio.attach()
	opts.ReadOnly = true
	s := show(t, opts).resize(250, 40).see(`read-only`, `No node is running`)
	studio.start()
	s.see(`slot.sav@1`, `is attached`, `!No node`).press("2]").see(`scene`)
	for _, b := range keys.Actions {
		label := strings.ReplaceAll(b.Help().Key, "+", `\+`)
		offered := `!(?m)[ │]` + label + `,? .*` + strings.Fields(b.Help().Desc)[0]
		s.see(offered).press("?").see(`Keys`, offered).press("esc")
		pressed := keyOf(b.Keys()[0])
		if b.Help() == keys.Pause.Help() {
			pressed = tea.KeyMsg{Type: tea.KeyCtrlP}
		}
		s.send(pressed).see(`this screen is read-only`)
	}
}

func TestPauseAndResume(t *testing.T) {
	t.Parallel()
	studio, deck, s := playing(t)
	pause := tea.KeyMsg{Type: tea.KeyCtrlP}
	s.send(pause).see(`paused: not syncing`, `ctrl\+p sync again`)
	studio.save("slot.sav", game(5))
	s.see(`slot.sav@2`, `slot.sav local`)
	deck.hasFile("slot.sav", game(100))
	s.send(pause).see(`!paused: not`, `slot.sav synced`)
	deck.hasFile("slot.sav", game(5))
}

func TestSeveralScreensReattach(t *testing.T) {
	t.Parallel()
	studio := newMachine(t).start()
	screens := []*screen{show(t, studio.attach()).see(`No saves yet`), show(t, studio.attach()).see(`No saves yet`)}
	studio.stop()
	for _, s := range screens {
		s.see(`The node has stopped`)
	}
	studio.start().save("slot.sav", game(1))
	for _, s := range screens {
		s.see(`is attached`, `slot.sav@1`, `!has stopped`)
	}
}

func TestASCIIScreenKeepsItsShape(t *testing.T) {
	t.Parallel()
	studio, _ := conflicting(t)
	studio.save("セーブ🎮.sav", gzipped(t, game(1)))
	s := studio.screen().see(`slot.sav conflict`, `🎮.sav synced`)
	symbols := widget.NewPainter(themes.Default().In(themes.ASCIISymbols))
	only := widget.NewPainter(themes.Default().In(themes.OnlyASCII))
	for _, keys := range []string{"1", "c", "esc", "G", "2", "]", "]", "]", "]", "]", "]", "3", "enter", "esc", "?"} {
		s.press(keys).inside(func(m *model) {
			usual := m.painter
			defer func() { m.painter = usual }()
			rows := strings.Split(m.View(), "\n")
			for p, names := range map[*widget.Painter]string{symbols: "セーブ🎮", only: ""} {
				m.painter = p
				for i, row := range strings.Split(m.View(), "\n") {
					foreign := func(r rune) bool { return r > unicode.MaxASCII && !strings.ContainsRune(names, r) }
					if strings.ContainsFunc(row, foreign) || ansi.StringWidth(row) != ansi.StringWidth(rows[i]) {
						t.Errorf("%s\nbecomes\n%s", rows[i], row)
					}
				}
			}
		})
	}
}

func TestTransfersShowProgress(t *testing.T) {
	peers := []api.PeerStatus{
		{Name: "deck", Connected: true, Sending: envelope.Transfer{Done: 30e6, Total: 120e6}},
		{
			Name: "qa-02", Connected: true,
			Sending:   envelope.Transfer{Done: 70e6, Total: 80e6},
			Receiving: envelope.Transfer{Done: 1e6, Total: 2e6},
		},
	}
	frameShows(t, withStatus(t.Context(), api.Status{Peers: peers}, 140, 40), `→ deck ██▌·{7} 25% of 120 MB`,
		`← qa-02 █{5}·{5} 50% of 2.0 MB`)
	frameShows(t, withStatus(t.Context(), api.Status{Peers: peers}, widget.MinWidth, widget.MinHeight),
		`→ ██·· 50% of 200 MB ← ██·· 50% of 2.0 MB`)
}

func TestCollectorGroupsSlotsByTester(t *testing.T) {
	at := func(day int) time.Time { return time.Date(2001, time.March, day, 14, 5, 0, 0, time.Local) }
	status := api.Status{
		Folder: "/playtest", Mode: pane.CollectMode,
		Peers: []api.PeerStatus{
			{Name: "zoe", Folder: "zoe"}, {Name: "ana", Folder: "ana", Connected: true}, {Name: "ana", Folder: "ana-2"},
		},
		Slots: []api.SlotStatus{
			{Name: "ana-2/one.sav", Modified: at(1), Version: 1}, {Name: "ana/one.sav", Modified: at(3), Version: 4},
			{Name: "ana/two.sav", Modified: at(2)}, {Name: "gone/one.sav", Modified: at(4)}, {Name: "notes.txt"},
		},
	}
	m := withStatus(t.Context(), status, 120, 40)
	frameShows(t, m, `(?s)● ana online saved Mar 03 14:05.*▌ ● one.sav.*● two.sav.*○ ana-2 offline saved Mar 01.*`+
		`gone unpaired.*○ zoe offline no saves yet.*notes.txt`)
	m.Update(keyOf("xjjjx"))
	frameShows(t, m, `comparing ana/one.sav@4 → ana-2/one.sav@1`)
	m.Update(keyOf("k"))
	status.Peers = append(status.Peers, api.PeerStatus{Name: "al", Folder: strings.Repeat("a勇者🎮", 20)})
	status.Slots = append(status.Slots, api.SlotStatus{Name: "ana/three.sav"})
	m.Update(pane.NodeChanged{Status: status})
	frameShows(t, m, `▌○ ana-2`)
	for _, size := range [][2]int{{widget.MinWidth, widget.MinHeight}, {widget.WideWidth, 24}, {250, 70}} {
		m.Update(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
		m.Update(keyOf("G"))
		if misfit(m) != "" {
			t.Errorf("%s:\n%s", misfit(m), m.View())
		}
	}
	m.Update(keyOf("/zoe"))
	frameShows(t, m, `○ zoe`, `!○ ana-2 offline no`, `!two.sav`)
}

func TestFolderTabsFitAndShowTheCurrentOne(t *testing.T) {
	var all []Options
	for i := range 12 {
		all = append(all, Options{Folder: fmt.Sprintf("/%s%02d/Saved/SaveGames", strings.Repeat("勇者🎮", 9), i)})
	}
	f := newFolderTabs(t.Context(), all)
	for _, size := range [][2]int{{widget.MinWidth, widget.MinHeight}, {80, 24}, {250, 70}} {
		f.Update(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
		for i, m := range f.models {
			m.status.Problem = strings.Repeat("a problem ", 40)
			m.overlay.notice = widget.Notify(themes.Plain, strings.Repeat("an outcome ", 40))
			m.arrange()
			if misfit(m) != "" {
				t.Fatalf("%s:\n%s", misfit(m), m.View())
			}
			frameShows(t, f, fmt.Sprintf(`\[✕ \S+%02d error\]`, i))
			m.status.Problem = ""
			f.Update(keyOf("}"))
		}
	}
	f.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	f.Update(keyOf("?"))
	frameShows(t, f, `next, previous folder`, `!more ↓`)
}

func TestWhatIsLeftOutHasOneRow(t *testing.T) {
	t.Parallel()
	m := newMachine(t).start()
	s := m.screen()
	m.save(".progress", `{"day":1}`)
	s.see(`No saves yet. Left out: \.progress`)
	m.save("slot1.sav", `{"day":1}`)
	m.save("crash.dmp", "x")
	s.see(`slot1.sav`, `2 left out: crash.dmp, \.progress`)
	s.press("1", "j", "enter").see(`Left out: crash.dmp \(a game engine`)
}
