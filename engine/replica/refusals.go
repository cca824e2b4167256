package replica

import (
	"errors"
	"maps"
	"sync"
	"time"

	"savescope/engine/envelope"
)

const (
	recheckPace = 3 * time.Second
	maxRefusals = 16 << 10 // on a link; one past that is offered again at the next connection
)

// Obstructed is a Held that can tell, without a version's content, that it would refuse it.
type Obstructed interface {
	// Obstacle returns an error that wraps ErrObstacle, or nil.
	Obstacle(Version) error
}

// obstacle returns why the Store would not take a version now, as far as it can tell, or nil.
func (m *Manager) obstacle(slot string, v Version) error {
	held, err := m.store.Hold(slot)
	if err != nil {
		return err
	}
	defer held.Release()
	if obstructed, ok := held.(Obstructed); ok {
		return obstructed.Obstacle(v)
	}
	return nil
}

// refusals are the versions from one peer that an obstacle keeps out. The peer does not try those again
// by itself, so it is told when the obstacle has gone. The zero value is ready to use.
type refusals struct {
	mu       sync.Mutex
	bySlot   map[string]Version
	checking bool
}

// add reports whether a check has to be started.
func (r *refusals) add(slot string, v Version) (start bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bySlot == nil {
		r.bySlot = map[string]Version{}
	}
	if len(r.bySlot) < maxRefusals {
		r.bySlot[slot] = Version{Hash: v.Hash, Size: v.Size, Deleted: v.Deleted}
	}
	start = !r.checking
	r.checking = true
	return start
}

func (r *refusals) remove(slot string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.bySlot, slot)
}

// all returns a copy. If that is empty, the check must end.
func (r *refusals) all() map[string]Version {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.checking = len(r.bySlot) > 0
	return maps.Clone(r.bySlot)
}

// watchObstacle watches for the end of the obstacle that a version has met, if that is what err is.
func (s *session) watchObstacle(e envelope.Envelope, err error) {
	if !errors.Is(err, ErrObstacle) {
		s.refusals.remove(e.Slot)
		return
	}
	if !s.refusals.add(e.Slot, versionIn(e)) {
		return
	}
	s.m.mu.Lock()
	defer s.m.mu.Unlock()
	if s.ctx.Err() == nil {
		s.running.Go(s.recheckRefusals)
	}
}

func (s *session) recheckRefusals() {
	for pause := recheckPace; ; {
		select {
		case <-s.ctx.Done():
			return
		case <-time.After(pause):
		}
		started := time.Now()
		refused := s.refusals.all()
		if len(refused) == 0 {
			return
		}
		for slot, v := range refused {
			if s.ctx.Err() == nil && s.m.obstacle(slot, v) == nil {
				s.refusals.remove(slot)
				s.post(readyFor(slot))
			}
		}
		pause = max(recheckPace, 50*time.Since(started)) // a small part of a core, however many there are
	}
}

func readyFor(slot string) envelope.Envelope {
	return envelope.Envelope{Type: envelope.Custom, Channel: envelope.ChannelControl, Topic: topicReady, Slot: slot}
}
