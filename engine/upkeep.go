package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"savescope/engine/api"
	"savescope/engine/history"
)

const (
	upkeepDelay = 200 * time.Millisecond // lets a save reach its peers first
	idleAfter   = 8 * time.Second
	lastUpkeep  = 3 * time.Second // the most that stopping waits for
)

// upkeep is the work on history that follows a save: reviews, then pruning. In that order, so that
// nothing is pruned which a review would have kept.
type upkeep struct {
	woken chan struct{}

	mu      sync.Mutex
	pending map[string][]int // each slot's versions that await a review

	working sync.Mutex
	swept   bool                // orphans have been looked for
	spent   map[string]standing // slots that had nothing to prune, and how they stood then
}

// standing differs whenever a slot may have something new to prune.
type standing struct {
	usage  history.Usage
	rivals int
	upload int // the first version that awaits one
}

func newUpkeep() *upkeep {
	return &upkeep{woken: make(chan struct{}, 1), pending: map[string][]int{}, spent: map[string]standing{}}
}

func (u *upkeep) wake() {
	select {
	case u.woken <- struct{}{}:
	default:
	}
}

func (u *upkeep) add(slot string, entries []history.Entry) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, e := range entries {
		if e.Good() {
			u.pending[slot] = append(u.pending[slot], e.Number)
		}
	}
	u.wake()
}

func (u *upkeep) take() map[string][]int {
	u.mu.Lock()
	defer u.mu.Unlock()
	pending := u.pending
	u.pending = map[string][]int{}
	return pending
}

// oldest returns the first version of a slot that awaits a review, or 0.
func (u *upkeep) oldest(slot string) int {
	u.mu.Lock()
	defer u.mu.Unlock()
	if pending := u.pending[slot]; len(pending) > 0 {
		return pending[0]
	}
	return 0
}

func (n *Node) keepUp() {
	idle := time.NewTimer(idleAfter)
	defer idle.Stop()
	for n.upkeep.wake(); ; {
		select {
		case <-n.ctx.Done():
			return
		case <-idle.C:
			n.rest() // again and again, since rescans and the sweep go on
		case <-n.upkeep.woken:
			select {
			case <-n.ctx.Done():
			case <-time.After(upkeepDelay):
			}
			n.tend()
		}
		idle.Reset(idleAfter)
	}
}

func (n *Node) rest() {
	_ = n.store.Damage() // Broken tells of any that this meets, while no one saves or asks
	n.warn("", n.store.ReadBack())
	n.warn("", n.store.CopyLabels())
	n.logBytesDamage()
	if n.store.Trim(); n.opts.Idle != nil {
		n.opts.Idle()
	}
}

// tend does the upkeep that is due. Once the node is stopping, it does what it can in a short time.
func (n *Node) tend() {
	n.upkeep.working.Lock()
	defer n.upkeep.working.Unlock()
	n.warn("", n.store.CopyLabels())
	defer n.logBytesDamage()
	var stopping time.Time
	more := func() bool {
		if n.ctx.Err() != nil && stopping.IsZero() {
			stopping = time.Now()
		}
		return stopping.IsZero() || time.Since(stopping) < lastUpkeep
	}
	for pruned := true; pruned && more(); pruned = more() && n.pruneOnce() {
		for slot, numbers := range n.upkeep.take() {
			r := reviewer{n: n, setup: n.setup.Load(), slot: slot}
			for i := 0; i < len(numbers) && more(); i++ {
				n.warn(slot, r.review(numbers[i]))
			}
		}
	}
}

// pruneOnce thins the largest slot that has anything to give, if history is over its budget. On a collector each tester has one.
func (n *Node) pruneOnce() bool {
	u, s := n.upkeep, n.setup.Load()
	if n.store.Total().Bytes <= s.HistoryBudget.Bytes {
		return false
	}
	if !u.swept {
		u.swept = true
		n.warn("", n.store.RemoveOrphans())
	}
	usages, owed := n.store.Usages(), map[string]int64{}
	for slot, usage := range usages {
		owed[s.owner(slot)] += usage.Bytes
	}
	for _, slot := range slices.SortedFunc(maps.Keys(usages), func(a, b string) int { return cmp.Compare(usages[b].Bytes, usages[a].Bytes) }) {
		now := standing{usages[slot], len(n.manager.Reconciler().State(slot).Rivals), n.uploads.backlog.Load().oldest(slot)}
		if u.spent[slot] == now || usages[slot].Versions < 2 || owed[s.owner(slot)] <= s.HistoryBudget.Bytes {
			continue
		}
		taken, err := n.store.Prune(slot, func() (history.Record, int, func()) {
			t := n.lock(slot)
			return t.record, n.keptFrom(slot), t.work.Unlock
		})
		if n.warn(slot, err); taken > 0 {
			n.emit(api.Event{Kind: api.KindPruned, Slot: slot, Message: fmt.Sprintf("old versions pruned: %d", taken)})
			return true
		}
		if u.oldest(slot) == 0 {
			u.spent[slot] = now
		}
	}
	return false
}
