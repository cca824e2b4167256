package e2e

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
)

func TestEditsAtOnceAllReachTheFile(t *testing.T) {
	t.Parallel()
	const edits = 8
	content := func(value int) string {
		var fields []string
		for i := range edits {
			fields = append(fields, fmt.Sprintf(`"f%d":%d`, i, value))
		}
		return "{" + strings.Join(fields, ",") + "}"
	}
	for name, watch := range map[string]func(*world) error{
		"unwatched": func(*world) error { return nil },
		"stopped":   func(w *world) error { _, err := w.id("s"); return err },
		"running":   func(w *world) error { return w.serve("s") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			must(t, save(w.path("s/slot.sav"), content(0)))
			must(t, watch(w))
			var commands sync.WaitGroup
			var failures [edits]error
			for i := range edits {
				commands.Go(func() { _, failures[i] = w.output("set", "s/slot.sav", fmt.Sprint("f", i), "1") })
			}
			commands.Wait()
			must(t, errors.Join(failures[:]...))
			must(t, awaitContent(w.path("s/slot.sav"), content(1)))
			left, err := os.ReadDir(w.path("s"))
			must(t, err)
			if len(left) != 2 {
				t.Errorf("the folder has %v, want the save and its .bak", left)
			}
		})
	}
}

func TestExportsAtOnceEachReplaceTheFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var commands sync.WaitGroup
	var failures [8]error
	for i := range failures {
		name := fmt.Sprint(i, ".sav")
		must(t, save(w.path(name), fmt.Sprintf(`{"n":%d}`, i)))
		commands.Go(func() { _, failures[i] = w.output("export", name, "-o", "out.sav") })
	}
	commands.Wait()
	must(t, errors.Join(failures[:]...))
}
