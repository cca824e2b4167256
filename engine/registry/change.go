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
	lockPatience = 20 * time.Second
	lockRetry    = 5 * time.Millisecond
)

// locked runs a change on a fresh reading of the registry, while no other process can make one.
func (r Registry) locked(change func(*judge) (Result, error)) (result Result, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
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
	j, err := r.newJudge()
	if err != nil {
		return result, err
	}
	return change(j)
}

func unwritable(err error) error {
	return fmt.Errorf("%w; set SAVESCOPE_HOME to a directory that you can write to", err)
}

func (v verdict) result() Result {
	result := Result{Doubts: v.doubts, Unrelated: v.unrelated}
	if v.owner != nil {
		result.Place = Place{v.folder, v.owner.State}
	}
	return result
}

// changes reports whether the verdict differs from what is recorded.
func (v verdict) changes() bool {
	if v.owner == nil {
		return v.leaver != nil
	}
	n := v.owner.load()
	lacksNote := n.Version == 0 && isDir(v.folder) && (v.owner.problem == nil || errors.Is(v.owner.problem, errBadNote))
	return v.owner.Folder != v.folder || v.replaced || n.Displaced || lacksNote
}

// apply records a verdict. It needs the lock.
func (r Registry) apply(j *judge, v verdict) (Result, error) {
	result := v.result()
	var move Move
	var err error
	switch {
	case !v.changes():
		return result, nil
	case v.owner == nil:
		move, err = r.move(j.catalog, v.leaver, v.leftFor, false)
	case v.owner == j.at(v.folder):
		return result, r.stay(v)
	default:
		move, err = r.move(j.catalog, v.owner, v.folder, false)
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

// stay records the directory that is at a node's own path.
func (r Registry) stay(v verdict) error {
	err := r.check(v.owner)
	if err != nil {
		return err
	}
	n := v.owner.load()
	if v.replaced {
		n.Former = remember(n.Former, n.Identity)
		n.Sources = nil
		n.Doubts = slices.DeleteFunc(slices.Clone(v.doubts), func(d Doubt) bool { return !d.Lasts() })
	}
	return v.owner.bind(v.folder, n)
}

// move gives a node a folder. If a person has told it to, the directory that it leaves is not asked about later.
func (r Registry) move(c *catalog, e *entry, folder string, told bool) (Move, error) {
	move := Move{Place: Place{folder, e.State}, From: e.Folder}
	move.Vacated = c.at(e.Folder) == e && isDir(e.Folder) && hasNoLinks(e.Folder) && !leadsTo(e.Folder, folder)
	err := r.check(e)
	if err != nil {
		return move, err
	}
	occupant := c.at(folder)
	if occupant != nil {
		move.Displaced = occupant.State
		err = r.displace(occupant, told)
	}
	if err != nil {
		return move, err
	}
	n := e.load()
	if !n.Identity.is(identityOf(folder)) {
		n.Sources = remember(n.Sources, n.Identity)
		n.Former = remember(n.Former, n.Identity)
	}
	if told {
		n.Former = nil
	}
	n.Doubts = nil
	return move, e.bind(folder, n)
}

// displace takes a path from its node, which keeps all of its state.
func (r Registry) displace(e *entry, told bool) error {
	err := r.check(e)
	if err != nil {
		return err
	}
	n := e.load()
	n.Displaced = true
	n.Retired = told && (n.Identity.ID == "" || inPlace(e))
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

// create makes the state directory of a new node. It needs the lock.
func create(c *catalog, v verdict) (Place, error) {
	e := &entry{Place: Place{State: c.freeState(v.folder)}}
	err := os.Mkdir(e.State, 0o700)
	if err == nil {
		err = e.bind(v.folder, note{Doubts: v.doubts})
	}
	if err != nil {
		return Place{}, unwritable(err)
	}
	return e.Place, nil
}
