package envelope

import (
	"context"
	"errors"
	"time"
)

// Clock gives the times in envelopes and versions. Nothing is scheduled by it.
type Clock interface {
	Now() time.Time
}

// SystemClock is the machine's own clock.
type SystemClock struct{}

// Now implements Clock.
func (SystemClock) Now() time.Time { return time.Now() }

// Serializer turns envelopes into frames and back.
type Serializer interface {
	// Name tells a peer, in Hello, how to read our frames.
	Name() string
	Marshal(Envelope) ([]byte, error)
	// Unmarshal must treat the frame as hostile.
	Unmarshal(frame []byte) (Envelope, error)
}

// Serializers returns the built-in serializers, the default first.
func Serializers() []Serializer { return []Serializer{CBOR{}, JSON{}} }

// Transport carries frames between this node and the peers that it trusts.
type Transport interface {
	// Connect starts listening and dialling, and returns without waiting for a peer.
	Connect(TransportConfig) error
	// Describe works whether or not the transport is connected.
	Describe() Description
	// Close ends every link, and returns once the Handler will not be called again.
	Close() error
}

// TransportConfig is what a transport is given when it connects.
type TransportConfig struct {
	Hello      []byte // the first frame to send on every link
	FrameLimit int    // the longest frame to accept after Hello
	Handler    Handler
}

// Description is what a transport has been told to do.
type Description struct {
	Listening string // the address that it listens on, if any
	Peers     []Peer
}

// Peer is a node that a transport trusts.
type Peer struct {
	ID      string
	Address string // where it is dialled; empty when it is only waited for
}

// Handler is the side of a transport that faces the Manager. It is safe for concurrent use.
type Handler interface {
	// Accept takes a link whose peer is authenticated, and that peer's Hello frame.
	// On an error, the transport closes the link with the error's text.
	Accept(link Link, hello []byte) (Session, error)
	// Failed reports a connection that was not made. peer is empty for a stranger.
	Failed(peer string, cause error)
}

// Link is one connection to a peer. It is safe for concurrent use.
type Link interface {
	// Peer returns the peer's authenticated id.
	Peer() string
	// Send may block until the frame is on its way or ctx is done.
	Send(ctx context.Context, channel Channel, frame []byte) error
}

// Binder is a Link that can tie a proof of the password to one connection. On any other Link, encrypted saves are sent
// as their ciphertext.
type Binder interface {
	// Binding returns a secret that the two ends of this connection share, and no other connection has.
	Binding() ([]byte, error)
}

// ErrLinkEnded is what Send wraps when the link has ended, the cause of which Session.Close is told.
var ErrLinkEnded = errors.New("the link has ended")

// Session takes what arrives on one link. It is safe for concurrent use.
type Session interface {
	// Receive may block while the frame is acted on. On an error, the transport closes the link.
	Receive(frame []byte) error
	// Close is called once, when the link has ended.
	Close(cause error)
}

// Adopter is a Transport whose peers can change while it is connected.
type Adopter interface {
	// AdoptPeers takes on the peers of another transport of its kind, which is not connected. Links to the
	// peers that stay are kept, and the others end at once. It returns false if it must be connected afresh instead.
	AdoptPeers(from Transport) bool
}

// Caller is a Transport that can reach out to a peer on demand.
type Caller interface {
	// Call tries at once for a new link to a peer, in place of one that may be dead, and does not wait for it.
	// metAt is an address that an Addresser gave for that peer, or "".
	Call(peer, metAt string) error
}

// Addresser is a Link that knows where its peer can be called.
type Addresser interface {
	// Address returns where the peer dialled from, or "" if this end dialled.
	Address() string
}

// Gauge is a Link that counts the bytes that reach it. That shows the peer to be alive while frames are delayed by loss
// or a queue.
type Gauge interface {
	// BytesReceived returns the total of all packets, whether or not their frames are complete.
	BytesReceived() uint64
}

// Meter is a Session that wants to know how far large frames have got. A link may call it a few times a second.
type Meter interface {
	Moving(out, in Transfer)
}

// Transfer totals the large frames that are on their way in one direction. It is zero when there is none.
type Transfer struct {
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}
