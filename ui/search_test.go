package ui

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/ui/control"
)

var clearLine = tea.KeyMsg{Type: tea.KeyCtrlU}

func town(gold, guardHP int, scene string) string {
	const format = `{"scene":%q,"player":{"gold":%d},"npcs":[{"id":"smith","hp":9},{"id":"guard","hp":%d}]}`
	return fmt.Sprintf(format, scene, gold, guardHP)
}

// playedTown has a guard whose hp is below 0 in a.sav@3 and b.sav@1, and gold that changes in a.sav@2 and @4.
func playedTown(t *testing.T) (*machine, *screen) {
	t.Helper()
	m := newMachine(t).start()
	m.record("a.sav", town(10, 5, "Docks"))
	m.record("a.sav", town(20, 5, "Foundry"))
	m.record("a.sav", town(20, -2, "Foundry"))
	m.record("a.sav", town(-7, 1, "Docks"))
	m.record("b.sav", town(1, -8, "Keep"))
	return m, show(t, m.attach()).see(`a.sav@4`, `b.sav`)
}

func (s *screen) find(text string) *screen {
	s.t.Helper()
	return s.press("f").send(clearLine).press(text, "enter")
}

func TestFindJumpsToTheVersionAndTheField(t *testing.T) {
	t.Parallel()
	m, s := playedTown(t)
	s.find("npcs[*].hp < 0").see(`2 matches in 5 versions`, `a.sav@3 .*\[Tree\]`, `▌~ hp -2`,
		`▌a.sav@3 \S+ npcs\[id=guard\].hp -2`)
	s.trySizes("with matches")
	s.press("n").see(`b.sav@1 .*\[Tree\]`, `▌ hp -8`)

	// The keys for matches work from the tree too, and wrap around. Other keys act on the version that shows.
	s.press("enter", "n").see(`a.sav@3 .*\[Tree\]`, `▌~ hp -2`, `4 Find`)
	s.press("b").see(`Restore a.sav from a.sav@3\?`).press("y").see(`as @5`)
	m.hasFile("a.sav", town(20, -2, "Foundry"))
	s.press("4", "esc").see(`3 Envelopes`, `!4 Find`)
}

func TestFindListsATextWhereItAppears(t *testing.T) {
	t.Parallel()
	_, s := playedTown(t)
	s.find("foundry").see(`1 match in 5 versions`, `a.sav@2 .*\[Tree\]`, `▌~ scene "Foundry"`)
	s.find("docks").see(`2 matches`, `a.sav@1 \S+ scene "Docks"`, `a.sav@4 \S+ scene "Docks"`)
	s.find("nowhere").see(`0 matches in 5 versions`)
}

func TestFindSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	m, s := playedTown(t)
	s.find("1 < player.glod").see(`column 5`, `player.gold`, `!\d match`).trySizes("with a mistake")
	s.find("player.gold < (").see(`column 1\d`, `!\d match`)
	m.record("c.sav", "\x01\x02 no format \xff")
	s.find("player.gold < 0").see(`1 match in 6 versions; 1 could not be decoded \(c.sav@1`)
}

// stalling is a node that answers one batch of a query, and then only waits for its caller to give up.
type stalling struct {
	control.Node
	asked     atomic.Int32
	abandoned chan struct{}
}

func (n *stalling) Do(ctx context.Context, call *control.Call) error {
	if _, _, isQuery := control.Query.Match(call); isQuery && n.asked.Add(1) > 1 {
		<-ctx.Done()
		close(n.abandoned)
		return ctx.Err()
	}
	return n.Node.Do(ctx, call)
}

func TestFindShowsMatchesAsTheyComeAndStops(t *testing.T) {
	t.Parallel()
	m := newMachine(t).start()
	for i := range 12 {
		m.record("a.sav", bag(i))
	}
	node := &stalling{Node: m.node, abandoned: make(chan struct{})}
	s := show(t, Options{Node: node}).see(`a.sav@12`)
	s.find("potions > 5").see(`2 matches in 8 of 12 versions so far`, `a.sav@7 .*\[Tree\]`, `esc stop`)
	s.press("esc").see(`2 matches in 8 of 12 versions; stopped`, `esc close`, `!canceled`)
	<-node.abandoned
	s.press("n").see(`a.sav@8 .*\[Tree\]`)
}

func TestHistoryFiltersByChangedFieldsAndConditions(t *testing.T) {
	t.Parallel()
	m, s := playedTown(t)
	s.press("2").turnTo("History").press("/GOLD", "enter")
	s.see(`@4 .*player.gold`, `@2 .*player.gold`, `!@3 \d`, `!@1 \d`)
	m.record("a.sav", town(-7, 2, "Docks"))
	m.record("a.sav", town(3, 2, "Docks"))
	s.see(`@6 .*player.gold -7 → 3`, `!@5 \d`, ` @2 \d`)
	s.press("esc", "/@3", "enter").see(` @3 \d`, `!@2 \d`, `!looking`)
	s.press("esc", "/npcs[*].hp < 0", "enter").see(`@3 .*hp`, `!@4 \d`, `!looking`)
	s.press("enter").see(`a.sav@3 \[Changes\]`)
	s.turnTo("History").press("esc", "/player.glod < 0", "enter").see(`column 1`, `player.gold`, `No version matches`)
	s.trySizes("with a mistake in the filter")
}

func TestFindAndTheFilterLookIntoTheFilesOfASet(t *testing.T) {
	t.Parallel()
	_, s := secondSave(t)
	s.press("2").turnTo("History").press("/day", "enter").see(`@2 .* day 22`, `!@1 \d`, `!looking`)
	s.press("esc", "/day == 1", "enter").see(`@1 .* day 1`, `!@2 \d`, `!looking`)
	s.find("trees == 3").see(`w1/region.dat@1 .*\[Tree\]`, `▌ trees 3`)
}

func TestTraceFiltersItsRows(t *testing.T) {
	t.Parallel()
	m, s := afterABug(t)
	s.press("t").see(`potions 4 versions`)
	s.press("/-3", "enter").see(`1 of 4 versions`, `~ @3 \S+ -3`, `!@2 \d`)
	s.press("enter").see(`a.sav@3 \[Changes\]`)
	s.turnTo("Trace").press("esc", "/prev(potions) < potions", "enter").see(`1 of 4 versions`, `~ @4 \S+ 2`)
	s.press("esc", "/> 3", "enter").see(`2 of 4 versions`, `@2 \S+ 4`, `@1 \S+ 5`)
	m.record("a.sav", bag(9))
	s.see(`3 of 5 versions`, `@5 \S+ 9`).trySizes("with a filtered trace")
	s.press("esc", "/nothing", "enter").see(`No version matches`)
	s.press("j", "d", "enter", "esc").see(`potions 5 versions`)
}

func TestTraceShowsTheLengthOfAList(t *testing.T) {
	t.Parallel()
	m := newMachine(t).start()
	for _, length := range []int{2, 41} {
		m.record("a.sav", `{"bag":[`+strings.Repeat("0,", length-1)+`0]}`)
	}
	s := m.screen().see(`a.sav@2`).press("2").turnTo("Tree").see(`bag`)
	s.press("t").see(`~ @2 \S+ 41 items`, `@1 \S+ 2 items`, `│ 41 █`)
}

func TestACutSaveShowsUpToTheCutAndIsNotSearched(t *testing.T) {
	t.Parallel()
	m := newMachine(t).start()
	m.record("a.sav", bag(5))
	m.save("a.sav", `{"potions":6,"scene":"Do`)
	s := m.screen().see(`a.sav damaged`).press("2").turnTo("Tree")
	s.see(`only up to the cut`, `potions 6`, `the save is cut here`, `!scene`)

	// The damaged version is counted, and a text on both sides of it has appeared only once.
	m.record("a.sav", bag(7))
	s.see(`a.sav@3`).find("docks").see(`1 match in 3 versions; 1 could not be decoded \(a.sav@2: damaged`)
}
