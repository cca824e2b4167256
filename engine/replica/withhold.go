package replica

import "slices"

// Withholder is a Store that keeps from each peer the slots that were deleted before the two nodes met.
// Not even their names travel.
type Withholder interface {
	// Meet is called when a peer has connected, before anything is sent to it.
	Meet(peer string) error
	// Withheld is called with the Manager locked.
	Withheld(peer, slot string) Withheld
}

// Withheld is the part of a slot's past that a peer is not sent. The zero value withholds nothing.
type Withheld struct {
	Through  int       `cbor:"1,keyasint"` // the number of the last such version in history
	Versions []Version `cbor:"2,keyasint"` // those of them that the slot's state offers
}

// Withhold returns what keeps all of a slot's past from a peer, given the number of its last version.
func (s State) Withhold(last int) Withheld {
	w := Withheld{Through: last}
	for _, v := range slices.Concat(s.good(), s.Evidence) {
		w.Versions = append(w.Versions, Version{Hash: v.Hash, Saved: v.Saved})
	}
	return w
}

func (w Withheld) hides(v Version) bool {
	return slices.ContainsFunc(w.Versions, func(hidden Version) bool { return hidden.Hash == v.Hash && hidden.Saved == v.Saved })
}

func (m *Manager) meet(peer string) error {
	if withholder, ok := m.store.(Withholder); ok {
		return withholder.Meet(peer)
	}
	return nil
}

func (s *session) withheld(slot string) Withheld {
	if withholder, ok := s.m.store.(Withholder); ok {
		return withholder.Withheld(s.peer.ID, slot)
	}
	return Withheld{}
}

// shown returns a slot's state without the versions that are kept from the peer.
func (s *session) shown(slot string) State {
	state, w := s.m.rec.State(slot), s.withheld(slot)
	if len(w.Versions) == 0 {
		return state
	}
	if w.hides(state.Head) {
		state.Head = Version{}
	}
	state.Rivals = slices.DeleteFunc(slices.Clone(state.Rivals), w.hides)
	state.Evidence = slices.DeleteFunc(slices.Clone(state.Evidence), w.hides)
	return state
}
