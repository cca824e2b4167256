package quictransport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/quic-go/quic-go"
)

const (
	helloTimeout = 10 * time.Second
	// Two connections that are made within this time of each other are both ends dialling at once.
	crossing = 5 * time.Second
)

func (r *run) accept(listener *quic.Listener) {
	for {
		conn, err := listener.Accept(r.ctx)
		if err != nil {
			r.failed("", fmt.Errorf("no longer listening: %w; restart the node", err))
			return
		}
		arrived(conn)
		r.running.Go(func() {
			if conn.ConnectionState().TLS.NegotiatedProtocol == joinALPN {
				r.answerJoin(conn)
			} else if l, err := r.serve(conn, false); err != nil {
				r.failed(l.Peer(), err)
			}
		})
	}
}

// serve runs a connection to its end. It returns an error only if the handler never had the link.
func (r *run) serve(conn *quic.Conn, dialled bool) (*link, error) {
	l := newLink(conn, dialled, r.FrameLimit)
	defer close(l.done)
	defer context.AfterFunc(r.ctx, func() { l.close(errStopped) })()
	hello, err := r.establish(l)
	if err != nil {
		l.close(err)
		if errors.Is(err, errDuplicate) || errors.Is(err, errRevoked) {
			return l, nil
		}
		return l, err
	}
	defer r.uninstall(l)
	session, err := r.Handler.Accept(l, hello)
	if err != nil {
		l.close(err)
		return l, err
	}
	l.read(session)
	session.Close(l.cause())
	return l, nil
}

// establish makes a connection the link to its peer, and returns the peer's Hello.
func (r *run) establish(l *link) (hello []byte, err error) {
	if l.id, err = presented(l.conn.ConnectionState().TLS); err != nil {
		return nil, err
	}
	leave, err := r.greeting.enter(l.Peer(), maxGreeting)
	if err != nil {
		return nil, err
	}
	defer leave()
	if hello, err = r.greet(l); err != nil {
		return nil, err
	}
	return hello, r.install(l)
}

// greet swaps Hello frames. A dial succeeds even when its key is refused, so the peer's Hello is the first proof of a link.
func (r *run) greet(l *link) (hello []byte, err error) {
	ctx, cancel := context.WithTimeout(r.ctx, helloTimeout)
	defer cancel()
	open := l.conn.AcceptStream
	if l.dialled {
		open = l.conn.OpenStreamSync
	}
	stream, err := open(ctx)
	if err == nil {
		err = stream.SetDeadline(time.Now().Add(helloTimeout))
	}
	if err == nil && l.conn.ConnectionState().TLS.NegotiatedProtocol == firstALPN {
		// Given all of our Hello, it would hang up first, and never hear which machine to upgrade.
		_, err = stream.Write(frameHead(len(r.Hello), nil))
	} else if err == nil {
		err = writeFrame(stream, r.Hello)
	}
	if err == nil {
		hello, err = readFrame(stream, helloLimit)
	}
	if err == nil {
		l.reports, err = stream, stream.SetDeadline(time.Time{})
	}
	if err != nil {
		return nil, fmt.Errorf("no Hello: %w", inWords(err))
	}
	return hello, nil
}

func (r *run) linkTo(id ID) *link {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.links[id]
}

// install makes l the one link to its peer, or returns why it must be closed instead. When both
// ends dial at once, both keep the connection that the lower id dialled. Otherwise the new one wins,
// since a peer dials only when it has lost the old one.
func (r *run) install(l *link) error {
	self := r.Identity.ID()
	preferred := l.dialled == (bytes.Compare(self[:], l.id[:]) < 0)
	for {
		r.mu.Lock()
		old, trusted := r.links[l.id], r.isPeer(l.id) // it may have been revoked since the handshake
		if old == nil && trusted {
			r.links[l.id] = l
		}
		r.mu.Unlock()
		switch {
		case !trusted:
			return errRevoked
		case old == nil:
			return nil
		case old.dialled != l.dialled && !preferred && time.Since(old.made) < crossing && old.conn.Context().Err() == nil:
			return errDuplicate
		}
		old.close(errDuplicate)
		<-old.done
	}
}

func (r *run) uninstall(l *link) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.links, l.id)
}

var (
	errStopped   = errors.New("the node stopped, or its settings changed")
	errDuplicate = errors.New("another connection between the two nodes is used instead")
)
