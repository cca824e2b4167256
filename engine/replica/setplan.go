package replica

import "slices"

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
	c, all := pl.view.conn, set
	set = pl.shown(set)
	if direct := pl.direct(set); direct != nil || !c.sends {
		return direct
	}
	if past := pl.past(set, all); past != nil {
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
	for _, m := range set {
		if !known[m.Slot] {
			linkAround(set, m.Slot)
		}
	}
	for i, m := range set {
		set[i].With = slices.DeleteFunc(slices.Clone(m.With), func(name string) bool { return !known[name] })
	}
	return slices.DeleteFunc(set, func(m SetSlot) bool {
		d := pl.slot(m.Slot).delivery
		return !known[m.Slot] && (d == nil || !slices.Contains(d.also, m.Slot))
	})
}

// linkAround takes a slot's links away, and joins the slots that it joined. The peer would see several sets otherwise.
func linkAround(set []SetSlot, hidden string) {
	own := &set[slices.IndexFunc(set, func(m SetSlot) bool { return m.Slot == hidden })]
	previous := ""
	for i := range set {
		m := &set[i]
		if m.Slot == hidden || !slices.Contains(own.With, m.Slot) && !slices.Contains(m.With, hidden) {
			continue
		}
		m.With = slices.DeleteFunc(slices.Clone(m.With), func(name string) bool { return name == hidden })
		if previous != "" && !slices.Contains(m.With, previous) {
			m.With = append(m.With, previous)
		}
		previous = m.Slot
	}
	own.With = nil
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
