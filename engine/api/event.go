package api

import (
	"time"

	"savescope/engine/envelope"
	"savescope/engine/replica"
)

// EventKind says what an Event reports.
type EventKind string

// The kinds of event.
const (
	KindEnvelope  EventKind = "envelope"
	KindVersion   EventKind = "version"
	KindDamaged   EventKind = "damaged"
	KindMissing   EventKind = "missing"
	KindConflict  EventKind = "conflict"
	KindResolved  EventKind = "resolved"
	KindAlert     EventKind = "alert"
	KindOverwrote EventKind = "overwrote"
	KindPruned    EventKind = "pruned"
	KindUpload    EventKind = "upload"
	KindSkipped   EventKind = "skipped"
	KindPeer      EventKind = "peer"
	KindAction    EventKind = "action"
	KindSetting   EventKind = "setting"
	KindNode      EventKind = "node"
	KindError     EventKind = "error"
)

// Event is something that happened on a node.
type Event struct {
	ID      uint64    `json:"id"`
	Time    time.Time `json:"time"`
	Kind    EventKind `json:"kind"`
	Slot    string    `json:"slot"`
	Peer    string    `json:"peer"` // its name
	PeerID  string    `json:"peer_id,omitempty"`
	Version int       `json:"version,omitzero"`
	Message string    `json:"message,omitempty"`
	*Wire             // for KindEnvelope
}

// The directions of an envelope.
const (
	In  = "in"
	Out = "out"
)

// Wire describes an envelope.
type Wire struct {
	Direction    string        `json:"direction"`
	Type         string        `json:"type"`
	Channel      string        `json:"channel"`
	Topic        string        `json:"topic,omitempty"`
	Sequence     uint64        `json:"sequence"`
	Epoch        string        `json:"epoch"`
	Stamped      time.Time     `json:"stamped"` // by the sender's clock
	Bytes        int           `json:"bytes"`   // on the link
	PayloadBytes int           `json:"payload_bytes"`
	Size         int64         `json:"size,omitzero"` // of the file that it stands for
	Encoding     string        `json:"encoding,omitempty"`
	Layers       []string      `json:"layers,omitempty"` // those under which a Diff was made
	PayloadHash  envelope.Hash `json:"payload_hash,omitzero"`
	BaseHash     envelope.Hash `json:"base_hash,omitzero"`
	ResultHash   envelope.Hash `json:"result_hash,omitzero"`
	Vector       string        `json:"vector,omitempty"`
	Origin       string        `json:"origin,omitempty"`
	HistoryOnly  bool          `json:"history_only,omitzero"`
	Staged       bool          `json:"staged,omitzero"` // the receiver keeps it until the list of its save comes
	Reason       string        `json:"reason,omitempty"`
	ElapsedMS    float64       `json:"elapsed_ms,omitzero"` // to keep a version, or for an answer to come
	// Map has a digit for each 64th of the file, or of its payload under Layers: 0 where the delta has nothing, up to 8
	// where it has all.
	Map     string `json:"map,omitempty"`
	MapSize int64  `json:"map_size,omitzero"` // the length of what Map stands for
}

// SaveList reports whether the event is an envelope that lists the files of one save of a set.
func (e Event) SaveList() bool {
	return e.Wire != nil && e.Type == envelope.Custom.String() && e.Topic == replica.TopicSave
}

// AsksForSet reports whether the event is the Nack by which a peer asks for more of a set. That is no failure.
func (e Event) AsksForSet() bool { return e.Wire != nil && e.Reason == string(envelope.ReasonSet) }

// Heartbeat reports whether the event is a Ping or a Pong.
func (e Event) Heartbeat() bool {
	return e.Wire != nil && (e.Type == envelope.Ping.String() || e.Type == envelope.Pong.String())
}

// EventQuery asks for what has happened since an earlier Batch.
type EventQuery struct {
	After      uint64        `json:"after"`    // an event's ID; 0 for all that are kept
	Revision   uint64        `json:"revision"` // the earlier Batch's
	Wait       time.Duration `json:"wait"`     // how long to wait if there is nothing new
	Heartbeats bool          `json:"heartbeats"`
}

// Batch is the answer to an EventQuery.
type Batch struct {
	Events   []Event `json:"events"`
	Last     uint64  `json:"last"`     // the next query's After
	Revision uint64  `json:"revision"` // differs whenever Status may
}
