package api

import (
	"time"

	"savescope/engine/envelope"
)

// SetSuffix after the name of any of a set's files names the set, as in world.dat+.
const SetSuffix = "+"

// SetStatus is slots that together are one save.
//
// Its Name stands in for a slot's in a scope, in a Source, and in the requests for a history, a restore, a resolve and
// a label. It is the set's directory, or else one of its files and SetSuffix.
type SetStatus struct {
	Name     string    `json:"name"`
	State    State     `json:"state"` // the gravest of its files' states
	Detail   string    `json:"detail,omitempty"`
	Why      string    `json:"why"`               // how its files came to be a set
	Hint     string    `json:"hint,omitempty"`    // what to do if it looks like several saves
	Files    []string  `json:"files"`             // without those that a save has removed
	Database bool      `json:"database,omitzero"` // it is a LevelDB folder, which cannot be merged
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified,omitzero"`
	Rivals   []SetSide `json:"rivals"`
}

// SetSide is another side of a set's conflict.
type SetSide struct {
	Origin   string     `json:"origin"`
	OriginID string     `json:"origin_id"`
	Saved    time.Time  `json:"saved"`
	Files    []SideFile `json:"files"` // those in which it differs from this node's
}

// ChangedBy says which side of a conflict has changed a file.
type ChangedBy string

// The sides that can have changed a file.
const (
	ByUs   ChangedBy = "ours"
	ByThem ChangedBy = "theirs"
	ByBoth ChangedBy = "both"
)

// SideFile is a file in which two sides of a conflict differ. A zero hash means that the side has no such file.
type SideFile struct {
	Name      string        `json:"name"`
	ChangedBy ChangedBy     `json:"changed_by"`
	Ours      envelope.Hash `json:"ours,omitzero"`
	Theirs    envelope.Hash `json:"theirs,omitzero"`
}

// Shared is a file that the game writes with several saves, and that so belongs to none of them.
type Shared struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// FileOp is what has happened to one file of a set.
type FileOp string

// What can happen to a file.
const (
	FileAdded   FileOp = "add"
	FileChanged FileOp = "change"
	FileRemoved FileOp = "remove"
)

// SetFile is one file in a version of a set, or a change to it.
type SetFile struct {
	Name    string        `json:"name"`
	Op      FileOp        `json:"op,omitempty"`      // only where changes are listed
	Version int           `json:"version"`           // the file's own; 0 if history does not have it
	Before  int           `json:"previous,omitzero"` // the file's own version that the change replaces
	Size    int64         `json:"size"`
	SHA256  envelope.Hash `json:"sha256,omitzero"`
	Saved   time.Time     `json:"saved,omitzero"`
	Damaged bool          `json:"damaged,omitzero"`
}

// SetVersion is a set as it was at one save.
type SetVersion struct {
	Set     string    `json:"set"`
	Version Version   `json:"version"`
	Files   []SetFile `json:"files"` // all of them, in order of name
}

// FileContent is one file of a set, from outside the node's history.
type FileContent struct {
	Name  string    `json:"name"`
	Data  []byte    `json:"data"`
	Saved time.Time `json:"saved,omitzero"`
}

// MergedFile is a file that both sides of a set's conflict have changed, and which must still be these.
type MergedFile struct {
	FileContent
	Ours   envelope.Hash `json:"ours"`
	Theirs envelope.Hash `json:"theirs"`
}
