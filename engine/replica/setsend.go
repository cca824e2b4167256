package replica

import (
	"slices"
	"time"

	"savescope/engine/envelope"
)

// DirectSendSet is DirectSend for a whole save, whose files are in the Store. A slot with no file here is removed from
// the tester's set.
func (r *Reconciler) DirectSendSet(set []SetSlot, files map[string]Version, now time.Time, forced bool) SetStep {
	steps := make([]Step, len(set))
	for i, m := range set {
		v, given := files[m.Slot]
		v.Saved, v.Deleted = now.UnixMicro(), !given
		steps[i] = r.DirectSend(m.Slot, v, nil, forced)
		steps[i].Stored, steps[i].State.OutgoingWhole = true, true
		if v.Hash == m.State.Head.Hash {
			steps[i].Action = Adopt
		}
	}
	return SetStep{Steps: steps}
}

// endDirectSend forgets the save that a tester has answered.
func endDirectSend(set []SetSlot, a directSendAnswered) SetStep {
	steps := IdleSteps(set)
	for i, m := range set {
		if sent := m.State.Outgoing; m.State.Sending() && sent.Saved == a.version.Saved {
			steps[i].Action, steps[i].State = Adopt, m.State.answered(a.overtaken && sent.Hash != m.State.Head.Hash)
		}
	}
	return SetStep{Steps: steps}
}

// receiveDirectSet decides on a collector's save once. Each version's vector is what the collector had seen of that
// slot.
func (a ancestry) receiveDirectSet(set []SetSlot, in SetInput) SetStep {
	sent, theirs := in.Members[0].Version, map[string]Version{}
	if !in.list.Partial {
		for _, m := range set {
			theirs[m.Slot] = Version{Deleted: true, Saved: sent.Saved, Origin: sent.Origin}
		}
	}
	for _, m := range in.Members {
		theirs[m.Slot] = m.Version
	}
	result := SetStep{Steps: IdleSteps(set), Outcome: "applied"}
	if slices.ContainsFunc(set, func(m SetSlot) bool { return m.State.LastDirectSend == sent.Saved }) {
		result.Outcome = "already have it"
		result.Overtaken = slices.ContainsFunc(set, func(m SetSlot) bool { return !m.State.Overtaken.IsZero() })
		return result
	}
	result.Overtaken = !in.list.Forced && slices.ContainsFunc(set, func(m SetSlot) bool {
		v, listed := theirs[m.Slot]
		return listed && (m.Held || m.State.playedOnSince(v.Vector) && m.differsFrom(v))
	})
	for i, m := range set {
		v, listed := theirs[m.Slot]
		if !listed {
			continue
		}
		step := &result.Steps[i]
		step.Action, step.Version = Adopt, v.with(nil)
		step.State.LastDirectSend, step.State.Overtaken = sent.Saved, envelope.Hash{}
		switch {
		case result.Overtaken && m.differsFrom(v):
			step.Action, step.State.Overtaken = Record, v.Hash
			result.Outcome = overtakenNote
		case !result.Overtaken:
			if v.Hash != m.State.Head.Hash {
				step.State.Taken = envelope.Counter{}
				step.Action, step.State = Write, a.onTop(m.Slot, step.State, step.Version)
			}
			step.fill()
		}
	}
	keepSides(set, result.Steps, sidesOf(set))
	return result
}
