package ui

import (
	"crypto/md5"
	"fmt"
	"path/filepath"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/bundle"
	"savescope/engine/config"
	"savescope/engine/play"
	"savescope/ui/internal/host"
)

// inTree records a save, and returns an attached screen with the cursor on the first row of its tree.
func inTree(t *testing.T, save string, settings ...string) (*machine, *screen) {
	t.Helper()
	m := newMachine(t)
	m.save("a.sav", save)
	s := show(t, m.start(settings...).attach()).see(`a.sav@1`).press("2").turnTo("Tree").see(`E edit|enter unfold`)
	return m, s
}

// retype replaces the input's text, and goes on.
func (s *screen) retype(text string) *screen {
	s.t.Helper()
	return s.send(tea.KeyMsg{Type: tea.KeyCtrlU}).press(text, "enter")
}

func TestAValueIsEditedAfterAPreviewThatDefaultsToNo(t *testing.T) {
	t.Parallel()
	m, s := inTree(t, `{"gold": 10, "name": "Ada"}`)
	s.press("E").see(`Edit a.sav`, `field gold`, `value 10`).retype("lots")
	s.see(`"lots" is not|not a number|is a number`, `value lots`).retype("999").see(`10 → 999`, `n no \(default\)`)
	s.press("enter").see(`nothing was changed`)
	m.hasFile("a.sav", `{"gold": 10, "name": "Ada"}`)

	s.press("E", "0", "enter").see(`10 → 100`).press("y")
	s.see(`gold: 10 → 100, as a.sav@2; u undoes it`, `a.sav@2 Changes`)
	m.hasFile("a.sav", `{"gold": 100, "name": "Ada"}`)
	m.hasFile("a.sav.bak", `{"gold": 10, "name": "Ada"}`)

	s.turnTo("Changes").see(`~ gold`).press("E").see(`value 100`).press("enter").see(`has that value already`)
	s.press("u").see(`Restore a.sav from a.sav@1`).press("y").see(`a.sav@3`)
	m.hasFile("a.sav", `{"gold": 10, "name": "Ada"}`)
}

func TestTheInputKeepsWhatOneLineCannotShow(t *testing.T) {
	t.Parallel()
	m, s := inTree(t, `{"note":"a\n\tb \"c\"","at":{"x":1,"y":2}}`)
	s.press("E", "left", "é?q", "enter").see(`Change a.sav\?`).press("y").see(`as a.sav@2`)
	s.press("j", "E").see(`which part of at`).press("j", "enter").see(`field at.y`).retype("-2.5")
	s.see(`2 → -2.5`).press("y").see(`as a.sav@3`)
	m.hasFile("a.sav", `{"note":"a\n\tb \"c\"é?q","at":{"x":1,"y":-2.5}}`)
}

func TestFieldsAreAddedAndRemovedOnTheScreen(t *testing.T) {
	t.Parallel()
	m, s := inTree(t, `{"bag":[1,3],"gold":10}`)
	s.press("A").see(`the top level`).press("odd.key", "enter", "true", "enter").see(`add "odd.key"`).press("y")
	s.see(`as a.sav@2`, `odd.key true`).press("right", "j", "A").see(`field bag\[1\]`).press("2", "enter")
	s.see(`add bag\[1\]`).press("y").see(`as a.sav@3`, `bag \[3\]`)
	m.hasFile("a.sav", `{"bag":[1,2,3],"gold":10,"odd.key":true}`)
	s.press("X").see(`remove bag\[0\]`, `n no \(default\)`).press("y").see(`as a.sav@4`)
	m.hasFile("a.sav", `{"bag":[2,3],"gold":10,"odd.key":true}`)
}

func TestAnEditNeverReplacesASaveThatItHasNotShown(t *testing.T) {
	t.Parallel()
	m, s := inTree(t, `{"gold":10,"day":1}`)
	running, err := play.Begin(m.State)
	check(t, err)
	defer func() { check(t, running.Close()) }()

	s.press("E").see(`value 10`)
	m.save("a.sav", `{"gold":11,"day":2}`)
	s.retype("999").see(`11 → 999`, `the game is running`)
	m.save("a.sav", `{"gold":11,"day":3}`)
	s.press("y").see(`saved again meanwhile`)
	m.hasFile("a.sav", `{"gold":11,"day":3}`)
}

func TestAnEditOnTheScreenMindsChecksums(t *testing.T) {
	t.Parallel()
	sum := func(text string) string { return fmt.Sprintf("%x\n", md5.Sum([]byte(text))) }
	for _, settings := range [][]string{nil, {"ignore=*.md5"}} {
		m, s := inTree(t, `{"gold":10}`, settings...)
		m.save("a.sav.md5", sum(`{"gold":10}`))
		s.press("E").retype("5").see(`a.sav.md5 is recomputed \(MD5\)`).press("y").see(`as a.sav@2`, `!u undoes`)
		m.hasFile("a.sav.md5", sum(`{"gold":5}`))

		m.save("a.sav.md5", sum("a secret"))
		s.press("E").retype("6").see(`a.sav.md5 cannot be verified`, `F write it anyway`).press("y")
		s.see(`Change a.sav\?`).press("F").see(`as a.sav@3`)
		m.hasFile("a.sav", `{"gold":6}`)
		m.hasFile("a.sav.md5", sum("a secret"))
	}
}

func TestTheEditorSaysWhyItCannotWrite(t *testing.T) {
	t.Parallel()
	m, s := inTree(t, `{"gold":10}`)
	m.save("a.sav", `{"gold":11}`)
	s.see(`a.sav@2`).turnTo("History").press("E").see(`move to a field in the Tree tab`)
	s.see(`the earliest good version`).press("j").see(`a.sav@1`).turnTo("Tree").see(`gold 10`, `!E edit`)
	s.press("X").see(`@1 is an earlier version`)

	opts := m.attach()
	opts.ReadOnly = true
	show(t, opts).see(`a.sav@2`).press("2").turnTo("Tree").see(`gold 11`, `!E edit`).
		press("E").see(`without --read-only`)

	file := bundle.Of(bundle.File{
		Path: filepath.Join(m.Folder, "a.sav"), Slot: "a.sav", Data: []byte(`{"gold":11}`),
		Config: config.Default(), Version: api.Version{Version: 1},
	})
	show(t, Options{Node: host.BundleNode{Bundle: file}, ReadOnly: true}).see(`a.sav@1`).
		press("A").see(`only shows the file`)
	m.hasFile("a.sav", `{"gold":11}`)
}
