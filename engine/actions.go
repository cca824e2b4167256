package engine

import (
	"errors"
	"fmt"
	"time"

	"savescope/engine/api"
	"savescope/engine/replica"
)

// answerPatience is how long an action waits to be able to say how peers took it.
const answerPatience = 10 * time.Second

// Snapshot records slots now and sends them in full to every connected peer.
func (n *Node) Snapshot(req api.SnapshotRequest) (api.Outcome, error) {
	return call(n, func() (api.Outcome, error) {
		names, err := n.namesWithin(req.Scope)
		if err != nil {
			return api.Outcome{}, err
		}
		var peers []replica.Peer
		skipped := map[string]bool{}
		for _, name := range names {
			recorded, err := n.recordNow(name, req.Force)
			if err != nil {
				return api.Outcome{}, fmt.Errorf("snapshot %s: %w", name, err)
			}
			if skipped[name] = !recorded; recorded {
				n.emit(api.Event{Kind: api.KindAction, Slot: name, Message: "snapshot forced"})
				peers = n.manager.Snapshot(name)
			}
		}
		outcome := n.outcome(req.Scope, peers)
		for i, s := range outcome.Slots {
			outcome.Slots[i].Skipped = skipped[s.Name]
		}
		return outcome, nil
	})
}

// namesWithin scans first, so that a file which has only just appeared counts.
func (n *Node) namesWithin(scope string) (names []string, err error) {
	n.scan(false)
	for _, t := range n.slotsWithin(scope) {
		names = append(names, t.name)
	}
	if len(names) == 0 && scope != "" {
		return nil, n.noSlot(scope)
	}
	return names, nil
}

// recordNow reports whether the slot's file is now its head.
func (n *Node) recordNow(name string, force bool) (bool, error) {
	h, err := n.holdSettled(name)
	if err != nil {
		return false, nil // no longer a slot, as its status says
	}
	defer h.Release()
	switch {
	case h.unreadable != nil, h.file == nil:
		return false, nil
	case h.waiting == nil && h.record.Disk.Damage == "":
		return true, nil
	case !force:
		return false, nil
	}
	return true, h.recordLocal(h.study(h.file.Data))
}

// Resync drops the bases of the slots within a scope, compares them with every connected peer afresh,
// and fetches snapshots. It refills slots that are missing.
func (n *Node) Resync(scope string) (api.Outcome, error) {
	return call(n, func() (api.Outcome, error) {
		if _, err := n.namesWithin(scope); err != nil {
			return api.Outcome{}, err
		}
		if n.brief() {
			return api.Outcome{}, errors.New(`resync needs peers, and no node is running; start one with "savescope serve"`)
		}
		if len(n.manager.Connections()) == 0 {
			return api.Outcome{}, errors.New(`resync needs a connected peer, and there is none; "savescope status" says why`)
		}
		n.emit(api.Event{Kind: api.KindAction, Slot: scope, Message: "resync started"})
		return n.outcome(scope, n.manager.Resync(scope)), nil
	})
}

// DropBase is the first half of a resync alone: the slot's next diff is answered with a Nack, which brings a snapshot.
func (n *Node) DropBase(name string) {
	n.manager.Reconciler().DropBase(name)
	n.emit(api.Event{Kind: api.KindAction, Slot: name, Message: "base dropped"})
}

// outcome waits for the peers' answers, and reports how the slots then stand.
func (n *Node) outcome(scope string, peers []replica.Peer) api.Outcome {
	pending := n.slotsWithin(scope)
	n.await(answerPatience, func() bool {
		for len(pending) > 0 && !n.manager.Progress(pending[0].name).Pending() {
			pending = pending[1:]
		}
		return len(pending) == 0
	})
	return n.standing(scope, peers)
}

func (n *Node) standing(scope string, peers []replica.Peer) (o api.Outcome) {
	for _, p := range peers {
		o.Peers = append(o.Peers, p.Name)
	}
	for _, t := range n.slotsWithin(scope) {
		if s, ok := n.slotStatus(t, false); ok {
			o.Slots = append(o.Slots, api.SlotOutcome{Name: s.Name, Version: s.Version, State: s.State, Detail: s.Detail})
		}
	}
	return o
}

func (n *Node) connected() (peers []replica.Peer) {
	for _, c := range n.manager.Connections() {
		peers = append(peers, c.Peer)
	}
	return peers
}
