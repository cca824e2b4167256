package replica

import (
	"errors"

	"savescope/engine/envelope"
)

// A collector knows a tester's slot X as DIR/X, and the tester never learns DIR, or of any other.

// Collector is a Store that can keep each peer's slots apart. Mode Collect needs one.
type Collector interface {
	// DirOf returns the peer's own directory, which is the same every time and no other peer's.
	DirOf(Peer) (string, error)
}

// Backlog is a Store that remembers past versions. A collector is sent every one, in order, where
// another peer is sent only the latest.
type Backlog interface {
	// Resume returns the number of the last version that a peer need not be sent, given which it has.
	Resume(slot string, peerHas func(envelope.Vector) bool) (int, error)
	// After returns the first version that the slot had after a number; its own number is 0 if there is none.
	After(slot string, number int) (Version, int, error)
}

// testerDir returns the directory that has a peer's slots, or "" on a node that is no collector.
func testerDir(store Store, mode Mode, peer Peer) (string, error) {
	if mode != Collect {
		return "", nil
	}
	collector, ok := store.(Collector)
	if !ok {
		return "", errors.New("mode collect needs a Store that is a Collector")
	}
	return collector.DirOf(peer)
}

// Damaged is a Store that knows whether the file in a slot is damaged. A collector is told so. The versions that it is
// sent cannot show that, since a tester who puts the last good save back makes no new one.
type Damaged interface {
	// Damage returns why the file that is in the slot now is damaged, or "".
	Damage(slot string) string
}
