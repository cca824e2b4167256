package replica

import (
	"cmp"
	"slices"
	"time"
)

// sameSave is how close the times of two past versions must be to count as one save, if no set was known then.
const sameSave = time.Second

// plan is the save that a delivery takes to the peer.
type plan struct {
	list    fileList
	numbers map[string]int // Of its versions in history, if it is from the backlog.
}

// planner chooses the save of a set that one peer is to be sent next.
type planner struct {
	view peerView
	slot func(name string) *peerSlot
}

// plan returns nil if the peer lacks none. With whole, the list has every file.
func (pl planner) plan(set []SetSlot, whole bool) *plan {
	c := pl.view.conn
	set = pl.shown(set)
	if direct := pl.direct(set); direct != nil || !c.sends {
		return direct
	}
	if past := pl.past(set); past != nil {
		return past
	}
	heads := headsOf(set)
	lacksHead := func(m SetSlot) bool { return m.State.Head.Exists() && pl.slot(m.Slot).lacks(m.State.Head) }
	forced := func(m SetSlot) bool { return pl.slot(m.Slot).force && !pl.slot(m.Slot).has(m.State.Head) }
	if slices.ContainsFunc(set, lacksHead) || slices.ContainsFunc(set, forced) {
		list := listOf(listHeads, set, heads)
		if !whole {
			list.Members = slices.DeleteFunc(list.Members, func(m Member) bool {
				return !m.Version.Exists() || pl.slot(m.Slot).has(m.Version)
			})
			list.Partial, list.Digest = true, digest(heads, "")
		}
		return &plan{list: list}
	}
	for _, s := range sidesOf(set) {
		lacksChange := func(m SetSlot) bool {
			v := s.versions[m.Slot]
			return v.newsTo(m.State.Head) && pl.slot(m.Slot).lacks(v)
		}
		if twoWay(c.settings.Mode, c.peer.Mode) && slices.ContainsFunc(set, lacksChange) {
			return &plan{list: listOf(listSide, set, s.versions)}
		}
	}
	return nil
}

// shown returns a set without what is kept from the peer. Not even the name of a withheld slot travels, unless the peer
// has said it first.
func (pl planner) shown(set []SetSlot) []SetSlot {
	known := map[string]bool{}
	set = slices.DeleteFunc(slices.Clone(set), func(m SetSlot) bool { return !pl.view.conn.names.serves(m.Slot) })
	for i, m := range set {
		set[i].State = pl.view.shown(m.Slot, m.State)
		known[m.Slot] = set[i].State.offers() || len(set[i].State.Rivals) > 0
	}
	for i, m := range set {
		set[i].With = slices.DeleteFunc(slices.Clone(m.With), func(name string) bool { return !known[name] })
	}
	return slices.DeleteFunc(set, func(m SetSlot) bool {
		d := pl.slot(m.Slot).delivery
		return !known[m.Slot] && (d == nil || !slices.Contains(d.also, m.Slot))
	})
}

func listOf(kind listKind, set []SetSlot, versions map[string]Version) fileList {
	list := fileList{Kind: kind}
	for _, m := range set {
		if v, listed := versions[m.Slot]; listed {
			list.Members = append(list.Members, Member{m.Slot, v, m.With, m.Apart, m.LeftOut})
		}
	}
	return list
}

// direct returns the oldest save that a collector has for the tester.
func (pl planner) direct(set []SetSlot) *plan {
	var oldest State
	for _, m := range set {
		if pl.view.sendsDirectly(m.State, pl.slot(m.Slot)) &&
			(!oldest.Sending() || m.State.Outgoing.Saved < oldest.Outgoing.Saved) {
			oldest = m.State
		}
	}
	if !oldest.Sending() {
		return nil
	}
	versions := map[string]Version{}
	for _, m := range set {
		if m.State.Sending() && m.State.Outgoing.Saved == oldest.Outgoing.Saved {
			versions[m.Slot] = m.State.Outgoing
		}
	}
	list := listOf(listDirect, set, versions)
	list.Partial, list.Forced = !oldest.OutgoingWhole, oldest.Forced
	return &plan{list: list}
}

// pastVersion is the next version in a slot's backlog.
type pastVersion struct {
	transfer
	slot     string
	order    int64
	together bool
}

// past returns the next past save for a collector. It returns nil once that would be the present one.
func (pl planner) past(set []SetSlot) *plan {
	c := pl.view.conn
	backlog, ok := c.store.(Backlog)
	if !ok || c.peer.Mode != Collect {
		return nil
	}
	var next []pastVersion
	for _, m := range set {
		if v, found := pl.nextPast(backlog, m); found {
			next = append(next, v)
		}
	}
	slices.SortStableFunc(next, func(a, b pastVersion) int { return cmp.Compare(a.order, b.order) })
	heads, versions, numbers := headsOf(set), map[string]Version{}, map[string]int{}
	present := true
	for i, v := range next {
		if i > 0 && !next[i-1].oneSaveWith(v) {
			present = false
			break
		}
		versions[v.slot], numbers[v.slot] = v.version, v.number
		present = present && v.version.Hash == heads[v.slot].Hash && !pl.hasMore(backlog, v)
	}
	if present {
		return nil
	}
	list := listOf(listPast, set, versions)
	list.Partial = true
	return &plan{list, numbers}
}

func (v pastVersion) oneSaveWith(next pastVersion) bool {
	near := func(a, b int64) bool { return max(a-b, b-a) < sameSave.Microseconds() }
	if v.together {
		return v.order == next.order
	}
	return near(v.order, next.order) || near(v.version.Saved, next.version.Saved)
}

// nextPast finds nothing if history cannot be read. The present save still goes.
func (pl planner) nextPast(backlog Backlog, m SetSlot) (v pastVersion, found bool) {
	p := pl.slot(m.Slot)
	if p.skipBacklog || !m.State.Head.Exists() {
		return v, false
	}
	t, err := pl.view.nextInBacklog(backlog, m.Slot, m.State, p)
	v = pastVersion{transfer: t, slot: m.Slot}
	if err == nil && t.number != 0 {
		v.order, v.together, err = pl.view.conn.sets.SaveOf(m.Slot, t.number)
	}
	if err != nil {
		p.lastNack = "history cannot be read: " + err.Error()
	}
	return v, err == nil && t.number != 0 && t.version.Exists() && !t.historyOnly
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
