package api

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/replica"
)

// Peer finds one by its name, its directory, or its id or the start of that.
func (s Status) Peer(name string) (PeerStatus, error) {
	id := strings.ToUpper(strings.ReplaceAll(name, "-", ""))
	for _, match := range []func(PeerStatus) bool{
		func(p PeerStatus) bool { return p.Name == name },
		func(p PeerStatus) bool { return strings.EqualFold(p.Name, name) },
		func(p PeerStatus) bool {
			return len(id) >= 4 && strings.HasPrefix(strings.ToUpper(strings.ReplaceAll(p.ID, "-", "")), id)
		},
	} {
		found := slices.DeleteFunc(slices.Clone(s.Peers), func(p PeerStatus) bool { return !match(p) })
		if len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			return PeerStatus{}, fmt.Errorf(`more than one peer is %q; give its id, which "savescope peers" lists`,
				name)
		}
	}
	return PeerStatus{}, fmt.Errorf(`there is no peer %q; "savescope peers" lists them`, name)
}

// Tester finds a peer that a save can be sent to.
func (s Status) Tester(name string) (PeerStatus, error) {
	if s.Mode != string(replica.Collect) {
		return PeerStatus{}, fmt.Errorf("only a collector sends a save to one peer, and this node's mode is %s; to "+
			"give every peer a save, put it in the folder", s.Mode)
	}
	peer, err := s.Peer(name)
	switch {
	case err != nil:
	case peer.Folder == "":
		err = fmt.Errorf("%s has never connected; send it a save once it has", peer.Name)
	case peer.Mode == string(replica.Send):
		err = fmt.Errorf("%s is in mode send, so nothing is ever written there; they can allow it with --mode both",
			peer.Name)
	}
	return peer, err
}

// Ignored is the names in the folder that are left out for one reason. A directory's name ends in a slash.
type Ignored struct {
	Reason string   `json:"reason"`
	Names  []string `json:"names"` // the first 20, those nearest the top of the folder first
	Count  int      `json:"count"`
}

// State is how a slot stands.
type State string

// The states.
const (
	Local    State = "local"    // recorded here; no peer is known to have it
	Synced   State = "synced"   // a peer has it, and none that is connected is waiting for it
	Syncing  State = "syncing"  // it is on its way
	Writing  State = "writing"  // the game may not have finished it
	Damaged  State = "damaged"  // held back from peers' slots
	Conflict State = "conflict" // it was changed in two places
	Missing  State = "missing"  // the file is gone
	Failing  State = "error"    // it cannot be read or written
)

// byGravity orders the states, the gravest last.
var byGravity = []State{Synced, Local, Syncing, Missing, Writing, Conflict, Damaged, Failing}

// GraverThan reports whether a set that has files in both states takes this one.
func (s State) GraverThan(other State) bool {
	return slices.Index(byGravity, s) > slices.Index(byGravity, other)
}

// Status is a node at one moment.
type Status struct {
	ID        string        `json:"id"`
	Name      string        `json:"name"`
	Folder    string        `json:"folder"`
	Mode      string        `json:"mode"`
	Running   bool          `json:"running"`        // false for a node that was opened only to answer
	Copy      *Copy         `json:"copy,omitempty"` // nil for a node
	Paused    bool          `json:"paused"`
	Playing   bool          `json:"playing"` // a game that "savescope run" started is running
	Listening string        `json:"listening,omitempty"`
	Problem   string        `json:"problem,omitempty"`
	Warnings  []string      `json:"warnings,omitempty"`  // about settings, the index's size and unwatched directories
	Unwatched *Unwatched    `json:"unwatched,omitempty"` // nil if every directory is watched
	Sent      Traffic       `json:"sent"`
	Received  Traffic       `json:"received"`
	History   HistoryStatus `json:"history"`
	Cloud     *CloudStatus  `json:"cloud,omitempty"` // nil with no bucket
	Peers     []PeerStatus  `json:"peers"`
	Slots     []SlotStatus  `json:"slots"`
	Sets      []SetStatus   `json:"sets"`
	Shared    []Shared      `json:"shared,omitempty"`
	Unread    int           `json:"unread,omitzero"` // files that were found, and join Slots once they have been read
	Skipped   []Skipped     `json:"skipped"`
	Ignored   []Ignored     `json:"ignored"`
}

// Unwatched is the directories that give no file events, so that only rescans notice a save there.
type Unwatched struct {
	Reason      string   `json:"reason"`
	Directories []string `json:"directories"` // the first 20; the folder itself is "."
	Count       int      `json:"count"`
}

// HistoryStatus is what history has.
type HistoryStatus struct {
	Versions  int   `json:"versions"`
	Bytes     int64 `json:"bytes"`
	Budget    int64 `json:"budget"`
	PerTester bool  `json:"per_tester,omitzero"` // the budget is for each
}

// Traffic totals the snapshots and diffs of this run.
type Traffic struct {
	Bytes     int64 `json:"bytes"`
	FileBytes int64 `json:"file_bytes"` // of the files that they stood for
}

// PeerStatus is a trusted node.
type PeerStatus struct {
	ID        string            `json:"id"`
	Name      string            `json:"name"`
	Connected bool              `json:"connected"`
	Address   string            `json:"address,omitempty"`
	Mode      string            `json:"mode,omitempty"`
	RTTMS     float64           `json:"rtt_ms,omitzero"`
	Folder    string            `json:"folder,omitempty"` // on a collector, the directory that has its slots
	Sending   envelope.Transfer `json:"sending,omitzero"`
	Receiving envelope.Transfer `json:"receiving,omitzero"`
	// slots that it still has to send, while it is being asked
	Coming int `json:"coming,omitzero"`
	// on a collector, a slot of its own that was refused for want of room
	OverQuota string    `json:"over_quota,omitempty"`
	LastSeen  time.Time `json:"last_seen,omitzero"`
	Problem   string    `json:"problem,omitempty"`
}

// SlotStatus is a slot. Version, Size and SHA256 are of the last version that it had.
type SlotStatus struct {
	Name         string        `json:"name"`
	State        State         `json:"state"`
	Detail       string        `json:"detail,omitempty"`
	Set          string        `json:"set,omitempty"` // the set that it belongs to
	Version      int           `json:"version"`
	Size         int64         `json:"size"`
	SHA256       envelope.Hash `json:"sha256"`
	Modified     time.Time     `json:"modified,omitzero"`
	Versions     int           `json:"versions"`
	HistoryBytes int64         `json:"history_bytes"`
	Flag         string        `json:"flag,omitempty"`     // a recent alert, or that the game overwrote a version
	Overtaken    envelope.Hash `json:"overtaken,omitzero"` // a collector's save that waits in the tester's history
	// the file is gone, and neither the game nor a synced delete took it
	Lost       bool          `json:"lost,omitzero"`
	Changes    []int64       `json:"changes"` // the latest deltas' sizes
	Companions []Companion   `json:"companions"`
	Rivals     []Rival       `json:"rivals"`
	Upload     *UploadStatus `json:"upload,omitempty"`
	Sync       *SyncStatus   `json:"sync,omitempty"`   // only when the slot alone was asked for
	Stages     []Stage       `json:"stages,omitempty"` // likewise; of its latest version in this run
}

// Companion is a file such as X.bak beside a slot X.
type Companion struct {
	Suffix   string    `json:"suffix"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
	Version  int       `json:"version,omitzero"` // where that is known
}

// Rival is another side of a conflict.
type Rival struct {
	SHA256 envelope.Hash `json:"sha256"`
	Size   int64         `json:"size"`
	Origin string        `json:"origin"`
	Saved  time.Time     `json:"saved"`

	OriginID string `json:"origin_id"`
}

// SyncStatus is the reconciler's state for a slot.
type SyncStatus struct {
	Head   envelope.Hash `json:"head"` // the version that is offered
	Vector string        `json:"vector"`
	Origin string        `json:"origin"`
	Links  []LinkStatus  `json:"links"`

	OriginID string `json:"origin_id"`
}

// LinkStatus is a slot on the link to one connected peer.
type LinkStatus struct {
	Peer     string        `json:"peer"`
	Sent     uint64        `json:"sent_sequence"`
	Received uint64        `json:"received_sequence"`
	Hash     envelope.Hash `json:"hash"`
	Base     envelope.Hash `json:"base"`
	Awaiting string        `json:"awaiting,omitempty"`
	LastNack string        `json:"last_nack,omitempty"`
}

// Skipped is a name in the folder that is neither synced nor ignored.
type Skipped struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Stage is one step that a slot's latest version took through this node. Steps can overlap.
type Stage struct {
	Name    string  `json:"name"`
	StartMS float64 `json:"start_ms"` // after the first began
	TookMS  float64 `json:"took_ms"`
	Bytes   int     `json:"bytes,omitzero"` // what it produced, where that is bytes
}
