package registry

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"savescope/engine/history"
)

// emptyDelay is how long an empty directory must be in the place of a renamed folder before a running node uses it.
// Until then it may be about to get another game's saves.
const emptyDelay = 5 * time.Second

// Tracker tells an open node where its folder is. It is safe for concurrent use.
type Tracker struct {
	state      string
	emptySince time.Time // used only by Accept, which the node calls from one goroutine at a time

	mu      sync.Mutex
	folder  string
	restart context.CancelFunc // ends the current call of Follow's function
}

// Track returns the Tracker of the node at a place.
func Track(place Place) *Tracker { return &Tracker{state: place.State, folder: place.Folder} }

// Folder returns the folder's path.
func (t *Tracker) Folder() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.folder
}

// Refresh reads a move that another process has recorded, and reports whether there was one.
func (t *Tracker) Refresh() (moved bool, err error) {
	e, err := readEntry(t.state)
	if err != nil || e.Folder == "" {
		return false, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.folder == e.Folder {
		return false, nil
	}
	t.folder = e.Folder
	if t.restart != nil {
		t.restart()
	}
	return true, nil
}

// Follow calls watch with the folder's path, and again after each move, until ctx is done.
// Each call must return when its own context is done.
func (t *Tracker) Follow(ctx context.Context, watch func(ctx context.Context, folder string)) {
	for ctx.Err() == nil {
		current, cancel := context.WithCancel(ctx)
		t.mu.Lock()
		folder := t.folder
		t.restart = cancel
		t.mu.Unlock()
		watch(current, folder)
		<-current.Done()
		cancel()
	}
}

// Accept decides whether the running node may use the directory that is at its path now, and records it if so.
// If the path has become a link, the node moves to where that leads.
func (t *Tracker) Accept(store *history.Store) error {
	e, err := readEntry(t.state)
	if err != nil || e.Folder == "" { // a state that is in no registry takes whatever is at its path
		return err
	}
	folder, err := filepath.EvalSymlinks(e.Folder)
	if err != nil {
		return err
	}
	r := Registry{Dir: filepath.Dir(t.state), Check: func(Place) error { return nil }}
	_, err = r.locked(func(m *matcher) (Result, error) {
		self := m.named(e.name())
		if self == nil {
			return Result{}, errors.New("its state directory was removed; start the node again")
		}
		var all []Save
		err := store.Records(func(name string, r history.Record) { all = append(all, saveOf(r.File(name), r.Disk)) })
		if err != nil {
			return Result{}, err
		}
		m.samples[self] = sampleOf(all)
		dec := m.decide(folder)
		if t.hasStayedEmpty(dec.movedAway == self && !hasEntries(folder)) {
			dec = decision{folder: folder, owner: self, replaced: true}
		}
		switch {
		case dec.movedAway == self:
			return Result{}, fmt.Errorf("it was moved to %s, and another is in its place; "+
				"the node follows it at the next command that names either one", dec.movedTo)
		case dec.owner != self, m.at(folder) != nil && m.at(folder) != self:
			return Result{}, fmt.Errorf("%s is now another node's folder; "+
				"this node follows its own at the next command that names it", folder)
		}
		return r.apply(m, dec)
	})
	if err != nil {
		return err
	}
	_, err = t.Refresh()
	return err
}

func (t *Tracker) hasStayedEmpty(empty bool) bool {
	if empty && t.emptySince.IsZero() {
		t.emptySince = time.Now()
	}
	stayed := empty && time.Since(t.emptySince) >= emptyDelay
	if stayed || !empty {
		t.emptySince = time.Time{}
	}
	return stayed
}
