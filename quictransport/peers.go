package quictransport

import (
	"errors"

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
	for _, l := range t.run.peers.replace(config.Peers, t.run.startDialler) {
		l.close(errRevoked)
	}
	return true
}
