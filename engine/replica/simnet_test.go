package replica

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"testing/synctest"

	"savescope/engine/envelope"
)

// simLink is one direction of a link on which nothing moves until the simulation delivers it.
type simLink struct {
	from, to *simNode
	session  envelope.Session // at the receiving end
	back     *simLink

	reinstalled bool // the receiving end has started a new game since the link was made

	mu    sync.Mutex
	fresh []simFrame // in the order in which goroutines happened to run
}

type simFrame struct {
	link    *simLink
	channel envelope.Channel
	bytes   []byte
}

func (l *simLink) Peer() string { return l.to.id }

func (l *simLink) Send(_ context.Context, channel envelope.Channel, frame []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if channel != envelope.ChannelUnreliable {
		l.fresh = append(l.fresh, simFrame{l, channel, frame})
	}
	return nil
}

// simTransport only hands the Manager's side of a transport to the simulation.
type simTransport struct{ envelope.TransportConfig }

func (t *simTransport) Connect(c envelope.TransportConfig) error {
	t.TransportConfig = c
	return nil
}
func (t *simTransport) Describe() envelope.Description { return envelope.Description{} }
func (t *simTransport) Close() error                   { return nil }

func (s *sim) connect(a, b *simNode) {
	if a.Manager == nil || b.Manager == nil || slices.ContainsFunc(s.links, func(l *simLink) bool {
		return l.from == a && l.to == b
	}) {
		return
	}
	s.logf("link %s and %s", a.id, b.id)
	there := &simLink{from: a, to: b}
	there.back = &simLink{from: b, to: a, back: there}
	for _, l := range []*simLink{there, there.back} {
		var err error
		l.session, err = l.to.transport.Handler.Accept(l.back, l.from.transport.Hello)
		s.must(err)
		s.links = append(s.links, l)
	}
}

// cut ends every link between nodes that are apart, and loses what was on it.
func (s *sim) cut(apart func(a, b *simNode) bool) {
	ends := func(l *simLink) bool { return apart(l.from, l.to) || apart(l.to, l.from) }
	s.frames = slices.DeleteFunc(s.frames, func(f simFrame) bool { return ends(f.link) })
	for _, l := range s.links {
		if ends(l) {
			l.session.Close(errors.New("cut"))
		}
	}
	s.links = slices.DeleteFunc(s.links, ends)
}

// gather waits until every Manager is idle, and queues what they sent in an order that depends only on the seed.
func (s *sim) gather() {
	synctest.Wait()
	for _, l := range s.links {
		l.mu.Lock()
		slices.SortFunc(l.fresh, func(a, b simFrame) int { return bytes.Compare(a.bytes, b.bytes) })
		s.frames, l.fresh = append(s.frames, l.fresh...), nil
		l.mu.Unlock()
	}
}

// deliver takes any frame off the network. Only an index is sure to arrive, once and in its turn.
func (s *sim) deliver(faulty bool) {
	i := s.IntN(len(s.frames))
	f := s.frames[i]
	if f.channel == envelope.ChannelReliable {
		i = slices.IndexFunc(s.frames, func(other simFrame) bool {
			return other.link == f.link && other.channel == f.channel
		})
		f, faulty = s.frames[i], false
	}
	serializer := f.link.from.settings.Serializer
	e, err := serializer.Unmarshal(f.bytes)
	s.must(err)
	fate := "arrives"
	if faulty && s.IntN(4) == 0 {
		fate = pick(s, "is lost", "is doubled", "is garbled")
	}
	s.logf("%s %s>%s %s #%d %s [%s] %s", e.Type, f.link.from.id, f.link.to.id, e.Slot+e.Topic, e.Sequence,
		s.name(e.ResultHash), e.Vector, fate)
	if fate != "is doubled" {
		s.frames = slices.Delete(s.frames, i, i+1)
	}
	if fate == "is garbled" && len(e.Payload) > 0 && carriesVersion(e) {
		e.Payload[s.IntN(len(e.Payload))] ^= 1
		e.SetPayload(e.Payload) // so that only the result's hash can tell
		f.bytes, err = serializer.Marshal(e)
		s.must(err)
	}
	if fate != "is lost" {
		s.sender = f.link.from
		s.must(f.link.session.Receive(f.bytes))
		s.sender = nil
	}
	s.gather()
}
