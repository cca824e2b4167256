package replica

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"savescope/engine/envelope"
)

// SetInput is something that a Manager asks its SetStore to apply to the sets of some slots.
type SetInput struct {
	Slot    string   // The one that the peer waits on, if it is told to wait.
	Members []Member // What the peer has listed.

	list     fileList
	from     Sender
	dir      string              // On a collector, the peer's own directory.
	answered *directSendAnswered // If set, the input is that, and no list.
}

// SetAnswer is what came of a SetInput.
type SetAnswer struct {
	Outcome   string
	Reoffer   []string // As in SetStep.
	Overtaken bool

	// The rest says what the peer has to send first.
	Lacking   []string // The contents of these slots.
	WholeList bool     // A list of every file, and of the slots in Also.
	Also      []string
}

// IsList reports whether the input is a peer's list of a save.
func (in SetInput) IsList() bool { return in.answered == nil }

// Unlisted reports whether the list says enough about the slots that are in a set with its own. If not, it returns the
// slots to ask about.
func (in SetInput) Unlisted(slots []SetSlot) (also []string, enough bool) {
	if !in.IsList() || in.list.Kind == listPast || in.list.Kind == listDirect {
		return nil, true
	}
	versions, listed := headsOf(slots), map[string]bool{}
	for _, m := range in.Members {
		versions[m.Slot], listed[m.Slot] = m.Version, true
	}
	// The digest says nothing of a slot that has a file or a rival and no head. The peer may have it in another set.
	headless := false
	for _, m := range slots {
		if !listed[m.Slot] && (m.differsFrom(Version{}) || len(m.State.Rivals) > 0) {
			also, headless = append(also, m.Slot), headless || m.State.Head.absent()
		}
	}
	if in.list.Partial && !headless && digest(versions, in.dir) == in.list.Digest {
		return nil, true
	}
	return also, !in.list.Partial && len(also) == 0
}

// DecideSet decides on one of the sets that an input is about. Unlisted must have found the input to say enough.
func (r *Reconciler) DecideSet(in SetInput, set []SetSlot) (SetStep, error) {
	switch {
	case !in.IsList():
		return endDirectSend(set, *in.answered), nil
	case in.list.Kind == listDirect:
		return answering(r.ancestry.receiveDirectSet(set, in)), nil
	}
	theirs := headsOf(set)
	if sides := sidesOf(set); in.list.Kind == listPast && len(sides) > 0 { // It goes on from the tester's last save.
		theirs = maps.Clone(sides[len(sides)-1].versions)
	}
	for _, m := range in.Members {
		if _, here := theirs[m.Slot]; here && !m.LeftOut {
			theirs[m.Slot] = m.Version
		}
	}
	step, err := r.ancestry.placeSet(r.currentSettings(), in.from.Mode, set, theirs)
	if err != nil {
		return step, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if in.list.Kind != listHeads && !slices.ContainsFunc(step.Steps, func(s Step) bool { return s.Action == Record }) {
		step.Reoffer = nil // The list does not show what the peer's slots have.
	}
	return answering(step), nil
}

func answering(step SetStep) SetStep {
	for i := range step.Steps {
		step.Steps[i].Answer = true
	}
	return step
}

// DecideAlone decides on a listed slot that is in no set here. The step has no Data.
func (r *Reconciler) DecideAlone(in SetInput, m Member) (Step, error) {
	s, settings := r.view(m.Slot)
	step := Step{Slot: m.Slot, Version: m.Version, State: s.State, Answer: true}
	switch {
	case !in.IsList():
		return in.answered.decide(r, m.Slot)
	case in.list.Kind == listDirect && !m.Version.Deleted:
		return r.receiveDirectSend(step, in.list.Forced), nil
	case in.list.Kind == listDirect, m.LeftOut, !m.Version.Exists():
		return step, nil
	}
	step = r.ancestry.place(step, settings, in.from.Mode)
	if len(step.State.Rivals) > maxRivals || step.State.Head.Vector.Validate() != nil {
		return step, fmt.Errorf("%w: %w", ErrRefused, errTooManySides)
	}
	return step, nil
}

// ChangesSet reports whether a step for one slot would change which save its set has, or that set's conflict.
// Only a file list may do that.
func (step Step) ChangesSet(before State) bool {
	if step.Action == None {
		return false
	}
	head := step.State.Head
	return step.Action == Write || head.Hash != before.Head.Hash || step.Overtaken() ||
		step.Action == Record && step.Version.Exists() && !step.Repeatable ||
		step.sequence != nil && step.Version.Hash != head.Hash && !sameVersions(before, step.State)
}

// ErrInSet is a Store's answer to such a step. The sender then lists the slot.
var ErrInSet = errors.New("the slot is part of a save of several files")

// stagedKept is how many contents may wait for their lists, in one slot.
const stagedKept = 4

// withStaged notes that history has a content which no version may name yet.
func (s State) withStaged(hash envelope.Hash) State {
	s.Staged = last(append(s.WithoutStaged(hash).Staged, hash), stagedKept)
	return s
}

// WithoutStaged notes that a version names a content now.
func (s State) WithoutStaged(hash envelope.Hash) State {
	s.Staged = slices.DeleteFunc(slices.Clone(s.Staged), func(h envelope.Hash) bool { return h == hash })
	return s
}

// Stage returns the step that stores a content, for a step of its set to name later.
func (r *Reconciler) Stage(slot string, v Version, data []byte) Step {
	return Step{Slot: slot, Action: Stage, Version: v, Data: data, State: r.State(slot).withStaged(v.Hash)}
}
