package engine

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/internal/testkit"
	"savescope/engine/internal/whole"
)

const logLine = "[12:00:01] Loading scene Docks\n"

func (m *machine) leavesOut(name, why string) {
	m.t.Helper()
	ignored := m.status().Ignored
	i := slices.IndexFunc(ignored, func(group api.Ignored) bool { return slices.Contains(group.Names, name) })
	if i < 0 {
		m.t.Fatalf("%s: %s is not listed as left out: %+v", m.id, name, ignored)
	}
	says(m.t, ignored[i].Reason, why)
}

func TestSavesThatAreNamedLikeLogsTravel(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		saves := map[string]string{
			"db/000003.log": opaque(0), "db/000004.log": "", "db/000005.log": "plain as it happens\n",
			"quest.log": one, "logs/journal.sav": opaque(1),
		}
		for name, content := range saves {
			a.write(name, "", content) // as a game makes a file
		}
		pass(whole.ShortQuiet)
		for name, content := range saves {
			b.holds(name, content)
		}
		equal(t, "the reasons to leave out", len(a.status().Ignored), 0)

		a.write("quest.log", cut)
		pass(whole.DamageQuiet)
		a.is("quest.log", api.Damaged)
	})
}

func TestLogsStayHomeAndAreListed(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		logs := map[string]string{
			"game.log": logLine, "long.log": strings.Repeat(logLine, 5000), "empty.log": "", "logs/today.txt": logLine,
			"logs/old.log.gz": string(testkit.Gzip(t, []byte(logLine))),
		}
		for name, content := range logs {
			a.write(name, content)
		}
		pass(rescanTime)
		b.lists()
		a.hasSlots()
		for name := range logs {
			a.leavesOut(name, "a log")
		}

		a.write("game.log", one)
		a.put("long.log", string(testkit.Save(5000, 0)))
		a.remove("empty.log")
		pass(rescanTime)
		b.lists("game.log", "long.log")
		equal(t, "the logs listed", a.status().Ignored[0].Count, 2)

		// A peer that includes a log does not make it travel here.
		a.configure(set("include", "logs/"))
		pass(rescanTime)
		says(t, a.is("logs/today.txt", api.Local).Detail, "left out as a log")
		b.configure(set("include", "logs/"))
		b.holds("logs/today.txt", logLine)
	})
}

func TestASlotThatTurnsIntoALogSaysSoAndStaysHome(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write("game.log", one, "Loading scene Docks\n")
		pass(time.Minute)
		says(t, a.is("game.log", api.Local).Detail, "left out as a log")
		b.remembers("game.log", one)
	})
}

func TestStatusListsWhatIsLeftOutBriefly(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.alone(set("ignore", "*.png"))
		for i := range 50 {
			a.put(fmt.Sprintf("shots/%d.png", i), "x")
			a.put(fmt.Sprintf(".git/objects/%d", i), "x")
		}
		a.put("z.png", "x")
		a.put("lone.bak", one)
		testkit.Must(t, os.Mkdir(a.path("mods"), 0o755))
		a.hint(".")
		a.write(".progress", one)
		a.leavesOut(".progress", "hidden")
		a.leavesOut(".git/", "hidden")
		a.leavesOut("z.png", "the ignore setting")
		a.leavesOut("lone.bak", "no save beside it")
		a.leavesOut("mods/", "an empty folder")
		var counts []string
		for _, group := range a.status().Ignored {
			counts = append(counts, fmt.Sprintf("%d of %d", len(group.Names), group.Count))
		}
		equal(t, "the names listed", strings.Join(counts, ", "), "1 of 1, 1 of 1, 2 of 2, 20 of 51")
		equal(t, "the reasons within a folder", len(must(a.Status("shots"))(t).Ignored), 1)

		a.remove(".progress")
		a.write("mods/x", one)
		a.write("lone", one)
		equal(t, "the reasons left", len(a.status().Ignored), 2)
	})
}

func TestTheLongestNamesSync(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		for _, length := range []int{251, 252, 255} {
			name := strings.Repeat("x", length)
			a.write(name, one, two)
			b.holds(name, two)
			equal(t, "the companions", len(b.is(name, api.Synced).Companions), 0)
			must(b.Restore(api.RestoreRequest{From: api.Source{Slot: name}}))(t)
			pass(0)
			a.holds(name, one)
		}
		equal(t, "the errors", len(b.events(api.KindError)), 0)
	})
}
