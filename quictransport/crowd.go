package quictransport

import (
	"context"
	"errors"
	"net"
	"sync"

	"github.com/quic-go/quic-go"
)

// Bounds on incoming connections that are not yet links, each of which holds memory for some seconds.
const (
	maxArriving     = 1024
	maxArrivingHost = 128 // from one address, behind which a whole studio may be
	maxUnverified   = 64  // past this many, a caller must first show that its address is its own
	maxGreeting     = 4   // with one peer's key
)

var errTooManyConnections = errors.New("too many connections are being made at once")

// connCounter counts connections, in all and by where they are from. The zero value is ready to use.
type connCounter struct {
	mu    sync.Mutex
	total int
	from  map[string]int
}

// enter counts one in, unless that would pass a bound. leave may be called more than once.
func (c *connCounter) enter(from string, most int) (leave func(), err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.total >= maxArriving || c.from[from] >= most {
		return nil, errTooManyConnections
	} else if c.from == nil {
		c.from = map[string]int{}
	}
	c.total++
	c.from[from]++
	return sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.total--
		c.from[from]--
		if c.from[from] == 0 {
			delete(c.from, from)
		}
	}), nil
}

func (c *connCounter) size() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.total
}

// mustVerify keeps forged addresses from taking a real one's share. It costs the caller a round trip.
func (r *run) mustVerify(net.Addr) bool { return r.arriving.size() >= maxUnverified }

type leaveKey struct{}

// arrive counts an incoming connection until its handshake is over, or it has ended.
func (r *run) arrive(ctx context.Context, client *quic.ClientInfo) (context.Context, error) {
	host, _, err := net.SplitHostPort(client.RemoteAddr.String())
	if err != nil {
		return nil, err
	}
	leave, err := r.arriving.enter(host, maxArrivingHost)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() {
		leave()
		r.reportHandshake(host, context.Cause(ctx))
	})
	return context.WithValue(ctx, leaveKey{}, leave), nil
}

func arrived(conn *quic.Conn) { conn.Context().Value(leaveKey{}).(func())() }
