//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/ui/control"
)

func TestProofLevelDBOpensOnThePeer(t *testing.T) {
	arrivals := byProofPass(t, 1, 12)
	t.Parallel()
	var running sync.WaitGroup
	for name, dir := range map[string]string{"in a subfolder": "world/db", "as the folder": "."} {
		running.Go(func() { // They mostly wait.
			t.Run(name, func(t *testing.T) {
				s := syncedLevelDB{players{newWorld(t), t}, findLevelDB(t), dir}
				t.Cleanup(s.showLogsOnFailure)
				must(t, errors.Join(os.MkdirAll(s.in("a"), 0o777), s.pair("a", "b")))
				s.isPlayedAndClosed(arrivals)
				s.isPlayedAndKilled(arrivals)
				s.isHeldOpenOnThePeer()
				s.isRestored(s.opensAtEveryVersion())
				must(t, errors.Join(s.checkUndamaged("a"), s.checkUndamaged("b")))
			})
		})
	}
	running.Wait()
}

// syncedLevelDB is a database that a game writes in folder a.
type syncedLevelDB struct {
	players
	game levelDB
	dir  string // within a node's folder
}

func (s syncedLevelDB) in(node string) string { return s.path(path.Join(node, s.dir)) }

func (s syncedLevelDB) setName() string { return path.Join(s.dir, "CURRENT") + api.SetSuffix }

func (s syncedLevelDB) showLogsOnFailure() {
	for _, node := range []string{"a", "b"} {
		if s.t.Failed() {
			log, err := os.ReadFile(s.path(node + ".log"))
			s.t.Logf("%s.log:\n%s%v", node, log, err)
		}
	}
}

// isPlayedAndClosed requires that saves arrive while the game never pauses, and that removed files go.
func (s syncedLevelDB) isPlayedAndClosed(arrivals int) {
	game := s.game.open("play", s.in("a"))
	s.awaitArrivals(arrivals)
	last := game.stopsPlaying()
	s.bothOpenAt(last)
	removes := func(v api.Version) bool {
		return slices.ContainsFunc(v.Files, func(f api.SetFile) bool { return f.Op == api.FileRemoved })
	}
	if versions, err := s.versions(); err != nil || !slices.ContainsFunc(versions, removes) {
		s.t.Fatalf("no save has removed a file (%v)", err)
	}
}

// isPlayedAndKilled requires that the peer gets all that the game had written.
func (s syncedLevelDB) isPlayedAndKilled(arrivals int) {
	game := s.game.open("play", s.in("a"))
	s.awaitArrivals(arrivals)
	game.dies()
	last := s.loadFiles(s.awaitSame())
	if last <= game.loaded {
		s.t.Fatalf("the game began at step %d, and left step %d", game.loaded, last)
	}
}

// isHeldOpenOnThePeer requires that a save waits until the peer's game has closed the database.
func (s syncedLevelDB) isHeldOpenOnThePeer() {
	holder := s.game.open("hold", s.in("b"))
	held := s.awaitSame() // Opening it has made a save.
	refusals := s.busyAnswers()
	game := s.game.open("play", s.in("a"))
	must(s.t, eventually(func() error {
		if s.busyAnswers() == refusals {
			return errors.New("b does not say that it is busy")
		}
		return nil
	}))
	last := game.stopsPlaying()
	if now, err := s.files("b"); err != nil || !maps.Equal(now, held) {
		s.t.Fatalf("a database that was open has changed (%v)", err)
	}
	holder.quits()
	s.bothOpenAt(last)
}

// opensAtEveryVersion returns the step of each save that the peer has had.
func (s syncedLevelDB) opensAtEveryVersion() map[int]int {
	versions, err := s.versions()
	must(s.t, err)
	steps, last := map[int]int{}, 0
	for _, v := range versions {
		step := s.loadFiles(s.filesAt(v.Version))
		if step < last || !v.InSlot {
			s.t.Fatalf("@%d is step %d, after step %d: %+v", v.Version, step, last, v)
		}
		steps[v.Version], last = step, step
	}
	s.t.Logf("%d saves reached the peer, and each opens: %v", len(steps), steps)
	return steps
}

// isRestored puts back a save that was taken in the middle of play, on the peer.
func (s syncedLevelDB) isRestored(steps map[int]int) {
	version := slices.Sorted(maps.Keys(steps))[1]
	_, err := s.output("restore", fmt.Sprintf("b/%s@%d", s.setName(), version), "--yes")
	must(s.t, err)
	s.bothOpenAt(steps[version])
}

func (s syncedLevelDB) versions() (versions []api.Version, err error) {
	err = s.askNode("b", func(node *control.Client) error {
		h, err := control.History.Call(s.t.Context(), node, control.HistoryRequest{Slot: s.setName()})
		versions = h.Versions
		return err
	})
	return versions, err
}

// awaitArrivals waits for so many more saves on the peer.
func (s syncedLevelDB) awaitArrivals(count int) {
	seen := -1
	for range count + 1 { // The first round only counts them, unless there are none.
		must(s.t, eventually(func() error {
			versions, err := s.versions()
			if err == nil && len(versions) <= seen {
				err = errors.New("no save arrives while the game is writing")
			} else if err == nil {
				seen = len(versions)
			}
			return err
		}))
	}
}

func (s syncedLevelDB) busyAnswers() (count int) {
	must(s.t, s.askNode("a", func(node *control.Client) error {
		batch, err := control.Events.Call(s.t.Context(), node, api.EventQuery{})
		for _, e := range batch.Events {
			if e.Wire != nil && e.Direction == api.In && e.Reason == string(envelope.ReasonBusy) {
				count++
			}
		}
		return err
	}))
	return count
}

// files returns all that is in a node's database folder, but for LevelDB's notes for people.
func (s syncedLevelDB) files(node string) (map[string]string, error) {
	names, err := filesUnder(s.in(node))
	files := map[string]string{}
	for _, name := range names {
		if name != "LOG" && name != "LOG.old" {
			data, readErr := os.ReadFile(filepath.Join(s.in(node), name))
			files[name], err = string(data), errors.Join(err, readErr)
		}
	}
	return files, err
}

// filesAt returns one of the saves in the peer's history.
func (s syncedLevelDB) filesAt(version int) map[string]string {
	files, ctx := map[string]string{}, s.t.Context()
	must(s.t, s.askNode("b", func(node *control.Client) error {
		set, err := control.SetVersion.Call(ctx, node, api.Source{Slot: s.setName(), Version: strconv.Itoa(version)})
		for _, f := range set.Files {
			data, readErr := control.Content.Call(ctx, node, api.Source{Slot: f.Name, Version: strconv.Itoa(f.Version)})
			files[path.Base(f.Name)], err = string(data), errors.Join(err, readErr)
		}
		return err
	}))
	return files
}

func (s syncedLevelDB) loadFiles(files map[string]string) int {
	s.t.Helper()
	dir := s.t.TempDir()
	for name, content := range files {
		must(s.t, save(filepath.Join(dir, name), content))
	}
	return s.game.load(dir)
}

// awaitSame returns the peer's files, once both folders have those and no others.
func (s syncedLevelDB) awaitSame() (theirs map[string]string) {
	s.t.Helper()
	must(s.t, eventually(func() error {
		ours, err := s.files("a")
		if err != nil {
			return err
		}
		theirs, err = s.files("b")
		if err == nil && !maps.Equal(ours, theirs) {
			err = fmt.Errorf("the folders differ: %q and %q", slices.Sorted(maps.Keys(ours)),
				slices.Sorted(maps.Keys(theirs)))
		}
		return errors.Join(err, s.checkIdle("a", api.Synced), s.checkIdle("b", api.Synced))
	}))
	return theirs
}

func (s syncedLevelDB) bothOpenAt(want int) {
	s.t.Helper()
	if step := s.loadFiles(s.awaitSame()); step != want {
		s.t.Fatalf("the database is at step %d; want step %d", step, want)
	}
}
