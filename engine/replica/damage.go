package replica

import (
	"errors"

	"savescope/engine/envelope"
)

// Damaged is a Store that knows whether the file in a slot is damaged. A collector is told so. The versions that it is
// sent cannot show that, since a tester who puts the last good save back makes no new one.
type Damaged interface {
	// Damage returns why the file that is in the slot now is damaged, or "".
	Damage(slot string) string
}

// tellDamage tells a collector, which has all of the slot's versions, whether its file is damaged. It needs m.mu held.
func (s *session) tellDamage(slot string, state State, l *lane) {
	store, ok := s.m.store.(Damaged)
	if !ok || s.peer.Mode != Collect || !s.sends || len(state.Evidence) == 0 || l.tellingDamage {
		return
	}
	cause := clip(store.Damage(slot))
	if l.toldDamage != nil && *l.toldDamage == cause || len(s.shown(slot).Evidence) == 0 {
		return
	}
	l.toldDamage, l.tellingDamage = &cause, true
	s.running.Go(func() {
		s.post(envelope.Envelope{
			Type: envelope.Custom, Channel: envelope.ChannelControl, Topic: topicDamage, Slot: slot, Note: cause,
		})
		s.m.mu.Lock()
		defer s.m.mu.Unlock()
		l.tellingDamage = false
		s.wake(slot)
	})
}

// takeDamage notes what a tester says of the file in one of its slots.
func (s *session) takeDamage(slot, cause string) error {
	if state := s.m.rec.State(slot); s.dir == "" || !state.offers() || state.TesterDamage == cause {
		return nil
	}
	note := func() (Step, error) {
		state := s.m.rec.State(slot)
		state.TesterDamage = cause
		return Step{Slot: slot, Action: Adopt, State: state}, nil
	}
	if _, err := s.m.update(slot, note, s.m.Commit); !errors.Is(err, ErrRefused) { // else it is no longer a slot here
		return err
	}
	return nil
}
