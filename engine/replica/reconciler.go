package replica

import (
	"slices"
	"sync"

	"savescope/engine/envelope"
)

// Reconciler decides what to accept. Its deciding methods change nothing: they return a Step, which
// the caller carries out and passes to Commit. It is safe for concurrent use, but one slot's
// decision and its Commit must not be interleaved with another for the same slot.
type Reconciler struct {
	ancestry ancestry
	slots    Slots
	memory   *memorySlots // The same as slots if no one else owns them, and otherwise nil.

	mu       sync.Mutex
	settings Settings
	traffic  map[string]*slotTraffic
}

// slotTraffic is what the Reconciler remembers of a slot's envelopes. None of it outlasts the run.
type slotTraffic struct {
	sequences      []lastSequence // The most recent is last.
	baseDropped    bool           // Diffs are turned down until a snapshot comes.
	snapshotWanted bool           // A resync is waiting for that snapshot.
}

// slotState is all that a decision on a slot depends on.
type slotState struct {
	State
	slotTraffic
}

// NewReconciler returns a Reconciler that reads these slots. With nil, it keeps each slot's state and last snapshot
// in memory. The epoch must differ from run to run, since new vector ids derive from it.
func NewReconciler(settings Settings, epoch uint64, slots Slots) *Reconciler {
	r := &Reconciler{
		ancestry: ancestry{epoch}, slots: slots, settings: settings.withDefaults(), traffic: map[string]*slotTraffic{},
	}
	if slots == nil {
		r.memory = newMemorySlots()
		r.slots = r.memory
	}
	return r
}

// Commit notes that a step has been carried out.
func (r *Reconciler) Commit(step Step) {
	if r.memory != nil {
		r.memory.commit(step)
	}
	// A name that came to nothing is not remembered, or every name that a peer tried would stay.
	if step.sequence == nil || step.Action == None && r.State(step.Slot).empty() {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	traffic := r.trafficOf(step.Slot)
	traffic.noteSequence(*step.sequence)
	if step.snapshot {
		traffic.baseDropped, traffic.snapshotWanted = false, false
	}
}

// trafficOf needs r.mu held.
func (r *Reconciler) trafficOf(slot string) *slotTraffic {
	if r.traffic[slot] == nil {
		r.traffic[slot] = &slotTraffic{}
	}
	return r.traffic[slot]
}

// State returns a slot's state, which is zero for an unknown slot.
func (r *Reconciler) State(slot string) State { return r.slots.State(slot) }

// Slots returns the names of the slots that have a state, in order.
func (r *Reconciler) Slots() []string {
	names := slices.DeleteFunc(r.slots.Names(), func(slot string) bool { return r.State(slot).empty() })
	slices.Sort(names)
	return names
}

// Load returns the content of a version. The caller must not change it.
func (r *Reconciler) Load(slot string, hash envelope.Hash) ([]byte, error) {
	return r.slots.Load(slot, hash)
}

// lastSequence is the last sequence taken from a sender in one of its epochs.
type lastSequence struct {
	sender          string
	epoch, sequence uint64
}

// epochsKept is how many of a sender's runs are remembered, so that a straggler from the last one
// does not reset the count of the present one.
const epochsKept = 3

func (s *slotTraffic) noteSequence(h lastSequence) {
	var kept []lastSequence
	epochs := 1
	for _, old := range slices.Backward(s.sequences) {
		if old.sender == h.sender {
			if old.epoch == h.epoch || epochs == epochsKept {
				continue
			}
			epochs++
		}
		kept = append(kept, old)
	}
	slices.Reverse(kept)
	s.sequences = append(kept, h)
}

// LastSequence returns the last sequence taken from a sender for a slot, or 0.
func (r *Reconciler) LastSequence(slot, sender string) uint64 {
	s, _ := r.view(slot)
	for _, h := range slices.Backward(s.sequences) {
		if h.sender == sender {
			return h.sequence
		}
	}
	return 0
}

// DropBase makes the slot's next diff fail, which brings a snapshot.
func (r *Reconciler) DropBase(slot string) { r.dropBase(slot, false) }

func (r *Reconciler) dropBase(slot string, snapshotWanted bool) {
	if r.State(slot).empty() {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	traffic := r.trafficOf(slot)
	traffic.baseDropped = true
	traffic.snapshotWanted = traffic.snapshotWanted || snapshotWanted
}

func (r *Reconciler) view(slot string) (slotState, Settings) {
	s := slotState{State: r.State(slot)}
	r.mu.Lock()
	defer r.mu.Unlock()
	if traffic := r.traffic[slot]; traffic != nil {
		s.slotTraffic = *traffic
	}
	return s, r.settings
}

func (r *Reconciler) currentSettings() Settings {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.settings
}

func (r *Reconciler) configure(settings Settings) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.settings = settings.withDefaults()
}
