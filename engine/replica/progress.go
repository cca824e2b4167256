package replica

import (
	"cmp"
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
	sessions := m.sessions.all()
	list := make([]Connection, len(sessions))
	for i, s := range sessions {
		now := s.conn.meter.read()
		list[i] = Connection{Peer: s.conn.peer, RTT: now.rtt, Out: now.out, In: now.in, Arrived: now.arrived}
		list[i].Asked, list[i].Coming = s.questions.latest()
		if gauge, ok := s.conn.link.(envelope.Gauge); ok {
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
	Hash     envelope.Hash // the latest version that the peer is known to have
	Base     envelope.Hash // what the next diff will be made against
	Awaiting string        // in words; empty when nothing is
	Refused  bool          // the peer will not take the head
	Retrying bool          // it has not taken it yet
	LastNack string
}

// Progress returns the state of a slot on every live link.
func (m *Manager) Progress(slot string) Progress {
	var progress Progress
	for _, s := range m.sessions.all() {
		if s.conn.names.serves(slot) {
			progress.Links = append(progress.Links, s.outbox.linkState(slot))
		}
	}
	progress.Confirmed = m.ledger.confirmedHead(slot)
	return progress
}

func (o *outbox) linkState(slot string) LinkState {
	o.mu.Lock()
	defer o.mu.Unlock()
	c, p := o.conn, cmp.Or(o.slots[slot], &peerSlot{})
	state, _ := c.rec.view(slot)
	link := LinkState{
		Peer: c.peer, Sent: c.ledger.lastSequence(c.peer.ID, slot), Received: c.rec.LastSequence(slot, c.peer.ID),
		Base: p.base, Refused: slices.Contains(p.refused, state.Head.Hash),
	}
	_, due := o.view.due(slot, p, o.indexes == 0)
	note, failing := p.failing()
	switch {
	case o.indexes > 0:
		link.Awaiting = "its index"
	case p.transfer != nil:
		link.Awaiting = fmt.Sprintf("an answer to #%d", p.transfer.sequence)
	case due && failing:
		link.Awaiting = "a retry"
	case due && p.delivery != nil:
		link.Awaiting = "the rest of its set"
	case due:
		link.Awaiting = "its turn to be sent"
	case p.snapshotAsked && state.snapshotWanted && !state.Head.Deleted:
		link.Awaiting = "a snapshot"
	}
	link.LastNack, link.Retrying = note, failing && link.Awaiting != ""
	if len(p.known) > 0 {
		link.Hash = p.known[len(p.known)-1].Hash
	}
	return link
}
