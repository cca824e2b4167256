package saves

import (
	"errors"
	"fmt"
	"slices"

	"savescope/engine/history"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// RemoteSet is what a peer has said about a whole save. Result.SetAnswer has the answer.
type RemoteSet struct{ Input replica.SetInput }

func (RemoteSet) apply(*txn) error { return fmt.Errorf("%w: the list has no file", replica.ErrRefused) }

func (r RemoteSet) link(x *Index) (names []string) {
	for _, m := range r.Input.Members {
		names = append(names, m.Slot)
		if r.Input.IsList() && !m.LeftOut && x.Excluded(m.Slot) == nil {
			x.groups.Link(m.Slot, m.With, history.FromPeer)
			x.groups.SetApart(m.Slot, m.Apart)
		}
	}
	return names
}

func (r RemoteSet) applyToSet(s *set) error {
	for _, m := range r.Input.Members {
		// A save goes on without the files that this node ignores, and waits for any other.
		err := s.refused[m.Slot]
		if err != nil && !m.Version.Hash.IsZero() && !errors.Is(err, ErrIgnored) && !errors.Is(err, ErrCompanion) {
			return fmt.Errorf("%w: %s: %w", replica.ErrObstacle, m.Slot, err)
		}
	}
	answer := &s.result.SetAnswer
	if also, enough := r.Input.Unlisted(s.slots()); !enough {
		answer.WholeList, answer.Also = true, also
		return nil
	}
	for _, part := range s.parts() {
		err := part.regroup() // The list may have split a set.
		if err != nil {
			return r.failed(s, err)
		}
		if part.isAlone() {
			err = r.applyAlone(part.members[0], answer)
		} else {
			err = r.applyToPart(part, answer)
		}
		var lacking lackingError
		if errors.As(err, &lacking) {
			answer.Lacking = append(answer.Lacking, lacking.slots...)
		} else if err != nil {
			return r.failed(s, err)
		}
	}
	return nil
}

func (r RemoteSet) applyToPart(part *set, answer *replica.SetAnswer) error {
	decided, err := part.reconciler.DecideSet(r.Input, part.slots())
	if err != nil {
		return err
	}
	incoming := map[string]replica.Version{}
	for _, step := range decided.Steps {
		if step.Action == replica.Write {
			incoming[step.Slot] = step.Version
		}
	}
	if len(incoming) > 0 {
		if err := part.members[0].writer().checkQuotaFor(incoming); err != nil {
			return err
		}
	}
	if err := (setWriter{part}).carryOut(decided.Steps); err != nil {
		return err
	}
	for _, t := range part.members {
		if t.view().PeerWaits {
			t.update(func(v *View) { v.PeerWaits = false })
		}
	}
	answer.Outcome, answer.Overtaken = decided.Outcome, answer.Overtaken || decided.Overtaken
	answer.Reoffer = append(answer.Reoffer, decided.Reoffer...)
	return nil
}

// applyAlone takes a listed file that is in no set here as it would take any other version.
func (r RemoteSet) applyAlone(t *txn, answer *replica.SetAnswer) error {
	i := slices.IndexFunc(r.Input.Members, func(m replica.Member) bool { return m.Slot == t.name })
	if i < 0 {
		return nil
	}
	step, err := t.reconciler.DecideAlone(r.Input, r.Input.Members[i])
	if err != nil {
		return err
	}
	if step.Action >= replica.Record && !step.Version.Deleted {
		step.Data, err = t.History.Load(t.name, step.Version.Hash)
		if errors.Is(err, history.ErrNotFound) || errors.Is(err, history.ErrDamaged) {
			return lackingError{[]string{t.name}}
		} else if err != nil {
			return err
		}
	}
	if step.Action == replica.None && t.record().Links.Apart != r.Input.Members[i].Apart && !t.view().unused() {
		step.Action, step.State = replica.Adopt, t.record().State
	}
	step, err = t.writer().carryOut(step)
	answer.Outcome, answer.Overtaken = step.Outcome, answer.Overtaken || step.Overtaken()
	return err
}

// failed notes why a peer's save could not be taken, and returns the error that chooses its Nack.
func (r RemoteSet) failed(s *set, err error) error {
	t := s.byName[r.Input.Slot]
	switch {
	case errors.Is(err, replica.ErrBusy), errors.Is(err, replica.ErrRefused):
	case errors.Is(err, slot.ErrChanged):
		if t != nil {
			t.update(func(v *View) { v.PeerWaits = true })
		}
		return fmt.Errorf("%w: %w", replica.ErrBusy, err)
	case inTheWay(err):
		return fmt.Errorf("%w: %w", replica.ErrObstacle, err)
	case t != nil && !errors.Is(err, slot.ErrFolderGone) && !t.record().Intent.InSet():
		t.setWriteProblem("cannot keep a new version of its set: " + err.Error())
	}
	return err
}

// stageForList turns away a version that came by itself for a slot in a set. Its content is kept for the list that the
// peer sends next.
func (t writer) stageForList(step replica.Step) error {
	if !step.Version.Deleted {
		staged := t.reconciler.Stage(t.name, step.Version, step.Data)
		staged.Answer, staged.Patch = true, step.Patch
		if _, err := t.carryOut(staged); err != nil {
			return err
		}
	}
	return replica.ErrInSet
}
