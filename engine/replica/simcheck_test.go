package replica

import (
	"maps"
	"slices"
	"time"

	"savescope/engine/envelope"
)

// simSave is the truth about one content, which is kept without vectors.
type simSave struct {
	name, slot string
	maker      *simNode
	vector     envelope.Vector // that it was made with; only to tell that it has been joined with no other
	data       []byte
	at         time.Time
	parent     envelope.Hash // what its slot held when the game saved it
	adrift     bool          // it has been in a slot whose node could not know its parent

	// Of a save that a collector sends.
	forced bool
	seen   []envelope.Hash // what the collector had of the slot
}

// overrule notes that someone knowingly put one content of a slot in place of another. The zero hash is a delete.
func (s *sim) overrule(slot string, winner, loser envelope.Hash) {
	s.overruled[simKey{slot, winner}] = append(s.overruled[simKey{slot, winner}], loser)
}

// choose is overrule for content that had been saved before, which is then as good as new.
func (s *sim) choose(slot string, winner, loser envelope.Hash) {
	s.overrule(slot, winner, loser)
	s.chosen[winner] = true
}

// overrules reports whether a chain of such choices leads from loser to winner.
func (s *sim) overrules(slot string, winner, loser envelope.Hash) bool {
	reached := []envelope.Hash{winner}
	for i := 0; i < len(reached); i++ {
		for _, next := range s.overruled[simKey{slot, reached[i]}] {
			if !slices.Contains(reached, next) {
				reached = append(reached, next)
			}
		}
	}
	return slices.Contains(reached, loser)
}

func (s *sim) setAdrift(hash envelope.Hash) {
	if save := s.saves[hash]; save != nil {
		save.adrift = true
	}
}

// playedOnFrom follows only the ancestry that nodes can know. The rest is concurrent, and on a two-way link a conflict.
func (s *sim) playedOnFrom(later, earlier envelope.Hash) bool {
	for save := s.saves[later]; save != nil && !save.adrift; save = s.saves[save.parent] {
		if save.parent == earlier {
			return true
		}
	}
	return false
}

// checkBytes judges a peer's version that is about to reach a slot, or history as a good one.
func (s *sim) checkBytes(n *simNode, step Step) {
	save := s.saves[step.Version.Hash]
	if save == nil || string(save.data) != string(step.Data) {
		s.failf("bytes that nobody saved: %s in %s of %s", s.name(step.Version.Hash), step.Slot, n.id)
	}
}

// checkWrite judges a peer's version that is about to reach a slot.
func (s *sim) checkWrite(n *simNode, step Step) {
	old, incoming := n.files[step.Slot], step.Version.Hash
	save, from := s.saves[incoming], s.sender.settings.Mode
	slot := step.Slot[len(step.Slot)-1:] // without a collector's directory
	switch {
	case from == Collect && n.settings.Mode != Send && save != nil && save.maker == s.sender:
		s.checkGift(n, slot, incoming)
	case n.settings.Mode == Send, from.Passive() && !n.settings.Mode.Passive():
		s.failf("against the modes: %s wrote to %s", s.sender.id, n.id)
	case old.IsZero(), slices.Contains(s.overruled[simKey{slot, envelope.Hash{}}], old): // someone has deleted it
	case save != nil && !s.chosen[incoming] && old == n.states[step.Slot].Head.Hash && s.playedOnFrom(old, incoming):
		s.failf("an older save: %s replaced %s on %s", save.name, s.name(old), n.id)
	case s.policy == Newest, s.overrules(slot, incoming, old):
	case !twoWay(from, n.settings.Mode) && s.givesWay(n, slot, old, incoming):
		if !n.settings.Mode.Passive() { // its peers may have that change too
			s.overrule(slot, incoming, old)
		}
	default:
		s.failf("a hidden conflict: %s replaced %s on %s", s.name(incoming), s.name(old), n.id)
	}
}

// givesWay reports whether the node itself changed the slot, from something that the incoming save overrules.
func (s *sim) givesWay(n *simNode, slot string, old, incoming envelope.Hash) bool {
	for _, base := range n.changedFrom(slot, old) {
		if s.overrules(slot, incoming, base) {
			return true
		}
	}
	return false
}

// checkGift fails if a collector's save replaces one that the collector had not seen.
func (s *sim) checkGift(n *simNode, slot string, incoming envelope.Hash) {
	old, gift := n.files[slot], s.saves[incoming]
	sent := s.saves[old] != nil && s.saves[old].maker.settings.Mode == Collect
	known := slices.ContainsFunc(gift.seen, func(seen envelope.Hash) bool { return s.overrules(slot, seen, old) })
	if !old.IsZero() && !gift.forced && !sent && !known && s.policy == Manual {
		s.failf("an overtaken send: %s replaced %s on %s", gift.name, s.name(old), n.id)
	}
	s.choose(slot, incoming, old)
	s.overrule(slot, incoming, n.states[slot].Head.Hash)
}

// checkConflict fails if a save that was simply played on from the slot's is taken for a rival.
func (s *sim) checkConflict(n *simNode, step Step) {
	old, incoming := n.files[step.Slot], step.Version.Hash
	head := n.states[step.Slot].Head
	plain := !s.rolledBack && !old.IsZero() && old == head.Hash && head.Vector.Equal(s.saves[old].vector) &&
		!s.saves[old].adrift
	if plain && containsHash(step.State.Rivals, incoming) && s.playedOnFrom(incoming, old) {
		s.failf("a false conflict: %s was played on from %s, which %s holds", s.name(incoming), s.name(old), n.id)
	}
}

// checkRecords fails if a node offers a version that it could not give back.
func (s *sim) checkRecords() {
	for _, n := range s.nodes {
		for slot, state := range n.states {
			for _, v := range slices.Concat(state.good(), state.Evidence) {
				if data, err := n.Load(slot, v.Hash); !v.Deleted && (err != nil || envelope.Sum(data) != v.Hash) {
					s.failf("a version vanished: %s is not in the history of %s", s.name(v.Hash), n.id)
				}
			}
		}
	}
}

// checkAgreement is for when the network has healed and all is quiet.
func (s *sim) checkAgreement() {
	for _, l := range s.links {
		from, to := l.from.settings.Mode, l.to.settings.Mode
		for _, slot := range simSlots {
			ours, theirs := l.from.states[slot], l.to.states[l.to.nameFor(l.from, slot)]
			agreed := theirs.Head.Vector.Covers(ours.Head.Vector) || covered(ours.Head.Vector, theirs.Rivals)
			switch {
			case !ours.Head.Exists() || !flows(from, to):
				continue
			case !twoWay(from, to) && l.reinstalled: // the sender does not hear of that until the next link
				continue
			case twoWay(from, to):
				agreed = containsHash(theirs.good(), ours.Head.Hash) || ours.Head.Deleted && len(theirs.Rivals) > 0
			case from == Receive && s.policy == Newest:
				agreed = ours.Head.Hash == theirs.Head.Hash
			}
			if l.from.Progress(slot).Pending() {
				s.failf("no agreement on %s: %s waits: %+v", slot, l.from.id, l.from.Progress(slot).Links)
			} else if !agreed {
				s.failf("no agreement on %s: %s has %s, and %s has %s", slot, l.from.id, s.describe(ours),
					l.to.id, s.describe(theirs))
			}
		}
	}
}

// checkSurvivors fails if a save that no one has overruled is neither in its maker's slot nor in a conflict there.
func (s *sim) checkSurvivors() {
	hasSender := slices.ContainsFunc(s.nodes, func(n *simNode) bool { return n.settings.Mode == Send })
	if s.policy == Newest || hasSender || s.rolledBack {
		return
	}
	lost := maps.Clone(s.abandoned)
	for key, losers := range s.overruled {
		for _, hash := range losers {
			lost[hash] = lost[hash] || hash != key.hash
		}
	}
	for _, n := range s.nodes {
		for key := range maps.Keys(n.history) {
			if n.settings.Mode == Both && s.saves[key.hash] != nil && !lost[key.hash] &&
				s.saves[key.hash].maker.settings.Mode != Collect && !containsHash(n.states[key.slot].good(), key.hash) {
				s.failf("a version vanished: %s is no longer shown on %s", s.name(key.hash), n.id)
			}
		}
	}
}

// checkSpread fails unless a save is in the slot of every node that it can reach, with no conflict.
// A sender never hears what was chosen at the end of a one-way link, so there a person may have to choose again.
func (s *sim) checkSpread(origin *simNode, slot string, hash envelope.Hash) {
	reached := []*simNode{origin}
	for i := 0; i < len(reached); i++ {
		for _, l := range s.links {
			if l.from != reached[i] || !flows(l.from.settings.Mode, l.to.settings.Mode) {
				continue
			}
			name := l.to.nameFor(l.from, slot)
			if !twoWay(l.from.settings.Mode, l.to.settings.Mode) && len(l.to.states[name].Rivals) > 0 {
				side := Ours
				if l.to.files[name] != hash {
					side = From(origin.id)
				}
				l.to.keepSide(name, side)
				s.settle()
			}
			if l.to.files[name] != hash || len(l.to.states[name].Rivals) > 0 {
				s.failf("no agreement on the last save, %s: %s has %s", s.name(hash), l.to.id,
					s.describe(l.to.states[name]))
			} else if !slices.Contains(reached, l.to) {
				reached = append(reached, l.to)
			}
		}
	}
}

func (n *simNode) nameFor(peer *simNode, slot string) string {
	if n.settings.Mode == Collect {
		return peer.id + "/" + slot
	}
	return slot
}
