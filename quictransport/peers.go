package quictransport

import (
	"context"
	"errors"
	"slices"

	"savescope/engine/envelope"
)

var errRevoked = errors.New("the pairing was revoked")

// AdoptPeers implements envelope.Adopter. A transport with no socket has no link to keep, and returns false.
func (t *Transport) AdoptPeers(from envelope.Transport) bool {
	other, ok := from.(*Transport)
	if !ok {
		return false
	}
	other.mu.Lock()
	config := other.config
	other.mu.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.run == nil || config.Listen != t.config.Listen || config.Identity.ID() != t.config.Identity.ID() {
		return false
	}
	t.config.Peers = config.Peers
	for _, l := range t.run.setPeers(config.Peers) {
		l.close(errRevoked)
	}
	return true
}

// setPeers changes who is trusted and who is dialled, and returns the links that must now end.
func (r *run) setPeers(peers []Peer) (revoked []*link) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Peers = peers
	for peer, d := range r.diallers {
		if !slices.Contains(peers, peer) {
			d.stop()
			delete(r.diallers, peer)
		}
	}
	for _, peer := range peers {
		if peer.Address != "" && r.diallers[peer].stop == nil {
			ctx, stop := context.WithCancel(r.ctx)
			d := dialler{stop, make(chan struct{}, 1)}
			r.diallers[peer] = d
			r.running.Go(func() { r.keepDialling(ctx, peer, d) })
		}
	}
	for id, l := range r.links {
		if !r.isPeer(id) {
			revoked = append(revoked, l)
		}
	}
	return revoked
}

// isPeer needs r.mu held.
func (r *run) isPeer(id ID) bool {
	return slices.ContainsFunc(r.Peers, func(p Peer) bool { return p.ID == id })
}
