package replica

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"

	"savescope/engine/envelope"
)

// Options are what a Manager is made of. The zero value is a Manager with no folder, which keeps
// the last snapshot of each slot in memory.
type Options struct {
	Settings Settings
	Clock    envelope.Clock // default envelope.SystemClock
	Store    Store          // default: memory
}

// Manager decides what to send, and broadcasts through every registered transport. Each peer has its own queue and
// its own lock, so a slow or dead peer delays no other. It is safe for concurrent use.
type Manager struct {
	*shared
	sessions sessionList

	wiring     sync.Mutex // Held while transports connect and close.
	enabled    bool
	transports []envelope.Transport
}

// shared is what all of a Manager's sessions use. Each part has a lock of its own, under which it does no I/O.
type shared struct {
	rec         *Reconciler
	store       Store
	clock       envelope.Clock
	subscribers subscribers
	ledger      ledger
	patches     patches
	pending     pendingPayloads
}

// NewManager returns a Manager that is not yet enabled.
func NewManager(opts Options) *Manager {
	m := &Manager{shared: &shared{store: opts.Store, clock: opts.Clock}}
	if m.clock == nil {
		m.clock = envelope.SystemClock{}
	}
	if m.store == nil {
		m.store = &memoryStore{reconciler: NewReconciler(opts.Settings, rand.Uint64(), nil), offer: m.Offer}
	}
	m.rec = m.store.Reconciler()
	m.rec.configure(opts.Settings)
	return m
}

// Reconciler returns the Manager's Reconciler.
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
	_, err := m.store.Apply(Input{slot, published{Describe(data, m.clock.Now()), data}})
	return err
}

// Resolve ends a slot's conflict, here and on every peer.
func (m *Manager) Resolve(slot string, keep Side) error {
	_, err := m.store.Apply(Input{slot, resolved{keep, m.clock.Now()}})
	return err
}

// Offer sends each peer what it lacks of a slot, after a step that the Store has carried out. A version that can
// leave at once is sent from the step's own bytes.
func (m *Manager) Offer(step Step) {
	m.patches.keep(step.Slot, step.Patch, step.Version.Hash)
	for _, s := range m.sessions.all() {
		s.outbox.offer(step)
	}
}

// Snapshot sends a slot's head in full to every connected peer that takes versions, and returns those peers.
func (m *Manager) Snapshot(slot string) (peers []Peer) {
	for _, s := range m.sessions.all() {
		if s.conn.sends {
			s.outbox.sendInFull(slot)
			peers = append(peers, s.conn.peer)
		}
	}
	return peers
}

// Resync drops the bases of the slots within a scope, compares them with every connected peer afresh,
// and fetches snapshots. It returns the peers that were asked.
func (m *Manager) Resync(scope string) (peers []Peer) {
	for _, s := range m.sessions.all() {
		if names := s.conn.names; Within(scope, names.dir) || names.serves(scope) {
			s.indexes.resync(scope)
			peers = append(peers, s.conn.peer)
		}
	}
	return peers
}

// Ask has a connected peer send all that it has for this node without delay, and say when it has.
// It returns the number of the question, which is higher than any before on any link, or 0 if there is no link.
func (m *Manager) Ask(peer string) uint64 {
	for _, s := range m.sessions.all() {
		if s.conn.peer.ID == peer {
			return s.questions.ask()
		}
	}
	return 0
}

// Ready tells peers that a slot which was busy, or refused, can take their versions now.
func (m *Manager) Ready(slot string) {
	for _, s := range m.sessions.all() {
		if s.conn.names.serves(slot) {
			s.conn.postIfRoom(readyFor(slot)) // A stalled peer is not waited for. It retries by itself.
		}
	}
}

// Broadcast sends a program's own message to every connected peer, whose subscribers see it.
func (m *Manager) Broadcast(channel envelope.Channel, topic string, payload []byte) error {
	if strings.HasPrefix(topic, "sync/") || clip(topic) != topic {
		return fmt.Errorf(`broadcast: a topic must be UTF-8, at most %d bytes, and not start with "sync/"`,
			envelope.MaxText)
	}
	e := envelope.Envelope{Type: envelope.Custom, Channel: channel, Topic: topic}
	e.SetPayload(payload)
	sessions := m.sessions.all()
	errs := make([]error, len(sessions))
	var wg sync.WaitGroup
	for i, s := range sessions {
		wg.Go(func() { errs[i] = s.conn.transmit(e) })
	}
	wg.Wait()
	return errors.Join(errs...)
}
