package api

import (
	"time"

	"savescope/engine/envelope"
)

// History is the versions of a slot or of a set, oldest first.
type History struct {
	Slot     string    `json:"slot"`
	Set      string    `json:"set,omitempty"` // the set that the slot belongs to; the same as Slot for a set's own
	Versions []Version `json:"versions"`
}

// IsSet reports whether the versions are a set's.
func (h History) IsSet() bool { return h.Set == h.Slot && h.Set != "" }

// Version is one content that a slot has had.
type Version struct {
	Version  int           `json:"version"`
	Time     time.Time     `json:"time"` // when it was saved, on whichever node; never after Recorded
	Size     int64         `json:"size"`
	SHA256   envelope.Hash `json:"sha256"`
	Origin   string        `json:"origin"`
	OriginID string        `json:"origin_id"`
	Damaged  bool          `json:"damaged"`
	Cause    string        `json:"cause,omitempty"`
	Deleted  bool          `json:"deleted,omitzero"`
	InSlot   bool          `json:"held"`              // it was in this node's slot, as opposed to only in its history
	Backup   bool          `json:"backup,omitzero"`   // it was found in a .bak that the game made
	Conflict bool          `json:"conflict,omitzero"` // it is another side of an open conflict
	Current  bool          `json:"current,omitzero"`  // the slot has it now

	Recorded   time.Time `json:"recorded"`         // when this node found or received it
	Saved      time.Time `json:"saved"`            // when it was made, by its origin's clock, even if that is ahead
	Unsent     bool      `json:"unsent,omitzero"`  // it is a change made here that may not be sent
	Written    bool      `json:"written,omitzero"` // the node put it in the slot, as opposed to the game
	DeltaBytes int       `json:"delta_bytes"`
	Label      string    `json:"label"`
	Alerts     []string  `json:"alerts"`
	Overwrote  int       `json:"overwrote,omitzero"` // the version that the game saved its older state over
	Kept       bool      `json:"kept,omitzero"`      // one of its marks keeps it from pruning
	Ancestor   bool      `json:"ancestor,omitzero"`  // both sides of the open conflict descend from it

	Files []SetFile `json:"files,omitempty"` // of a set's version: what it changed
}

// Good reports whether the version is a save that is not damaged.
func (v Version) Good() bool { return !v.Damaged && !v.Deleted }

// GoodInSlot reports whether the version is good, and has been in this node's slot.
func (v Version) GoodInSlot() bool { return v.InSlot && v.Good() }

// At returns the slot's last good version that had been saved by a moment, on whichever node.
//
// A version cannot be older than one that it follows. If its time says so, it is an old file that was copied in, or
// comes from a clock that is behind, and it counts from when it was recorded here.
func (h History) At(moment time.Time) (found Version, ok bool) {
	var lastSaved, lastRecorded time.Time
	for _, v := range h.Versions {
		if !v.InSlot || v.Damaged {
			continue
		}
		earliest := lastSaved
		if !v.Written { // it was found in this folder, which had the one before when that was recorded
			earliest = lastRecorded
		}
		since := v.Recorded
		if !v.Time.Before(earliest) {
			since = v.Time
		}
		// A peer's next version follows no unsent change, and an arrival says nothing of when that one was saved.
		if !v.Unsent && since.Equal(v.Saved) {
			lastSaved = since
		}
		lastRecorded = v.Recorded
		if !since.After(moment) {
			found, ok = v, !v.Deleted
		}
	}
	return found, ok
}

// Source names some content of a slot. Exactly one of Version and Companion is set.
type Source struct {
	Slot      string `json:"slot"`
	Version   string `json:"version,omitempty"`   // as History.Find takes it
	Companion string `json:"companion,omitempty"` // a suffix such as ".bak"
}

func (s Source) String() string {
	if s.Version != "" {
		return s.Slot + "@" + s.Version
	}
	return s.Slot + s.Companion
}
