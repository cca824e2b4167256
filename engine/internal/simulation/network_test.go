package simulation

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"testing/synctest"

	"savescope/engine/envelope"
)

// network is the links between the nodes. Nothing moves on it until the simulation delivers a frame.
type network struct {
	s      *simulation
	links  []*link
	frames []frame
	sender *node // Of the frame that is being delivered.
}

// link is one direction of a connection.
type link struct {
	from, to *node
	session  envelope.Session // At the receiving end.
	back     *link

	newGame bool // The receiving end has started a new game since the link was made.

	mu    sync.Mutex
	fresh []frame // In the order in which goroutines happened to run.
}

type frame struct {
	link    *link
	channel envelope.Channel
	bytes   []byte
}

func (l *link) Peer() string { return l.to.id }

func (l *link) Send(_ context.Context, channel envelope.Channel, data []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if channel != envelope.ChannelUnreliable {
		l.fresh = append(l.fresh, frame{l, channel, data})
	}
	return nil
}

// transport only hands the Manager's side of a transport to the simulation.
type transport struct{ envelope.TransportConfig }

func (t *transport) Connect(c envelope.TransportConfig) error {
	t.TransportConfig = c
	return nil
}

func (t *transport) Describe() envelope.Description { return envelope.Description{} }
func (t *transport) Close() error                   { return nil }

func (net *network) connect(a, b *node) {
	linked := slices.ContainsFunc(net.links, func(l *link) bool { return l.from == a && l.to == b })
	if !a.running() || !b.running() || linked {
		return
	}
	net.s.logf("link %s and %s", a.id, b.id)
	there := &link{from: a, to: b}
	there.back = &link{from: b, to: a, back: there}
	for _, l := range []*link{there, there.back} {
		var err error
		l.session, err = l.to.process.transport.Handler.Accept(l.back, l.from.process.transport.Hello)
		net.s.must(err)
		net.links = append(net.links, l)
	}
}

// cut ends every link between nodes that are apart, and loses what was on it.
func (net *network) cut(apart func(a, b *node) bool) {
	ends := func(l *link) bool { return apart(l.from, l.to) || apart(l.to, l.from) }
	net.frames = slices.DeleteFunc(net.frames, func(f frame) bool { return ends(f.link) })
	for _, l := range net.links {
		if ends(l) {
			l.session.Close(errors.New("cut"))
		}
	}
	net.links = slices.DeleteFunc(net.links, ends)
}

// gather waits until every Manager is idle, and queues what they sent in an order that depends only on the seed.
func (net *network) gather() {
	synctest.Wait()
	for _, l := range net.links {
		l.mu.Lock()
		slices.SortFunc(l.fresh, func(a, b frame) int { return bytes.Compare(a.bytes, b.bytes) })
		net.frames = append(net.frames, l.fresh...)
		l.fresh = nil
		l.mu.Unlock()
	}
}

// deliver takes any frame off the network. Only an index is sure to arrive, once and in its turn.
func (net *network) deliver(faulty bool) {
	s := net.s
	i := s.IntN(len(net.frames))
	f := net.frames[i]
	if f.channel == envelope.ChannelReliable {
		isIndex := func(other frame) bool { return other.link == f.link && other.channel == envelope.ChannelReliable }
		if first := slices.IndexFunc(net.frames, isIndex); first >= 0 {
			i, f, faulty = first, net.frames[first], false
		}
	}
	serializer := f.link.from.settings.Sync.Serializer
	e, err := serializer.Unmarshal(f.bytes)
	s.must(err)
	fate := "arrives"
	if faulty && s.oneIn(4) {
		fate = pick(s, "is lost", "is doubled", "is garbled")
	}
	s.logf("%s %s>%s %s #%d %s [%s] %s", e.Type, f.link.from.id, f.link.to.id, e.Slot+e.Topic, e.Sequence,
		s.truth.name(e.ResultHash), e.Vector, fate)
	if fate != "is doubled" {
		net.frames = slices.Delete(net.frames, i, i+1)
	}
	if fate == "is garbled" && len(e.Payload) > 0 && (e.Type == envelope.Snapshot || e.Type == envelope.Diff) {
		e.Payload[s.IntN(len(e.Payload))] ^= 1
		e.SetPayload(e.Payload) // Only the result's hash can then tell.
		f.bytes, err = serializer.Marshal(e)
		s.must(err)
	}
	if fate != "is lost" {
		net.sender = f.link.from
		err = f.link.session.Receive(f.bytes)
		net.sender = nil
	}
	// A node that cannot store what an index has told it ends the link.
	if errors.Is(err, errDisk) || errors.Is(err, errCrashed) {
		net.gather()
		net.cut(func(a, b *node) bool { return a == f.link.from && b == f.link.to })
	} else {
		s.must(err)
	}
	s.catchUp()
}
