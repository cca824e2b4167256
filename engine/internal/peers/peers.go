// Package peers is what a node knows of other nodes: their names, why they are not connected, what is withheld from
// them, and on a collector their directories. It sends nothing itself, and changes no slot.
package peers

import (
	"fmt"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/internal/meta"
	"savescope/engine/replica"
)

// Book is the peers that have ever connected. It is stored with the history, and reading it takes no lock.
type Book struct{ Meta *meta.Store }

// Known returns a peer. One that has never connected is named by the start of its id.
func (b Book) Known(id string) history.Peer {
	peers := b.Meta.Get().Peers
	if i := slices.IndexFunc(peers, func(p history.Peer) bool { return p.ID == id }); i >= 0 {
		return peers[i]
	}
	return unmetPeer(id)
}

func unmetPeer(id string) history.Peer { return history.Peer{ID: id, Name: fmt.Sprintf("%.6s", id)} }

// update changes what is stored about a peer, which may be a new one.
func (b Book) update(id string, edit func(*history.Peer)) error {
	return b.Meta.Update(func(stored *history.Meta) bool {
		stored.Peers = slices.Clone(stored.Peers)
		i := slices.IndexFunc(stored.Peers, func(p history.Peer) bool { return p.ID == id })
		if i < 0 {
			i = len(stored.Peers)
			stored.Peers = append(stored.Peers, unmetPeer(id))
		}
		edit(&stored.Peers[i])
		return true
	})
}

// KeepOnly notes that all other peers have been removed.
func (b Book) KeepOnly(peers []envelope.Peer) error {
	return b.Meta.Update(func(stored *history.Meta) (changed bool) {
		stored.Peers = slices.Clone(stored.Peers)
		for i, known := range stored.Peers {
			if !known.Removed && !slices.ContainsFunc(peers, func(p envelope.Peer) bool { return p.ID == known.ID }) {
				stored.Peers[i].Removed, changed = true, true
			}
		}
		return changed
	})
}

// SideOf reads a node's name as the side of a conflict that came from it.
func (b Book) SideOf(state replica.State, keep replica.Side) (replica.Side, error) {
	if keep == replica.Ours || keep == replica.Theirs || keep == replica.Merge || len(state.Rivals) == 0 {
		return keep, nil
	}
	var sides api.Status
	var names []string
	for _, v := range append([]replica.Version{state.Ours()}, state.Rivals...) {
		name := v.Origin.Name
		known := b.Known(v.Origin.ID)
		if known.Seen != 0 && strings.EqualFold(known.Name, string(keep)) { // it has been renamed since
			name = known.Name
		}
		if !slices.ContainsFunc(sides.Peers, func(p api.PeerStatus) bool { return p.ID == v.Origin.ID }) {
			sides.Peers = append(sides.Peers, api.PeerStatus{ID: v.Origin.ID, Name: name})
			names = append(names, name)
		}
	}
	peer, err := sides.Peer(string(keep))
	if err != nil {
		return keep, fmt.Errorf("keep ours, theirs, or the save from one of %s, not %q",
			strings.Join(names, ", "), keep)
	}
	return replica.From(peer.ID), nil
}
