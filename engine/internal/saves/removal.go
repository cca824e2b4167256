package saves

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"savescope/engine/history"
	"savescope/engine/internal/sets"
	"savescope/engine/slot"
)

// saveSpan is what the files that a save has written say about those that have gone.
type saveSpan struct {
	first, last time.Time         // They are zero if it has written none.
	files       map[string]string // One for each directory.
	names       []string          // All of them.
	touched     time.Time         // The latest by their own times.
	before      time.Time         // The one before that.
	adds        bool              // One of them is a new file.
	fresh       bool              // The game has written a file since the set was last recorded.
	newGame     bool              // It does not descend from the save before it.
}

func spanOf(changed []*txn) saveSpan {
	span := saveSpan{files: map[string]string{}}
	for _, t := range changed {
		f, head := t.found, t.record().State.Head
		if f.absent {
			continue
		}
		span.fresh = span.fresh || !f.stillHeld
		if f.version.Hash == head.Hash {
			continue
		}
		if span.first.IsZero() || f.wait.since.Before(span.first) {
			span.first = f.wait.since
		}
		if f.wait.changed.After(span.last) {
			span.last = f.wait.changed
		}
		span.files[path.Dir(t.name)] = t.name
		span.names = append(span.names, t.name)
		span.adds = span.adds || head.Hash.IsZero()
		if touched := f.stamp.Touched(); touched.After(span.touched) {
			span.touched, span.before = touched, span.touched
		} else if touched.After(span.before) {
			span.before = touched
		}
		next := f.step.State.Head
		span.newGame = span.newGame || !head.Hash.IsZero() && next.Exists() && !next.Vector.Covers(head.Vector)
	}
	for _, t := range changed { // A file may have been written and then removed, while nothing could be recorded.
		if w := t.found.wait; t.found.absent && w.since.Before(w.changed) && w.since.Before(span.first) {
			span.first = w.since
		}
	}
	return span
}

// hasRemoved reports whether a file has gone as a part of the save, and not by a person's hand or a crash.
func (s saveSpan) hasRemoved(t *txn) bool {
	switch {
	case s.first.IsZero():
		return false
	// Either way the save is in conflict with the old one, so no peer loses a file by it.
	case s.newGame, t.record().Generation != t.generation:
		return true
	case t.index.groups.InDatabase(t.name):
		return true
	case t.found == nil: // It went in a save that was held.
		return t.record().Disk.ByGame
	case s.isUnfinished(t.found), !s.fresh, s.mayBeAnotherSave(t):
		return false
	case t.view().GoneAtStart:
		return s.removedUnseen(t)
	}
	gone := t.found.wait.changed
	return s.first.Sub(gone) < sets.Quiet && gone.Sub(s.last) < sets.Quiet
}

// mayBeAnotherSave reports whether a file that has gone, with no new one in its place, looks like a save in its own
// right. The set is then a wrong guess, and the player has deleted one save and gone on with another.
func (s saveSpan) mayBeAnotherSave(t *txn) bool {
	if s.adds || t.index.groups.Ruled(t.name) {
		return false
	}
	if sets.IsOtherSlot(t.name, s.names) {
		return true
	}
	if _, err := t.folder.Stat(path.Dir(t.path)); errors.Is(err, fs.ErrNotExist) && s.isOtherFolderOf(t) {
		return true
	}
	return len(s.names) == 1 && sets.NamedAsSave(t.name) && sets.NamedAsSave(s.names[0]) && wasOnlyFoundTogether(t)
}

// isOtherFolderOf reports whether a file that the save has written had a namesake in the folder of one that has gone,
// or in a folder above that. Two worlds have such files.
func (s saveSpan) isOtherFolderOf(t *txn) bool {
	hasGone := func(name string) bool {
		other := t.set.byName[name]
		return other != nil && other.found != nil && other.found.absent
	}
	for dir := path.Dir(t.name); dir != "."; dir = path.Dir(dir) {
		for _, rest := range s.names {
			for strings.Contains(rest, "/") {
				_, rest, _ = strings.Cut(rest, "/")
				if hasGone(dir + "/" + rest) {
					return true
				}
			}
		}
	}
	return false
}

// wasOnlyFoundTogether reports whether a slot was grouped by its time, and has since been saved, and always by itself.
// If history cannot tell, it reports true, which keeps the file on peers.
func wasOnlyFoundTogether(t *txn) bool {
	set, found := t.index.Sets().Of(t.name)
	if !found || set.Learnt&history.FoundTogether == 0 {
		return false
	}
	line, err := set.Timeline(t.History.EntriesOf)
	if err != nil {
		t.warn(err)
		return true
	}
	withIt := slices.DeleteFunc(line, func(save sets.Save) bool { // Only the game's own saves tell anything.
		return !slices.ContainsFunc(save.Changes, func(f sets.File) bool { return f.Slot == t.name && !f.Written })
	})
	return len(withIt) > 1 && !slices.ContainsFunc(withIt[1:], func(s sets.Save) bool { return len(s.Changes) > 1 })
}

// removedUnseen decides on a file that went while no node ran. Only the time of its directory says when that was.
func (s saveSpan) removedUnseen(t *txn) bool {
	beside := func(other string) bool { return sets.InOneSubfolder(t.name, other) }
	if !slices.ContainsFunc(slices.Collect(maps.Values(s.files)), beside) {
		return false
	}
	set := t.index.groups.Of(t.name)[0]
	twoTogether := s.touched.Sub(s.before) < sets.Quiet
	onlyByTimes := set.Learnt == history.FoundTogether && !s.adds && !twoTogether
	if set.Glob == "" && (onlyByTimes || sets.NamedAsSlot(t.name)) { // It may be a save that a person has deleted.
		return false
	}
	dir, err := t.folder.Stat(path.Dir(t.path))
	return err == nil && time.Unix(0, dir.Stamp.Modified).Sub(s.touched) < sets.Quiet
}

// isUnfinished reports whether the game has moved a file aside, and stopped before it wrote what was to replace it.
func (s saveSpan) isUnfinished(f *finding) bool { return f.movedAside || f.backedUp && !s.adds }

// hasBecomeCompanion reports whether the slot's last file is beside it under a name such as X.bak.
func (t refresher) hasBecomeCompanion() bool {
	last := t.record().Disk.Stamp
	return slices.ContainsFunc(t.Neighbours.Companions(t.name), func(c slot.Entry) bool {
		return c.Stamp.Inode == last.Inode && c.Stamp.Size == last.Size && c.Stamp.Modified == last.Modified
	})
}
