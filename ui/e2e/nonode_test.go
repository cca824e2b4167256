//go:build unix

package e2e

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestTheScreenShowsAFileOrABundleAndMakesNoState(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "SAVESCOPE_HOME="+w.path("unused"))
	must(t, save(w.path("loose/one.sav"), `{"treasure":7}`))
	frozen, err := filepath.Abs("../../engine/bundle/testdata/format1.zip")
	must(t, err)
	for path, patterns := range map[string][]string{
		"loose/one.sav":         {`as it was at`, `treasure`},
		frozen:                  {`read-only; made`, `enc\.sav`, `w1`},
		frozen + "/slot1.sav@3": {`as it was at`, `slot1\.sav@3`, `-50`},
	} {
		c := onTerminal(t, w, path)
		for _, pattern := range patterns {
			c.shows(pattern)
		}
		if path == "loose/one.sav" {
			c.press("]]]") // That is from Tree to Sync.
			c.shows(`with no node, so nothing syncs`)
		}
		c.press("q")
		c.exits(0)
	}
	if _, err := os.Stat(w.path("unused")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the state directory gives %v", err)
	}
}

func TestAReadOnlyScreenShowsStoredHistoryAndLetsANodeStart(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	must(t, save(w.path("a/old.sav"), `{"treasure":7}`))
	_, err := w.output("snapshot", "a")
	must(t, err)
	c := onTerminal(t, w, "a", "--read-only")
	c.shows(`stored history; no node is running`)
	c.shows(`old\.sav@1`)
	must(t, w.serve("a"))
	must(t, save(w.path("a/new.sav"), `{"treasure":8}`))
	c.shows(`no peers`)
	c.shows(`new\.sav`)
	c.press("q")
	c.exits(0)
}

func followBundles(t *testing.T, r *reader) {
	const section = "Bundles"
	desk := machine(t)
	playTwelve(t, desk, ownSlot)
	r.run(section, desk, `\A`)
	r.run(section, desk, `(?s)@1 .*@12 `)
	r.run(section, desk, `turn +1 → 2`)
	r.onScreen(section, desk, `read-only; made`).quit()
}
