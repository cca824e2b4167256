package quictransport

import (
	"bytes"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/replica"
)

func (n *node) adopts(listen string, peers ...Peer) bool {
	other, err := New(Config{Identity: n.transport.config.Identity, Listen: listen, Peers: peers})
	must(n.t, err)
	return n.transport.AdoptPeers(other)
}

func TestPeersChangeWhileOtherLinksStay(t *testing.T) {
	stays, goes := NewIdentity(), NewIdentity()
	hub := start(t, NewIdentity(), loopback, Peer{ID: stays.ID()}, Peer{ID: goes.ID()})
	kept, revoked := start(t, stays, "", hub.peer()), start(t, goes, "", hub.peer())
	added := start(t, NewIdentity(), loopback, Peer{ID: hub.peer().ID})
	hub.syncs(kept, "first")
	hub.syncs(revoked, "second")

	if !hub.adopts(loopback, Peer{ID: stays.ID()}, added.peer()) || len(hub.transport.Describe().Peers) != 2 {
		t.Fatal("the peers were not adopted")
	}
	says(t, revoked.await(kind(replica.Disconnected)).Err, "revoked")
	revoked.await(failure("does not trust this one"))
	hub.syncs(added, "third")

	hub.adopts(loopback, Peer{ID: stays.ID()}, Peer{ID: added.peer().ID}) // no longer dialled, and still trusted
	hub.syncs(added, "fourth")
	hub.syncs(kept, "fifth")
	ended := append(kept.seen(kind(replica.Disconnected)), added.seen(kind(replica.Disconnected))...)
	if len(ended) > 0 {
		t.Errorf("a link ended: %v", ended[0].Err)
	}
	if hub.adopts(":1") || start(t, NewIdentity(), "").adopts("", hub.peer()) {
		t.Error("a change that needs a new socket was adopted")
	}
}

// gauge is a Meter that keeps what it is told.
type gauge struct{ out, in []envelope.Transfer }

func (g *gauge) Moving(out, in envelope.Transfer) { g.out, g.in = append(g.out, out), append(g.in, in) }

// slow takes 30 ms over each read and write, of a clock that synctest supplies.
type slow struct{ io.ReadWriter }

func (s slow) Read(p []byte) (int, error) {
	time.Sleep(30 * time.Millisecond)
	return s.ReadWriter.Read(p[:min(len(p), meterStep)])
}

func (s slow) Write(p []byte) (int, error) {
	time.Sleep(30 * time.Millisecond)
	return s.ReadWriter.Write(p)
}

func TestOnlyLargeFramesAreMeteredAndAtAPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, size := range []int{largeFrame, 40 * meterStep} {
			var writing, reading gauge
			wire, frame := slow{new(bytes.Buffer)}, bytes.Repeat([]byte("x"), size)
			must(t, (&meter{to: &writing}).writeFrame(wire, frame))
			stated, err := readSize(wire, size)
			must(t, err)
			got, err := (&meter{to: &reading}).readBody(wire, stated)
			if err != nil || !bytes.Equal(got, frame) {
				t.Fatalf("read %d of %d bytes: %v", len(got), size, err)
			}
			for _, told := range [][]envelope.Transfer{writing.out, reading.in} {
				if n := len(told); size == largeFrame && n == 0 {
					continue
				} else if n < 10 || n > 14 || told[n-1].Total != 0 || told[n-1].Done != 0 ||
					told[n-2].Total != int64(size) || told[n-2].Done < int64(size)/2 {
					t.Errorf("a frame of %d bytes: %v", size, told)
				}
			}
		}
	})
}
