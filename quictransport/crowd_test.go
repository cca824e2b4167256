package quictransport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"testing"

	"github.com/quic-go/quic-go"

	"savescope/engine/replica"
)

// stallHandshakes makes handshakes that hear the node's side and never give their own. It returns how each ends.
func (v *victim) stallHandshakes(from string, count int) (ended <-chan error, stop func()) {
	socket, err := net.ListenPacket("udp", from)
	if err != nil {
		v.t.Skipf("this system has one loopback address: %v", err)
	}
	address, err := net.ResolveUDPAddr("udp", v.address.Address)
	must(v.t, err)
	ctx, cancel := context.WithCancel(v.t.Context())
	transport, results := &quic.Transport{Conn: socket}, make(chan error, 2*count)
	config := pinned(tls.Certificate{}, alpn, func(ID) error {
		results <- nil
		<-ctx.Done()
		return ctx.Err()
	})
	var dials sync.WaitGroup
	for range count {
		dials.Go(func() {
			_, err := transport.Dial(ctx, address, config, quicConfig)
			results <- err
		})
	}
	return results, func() {
		cancel()
		dials.Wait()
		must(v.t, errors.Join(transport.Close(), socket.Close()))
	}
}

func TestHandshakesThatNeverFinishAreBoundedAndKeepNoPeerOut(t *testing.T) {
	v := newVictim(t)
	staysWithin(t, 100, func() {
		ended, stop := v.stallHandshakes("127.0.0.2:0", 3*maxArrivingHost)
		defer stop()
		for !refusedAsBusy(next(t, ended)) {
		}
		v.stillServes()
		start(t, v.bad, "", v.address).await(func(e replica.Event) bool { return e.Applied })
	})
}

func TestACrowdIsBoundedInAllAndEmptiesAgain(t *testing.T) {
	var r run
	var leaves []func()
	for i := range maxArriving {
		if r.mustVerify(nil) != (i >= maxUnverified) {
			t.Fatalf("with %d arriving, mustVerify is wrong", i)
		}
		leave, err := r.arriving.enter(fmt.Sprint(i), 1)
		must(t, err)
		leaves = append(leaves, leave, leave)
	}
	if _, err := r.arriving.enter("one more", 1); !errors.Is(err, errTooManyConnections) {
		t.Errorf("one more got %v", err)
	}
	for _, leave := range leaves {
		leave()
	}
	if r.arriving.total != 0 || len(r.arriving.from) != 0 {
		t.Errorf("%d are left, from %d places", r.arriving.total, len(r.arriving.from))
	}
}

func TestLinksDoNotCountAsArriving(t *testing.T) {
	key := NewIdentity()
	a := start(t, NewIdentity(), loopback, Peer{ID: key.ID()})
	start(t, key, "", a.peer()).syncs(a, "one")
	until(t, "none is counted", func() bool {
		return a.transport.run.arriving.size()+a.transport.run.greeting.size() == 0
	})
}

func TestConnectionsThatSayNoHelloAreBounded(t *testing.T) {
	v := newVictim(t)
	for range maxGreeting + 1 {
		v.dial(alpn)
	}
	v.logs(errTooManyConnections.Error())
	v.stillServes()
}

func TestAStrangerThatOpensStreamsIsDropped(t *testing.T) {
	v := newVictim(t)
	r := v.dial(joinALPN)
	begin(t, r.link, 1, nil)
	says(t, r.ended(), "a join has only one stream")
	v.stillServes()
}
