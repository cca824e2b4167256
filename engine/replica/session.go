package replica

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"savescope/engine/envelope"
)

const (
	heartbeatInterval = 3 * time.Second
	// A restarted QUIC peer answers with a reset only to a packet of more than 42 bytes.
	heartbeatPadding = 32
)

// session is the Manager's side of one link.
type session struct {
	m        *Manager
	settings Settings
	link     envelope.Link
	peer     Peer
	greeting greeting
	reader   envelope.Serializer
	sends    bool   // versions travel to the peer
	dir      string // on a collector, the peer's own

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	small   chan envelope.Envelope // answers and heartbeats; queued, so that receiving never waits on sending
	taking  [2]chan struct{}       // hold one for each small, and each large, version that is being unpacked and kept

	spellings spellings
	refusals  refusals

	arrived atomic.Uint64 // goes up whenever a version, or a part of a large one, arrives

	// The rest is guarded by m.mu.
	lanes    map[string]*lane
	windows  [3]window
	indexes  int  // how many of the peer's indexes are awaited; no version leaves meanwhile
	fetching bool // the peer's resync index is arriving
	owed     int  // how many of its resyncs our index has yet to answer
	ping     uint64
	pingSent time.Time
	rtt      time.Duration
	out, in  envelope.Transfer
	speed    speedometer
	secrecy  secrecy
	asking   asking
}

func newSession(m *Manager, settings Settings, link envelope.Link, g greeting, reader envelope.Serializer) *session {
	s := &session{
		m: m, settings: settings, link: link, greeting: g, reader: reader,
		peer: Peer{ID: link.Peer(), Name: g.Name, Mode: g.Mode}, sends: flows(settings.Mode, g.Mode),
		small: make(chan envelope.Envelope, 256), lanes: map[string]*lane{},
		windows: [3]window{{free: smallWindow}, {free: largeWindow}, {free: 1}}, indexes: 1,
		taking: [2]chan struct{}{make(chan struct{}, smallAtOnce), make(chan struct{}, largeAtOnce)},
	}
	if addresser, ok := link.(envelope.Addresser); ok {
		s.peer.Address = addresser.Address()
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

func (s *session) start() {
	s.running.Go(s.loop)
	s.running.Go(s.offerProof)
	s.running.Go(func() { s.sendIndex("", false) })
}

// loop sends the small envelopes and keeps the session's schedules.
func (s *session) loop() {
	heartbeat := time.NewTicker(heartbeatInterval)
	defer heartbeat.Stop()
	var snapshots <-chan time.Time
	if every := s.settings.SnapshotInterval; every > 0 {
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		snapshots = ticker.C
	}
	s.report(s.transmit(s.nextPing()))
	for {
		select {
		case <-s.ctx.Done():
			return
		case e := <-s.small:
			s.report(s.transmit(e))
		case <-heartbeat.C:
			s.report(s.transmit(s.nextPing()))
		case <-snapshots:
			s.forceDiffed()
		}
	}
}

func (s *session) nextPing() envelope.Envelope {
	s.m.mu.Lock()
	defer s.m.mu.Unlock()
	s.ping, s.pingSent = s.ping+1, time.Now()
	e := envelope.Envelope{Type: envelope.Ping, Channel: envelope.ChannelUnreliable, Sequence: s.ping}
	e.SetPayload(make([]byte, heartbeatPadding))
	return e
}

func (s *session) post(e envelope.Envelope) {
	select {
	case s.small <- e:
	case <-s.ctx.Done():
	}
}

// transmit stamps an envelope and puts it on the link.
func (s *session) transmit(e envelope.Envelope) error { return s.transmitWith(e, "") }

// transmitWith also tells subscribers why it goes as it does.
func (s *session) transmitWith(e envelope.Envelope, why string) error {
	e.Time, e.Epoch = s.m.clock.Now(), s.m.rec.epoch
	leaving := e
	leaving.Slot = s.remote(e.Slot)
	frame, err := s.settings.Serializer.Marshal(leaving)
	if limit := frameLimit(s.greeting.MaxSize); len(frame) > limit { // the peer would end the link
		err = fmt.Errorf("%d bytes is past that node's limit of %d", len(frame), limit)
	}
	if err == nil {
		s.m.emit(Event{Kind: Sent, Peer: s.peer, Envelope: e, Bytes: len(frame), Outcome: why})
		err = s.link.Send(s.ctx, e.Channel, frame)
	}
	if err != nil {
		return fmt.Errorf("send %s: %w", e.Type, err)
	}
	return nil
}

// report tells subscribers of an error, unless it is only the link ending, which Close reports.
func (s *session) report(err error) {
	if err != nil && s.ctx.Err() == nil && !errors.Is(err, envelope.ErrLinkEnded) {
		s.m.emit(Event{Kind: Failed, Peer: s.peer, Err: err})
	}
}

// Close implements envelope.Session.
func (s *session) Close(cause error) {
	s.m.mu.Lock()
	s.cancel()
	s.m.sessions = slices.DeleteFunc(s.m.sessions, func(other *session) bool { return other == s })
	for _, l := range s.lanes {
		s.stopTimer(l)
	}
	s.m.mu.Unlock()
	s.running.Wait()
	s.m.unkept.forgetLink(s)
	s.m.emit(Event{Kind: Disconnected, Peer: s.peer, Err: cause})
}

// Moving implements envelope.Meter.
func (s *session) Moving(out, in envelope.Transfer) {
	s.m.mu.Lock()
	if in != s.in {
		s.arrived.Add(1)
	}
	s.out, s.in = out, in
	s.m.mu.Unlock()
	s.m.emit(Event{Kind: Changed, Peer: s.peer})
}
