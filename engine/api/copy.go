package api

import "time"

// CopyKind says what stands in for a node.
type CopyKind string

// What can stand in for a node.
const (
	CopyBundle CopyKind = "bundle"
	CopyFile   CopyKind = "file"
)

// Copy describes a Status that comes from no node, but from something that never changes.
type Copy struct {
	Kind   CopyKind  `json:"kind"`
	Made   time.Time `json:"made"`            // when the bundle was made, or the file was read
	Format int       `json:"format,omitzero"` // of a bundle
}
