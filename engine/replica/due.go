package replica

import (
	"slices"

	"savescope/engine/envelope"
)

// peerView is the slots as one peer may know them. It changes nothing but the peerSlot that it is given.
type peerView struct{ conn *conn }

// slotsWithin returns the slots in a scope that the peer has anything to do with.
func (v peerView) slotsWithin(scope string) []string {
	return slices.DeleteFunc(v.conn.rec.Slots(), func(slot string) bool {
		return !Within(scope, slot) || !v.conn.names.serves(slot)
	})
}

func (v peerView) withheld(slot string) Withheld {
	if withholder, ok := v.conn.store.(Withholder); ok {
		return withholder.Withheld(v.conn.peer.ID, slot)
	}
	return Withheld{}
}

// state returns a slot's state without the versions that are kept from the peer.
func (v peerView) state(slot string) State { return v.shown(slot, v.conn.rec.State(slot)) }

func (v peerView) shown(slot string, state State) State {
	withheld := v.withheld(slot)
	if len(withheld.Versions) == 0 {
		return state
	}
	if withheld.hides(state.Head) {
		state.Head = Version{}
	}
	state.Rivals = slices.DeleteFunc(slices.Clone(state.Rivals), withheld.hides)
	state.Evidence = slices.DeleteFunc(slices.Clone(state.Evidence), withheld.hides)
	return state
}

// due returns what the peer is to be sent next, if anything. Past versions wait until the peer's index has come.
func (v peerView) due(slot string, p *peerSlot, haveIndex bool) (transfer, bool) {
	state := v.state(slot)
	inSet := v.conn.sets != nil && (p.inPeersSet || state.OutgoingWhole || v.conn.sets.InSet(slot))
	if inSet { // A rival from before there was a set belongs to no whole save.
		state.Rivals = slices.DeleteFunc(slices.Clone(state.Rivals), func(r Version) bool { return !r.inSide() })
	}
	t, due := v.dueOf(slot, state, p, haveIndex)
	repeated := t.forced && !t.direct && p.has(t.version)
	t.inSet = inSet && t.version.Damage == "" && !t.historyOnly && !repeated
	return t, due
}

// sendsDirectly reports whether a collector has a save for the peer that is worth trying.
func (v peerView) sendsDirectly(state State, p *peerSlot) bool {
	direct := state.Outgoing
	tooLarge := direct.Size > v.conn.hello.MaxSize && slices.Contains(p.refused, direct.Hash)
	return v.conn.names.dir != "" && state.Sending() && !tooLarge && p.refusedSend != direct.Saved
}

func (v peerView) dueOf(slot string, state State, p *peerSlot, haveIndex bool) (transfer, bool) {
	c := v.conn
	if direct := state.Outgoing; v.sendsDirectly(state, p) {
		return transfer{version: direct, form: formSnapshot, direct: true, forced: state.Forced}, true
	}
	if !c.sends {
		return transfer{}, false
	}
	if backlog, ok := c.store.(Backlog); ok && c.peer.Mode == Collect && haveIndex && !p.skipBacklog {
		t, err := v.nextInBacklog(backlog, slot, state, p)
		if err != nil { // The latest version still goes.
			p.lastNack = "history cannot be read: " + err.Error()
		} else if t.number != 0 {
			return t, true
		}
	}
	return p.due(state, twoWay(c.settings.Mode, c.peer.Mode))
}

// nextInBacklog returns the next past version for a collector, or a transfer with no number.
func (v peerView) nextInBacklog(backlog Backlog, slot string, state State, p *peerSlot) (t transfer, err error) {
	if !p.resumed {
		p.backlogSent, err = backlog.Resume(slot, func(vector envelope.Vector) bool { return covered(vector, p.known) })
		if err != nil {
			return t, err
		}
		p.resumed, p.newToPeer = true, len(p.known) == 0
	}
	withheld := v.withheld(slot)
	for {
		t.version, t.number, err = backlog.After(slot, max(p.backlogSent, withheld.Through))
		if t.number == 0 {
			return t, err
		}
		// A game that was given up before the collector knew the slot is in conflict with nothing there.
		t.historyOnly = p.newToPeer && t.version.Exists() && !covered(t.version.Vector, state.good())
		t.historyOnly = t.historyOnly || p.pastApart && t.version.Exists() && t.version.Hash != state.Head.Hash
		p.pastApart = p.pastApart || t.historyOnly && v.conn.sets != nil && v.conn.sets.InSet(slot)
		sendable := t.version.Damage != "" || t.version.Exists() && (!t.historyOnly || !t.version.Deleted)
		if sendable && p.lacks(t.version) {
			t.form = p.formFor(t.version)
			return t, nil
		}
		p.backlogSent = t.number
	}
}

// damageDue returns what a collector has yet to be told about damage to the slot's file.
func (v peerView) damageDue(slot string, p *peerSlot) (cause string, due bool) {
	store, ok := v.conn.store.(Damaged)
	if !ok || v.conn.peer.Mode != Collect || !v.conn.sends || p.reportingDamage || len(v.state(slot).Evidence) == 0 {
		return "", false
	}
	cause = clip(store.Damage(slot))
	return cause, p.reportedDamage == nil || *p.reportedDamage != cause
}
