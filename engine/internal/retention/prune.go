package retention

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"savescope/engine/api"
	"savescope/engine/history"
)

// pruner keeps history within its budget.
type pruner struct {
	Options
	unchecked      *unchecked
	removedOrphans bool
	exhausted      map[string]pruneState // The slots that had nothing to prune, and how they stood then.
}

// pruneState differs whenever a slot may have something new to prune.
type pruneState struct {
	usage  history.Usage
	rivals int
	upload int // The first version that awaits one.
}

// pruneOnce thins the largest slot that has anything to give, if history is over its budget.
// On a collector each tester has a budget.
func (p *pruner) pruneOnce() bool {
	s := p.Settings()
	if p.Store.Counter.Total().Bytes <= s.HistoryBudget.Bytes {
		return false
	}
	if !p.removedOrphans {
		p.removedOrphans = true
		p.Events.Warn("", p.Store.RemoveOrphans())
	}
	usages, byTester := p.Store.Counter.Usages(), map[string]int64{}
	for slot, usage := range usages {
		byTester[s.TesterOf(slot)] += usage.Bytes
	}
	largestFirst := func(a, b string) int { return cmp.Compare(usages[b].Bytes, usages[a].Bytes) }
	for _, slot := range slices.SortedFunc(maps.Keys(usages), largestFirst) {
		overBudget := byTester[s.TesterOf(slot)] > s.HistoryBudget.Bytes
		if overBudget && usages[slot].Versions > 1 && p.prune(slot, usages[slot]) {
			return true
		}
	}
	return false
}

// prune reports whether it took any version.
func (p *pruner) prune(slot string, usage history.Usage) bool {
	now := pruneState{usage: usage, upload: p.OldestUpload(slot)}
	if v := p.Index.View(slot); v != nil {
		now.rivals = len(v.Record.State.Rivals)
	}
	if p.exhausted[slot] == now {
		return false
	}
	taken, err := p.Store.Prune(slot, func() (history.Record, int, func()) {
		view, unlock := p.Lock(slot)
		return view.Record, p.firstNeeded(slot), unlock
	})
	p.Events.Warn(slot, err)
	if taken > 0 {
		p.Events.Emit(api.Event{
			Kind: api.KindPruned, Slot: slot, Message: fmt.Sprintf("old versions pruned: %d", taken),
		})
	} else if p.unchecked.oldest(slot) == 0 {
		p.exhausted[slot] = now
	}
	return taken > 0
}

// firstNeeded returns the first version of a slot that awaits a check or an upload, or 0.
func (p *pruner) firstNeeded(slot string) int {
	check, upload := p.unchecked.oldest(slot), p.OldestUpload(slot)
	if check == 0 || upload == 0 {
		return max(check, upload)
	}
	return min(check, upload)
}
