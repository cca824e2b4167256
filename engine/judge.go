package engine

import (
	"savescope/engine/format"
)

// judge says what a file in the slot is, and whether it is complete.
func (h *held) judge(data []byte) format.Verdict {
	return format.Check(data, h.setup.layers)
}
