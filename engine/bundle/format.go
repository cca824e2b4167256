// Package bundle writes and reads bundles: single files with some slots and their history, for a bug report.
// docs/bundles.md describes the format.
//
// A bundle holds only what the records in this file have a field for, so nothing of a node's key, password, peers or
// paths can get into one. Reading one treats every byte as hostile, runs nothing and writes nothing.
package bundle

import (
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
)

// Format is the version of the format that this release writes, and the newest that it reads.
const Format = 1

// The entries of the zip file, in their order. The first one's name marks the file as a bundle.
const (
	markEntry     = "savescope-bundle.json"
	contentsEntry = "contents"
	indexEntry    = "index.jsonl"
)

// The limits of a bundle.
const (
	maxSlots       = 50_000
	maxRecords     = 2_000_000
	maxLine        = 1 << 20
	maxIndex       = 512 << 20
	maxDirectory   = 256 << 10 // What is read of the zip file to learn its entries.
	maxContentSize = 256 << 20
	maxChain       = 32 // The deltas between two whole contents.
	maxText        = 2048
	maxAlerts      = 64
	maxSettings    = 256 // For mute, and for pins.

	// Past its allowance, the index may be so many times its compressed size.
	indexAllowance, indexExpansion = 1 << 20, 100
	// Past their allowance, all contents together may be so many times the bundle's size.
	contentsAllowance, contentsExpansion = 4 << 30, 20_000
)

// mark is the first entry.
type mark struct {
	Format int   `json:"format"`
	Made   int64 `json:"made"` // Every time is in microseconds since 1970.
}

// record is one line of the index, and has exactly one field. A version belongs to the slot or the set before it,
// and a change to the version before it.
type record struct {
	Mute    string         `json:"mute,omitzero"`
	Pin     *pinRecord     `json:"pin,omitzero"`
	Content *contentRecord `json:"content,omitzero"`
	Slot    *slotRecord    `json:"slot,omitzero"`
	Set     *setRecord     `json:"set,omitzero"`
	Version *versionRecord `json:"version,omitzero"`
	Change  *changeRecord  `json:"change,omitzero"`
}

type pinRecord struct {
	Slot  string `json:"slot"`
	Field string `json:"field"`
}

// contentRecord describes the next bytes of the contents entry.
type contentRecord struct {
	SHA256 envelope.Hash `json:"sha256"`
	Size   int64         `json:"size"`
	Stored int64         `json:"stored"`
	Delta  bool          `json:"delta,omitzero"` // It is a delta from the content before it, and not a zstd frame.
}

type slotRecord struct {
	Name    string    `json:"name"`
	State   api.State `json:"state"`
	Version int       `json:"version"` // The last one that its file had.
	Set     string    `json:"set,omitzero"`
	Removed bool      `json:"removed,omitzero"` // A save of its set has removed it.
	Flag    string    `json:"flag,omitzero"`
}

type setRecord struct {
	Name     string    `json:"name"`
	State    api.State `json:"state"`
	Why      string    `json:"why"`
	Database bool      `json:"database,omitzero"`
}

type versionRecord struct {
	Number     int           `json:"number"`
	SHA256     envelope.Hash `json:"sha256,omitzero"`
	Size       int64         `json:"size"`
	DeltaBytes int           `json:"delta_bytes,omitzero"`
	Time       int64         `json:"time"`
	Saved      int64         `json:"saved"`
	Recorded   int64         `json:"recorded"`
	Machine    int           `json:"machine,omitzero"` // 1 made the bundle, and 0 is unknown.
	Label      string        `json:"label,omitzero"`
	Alerts     []string      `json:"alerts,omitempty"`
	Cause      string        `json:"cause,omitzero"`
	Overwrote  int           `json:"overwrote,omitzero"`
	Damaged    bool          `json:"damaged,omitzero"`
	Deleted    bool          `json:"deleted,omitzero"`
	InSlot     bool          `json:"in_slot,omitzero"`
	Backup     bool          `json:"backup,omitzero"`
	Conflict   bool          `json:"conflict,omitzero"`
	Ancestor   bool          `json:"ancestor,omitzero"`
	Current    bool          `json:"current,omitzero"`
	Unsent     bool          `json:"unsent,omitzero"`
	Written    bool          `json:"written,omitzero"`
	Kept       bool          `json:"kept,omitzero"`
}

// changeRecord is what one save of a set did to one file.
type changeRecord struct {
	Slot    string     `json:"slot"`
	Op      api.FileOp `json:"op"`
	Version int        `json:"version"`
	Before  int        `json:"before,omitzero"`
}

// timeOf keeps a time within the years that can be printed.
func timeOf(micros int64) time.Time {
	latest := time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)
	return time.UnixMicro(min(max(micros, 0), latest.UnixMicro()))
}
