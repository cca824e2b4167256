package ui

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/ui/control"
)

// withWorld returns a machine whose directory w1 is a set by its settings, however slowly a test saves.
func withWorld(t *testing.T, day string) *machine {
	t.Helper()
	m := newMachine(t)
	m.learnsSets = true
	m.save("w1/player.dat", `{"hp":1}`)
	m.save("w1/world.dat", `{"day":`+day+`}`)
	return m
}

const worldIsASet = "sets=w1/"

func (m *machine) lacksFile(name string) {
	m.t.Helper()
	if _, err := os.Stat(filepath.Join(m.Folder, name)); !errors.Is(err, fs.ErrNotExist) {
		m.t.Fatalf("%s is there (%v)", name, err)
	}
}

// secondSave returns a screen on a set whose second save has changed one file and added another.
func secondSave(t *testing.T) (*machine, *screen) {
	t.Helper()
	m := withWorld(t, "1").start(worldIsASet)
	m.screen().see(`w1@1 \[Changes\]`)
	m.stop()
	m.save("w1/world.dat", `{"day":22}`)
	m.save("w1/region.dat", `{"trees":3}`)
	return m, m.start().screen().see(`w1@2 \[Changes\]`)
}

func TestASetIsOneRowThatOpens(t *testing.T) {
	_, s := secondSave(t)
	s.see(`▸ w1 local \d+ B 3 files`, `\+ region.dat added`, `~ world.dat 1 change`, `day 1 → 22`, `!player.dat local`)
	s.press("enter").see(`▾ w1`, `player.dat local`)
	s.press("j").see(`w1/player.dat@1 \[Changes\] Tree`)
	s.press("left").see(`▸ w1`, `w1@2 \[Changes\] Files`, `!player.dat local`)
	s.send(tea.MouseMsg{X: 6, Y: 2, Button: tea.MouseButtonLeft}).see(`▾ w1`).press("left")
	s.press("]").see(`one save the sets setting has "w1/"`, `world.dat @2`)
	s.press("]").see(`@2 .* \+region.dat, ~world.dat`, `@1 .* \+player.dat`)
	s.press("]", "2", "G", "enter").see(`w1/world.dat@2 \[Changes\]`)
}

func TestARestoreFromOneFileTakesItsSetBack(t *testing.T) {
	m, s := secondSave(t)
	s.press("right", "j", "j", "j").see(`w1/world.dat@2`)
	s.press("b").see(`Restore w1 from w1@1\?`, `- region.dat removed`, `day 22 → 1`, `o only this file`)
	s.press("y").see(`restored w1 from w1@1, as @3`)
	m.hasFile("w1/world.dat", `{"day":1}`)
	m.lacksFile("w1/region.dat")
	s.press("u").see(`Restore w1 from w1@2\?`).press("y").see(`as @4`)
	m.hasFile("w1/region.dat", `{"trees":3}`)
}

func TestASetIsLabelledAndExportedAsOne(t *testing.T) {
	_, s := secondSave(t)
	s.press("L", "boss", "enter").see(`w1@2 is labelled “boss”`)
	out := &machine{t: t}
	out.Folder = filepath.Join(t.TempDir(), "out")
	s.press("right", "j").see(`w1/player.dat@1`).press("e").see(`Export the whole save`).press("y")
	s.send(tea.KeyMsg{Type: tea.KeyCtrlU}).press(out.Folder, "enter").see(`exported w1@2`)
	out.hasFile("world.dat", `{"day":22}`)
	out.hasFile("player.dat", `{"hp":1}`)
}

func TestAFileIsTakenOutOfItsSet(t *testing.T) {
	_, s := secondSave(t)
	s.press("right", "j", "I").see(`Take w1/player.dat out of its set`).press("y")
	s.see(`w1/player.dat local`, `w1 local \d+ B 2 files`)
}

func TestASetsConflictIsResolvedAsOne(t *testing.T) {
	studio, deck := withWorld(t, "1"), withWorld(t, "2")
	deck.save("w1/region.dat", `{"trees":3}`)
	for _, m := range []*machine{studio, deck} {
		m.start(worldIsASet).stop()
	}
	pair(studio, deck)
	s := studio.screen().see(`w1 conflict`)
	s.press("c").see(`Resolve w1: ours → theirs`, `region.dat added on deck`, `day 1 → 2`)
	s.press("t").see(`w1: kept theirs`)
	studio.hasFile("w1/world.dat", `{"day":2}`)
	studio.hasFile("w1/region.dat", `{"trees":3}`)
}

func TestACollectorSendsAWholeSet(t *testing.T) {
	hub, ada := newMachine(t), withWorld(t, "1")
	hub.learnsSets = true
	hub.start("mode=collect", "listen=127.0.0.1:0", "peers="+ada.ID())
	status, err := control.Status.Call(t.Context(), hub.node, control.StatusRequest{})
	check(t, err)
	ada.start("name=ada", worldIsASet, "peers="+hub.ID()+"@"+status.Listening)
	s := hub.screen().see(`ada online`, `▸ w1 synced`, `ada/w1@1`)
	ada.save("w1/region.dat", `{"trees":3}`)
	s.see(`ada/w1@2`).turnTo("History").see(`@1 .*player`).press("2", "j").see(`ada/w1@1`)
	s.press("S", "enter").see(`Send ada/w1@1 to ada\?`, `- region.dat removed`)
	s.press("y").see(`ada has the new w1`)
	ada.lacksFile("w1/region.dat")
}
