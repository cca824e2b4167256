// Package envelope defines the messages that nodes exchange, and the contracts that carry them:
// Serializer, Transport and Clock. It does no I/O and takes no decisions about saves.
package envelope

import (
	"errors"
	"fmt"
	"time"
)

// Type says what an envelope is for. The numbers are part of the wire protocol.
// New kinds of message are Custom envelopes with a Topic, never new numbers.
type Type uint8

// The message types.
const (
	Snapshot Type = iota // a whole version
	Diff                 // a delta against a base version
	Ack                  // the version is verified and durable
	Nack                 // the version was not taken; Reason says why
	Ping                 // asks for a Pong with the same sequence
	Pong                 // answers a Ping
	Hello                // opens a connection
	Custom               // anything else; Topic says what
)

func (t Type) String() string {
	names := [...]string{"Snapshot", "Diff", "Ack", "Nack", "Ping", "Pong", "Hello", "Custom"}
	if int(t) < len(names) {
		return names[t]
	}
	return fmt.Sprintf("Type(%d)", uint8(t))
}

// Channel tells a transport how to deliver an envelope. The numbers are part of the wire protocol.
type Channel uint8

// The channels. No channel may hold up another.
const (
	ChannelReliable   Channel = iota // delivered, in order
	ChannelUnreliable                // may be lost; must fit a datagram
	ChannelSnapshot                  // delivered, independently of other envelopes
	ChannelDiff                      // delivered, independently of other envelopes
	ChannelControl                   // delivered, in order; small answers
)

func (c Channel) String() string {
	names := [...]string{"Reliable", "Unreliable", "Snapshot", "Diff", "Control"}
	if int(c) < len(names) {
		return names[c]
	}
	return fmt.Sprintf("Channel(%d)", uint8(c))
}

// Reason is the cause of a Nack, for programs. Envelope.Note has it for people.
type Reason string

// The reasons for a Nack.
const (
	ReasonBase    Reason = "base"    // the base is missing or differs; a snapshot is required
	ReasonCorrupt Reason = "corrupt" // a hash or an encoding is wrong; a snapshot is required
	ReasonBusy    Reason = "busy"    // the game is writing; try again
	ReasonFailed  Reason = "failed"  // it could not be stored; try again
	ReasonRefused Reason = "refused" // it will not be taken; do not try this version again
	ReasonResend  Reason = "resend"  // a version that was offered again is wanted, and its payload is not there
	ReasonSet     Reason = "set"     // the slot is part of a set, and more is needed of that
)

// DefaultSlot is the slot of a Snapshot or Diff that names none.
const DefaultSlot = "default"

// MaxText bounds, in bytes, every string in an envelope.
const MaxText = 1024

// Origin is the node on which a version was made.
type Origin struct {
	ID   string `cbor:"1,keyasint,omitempty" json:"id"`
	Name string `cbor:"2,keyasint,omitempty" json:"name"`
}

// Envelope is one sync message.
type Envelope struct {
	Type        Type
	Channel     Channel
	Slot        string
	Sequence    uint64 // from 1, per slot, sender and epoch; an answer repeats the one it answers
	Time        time.Time
	PayloadHash Hash
	Payload     []byte

	Epoch       uint64        // chosen at random each time the sender starts
	Vector      Vector        // the version's ancestry
	Origin      Origin        // where the version was made
	Saved       time.Time     // when it was made, by the origin's clock
	Encoding    string        // how Payload is encoded; empty is raw for a Snapshot, positional for a Diff
	BaseHash    Hash          // the file that a Diff applies to
	ResultHash  Hash          // the resulting file
	Size        int64         // the resulting file's length
	Deleted     bool          // the version is a delete
	HistoryOnly bool          // for the receiver's history, never its slot
	Topic       string        // the kind of a Custom envelope
	Reason      Reason        // the cause of a Nack
	Note        string        // a Nack's cause, or why a version is damaged, in words
	Took        time.Duration // of an answer: how long the node worked on the version, without the link's time
	Made        Counter       // the counter with which the version was made, which Vector may since have passed
	Modified    time.Time     // the file's modification time, if that is not Saved
	Forced      bool          // of a collector's send: it replaces the tester's save even if they have played on
	FoldersGone uint8         // of a delete: how many of the directories above the slot went with it
	Staged      bool          // the receiver only stores the content, until a list of the whole save names it
}

// SetPayload sets the payload and its hash.
func (e *Envelope) SetPayload(payload []byte) {
	e.Payload, e.PayloadHash = payload, PayloadSum(payload)
}

// PayloadIntact reports whether the payload matches its hash.
func (e *Envelope) PayloadIntact() bool { return e.PayloadHash == PayloadSum(e.Payload) }

// validated checks the bounds of an envelope that came from outside, and fills in its default slot.
func (e Envelope) validated() (Envelope, error) {
	for _, text := range []string{e.Slot, e.Origin.ID, e.Origin.Name, e.Encoding, e.Topic, string(e.Reason), e.Note} {
		if len(text) > MaxText {
			return Envelope{}, fmt.Errorf("envelope has a field of %d bytes; the limit is %d", len(text), MaxText)
		}
	}
	if e.Size < 0 {
		return Envelope{}, errors.New("envelope has a negative size")
	}
	if e.Slot == "" && (e.Type == Snapshot || e.Type == Diff) {
		e.Slot = DefaultSlot
	}
	return e, e.Vector.Validate()
}
