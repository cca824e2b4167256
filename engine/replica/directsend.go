package replica

import "savescope/engine/envelope"

// overtakenNote is in the Ack of a collector's save that was kept out of the slot.
const overtakenNote = "played on since the collector last saw this slot, so the save waits in history"

// DirectSend decides on a version for the tester whose slot this is. It waits in the slot's state until that tester has
// answered. There it goes on top of what the collector has seen of the slot by now or, if forced, of anything.
func (r *Reconciler) DirectSend(slot string, v Version, data []byte, forced bool) Step {
	s, settings := r.view(slot)
	v.Origin, v.Vector = settings.Self, nil
	step := Step{Slot: slot, Action: Record, Version: v, Data: data, State: s.State}
	for _, seen := range s.good() {
		v.Vector = v.Vector.Join(seen.Vector)
	}
	step.State.Outgoing, step.State.Forced, step.State.Overtaken = v, forced, envelope.Hash{}
	step.State.OutgoingWhole = false
	return step
}

// answered returns the state once the tester has answered Outgoing.
func (s State) answered(overtaken bool) State {
	if overtaken {
		s.Overtaken = s.Outgoing.Hash
	}
	s.Outgoing, s.Forced, s.OutgoingWhole = Version{}, false, false
	return s
}

// isDirectSend reports whether an envelope is a collector's explicit send, the one thing that is taken from it.
func isDirectSend(from Mode, e envelope.Envelope) bool {
	return from == Collect && e.Type == envelope.Snapshot && !e.HistoryOnly && !e.Deleted
}

// receiveDirectSend decides on it once: if the Ack was lost, the game may have been played since.
// The version's vector is what the collector had seen of the slot.
func (r *Reconciler) receiveDirectSend(step Step, forced bool) Step {
	s, seen := step.State, step.Version.Vector
	step.Version.Vector = nil
	switch v := step.Version; {
	case s.LastDirectSend == v.Saved:
		step.Outcome = "already have it"
	case !forced && s.playedOnSince(seen) && v.Hash != s.Head.Hash:
		s.LastDirectSend, s.Overtaken = v.Saved, v.Hash
		step = step.decide(Record, s, overtakenNote)
	default:
		step = r.Deliver(step)
	}
	if step.State.Overtaken == step.Version.Hash {
		step.Reply.Note = overtakenNote
	}
	return step
}

// Overtaken reports whether the step keeps a collector's save out of the slot.
func (step Step) Overtaken() bool { return step.Action == Record && step.Outcome == overtakenNote }

// Deliver makes a step put its version, which is a collector's save, in the slot.
func (r *Reconciler) Deliver(step Step) Step {
	s := step.State
	s.LastDirectSend, s.Overtaken, s.Taken = step.Version.Saved, envelope.Hash{}, envelope.Counter{}
	step = step.decide(Write, r.ancestry.onTop(step.Slot, s, step.Version), "applied")
	step.Version, step.Reply.Note = step.State.Head, ""
	return step
}

// playedOnSince reports whether the slot has progress that the vector does not cover.
func (s State) playedOnSince(seen envelope.Vector) bool {
	return !s.Unsent.Hash.IsZero() || !s.Head.Deleted && !s.HeadIsDirectSend() && !seen.Covers(s.Head.Vector)
}

// HeadIsDirectSend reports whether the head is the last save that a collector sent.
func (s State) HeadIsDirectSend() bool {
	return s.LastDirectSend != 0 && s.Head.Saved == s.LastDirectSend
}
