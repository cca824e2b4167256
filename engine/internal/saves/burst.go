package saves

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
	// defaultBurstBudget bounds the saves that wait in this way, in all of a node's slots.
	defaultBurstBudget = 128 << 20
)

// burstBudget counts those bytes.
type burstBudget struct {
	most  int64
	bytes atomic.Int64
}

// add puts a save at the end of a locked slot's burst, if there is room.
func (b *burstBudget) add(e *entry, s analysis) {
	if b.hasRoom(len(s.data)) {
		b.bytes.Add(int64(len(s.data)))
		e.burst = append(e.burst, s)
	}
}

func (b *burstBudget) hasRoom(size int) bool { return b.bytes.Load()+int64(size) <= b.most }

// drop forgets the first saves of a locked slot's burst.
func (b *burstBudget) drop(e *entry, count int) { b.remove(e, 0, count) }

func (b *burstBudget) remove(e *entry, from, to int) {
	for _, s := range e.burst[from:to] {
		b.bytes.Add(-int64(len(s.data)))
	}
	e.burst = slices.Delete(e.burst, from, to)
}

// joinBurst adds a waiting file to the slot's burst once it has settled.
// Until then it returns how soon to refresh again, and otherwise 0.
func (t recorder) joinBurst(s analysis, seen whole.Observation) (time.Duration, error) {
	if t.burstEndsIn(s) {
		return 0, nil
	}
	quiet := seen.Quiet
	seen.Quiet, seen.Writer = whole.NeverQuiet, false
	decision := whole.Decide(t.record().Good, seen)
	parses := s.verdict.Format != format.Binary && s.verdict.Cause == ""
	switch {
	case t.inUse: // the game keeps the file open, so nothing shows where one save ends
		t.bursts.drop(t.entry, len(t.entry.burst))
		return 0, nil
	case decision.Wait > 0, decision.Damage != "", s.verdict.Blank, seen.Unsteady:
		return 0, nil
	case len(t.entry.burst) == 0 && !t.bursts.hasRoom(len(s.data)):
		return 0, nil
	case quiet < settleTime && (!parses || s.version.Size < t.lastSize()):
		return settleTime - quiet, nil
	}
	if !t.bursts.hasRoom(len(s.data)) {
		if err := t.setBurstAside(); err != nil {
			return 0, err
		}
	}
	t.bursts.add(t.entry, s)
	return 0, nil
}

func (t recorder) burstEndsIn(s analysis) bool {
	return len(t.entry.burst) > 0 && t.entry.burst[len(t.entry.burst)-1].version.Hash == s.version.Hash
}

// lastSize returns the size of the latest save, recorded or not.
func (t recorder) lastSize() int64 {
	if len(t.entry.burst) > 0 {
		return t.entry.burst[len(t.entry.burst)-1].version.Size
	}
	return t.record().Good.Size
}

// dropStageOf takes the last content out of the burst if it was a stage in writing this one.
func (t recorder) dropStageOf(s analysis) {
	last := len(t.entry.burst) - 1
	if last < 0 || t.burstEndsIn(s) {
		return
	}
	var before []byte
	if last > 0 {
		before = t.entry.burst[last-1].data
	} else if t.record().Disk.Present() {
		var err error
		before, err = t.History.Load(t.name, t.record().Disk.Hash)
		t.warn(err)
	}
	if isStage(before, t.entry.burst[last].data, s.data) {
		t.bursts.remove(t.entry, last, last+1)
	}
}

// endBurst records the saves that came before a finished one.
func (t recorder) endBurst(s analysis) error {
	if t.burstEndsIn(s) {
		t.bursts.remove(t.entry, len(t.entry.burst)-1, len(t.entry.burst))
	}
	// What a file of a set had before may have been one save with files that have gone since.
	if s.version.Damage != "" || t.index.groups.Ruled(t.name) {
		return t.setBurstAside()
	}
	return t.recordBurst()
}

// leaveBurst is for a slot that has joined a set, whose files are recorded only together. s is what it has now.
func (t recorder) leaveBurst(s analysis) error {
	if t.burstEndsIn(s) {
		t.bursts.remove(t.entry, len(t.entry.burst)-1, len(t.entry.burst))
	}
	return t.setBurstAside()
}

// setBurstAside keeps the waiting saves in history alone. None has been quiet for long enough to be offered to peers,
// and no good save follows them.
func (t recorder) setBurstAside() error {
	for len(t.entry.burst) > 0 {
		s := t.entry.burst[0]
		v := s.version.Dated(time.Unix(0, s.stamp.Modified))
		v.Origin = t.settings.Sync.Self
		c := history.Change{Record: t.record()}
		t.addVersion(&c, history.NotInSlot, replica.Step{Version: v, Data: s.data})
		if err := t.commit(c); err != nil {
			return err
		}
		t.bursts.drop(t.entry, 1)
	}
	return nil
}

// recordBurst makes each waiting save a version. It offers none of them, so that peers are sent only what follows them.
func (t recorder) recordBurst() error {
	for len(t.entry.burst) > 0 {
		if s := t.entry.burst[0]; s.version.Hash != t.record().Disk.Hash || !t.record().Disk.Present() {
			c, _ := t.describeSave(s)
			if err := t.commit(c); err != nil {
				return err
			}
		}
		t.bursts.drop(t.entry, 1)
	}
	return nil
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
