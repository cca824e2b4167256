package replica

import (
	"sync"

	"savescope/engine/envelope"
)

// ledger has the numbers that outlast a link. The zero value is ready to use.
type ledger struct {
	mu        sync.Mutex
	sequences map[route]uint64         // The last one that was sent in this epoch.
	confirmed map[string]envelope.Hash // Each slot's latest head that a peer was known to have.
	questions uint64                   // How many have been asked.
}

type route struct{ peer, slot string }

func (l *ledger) nextSequence(peer, slot string) uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.sequences == nil {
		l.sequences = map[route]uint64{}
	}
	l.sequences[route{peer, slot}]++
	return l.sequences[route{peer, slot}]
}

func (l *ledger) lastSequence(peer, slot string) uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.sequences[route{peer, slot}]
}

// confirm notes that a peer has a slot's head. It asks for the head again under the lock, so that a session which
// read it a moment ago cannot replace a later one.
func (l *ledger) confirm(slot string, head envelope.Hash, slots Slots) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.confirmed == nil {
		l.confirmed = map[string]envelope.Hash{}
	}
	if l.confirmed[slot] != slots.State(slot).Head.Hash {
		l.confirmed[slot] = head
	}
}

func (l *ledger) confirmedHead(slot string) envelope.Hash {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.confirmed[slot]
}

func (l *ledger) nextQuestion() uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.questions++
	return l.questions
}
