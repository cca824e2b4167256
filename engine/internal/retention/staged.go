package retention

import (
	"slices"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/internal/saves"
)

// How long a staged content may wait for its save. The wait doubles each time that some are dropped, so that a
// transfer which is only slow gets through in the end.
const (
	firstPatience = 15 * time.Minute
	mostPatience  = 24 * time.Hour
)

// stagedSweeper removes the contents that were stored for a save of a set which then never came.
type stagedSweeper struct {
	patience time.Duration
	swept    time.Time
	seen     map[string][]envelope.Hash // What was staged then, by slot.
}

// sweep does nothing unless it is due. It reports whether it has dropped any.
func (w *stagedSweeper) sweep(s slots) (dropped bool) {
	if time.Since(w.swept) < w.patience {
		return false
	}
	before := w.seen
	w.swept, w.seen = time.Now(), map[string][]envelope.Hash{}
	for _, v := range s.Index.All() {
		staged := v.Record.State.Staged
		if len(staged) == 0 {
			continue
		}
		w.seen[v.Name] = staged
		isOld := func(hash envelope.Hash) bool { return slices.Contains(before[v.Name], hash) }
		if slices.ContainsFunc(staged, isOld) {
			dropped = true
			s.Events.Warn(v.Name, s.Apply(v.Name, saves.DropStaged{Contents: before[v.Name]}).Err)
		}
		// This also finds the contents that later ones have pushed out of the slot's list.
		_, err := s.Store.PruneOnly(v.Name, nil, s.locker(v.Name))
		s.Events.Warn(v.Name, err)
	}
	if dropped {
		w.patience = min(2*w.patience, mostPatience)
	}
	return dropped
}
