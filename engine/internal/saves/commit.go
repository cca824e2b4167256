package saves

import (
	"slices"

	"savescope/engine/history"
)

// changesKept is how many recent change sizes a slot shows.
const changesKept = 8

// slotChange is a change to a locked slot.
type slotChange struct {
	t *txn
	history.Change
}

func (t *txn) commit(c history.Change) error { return t.commitAll(slotChange{t, c}) }

// commitAll makes changes to the slots' files or versions durable, then visible, and puts what follows in their
// Results. They all happen, or none.
func (s *shared) commitAll(changes ...slotChange) error {
	before := make([]history.Record, len(changes))
	for i := range changes {
		t, r := changes[i].t, &changes[i].Record
		before[i] = t.record()
		r.Spelling, r.CaseCollision, r.Links = "", t.view().CaseCollision, s.index.groups.Links(t.name)
		if t.path != t.name {
			r.Spelling = t.path
		}
	}
	err := s.store(changes, func(v *View, c history.Change) {
		v.GoneAtStart = v.GoneAtStart && c.Record.Disk == v.Record.Disk
		v.Changes = withChanges(v.Changes, c.Entries)
	})
	if err != nil {
		return err
	}
	for i, c := range changes {
		t := c.t
		if len(c.Entries) > 0 || len(before[i].State.Rivals) > 0 {
			t.result.Commits = append(t.result.Commits, Commit{t.name, c.Entries})
		}
		if c.Record.Disk.Present() {
			t.result.Present = append(t.result.Present, Content{t.name, c.Record.Disk.Hash})
		}
		for _, e := range eventsOf(before[i], c.Change, t.settings.Collects()) {
			t.emit(e)
		}
	}
	return nil
}

// store is the one place where records are written. The Views that first show them appear at one moment, and each is
// given to edit while it still has its old record.
func (s *shared) store(changes []slotChange, edit func(*View, history.Change)) error {
	stored := make([]history.Change, len(changes))
	for i, c := range changes {
		stored[i] = c.Change
		stored[i].Slot = c.t.name
	}
	if err := s.History.Commit(stored...); err != nil {
		return err
	}
	s.index.mu.Lock()
	defer s.index.mu.Unlock()
	for _, c := range changes {
		c.t.result.Changed = true
		s.index.replaceView(c.t.entry, func(v *View) {
			edit(v, c.Change)
			v.Record = c.Record
		})
	}
	return nil
}

func withChanges(sizes []int64, entries []history.Entry) []int64 {
	for _, e := range entries {
		if e.Role == history.InSlot {
			sizes = append(slices.Clone(sizes[max(0, len(sizes)+1-changesKept):]), int64(e.Delta))
		}
	}
	return sizes
}
