package engine

import (
	"context"
	"slices"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/internal/whole"
	"savescope/engine/replica"
)

const (
	askPace  = 10 * time.Millisecond
	callPace = time.Second // how long a peer may be silent before it is called again
	// refreshPatience is how long a file that may be unfinished holds up a question.
	refreshPatience = whole.LongQuiet + whole.ShortQuiet
	// signOfLife is a number of bytes that heartbeats alone take long to add up to.
	signOfLife = 1000
	// longestWork is how long a peer may say that more is coming while none of it arrives.
	longestWork = time.Minute
)

// AskPeers calls every peer, and waits until each has delivered all that it has for this node or has been silent
// for a time. A node that takes nothing from peers asks no one.
func (n *Node) AskPeers(silence time.Duration) ([]api.Answer, error) {
	return call(n, func() (answers []api.Answer, err error) {
		s := n.setup.Load()
		if n.brief() || s.Paused || s.sync.Mode == replica.Send {
			return nil, nil
		}
		var questions []*question
		for _, p := range s.transport.Describe().Peers {
			now := time.Now()
			questions = append(questions, &question{n: n, peer: p.ID, silence: silence, heard: now, moved: now, called: now})
		}
		if len(questions) > 0 { // a peer's version has to wait for a slot that is still being read
			n.callAbsentPeers()
			ctx, cancel := context.WithTimeout(n.ctx, silence/2)
			refresher{n}.Refresh(ctx)
			cancel()
		}
		for open := slices.Clone(questions); len(open) > 0; time.Sleep(askPace) {
			if n.ctx.Err() != nil {
				return nil, api.ErrClosed
			}
			connections := n.manager.Connections()
			open = slices.DeleteFunc(open, func(q *question) bool { return q.advance(connections) })
		}
		n.mu.Lock()
		defer n.mu.Unlock()
		for _, q := range questions {
			answers = append(answers, api.Answer{Peer: n.knownPeer(q.peer).Name, Complete: q.coming.Done, Missing: q.coming.Slots + q.coming.Failed})
		}
		return answers, nil
	})
}

// question is the wait for one peer.
type question struct {
	n       *Node
	peer    string
	silence time.Duration

	number  uint64 // of the first question; a later one, on the same link or another, does as well
	coming  replica.Coming
	arrived uint64
	bytes   uint64

	heard, moved, called time.Time // its last sign of life; the last part of a version; our last call
}

// advance does what is due, and reports whether the wait is over.
func (q *question) advance(connections []replica.Connection) bool {
	now, pace := time.Now(), callPace
	if i := slices.IndexFunc(connections, func(c replica.Connection) bool { return c.ID == q.peer }); i >= 0 {
		c := connections[i]
		q.listen(c, now)
		pace += 2 * c.RTT
		if c.Coming.Question >= q.number { // a new link would start a transfer again
			pace += callPace
		}
	}
	if q.coming.Done || now.Sub(q.heard) >= q.silence || now.Sub(q.moved) >= q.silence+longestWork {
		return true
	}
	if now.Sub(q.heard) >= pace && now.Sub(q.called) >= pace {
		q.n.callPeer(q.peer)
		q.called = now
	}
	return false
}

// listen asks a connected peer if that is still to do, and notes any sign of life.
func (q *question) listen(c replica.Connection, now time.Time) {
	if q.number == 0 || c.Asked < q.number {
		if asked := q.n.manager.Ask(q.peer); q.number == 0 {
			q.number = asked
		}
		q.arrived, q.bytes, q.heard = c.Arrived, c.Bytes, now
	}
	if c.Arrived != q.arrived {
		q.arrived, q.heard, q.moved = c.Arrived, now, now
	}
	if c.Bytes >= q.bytes+signOfLife {
		q.bytes, q.heard = c.Bytes, now
	}
	if c.Coming.Question >= q.number && c.Coming != q.coming {
		q.coming, q.heard = c.Coming, now
	}
}

// callPeer tries at once for a new link, and reports whether the peer is one that has dialled this node.
func (n *Node) callPeer(id string) (met bool) {
	caller, ok := n.setup.Load().transport.(envelope.Caller)
	if !ok {
		return false
	}
	n.mu.Lock()
	address := n.knownPeer(id).Address
	n.mu.Unlock()
	if err := caller.Call(id, address); err != nil {
		n.onLink(replica.Event{Kind: replica.Failed, Peer: replica.Peer{ID: id}, Err: err})
	}
	return address != ""
}

// callAbsentPeers calls each one that is not connected, and reports whether any of them may now dial this node.
func (n *Node) callAbsentPeers() (expected bool) {
	connected := n.connected()
	for _, p := range n.setup.Load().transport.Describe().Peers {
		if !slices.ContainsFunc(connected, func(c replica.Peer) bool { return c.ID == p.ID }) {
			expected = n.callPeer(p.ID) || expected
		}
	}
	return expected
}

// refresher implements replica.Refresher.
type refresher struct{ n *Node }

// Refresh scans the folder, and waits until what it found is recorded. A file that keeps changing is left behind.
func (r refresher) Refresh(ctx context.Context) {
	r.n.scan(false)
	select {
	case <-r.n.queue.drained():
	case <-ctx.Done():
	}
	for started := time.Now(); ctx.Err() == nil && time.Since(started) < refreshPatience && r.unfinished(); {
		time.Sleep(askPace)
	}
}

// unfinished reports whether the game may still be writing a file.
func (r refresher) unfinished() bool {
	r.n.mu.Lock()
	defer r.n.mu.Unlock()
	for _, t := range r.n.roster.slots {
		if t.waiting != nil && !t.waiting.hash.IsZero() {
			return true
		}
	}
	return false
}
