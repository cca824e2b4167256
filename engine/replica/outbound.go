package replica

import (
	"fmt"
	"slices"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/memory"
)

// Large versions have a window of their own, so that they can never fill the one for small ones. Those past
// memory.LargeFile have a third, and go one by one, since each end holds all of a version that is in flight.
const (
	largeSize   = 4 << 20
	smallWindow = 32
	largeWindow = 4
)

// window bounds how many versions are in flight on a link.
type window struct {
	free    int
	waiting []string
}

func (s *session) windowFor(v Version) *window {
	switch {
	case v.Size > memory.LargeFile:
		return &s.windows[2]
	case v.Size > largeSize:
		return &s.windows[1]
	}
	return &s.windows[0]
}

// Every method in this file needs m.mu held, but for forceDiffed and fly.

func (s *session) lane(slot string) *lane {
	if s.lanes[slot] == nil {
		s.lanes[slot] = &lane{}
	}
	return s.lanes[slot]
}

func (s *session) due(slot string, l *lane) (flight, bool) {
	state := s.shown(slot)
	if gift := state.Outgoing; s.dir != "" && !gift.Hash.IsZero() && (gift.Size <= s.greeting.MaxSize || !slices.Contains(l.refused, gift.Hash)) {
		return flight{version: gift, form: formSnapshot, gift: true, forced: state.Forced}, true
	} else if !s.sends {
		return flight{}, false
	}
	if f, ok := s.backlogDue(slot, state, l); ok {
		return f, true
	}
	return l.due(state, twoWay(s.settings.Mode, s.peer.Mode))
}

// wake sends the slot's next version if one is due, or arranges to when it may leave.
func (s *session) wake(slot string) {
	state := s.m.rec.State(slot)
	if s.ctx.Err() != nil || !s.serves(slot) || !state.offers() {
		return
	}
	l := s.lane(slot)
	if holds(l.known, state.Head.Hash) {
		s.m.confirmed[slot] = state.Head.Hash
	}
	if s.indexes > 0 || l.flight != nil || l.queued {
		return
	}
	f, ok := s.due(slot, l)
	if !ok {
		s.tellDamage(slot, state, l)
		return
	}
	f.offer = l.offersFirst(f)
	now, w := time.Now(), s.windowFor(f.version)
	switch wait := l.earliest(f, s.settings.DiffInterval).Sub(now); {
	case f.version.Size > s.greeting.MaxSize:
		l.nacked(f, envelope.ReasonRefused, fmt.Sprintf("the file is past that node's limit of %d bytes", s.greeting.MaxSize), now)
		s.wake(slot)
	case wait > 0:
		s.after(l, wait, func() { s.wake(slot) })
	case w.free == 0:
		l.queued, w.waiting = true, append(w.waiting, slot)
	default:
		w.free--
		s.m.sequences[route{s.peer.ID, slot}]++
		f.sequence, f.started = s.m.sequences[route{s.peer.ID, slot}], now
		l.flight, l.lastSent, l.force = &f, now, l.force && !f.forced
		base, baseData := l.base, l.baseData
		s.running.Go(func() { s.fly(slot, &f, base, baseData) })
	}
}

// fly encodes and sends one version.
func (s *session) fly(slot string, f *flight, base envelope.Hash, baseData []byte) {
	done := memory.FileTurn(f.version.Size)
	e, data, why, err := s.encode(slot, *f, base, baseData)
	done()
	s.m.mu.Lock()
	l := s.lanes[slot]
	f.sent, f.data = e.Type, s.m.retain(data)
	f.layered, f.bytes, f.left = e.Encoding == encodingLayered, len(e.Payload), time.Now()
	if earlier := l.untaken; f.offer && earlier != nil { // the answer is to the payload that the peer still has
		f.sent, f.layered = earlier.sent, earlier.layered
	}
	s.m.mu.Unlock()
	if err == nil {
		err = s.transmitWith(e, why)
	}

	s.m.mu.Lock()
	fail := func(note string) {
		if l.flight == f {
			l.nacked(*f, envelope.ReasonFailed, note, time.Now())
			l.untaken = nil // the payload may never have arrived
			s.land(slot, l)
		}
	}
	state := s.m.rec.State(slot)
	if err != nil && l.flight == f && !f.gift && !holds(state.good(), f.version.Hash) && !holds(state.Evidence, f.version.Hash) {
		l.force, l.shipped = l.force || f.forced, max(l.shipped, f.number)
		s.land(slot, l) // a later version has replaced it, and its bytes are gone
		err = nil
	} else if err != nil {
		fail(err.Error())
	} else if l.flight == f {
		s.after(l, answerTimeout, func() { fail("no answer") })
	}
	s.m.mu.Unlock()
	s.report(err)
}

// land ends a lane's flight, and gives its place to the slots that have waited longest.
func (s *session) land(slot string, l *lane) {
	w := s.windowFor(l.flight.version)
	w.free++
	l.flight = nil
	s.stopTimer(l)
	for w.free > 0 && len(w.waiting) > 0 {
		next := w.waiting[0]
		w.waiting = w.waiting[1:]
		s.lanes[next].queued = false
		s.wake(next)
	}
	s.wake(slot)
}

func (s *session) after(l *lane, wait time.Duration, then func()) {
	s.stopTimer(l)
	if s.ctx.Err() == nil {
		l.timer = time.AfterFunc(wait, func() {
			s.m.mu.Lock()
			defer s.m.mu.Unlock()
			then()
		})
	}
}

func (s *session) stopTimer(l *lane) {
	if l.timer != nil {
		l.timer.Stop()
		l.timer = nil
	}
}

func (s *session) force(slot string) {
	if head := s.m.rec.State(slot).Head; s.sends && head.Exists() && !head.Deleted {
		l := s.lane(slot)
		l.force, l.notBefore, l.refused = true, time.Time{}, nil
		l.untaken, l.wary = nil, false
		s.wake(slot)
	}
}

// forceDiffed sends in full every slot that has gone as diffs since its last snapshot.
func (s *session) forceDiffed() {
	s.m.mu.Lock()
	defer s.m.mu.Unlock()
	for slot, l := range s.lanes {
		if l.diffed && (l.flight == nil || l.flight.form != formSnapshot) {
			s.force(slot)
		}
	}
}
