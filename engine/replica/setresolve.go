package replica

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Merge is the side that joins the changes of two.
const Merge Side = "merge"

// SetChoice says how a set's conflict ends.
type SetChoice struct {
	Keep Side
	// Merged has, for Merge, the new content of the files that both sides have changed. It is in the Store.
	Merged map[string]Version
	Now    time.Time
}

// ResolveSet ends a set's conflict with a save that descends from all sides, so that it ends on every node.
func (r *Reconciler) ResolveSet(set []SetSlot, choice SetChoice) (SetStep, error) {
	rivals := RivalsOf(set)
	if len(rivals) == 0 {
		return SetStep{}, ErrNoConflict
	}
	self := r.currentSettings().Self
	chosen, err := chosenRival(rivals, choice.Keep, self.ID)
	if err != nil {
		return SetStep{}, err
	}
	isHeld := func(m SetSlot) bool { return m.Held }
	if (chosen == nil || choice.Keep == Merge) && slices.ContainsFunc(set, isHeld) {
		return SetStep{}, errors.New("this node's save is held, since one of its files is damaged; restore it first")
	}
	steps, now := IdleSteps(set), choice.Now.UnixMicro()
	keep, latest := r.ancestry.keeper(set), rivals[len(rivals)-1]
	for i, m := range set {
		step := &steps[i]
		if chosen == nil {
			step.State = keep(m, latest.side.versions[m.Slot], now)
			step.State = r.ancestry.overrule(m.Slot, step.State, m.State.Rivals, now)
			if !sameVersions(m.State, step.State) || !sameUnsent(m.State.Unsent, step.State.Unsent) {
				step.Action = Adopt
			}
		} else {
			v, err := choice.pick(m, *chosen)
			if err != nil {
				return SetStep{}, err
			}
			r.ancestry.settleOn(step, v, now)
		}
		if step.State.Head.Exists() && step.State.Head.Origin.ID == "" {
			step.State.Head.Origin = self
		}
	}
	return SetStep{Steps: steps}, nil
}

func sameUnsent(a, b Unsent) bool { return a.Hash == b.Hash && a.Unrelated == b.Unrelated }

// overrule makes the head a successor to some rivals, and ends the slot's conflict.
func (a ancestry) overrule(slot string, s State, rivals []Version, now int64) State {
	s.Rivals = nil
	for _, rival := range rivals {
		s = a.keepHead(SetSlot{Slot: slot, State: s}, rival, now)
	}
	return s
}

// settleOn has a step put a version in the slot, as a successor to the head and to every rival.
func (a ancestry) settleOn(step *Step, v Version, now int64) {
	rivals := step.State.Rivals
	step.State.Rivals = nil
	if len(rivals) > 0 || v.Hash != step.State.Head.Hash {
		if v.Hash != step.State.Head.Hash {
			step.Action = Write
		}
		v.Modified, v.Saved = cmp.Or(v.Modified, v.Saved), now
		step.State = a.choose(step.Slot, step.State, v, now, rivals...)
	}
	step.fill()
}

// chosenRival returns nil for this node's side.
func chosenRival(rivals []SetRival, keep Side, self string) (*SetRival, error) {
	origin, named := strings.CutPrefix(string(keep), sidePrefix)
	switch {
	case keep == Ours, named && origin == self:
		return nil, nil
	case named:
		for i := range slices.Backward(rivals) {
			if rivals[i].Origin.ID == origin {
				return &rivals[i], nil
			}
		}
		return nil, nil // The caller has found the name among the sides, so it made ours.
	case keep != Theirs && keep != Merge:
		return nil, fmt.Errorf("keep %q or %q, not %q", Ours, Theirs, keep)
	case len(rivals) > 1:
		return nil, ErrSeveralRivals
	}
	return &rivals[0], nil
}

// pick returns the version that a slot is to have.
func (c SetChoice) pick(m SetSlot, chosen SetRival) (Version, error) {
	theirs := chosen.side.versions[m.Slot]
	if merged, given := c.Merged[m.Slot]; c.Keep == Merge && given {
		return merged, nil
	}
	switch d, differs := m.differenceFrom(theirs); {
	case c.Keep != Merge:
		return theirs, nil
	case !differs, !d.TheirsChanged, d.OursChanged && theirs.absent(): // A delete loses to an edit.
		return d.Ours, nil
	case !d.OursChanged, d.Ours.absent():
		return theirs, nil
	}
	return Version{}, fmt.Errorf("both sides have changed %s, and no merge of it was given", m.Slot)
}

// idle reports whether only one of the two sides has changed anything, as can be once a set is split.
func (r SetRival) idle() bool {
	ours := slices.ContainsFunc(r.Differences, func(d Difference) bool { return d.OursChanged })
	theirs := slices.ContainsFunc(r.Differences, func(d Difference) bool { return d.TheirsChanged })
	return r.side.number != 0 && (!ours || !theirs)
}

// HasIdleSide reports whether a side of a set's conflict is in conflict with nothing.
func HasIdleSide(set []SetSlot) bool {
	return slices.ContainsFunc(set, func(m SetSlot) bool { return m.State.HasSides() }) &&
		slices.ContainsFunc(RivalsOf(set), SetRival.idle)
}

// EndIdleSide takes the first such side as if it had just come.
func (r *Reconciler) EndIdleSide(set []SetSlot) (SetStep, error) {
	rivals := RivalsOf(set)
	idle := rivals[slices.IndexFunc(rivals, SetRival.idle)]
	step, err := r.ancestry.placeSet(r.currentSettings(), Both, set, idle.side.versions)
	return answering(step), err
}
