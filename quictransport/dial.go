package quictransport

import (
	"context"
	"net"
	"slices"
	"time"

	"github.com/quic-go/quic-go"
)

const (
	firstRedial = 100 * time.Millisecond
	lastRedial  = 10 * time.Second // from the start of one attempt to the start of the next
	// A handshake that has gone on for this long repeats itself too seldom for someone who is waiting.
	staleHandshake = time.Second
)

// dialler keeps a link to one peer that has an address.
type dialler struct {
	stop   context.CancelFunc
	called chan struct{} // holds a value when the next attempt should not wait
}

func (d dialler) hurry() {
	select {
	case d.called <- struct{}{}:
	default:
	}
}

func (r *run) startDialler(peer Peer) dialler {
	ctx, stop := context.WithCancel(r.ctx)
	d := dialler{stop: stop, called: make(chan struct{}, 1)}
	r.running.Go(func() { r.keepDialling(ctx, peer, d) })
	return d
}

// keepDialling dials a peer whenever there is no link to it, until ctx is done. A link that it made outlives ctx.
func (r *run) keepDialling(ctx context.Context, peer Peer, d dialler) {
	var restart <-chan struct{} // It is nil for an attempt that a call has started, so that a slow link can finish.
	for backoff := firstRedial; ctx.Err() == nil; backoff = min(2*backoff, lastRedial) {
		started := time.Now()
		var err error
		if l := r.peers.linkTo(peer.ID); l != nil {
			<-l.done
		} else if err = r.dial(ctx, peer, restart); err != nil && ctx.Err() == nil {
			r.failed(peer.ID.String(), r.explainDial(peer.Address, err))
		}
		// A link that ends at once, again and again, is backed off from like a failed dial.
		if err == nil && time.Since(started) > time.Second {
			started, backoff = time.Now(), firstRedial
		}
		restart = nil
		select {
		case <-time.After(time.Until(started.Add(backoff))):
			if err != nil {
				restart = d.called
			}
		case <-d.called:
		case <-ctx.Done():
		}
	}
}

// dial returns when the link that it made has ended.
func (r *run) dial(ctx context.Context, peer Peer, called <-chan struct{}) error {
	address, err := resolve(ctx, peer.Address)
	if err != nil {
		return err
	}
	conn, err := r.handshake(ctx, address, peer.ID, called)
	if err != nil {
		return err
	}
	_, err = r.serve(conn, true)
	return err
}

// handshake starts again, once, if the peer is called after the first attempt has gone stale.
func (r *run) handshake(
	ctx context.Context, address *net.UDPAddr, peer ID, called <-chan struct{},
) (*quic.Conn, error) {
	attempt, cancel := context.WithCancel(ctx)
	defer cancel()
	watch := time.AfterFunc(staleHandshake, func() {
		select {
		case <-called:
			cancel()
		case <-attempt.Done():
		}
	})
	defer watch.Stop()
	conn, err := r.quic.Dial(attempt, address, r.linkTLS(expect(peer)), quicConfig)
	if err != nil && attempt.Err() != nil && ctx.Err() == nil {
		return r.quic.Dial(ctx, address, r.linkTLS(expect(peer)), quicConfig)
	}
	return conn, err
}

// resolve is net.ResolveUDPAddr, except that a name server which does not answer cannot hold up Close.
func resolve(ctx context.Context, address string) (*net.UDPAddr, error) {
	host, port, err := splitAddress(address)
	if err != nil {
		return nil, err
	}
	found, err := net.DefaultResolver.LookupIPAddr(ctx, host)
	if err != nil {
		return nil, err
	}
	ip := found[max(0, slices.IndexFunc(found, func(a net.IPAddr) bool { return a.IP.To4() != nil }))]
	return &net.UDPAddr{IP: ip.IP, Port: int(port), Zone: ip.Zone}, nil
}
