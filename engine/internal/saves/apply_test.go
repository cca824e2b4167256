package saves

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/internal/settings"
	"savescope/engine/internal/testkit"
	"savescope/engine/play"
	"savescope/engine/slot"
)

const (
	name = "slot1.sav"
	one  = `{"level":1}`
	two  = `{"level":2}`
)

// fixture is Saves over a real folder and a real history, with no other part of a node.
type fixture struct {
	*Saves
	t       *testing.T
	dir     string
	index   *Index
	history *failingHistory
}

// failingHistory fails every commit while it has an error, or else those that fails picks.
type failingHistory struct {
	History
	err   error
	fails func(history.Change) bool
}

func (h *failingHistory) Commit(c ...history.Change) error {
	if h.err != nil {
		return h.err
	}
	if h.fails != nil && slices.ContainsFunc(c, h.fails) {
		return errors.New("one commit fails")
	}
	return h.History.Commit(c...)
}

// noNeighbours is a folder that has only slots.
type noNeighbours struct{}

func (noNeighbours) Companions(string) []slot.Entry { return nil }
func (noNeighbours) IsLog(string) bool              { return false }
func (noNeighbours) WhyLeftOut(string) string       { return "" }

func newFixture(t *testing.T) *fixture {
	f, state := &fixture{t: t, dir: t.TempDir()}, t.TempDir()
	store, err := history.Open(state, 0)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, store.Close()) })
	folder, err := slot.Open(f.dir)
	testkit.Must(t, err)
	inForce, err := settings.New(config.Default(), settings.Identity{ID: "a"})
	testkit.Must(t, err)
	source := func() *settings.Settings { return inForce }
	f.index, err = LoadIndex(source, store.Records)
	testkit.Must(t, err)
	f.history = &failingHistory{History: HistoryOf(store)}
	f.Saves = New(f.index, Options{
		Settings: source, Folder: func() (Folder, int) { return folder, 1 }, History: f.history,
		Neighbours: noNeighbours{}, Plays: &play.Tracker{State: state}, Clock: envelope.SystemClock{},
		Warn: func(_ string, err error) { testkit.Must(t, err) },
	})
	return f
}

func (f *fixture) put(content string) {
	f.t.Helper()
	testkit.Must(f.t, os.WriteFile(filepath.Join(f.dir, name), []byte(content), 0o600))
}

func (f *fixture) apply(in Input) Result { return f.Apply(name, in, func(Result) {}) }

func TestASaveComesBackAsAResultWithItsBytes(t *testing.T) {
	f := newFixture(t)
	f.put(one)
	result := f.apply(Refresh{})
	testkit.Must(t, result.Err)
	equal(t, "the number of offers", len(result.Offers), 1)
	equal(t, "the offered bytes", string(result.Offers[0].Data), one)
	equal(t, "the version that was added", result.Commits[0].Entries[0].Number, 1)
	equal(t, "the event", result.Events[0].Kind, api.KindVersion)
	equal(t, "the Reconciler's head", f.Reconciler().State(name).Head.Hash, envelope.Sum([]byte(one)))

	again := f.apply(Refresh{})
	equal(t, "a change with no new save", again.Changed, false)
	equal(t, "the offers and events with no new save", len(again.Offers)+len(again.Events), 0)
}

func TestAResultIsHandedOnWhileItsSlotIsLocked(t *testing.T) {
	f := newFixture(t)
	f.put(one)
	for _, in := range []Input{Refresh{}, Write{Data: []byte(two), Replaces: envelope.Sum([]byte(one))}, Annotate{}} {
		calls := 0
		result := f.Apply(name, in, func(Result) {
			calls++
			equal(t, "the slot's being free", f.index.slots[name].work.TryLock(), false)
		})
		testkit.Must(t, result.Err)
		equal(t, "the number of Results", calls, 1)
	}
}

func TestAViewNeverChanges(t *testing.T) {
	f := newFixture(t)
	f.put(one)
	view := f.apply(Refresh{}).View
	before := fmt.Sprintf("%+v", *view)
	f.put(two)
	equal(t, "the new version", f.apply(Refresh{}).View.Record.Disk.Number, 2)
	f.index.Hints().SetGoneAtStart(name, true)
	equal(t, "the old View", fmt.Sprintf("%+v", *view), before)
}

func TestEveryInputRecordsTheGamesSaveFirst(t *testing.T) {
	f := newFixture(t)
	f.put(one)
	f.apply(Refresh{})
	f.put(two)
	var offered []string
	result := f.Apply(name, Restore{From: api.Source{Slot: name, Version: "1"}}, func(r Result) {
		for _, step := range r.Offers {
			offered = append(offered, string(step.Data))
			equal(t, "the head when it is offered", f.Reconciler().State(name).Head.Hash, step.Version.Hash)
		}
	})
	testkit.Must(t, result.Err)
	equal(t, "what was offered", strings.Join(offered, " "), two+" "+one)
	equal(t, "the restored version", result.Restored.Version, 3)
}

func TestNothingIsOfferedOrWrittenThatHistoryDidNotTake(t *testing.T) {
	f := newFixture(t)
	f.put(one)
	f.apply(Refresh{})
	f.history.err = errors.New("the disk is full")

	edit := f.apply(Write{Data: []byte(two), Replaces: envelope.Sum([]byte(one))})
	equal(t, "the edit's failing", errors.Is(edit.Err, f.history.err), true)
	equal(t, "the file", string(testkit.Read(t, filepath.Join(f.dir, name))), one)

	f.put(two)
	save := f.apply(Refresh{})
	equal(t, "the problem", save.View.ReadProblem, "the disk is full")
	equal(t, "the number of offers", len(edit.Offers)+len(save.Offers), 0)
	equal(t, "the Reconciler's head", f.Reconciler().State(name).Head.Hash, envelope.Sum([]byte(one)))
}

func TestAnUnfinishedFileAsksForARecheck(t *testing.T) {
	f := newFixture(t)
	f.put(`{"level":`)
	result := f.apply(UnlessWriting{Settle{}})
	equal(t, "the error", result.Err, ErrPutOff)
	if len(result.Rechecks) != 1 || result.Rechecks[0].After <= 0 {
		t.Fatalf("the rechecks are %+v, want one for later", result.Rechecks)
	}
	f.put(one)
	equal(t, "the recheck of a finished file", f.apply(Refresh{}).Rechecks[0], Recheck{Slot: name, Cancel: true})
}

func TestAWriteThatIsNotRecordedYetNeverPassesForTheGamesSave(t *testing.T) {
	f := newFixture(t)
	f.put(one)
	f.apply(Refresh{})
	f.history.fails = func(c history.Change) bool { return len(c.Entries) > 0 && c.Entries[0].Written }
	f.apply(Write{Data: []byte(two), Replaces: envelope.Sum([]byte(one))})
	equal(t, "the file", string(testkit.Read(t, filepath.Join(f.dir, name))), two)
	f.apply(DirectSend{Data: []byte(one)}) // Its own commit would succeed.

	f.history.fails = nil
	entries := f.apply(Refresh{}).Commits[0].Entries
	equal(t, "the version", entries[0].Version.Hash, envelope.Sum([]byte(two)))
	equal(t, "its being the node's write", entries[0].Written, true)
}
