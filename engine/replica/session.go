package replica

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"savescope/engine/envelope"
)

// session is the Manager's side of one link. It passes each envelope to the part that deals with its kind.
type session struct {
	conn      *conn
	reader    envelope.Serializer
	password  *passwordProof
	outbox    *outbox
	inbox     *inbox
	indexes   *indexExchange
	questions *questions
	list      *sessionList
}

func newSession(c *conn, reader envelope.Serializer, list *sessionList) *session {
	s := &session{conn: c, reader: reader, password: &passwordProof{conn: c}, list: list}
	s.outbox = newOutbox(c, encoder{c, s.password})
	s.inbox = newInbox(c, s.outbox, s.password)
	s.indexes = &indexExchange{conn: c, outbox: s.outbox}
	s.questions = &questions{conn: c, outbox: s.outbox, relaying: func() bool { return list.receivingFromOther(c) }}
	return s
}

func (s *session) start() {
	s.conn.spawn(s.loop)
	s.conn.spawn(s.password.offer)
	s.conn.spawn(func() { s.indexes.send("", false) })
}

// loop sends the small envelopes and keeps the session's schedules.
func (s *session) loop() {
	c := s.conn
	heartbeat := time.NewTicker(heartbeatInterval)
	defer heartbeat.Stop()
	var snapshots <-chan time.Time
	if every := c.settings.SnapshotInterval; every > 0 {
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		snapshots = ticker.C
	}
	c.report(c.transmit(c.meter.nextPing()))
	for {
		select {
		case <-c.ctx.Done():
			return
		case e := <-c.small:
			c.report(c.transmit(e))
		case <-heartbeat.C:
			c.report(c.transmit(c.meter.nextPing()))
		case <-snapshots:
			s.outbox.sendDiffedInFull()
		}
	}
}

// Receive implements envelope.Session.
func (s *session) Receive(frame []byte) error {
	started := time.Now()
	e, err := s.reader.Unmarshal(frame)
	if err != nil {
		return err
	}
	if e.Slot != "" || carriesVersion(e) {
		e.Slot = s.conn.names.local(e.Slot)
	}
	event := Event{Kind: Received, Envelope: e, Bytes: len(frame)}
	switch {
	case carriesVersion(e):
		s.inbox.receiveVersion(event, started)
		return nil
	case !e.PayloadIntact():
		return fmt.Errorf("the payload of a %s envelope does not match its hash", e.Type)
	case e.Type == envelope.Ack, e.Type == envelope.Nack:
		s.inbox.receiveAnswer(event)
		return nil
	case hasTopic(e, TopicSave):
		s.inbox.receiveList(event, started)
		return nil
	case hasTopic(e, topicIndex):
		s.conn.emit(event)
		return s.indexes.receive(e.Payload)
	}
	return s.receiveMessage(event)
}

// receiveMessage deals with the envelopes that are about no version.
func (s *session) receiveMessage(event Event) (err error) {
	e := event.Envelope
	var step Step
	switch {
	case e.Type == envelope.Pong:
		event.Elapsed = s.conn.meter.notePong(e.Sequence)
	case hasTopic(e, topicReady):
		s.outbox.retryNow(e.Slot)
	case hasTopic(e, topicDamage):
		s.conn.report(s.inbox.receiveDamage(e.Slot, e.Note))
	case hasTopic(e, topicAsk):
		s.questions.receiveQuestion(e.Sequence)
	case hasTopic(e, topicComing):
		err = s.questions.receiveAnswer(e)
	case hasTopic(e, topicProof):
		event.Outcome, err = s.password.receive(e)
	default:
		step = s.conn.rec.Receive(s.password.sender(), e)
	}
	if err != nil {
		return err
	}
	s.conn.emit(event)
	if step.Answer {
		s.conn.post(step.Reply)
	}
	return nil
}

// Close implements envelope.Session.
func (s *session) Close(cause error) {
	s.conn.end()
	s.list.remove(s)
	s.outbox.stopTimers()
	s.conn.running.Wait()
	s.conn.pending.forgetLink(s.conn)
	s.conn.emit(Event{Kind: Disconnected, Err: cause})
}

// Moving implements envelope.Meter.
func (s *session) Moving(out, in envelope.Transfer) {
	s.conn.meter.noteTransfers(out, in)
	s.conn.emit(Event{Kind: Changed})
}

// sessionList is the live sessions. The list is replaced and never changed, so it can be used without its lock.
type sessionList struct {
	mu   sync.Mutex
	list []*session
}

func (l *sessionList) all() []*session {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.list
}

func (l *sessionList) add(s *session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.list = append(slices.Clip(l.list), s)
}

func (l *sessionList) remove(s *session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.list = slices.DeleteFunc(slices.Clone(l.list), func(other *session) bool { return other == s })
}

// receivingFromOther reports whether a version is arriving on any link but this one.
func (l *sessionList) receivingFromOther(c *conn) bool {
	return slices.ContainsFunc(l.all(), func(s *session) bool { return s.conn != c && s.inbox.busy() })
}
