package ui

import (
	"fmt"
	"path/filepath"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/ui/control"
)

func bag(potions int) string { return fmt.Sprintf(`{"potions":%d,"scene":"Docks"}`, potions) }

// record returns once a save is a version.
func (m *machine) record(name, content string) {
	m.t.Helper()
	m.save(name, content)
	_, err := control.Snapshot.Call(m.t.Context(), m.node, api.SnapshotRequest{Scope: name})
	check(m.t, err)
}

// afterABug has a.sav with 5, 4, -3 and 2 potions, on an attached screen whose focus is on the changes.
func afterABug(t *testing.T) (*machine, *screen) {
	t.Helper()
	m := newMachine(t).start()
	for _, potions := range []int{5, 4, -3, 2} {
		m.record("a.sav", bag(potions))
	}
	return m, show(t, m.attach()).resize(120, 40).see(`a.sav@4`, `potions -3 → 2`).press("2")
}

func TestHistoryMovesTheOtherTabsAndRestores(t *testing.T) {
	t.Parallel()
	m, s := afterABug(t)
	s.turnTo("History").see(`@3 .* potions 4 → -3`, `@1 .* the earliest good version`)
	s.press("j", "enter").see(`a.sav@3 \[Changes\]`, `potions 4 → -3`)
	s.turnTo("Tree").see(`potions.* -3`)
	s.turnTo("History").press("j", "b").see(`Restore a.sav from a.sav@2\?`, `potions 2 → 4`)
	s.press("y").see(`as @5`, `u undoes it`, `a.sav@5 `)
	m.hasFile("a.sav", bag(4))
	s.press("u").see(`Restore a.sav from a.sav@4\?`).press("y").see(`as @6`)
	m.hasFile("a.sav", bag(2))
}

func TestMarksCompareAnyTwo(t *testing.T) {
	t.Parallel()
	m, s := afterABug(t)
	m.record("b.sav", bag(77))
	s.turnTo("History").see(`earliest good`, `● b.sav`)
	s.press("x", "G", "x").see(`comparing a.sav@1 → a.sav@4`, `potions 5 → 2`)
	s.press("esc").see(`!comparing`).press("x", "1", "j").see(`b.sav@1`)
	s.press("x").see(`comparing a.sav@1 → b.sav@1`, `potions 5 → 77`)
}

func TestLabelAndExport(t *testing.T) {
	t.Parallel()
	_, s := afterABug(t)
	s.turnTo("History").see(`earliest good`).press("j", "L", "the bug", "enter").see(`@3 .*“the bug”`)
	out := &machine{t: t}
	out.Folder = t.TempDir()
	for _, outcome := range []string{`exported a.sav@3`, `give\s+another\s+name`} {
		s.press("e").see(`export a.sav@3 to`)
		s.send(tea.KeyMsg{Type: tea.KeyCtrlU}).press(filepath.Join(out.Folder, "out.sav"), "enter").see(outcome)
		out.hasFile("out.sav", bag(-3))
	}
}

func TestTraceFindsTheVersion(t *testing.T) {
	t.Parallel()
	m, s := afterABug(t)
	s.press("t").see(`\[Trace\]`, `potions 4 versions`, `~ @3 \S+ -3`, `@1 \S+ 5`, `0 ─+●`, `-3 █+ `, `└\d\d:.*┘`)
	s.press("d", "enter").see(`a.sav@3 \[Changes\]`, `potions 4 → -3`)

	// Keys act on the version under the cursor, and its marks show with no new save.
	s.turnTo("Trace").press("j", "L", "fine", "enter").see(`@2 \S+ 4 “fine”`)
	s.press("b").see(`Restore a.sav from a.sav@2\?`).press("y").see(`~ @5 \S+ 4`)
	m.hasFile("a.sav", bag(4))
}

func TestTraceIsEmptyWhileNoSlotIsSelected(t *testing.T) {
	t.Parallel()
	_, s := afterABug(t)
	s.press("t").see(`potions 4 versions`)
	s.press("1", "/", "no such slot", "enter").see(`Select a slot`, `!4 versions`, `!~ @3`)
	s.press("esc").see(`potions 4 versions`, `~ @3 \S+ -3`)
}

func TestPinsAreLiveAndRemembered(t *testing.T) {
	t.Parallel()
	m, s := afterABug(t)
	s.press("+").see(`pinned potions █▇▁▅ 2`)
	m.record("a.sav", bag(5))
	s.see(`pinned potions █▇▁▅█ 5`)
	m.stop()
	m.start().screen().see(`pinned potions █▇▁▅█ 5`, `potions 2 → 5`).press("2", "+").see(`unpinned`, `!█▇▁▅█ 5`)
}

func TestAlertFromTheScreen(t *testing.T) {
	t.Parallel()
	m, s := afterABug(t)
	for _, bad := range []string{"0..x", "9..1", "..", "5"} {
		s.press("a").see(`Alert when potions`, `!already set`).press("r", bad, "enter").see(`no alert was set`)
	}
	s.press("a", "r", "0..99", "enter").see(`an alert is set`)
	s.press("t").see(`4 versions`)
	m.record("a.sav", bag(-1))
	s.see(`@5 \S+ -1 alert: potions is -1, outside 0..99`, `0 ─[─●]*!`)
	s.press("a").see(`already set: potions leaves 0..99`).press("x").see(`removed the alerts`)
}

func TestConflictShowsItsAncestorAndMerges(t *testing.T) {
	t.Parallel()
	for name, theirs := range map[string]string{"apart": `{"potions":5,"scene":"Foundry"}`, "clash": bag(7)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			studio, deck := newMachine(t), newMachine(t)
			studio.save("a.sav", bag(5))
			pair(studio, deck)
			studio.screen().see(`a.sav synced`)
			studio.stop()
			studio.save("a.sav", bag(44))
			deck.record("a.sav", theirs)
			s := studio.start().screen().see(`a.sav conflict`).press("c").see(`field ancestor @1 ours theirs`)
			if name == "clash" {
				s.see(`│ ! potions 5 44 7`, `changed\s+potions`, `!m merge`)
				return
			}
			s.see(`potions 5 44 =`, `scene "Docks" = "Foundry"`).press("m").see(`kept a merge`, `a.sav synced`)
			studio.hasFile("a.sav", `{"potions":44,"scene":"Foundry"}`)
			deck.hasFile("a.sav", `{"potions":44,"scene":"Foundry"}`)
		})
	}
}
