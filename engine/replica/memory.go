package replica

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"savescope/engine/envelope"
)

// memorySlots are the Slots of a program that has no folder. They keep the content of each version that is on offer.
type memorySlots struct {
	mu    sync.Mutex
	slots map[string]memorySlot
}

type memorySlot struct {
	state    State
	contents map[envelope.Hash][]byte
}

func newMemorySlots() *memorySlots { return &memorySlots{slots: map[string]memorySlot{}} }

func (m *memorySlots) State(slot string) State {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.slots[slot].state
}

func (m *memorySlots) Names() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Keys(m.slots))
}

func (m *memorySlots) Load(slot string, hash envelope.Hash) ([]byte, error) {
	data, ok := m.find(slot, hash)
	if !ok {
		return nil, fmt.Errorf("%s has no version %s", slot, hash.Short())
	}
	return data, nil
}

func (m *memorySlots) find(slot string, hash envelope.Hash) ([]byte, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	data, ok := m.slots[slot].contents[hash]
	return data, ok
}

func (m *memorySlots) commit(step Step) {
	if step.Action == None {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if step.State.empty() {
		delete(m.slots, step.Slot)
		return
	}
	contents := m.slots[step.Slot].contents
	if contents == nil {
		contents = map[envelope.Hash][]byte{}
	}
	if _, known := contents[step.Version.Hash]; !known {
		contents[step.Version.Hash] = step.Data
	}
	maps.DeleteFunc(contents, func(hash envelope.Hash, _ []byte) bool { return !step.State.hasContent(hash) })
	m.slots[step.Slot] = memorySlot{step.State, contents}
}

// memoryStore is the Store of a Manager that was given none. Its Reconciler has the bytes, so a step needs no more
// than its Commit.
type memoryStore struct {
	reconciler *Reconciler
	offer      func(Step)
	applying   sync.Mutex
}

func (s *memoryStore) Reconciler() *Reconciler { return s.reconciler }

func (s *memoryStore) Apply(in Input) (Step, error) {
	s.applying.Lock()
	defer s.applying.Unlock()
	step, err := s.reconciler.Decide(in)
	if err != nil {
		return step, err
	}
	s.reconciler.Commit(step)
	s.offer(step)
	return step, nil
}
