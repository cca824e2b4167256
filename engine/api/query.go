package api

import "savescope/engine/envelope"

// TimelineRequest asks for the versions of several slots.
type TimelineRequest struct {
	Scope string `json:"scope"` // a slot, a set, a directory, or "" for the whole folder
	// Last, if set, leaves out what comes before each slot's last so many good versions.
	Last int `json:"last,omitzero"`
}

// Query has a node look into some versions. Package query makes these, a batch at a time.
type Query struct {
	Fields  []string `json:"fields,omitempty"`  // give their values
	Where   string   `json:"where,omitempty"`   // pass over the versions in which this condition does not hold
	Text    string   `json:"text,omitempty"`    // find the keys and values that hold this
	Changed string   `json:"changed,omitempty"` // find the changed fields whose paths hold this
	Nearest []string `json:"nearest,omitempty"` // for each of these fields, find the nearest that exists

	OnlyChanges bool   `json:"only_changes,omitzero"` // of a wildcard's values, give only those that changed
	First       bool   `json:"first,omitzero"`        // end each run at its first match
	JSONLimit   int    `json:"json_limit,omitzero"`   // give each value as JSON too, if that is no longer than this
	Password    string `json:"password,omitempty"`    // it wins over the config's

	Runs []Run `json:"runs"`
}

// Run is versions that follow each other. The first follows the last of Before that can be read.
type Run struct {
	Before   []Stored `json:"before,omitempty"`
	Versions []Stored `json:"versions"`
}

// Stored names a version's content.
type Stored struct {
	Slot    string        `json:"slot"`
	SHA256  envelope.Hash `json:"sha256"`
	Size    int64         `json:"size"`
	Aside   bool          `json:"aside,omitzero"`   // it was never in the slot; it follows none, and none follows it
	Damaged bool          `json:"damaged,omitzero"` // none follows it
}

// Results is the reply to a Query.
type Results struct {
	// Runs has a Result for each version of each Run, in order. It may stop short, but the first run has at least one.
	Runs [][]Result `json:"runs"`
	// Found says which fields matched anything: those of Fields, and then those of Where.
	Found []bool `json:"found"`
}

// Result is what one version holds.
type Result struct {
	Unreadable string    `json:"unreadable,omitempty"` // why it gives no answer
	Untested   bool      `json:"untested,omitzero"`    // that is not for its bytes, but because Where has failed on it
	Passed     bool      `json:"passed,omitzero"`      // it does not match Where, Text or Changed
	Values     []Value   `json:"values,omitempty"`     // of Fields
	Matches    []Value   `json:"matches,omitempty"`    // the fields that made it match
	Cut        bool      `json:"cut,omitzero"`         // it has more values or matches than are given
	Nearest    []Nearest `json:"nearest,omitempty"`
}

// Value is one field in one version.
type Value struct {
	Field   int      `json:"field,omitzero"` // its place in Fields
	Path    string   `json:"path"`           // it has no wildcard
	Absent  bool     `json:"absent,omitzero"`
	Changed bool     `json:"changed,omitzero"` // it has appeared, gone, or taken another value
	Shown   string   `json:"shown,omitempty"`  // on one short line; for an absent one, any special reason
	JSON    string   `json:"json,omitempty"`
	Length  *int     `json:"length,omitempty"` // of a list
	Number  *float64 `json:"number,omitempty"` // if it is a finite one

	Previous string `json:"previous,omitempty"` // as JSON, what prev has read there
	Together bool   `json:"together,omitzero"`  // it decided a condition only with the rest of its list
}

// Nearest is the field of a version that is most like one that was typed.
type Nearest struct {
	Exists   bool   `json:"exists,omitzero"` // the version has the typed field itself
	Path     string `json:"path,omitempty"`
	Distance int    `json:"distance,omitzero"` // less is nearer
	Why      string `json:"why,omitempty"`     // where the typed field's way ends
}

// Leads reports whether the next version is compared with this one, if it can be read.
func (s Stored) Leads() bool { return !s.Aside && !s.Damaged }
