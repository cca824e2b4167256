package saves

import (
	"slices"

	"savescope/engine/replica"
)

// commit records the changes as one save, and offers it. While a file of the set is damaged, the others get versions
// but stay out of the heads, so that peers keep the last whole save.
func (r setRecorder) commit(changed []*txn) error {
	span := spanOf(changed)
	held := r.isHeld(span)
	r.describeAbsences(span, held)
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
// Deleting such a file does not make the rest whole. Only the game's next save does.
func (r setRecorder) isHeld(span saveSpan) bool {
	if r.force || r.members[0].settings.Sync.Mode.Passive() {
		return false
	}
	wasHeld := slices.ContainsFunc(r.members, func(t *txn) bool { return t.record().Disk.Held })
	return slices.ContainsFunc(r.members, func(t *txn) bool {
		disk, f := t.record().Disk, t.found
		switch gone := f == nil && disk.Missing || f != nil && f.absent; {
		case gone:
			return f != nil && span.isUnfinished(f) || wasHeld && !span.fresh
		case f == nil:
			return disk.Present() && (disk.Damage != "" || t.view().ReadProblem != "")
		}
		return f.version.Damage != ""
	})
}

// describeAbsences works out what becomes of each file that is gone. It adds those that were missing already, if the
// save is known not to have them.
func (r setRecorder) describeAbsences(span saveSpan, held bool) {
	for _, t := range r.members {
		disk, head := t.record().Disk, t.record().State.Head
		hadFile := !head.Hash.IsZero() || !disk.Hash.IsZero()
		missing := t.found == nil && !disk.Present() && hadFile && !t.settings.Sync.Mode.Passive()
		if !missing && (t.found == nil || !t.found.absent) {
			continue
		}
		removed := span.hasRemoved(t)
		if missing && removed && !held {
			t.found = &finding{absent: true}
		}
		switch f := t.found; {
		case f == nil:
		case held: // Not even sync_deletes sends a part of the save.
			f.step = replica.Step{Slot: t.name, State: t.record().State}
			f.change = t.recorder().markMissing(f.step, removed)
		default:
			f.change, f.step = t.recorder().describeAbsence(removed, removed)
		}
	}
}

// hold turns a finding into a version that is in the slot and is not its head. One that is so already is dropped.
func hold(t *txn) {
	f, old := t.found, t.record()
	if f.stillHeld {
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
