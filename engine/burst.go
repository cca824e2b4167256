package engine

import (
	"bytes"
	"slices"
	"sync/atomic"
	"time"

	"savescope/engine/format"
	"savescope/engine/internal/whole"
	"savescope/engine/replica"
)

// A save that cannot prove itself complete waits for quiet before it is sent. If the game saves again sooner, the
// content that it had closed is still a version. Such saves are a burst: they wait in memory, and are recorded together
// with the one that ends it.

const (
	// closeCheck is how soon a waiting file is first asked whether its writer has closed it.
	closeCheck = 5 * time.Millisecond
	// maxBurstBytes bounds the saves that wait so, in all of a node's slots.
	maxBurstBytes = 128 << 20
)

// burstBudget counts those bytes.
type burstBudget struct{ bytes atomic.Int64 }

// add puts a save at the end of a locked slot's burst, if there is room.
func (b *burstBudget) add(t *tracked, s studied) {
	if b.hasRoom(len(s.data)) {
		b.bytes.Add(int64(len(s.data)))
		t.burst = append(t.burst, s)
	}
}

func (b *burstBudget) hasRoom(size int) bool { return b.bytes.Load()+int64(size) <= maxBurstBytes }

// drop forgets the first saves of a locked slot's burst.
func (b *burstBudget) drop(t *tracked, count int) { b.remove(t, 0, count) }

func (b *burstBudget) remove(t *tracked, from, to int) {
	for _, s := range t.burst[from:to] {
		b.bytes.Add(-int64(len(s.data)))
	}
	t.burst = slices.Delete(t.burst, from, to)
}

// keepIfClosed adds a waiting file to the slot's burst once its writer has closed it.
// Until then it returns how soon to ask again, and otherwise 0.
func (h *held) keepIfClosed(s studied, sight whole.Sight) (time.Duration, error) {
	if last := len(h.burst) - 1; last >= 0 && h.burst[last].version.Hash == s.version.Hash {
		return 0, nil
	}
	quiet := sight.Quiet
	sight.Quiet, sight.Writer = whole.NeverQuiet, false
	ruling := whole.Rule(h.record.Good, sight)
	bursts := h.n.roster.bursts
	switch {
	case ruling.Wait > 0, ruling.Damage != "", s.verdict.Blank, quiet >= whole.ShortQuiet:
		return 0, nil
	case len(h.burst) == 0 && !bursts.hasRoom(len(s.data)):
		return 0, nil
	case sight.Unsteady:
		return closeCheck, nil
	case s.verdict.Format != format.Binary && s.verdict.Cause == "" && s.version.Size >= h.lastSize():
		// It parses to its end and has lost nothing, so there is no need to wait and ask.
	case quiet < closeCheck || h.folder.InUse(h.path, s.stamp):
		return max(closeCheck, 3*quiet), nil
	}
	h.dropPartOf(s)
	if !bursts.hasRoom(len(s.data)) {
		if err := h.recordBurst(); err != nil {
			return 0, err
		}
		h.n.manager.Commit(replica.Step{Slot: h.name})
	}
	bursts.add(h.tracked, s)
	return 0, nil
}

// lastSize returns the size of the latest save, recorded or not.
func (h *held) lastSize() int64 {
	if len(h.burst) > 0 {
		return h.burst[len(h.burst)-1].version.Size
	}
	return h.record.Good.Size
}

// dropPartOf takes the last save out of the burst if it is this one, or the first piece of it:
// some games open and close a file for each piece.
func (h *held) dropPartOf(s studied) {
	last := len(h.burst) - 1
	if last < 0 {
		return
	}
	earlier := h.burst[last].version
	smaller := earlier.Size < h.record.Good.Size || h.record.Good.Hash.IsZero()
	piece := smaller && bytes.HasPrefix(s.data, h.burst[last].data)
	if piece || earlier.Hash == s.version.Hash {
		h.n.roster.bursts.remove(h.tracked, last, last+1)
	}
}

// recordBurst makes each waiting save a version. It wakes no link, so that peers are sent only what follows them.
func (h *held) recordBurst() error {
	for len(h.burst) > 0 {
		if s := h.burst[0]; s.version.Hash != h.record.Disk.Hash || !h.record.Disk.Present() {
			c, step := h.describeLocal(s)
			if err := h.commit(c); err != nil {
				return err
			}
			h.n.manager.Reconciler().Commit(step)
		}
		h.n.roster.bursts.drop(h.tracked, 1)
	}
	return nil
}
