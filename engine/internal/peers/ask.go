package peers

import (
	"context"
	"slices"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/internal/settings"
	"savescope/engine/replica"
)

const (
	askPace = 10 * time.Millisecond
	// CallPace is how long a peer may be silent before it is called again.
	CallPace = time.Second
	// signOfLife is a number of bytes that heartbeats alone take long to add up to.
	signOfLife = 1000
	// longestWork is how long a peer may say that more is coming while none of it arrives.
	longestWork = time.Minute
)

// Caller reaches out to peers. It has no state of its own.
type Caller struct {
	Book     Book
	Links    *Links
	Settings settings.Source
	Manager  *replica.Manager
	// Refresh records the changes in the folder that have not been noticed yet.
	Refresh func(context.Context)
}

// Ask calls every peer, and waits until each has delivered all that it has for this node or has been silent for a time.
func (c Caller) Ask(ctx context.Context, silence time.Duration) (answers []api.Answer, err error) {
	var questions []*question
	for _, p := range c.Settings().TrustedPeers() {
		now := time.Now()
		questions = append(questions, &question{
			caller: c, peer: p.ID, silence: silence, heard: now, moved: now, called: now,
		})
	}
	if len(questions) > 0 { // A peer's version has to wait for a slot that is still being read.
		c.CallAbsent()
		refreshing, cancel := context.WithTimeout(ctx, silence/2)
		c.Refresh(refreshing)
		cancel()
	}
	for open := slices.Clone(questions); len(open) > 0; time.Sleep(askPace) {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		connections := c.Manager.Connections()
		open = slices.DeleteFunc(open, func(q *question) bool { return q.advance(connections) })
	}
	for _, q := range questions {
		missing := q.coming.Slots + q.coming.Failed
		answers = append(answers, api.Answer{
			Peer: c.Book.Known(q.peer).Name, Complete: q.coming.Done, Missing: missing,
		})
	}
	return answers, nil
}

// call tries at once for a new link, and reports whether the peer is one that has dialled this node.
func (c Caller) call(id string) (met bool) {
	transport, ok := c.Settings().Transport.(envelope.Caller)
	if !ok {
		return false
	}
	address := c.Book.Known(id).Address
	if err := transport.Call(id, address); err != nil {
		c.Links.Note(replica.Event{Kind: replica.Failed, Peer: replica.Peer{ID: id}, Err: err})
	}
	return address != ""
}

// CallAbsent calls each peer that is not connected, and reports whether any of them may now dial this node.
func (c Caller) CallAbsent() (expected bool) {
	connections := c.Manager.Connections()
	for _, p := range c.Settings().TrustedPeers() {
		if !slices.ContainsFunc(connections, func(live replica.Connection) bool { return live.ID == p.ID }) {
			expected = c.call(p.ID) || expected
		}
	}
	return expected
}

// question is the wait for one peer.
type question struct {
	caller  Caller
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
	now, pace := time.Now(), CallPace
	if i := slices.IndexFunc(connections, func(c replica.Connection) bool { return c.ID == q.peer }); i >= 0 {
		c := connections[i]
		q.listen(c, now)
		pace += 2 * c.RTT
		if c.Coming.Question >= q.number { // a new link would start a transfer again
			pace += CallPace
		}
	}
	if q.coming.Done || now.Sub(q.heard) >= q.silence || now.Sub(q.moved) >= q.silence+longestWork {
		return true
	}
	if now.Sub(q.heard) >= pace && now.Sub(q.called) >= pace {
		q.caller.call(q.peer)
		q.called = now
	}
	return false
}

// listen asks a connected peer if that is still to do, and notes any sign of life.
func (q *question) listen(c replica.Connection, now time.Time) {
	if q.number == 0 || c.Asked < q.number {
		asked := q.caller.Manager.Ask(q.peer)
		if q.number == 0 {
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
