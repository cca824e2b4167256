package replica

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"savescope/engine/envelope"
)

// Edit decides on a change made on this node: new content, a delete, or a version marked as damaged.
// Content equal to the head's, and any change in a passive mode, leaves the head as it is.
func (r *Reconciler) Edit(slot string, v Version, data []byte) Step {
	return r.edit(slot, v, data, r.ancestry.onTop)
}

// Found is Edit for content that is not known to descend from the head, such as a file in a folder
// that was replaced. It will conflict with what peers have, unless it is the way back from an earlier such loss.
func (r *Reconciler) Found(slot string, v Version, data []byte) Step {
	step := r.edit(slot, v, data, func(slot string, s State, v Version) State {
		if s.returnsWith(v) {
			return r.ancestry.onTop(slot, s, v)
		}
		s.Left = s.Head.Made
		return r.ancestry.branch(slot, s, v, nil)
	})
	if unsent := &step.State.Unsent; !unsent.Hash.IsZero() {
		unsent.Unrelated = true
	}
	return step
}

// SavedOver is Edit for a save by a game that never loaded the head, which came from a peer. The save descends from
// the earlier version that the game did load, and is in conflict with the head.
func (r *Reconciler) SavedOver(slot string, v Version, data []byte, loaded envelope.Vector) Step {
	if _, settings := r.view(slot); settings.OnConflict == Newest { // the save would win that conflict
		return r.Edit(slot, v, data)
	}
	step := r.edit(slot, v, data, func(slot string, s State, v Version) State {
		if loaded.Covers(s.Head.Vector) || len(loaded) == envelope.MaxVectorLen {
			loaded = nil
		}
		s.Rivals = append(slices.Clip(s.Rivals), s.Head)
		return r.ancestry.branch(slot, s, v, loaded)
	})
	step.savedOver = true
	return step
}

// returnsWith reports whether v is the rival that carries on from the head which the slot left. What the slot had
// in between is then given up. Any other rival may be a new game, which is the same bytes on every machine.
func (s State) returnsWith(v Version) bool {
	left := Version{Made: s.Left}
	return !left.madeBefore(s.Head) && slices.ContainsFunc(s.Rivals, func(r Version) bool {
		return r.Hash == v.Hash && left.madeBefore(r)
	})
}

func (r *Reconciler) edit(slot string, v Version, data []byte, place func(string, State, Version) State) Step {
	s, settings := r.view(slot)
	v.Origin, v.Vector, v.Made = settings.Self, nil, envelope.Counter{}
	step := Step{Slot: slot, Action: Write, Version: v, Data: data, State: s.State}
	switch {
	case v.Damage != "":
		step.Action = Record
		if !settings.Mode.Passive() {
			step.State = s.withEvidence(v)
		}
	case s.Head.Exists() && s.Head.Hash == v.Hash && v.FoldersGone <= s.Head.FoldersGone:
		step.Version.Vector, step.Version.Made = s.Head.Vector, s.Head.Made
		step.State.Unsent = Unsent{}
	case !settings.Mode.Passive():
		step.State = place(slot, s.State, v)
		step.Version = step.State.Head
	case v.Deleted:
		step.State.Unsent = Unsent{}
	case containsHash(s.Rivals, v.Hash) && !s.HasSides(): // equal content is no conflict, but one file is no whole side
		rival := s.Rivals[slices.IndexFunc(s.Rivals, func(rival Version) bool { return rival.Hash == v.Hash })]
		step.State.Taken = rival.Made
		step.State = r.ancestry.onTop(slot, step.State, v)
		step.Version = step.State.Head
	default:
		step.State.Unsent = Unsent{v, s.Unsent.Unrelated || !s.Head.Exists()}
	}
	return step
}

// Displace amends a Write that turned out to replace content which nobody had seen. That content
// becomes a rival, or evidence if it is damaged; Displace returns it as it should be recorded.
func (r *Reconciler) Displace(step Step, v Version) (Step, Version) {
	_, settings := r.view(step.Slot)
	v.Origin = settings.Self
	switch {
	case settings.Mode.Passive():
	case v.Damage != "":
		step.State = step.State.withEvidence(v)
	case v.Hash != step.State.Head.Hash:
		// An id of its own, or our next edit would cover it and close the conflict unseen.
		v = v.madeOn(nil, r.ancestry.newWriter(step.Slot, step.State, v))
		step.State.Rivals = append(slices.Clip(step.State.Rivals), v)
	}
	return step, v
}

// Side is the version that stays when a conflict is resolved.
type Side string

// The sides of a conflict.
const (
	Ours   Side = "ours"
	Theirs Side = "theirs"
)

const sidePrefix = "from "

// From returns the side that was made on the node with this id.
func From(origin string) Side { return Side(sidePrefix + origin) }

// Resolve ends a conflict with a version that descends from all sides, so that it ends on every node.
func (r *Reconciler) Resolve(slot string, keep Side, now time.Time) (Step, error) {
	origin, named := strings.CutPrefix(string(keep), sidePrefix)
	if keep != Ours && keep != Theirs && !named {
		return Step{}, fmt.Errorf("keep %q or %q, not %q", Ours, Theirs, keep)
	}
	s, settings := r.view(slot)
	if len(s.Rivals) == 0 {
		return Step{}, ErrNoConflict
	}
	step := Step{Slot: slot, Action: Adopt, Version: s.Ours()}
	if keep == Theirs {
		step.Action, step.Version = Write, s.Rivals[0]
		if slices.ContainsFunc(s.Rivals, func(v Version) bool { return v.Hash != step.Version.Hash }) {
			return Step{}, ErrSeveralRivals
		}
	}
	ours := origin == settings.Self.ID && step.Version.Origin.ID == origin // though a rival may have been made here too
	for _, rival := range s.Rivals {
		if named && !ours && rival.Origin.ID == origin {
			step.Action, step.Version = Write, rival
		}
	}
	if named && step.Version.Origin.ID != origin {
		return Step{}, fmt.Errorf("no side of the conflict is from %s", origin)
	}
	var unsent Unsent
	if step.Action == Write {
		s.Taken = step.Version.Made
	} else {
		unsent = s.Unsent
	}
	if !step.Version.Exists() { // our side stays in the slot, but may not be sent, and so cannot be the head
		step.Version = s.Rivals[len(s.Rivals)-1]
		s.Taken = step.Version.Made
	}
	if !step.Version.Deleted {
		var err error
		if step.Data, err = r.Load(slot, step.Version.Hash); err != nil {
			return Step{}, err
		}
	}
	step.Version.Modified = cmp.Or(step.Version.Modified, step.Version.Saved)
	step.Version.Saved = now.UnixMicro()
	step = r.settle(step, s.State)
	step.State.Unsent = unsent
	return step, nil
}

// Join is Resolve with new content, such as a merge of the sides.
func (r *Reconciler) Join(slot string, v Version, data []byte) Step {
	s, settings := r.view(slot)
	v.Origin = settings.Self
	return r.settle(Step{Slot: slot, Action: Write, Version: v, Data: data}, s.State)
}

func (r *Reconciler) settle(step Step, s State) Step {
	for _, rival := range s.Rivals {
		s.Head.Vector = s.Head.Vector.Join(rival.Vector)
	}
	step.State = r.ancestry.onTop(step.Slot, s, step.Version)
	step.Version = step.State.Head
	return step
}
