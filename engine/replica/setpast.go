package replica

import (
	"cmp"
	"slices"
	"time"
)

const (
	// sameSave is how close the times of two past versions must be to count as one save, if no set was known then.
	sameSave = time.Second
	// pastTries is how often a past save is read, while pruning keeps changing it.
	pastTries = 3
)

// pastVersion is the next version in a slot's backlog.
type pastVersion struct {
	transfer
	slot     string
	order    int64
	together bool
}

// past returns the next past save for a collector. It returns nil once that would be the present one. set is the part
// of all that the collector is shown.
func (pl planner) past(set, all []SetSlot) *plan {
	c := pl.view.conn
	backlog, ok := c.store.(Backlog)
	apart := func(m SetSlot) bool { return pl.slot(m.Slot).pastApart }
	if !ok || c.peer.Mode != Collect || slices.ContainsFunc(set, apart) {
		return nil
	}
	for range pastTries {
		if next, steady := pl.readPast(backlog, set, all); steady {
			return next
		}
	}
	return nil // The present save still goes.
}

// readPast is not steady if history cannot be read, or if pruning has merged the save into the next meanwhile.
func (pl planner) readPast(backlog Backlog, set, all []SetSlot) (_ *plan, steady bool) {
	next, err := pl.nextOfEach(backlog, set)
	if err != nil || len(next) == 0 {
		return nil, err == nil
	}
	through, err := pl.firstWhole(all)
	if err != nil {
		return nil, false
	}
	count, through := firstSave(next, through)
	heads, versions, numbers := headsOf(set), map[string]Version{}, map[string]int{}
	present := count == len(next)
	for _, v := range next[:count] {
		if v, err = pl.lastThrough(backlog, v, through); err != nil {
			return nil, false
		}
		versions[v.slot], numbers[v.slot] = v.version, v.number
		present = present && v.version.Hash == heads[v.slot].Hash && !pl.hasMore(backlog, v)
	}
	order, _, err := pl.saveOf(next[0].slot, next[0].number)
	if steady = err == nil && order == next[0].order; present || !steady {
		return nil, steady
	}
	list := listOf(listPast, set, versions)
	list.Partial = true
	return &plan{list, numbers}, true
}

// firstSave returns how many of the versions are one save, and the order up to which that goes. It goes at least up to
// the order that is given.
func firstSave(next []pastVersion, atLeast int64) (count int, through int64) {
	through = atLeast
	for i, v := range next {
		if i > 0 && v.order > through && !next[i-1].oneSaveWith(v) {
			return i, through
		}
		if v.together { // A file that came before it by itself may have another version in this save.
			through = max(through, v.order)
		}
	}
	return len(next), through
}

// nextOfEach returns the next version of each slot that has one, the earliest first.
func (pl planner) nextOfEach(backlog Backlog, set []SetSlot) (next []pastVersion, err error) {
	for _, m := range set {
		p := pl.slot(m.Slot)
		if p.skipBacklog || !m.State.Head.Exists() {
			continue
		}
		t, err := pl.view.nextInBacklog(backlog, m.Slot, m.State, p)
		if err != nil {
			return nil, pl.unreadable(m.Slot, err)
		}
		if t.number == 0 || !t.version.Exists() || t.historyOnly {
			continue
		}
		v := pastVersion{transfer: t, slot: m.Slot}
		if v.order, v.together, err = pl.saveOf(m.Slot, t.number); err != nil {
			return nil, err
		}
		next = append(next, v)
	}
	slices.SortStableFunc(next, func(a, b pastVersion) int { return cmp.Compare(a.order, b.order) })
	return next, nil
}

// firstWhole returns the order of the save that removed the last of the files which are kept from the collector, or 0.
// An earlier save could only be sent without them.
func (pl planner) firstWhole(all []SetSlot) (first int64, err error) {
	for _, m := range all {
		through := pl.view.withheld(m.Slot).Through
		if through == 0 || !m.State.Head.Deleted || pl.view.shown(m.Slot, m.State).Head.Exists() {
			continue
		}
		order, _, err := pl.saveOf(m.Slot, through)
		if err != nil {
			return 0, err
		}
		first = max(first, order)
	}
	return first, nil
}

// lastThrough returns the slot's last version up to a save. Pruning can leave several in one save.
func (pl planner) lastThrough(backlog Backlog, v pastVersion, through int64) (pastVersion, error) {
	for number := v.number; v.order <= through; {
		later, next, err := backlog.After(v.slot, number)
		if err != nil || next == 0 {
			return v, pl.unreadable(v.slot, err)
		}
		order, _, err := pl.saveOf(v.slot, next)
		if err != nil || order > through {
			return v, err
		}
		if later.Exists() {
			v.version, v.number = later, next
		}
		number = next
	}
	return v, nil
}

func (pl planner) saveOf(slot string, number int) (order int64, together bool, err error) {
	order, together, err = pl.view.conn.sets.SaveOf(slot, number)
	return order, together, pl.unreadable(slot, err)
}

// unreadable shows an error, which may be nil, in the slot's status.
func (pl planner) unreadable(slot string, err error) error {
	if err != nil {
		pl.slot(slot).lastNack = "history cannot be read: " + err.Error()
	}
	return err
}

func (v pastVersion) oneSaveWith(next pastVersion) bool {
	near := func(a, b int64) bool { return max(a-b, b-a) < sameSave.Microseconds() }
	if v.together {
		return v.order == next.order
	}
	return near(v.order, next.order) || near(v.version.Saved, next.version.Saved)
}

// hasMore reports whether a slot has a later version with another vector.
func (pl planner) hasMore(backlog Backlog, v pastVersion) bool {
	for number := v.number; ; {
		later, next, err := backlog.After(v.slot, number)
		if err != nil || next == 0 {
			return false
		}
		if later.Exists() && !later.Vector.Equal(v.version.Vector) {
			return true
		}
		number = next
	}
}
