//go:build linux

package e2e

import (
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"testing"
	"time"
)

const (
	badLoss     = 0.2
	badMTU      = 1280
	udpOverhead = 28
)

// badLink relays UDP between one client and one server. It stands in for netem, which not every kernel has,
// and can also break at an exact byte. What it drops, it drops in silence.
type badLink struct {
	delay time.Duration // each way

	mu       sync.Mutex
	dice     *rand.Rand
	client   netip.AddrPort
	breakIn  int // bytes from the client, if above 0
	broken   bool
	passed   int
	lost     int
	tooLarge int
}

type packet struct {
	data []byte
	due  time.Time
}

// relay has what comes to front go to the server from back, and the answers return, until the test ends.
func (l *badLink) relay(t *testing.T, front, back *net.UDPConn, server netip.AddrPort) {
	var running sync.WaitGroup
	carry := func(in, out *net.UDPConn, to func() netip.AddrPort) {
		parcels := make(chan packet, 4096)
		running.Go(func() {
			defer close(parcels)
			for {
				data := make([]byte, 2048)
				size, from, err := in.ReadFromUDPAddrPort(data)
				if err != nil {
					if !errors.Is(err, net.ErrClosed) {
						t.Error(err)
					}
					return
				} else if l.admits(size, from, in == front) {
					parcels <- packet{data[:size], time.Now().Add(l.delay)}
				}
			}
		})
		running.Go(func() {
			for p := range parcels {
				time.Sleep(time.Until(p.due))
				if _, err := out.WriteToUDPAddrPort(p.data, to()); err != nil && !errors.Is(err, net.ErrClosed) {
					t.Error(err)
				}
			}
		})
	}
	carry(front, back, func() netip.AddrPort { return server })
	carry(back, front, func() netip.AddrPort {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.client
	})
	t.Cleanup(func() {
		must(t, errors.Join(front.Close(), back.Close()))
		running.Wait()
		t.Logf("%d packets passed, %d were lost and %d were too large", l.passed, l.lost, l.tooLarge)
	})
}

func (l *badLink) admits(size int, from netip.AddrPort, fromClient bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if fromClient {
		l.client = from
	}
	switch {
	case l.broken:
		return false
	case size+udpOverhead > badMTU:
		l.tooLarge++
		return false
	case l.dice.Float64() < badLoss:
		l.lost++
		return false
	}
	l.passed++
	if fromClient && l.breakIn > 0 {
		l.breakIn -= size
		l.broken = l.breakIn <= 0
	}
	return true
}

// breakAfter restores the link, and makes it break again once the client has sent that many bytes. With 0 it never
// breaks.
func (l *badLink) breakAfter(bytes int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.breakIn, l.broken = bytes, false
}

func (l *badLink) awaitBreak() error {
	return eventually(func() error {
		l.mu.Lock()
		defer l.mu.Unlock()
		if !l.broken {
			return errors.New("too little has been sent for the link to break")
		}
		return nil
	})
}
