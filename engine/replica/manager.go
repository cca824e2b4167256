package replica

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"savescope/engine/envelope"
)

// Options are what a Manager is made of. The zero value is a Manager with no folder, which keeps
// the last snapshot of each slot in memory.
type Options struct {
	Settings Settings
	Clock    envelope.Clock // default envelope.SystemClock
	Store    Store
}

// Manager decides what to send, and broadcasts through every registered transport. Each link has its
// own queue, so a slow or dead peer delays no other. It is safe for concurrent use.
type Manager struct {
	rec     *Reconciler
	clock   envelope.Clock
	store   Store
	patches patches
	unkept  unkept

	wiring     sync.Mutex // held while transports connect and close, which call back under mu
	enabled    bool
	transports []envelope.Transport

	mu          sync.Mutex
	sessions    []*session
	sequences   map[route]uint64         // the last one sent in this epoch
	confirmed   map[string]envelope.Hash // each slot's latest head that a peer was known to hold
	subscribers []*func(Event)
	questions   uint64 // how many have been asked
}

type route struct{ peer, slot string }

// NewManager returns a Manager that is not yet enabled.
func NewManager(opts Options) *Manager {
	m := &Manager{
		rec: NewReconciler(opts.Settings, rand.Uint64(), opts.Store), clock: opts.Clock, store: opts.Store,
		sequences: map[route]uint64{}, confirmed: map[string]envelope.Hash{},
	}
	if m.clock == nil {
		m.clock = envelope.SystemClock{}
	}
	if m.store == nil {
		m.store = &memoryStore{Reconciler: m.rec}
	}
	return m
}

// Reconciler returns the Manager's Reconciler. Commit its steps through the Manager.
func (m *Manager) Reconciler() *Reconciler { return m.rec }

// Publish makes data the slot's next version and sends it, as a diff where that pays. Unchanged bytes
// send nothing. It does not wait for peers. The caller must not change data afterwards.
func (m *Manager) Publish(slot string, data []byte) error {
	if slot == "" {
		slot = envelope.DefaultSlot
	}
	if clip(slot) != slot {
		return fmt.Errorf("publish: a slot's name must be UTF-8 and at most %d bytes", envelope.MaxText)
	}
	if _, settings := m.rec.view(slot); int64(len(data)) > settings.MaxSize {
		return fmt.Errorf("publish %s: %d bytes is past the limit of %d", slot, len(data), settings.MaxSize)
	}
	v := Describe(data, m.clock.Now())
	_, err := m.update(slot, func() (Step, error) { return m.rec.Edit(slot, v, data), nil }, m.Commit)
	return err
}

// Resolve ends a slot's conflict, here and on every peer.
func (m *Manager) Resolve(slot string, keep Side) error {
	_, err := m.update(slot, func() (Step, error) { return m.rec.Resolve(slot, keep, m.clock.Now()) }, m.Commit)
	return err
}

// update takes one decision on a slot, makes it durable and commits it.
func (m *Manager) update(slot string, decide func() (Step, error), commit func(Step)) (Step, error) {
	held, err := m.store.Hold(slot)
	if err != nil {
		return Step{}, err
	}
	defer held.Release()
	step, err := decide()
	if err == nil && step.Action != None {
		step, err = held.Keep(step)
	}
	if err == nil {
		commit(step)
	}
	return step, err
}

// Commit takes a step that a Store has made durable by itself, and offers the result to every peer.
func (m *Manager) Commit(step Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.commit(step)
}

func (m *Manager) commit(step Step) {
	m.rec.Commit(step)
	m.patches.keep(step.Slot, step.Patch, step.Version.Hash)
	for _, s := range m.sessions {
		s.wake(step.Slot)
	}
}

// Snapshot sends a slot's head in full to every connected peer that takes versions, and returns those peers.
func (m *Manager) Snapshot(slot string) []Peer {
	m.mu.Lock()
	defer m.mu.Unlock()
	var peers []Peer
	for _, s := range m.sessions {
		if s.sends {
			s.force(slot)
			peers = append(peers, s.peer)
		}
	}
	return peers
}

// Ready tells peers that a slot which was busy, or refused, can take their versions now.
func (m *Manager) Ready(slot string) {
	for _, s := range slices.DeleteFunc(m.live(), func(s *session) bool { return !s.serves(slot) }) {
		select {
		case s.small <- readyFor(slot):
		default: // a stalled peer is not waited for; it retries by itself
		}
	}
}

// Broadcast sends a program's own message to every connected peer, whose subscribers see it.
func (m *Manager) Broadcast(channel envelope.Channel, topic string, payload []byte) error {
	if strings.HasPrefix(topic, "sync/") || clip(topic) != topic {
		return fmt.Errorf(`broadcast: a topic must be UTF-8, at most %d bytes, and not start with "sync/"`, envelope.MaxText)
	}
	e := envelope.Envelope{Type: envelope.Custom, Channel: channel, Topic: topic}
	e.SetPayload(payload)
	sessions := m.live()
	errs := make([]error, len(sessions))
	var wg sync.WaitGroup
	for i, s := range sessions {
		wg.Go(func() { errs[i] = s.transmit(e) })
	}
	wg.Wait()
	return errors.Join(errs...)
}

func (m *Manager) live() []*session {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.sessions)
}

// memoryStore is the Store of a Manager with no folder. The Reconciler holds the bytes, so keeping a step is free.
type memoryStore struct {
	*Reconciler
	held sync.Mutex
}

func (s *memoryStore) Hold(string) (Held, error) {
	s.held.Lock()
	return s, nil
}

func (s *memoryStore) Keep(step Step) (Step, error) { return step, nil }

func (s *memoryStore) Release() { s.held.Unlock() }
