package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/engine/replica"
)

func (h *held) join(m api.Merged) error {
	state := h.record.State
	if len(state.Rivals) != 1 || state.Rivals[0].Hash != m.Theirs || h.record.Disk.Hash != m.Ours {
		return errors.New("a side has changed since the merge was made; try again")
	}
	return h.apply(h.n.manager.Reconciler().Join(h.name, replica.Describe(m.Data, h.n.opts.Clock.Now()), m.Data))
}

// Resolve ends a conflict, here and on every peer. The side that does not stay remains in history.
func (n *Node) Resolve(req api.ResolveRequest) (api.Outcome, error) {
	return call(n, func() (api.Outcome, error) {
		h, err := n.holdSettled(req.Slot)
		if err == nil && req.Merged != nil {
			req.Keep, err = "a merge", h.join(*req.Merged)
			h.Release()
		} else if err == nil {
			var side replica.Side
			side, err = n.sideOf(h.record.State, req.Keep)
			if h.Release(); err == nil {
				err = n.manager.Resolve(h.name, side)
			}
		}
		switch {
		case errors.Is(err, replica.ErrSeveralRivals):
			err = fmt.Errorf("%w; say whose stays, by the peer's name", err)
		case errors.Is(err, replica.ErrBusy):
			err = errStillWriting
		}
		if err != nil {
			return api.Outcome{}, fmt.Errorf("resolve %s: %w", req.Slot, err)
		}
		n.emit(api.Event{Kind: api.KindAction, Slot: req.Slot, Message: "resolved, keeping " + string(req.Keep)})
		return n.outcome(req.Slot, n.connected()), nil
	})
}

// sideOf reads a node's name as the side of a conflict that came from it.
func (n *Node) sideOf(state replica.State, keep replica.Side) (replica.Side, error) {
	if keep == replica.Ours || keep == replica.Theirs || len(state.Rivals) == 0 {
		return keep, nil
	}
	var sides api.Status
	var names []string
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, v := range append([]replica.Version{state.Ours()}, state.Rivals...) {
		name := v.Origin.Name
		if known := n.knownPeer(v.Origin.ID); known.Seen != 0 && strings.EqualFold(known.Name, string(keep)) { // it has been renamed since
			name = known.Name
		}
		if !slices.ContainsFunc(sides.Peers, func(p api.PeerStatus) bool { return p.ID == v.Origin.ID }) {
			sides.Peers, names = append(sides.Peers, api.PeerStatus{ID: v.Origin.ID, Name: name}), append(names, name)
		}
	}
	peer, err := sides.Peer(string(keep))
	if err != nil {
		return keep, fmt.Errorf("keep ours, theirs, or the save from one of %s, not %q", strings.Join(names, ", "), keep)
	}
	return replica.From(peer.ID), nil
}
