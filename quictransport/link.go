package quictransport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/quic-go/quic-go"

	"savescope/engine/envelope"
)

const maxReason = 512

// How many of a link's long frames are in memory at once. The others wait in their streams, and delay no shorter one.
const (
	hugeFrame   = 6 << 20
	hugeAtOnce  = 2
	largeAtOnce = 8
)

// codeDuplicate closes the spare connection when both ends dial at once. Every other link closes with code 0.
const codeDuplicate quic.ApplicationErrorCode = 1

// link implements envelope.Link. The unreliable channel is datagrams, each ordered channel is one
// stream, and every snapshot and diff has a stream of its own, so that none waits for another.
type link struct {
	conn    *quic.Conn
	id      ID
	dialled bool
	made    time.Time
	limit   int
	done    chan struct{} // closed once the handler has been told of its end

	reports           *quic.Stream // the one that carried Hello
	progress          progress
	meter             meter
	large, huge       chan struct{} // have one value for each such frame in memory
	reliable, control orderedStream
}

type orderedStream struct {
	sync.Mutex
	stream *quic.SendStream
}

func newLink(conn *quic.Conn, dialled bool, limit int) *link {
	return &link{
		conn: conn, dialled: dialled, made: time.Now(), limit: limit, done: make(chan struct{}),
		large: make(chan struct{}, largeAtOnce), huge: make(chan struct{}, hugeAtOnce),
	}
}

func (l *link) Peer() string { return l.id.String() }

// BytesReceived implements envelope.Gauge.
func (l *link) BytesReceived() uint64 { return l.conn.ConnectionStats().BytesReceived }

// Binding implements envelope.Binder, with a TLS exporter.
func (l *link) Binding() ([]byte, error) {
	state := l.conn.ConnectionState().TLS
	return state.ExportKeyingMaterial("EXPORTER-savescope-password", nil, 32)
}

func (l *link) Send(ctx context.Context, channel envelope.Channel, frame []byte) (err error) {
	if channel != envelope.ChannelUnreliable {
		count := l.progress.sent.of(len(frame))
		count.Add(uint64(len(frame)))
		defer func() {
			if err != nil { // it will never be read
				count.Add(-uint64(len(frame)))
			}
		}()
	}
	switch channel {
	case envelope.ChannelUnreliable:
		err = l.conn.SendDatagram(frame)
	case envelope.ChannelSnapshot, envelope.ChannelDiff:
		err = l.sendAlone(ctx, frame)
	case envelope.ChannelControl:
		err = l.sendInOrder(ctx, &l.control, frame)
	default:
		err = l.sendInOrder(ctx, &l.reliable, frame)
	}
	if errors.Is(err, net.ErrClosed) { // as every error that ends a connection is
		return fmt.Errorf("%w: %w", envelope.ErrLinkEnded, err)
	}
	return err
}

func (l *link) sendAlone(ctx context.Context, frame []byte) error {
	stream, err := l.conn.OpenUniStreamSync(ctx)
	if err != nil {
		return err
	}
	return errors.Join(l.meter.writeFrame(stream, frame), stream.Close())
}

func (l *link) sendInOrder(ctx context.Context, s *orderedStream, frame []byte) (err error) {
	s.Lock()
	defer s.Unlock()
	if s.stream == nil {
		if s.stream, err = l.conn.OpenUniStreamSync(ctx); err != nil {
			return err
		}
	}
	return l.meter.writeFrame(s.stream, frame)
}

// read gives the session every frame, until the connection has ended and each has been dealt with.
func (l *link) read(session envelope.Session) {
	meter, _ := session.(envelope.Meter)
	l.meter.reportTo(meter)
	defer l.meter.reportTo(nil)
	var readers sync.WaitGroup
	defer readers.Wait()
	ended, roundTrip := l.conn.Context().Done(), func() time.Duration { return l.conn.ConnectionStats().SmoothedRTT }
	readers.Go(func() { l.repeat(func() error { return l.progress.readReport(l.reports) }) })
	readers.Go(func() { l.closeOn(l.progress.report(l.reports, ended)) })
	readers.Go(func() { l.closeOn(l.progress.watch(roundTrip, ended)) })
	readers.Go(func() {
		l.repeat(func() error {
			frame, err := l.conn.ReceiveDatagram(context.Background())
			if err != nil {
				return err
			}
			return session.Receive(frame)
		})
	})
	for {
		stream, err := l.conn.AcceptUniStream(context.Background())
		if err != nil {
			return // the connection has ended, and cause says why
		}
		readers.Go(func() { l.repeat(func() error { return l.deliver(session, stream) }) })
	}
}

// repeat ends the link at the first error, unless that is only the end of a stream.
func (l *link) repeat(next func() error) {
	err := next()
	for err == nil {
		err = next()
	}
	if err != io.EOF { //nolint:errorlint // one that is wrapped is a session's, about a frame that ends early
		l.close(err)
	}
}

func (l *link) closeOn(err error) {
	if err != nil {
		l.close(err)
	}
}

// deliver gives the session a stream's next frame.
func (l *link) deliver(session envelope.Session, stream io.Reader) error {
	size, err := readSize(stream, l.limit)
	if err != nil {
		return err
	}
	if size > largeFrame {
		turn := l.large
		if size > hugeFrame {
			turn = l.huge
		}
		turn <- struct{}{} // when the connection ends, those ahead fail and give way
		defer func() { <-turn }()
	}
	frame, err := l.meter.readBody(countingReader{stream, l.progress.read.of(size)}, size)
	if err != nil {
		return err
	}
	l.progress.acting.Add(1)
	defer l.progress.acting.Add(-1)
	return session.Receive(frame)
}

// close tells the peer why. If the connection has already ended, its first cause is kept.
func (l *link) close(why error) {
	var code quic.ApplicationErrorCode
	if errors.Is(why, errDuplicate) {
		code = codeDuplicate
	}
	closeConn(l.conn, code, fmt.Sprintf("%.*s", maxReason, why))
}

// cause says why the connection ended.
func (l *link) cause() error {
	<-l.conn.Context().Done()
	return describeClose(context.Cause(l.conn.Context()))
}

// describeClose rewords the errors with which a connection ends, and leaves others as they are.
func describeClose(err error) error {
	if closed, ok := errors.AsType[*quic.ApplicationError](err); ok && closed.ErrorCode == codeDuplicate {
		return errDuplicate
	} else if ok && closed.Remote {
		return fmt.Errorf("it said: %.*s", maxReason, closed.ErrorMessage)
	} else if ok {
		return errors.New(closed.ErrorMessage)
	}
	switch {
	case errors.As(err, new(*quic.StatelessResetError)):
		return errors.New("it restarted")
	case errors.As(err, new(*quic.IdleTimeoutError)):
		return errors.New("it stopped answering")
	}
	return err
}

func closeConn(conn *quic.Conn, code quic.ApplicationErrorCode, reason string) {
	_ = conn.CloseWithError(code, reason) // It always returns nil.
}
