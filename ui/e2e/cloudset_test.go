//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"savescope/engine/cloud"
	"savescope/engine/envelope"
)

// These are parts of TestCloud.

// uploadedFiles is a save of a set, as the content of each file.
type uploadedFiles map[string]string

// writeTo makes a directory hold the save and nothing else.
func (files uploadedFiles) writeTo(t *testing.T, dir string) {
	t.Helper()
	for name := range filesFetchedTo(t, dir) {
		if files[name] == "" {
			must(t, os.Remove(dir+"/"+name))
		}
	}
	for name, content := range files {
		must(t, save(dir+"/"+name, content))
	}
}

func (files uploadedFiles) areIn(t *testing.T, dir string) {
	t.Helper()
	if got := filesFetchedTo(t, dir); !maps.Equal(got, files) {
		t.Fatalf("%s has %v, want %v", dir, got, files)
	}
}

// filesFetchedTo leaves out the backups.
func filesFetchedTo(t *testing.T, dir string) uploadedFiles {
	t.Helper()
	files := uploadedFiles{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() || strings.HasSuffix(name, ".bak") {
			return err
		}
		data, err := os.ReadFile(dir + "/" + name)
		files[name] = string(data)
		return err
	})
	if !errors.Is(err, fs.ErrNotExist) {
		must(t, err)
	}
	return files
}

func awaitLists(t *testing.T, w *world, dir string, count int) (lists []cloud.Object) {
	t.Helper()
	must(t, eventually(func() error {
		if lists = uploadsOf(t, w, dir).Sets; len(lists) != count {
			return fmt.Errorf("the lists are %+v", lists)
		}
		return nil
	}))
	return lists
}

func cloudSays(t *testing.T, w *world, pattern string, args ...string) {
	t.Helper()
	out, err := w.output(append([]string{"cloud"}, args...)...)
	must(t, errors.Join(err, matches(out, pattern)))
}

func readsASetBackWhole(t *testing.T, s *s3Server) {
	w, fresh := newWorld(t), newWorld(t)
	var refusesLists atomic.Bool
	configureCloud(t, w, "a", s.through(t, func(w http.ResponseWriter, r *http.Request) bool {
		if refusesLists.Load() && r.Method == http.MethodPut && strings.Contains(r.URL.Path, "%sets/") {
			w.WriteHeader(http.StatusServiceUnavailable)
			return false
		}
		return true
	}), "sets")
	first := uploadedFiles{"level": `{"turn":1}`, "region/0": `{"r":0}`, "region/old": `{"r":1}`}
	second := uploadedFiles{"level": `{"turn":2}`, "region/0": `{"r":0}`, "region/new": `{"r":2}`}
	third := uploadedFiles{"level": `{"turn":3}`, "region/0": `{"r":3}`, "region/new": `{"r":2}`, "more": `{}`}
	first.writeTo(t, w.path("a/w1"))
	must(t, errors.Join(save(w.path("a/options"), `{"lone":1}`), w.serve("a")))
	awaitLists(t, w, "a", 1)
	second.writeTo(t, w.path("a/w1"))
	lists := awaitLists(t, w, "a", 2)
	refusesLists.Store(true)
	third.writeTo(t, w.path("a/w1"))
	must(t, w.awaitStatus("a/w1/region/0", "slots.0.upload.version", "2"))
	must(t, errors.Join(w.awaitStatus("a", "cloud.error", `".+"`), w.kill("a")))

	configureCloud(t, fresh, "b", s.endpoint, "sets")
	cloudSays(t, fresh, `(?m)^options .*\n\nSET .*\nw1 .*\nw1 `, "list", "b")
	cloudSays(t, fresh, `w1 would be restored .* 3 files\n +add +w1/level`, "get", "b/w1", "--dry-run")
	uploadedFiles{}.areIn(t, fresh.path("b"))
	cloudSays(t, fresh, `restored w1 from w1@`, "get", "b", "--yes")
	second.areIn(t, fresh.path("b/w1"))
	must(t, awaitContent(fresh.path("b/options"), `{"lone":1}`))
	cloudSays(t, fresh, `w1 already holds`, "get", "b/w1/level", "--yes")

	cloudSays(t, fresh, "", "get", "b/w1@"+lists[0].SHA256.Short(), "-o", "copy")
	first.areIn(t, fresh.path("copy"))
	cloudSays(t, fresh, "", "get", "b/w1@-1", "-o", "earlier")
	first.areIn(t, fresh.path("earlier"))
	failsWith(t, fresh, "is there already", "cloud", "get", "b/w1", "-o", "copy")
	must(t, fresh.serve("b"))
	cloudSays(t, fresh, "restored w1", "get", "b/w1/level@"+envelope.Sum([]byte(first["level"])).Short(), "--yes")
	first.areIn(t, fresh.path("b/w1"))
	awaitLists(t, fresh, "b", 4)
	must(t, fresh.stop("b"))
	unlisted := "b/w1/level@" + envelope.Sum([]byte(third["level"])).Short()
	failsWith(t, fresh, "no whole save", "cloud", "get", unlisted, "--yes")
	cloudSays(t, fresh, "restored w1/level", "get", unlisted, "--only", "--yes")
	first["level"] = third["level"]
	first.areIn(t, fresh.path("b/w1"))

	refusesLists.Store(false)
	runOnce(t, w, "a")
	cloudSays(t, fresh, "", "get", "b/w1", "--node", lists[0].NodeID, "-o", "latest")
	third.areIn(t, fresh.path("latest"))
}

func passesOverASaveThatLacksAFile(t *testing.T, s *s3Server) {
	w := newWorld(t)
	configureCloud(t, w, "a", s.endpoint, "lacking")
	first := uploadedFiles{}
	for i := range 100 { // enough for a list in parts
		first[fmt.Sprint("region", i)] = `{"turn":1}`
	}
	second := maps.Clone(first)
	second["region1"], second["region2"] = `{"turn":2}`, `{"turn":2}`
	first.writeTo(t, w.path("a/w1"))
	must(t, w.serve("a"))
	awaitLists(t, w, "a", 1)
	second.writeTo(t, w.path("a/w1"))
	awaitLists(t, w, "a", 2)
	must(t, w.stop("a"))

	s.expire(t, uploadsOf(t, w, "a/w1/region2").Objects[1:]...)
	cloudSays(t, w, "", "get", "a/w1", "-o", "before")
	first.areIn(t, w.path("before"))

	all := uploadsOf(t, w, "a")
	s.expire(t, append(all.Objects[:10], all.Sets...)...)
	failsWith(t, w, "no whole save", "cloud", "get", "a", "--yes")
	runOnce(t, w, "a")
	cloudSays(t, w, "", "get", "a/w1", "-o", "after")
	second.areIn(t, w.path("after"))
}
