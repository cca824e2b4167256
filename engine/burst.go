package engine

import (
	"slices"
	"sync/atomic"
	"time"

	"savescope/engine/format"
	"savescope/engine/history"
	"savescope/engine/internal/whole"
	"savescope/engine/replica"
)

// A save that cannot prove itself complete waits for quiet before it is sent. If the game saves again sooner, the
// earlier save is still a version. Such saves are a burst: they wait in memory, and are recorded together with the one
// that ends it. The system is not asked whether their writer had closed them, since asking can make its next open fail.
// What follows a content shows whether it was a save, or a stage in writing one.

const (
	// settleTime is how long a content in an unknown format has to stay to join a burst.
	settleTime = 5 * time.Millisecond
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

// joinBurst adds a waiting file to the slot's burst once it has settled.
// Until then it returns how soon to look again, and otherwise 0.
func (h *held) joinBurst(s studied, sight whole.Sight) (time.Duration, error) {
	if h.burstEndsIn(s) {
		return 0, nil
	}
	quiet := sight.Quiet
	sight.Quiet, sight.Writer = whole.NeverQuiet, false
	ruling := whole.Rule(h.record.Good, sight)
	bursts := h.n.roster.bursts
	parses := s.verdict.Format != format.Binary && s.verdict.Cause == ""
	switch {
	case h.inUse: // the game keeps the file open, so nothing shows where one save ends
		bursts.drop(h.tracked, len(h.burst))
		return 0, nil
	case ruling.Wait > 0, ruling.Damage != "", s.verdict.Blank, sight.Unsteady:
		return 0, nil
	case len(h.burst) == 0 && !bursts.hasRoom(len(s.data)):
		return 0, nil
	case quiet < settleTime && (!parses || s.version.Size < h.lastSize()):
		return settleTime - quiet, nil
	}
	if !bursts.hasRoom(len(s.data)) {
		if err := h.setBurstAside(); err != nil {
			return 0, err
		}
	}
	bursts.add(h.tracked, s)
	return 0, nil
}

func (h *held) burstEndsIn(s studied) bool {
	return len(h.burst) > 0 && h.burst[len(h.burst)-1].version.Hash == s.version.Hash
}

// lastSize returns the size of the latest save, recorded or not.
func (h *held) lastSize() int64 {
	if len(h.burst) > 0 {
		return h.burst[len(h.burst)-1].version.Size
	}
	return h.record.Good.Size
}

// dropStageOf takes the last content out of the burst if it was a stage in writing this one.
func (h *held) dropStageOf(s studied) {
	last := len(h.burst) - 1
	if last < 0 || h.burstEndsIn(s) {
		return
	}
	var before []byte
	if last > 0 {
		before = h.burst[last-1].data
	} else if h.record.Disk.Present() {
		var err error
		before, err = h.n.store.Load(h.name, h.record.Disk.Hash)
		h.n.warn(h.name, err)
	}
	if isStage(before, h.burst[last].data, s.data) {
		h.n.roster.bursts.remove(h.tracked, last, last+1)
	}
}

// isStage reports whether content could have been on the way from one save to the next: each of its bytes
// is what one of them has in that place.
func isStage(before, content, after []byte) bool {
	if len(content) > len(after) {
		return false
	}
	for i, c := range content {
		if c != after[i] && (i >= len(before) || c != before[i]) {
			return false
		}
	}
	return true
}

// endBurst records the saves that came before a finished one.
func (h *held) endBurst(s studied) error {
	if h.burstEndsIn(s) {
		h.n.roster.bursts.remove(h.tracked, len(h.burst)-1, len(h.burst))
	}
	if s.version.Damage != "" {
		return h.setBurstAside()
	}
	return h.recordBurst()
}

// setBurstAside keeps the waiting saves in history alone. None has been quiet for long enough to be offered to peers,
// and no good save follows them.
func (h *held) setBurstAside() error {
	for len(h.burst) > 0 {
		s := h.burst[0]
		v := s.version.Dated(time.Unix(0, s.stamp.Modified))
		v.Origin = h.setup.sync.Self
		c := history.Change{Record: h.record}
		h.add(&c, history.Aside, replica.Step{Version: v, Data: s.data})
		if err := h.commit(c); err != nil {
			return err
		}
		h.n.roster.bursts.drop(h.tracked, 1)
	}
	return nil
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
