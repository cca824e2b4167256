package replica

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fxamacker/cbor/v2"

	"savescope/engine/envelope"
)

const (
	// comingPace is how often a peer that has asked is told what is still coming, so that it can tell work from silence.
	comingPace = 400 * time.Millisecond
	firstCheck = 2 * time.Millisecond
	lastCheck  = 100 * time.Millisecond
)

// Refresher is a Store that may have changes which it has not noticed yet.
type Refresher interface {
	// Refresh commits them, as far as it can within a few seconds.
	Refresh(context.Context)
}

// Coming is a peer's latest answer to the question of what it still has for this node.
type Coming struct {
	Question uint64 `cbor:"-" json:"-"`
	Answers  int    `cbor:"-" json:"-"`                         // how many there have been on this link
	Done     bool   `cbor:"1,keyasint,omitempty" json:"done"`   // all that it had when it was asked has been answered
	Slots    int    `cbor:"2,keyasint,omitempty" json:"slots"`  // that are still to come
	Failed   int    `cbor:"3,keyasint,omitempty" json:"failed"` // slots that this node could not take for now
}

// asking is the state of the questions on one link. m.mu guards it.
type asking struct {
	sent   uint64 // our latest question
	coming Coming // the peer's latest answer

	received  uint64 // the peer's latest question
	answering bool
}

// Ask has a connected peer send all that it has for this node without delay, and say when it has.
// It returns the number of the question, which is higher than any before on any link, or 0 if there is no link.
func (m *Manager) Ask(peer string) uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	i := slices.IndexFunc(m.sessions, func(s *session) bool { return s.peer.ID == peer })
	if i < 0 {
		return 0
	}
	m.questions++
	s := m.sessions[i]
	s.asking.sent = m.questions
	e := envelope.Envelope{Type: envelope.Custom, Channel: envelope.ChannelControl, Topic: topicAsk, Sequence: m.questions}
	s.running.Go(func() { s.post(e) })
	return m.questions
}

func (s *session) takeComing(e envelope.Envelope) error {
	coming := Coming{Question: e.Sequence}
	if err := cbor.Unmarshal(e.Payload, &coming); err != nil {
		return fmt.Errorf("read %s: %w", topicComing, err)
	}
	s.m.mu.Lock()
	defer s.m.mu.Unlock()
	if e.Sequence == s.asking.sent {
		coming.Answers = s.asking.coming.Answers + 1
		s.asking.coming = coming
	}
	return nil
}

// takeQuestion answers one question at a time, and of those that come meanwhile only the last.
func (s *session) takeQuestion(question uint64) {
	s.m.mu.Lock()
	defer s.m.mu.Unlock()
	s.asking.received = question
	if s.asking.answering || s.ctx.Err() != nil {
		return
	}
	s.asking.answering = true
	s.running.Go(func() {
		for again := true; again; {
			s.answer(question)
			s.m.mu.Lock()
			again, question = s.asking.received != question, s.asking.received
			s.asking.answering = again
			s.m.mu.Unlock()
		}
	})
}

// answer sends what the peer lacks, and tells it how much is left until nothing is. Saves that are made meanwhile
// do not count, or a game that keeps saving here would keep the peer waiting for ever.
func (s *session) answer(question uint64) {
	refreshed := make(chan struct{})
	s.running.Go(func() {
		defer close(refreshed)
		if refresher, ok := s.m.store.(Refresher); ok && s.sends {
			refresher.Refresh(s.ctx)
		}
	})
	var owed map[string]Version // nil until the folder has been looked at, and the peer's index has come
	var coming Coming
	told := time.Now()
	for pause := firstCheck; !coming.Done; pause = min(2*pause, lastCheck) {
		select {
		case <-s.ctx.Done():
			return
		case <-refreshed:
			refreshed, pause = nil, firstCheck
		case <-time.After(pause):
		}
		s.m.mu.Lock()
		relaying := owed == nil && s.relaying()
		if owed == nil && refreshed == nil && s.indexes == 0 && !relaying {
			owed = s.hurry()
		}
		coming.Failed += s.dropDelivered(owed)
		coming.Slots, coming.Done = len(owed), owed != nil && len(owed) == 0
		if relaying {
			coming.Slots = 1
		}
		latest := s.asking.received
		s.m.mu.Unlock()
		if latest != question {
			return
		}
		if coming.Done || time.Since(told) >= comingPace {
			s.report(s.tell(question, coming))
			told = time.Now()
		}
	}
}

func (s *session) tell(question uint64, coming Coming) error {
	payload, err := cbor.Marshal(coming)
	if err != nil {
		return err
	}
	e := envelope.Envelope{Type: envelope.Custom, Channel: envelope.ChannelControl, Topic: topicComing, Sequence: question}
	e.SetPayload(payload)
	s.post(e)
	return nil
}

// relaying reports whether a version that may have to be passed on is arriving from another peer. It needs m.mu held.
func (s *session) relaying() bool {
	return s.sends && slices.ContainsFunc(s.m.sessions, func(other *session) bool {
		return other != s && (other.in.Total > 0 || len(other.taking[0])+len(other.taking[1]) > 0)
	})
}

// hurry ends every wait on the link, and returns the slots that the peer lacks, with their heads. It needs m.mu held.
func (s *session) hurry() map[string]Version {
	owed := map[string]Version{}
	for slot, l := range s.lanes {
		if _, due := s.due(slot, l); due || l.flight != nil {
			owed[slot] = s.m.rec.State(slot).Head
			l.lastSent, l.notBefore, l.backoff = time.Time{}, time.Time{}, 0
			s.wake(slot)
		}
	}
	return owed
}

// dropDelivered takes out the slots that the peer has answered, and counts the failures. It needs m.mu held.
func (s *session) dropDelivered(owed map[string]Version) (failed int) {
	for slot, head := range owed {
		switch l := s.lanes[slot]; {
		case l.backoff > 0:
			failed++
		case s.sends && head.Exists() && l.knows(head):
		case l.flight != nil, l.queued:
			continue
		default:
			if _, due := s.due(slot, l); due {
				continue
			}
		}
		delete(owed, slot)
	}
	return failed
}
