package api

import (
	"errors"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/replica"
)

// SnapshotRequest asks for the slots within a scope to be recorded now and sent in full.
type SnapshotRequest struct {
	Scope string `json:"scope"`
	Force bool   `json:"force"` // also those that are held as damaged, which then reach peers' slots
}

// Outcome is how an action went for each slot.
type Outcome struct {
	Peers []string      `json:"peers"` // those that took part
	Slots []SlotOutcome `json:"slots"`
}

// SlotOutcome is one slot after an action.
type SlotOutcome struct {
	Name    string `json:"name"`
	Set     string `json:"set,omitempty"` // the set that it belongs to
	Version int    `json:"version"`
	State   State  `json:"state"`
	Detail  string `json:"detail,omitempty"`
	Skipped bool   `json:"skipped,omitzero"` // the action did not apply to it, for the reason in State
}

// Answer is how asking one peer for its newest saves ended.
type Answer struct {
	Peer     string `json:"peer"`
	Complete bool   `json:"complete"` // all that it had for this node has been dealt with
	Missing  int    `json:"missing"`  // slots that it had for this node, and that are not here
}

// SendRequest asks a collector to give one tester a save.
type SendRequest struct {
	Peer string `json:"peer"` // a name, a directory, or an id or the start of one
	Slot string `json:"slot"` // as the tester knows it
	Data []byte `json:"-"`
	// Files, if set, are a whole set, by the tester's names. They stand in for Data, and Slot is only for messages.
	Files []FileContent `json:"files"`
	// Force replaces the tester's save even if they have played on since the collector last saw that slot.
	Force bool `json:"force"`
}

// Sent is how that went.
type Sent struct {
	Peer      string `json:"peer"`
	Slot      string `json:"slot"`               // as the tester knows it
	Delivered bool   `json:"delivered"`          // otherwise it goes when the tester can take it
	Overtaken bool   `json:"overtaken,omitzero"` // the tester had played on, so it waits in their history
}

// LabelRequest names a version. An empty Text takes its label away.
type LabelRequest struct {
	// Version may name only the slot. That means what its file has now, once the game has finished writing it.
	Version Source `json:"version"`
	Text    string `json:"text"`
}

// ErrClosed answers a call to a node that is not running.
var ErrClosed = errors.New("the node has stopped")

// ErrHalfWritten says that only some files of a set could be replaced so far. The node keeps trying.
var ErrHalfWritten = errors.New("a save of several files is only half written")

// ResolveRequest asks for the conflict of a slot, or of its whole set, to be ended.
type ResolveRequest struct {
	Slot   string       `json:"slot"`
	Keep   replica.Side `json:"keep"`   // or the name or id of the node whose save stays
	Merged *Merged      `json:"merged"` // if set, it stays instead of either side
	// MergedFiles go with replica.Merge, for a set. Each other file stays as the side that changed it has it.
	MergedFiles []MergedFile `json:"merged_files"`
}

// Merged is content that was made from both sides of a conflict, which must still be these.
type Merged struct {
	Data   []byte        `json:"-"`
	Ours   envelope.Hash `json:"ours"`
	Theirs envelope.Hash `json:"theirs"`
}

// RestoreRequest asks for a slot to be given earlier content. A slot in a set takes the whole set back with it.
type RestoreRequest struct {
	// From may name only the slot: that means its .bak or, if history has something better, that.
	// A Slot that is itself a companion's name means that companion.
	From   Source        `json:"from"`
	Expect envelope.Hash `json:"expect"` // if set, the content must be this, as a preview showed
	DryRun bool          `json:"dry_run"`
	Only   bool          `json:"only"` // the rest of the slot's set stays as it is
	// Fetched, if set, is the content, which history need not have. From then only names it.
	Fetched *Fetched `json:"fetched"`
}

// Fetched is a save from outside history, such as an upload that was read back.
type Fetched struct {
	Data  []byte    `json:"-"`
	Saved time.Time `json:"saved"` // if set, it keeps this time, and so does not pass for later than saves made since
	// Files, if set, are a whole set, and stand in for Data. The set's other files are removed.
	Files []FileContent `json:"files"`
}

// Restored is what a restore did, or would do. For a set, From names the set, and its versions are the set's.
type Restored struct {
	From     Source        `json:"from"`
	Note     string        `json:"note,omitempty"`
	SHA256   envelope.Hash `json:"sha256"`
	Size     int64         `json:"size"`
	Replaces int           `json:"replaces"`  // the version that the slot had; 0 if it was missing
	Same     bool          `json:"unchanged"` // the slot had this content already
	Version  int           `json:"version"`   // the new version; 0 if nothing was written

	Set   bool      `json:"set,omitzero"`
	Files []SetFile `json:"files,omitempty"` // of a set: what changes
}

// WriteRequest asks for a slot to be given content that was made from its own, as by an edit.
type WriteRequest struct {
	Slot     string        `json:"slot"`
	Data     []byte        `json:"-"`
	Replaces envelope.Hash `json:"replaces"` // what the slot must still have
	Why      string        `json:"why"`      // for the event
}
