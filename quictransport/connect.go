package quictransport

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/quic-go/quic-go"
)

const helloTimeout = 10 * time.Second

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
	defer r.peers.uninstall(l)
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
	if l.id, err = presentedID(l.conn.ConnectionState().TLS); err != nil {
		return nil, err
	}
	leave, err := r.greeting.enter(l.Peer(), maxGreeting)
	if err != nil {
		return nil, err
	}
	defer leave()
	if hello, err = r.exchangeHello(l); err != nil {
		return nil, err
	}
	return hello, r.peers.install(l)
}

// exchangeHello swaps Hello frames. A dial succeeds even when its key is refused, so the peer's Hello is the first
// proof of a link.
func (r *run) exchangeHello(l *link) (hello []byte, err error) {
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
		return nil, fmt.Errorf("no Hello: %w", describeClose(err))
	}
	return hello, nil
}

var (
	errStopped   = errors.New("the node stopped, or its settings changed")
	errDuplicate = errors.New("another connection between the two nodes is used instead")
)
