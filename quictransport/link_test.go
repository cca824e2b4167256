package quictransport

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"testing"

	"github.com/quic-go/quic-go"

	"savescope/engine/envelope"
)

// recorder is a Handler, and its Sessions, that pass on whatever they are given.
type recorder struct {
	links  chan envelope.Link
	frames chan string
	errs   chan error
}

func (r recorder) Accept(link envelope.Link, hello []byte) (envelope.Session, error) {
	if string(hello) == "unwelcome" {
		return nil, errors.New("speak another protocol")
	}
	r.links <- link
	return r, nil
}

func (r recorder) Receive(frame []byte) error {
	r.frames <- string(frame)
	return nil
}

func (r recorder) Failed(_ string, cause error) { r.errs <- cause }
func (r recorder) Close(cause error)            { r.errs <- cause }

const testFrameLimit = 8 << 20

// dialRaw connects to a new listener as a trusted peer whose streams the test works by hand.
func dialRaw(t *testing.T, hello []byte) (recorder, *link) {
	t.Helper()
	key, listenerKey := NewIdentity(), NewIdentity()
	r := recorder{make(chan envelope.Link, 8), make(chan string, 8), make(chan error, 8)}
	transport, err := New(Config{Identity: listenerKey, Listen: loopback, Peers: []Peer{{ID: key.ID()}}})
	must(t, err)
	must(t, transport.Connect(envelope.TransportConfig{Hello: []byte("hello"), FrameLimit: testFrameLimit, Handler: r}))
	t.Cleanup(func() { must(t, transport.Close()) })

	certificate, err := key.certificate()
	must(t, err)
	config := pinned(certificate, alpn, expect(listenerKey.ID()))
	conn, err := quic.DialAddr(t.Context(), transport.Describe().Listening, config, quicConfig)
	must(t, err)
	l := newLink(conn, true, testFrameLimit)
	t.Cleanup(func() { l.close(errStopped) })
	stream, err := conn.OpenStream()
	must(t, err)
	err = writeFrame(stream, hello)
	if len(hello) <= helloLimit { // a longer one may be cut off
		must(t, err)
	}
	return r, l
}

// begin opens a stream with the start of a frame.
func begin(t *testing.T, l *link, size int, start []byte) *quic.SendStream {
	t.Helper()
	stream, err := l.conn.OpenUniStream()
	must(t, err)
	_, err = stream.Write(append(binary.BigEndian.AppendUint32(nil, uint32(size)), start...))
	must(t, err)
	return stream
}

func TestHelloIsAtMostFourKiB(t *testing.T) {
	r, _ := dialRaw(t, make([]byte, 4096))
	next(t, r.links)

	r, l := dialRaw(t, make([]byte, 4097))
	says(t, next(t, r.errs), "4097 bytes is past the limit of 4096")
	says(t, l.cause(), "it said: no Hello", "past the limit")
	if len(r.links) > 0 {
		t.Error("the handler was given the link")
	}
}

func TestAHelloThatIsTurnedDownIsExplainedAtBothEnds(t *testing.T) {
	r, l := dialRaw(t, []byte("unwelcome"))
	says(t, next(t, r.errs), "speak another protocol")
	says(t, l.cause(), "it said: speak another protocol")
}

func TestAFramePastItsLimitEndsTheLink(t *testing.T) {
	r, l := dialRaw(t, nil)
	ours := next(t, r.links)
	begin(t, l, testFrameLimit+1, nil)
	says(t, next(t, r.errs), "past the limit", "max_file_size")
	says(t, l.cause(), "past the limit", "max_file_size")
	for channel := range envelope.ChannelControl + 1 {
		if err := ours.Send(t.Context(), channel, []byte("late")); !errors.Is(err, envelope.ErrLinkEnded) {
			t.Errorf("Send on %s: %v", channel, err)
		}
	}
}

func TestAFrameCutShortIsNeverDelivered(t *testing.T) {
	r, l := dialRaw(t, nil)
	must(t, begin(t, l, 10, []byte("half")).Close())
	says(t, next(t, r.errs), "unexpected EOF")
	if len(r.frames) > 0 {
		t.Errorf("it delivered %q", <-r.frames)
	}
}

func TestASnapshotThatIsArrivingHoldsUpNoOtherFrame(t *testing.T) {
	r, l := dialRaw(t, nil)
	half := bytes.Repeat([]byte("x"), 1<<20)
	snapshot := begin(t, l, 2*len(half), half)
	for _, channel := range streamChannels {
		must(t, l.Send(t.Context(), channel, []byte(channel.String())))
		says(t, next(t, r.frames), channel.String())
	}
	_, err := snapshot.Write(half)
	must(t, err)
	if got := next(t, r.frames); got != string(half)+string(half) {
		t.Errorf("got a snapshot of %d bytes", len(got))
	}
}

func TestASnapshotThatIsLeavingHoldsUpNoOtherFrame(t *testing.T) {
	r, l := dialRaw(t, nil)
	ours := next(t, r.links)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	sent := make(chan error, 1)
	go func() { sent <- ours.Send(ctx, envelope.ChannelSnapshot, make([]byte, 2<<20)) }()
	snapshot, err := l.conn.AcceptUniStream(ctx) // left unread, so flow control stops it part of the way
	must(t, err)
	for _, channel := range streamChannels {
		must(t, ours.Send(ctx, channel, []byte(channel.String())))
		stream, err := l.conn.AcceptUniStream(ctx)
		must(t, err)
		frame, err := readFrame(stream, 100)
		must(t, err)
		says(t, string(frame), channel.String())
	}
	if len(sent) > 0 {
		t.Fatal("the snapshot had already left")
	}
	_, err = io.Copy(io.Discard, snapshot)
	must(t, errors.Join(err, next(t, sent)))
}

var streamChannels = []envelope.Channel{envelope.ChannelDiff, envelope.ChannelControl, envelope.ChannelSnapshot}
