package saves

import (
	"slices"

	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/internal/sets"
)

// Thin drops some of a set's oldest saves, in one commit, by merging each into the next. It removes no version, and
// does not look at the files. Result.Dropped has the number of saves.
type Thin struct {
	// Fresh returns the first version of a slot that awaits an alert check or an upload, or 0.
	Fresh func(slot string) int
}

func (Thin) apply(*txn) error { return nil } // The slot has just left its set.

func (in Thin) applyToSet(s *set) error {
	if slices.ContainsFunc(s.members, func(t *txn) bool { return t.record().Intent.InSet() }) {
		return nil
	}
	view := SetView{Set: s.index.groups.Of(s.members[0].name)[0], Views: s.index.Sets().views(s.names())}
	if !slices.Equal(view.Members, s.names()) { // A file has joined or left only just now.
		return nil
	}
	thinning, err := view.Thinning(s.History.EntriesOf, in.Fresh)
	if err != nil {
		return err
	}
	if !thinning.EndsTogether() && slices.ContainsFunc(view.Views, func(v *View) bool { return v.Wait != nil }) {
		return nil
	}
	var changes []slotChange
	for name, entries := range thinning.Merge() {
		t := s.byName[name]
		c := history.Change{Record: t.record(), Entries: entries}
		// A file that was deleted by itself must not come to pass for one that a save has removed.
		if c.Record.LastSave != 0 || !c.Record.State.Head.Deleted {
			for _, e := range entries {
				c.Record.LastSave = max(c.Record.LastSave, e.Save)
			}
		}
		changes = append(changes, slotChange{t, c})
	}
	if len(changes) == 0 {
		return nil
	}
	if err := s.store(changes, func(*View, history.Change) {}); err != nil {
		return err
	}
	s.result.Dropped = thinning.Drops()
	return nil
}

// Thinning reads what pruning may take of a set.
func (s SetView) Thinning(
	entries func(slots []string) (map[string][]history.Entry, error), fresh func(slot string) int,
) (sets.Thinning, error) {
	stored := sets.Stored{Records: map[string]history.Record{}, Fresh: map[string]int{}, Database: s.Database}
	for _, v := range s.Views {
		stored.Records[v.Name], stored.Fresh[v.Name] = v.Record, fresh(v.Name)
	}
	var err error
	if stored.Entries, err = entries(s.Members); err != nil {
		return sets.Thinning{}, err
	}
	return sets.NewThinning(stored), nil
}

// DropStaged lets pruning have contents that were stored for a save which never came. If a peer names one after all, it
// is asked to send that again.
type DropStaged struct{ Contents []envelope.Hash }

func (DropStaged) recordOnly() {}

func (d DropStaged) apply(t *txn) error {
	c := history.Change{Record: t.record()}
	before := len(c.Record.State.Staged)
	for _, hash := range d.Contents {
		c.Record.State = c.Record.State.WithoutStaged(hash)
	}
	if len(c.Record.State.Staged) == before {
		return nil
	}
	return t.store([]slotChange{{t, c}}, func(*View, history.Change) {})
}
