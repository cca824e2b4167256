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
	// Resume returns the number of the last version that a peer need not be sent, given which it holds.
	Resume(slot string, held func(envelope.Vector) bool) (int, error)
	// After returns the first version that the slot held after a number; its own number is 0 if there is none.
	After(slot string, number int) (Version, int, error)
}

func (m *Manager) dirOf(settings Settings, peer Peer) (string, error) {
	if settings.Mode != Collect {
		return "", nil
	}
	collector, ok := m.store.(Collector)
	if !ok {
		return "", errors.New("mode collect needs a Store that is a Collector")
	}
	return collector.DirOf(peer)
}

// backlogDue returns the next past version for a collector. It needs m.mu held.
func (s *session) backlogDue(slot string, state State, l *lane) (flight, bool) {
	backlog, ok := s.m.store.(Backlog)
	if !ok || s.peer.Mode != Collect || s.indexes > 0 {
		return flight{}, false
	}
	held := func(vector envelope.Vector) bool { return covered(vector, l.known) }
	var err error
	if !l.resumed {
		l.shipped, err = backlog.Resume(slot, held)
		l.resumed, l.newToPeer = err == nil, len(l.known) == 0
	}
	withheld := s.withheld(slot)
	for err == nil {
		var f flight
		if f.version, f.number, err = backlog.After(slot, max(l.shipped, withheld.Through)); f.number == 0 {
			break
		}
		// A game that was given up before the collector knew the slot is in conflict with nothing there.
		f.historyOnly = l.newToPeer && f.version.Exists() && !covered(f.version.Vector, state.good())
		sendable := f.version.Damage != "" || f.version.Exists() && (!f.historyOnly || !f.version.Deleted)
		if sendable && l.lacks(f.version) {
			f.form = l.formFor(f.version)
			return f, true
		}
		l.shipped = f.number
	}
	if err != nil { // the latest version still goes
		l.lastNack = "history cannot be read: " + err.Error()
	}
	return flight{}, false
}
