package replica

import (
	"errors"
	"fmt"
	"strings"

	"github.com/fxamacker/cbor/v2"

	"savescope/engine/delta"
	"savescope/engine/envelope"
)

// A save of several files travels as a file list. The receiver answers with the contents that it lacks. Those are sent
// like any version, but marked as staged, and then the list is sent again. Only a list changes a slot of a set.

const (
	capabilitySets = "sets"
	maxFileList    = 64 << 20
)

// SetStore is a Store whose slots can form sets. A peer whose Store is none gets each slot by itself.
type SetStore interface {
	// InSet does no I/O.
	InSet(slot string) bool
	// SetsOf returns these slots and all that are in a set with them, as they are at one moment. It does no I/O.
	SetsOf(slots []string) []SetSlot
	// SaveOf returns when a version in history was recorded, in an order that holds across slots. The versions of one
	// save have the same, and are together.
	SaveOf(slot string, number int) (order int64, together bool, err error)
	// ApplySet locks the sets of the input's slots, and carries out what the Reconciler decides.
	ApplySet(SetInput) (SetAnswer, error)
}

// listKind says what a file list stands for. The numbers are part of the wire protocol.
type listKind uint8

const (
	listHeads  listKind = iota // the sender's own save
	listSide                   // another side of a conflict that the sender has
	listPast                   // for a collector: the files that changed in the next past save
	listDirect                 // a collector's explicit send
)

// fileList is the payload of a TopicSave envelope.
type fileList struct {
	Kind    listKind `cbor:"1,keyasint,omitempty"`
	Members []Member `cbor:"2,keyasint"`
	// Partial says that the set has more files than are listed. For listHeads, Digest then stands for all of them.
	Partial bool          `cbor:"3,keyasint,omitempty"`
	Digest  envelope.Hash `cbor:"4,keyasint,omitzero"`
	Forced  bool          `cbor:"5,keyasint,omitempty"` // as in Envelope
}

// Member is one file in a list.
type Member struct {
	Slot    string   `cbor:"1,keyasint"`
	Version Version  `cbor:"2,keyasint,omitzero"` // It is zero if the sender has never had the file.
	With    []string `cbor:"3,keyasint,omitempty"`
	Apart   bool     `cbor:"4,keyasint,omitempty"`
	LeftOut bool     `cbor:"5,keyasint,omitempty"`
}

// wanted is the payload of a Nack with envelope.ReasonSet.
type wanted struct {
	Contents []string `cbor:"1,keyasint,omitempty"` // These have to be staged.
	// WholeList asks for a list of every file, and of the slots in Also, which are in the receiver's set.
	WholeList bool     `cbor:"2,keyasint,omitempty"`
	Also      []string `cbor:"3,keyasint,omitempty"`
}

func (w wanted) renamed(rename func(string) string) wanted {
	return wanted{renameAll(w.Contents, rename), w.WholeList, renameAll(w.Also, rename)}
}

func (l fileList) renamed(rename func(string) string) fileList {
	members := make([]Member, len(l.Members))
	for i, m := range l.Members {
		m.Slot, m.With = rename(m.Slot), renameAll(m.With, rename)
		members[i] = m
	}
	l.Members = members
	return l
}

func renameAll(names []string, rename func(string) string) (renamed []string) {
	for _, name := range names {
		if name = rename(name); name != "" {
			renamed = append(renamed, name)
		}
	}
	return renamed
}

// pack puts a list or an answer in an envelope.
func pack[T fileList | wanted](e *envelope.Envelope, value T) error {
	payload, err := cbor.Marshal(value)
	e.Encoding = encodingZstd
	e.SetPayload(delta.Compress(payload))
	return err
}

func unpack[T fileList | wanted](e envelope.Envelope) (value T, err error) {
	payload, err := decodeSnapshot(e, maxFileList)
	if err == nil {
		err = cbor.Unmarshal(payload, &value)
	}
	return value, err
}

// check bounds what a peer has listed, and clears what it may not say.
func (l fileList) check() error {
	if len(l.Members) == 0 || l.Kind > listDirect {
		return errors.New("the list is empty, or of an unknown kind")
	}
	seen := map[string]bool{}
	for i := range l.Members {
		m := &l.Members[i]
		v := &m.Version
		if err := v.Vector.Validate(); err != nil {
			return err
		}
		for _, text := range append([]string{m.Slot, v.Origin.ID, v.Origin.Name}, m.With...) {
			if len(text) > envelope.MaxText {
				return fmt.Errorf("the list has a name of %d bytes; the limit is %d", len(text), envelope.MaxText)
			}
		}
		if seen[m.Slot] || v.Size < 0 || l.Kind == listDirect && v.Saved == 0 {
			return fmt.Errorf("the list is wrong about %q", m.Slot)
		}
		seen[m.Slot] = true
		if v.Deleted {
			v.Hash, v.Size = envelope.Hash{}, 0
		}
		v.Side, v.Damage, v.Deleted = 0, "", v.absent()
		if !v.Exists() && l.Kind != listDirect {
			*v = Version{}
		}
	}
	return nil
}

// digest stands for the names and contents of a save's files, in any order. dir is a tester's on a collector.
func digest(versions map[string]Version, dir string) (sum envelope.Hash) {
	for slot, v := range versions {
		if v.absent() {
			continue
		}
		if dir != "" {
			slot = strings.TrimPrefix(slot, dir+"/")
		}
		sum = sum.Xor(envelope.Sum(append(v.Hash[:], strings.ToLower(slot)...)))
	}
	return sum
}
