package api

// VerifyRequest asks for the next part of a check. The first has only a Scope.
type VerifyRequest struct {
	Scope string `json:"scope"`
	Slot  string `json:"slot"`  // where to go on from
	After int    `json:"after"` // the last of its versions that has been checked
}

// Verified is one part of a check.
type Verified struct {
	Versions   int           `json:"versions"` // checked in this part
	Slots      int           `json:"slots"`    // likewise
	Findings   []Finding     `json:"findings"`
	Next       VerifyRequest `json:"next"`
	Done       bool          `json:"done"`
	Repairable bool          `json:"repairable"` // Repair may have something to do about these findings
}

// Finding is something that a check has found.
type Finding struct {
	Slot    string `json:"slot"`             // "" for history as a whole
	Version int    `json:"version,omitzero"` // 0 for the slot's file
	Message string `json:"message"`
	Bad     bool   `json:"bad"` // otherwise it is only worth knowing
}
