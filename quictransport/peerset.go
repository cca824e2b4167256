package quictransport

import (
	"bytes"
	"slices"
	"sync"
	"time"
)

// peerSet is who is trusted, who is dialled, and the link to each peer. It does no I/O under its lock.
type peerSet struct {
	self ID

	mu       sync.Mutex
	trusted  []Peer
	links    map[ID]*link
	diallers map[Peer]dialler
}

func newPeerSet(self ID, trusted []Peer) *peerSet {
	return &peerSet{self: self, trusted: trusted, links: map[ID]*link{}, diallers: map[Peer]dialler{}}
}

// replace changes who is trusted and who is dialled, and returns the links that must now end.
func (s *peerSet) replace(peers []Peer, startDialler func(Peer) dialler) (revoked []*link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trusted = peers
	for peer, d := range s.diallers {
		if !slices.Contains(peers, peer) {
			d.stop()
			delete(s.diallers, peer)
		}
	}
	for _, peer := range peers {
		if peer.Address != "" && s.diallers[peer].stop == nil {
			s.diallers[peer] = startDialler(peer)
		}
	}
	for id, l := range s.links {
		if !s.isPeer(id) {
			revoked = append(revoked, l)
		}
	}
	return revoked
}

// isPeer is called with s.mu locked.
func (s *peerSet) isPeer(id ID) bool {
	return slices.ContainsFunc(s.trusted, func(p Peer) bool { return p.ID == id })
}

func (s *peerSet) trusts(id ID) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.isPeer(id) {
		return keyError{id}
	}
	return nil
}

func (s *peerSet) linkTo(id ID) *link {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.links[id]
}

// install makes l the one link to its peer, or returns why it must be closed instead. When both
// ends dial at once, both keep the connection that the lower id dialled. Otherwise the new one wins,
// since a peer dials only when it has lost the old one.
func (s *peerSet) install(l *link) error {
	preferred := l.dialled == (bytes.Compare(s.self[:], l.id[:]) < 0)
	for {
		s.mu.Lock()
		old, trusted := s.links[l.id], s.isPeer(l.id) // it may have been revoked since the handshake
		if old == nil && trusted {
			s.links[l.id] = l
		}
		s.mu.Unlock()
		switch {
		case !trusted:
			return errRevoked
		case old == nil:
			return nil
		case !preferred && crosses(old, l):
			return errDuplicate
		}
		old.close(errDuplicate)
		<-old.done
	}
}

func (s *peerSet) uninstall(l *link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.links, l.id)
}

// redial has a peer dialled at once, if it has an address.
func (s *peerSet) redial(id ID) {
	s.mu.Lock()
	l := s.links[id]
	var dial dialler
	for peer, d := range s.diallers {
		if peer.ID == id {
			dial = d
		}
	}
	s.mu.Unlock()
	if dial.called == nil || l != nil && time.Since(l.made) < youngLink {
		return
	}
	if l != nil {
		l.close(errCalled)
	}
	dial.hurry()
}

// crosses reports whether a new link and one that is still open come from both ends dialling at once.
func crosses(old, l *link) bool {
	const window = 5 * time.Second
	return old.dialled != l.dialled && time.Since(old.made) < window && old.conn.Context().Err() == nil
}
