//go:build linux && (amd64 || arm64)

package e2e

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const repairAdvice = `history\.db (is|was) damaged; run "savescope verify \S+ --repair"`

// damagedWorld has a stopped node on folder a, with a small and a large slot whose second versions are labelled.
type damagedWorld struct {
	*world
	t     *testing.T
	index string
	blobs []string
}

func newDamagedWorld(t *testing.T) damagedWorld {
	w := damagedWorld{world: newWorld(t), t: t}
	must(t, os.Mkdir(w.path("a"), 0o777))
	w.prints(``, "id", "a")
	for step := 1; step <= 3; step++ {
		must(t, errors.Join(save(w.path("a/small.sav"), small(step)), save(w.path("a/large.sav"), bulkySave(step))))
		w.prints(``, "status", "a")
	}
	w.prints(``, "label", "a/small.sav@2", "before the boss")
	w.prints(``, "label", "a/large.sav@2", "the whole map")
	state, err := w.stateOf("a")
	must(t, err)
	w.index = filepath.Join(state, "history.db")
	if w.blobs = fingerprint(t, filepath.Join(state, "blobs"))[1:]; len(w.blobs) == 0 {
		t.Fatal("no version is in a file")
	}
	return w
}

// ends requires an exit code, and a match in all that the command prints.
func (w damagedWorld) ends(code int, pattern string, args ...string) string {
	w.t.Helper()
	cmd := w.command(args...)
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	err := cmd.Run()
	if cmd.ProcessState.ExitCode() != code {
		w.t.Fatalf("%q: %v: %s", args, err, &out)
	}
	must(w.t, matches(out.String(), pattern))
	return out.String()
}

func (w damagedWorld) prints(pattern string, args ...string) string {
	w.t.Helper()
	return w.ends(0, pattern, args...)
}

// isRepaired requires the labelled versions, every file, and no more talk of damage.
func (w damagedWorld) isRepaired() {
	w.t.Helper()
	w.prints(`@2 .*before the boss`, "history", "a/small.sav")
	w.prints(`@2 .*the whole map`, "history", "a/large.sav")
	for name, want := range map[string]string{"small.sav": small(2), "large.sav": bulkySave(2)} {
		w.prints(``, "export", "a/"+name+"@2", "-o", name)
		must(w.t, w.holdsOneOf(name, want))
	}
	now := fingerprint(w.t, filepath.Join(filepath.Dir(w.index), "blobs"))
	for _, blob := range w.blobs {
		if !slices.Contains(now, blob) {
			w.t.Errorf("this file was deleted or changed: %s", blob)
		}
	}
	w.prints(`(?s)\Athere is nothing to repair.*history is sound`, "verify", "a", "--repair")
	if status := w.prints(``, "status", "a"); strings.Contains(status, "damaged") {
		w.t.Errorf("status still says:\n%s", status)
	}
}

func TestAnIndexWithAZeroedPageIsMovedAwayAndPutBack(t *testing.T) {
	t.Parallel()
	w := newDamagedWorld(t)
	index, err := os.ReadFile(w.index)
	must(t, err)
	clear(index[:os.Getpagesize()])
	must(t, errors.Join(os.Remove(w.index), w.serve("a"), awaitMatch(w.path("a.log"), repairAdvice), w.stop("a")))
	must(t, os.WriteFile(w.index, index, 0o600))

	report := w.prints(`recovered \d+ versions, 2 with a label`, "verify", "a", "--repair")
	kept, err := os.ReadFile(captured(`kept as (.*)`, report)[0])
	must(t, err)
	if !bytes.Equal(kept, index) {
		t.Error("the damaged index is not kept as it was")
	}
	w.isRepaired()
	w.prints(``, "restore", "a/small.sav@1", "--yes")
	must(t, w.holdsOneOf("a/small.sav", small(1)))
}

func TestEveryCommandReportsAnIndexThatWasCut(t *testing.T) {
	t.Parallel()
	for name, size := range map[string]int64{"0 bytes": 0, "40 kB": 40_000} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newDamagedWorld(t)
			for step := range 40 { // so that the index is longer than the cut
				must(t, save(w.path("a/more/"+strings.Repeat("n", 100+step)+".sav"), small(step)))
			}
			w.prints(``, "status", "a")
			must(t, os.Truncate(w.index, size))
			for _, line := range []string{
				"status a", "history a/small.sav", "restore a/small.sav@2 --dry-run", "events a",
				"run a -- touch played",
			} {
				w.prints(repairAdvice, strings.Fields(line)...)
			}
			w.ends(exitFailed, repairAdvice, "verify", "a")
			_, err := os.Stat(w.path("played"))
			must(t, errors.Join(err, w.awaitStatus("a", "problem", ".*--repair.*")))

			report, err := w.output("verify", "a", "--repair", "--json")
			must(t, errors.Join(err, fieldMatches(report, "ok", "true"), fieldMatches(report, "repair.labelled", "2")))
			must(t, fieldMatches(report, "repair.kept.0", `".*history\.db\.damaged-.*"`))
			w.isRepaired()
		})
	}
}

func TestARunningNodeOutlivesDamageAndIsRepaired(t *testing.T) {
	t.Parallel()
	w := newDamagedWorld(t)
	must(t, errors.Join(os.Mkdir(w.path("b"), 0o777), w.pair("b", "a"), awaitContent(w.path("b/small.sav"), small(3))))
	must(t, errors.Join(os.Truncate(w.index, 0), save(w.path("a/new.sav"), small(4))))
	must(t, errors.Join(awaitContent(w.path("b/new.sav"), small(4)), awaitMatch(w.path("a.log"), repairAdvice)))
	screen := onTerminal(t, w.world, "a")
	screen.shows("--repair")

	w.prints(`kept as`, "verify", "a", "--repair")
	w.isRepaired()
	must(t, errors.Join(save(w.path("a/new.sav"), small(5)), awaitContent(w.path("b/new.sav"), small(5))))
	must(t, errors.Join(awaitMatch(w.path("a.log"), `new\.sav +@2 recorded`), w.stop("a")))
}

func TestAFrozenStateThatLostItsIndexIsRepaired(t *testing.T) {
	t.Parallel()
	w := damagedWorld{world: frozenWorld(t), t: t}
	state, err := w.stateOf("saves")
	must(t, err)
	index := filepath.Join(state, "history.db")
	must(t, os.Rename(index, w.path("away")))
	w.prints(repairAdvice, "status", "saves")
	w.prints(`a7e4ba`, "history", "saves/maps/world.dat")

	must(t, os.Rename(w.path("away"), index+".old"))
	w.prints(`merged .*history\.db\.old`, "verify", "saves", "--repair")
	w.prints(`@2 .*deck +“before the boss”`, "history", "saves/slot1.sav")
	w.prints(`\A[^\n]*\n@1 [^(\n]*a7e4ba[^(\n]*\n\z`, "history", "saves/maps/world.dat")
}

func TestALabelOfTheFirstReleaseOutlivesItsIndex(t *testing.T) {
	t.Parallel()
	w := damagedWorld{world: frozenWorld(t), t: t}
	state, err := w.stateOf("saves")
	w.prints(`9 versions`, "status", "saves")
	must(t, errors.Join(err, os.Truncate(filepath.Join(state, "history.db"), 0)))
	w.prints(`@2 .*19115f +deck +“before the boss”`, "history", "saves/slot1.sav")
}
