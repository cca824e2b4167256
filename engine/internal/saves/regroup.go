package saves

import (
	"errors"

	"savescope/engine/history"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// Regroup ends what a slot's former set has left behind. A set that was split may have no conflict in each part, and a
// slot that is alone now is held for no other.
type Regroup struct{ Slot string }

func (Regroup) apply(*txn) error { return nil }

func (r Regroup) link(*Index) []string { return []string{r.Slot} }

func (Regroup) applyToSet(s *set) (err error) {
	for _, part := range s.parts() {
		err = errors.Join(err, part.regroup())
	}
	return err
}

func (s *set) regroup() error {
	if slots := s.slots(); replica.HasIdleSide(slots) {
		decided, err := s.reconciler.EndIdleSide(slots)
		if err == nil {
			err = setWriter{s}.carryOut(decided.Steps)
		}
		if errors.Is(err, slot.ErrChanged) { // The next scan tries again.
			return nil
		} else if err != nil {
			return err
		}
	}
	t := s.members[0]
	c := history.Change{Record: t.record()}
	if !s.isAlone() || !c.Record.State.HasSides() && !c.Record.Disk.Held {
		return nil
	}
	c.Record.State, c.Record.Disk.Held = c.Record.State.WithoutSides(), false
	if err := t.commit(c); err != nil {
		return err
	}
	t.offer(replica.Step{Slot: t.name})
	t.result.Rechecks = append(t.result.Rechecks, Recheck{Slot: t.name})
	return nil
}
