package e2e

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestRestoreAtTakesAFolderToOneMomentAndBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	must(t, os.Mkdir(w.path("s"), 0o755))
	_, err := w.output("config", "s", "independent", "*")
	must(t, err)
	play := func(content string, slots ...string) {
		for _, slot := range slots {
			must(t, save(w.path("s/"+slot), content))
		}
		_, err := w.output("snapshot", "s")
		must(t, err)
	}
	holds := func(content string, slots ...string) {
		for _, slot := range slots {
			must(t, awaitContent(w.path("s/"+slot), content))
		}
	}
	const early, late = `{"hp":1}`, `{"hp":22}`
	must(t, w.serve("s"))
	play(early, "a.sav", "deep/b.sav", "still.sav")
	moment := time.Now().Format(time.RFC3339Nano)
	// A file's time comes from a coarser clock, which must pass the moment too.
	must(t, eventually(func() error { return writtenAfter(w.path("clock"), moment) }))
	play(late, "a.sav", "deep/b.sav", "new.sav")

	preview, err := w.output("restore", "s", "--at", moment, "--dry-run")
	must(t, err)
	must(t, matches(preview, `(?s)a.sav would be restored from a.sav@1.*hp +22 → 1.*`+
		`still.sav is as it was.*new.sav had no good version`))
	holds(late, "a.sav", "deep/b.sav")

	said, err := w.command("restore", "s", "--at", moment).CombinedOutput()
	must(t, err)
	holds(early, "a.sav", "deep/b.sav", "still.sav")
	holds(late, "new.sav")

	undo := regexp.MustCompile(`"savescope (.*)" undoes it`).FindSubmatch(said)
	if undo == nil {
		t.Fatalf("no undo is offered:\n%s", said)
	}
	_, err = w.output(strings.Fields(strings.ReplaceAll(string(undo[1]), "'", ""))...)
	must(t, err)
	holds(late, "a.sav", "deep/b.sav", "new.sav")
}

func writtenAfter(path, moment string) error {
	after, err := time.Parse(time.RFC3339Nano, moment)
	if err = errors.Join(err, save(path, "tick")); err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err == nil && !info.ModTime().After(after) {
		err = errors.New("the file system's clock stands still")
	}
	return err
}
