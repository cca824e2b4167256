package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

// Each directory in $SAVESCOPE_CORPUS/pairs holds two real saves of one game, old.EXT and new.EXT.
func TestCorpusPairsSyncBothWays(t *testing.T) {
	t.Parallel()
	corpus := os.Getenv("SAVESCOPE_CORPUS")
	if corpus == "" {
		t.Skip("SAVESCOPE_CORPUS does not name a directory of real saves")
	}
	pairs, err := filepath.Glob(filepath.Join(corpus, "pairs", "*", "old.*"))
	must(t, err)
	if len(pairs) == 0 {
		t.Fatalf("%s has no pairs", corpus)
	}
	w := newWorld(t)
	must(t, w.pair("a", "b"))
	for _, way := range []struct{ from, to string }{{"a", "b"}, {"b", "a"}} {
		for _, age := range []string{"old", "new"} {
			sent := map[string]string{}
			for _, old := range pairs {
				dir, ext := filepath.Dir(old), filepath.Ext(old)
				data, err := os.ReadFile(filepath.Join(dir, age+ext))
				must(t, err)
				slot := filepath.Join("from-"+way.from, filepath.Base(dir)+ext)
				sent[slot] = string(data)
				must(t, save(w.path(filepath.Join(way.from, slot)), sent[slot]))
			}
			for slot, data := range sent {
				must(t, awaitContent(w.path(filepath.Join(way.to, slot)), data))
				must(t, awaitContent(w.path(filepath.Join(way.from, slot)), data))
			}
		}
	}
}
