package replica

import (
	"errors"
	"fmt"
	"time"

	"savescope/engine/delta"
	"savescope/engine/envelope"
)

// How many of a link's versions are unpacked at once: a frame of a few bytes can stand for the largest file.
const (
	smallAtOnce = 8
	largeAtOnce = 1
)

// turnFor returns where a version waits to be unpacked. It is small if it cannot turn out large.
func (s *session) turnFor(e envelope.Envelope) chan struct{} {
	size := max(e.Size, int64(len(e.Payload)))
	if e.Encoding == encodingLayered {
		head, _ := delta.ReadLayered(e.Payload) // with an error, nothing is unpacked
		size = max(size, head.PayloadSize)
	}
	if unstated := e.Size == 0 && (e.Encoding != "" || e.Type == envelope.Diff); unstated || size > largeSize {
		return s.taking[1]
	}
	return s.taking[0]
}

// Receive implements envelope.Session.
func (s *session) Receive(frame []byte) error {
	started := time.Now()
	e, err := s.reader.Unmarshal(frame)
	if err != nil {
		return err
	}
	if e.Slot != "" || carriesVersion(e) {
		e.Slot = s.local(e.Slot)
	}
	event := Event{Kind: Received, Peer: s.peer, Envelope: e, Bytes: len(frame)}
	var step Step
	switch {
	case carriesVersion(e):
		s.arrived.Add(1)
		turn := s.turnFor(e)
		turn <- struct{}{}
		defer func() { <-turn }() // subscribers look into it too
		step = s.take(e)
		event.Outcome, event.Elapsed = step.Outcome, time.Since(started)
		step.Reply.Took = event.Elapsed
		if event.Applied = step.Action == Write; event.Applied {
			event.Data = step.Data
		}
	case !e.PayloadIntact():
		return fmt.Errorf("the payload of a %s envelope does not match its hash", e.Type)
	case e.Type == envelope.Ack, e.Type == envelope.Nack:
		s.answered(event)
		return nil
	case e.Type == envelope.Pong:
		event.Elapsed = s.ponged(e)
	case hasTopic(e, topicIndex):
		s.m.emit(event)
		return s.takeIndex(e.Payload)
	case hasTopic(e, topicReady):
		s.ready(e.Slot)
	case hasTopic(e, topicDamage):
		s.report(s.takeDamage(e.Slot, e.Note))
	case hasTopic(e, topicAsk):
		s.takeQuestion(e.Sequence)
	case hasTopic(e, topicComing):
		if err := s.takeComing(e); err != nil {
			return err
		}
	case hasTopic(e, topicProof):
		if event.Outcome, err = s.takeProof(e); err != nil {
			return err
		}
	default:
		step = s.m.rec.Receive(s.sender(), e)
	}
	s.m.emit(event)
	if step.Answer {
		s.post(step.Reply)
	}
	return nil
}

// take has the Reconciler decide on a version and the Store keep it. Only then is the answer an Ack.
func (s *session) take(e envelope.Envelope) Step {
	var turnedDown *Step
	if hasTopic(e, topicAgain) {
		e, turnedDown = s.completeOffer(e)
	}
	var step Step
	if turnedDown != nil {
		step = *turnedDown
	} else {
		step = s.keep(e)
	}
	if step.Reply.Type == envelope.Nack && step.Reply.Reason != envelope.ReasonResend {
		s.m.mu.Lock()
		if l := s.lanes[e.Slot]; l != nil {
			l.lastNack = "sent: " + step.Reply.Note
		}
		s.m.mu.Unlock()
	}
	return step
}

// keep takes a version that has all that is needed to rebuild it.
func (s *session) keep(e envelope.Envelope) Step {
	decide := func() (Step, error) { return s.m.rec.Receive(s.sender(), e), nil }
	step, err := s.m.update(e.Slot, decide, func(step Step) {
		s.m.mu.Lock()
		defer s.m.mu.Unlock()
		if step.heard != nil && s.peer.Mode != Collect { // what a collector gives, it has yet to see in this slot
			l := s.lane(e.Slot)
			if step.astray {
				l.doubt()
			}
			v := step.Version
			if !v.Exists() && v.Damage == "" {
				v = step.State.Head
			}
			l.asked = l.asked && !v.Deleted // it has no snapshot to give now
			l.share(v, s.m.retain(step.Data))
		}
		s.m.commit(step)
	})
	s.watchObstacle(e, err)
	if err != nil && !errors.Is(err, ErrRefused) {
		s.m.unkept.add(s, e, err)
	} else {
		s.m.unkept.settle(s, e.Slot)
	}
	if err != nil {
		return nackFor(e, err)
	}
	return step
}

// answered ends the flight that an Ack or a Nack is for. Subscribers hear of the answer before what it sets off.
func (s *session) answered(event Event) {
	e := event.Envelope
	s.m.mu.Lock()
	l := s.lanes[e.Slot]
	var f *flight
	if l != nil && l.flight != nil && l.flight.sequence == e.Sequence {
		f = l.flight
		event.Elapsed = time.Since(f.started)
		s.timed(*f, e)
	}
	s.m.mu.Unlock()
	s.m.emit(event)
	if f != nil && f.gift && (e.Type == envelope.Ack || e.Reason == envelope.ReasonRefused) {
		s.m.mu.Lock()
		l.lastNack = ""
		if e.Type == envelope.Nack {
			l.lastNack = e.Note
		}
		s.m.mu.Unlock()
		overtaken := e.Type == envelope.Ack && e.Note != ""
		if err := s.given(e.Slot, f.version, overtaken); err != nil { // it is sent again later, and the tester knows it
			e.Type, e.Reason, e.Note = envelope.Nack, envelope.ReasonFailed, err.Error()
		}
	}

	s.m.mu.Lock()
	if f != nil && l.flight == f {
		if e.Type == envelope.Ack {
			l.acked(*f)
		} else {
			l.nacked(*f, e.Reason, e.Note, time.Now())
		}
		s.land(e.Slot, l)
	}
	s.m.mu.Unlock()
	s.m.emit(Event{Kind: Changed, Peer: s.peer})
}

func (s *session) ponged(e envelope.Envelope) time.Duration {
	s.m.mu.Lock()
	defer s.m.mu.Unlock()
	if e.Sequence != s.ping {
		return 0
	}
	s.rtt = time.Since(s.pingSent)
	return s.rtt
}

func (s *session) ready(slot string) {
	s.m.mu.Lock()
	defer s.m.mu.Unlock()
	if l := s.lanes[slot]; l != nil {
		l.notBefore, l.backoff, l.refused = time.Time{}, 0, nil
		s.wake(slot)
	}
}
