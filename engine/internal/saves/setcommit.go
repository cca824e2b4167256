package saves

import (
	"maps"
	"path"
	"slices"
	"time"

	"savescope/engine/internal/sets"
	"savescope/engine/replica"
)

// commit records the changes as one save, and offers it. While a file of the set is damaged, the others get versions
// but stay out of the heads, so that peers keep the last whole save.
func (r setRecorder) commit(changed []*txn) error {
	held := r.isHeld()
	r.describeAbsences(changed, held)
	before := r.slots()
	steps := replica.IdleSteps(before)
	for i, t := range r.members {
		if t.found != nil && held && !t.found.absent && t.found.version.Damage == "" {
			hold(t)
		}
		if t.found != nil {
			steps[i] = t.found.step
			r.index.groups.Confirm(t.name)
		}
	}
	replica.KeepSides(before, steps)
	var changes []slotChange
	for i, t := range r.members {
		if t.found != nil {
			t.found.change.Record.State = steps[i].State.WithoutStaged(steps[i].Version.Hash)
			changes = append(changes, slotChange{t, t.found.change})
		} else if steps[i].Action != replica.None {
			changes = append(changes, slotChange{t, t.newChange(steps[i])})
		}
	}
	if err := r.commitSave(r.nextSave(), changes); err != nil {
		return err
	}
	for i, t := range r.members {
		r.committed(t, steps[i])
	}
	return nil
}

func (r setRecorder) committed(t *txn, step replica.Step) {
	f := t.found
	t.found = nil
	switch {
	case f == nil && step.Action != replica.None:
		t.offer(step)
	case f == nil:
	case f.absent:
		t.recorder().published(step)
		if step.Version.Deleted {
			t.warn(t.writer().removeOwnBackup())
		}
		t.recorder().afterAbsence(step)
	default:
		t.recorder().published(step)
	}
}

// isHeld reports whether one of the set's files is damaged, cannot be read, or was lost in the middle of the save.
func (r setRecorder) isHeld() bool {
	return !r.force && !r.members[0].settings.Sync.Mode.Passive() && slices.ContainsFunc(r.members, func(t *txn) bool {
		v := t.view()
		switch f := t.found; {
		case f == nil:
			return v.Record.Disk.Present() && (v.Record.Disk.Damage != "" || v.ReadProblem != "")
		case f.absent:
			return f.movedAside
		}
		return t.found.version.Damage != ""
	})
}

// describeAbsences works out what becomes of each file that is gone. It adds those that were missing already, if the
// save is known not to have them.
func (r setRecorder) describeAbsences(changed []*txn, held bool) {
	span, removed := spanOf(changed), map[*txn]bool{}
	for _, t := range r.members {
		disk, head := t.record().Disk, t.record().State.Head
		missing := t.found == nil && !disk.Present() && head.Exists() && !head.Deleted
		if missing && !t.settings.Sync.Mode.Passive() || t.found != nil && t.found.absent {
			removed[t] = !held && span.hasRemoved(t)
		}
	}
	for _, t := range r.members {
		if t.found == nil && removed[t] {
			t.found = &finding{absent: true}
		}
		if f := t.found; f != nil && f.absent {
			byGame := removed[t] || !t.view().GoneAtStart && r.gameSaves.savedAnother(t.name, f.wait.changed)
			f.change, f.step = t.recorder().describeAbsence(byGame, removed[t])
		}
	}
}

// hold turns a finding into a version that is in the slot and is not its head. One that is so already is dropped.
func hold(t *txn) {
	f, old := t.found, t.record()
	if old.Disk.Held && old.Disk.Hash == f.version.Hash {
		t.found = nil
		t.stopWaiting()
		return
	}
	if f.version.Hash == old.State.Head.Hash {
		return
	}
	f.step = replica.Step{Slot: t.name, Action: replica.Record, Version: f.step.Version, State: old.State}
	f.step.Version.Vector = nil
	f.change.Entries[0].Version, f.change.Entries[0].Marks.Overwrote = f.step.Version, 0
	record := &f.change.Record
	record.Disk.Held, record.Received, record.Generation = true, old.Received, old.Generation
	if old.LostAncestry(t.generation) || t.view().GoneAtStart {
		record.Generation = 0
	}
}

// saveSpan is what the files that a save has written say about those that have gone.
type saveSpan struct {
	first, last time.Time         // They are zero if it has written none.
	files       map[string]string // One for each directory.
	newGame     bool              // It does not descend from the save before it.
}

func spanOf(changed []*txn) saveSpan {
	span := saveSpan{files: map[string]string{}}
	for _, t := range changed {
		f, head := t.found, t.record().State.Head
		if f.absent || f.version.Hash == head.Hash {
			continue
		}
		if span.first.IsZero() || f.wait.since.Before(span.first) {
			span.first = f.wait.since
		}
		if f.wait.changed.After(span.last) {
			span.last = f.wait.changed
		}
		span.files[path.Dir(t.name)] = t.name
		next := f.step.State.Head
		span.newGame = span.newGame || !head.Hash.IsZero() && next.Exists() && !next.Vector.Covers(head.Vector)
	}
	return span
}

// hasRemoved reports whether a file has gone as a part of the save, and not by a person's hand or a crash.
func (s saveSpan) hasRemoved(t *txn) bool {
	switch {
	case s.first.IsZero():
		return false
	case s.newGame: // The save is in conflict with the old one, so no peer loses a file by it.
		return true
	case t.record().Generation != t.generation:
		return false
	case t.index.groups.InDatabase(t.name):
		return true
	case t.found == nil, t.found.movedAside:
		return false
	case t.view().GoneAtStart:
		beside := func(other string) bool { return sets.InOneSubfolder(t.name, other) }
		return slices.ContainsFunc(slices.Collect(maps.Values(s.files)), beside)
	}
	gone := t.found.wait.changed
	return s.first.Sub(gone) < sets.Quiet && gone.Sub(s.last) < sets.Quiet
}
