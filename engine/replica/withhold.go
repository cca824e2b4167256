package replica

import "slices"

// Withholder is a Store that keeps from each peer the slots that were deleted before the two nodes met.
// Not even their names travel.
type Withholder interface {
	// Meet is called when a peer has connected, before anything is sent to it.
	Meet(peer string) error
	// Withheld does no I/O.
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
	return slices.ContainsFunc(w.Versions, func(hidden Version) bool {
		return hidden.Hash == v.Hash && hidden.Saved == v.Saved
	})
}
