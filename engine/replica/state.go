// Package replica decides what to send and what to accept.
//
// The Reconciler is a state machine: envelopes and local edits in, a Step out. The Manager runs a session
// for each connected peer, over any number of transports. Both work on raw bytes and touch no file or socket.
// A Store, if there is one, owns each slot's State and makes the steps durable.
package replica

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"time"

	"savescope/engine/envelope"
)

const (
	maxRivals   = 64 // concurrent versions of one slot
	maxEvidence = 4  // damaged versions of one slot that are still offered to peers
)

// Version describes one content of a slot.
type Version struct {
	Hash    envelope.Hash   `cbor:"1,keyasint,omitzero"` // zero for a delete
	Size    int64           `cbor:"2,keyasint,omitempty"`
	Vector  envelope.Vector `cbor:"3,keyasint,omitempty"` // empty when damaged, or when it may not be sent
	Origin  envelope.Origin `cbor:"4,keyasint,omitzero"`
	Saved   int64           `cbor:"5,keyasint,omitempty"` // microseconds since 1970, by the origin's clock
	Deleted bool            `cbor:"6,keyasint,omitempty"`
	Damage  string          `cbor:"7,keyasint,omitempty"` // why it is damaged, if it is
	// Made is the counter with which it was made. Vector may since have been joined with those of versions that it
	// beat.
	Made envelope.Counter `cbor:"8,keyasint,omitzero"`
	// Modified is its file's modification time, if that is not Saved. It decides nothing.
	Modified int64 `cbor:"9,keyasint,omitempty"`
	// FoldersGone is, for a delete, how many of the directories above the slot went with it.
	FoldersGone uint8 `cbor:"10,keyasint,omitempty"`
	// Side is, for a rival in a set, the number of the side of the conflict that it belongs to.
	Side int `cbor:"11,keyasint,omitempty"`
}

// Describe returns the Version of some content, without ancestry or origin.
func Describe(data []byte, saved time.Time) Version {
	return Version{Hash: envelope.Sum(data), Size: int64(len(data)), Saved: saved.UnixMicro()}
}

// Dated returns v as the version of a file with this modification time. A file cannot have been saved later than v was
// seen.
func (v Version) Dated(modified time.Time) Version {
	if micros := modified.UnixMicro(); micros > v.Saved {
		v.Modified = micros
	} else {
		v.Saved = micros
	}
	return v
}

// FileTime returns the modification time that v's file should have here, or zero if there is none.
// If the origin's clock is ahead, that is taken off, or the file would pass for newer than the next saves made here.
func (v Version) FileTime(now time.Time) time.Time {
	micros := cmp.Or(v.Modified, v.Saved) - max(0, v.Saved-now.UnixMicro())
	if micros <= 0 || micros > math.MaxInt64/1000 {
		return time.Time{}
	}
	return time.UnixMicro(micros)
}

// Exists reports whether v has ancestry; the head of a slot that has had no good version has none.
func (v Version) Exists() bool { return len(v.Vector) > 0 }

// byAge orders versions the same way on every node, the newest last.
func byAge(a, b Version) int {
	return cmp.Or(cmp.Compare(a.Saved, b.Saved), bytes.Compare(a.Hash[:], b.Hash[:]),
		cmp.Compare(a.Origin.ID, b.Origin.ID))
}

// State is all that a node must remember about one slot. Its slices are never changed in place.
type State struct {
	Head           Version   `cbor:"1,keyasint,omitzero"`  // the last good version, which is the one offered
	Rivals         []Version `cbor:"2,keyasint,omitempty"` // versions concurrent with Head: an open conflict
	Evidence       []Version `cbor:"3,keyasint,omitempty"` // the latest damaged versions
	Writer         uint64    `cbor:"4,keyasint,omitempty"` // this node's latest id in the slot's vectors
	Outgoing       Version   `cbor:"5,keyasint,omitzero"`  // on a collector: a save that its tester has yet to be given
	LastDirectSend int64     `cbor:"6,keyasint,omitempty"` // on a tester: when the last such save was made
	// Left is the Made of the head that the slot had when it last lost its ancestry.
	Left envelope.Counter `cbor:"7,keyasint,omitzero"`
	// Taken is the Made of the last version from a peer that Head descends from.
	Taken  envelope.Counter `cbor:"8,keyasint,omitzero"`
	Unsent Unsent           `cbor:"9,keyasint,omitzero"`
	Forced bool             `cbor:"10,keyasint,omitempty"` // Outgoing replaces the tester's save whatever that is
	// Overtaken is the last save that the collector sent, while it waits in the tester's history. Both ends keep it.
	Overtaken envelope.Hash `cbor:"11,keyasint,omitzero"`
	// TesterDamage is, on a collector, why the file in the tester's own slot is damaged, for as long as it is.
	TesterDamage string `cbor:"12,keyasint,omitempty"`
	// Staged has the contents that history keeps until the rest of their set has come.
	Staged        []envelope.Hash `cbor:"13,keyasint,omitempty"`
	OutgoingWhole bool            `cbor:"14,keyasint,omitempty"` // Outgoing is part of a whole set
}

// Sending reports whether a collector has a save that the tester has yet to be given.
func (s State) Sending() bool { return s.Outgoing.Deleted || !s.Outgoing.Hash.IsZero() }

// Unsent is what the slot has in place of the head, on a node whose changes may not be sent. It has no vector.
type Unsent struct {
	Version   `cbor:"1,keyasint"`
	Unrelated bool `cbor:"2,keyasint,omitempty"` // it is not known to descend from the head
}

// Ours returns this node's side of a conflict.
func (s State) Ours() Version {
	if s.Unsent.Unrelated {
		return s.Unsent.Version
	}
	return s.Head
}

// empty reports whether there is nothing to remember.
func (s State) empty() bool { return !s.offers() && len(s.Rivals) == 0 && s.Unsent.Hash.IsZero() }

// offers reports whether there is anything that a peer could be sent.
func (s State) offers() bool {
	return s.Head.Exists() || len(s.Evidence) > 0 || s.Sending() || s.HasSides()
}

// good returns the head and its rivals. Where a side of a set's conflict has only not changed the slot, it has none.
func (s State) good() (versions []Version) {
	if s.Head.Exists() {
		versions = append(versions, s.Head)
	}
	for _, v := range s.Rivals {
		if !v.inSide() || v.newsTo(s.Head) {
			versions = append(versions, v)
		}
	}
	return versions
}

// hasContent reports whether the head, a rival or a piece of evidence has this hash.
func (s State) hasContent(hash envelope.Hash) bool {
	return containsHash(s.good(), hash) || containsHash(s.Evidence, hash)
}

// withHead makes v the head, and drops the rivals that it settles. A side of a set's conflict is left to keepSides.
func (s State) withHead(v Version) State {
	for _, r := range s.Rivals {
		if r.Hash == v.Hash {
			v.Vector = v.Vector.Join(r.Vector)
		}
	}
	if v.Hash == s.Overtaken {
		s.Overtaken = envelope.Hash{}
	}
	s.Head, s.Rivals = v, uncovered(s.Rivals, v.Vector)
	return s
}

func (s State) withEvidence(v Version) State {
	if !containsHash(s.Evidence, v.Hash) {
		all := slices.SortedFunc(slices.Values(append(slices.Clip(s.Evidence), v)), byAge)
		s.Evidence = last(all, maxEvidence)
	}
	return s
}

// uncovered returns the rivals that are not ancestors of the vector, and those that belong to a side.
func uncovered(rivals []Version, by envelope.Vector) []Version {
	return slices.DeleteFunc(slices.Clone(rivals), func(v Version) bool { return !v.inSide() && by.Covers(v.Vector) })
}

// covered reports whether one of the versions is the vector's, or descends from it.
func covered(vector envelope.Vector, by []Version) bool {
	return slices.ContainsFunc(by, func(v Version) bool { return v.Vector.Covers(vector) })
}

// accountsFor reports whether v is w, or has more ancestry. Nodes that took concurrent versions in
// another order have the same vector and other content, and have yet to hear of each other's.
func (v Version) accountsFor(w Version) bool {
	return v.Vector.Covers(w.Vector) && (v.Hash == w.Hash || !v.Vector.Equal(w.Vector))
}

func containsHash(versions []Version, hash envelope.Hash) bool {
	return slices.ContainsFunc(versions, func(v Version) bool { return v.Hash == hash })
}

func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }
