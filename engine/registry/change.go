package registry

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"savescope/engine/history"
)

// How long another process's change is waited for.
const (
	lockTimeout = 20 * time.Second
	lockRetry   = 5 * time.Millisecond
)

// locked runs a change on a fresh reading of the registry, while no other process can make one.
func (r Registry) locked(change func(*matcher) (Result, error)) (result Result, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	dir, err := RealPath(r.Dir)
	if err != nil {
		return result, err
	}
	lock := flock.New(dir + ".lock")
	err = os.MkdirAll(dir, 0o700)
	if err == nil {
		_, err = lock.TryLockContext(ctx, lockRetry)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return result, fmt.Errorf("another savescope has locked %s; try again when it has finished", lock.Path())
	} else if err != nil {
		return result, unwritable(err)
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	m, err := r.newMatcher()
	if err != nil {
		return result, err
	}
	return change(m)
}

func unwritable(err error) error {
	return fmt.Errorf("%w; set SAVESCOPE_HOME to a directory that you can write to", err)
}

func (dec decision) result() Result {
	result := Result{Doubts: dec.doubts, Unrelated: dec.unrelated}
	if dec.owner != nil {
		result.Place = Place{dec.folder, dec.owner.State}
	}
	return result
}

// changes reports whether the decision differs from what is recorded.
func (dec decision) changes() bool {
	if dec.owner == nil {
		return dec.movedAway != nil
	}
	n := dec.owner.load()
	lacksNote := n.Version == 0 && isDir(dec.folder) &&
		(dec.owner.problem == nil || errors.Is(dec.owner.problem, errBadNote))
	return dec.owner.Folder != dec.folder || dec.replaced || n.Displaced || lacksNote
}

// apply records a decision. The caller must hold the registry's lock.
func (r Registry) apply(m *matcher, dec decision) (Result, error) {
	result := dec.result()
	var move Move
	var err error
	switch {
	case !dec.changes():
		return result, nil
	case dec.owner == nil:
		move, err = r.move(m.catalog, dec.movedAway, dec.movedTo, false)
	case dec.owner == m.at(dec.folder):
		return result, r.recordInPlace(dec)
	default:
		move, err = r.move(m.catalog, dec.owner, dec.folder, false)
	}
	if err != nil {
		return Result{}, err
	}
	result.Moves = []Move{move}
	return result, nil
}

// check refuses a node whose state must not be changed.
func (r Registry) check(e *entry) error {
	e.load()
	if errors.Is(e.problem, errBadNote) {
		return e.problem
	}
	return r.Check(e.Place)
}

// recordInPlace records the directory that is at a node's own path.
func (r Registry) recordInPlace(dec decision) error {
	err := r.check(dec.owner)
	if err != nil {
		return err
	}
	n := dec.owner.load()
	if dec.replaced {
		n.Former = remember(n.Former, n.Identity)
		n.Sources = nil
		n.Doubts = slices.DeleteFunc(slices.Clone(dec.doubts), func(d Doubt) bool { return !d.Lasts() })
	}
	return dec.owner.bind(dec.folder, n)
}

// move gives a node a folder. If the user asked for the move, there are no later questions about the directory that the
// node leaves.
func (r Registry) move(c *catalog, e *entry, folder string, byUser bool) (Move, error) {
	move := Move{Place: Place{folder, e.State}, From: e.Folder}
	move.Vacated = c.at(e.Folder) == e && isDir(e.Folder) && hasNoLinks(e.Folder) && !leadsTo(e.Folder, folder)
	err := r.check(e)
	if err != nil {
		return move, err
	}
	occupant := c.at(folder)
	if occupant != nil {
		move.Displaced = occupant.State
		err = r.displace(occupant, byUser)
	}
	if err != nil {
		return move, err
	}
	n := e.load()
	if !n.Identity.is(identityOf(folder)) {
		n.Sources = remember(n.Sources, n.Identity)
		n.Former = remember(n.Former, n.Identity)
	}
	if byUser {
		n.Former = nil
	}
	n.Doubts = nil
	return move, e.bind(folder, n)
}

// displace takes a path from its node, which keeps all of its state.
func (r Registry) displace(e *entry, byUser bool) error {
	err := r.check(e)
	if err != nil {
		return err
	}
	n := e.load()
	n.Displaced = true
	n.Retired = byUser && (n.Identity.ID == "" || inPlace(e))
	if n.Retired && isRunning(e) {
		return fmt.Errorf("a node is running on %s; stop it, and then run this command again", e.Folder)
	}
	return e.save(n)
}

// isRunning goes by the history, which a node keeps open.
func isRunning(e *entry) bool {
	_, err := history.PeekMeta(e.State)
	return errors.Is(err, history.ErrLocked)
}

// create makes the state directory of a new node. The caller must hold the registry's lock.
func create(c *catalog, dec decision) (Place, error) {
	e := &entry{Place: Place{State: c.freeState(dec.folder)}}
	err := os.Mkdir(e.State, 0o700)
	if err == nil {
		err = e.bind(dec.folder, note{Doubts: dec.doubts})
	}
	if err != nil {
		return Place{}, unwritable(err)
	}
	return e.Place, nil
}
