package replica

import (
	"encoding/binary"
	"fmt"
	"slices"

	"savescope/engine/envelope"
)

// ancestry gives versions their vectors, and compares them. Its methods are pure.
type ancestry struct {
	epoch uint64 // Differs from run to run. New vector ids derive from it.
}

// place decides what a verified version is to the slot's head.
func (a ancestry) place(step Step, settings Settings, from Mode) Step {
	s, v := step.State, step.Version
	if !v.Exists() { // a sender that keeps no vectors simply replaces the last snapshot
		return step.decide(Write, a.onTop(step.Slot, s, v), "applied")
	}
	if !settings.Mode.Passive() && s.contradictedBy(v) {
		s = a.makeConcurrent(step.Slot, s)
	}
	head, newest, oneWay := s.Head, settings.OnConflict == Newest, !twoWay(from, settings.Mode)
	joined := head.Vector.Join(v.Vector)
	switch {
	case from == Receive && v.Hash != head.Hash && v.Vector.Equal(head.Vector) && outranks(v, head):
		return step.replace(s, v, newest)
	case head.Vector.Covers(v.Vector):
		step.Outcome = "already have it"
		return step
	case head.Exists() && head.Hash == v.Hash:
		s.Taken = v.Made
		if byAge(v, head) < 0 {
			v = head
		}
		s = s.withHead(v.with(joined))
		step.mayHaveLostAncestry = len(s.Rivals) > 0
		return step.decide(Adopt, s, "same content")
	case covered(v.Vector, s.Rivals):
		return step.decide(Adopt, s, "already have it, in a conflict")
	case v.Vector.Covers(head.Vector):
		return step.replace(s, v, newest)
	case (oneWay || newest && !head.Deleted) && head.follows(v):
		return step.decide(Adopt, s.withHead(head.with(joined)), "already have a later one")
	case oneWay && s.carriedOnBy(v):
		return step.replace(s, v.with(joined), newest)
	case v.Deleted:
		return step.decide(Adopt, s.withHead(head.with(joined)), "the delete loses to an edit here")
	case head.Deleted, newest && (v.follows(head) || byPrecedence(v, head) > 0):
		return step.replace(s, v.with(joined), newest)
	case newest:
		return step.decide(Record, s.withHead(head.with(joined)), whyItLoses(v, head))
	}
	return step.conflict(s)
}

// replace makes v the head and puts it in the slot, unless the slot has another game that may not be sent.
func (step Step) replace(s State, v Version, newest bool) Step {
	next := s.withHead(v)
	next.Taken = v.Made
	switch contested := s.Unsent.Unrelated && s.Unsent.Hash != v.Hash; {
	case contested && v.Deleted:
		return step.decide(Adopt, next, "the delete loses to an edit here")
	case contested && !newest:
		return step.conflict(s)
	case contested && byPrecedence(v, s.Unsent.Version) < 0:
		return step.decide(Record, next, whyItLoses(v, s.Unsent.Version))
	}
	next.Unsent = Unsent{}
	return step.decide(Write, next, "applied")
}

// conflict makes the step's version a rival, in place of those that it descends from.
func (step Step) conflict(s State) Step {
	others := uncovered(s.Rivals, step.Version.Vector)
	// A new game has a new id, even if its vector has been joined with a rival's on the way.
	sameWriter := func(rival Version) bool { return rival.Vector.Count(step.Version.Made.ID) > 0 }
	step.mayHaveLostAncestry = len(others) == len(s.Rivals) || !slices.ContainsFunc(s.Rivals, sameWriter)
	s.Rivals = append(others, step.Version)
	return step.decide(Record, s, "conflict: both are kept")
}

func (step Step) decide(action Action, s State, outcome string) Step {
	step.Action, step.State, step.Outcome = action, s, outcome
	return step
}

func (v Version) with(vector envelope.Vector) Version {
	v.Vector = vector
	return v
}

// madeBefore reports whether w's ancestry has the save that v is, whatever else v's has gained since.
func (v Version) madeBefore(w Version) bool {
	return v.Made.Count > 0 && w.Vector.Covers(envelope.Vector{v.Made})
}

// follows reports whether v was played on from w, although their vectors are concurrent.
func (v Version) follows(w Version) bool { return w.madeBefore(v) && !v.madeBefore(w) }

// outranks picks between two receivers' choices among the same versions, as their senders would.
func outranks(v, w Version) bool {
	if v.Deleted != w.Deleted {
		return w.Deleted
	}
	return byPrecedence(v, w) > 0
}

// contradictedBy reports whether v has our own counter ahead, so that our state was rolled back, or our
// vector with other content. Our vector then says nothing about which of the two is the later.
func (s State) contradictedBy(v Version) bool {
	ahead := s.Writer != 0 && !s.Head.Vector.Join(v.Vector.Without(s.Writer)).Covers(v.Vector)
	return s.Head.Exists() && v.Hash != s.Head.Hash && (ahead || v.Vector.Equal(s.Head.Vector))
}

// carriedOnBy reports whether v was played on from the last version that this node took. On a one-way link
// the sender never hears of what was done here since, so v cannot descend from that.
func (s State) carriedOnBy(v Version) bool {
	return !v.madeBefore(s.Head) && (s.Head.madeBefore(v) || Version{Made: s.Taken}.madeBefore(v))
}

// makeConcurrent makes the head concurrent with whatever contradicts it, under a new id. It keeps the ancestry that
// is not in doubt, or a one-way sender's old version would count as news.
func (a ancestry) makeConcurrent(slot string, s State) State {
	head := s.Head
	var kept envelope.Vector
	for _, suspect := range []uint64{s.Writer, head.Made.ID} {
		if rest := head.Vector.Without(suspect); len(rest) < len(head.Vector) {
			kept = rest
			break
		}
	}
	s.Writer, s.Taken = a.newWriter(slot, s, head), envelope.Counter{}
	return s.withHead(head.with(kept.Bump(s.Writer)))
}

// branch makes v the head as a successor to parent alone. Its id is a new one, so that it is concurrent with every
// version that parent does not cover, this node's own too.
func (a ancestry) branch(slot string, s State, v Version, parent envelope.Vector) State {
	s.Writer, s.Taken, s.Unsent = a.newWriter(slot, s, v), envelope.Counter{}, Unsent{}
	return s.withHead(v.madeOn(parent, s.Writer))
}

// onTop makes v the head, as this node's successor to the present one.
func (a ancestry) onTop(slot string, s State, v Version) State {
	id, ok := s.Head.Vector.NextID(s.Writer, a.mark())
	if s.Writer == 0 || !ok {
		id = a.newWriter(slot, s, v)
	}
	s.Writer, s.Unsent = id, Unsent{}
	next := s.withHead(v.madeOn(s.Head.Vector, id))
	if next.Head.Vector.Validate() != nil { // a peer has filled the vector, and no other would read it
		s.Rivals = next.Rivals
		return a.branch(slot, s, v, nil)
	}
	return next
}

func (v Version) madeOn(parent envelope.Vector, id uint64) Version {
	v.Vector = parent.Bump(id)
	v.Made = envelope.Counter{ID: id, Count: v.Vector.Count(id)}
	return v
}

// mark tells this run's ids from those of any other run.
func (a ancestry) mark() uint16 { return uint16(a.epoch) }

// newWriter derives an id that no node has used, from the random epoch.
func (a ancestry) newWriter(slot string, s State, v Version) uint64 {
	sum := envelope.Sum(fmt.Appendf(nil, "%d %q %d %s %s", a.epoch, slot, s.Writer, s.Head.Vector, v.Hash))
	return envelope.FirstID(binary.BigEndian.Uint32(sum[:])|1, a.mark())
}
