package replica

import (
	"errors"
	"fmt"

	"savescope/engine/envelope"
)

// Action is what must be done, durably, before a Step is committed.
type Action uint8

// The actions. All but None include keeping Step.State.
const (
	None   Action = iota
	Adopt         // nothing more
	Record        // keep Version in history, and leave the slot alone
	Write         // put Version in the slot, or delete the slot
	Refill        // put Version, which is the head, in the slot if the slot is missing
	Stage         // store Version's content, with no version yet
)

// Step is the Reconciler's decision on one input. Nothing has changed until it is committed.
type Step struct {
	Slot    string
	Action  Action
	Version Version
	Data    []byte            // Version's content
	Patch   Patch             // how Data came about, if known; saves diffing it again
	State   State             // the slot's state afterwards
	Outcome string            // the decision, in words
	Reply   envelope.Envelope // send it after committing, if Answer is set
	Answer  bool
	// Repeatable marks a Record of a version that the sender cannot know is here already. History needs it only once.
	Repeatable bool
	// Stored says that the Store has Version's content already, and that there is no Data.
	Stored bool

	sequence            *lastSequence // the envelope's place in its sender's sequence
	snapshot            bool          // the envelope was a snapshot of a good version
	mayHaveLostAncestry bool          // the sender may have lost its ancestry, and with it what it knew of ours
	savedOver           bool          // the game has saved over a peer's version that it never loaded
}

// Patch is an encoded delta.
type Patch struct {
	Base     envelope.Hash
	Encoding string
	Bytes    []byte
	// Worthwhile says that delta.Worthwhile is known to hold, so that nothing has to be compressed to find out.
	Worthwhile bool
}

// Slots is where a Reconciler reads the slots' states and contents. It keeps no copy of them.
type Slots interface {
	// State returns a slot's state, which is zero for an unknown slot. It does no I/O.
	State(slot string) State
	// Names returns the slots, in any order.
	Names() []string
	// Load returns the content of a version. The caller must not change it.
	Load(slot string, hash envelope.Hash) ([]byte, error)
}

// Store owns a Manager's slots. The Manager holds no lock while it calls Apply.
type Store interface {
	// Reconciler returns the one that reads this Store's slots.
	Reconciler() *Reconciler
	// Apply locks the input's slot and has the Reconciler decide. It carries out the step and, before it unlocks the
	// slot, passes the step to Reconciler.Commit and Manager.Offer. It returns the step as it turned out.
	Apply(Input) (Step, error)
}

// Errors that a Store wraps to choose a Nack's reason. After any other, the sender tries again later.
var (
	ErrBusy    = errors.New("busy")    // for now; call Manager.Ready when that ends
	ErrRefused = errors.New("refused") // for good
	// ErrObstacle is ErrRefused for as long as Obstructed.Obstacle fails.
	ErrObstacle = fmt.Errorf("%w", ErrRefused)
)

// Errors from Resolve.
var (
	ErrNoConflict    = errors.New("there is no conflict")
	ErrSeveralRivals = errors.New("several other versions are in the conflict")
)

func answer(to envelope.Envelope, typ envelope.Type) envelope.Envelope {
	return envelope.Envelope{Type: typ, Channel: envelope.ChannelControl, Slot: to.Slot, Sequence: to.Sequence}
}

func nack(to envelope.Envelope, reason envelope.Reason, note string) Step {
	reply := answer(to, envelope.Nack)
	reply.Reason, reply.Note = reason, clip(note)
	return Step{Slot: to.Slot, Outcome: note, Reply: reply, Answer: true}
}

// nackFor turns a Store's error into a Nack.
func nackFor(to envelope.Envelope, err error) Step {
	reason := envelope.ReasonFailed
	switch {
	case errors.Is(err, ErrBusy):
		reason = envelope.ReasonBusy
	case errors.Is(err, ErrRefused):
		reason = envelope.ReasonRefused
	case errors.Is(err, ErrInSet):
		reason = envelope.ReasonSet
	}
	return nack(to, reason, err.Error())
}
