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

// Obstructed is a Store that can tell, without a version's content, that it would refuse it.
type Obstructed interface {
	// Obstacle returns why the slot cannot take the version now, or nil. The error wraps ErrObstacle or ErrBusy.
	Obstacle(slot string, v Version) error
}

func obstacle(store Store, slot string, v Version) error {
	if obstructed, ok := store.(Obstructed); ok {
		return obstructed.Obstacle(slot, v)
	}
	return nil
}

// refusals are the versions from one peer that an obstacle keeps out. The peer does not try those again
// by itself, so it is told when the obstacle has gone.
type refusals struct {
	conn *conn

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

// note watches for the end of the obstacle that a version has met, if that is what err is.
func (r *refusals) note(e envelope.Envelope, err error) {
	if !errors.Is(err, ErrObstacle) {
		r.remove(e.Slot)
		return
	}
	if r.add(e.Slot, versionIn(e)) {
		r.conn.spawn(r.recheck)
	}
}

func (r *refusals) recheck() {
	pause := recheckPace
	for {
		select {
		case <-r.conn.ctx.Done():
			return
		case <-time.After(pause):
		}
		started := time.Now()
		refused := r.all()
		if len(refused) == 0 {
			return
		}
		for slot, v := range refused {
			if !r.conn.ended() && obstacle(r.conn.store, slot, v) == nil {
				r.remove(slot)
				r.conn.post(readyFor(slot))
			}
		}
		pause = max(recheckPace, 50*time.Since(started)) // This takes a small part of a core, however many there are.
	}
}

func readyFor(slot string) envelope.Envelope {
	return envelope.Envelope{Type: envelope.Custom, Channel: envelope.ChannelControl, Topic: topicReady, Slot: slot}
}
