package replica

import (
	"cmp"
	"time"

	"savescope/engine/delta"
	"savescope/engine/envelope"
	"savescope/engine/layer"
)

// Mode is the direction in which a node syncs.
type Mode string

// The modes.
const (
	Both    Mode = "both"
	Send    Mode = "send"    // peers never write here
	Receive Mode = "receive" // local changes are recorded, not sent
	Collect Mode = "collect" // as Receive, but each peer's slots are kept apart, and nothing is passed on
)

// Passive reports whether changes made in this mode stay where they are made.
func (m Mode) Passive() bool { return m == Receive || m == Collect }

// flows reports whether versions travel from a node in one mode to a node in another. A receiver
// passes versions on only to other receivers: anywhere else, its picks would override a conflict.
func flows(from, to Mode) bool {
	return to != Send && (!from.Passive() || from == Receive && to == Receive)
}

func twoWay(a, b Mode) bool { return a == Both && b == Both }

// Policy is what happens to concurrent versions.
type Policy string

// The policies.
const (
	Manual Policy = "manual" // each node keeps its own until someone resolves the conflict
	Newest Policy = "newest" // the one saved last wins, on every node, unless it is empty or all zeros
)

// When is a choice between diffing a wrapped file's payload and sending the file's own bytes.
type When string

// When to diff the payload.
const (
	Auto   When = "auto" // unless the link is so fast that the file's own bytes arrive sooner
	Always When = "always"
	Never  When = "never"
)

// DefaultMaxSize is the largest file that is synced unless Settings say otherwise.
const DefaultMaxSize = 256 << 20

// Settings are a node's choices. The zero value is usable.
type Settings struct {
	Self             envelope.Origin
	Mode             Mode                // default Both
	OnConflict       Policy              // default Manual
	Serializer       envelope.Serializer // default envelope.CBOR
	Codec            delta.Codec         // default delta.CopyInsert
	NoDiffs          bool                // always send snapshots
	LayerDiffs       When                // default Auto
	Layers           layer.Options       // for those diffs; a Password is used only with peers that prove it
	DiffInterval     time.Duration       // least gap between sends of a slot; the latest wins
	SnapshotInterval time.Duration       // how often slots that changed are sent in full
	MaxSize          int64               // default DefaultMaxSize
}

func (s Settings) withDefaults() Settings {
	s.Self.ID, s.Self.Name = clip(s.Self.ID), clip(s.Self.Name) // or peers would turn down every envelope
	s.Mode = cmp.Or(s.Mode, Both)
	s.OnConflict = cmp.Or(s.OnConflict, Manual)
	s.LayerDiffs = cmp.Or(s.LayerDiffs, Auto)
	s.MaxSize = cmp.Or(s.MaxSize, DefaultMaxSize)
	if s.Serializer == nil {
		s.Serializer = envelope.CBOR{}
	}
	if s.Codec == nil {
		s.Codec = delta.CopyInsert{}
	}
	return s
}
