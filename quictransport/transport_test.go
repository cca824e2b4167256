package quictransport

import (
	"net"
	"strings"
	"testing"

	"savescope/engine/envelope"
	"savescope/engine/replica"
)

func TestPinnedPeersSyncBothWaysAndMeasureTheRoundTrip(t *testing.T) {
	key := NewIdentity()
	a := start(t, NewIdentity(), loopback, Peer{ID: key.ID()})
	b := start(t, key, "", Peer{a.peer().ID, strings.Replace(a.peer().Address, "127.0.0.1", "localhost", 1)})
	a.syncs(b, "there")
	b.syncs(a, "back")
	for n, other := range map[*node]*node{a: b, b: a} {
		n.await(func(e replica.Event) bool { return e.Envelope.Type == envelope.Pong && e.Elapsed > 0 })
		if c := n.Connections(); len(c) != 1 || c[0].ID != other.peer().ID.String() || c[0].RTT <= 0 {
			t.Errorf("connections: %+v", c)
		}
	}
}

func TestAStrangerGetsNothingAndBothEndsSayWhy(t *testing.T) {
	a := start(t, NewIdentity(), loopback, Peer{ID: NewIdentity().ID()})
	must(t, a.Publish("slot", []byte("secret")))
	stranger := start(t, NewIdentity(), "", a.peer())
	fix := "--peer " + stranger.peer().ID.String()
	says(t, a.await(kind(replica.Failed)).Err, "127.0.0.1 that is not a peer", fix)
	says(t, stranger.await(failure("does not trust this one")).Err, fix)
	onlyFailed(t, a, stranger)
}

func TestADiallerTurnsDownAnotherID(t *testing.T) {
	key := NewIdentity()
	a := start(t, NewIdentity(), loopback, Peer{ID: key.ID()})
	b := start(t, key, "", Peer{NewIdentity().ID(), a.peer().Address})
	says(t, b.await(failure("has another id")).Err, a.peer().ID.String())
	says(t, a.await(kind(replica.Failed)).Err, "expected another id", a.peer().ID.String())
	onlyFailed(t, a, b)
}

func onlyFailed(t *testing.T, nodes ...*node) {
	t.Helper()
	for _, n := range nodes {
		must(t, n.Disable())
		if others := n.seen(func(e replica.Event) bool { return e.Kind != replica.Failed }); len(others) > 0 {
			t.Errorf("there was a link: %+v", others)
		}
	}
}

func TestABusyPortIsNamed(t *testing.T) {
	busy := start(t, NewIdentity(), loopback).peer().Address
	transport, err := New(Config{Identity: NewIdentity(), Listen: busy})
	must(t, err)
	says(t, transport.Connect(envelope.TransportConfig{}), "listen on "+busy, "--listen")
	must(t, transport.Close())
}

func TestNewTurnsDownABadConfig(t *testing.T) {
	key, other := NewIdentity(), Peer{ID: ID{1}}
	for want, config := range map[string]Config{
		"needs an Identity": {},
		"HOST:PORT":         {Identity: key, Listen: "47474"},
		"own id":            {Identity: key, Peers: []Peer{{ID: key.ID()}}},
		"listed twice":      {Identity: key, Peers: []Peer{other, other}},
	} {
		_, err := New(config)
		says(t, err, want)
	}
}

func TestNoSocketIsOpenedUnlessAskedFor(t *testing.T) {
	if n := start(t, NewIdentity(), "", Peer{ID: ID{1}}); n.transport.run != nil {
		t.Errorf("it opened %v", n.transport.run.socket.LocalAddr())
	}
}

func TestASilentAddressIsExplained(t *testing.T) {
	t.Parallel()
	silent, err := net.ListenPacket("udp", loopback)
	must(t, err)
	defer func() { must(t, silent.Close()) }()
	n := start(t, NewIdentity(), "", Peer{ID{1}, silent.LocalAddr().String()})
	says(t, n.await(kind(replica.Failed)).Err, "no answer from "+silent.LocalAddr().String(), "--listen")
}

func TestBothEndsDiallingAtOnceKeepOneLink(t *testing.T) {
	for range 10 {
		keyA, keyB := NewIdentity(), NewIdentity()
		a, b := start(t, keyA, loopback, Peer{ID: keyB.ID()}), start(t, keyB, loopback, Peer{ID: keyA.ID()})
		// Neither port is known until both listen, so the dials are made by hand.
		ended := make(chan error, 2)
		go func() { ended <- a.transport.run.dial(t.Context(), b.peer(), nil) }()
		go func() { ended <- b.transport.run.dial(t.Context(), a.peer(), nil) }()
		must(t, next(t, ended))
		a.syncs(b, "there")
		b.syncs(a, "back")
		if len(ended) > 0 || len(a.Connections()) != 1 || len(b.Connections()) != 1 {
			t.Fatalf("%d more ended; links: %v and %v", len(ended), a.Connections(), b.Connections())
		}
		for _, n := range []*node{a, b} {
			if failed := n.seen(kind(replica.Failed)); len(failed) > 0 {
				t.Fatalf("it was reported as a failure: %v", failed[0].Err)
			}
		}
		must(t, a.Disable())
		must(t, next(t, ended))
	}
}

func TestTheDiallerReconnectsAfterTheListenerStops(t *testing.T) {
	keyA, keyB := NewIdentity(), NewIdentity()
	a := start(t, keyA, loopback, Peer{ID: keyB.ID()})
	address := a.peer().Address
	b := start(t, keyB, "", a.peer())
	a.syncs(b, "before")
	must(t, a.Disable())
	says(t, b.await(kind(replica.Disconnected)).Err, "it said: the node stopped")
	start(t, keyA, address, Peer{ID: keyB.ID()}).syncs(b, "after")
}

func TestTheDiallerNoticesThatTheListenerCrashed(t *testing.T) {
	t.Parallel()
	keyA, keyB := NewIdentity(), NewIdentity()
	a := start(t, keyA, loopback, Peer{ID: keyB.ID()})
	address := a.peer().Address
	b := start(t, keyB, "", a.peer())
	a.syncs(b, "before")
	must(t, a.transport.run.quic.Close()) // which tells no peer
	must(t, a.Disable())
	a = start(t, keyA, address, Peer{ID: keyB.ID()})
	b.await(failure("it restarted"))
	a.syncs(b, "after")
}
