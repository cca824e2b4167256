//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/ui/control"
)

const (
	usageVariable = "SAVESCOPE_TEST_VITALS" // a directory, in which each process keeps a file named by its id
	usageInterval = 500 * time.Millisecond
)

// usageColumns are the columns of such a file, and by how much each may rise and still be flat.
var usageColumns = []struct {
	name         string
	slack, share float64
}{
	{"live heap, kB", 1024, 0.1},
	{"resident memory, kB", 8192, 0.25},
	{"goroutines", 4, 0},
	{"descriptors", 3, 0},
}

// Only a process itself can count its goroutines, so this binary does that beside main.
func init() {
	if dir := os.Getenv(usageVariable); dir != "" {
		go func() { panic(reportUsage(filepath.Join(dir, strconv.Itoa(os.Getpid())))) }()
	}
}

func reportUsage(path string) error {
	out, err := os.Create(path)
	for ; err == nil; time.Sleep(usageInterval) {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		descriptors, listErr := os.ReadDir("/proc/self/fd")
		status, readErr := os.ReadFile("/proc/self/status")
		_, resident, _ := strings.Cut(string(status), "RssAnon:")
		resident, _, _ = strings.Cut(resident, "kB")
		_, err = fmt.Fprintln(out, memory.HeapAlloc>>10, strings.TrimSpace(resident),
			runtime.NumGoroutine(), len(descriptors))
		err = errors.Join(err, listErr, readErr)
	}
	return err
}

// usageByQuarter returns the median of a column in each quarter of a process's life.
func usageByQuarter(t *testing.T, path string, column int) (medians []float64) {
	text, err := os.ReadFile(path)
	must(t, err)
	var samples []float64
	for line := range strings.Lines(string(text)) {
		sample, err := strconv.ParseFloat(strings.Fields(line)[column], 64)
		must(t, err)
		samples = append(samples, sample)
	}
	if len(samples) < 4 {
		t.Fatalf("%s has only %d samples", path, len(samples))
	}
	for q := range 4 {
		quarter := slices.Sorted(slices.Values(samples[q*len(samples)/4 : (q+1)*len(samples)/4]))
		medians = append(medians, quarter[len(quarter)/2])
	}
	return medians
}

func TestProofSoakStaysFlat(t *testing.T) {
	type pass struct {
		length  time.Duration
		budget  string
		filling float64 // kB for the buffers of recent events and versions, which take a minute or two to fill
	}
	p := byProofPass(t, pass{10 * time.Second, "100 KiB", 4096}, pass{20 * time.Minute, "2 MiB", 0})
	const objects, pace = 250, time.Second / 20
	w := newWorld(t)
	for _, dir := range []string{"game", "peer"} {
		_, idErr := w.id(dir)
		_, err := w.output("config", dir, "history_budget", p.budget)
		must(t, errors.Join(idErr, err))
	}
	w.env = append(w.env, usageVariable+"="+w.dir)
	must(t, errors.Join(saveByRename(w.path("game/slot1.sav"), numberedSave(objects, 0)), w.pair("game", "peer")))
	screen := onTerminal(t, w, "peer")
	screen.shows(`slot1\.sav`)

	saves, started := int(p.length/pace), time.Now()
	for step := 1; step <= saves; step++ {
		time.Sleep(time.Until(started.Add(time.Duration(step) * pace)))
		must(t, saveByRename(w.path("game/slot1.sav"), numberedSave(objects, step)))
	}
	t.Logf("%d saves of %d bytes in %v", saves, len(numberedSave(objects, saves)),
		time.Since(started).Round(time.Second))
	must(t, awaitContent(w.path("peer/slot1.sav"), numberedSave(objects, saves)))

	screenID, err := os.ReadFile(screen.log + ".pid")
	must(t, err)
	for _, process := range [][2]string{
		{"sender", strconv.Itoa(w.running["game"].Process.Pid)},
		{"receiver", strconv.Itoa(w.running["peer"].Process.Pid)},
		{"screen", strings.TrimSpace(string(screenID))},
	} {
		for column, vital := range usageColumns {
			medians := usageByQuarter(t, w.path(process[1]), column)
			t.Logf("%-8s %-20s %7.0f", process[0], vital.name, medians)
			most := medians[1]*(1+vital.share) + vital.slack
			if vital.share > 0 {
				most += p.filling
			}
			if medians[3] > most {
				t.Errorf("the %s's %s rose from %.0f in the second quarter to %.0f in the last", process[0], vital.name,
					medians[1], medians[3])
			}
		}
	}
	for _, dir := range []string{"game", "peer"} {
		t.Log(dir, awaitPruned(t, w, dir))
		_, err := w.output("verify", dir)
		must(t, err)
	}
	must(t, saveByRename(w.path("game/last.sav"), `{"hp":1}`))
	screen.shows(`last\.sav`) // it has kept up
	screen.press("q")
	screen.exits(0)
}

// awaitPruned requires that a node has pruned its history to the budget, and describes what is left.
func awaitPruned(t *testing.T, w *world, dir string) string {
	var status api.Status
	must(t, eventually(func() error {
		return w.askNode(dir, func(node *control.Client) (err error) {
			if status, err = control.Status.Call(t.Context(), node, control.StatusRequest{}); err != nil {
				return err
			}
			if h, s := status.History, status.Slots[0]; h.Bytes > h.Budget || h.Versions >= s.Version ||
				s.State != api.Synced {
				return fmt.Errorf("%s is not synced and pruned: %+v, %+v", dir, h, s)
			}
			return nil
		})
	}))
	state, err := w.stateOf(dir)
	must(t, err)
	index, err := os.Stat(filepath.Join(state, "history.db"))
	must(t, err)
	return fmt.Sprintf("recorded %d versions and keeps %d, in a history.db of %d kB", status.Slots[0].Version,
		status.History.Versions, index.Size()>>10)
}
