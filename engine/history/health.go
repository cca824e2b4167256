package history

import (
	"fmt"
	"maps"
	"slices"
	"sync"
)

// health records what is known about the stored bytes since the store was opened.
type health struct {
	mu        sync.Mutex
	unchecked map[string]bool // the slots that have had content stored since they were last read back
	damaged   map[string]bool // the slots in which damage has been met; true until that has been told
}

func newHealth() *health {
	return &health{unchecked: map[string]bool{}, damaged: map[string]bool{}}
}

func (h *health) noteStored(slot string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.unchecked[slot] = true
}

func (h *health) popUnchecked() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	slots := slices.Collect(maps.Keys(h.unchecked))
	h.unchecked = map[string]bool{}
	return slots
}

func (h *health) noteDamage(slot string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, known := h.damaged[slot]; !known {
		h.damaged[slot] = true
	}
}

// bytesDamage puts the advice first, as IndexError does.
func bytesDamage(slot string) error {
	return fmt.Errorf(`history of %s was damaged; run "savescope verify DIR --repair" `+
		"(stored bytes were missing or wrong, so old versions may be lost; new saves are recorded)", slot)
}

// BytesDamage names a slot whose stored bytes have been found damaged since the store was opened, or returns nil.
func (c *Contents) BytesDamage() error {
	h := c.index.health
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.damaged) == 0 {
		return nil
	}
	return bytesDamage(slices.Min(slices.Collect(maps.Keys(h.damaged))))
}

// NewBytesDamage returns an error for each slot whose damage it has not reported before.
func (c *Contents) NewBytesDamage() map[string]error {
	h := c.index.health
	h.mu.Lock()
	defer h.mu.Unlock()
	news := map[string]error{}
	for slot, untold := range h.damaged {
		if untold {
			news[slot] = bytesDamage(slot)
			h.damaged[slot] = false
		}
	}
	return news
}
