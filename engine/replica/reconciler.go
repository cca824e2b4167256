package replica

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"savescope/engine/envelope"
)

// Reconciler decides what to accept. Its deciding methods change nothing: they return a Step, which
// the caller carries out and passes to Commit. It is safe for concurrent use, but one slot's
// decision and its Commit must not be interleaved with another for the same slot.
type Reconciler struct {
	epoch  uint64
	loader Loader

	mu       sync.Mutex
	settings Settings
	slots    map[string]*slotState
}

type slotState struct {
	State
	heard    []heard                  // most recent last
	dropped  bool                     // diffs are turned down until a snapshot comes
	wanted   bool                     // a resync is waiting for that snapshot
	contents map[envelope.Hash][]byte // only without a Loader
}

// heard is the last sequence taken from a sender in one of its epochs.
type heard struct {
	sender          string
	epoch, sequence uint64
}

// epochsKept is how many of a sender's runs are remembered, so that a straggler from the last one
// does not reset the count of the present one.
const epochsKept = 3

// NewReconciler returns a Reconciler that knows no slot. The epoch must differ from run to run: new
// vector ids derive from it. With a nil loader, it keeps each slot's last snapshot in memory.
func NewReconciler(settings Settings, epoch uint64, loader Loader) *Reconciler {
	return &Reconciler{epoch: epoch, loader: loader, settings: settings.withDefaults(), slots: map[string]*slotState{}}
}

// Commit makes a step's outcome the slot's state.
func (r *Reconciler) Commit(step Step) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.slots[step.Slot]
	if s == nil {
		if step.Action == None || step.Action == Adopt && step.State.empty() { // or every name that a peer tried would stay
			return
		}
		s = &slotState{}
		r.slots[step.Slot] = s
	}
	if step.heard != nil {
		s.hear(*step.heard)
	}
	if step.snapshot {
		s.dropped, s.wanted = false, false
	}
	if step.Action == None {
		return
	}
	s.State = step.State
	if r.loader == nil {
		s.remember(step.Version.Hash, step.Data)
	}
}

func (s *slotState) hear(h heard) {
	var kept []heard
	epochs := 1
	for _, old := range slices.Backward(s.heard) {
		if old.sender == h.sender {
			if old.epoch == h.epoch || epochs == epochsKept {
				continue
			}
			epochs++
		}
		kept = append(kept, old)
	}
	slices.Reverse(kept)
	s.heard = append(kept, h)
}

func (s *slotState) remember(hash envelope.Hash, data []byte) {
	if s.contents == nil {
		s.contents = map[envelope.Hash][]byte{}
	}
	if _, known := s.contents[hash]; !known {
		s.contents[hash] = data
	}
	maps.DeleteFunc(s.contents, func(h envelope.Hash, _ []byte) bool { return !holds(s.good(), h) && !holds(s.Evidence, h) })
}

// State returns a slot's state, which is zero for an unknown slot.
func (r *Reconciler) State(slot string) State {
	s, _ := r.view(slot)
	return s.State
}

// Slots returns the names of the known slots, in order.
func (r *Reconciler) Slots() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.slots))
}

// Load returns the content of a version. The caller must not change it.
func (r *Reconciler) Load(slot string, hash envelope.Hash) ([]byte, error) {
	if r.loader != nil {
		return r.loader.Load(slot, hash)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.slots[slot]; s != nil {
		if data, ok := s.contents[hash]; ok {
			return data, nil
		}
	}
	return nil, fmt.Errorf("%s has no version %s", slot, hash.Short())
}

// inMemory returns a version's content if the Reconciler itself holds it, which it will not for long.
func (r *Reconciler) inMemory(slot string, hash envelope.Hash) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.slots[slot]; s != nil {
		return s.contents[hash]
	}
	return nil
}

// LastSequence returns the last sequence taken from a sender for a slot, or 0.
func (r *Reconciler) LastSequence(slot, sender string) uint64 {
	s, _ := r.view(slot)
	for _, h := range slices.Backward(s.heard) {
		if h.sender == sender {
			return h.sequence
		}
	}
	return 0
}

// DropBase makes the slot's next diff fail, which brings a snapshot.
func (r *Reconciler) DropBase(slot string) { r.drop(slot, false) }

func (r *Reconciler) drop(slot string, wanted bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.slots[slot]; s != nil {
		s.dropped, s.wanted = true, s.wanted || wanted
	}
}

func (r *Reconciler) view(slot string) (slotState, Settings) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.slots[slot]; s != nil {
		return *s, r.settings
	}
	return slotState{}, r.settings
}

func (r *Reconciler) configure(settings Settings) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.settings = settings
}
