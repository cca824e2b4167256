package replica

import (
	"time"

	"savescope/engine/envelope"
)

// Input is something that a Manager asks its Store to apply to one slot.
type Input struct {
	Slot string
	kind inputKind
}

// inputKind is what has happened, and how it is decided on.
type inputKind interface {
	decide(r *Reconciler, slot string) (Step, error)
}

// Decide returns the step that an input leads to.
func (r *Reconciler) Decide(in Input) (Step, error) { return in.kind.decide(r, in.Slot) }

// published is new content from Manager.Publish.
type published struct {
	version Version
	data    []byte
}

func (p published) decide(r *Reconciler, slot string) (Step, error) {
	return r.Edit(slot, p.version, p.data), nil
}

// resolved is a choice from Manager.Resolve.
type resolved struct {
	keep Side
	now  time.Time
}

func (c resolved) decide(r *Reconciler, slot string) (Step, error) {
	return r.Resolve(slot, c.keep, c.now)
}

// received is a peer's version.
type received struct {
	from     Sender
	envelope envelope.Envelope
}

func (v received) decide(r *Reconciler, _ string) (Step, error) {
	return r.Receive(v.from, v.envelope), nil
}

// listed is a version in a peer's index. It shows a rolled-back state before a version leaves with a wrong vector.
type listed struct{ version Version }

// contradicts reports whether the version shows that the slot's own vector cannot be trusted.
func (l listed) contradicts(s State, mode Mode) bool {
	return !mode.Passive() && s.contradictedBy(l.version)
}

func (l listed) decide(r *Reconciler, slot string) (Step, error) {
	s, settings := r.view(slot)
	if !l.contradicts(s.State, settings.Mode) {
		return Step{Slot: slot}, nil
	}
	return Step{Slot: slot, Action: Adopt, State: r.ancestry.makeConcurrent(slot, s.State)}, nil
}

// damageReported is a tester's word on why the file in its slot is damaged. The cause is "" once it no longer is.
type damageReported struct{ cause string }

func (d damageReported) decide(r *Reconciler, slot string) (Step, error) {
	state := r.State(slot)
	state.TesterDamage = d.cause
	return Step{Slot: slot, Action: Adopt, State: state}, nil
}

// directSendAnswered says that a tester has taken a collector's save, or will not take it.
type directSendAnswered struct {
	version   Version
	overtaken bool
}

func (a directSendAnswered) decide(r *Reconciler, slot string) (Step, error) {
	state := r.State(slot)
	if state.Outgoing.Saved != a.version.Saved {
		return Step{Slot: slot}, nil
	}
	return Step{Slot: slot, Action: Adopt, State: state.answered(a.overtaken)}, nil
}
