package replica

import (
	"fmt"
	"slices"
	"time"

	"savescope/engine/envelope"
)

// Connection is a live link.
type Connection struct {
	Peer
	RTT     time.Duration // of the latest heartbeat
	Out, In envelope.Transfer
	Arrived uint64 // differs whenever a version, or a part of a large one, has arrived
	Asked   uint64 // the latest question on this link; see Manager.Ask
	Coming  Coming
	Bytes   uint64 // that the link has received, if it counts them
}

// Connections returns the live links.
func (m *Manager) Connections() []Connection {
	m.mu.Lock()
	defer m.mu.Unlock()
	list := make([]Connection, len(m.sessions))
	for i, s := range m.sessions {
		list[i] = Connection{s.peer, s.rtt, s.out, s.in, s.arrived.Load(), s.asking.sent, s.asking.coming, 0}
		if gauge, ok := s.link.(envelope.Gauge); ok {
			list[i].Bytes = gauge.BytesReceived()
		}
	}
	return list
}

// Progress is how far one slot has got.
type Progress struct {
	Confirmed envelope.Hash // the latest head that some peer is known to have had
	Links     []LinkState
}

// Pending reports whether any link still has work to do for the slot.
func (p Progress) Pending() bool {
	return slices.ContainsFunc(p.Links, func(l LinkState) bool { return l.Awaiting != "" })
}

// LinkState is one slot on one link.
type LinkState struct {
	Peer     Peer
	Sent     uint64        // the last sequence sent
	Received uint64        // the last sequence taken
	Hash     envelope.Hash // the latest version that the peer is known to hold
	Base     envelope.Hash // what the next diff will be made against
	Awaiting string        // in words; empty when nothing is
	Refused  bool          // the peer will not take the head
	Retrying bool          // it has not taken it yet
	LastNack string
}

// Progress returns the state of a slot on every live link.
func (m *Manager) Progress(slot string) Progress {
	m.mu.Lock()
	defer m.mu.Unlock()
	state, _ := m.rec.view(slot)
	p := Progress{Confirmed: m.confirmed[slot]}
	for _, s := range m.sessions {
		if !s.serves(slot) {
			continue
		}
		l := s.lanes[slot]
		if l == nil {
			l = &lane{}
		}
		link := LinkState{
			Peer: s.peer, Sent: m.sequences[route{s.peer.ID, slot}], Received: m.rec.LastSequence(slot, s.peer.ID),
			Base: l.base, Awaiting: s.awaiting(slot, state, l), Refused: slices.Contains(l.refused, state.Head.Hash), LastNack: l.lastNack,
		}
		link.Retrying = l.backoff > 0 && link.Awaiting != ""
		if len(l.known) > 0 {
			link.Hash = l.known[len(l.known)-1].Hash
		}
		p.Links = append(p.Links, link)
	}
	return p
}

func (s *session) awaiting(slot string, state slotState, l *lane) string {
	_, due := s.due(slot, l)
	switch {
	case s.indexes > 0:
		return "its index"
	case l.flight != nil:
		return fmt.Sprintf("an answer to #%d", l.flight.sequence)
	case due && l.backoff > 0:
		return "a retry"
	case due:
		return "its turn to be sent"
	case l.asked && state.wanted && !state.Head.Deleted:
		return "a snapshot"
	}
	return ""
}
