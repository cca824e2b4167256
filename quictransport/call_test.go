package quictransport

import (
	"net"
	"slices"
	"testing"

	"savescope/engine/replica"
)

// A dialler that believes in its link dials for no other reason, so a new link shows that the knock was heard.
func TestAListenerCallsADiallerWhereItMetItEvenAfterARestart(t *testing.T) {
	t.Parallel()
	key := NewIdentity()
	for !isPortFree(usualPort(key.ID())) {
		key = NewIdentity() // another program has the port
	}
	a := start(t, NewIdentity(), loopback, Peer{ID: key.ID()})
	b := start(t, key, "", a.peer())
	metAt := a.await(kind(replica.Connected)).Peer.Address
	must(t, b.Disable())
	b = start(t, key, "", a.peer())
	b.await(kind(replica.Connected))

	until(t, "the link has been made anew", func() bool {
		must(t, a.transport.Call(key.ID().String(), metAt))
		return len(b.seen(kind(replica.Connected))) > 1
	})
	b.await(failure(errCalled.Error()))
}

func TestOnlyAPeersOwnKnockCounts(t *testing.T) {
	self, peer, stranger := NewIdentity(), NewIdentity(), NewIdentity()
	r := &run{Config: Config{Identity: self}, peers: newPeerSet(self.ID(), []Peer{{ID: peer.ID()}})}
	sound := knock(peer, self.ID())
	if id, ok := r.knocker(sound); !ok || id != peer.ID() {
		t.Errorf("a peer's knock gives %s, %v", id, ok)
	}
	for name, packet := range map[string][]byte{
		"a stranger's":    knock(stranger, self.ID()),
		"to another node": knock(peer, stranger.ID()),
		"forged":          slices.Concat(sound[:33], knock(stranger, self.ID())[33:]),
		"cut short":       sound[:40],
	} {
		if _, ok := r.knocker(packet); ok {
			t.Errorf("a knock that is %s counts", name)
		}
	}
}

func isPortFree(port int) bool {
	socket, err := net.ListenUDP("udp", &net.UDPAddr{Port: port})
	return err == nil && socket.Close() == nil
}
