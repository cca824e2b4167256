package replica

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"savescope/engine/envelope"
)

// conn is one link as every part of its session uses it: who is at the other end, how to send there, and the
// goroutines that end with it. Its fields never change, and its parts have their own locks.
type conn struct {
	*shared
	settings Settings
	link     envelope.Link
	peer     Peer
	hello    helloPayload // The peer's.
	sends    bool         // Versions travel to the peer.
	sets     SetStore     // It is nil unless both ends have sets.
	names    *names
	meter    meter
	small    chan envelope.Envelope // Answers and heartbeats wait here, so that receiving never waits for sending.

	ctx      context.Context
	cancel   context.CancelFunc
	starting sync.Mutex // Keeps a goroutine from being started while the link ends.
	running  sync.WaitGroup
}

func newConn(all *shared, settings Settings, link envelope.Link, peer Peer, hello helloPayload, dir string) *conn {
	c := &conn{
		shared: all, settings: settings, link: link, peer: peer, hello: hello, sends: flows(settings.Mode, peer.Mode),
		names: newNames(all.store, dir), small: make(chan envelope.Envelope, 256),
	}
	if hello.reads(capabilitySets) {
		c.sets, _ = all.store.(SetStore)
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c
}

// spawn runs work on a goroutine of the link, unless that has ended.
func (c *conn) spawn(work func()) {
	c.starting.Lock()
	defer c.starting.Unlock()
	if !c.ended() {
		c.running.Go(work)
	}
}

func (c *conn) ended() bool { return c.ctx.Err() != nil }

// end tells the link's goroutines to stop. No more start after it.
func (c *conn) end() {
	c.starting.Lock()
	defer c.starting.Unlock()
	c.cancel()
}

// post queues a small envelope.
func (c *conn) post(e envelope.Envelope) {
	select {
	case c.small <- e:
	case <-c.ctx.Done():
	}
}

func (c *conn) postIfRoom(e envelope.Envelope) {
	select {
	case c.small <- e:
	default:
	}
}

// transmit stamps an envelope and puts it on the link.
func (c *conn) transmit(e envelope.Envelope) error { return c.transmitWith(e, "") }

// transmitWith also tells subscribers why it goes as it does.
func (c *conn) transmitWith(e envelope.Envelope, why string) error {
	e.Time, e.Epoch = c.clock.Now(), c.rec.ancestry.epoch
	leaving := e
	leaving.Slot = c.names.remote(e.Slot)
	frame, err := c.settings.Serializer.Marshal(leaving)
	if limit := frameLimit(c.hello.MaxSize); len(frame) > limit { // The peer would end the link.
		err = fmt.Errorf("%d bytes is past that node's limit of %d", len(frame), limit)
	}
	if err == nil {
		c.emit(Event{Kind: Sent, Envelope: e, Bytes: len(frame), Outcome: why})
		err = c.link.Send(c.ctx, e.Channel, frame)
	}
	if err != nil {
		return fmt.Errorf("send %s: %w", e.Type, err)
	}
	return nil
}

// emit tells subscribers of something that happened on this link.
func (c *conn) emit(event Event) {
	event.Peer = c.peer
	c.subscribers.emit(event)
}

// report tells subscribers of an error, unless it is only the link ending, which Close reports.
func (c *conn) report(err error) {
	if err != nil && !c.ended() && !errors.Is(err, envelope.ErrLinkEnded) {
		c.emit(Event{Kind: Failed, Err: err})
	}
}
