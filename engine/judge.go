package engine

import (
	"errors"

	"savescope/engine/envelope"
	"savescope/engine/format"
	"savescope/engine/history"
	"savescope/engine/internal/whole"
)

// judge says what a file in the slot is, and whether it is complete.
func (h *held) judge(data []byte) format.Verdict {
	good, disk := h.record.Good, h.record.Disk
	past := format.Past{Good: h.earlier(good.Hash, good.Size), Kind: good.Kind}
	if disk.Damage != "" {
		past.Damaged = h.earlier(disk.Hash, disk.Stamp.Size)
	}
	return format.CheckAfter(data, h.setup.layers, past)
}

// earlier returns content of the slot's history, which is loaded only if a verdict depends on it.
func (h *held) earlier(hash envelope.Hash, size int64) format.Earlier {
	if hash.IsZero() {
		return format.Earlier{}
	}
	load := func() []byte {
		data, err := h.n.store.Load(h.name, hash)
		if !errors.Is(err, history.ErrNotFound) { // a damaged version may have been pruned
			h.n.warn(h.name, err)
		}
		return data
	}
	return format.Earlier{Size: size, Load: load}
}

// heldInError reports whether the slot's file is recorded as damaged, though today's rule finds no fault in it.
// An earlier release held every file that its parsers stopped in.
func (h *held) heldInError(data []byte) bool {
	disk := h.record.Disk
	if disk.Damage == "" || disk.Shrunk || format.BlamesOldTail(disk.Damage) {
		return false
	}
	return whole.Damage(h.record.Good, h.judge(data)) == ""
}
