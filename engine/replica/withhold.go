package replica

import (
	"slices"

	"savescope/engine/envelope"
)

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
		w.Versions = append(w.Versions, Version{Hash: v.Hash, Saved: v.Saved, Vector: v.Vector})
	}
	return w
}

func (w Withheld) hides(v Version) bool {
	return slices.ContainsFunc(w.Versions, func(hidden Version) bool {
		return hidden.Hash == v.Hash && hidden.Saved == v.Saved || v.deletes(hidden)
	})
}

// deletes reports whether v is the delete that came straight after a version. It may be recorded after the two nodes
// have met, although the file went before.
func (v Version) deletes(before Version) bool {
	count := func(vector envelope.Vector) (sum uint64) {
		for _, c := range vector {
			sum += c.Count
		}
		return sum
	}
	return v.Deleted && before.Exists() && v.Vector.Covers(before.Vector) && count(v.Vector) == count(before.Vector)+1
}
