package replica

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fxamacker/cbor/v2"

	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
)

func TestTransportsConnectWhileEnabled(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		b, c := m.add("b", Settings{}), m.add("c", Settings{})
		m.Join("early", "b")
		m.Join("late", "c")
		a, late := NewManager(Options{}), m.Transport("late", nil)
		testkit.Must(t, a.Publish("", save(0)))
		testkit.Must(t, a.Register(m.Transport("early", nil)))
		same(t, len(a.Connections()), 0)
		testkit.Must(t, a.Enable())
		testkit.Must(t, a.Register(late))
		synctest.Wait()
		b.has(envelope.DefaultSlot, save(0))
		c.has(envelope.DefaultSlot, save(0))
		same(t, a.Configure(Settings{}) != nil, true)

		testkit.Must(t, a.Unregister(late))
		same(t, len(c.drain(Disconnected)), 1)
		same(t, len(a.Connections()), 1)
		testkit.Must(t, a.Disable())
		same(t, len(a.Connections()), 0)

		testkit.Must(t, a.Register(m.Transport("b", nil)))
		same(t, fmt.Sprint(a.Enable()), "b is already connected")
		same(t, len(b.Connections()), 0)
	})
}

func TestSubscribersSeeAppliedBytesUntilTheyCancel(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.pair(Settings{Self: envelope.Origin{Name: "deck"}})
		seen := make(chan string, 2)
		cancel := b.Subscribe(func(e Event) {
			if e.Applied {
				seen <- fmt.Sprintf("%s from %s: %s", e.Envelope.Slot, e.Peer.Name, e.Data)
			}
		})
		a.publish("s", []byte("one"))
		cancel()
		a.publish("s", []byte("two"))
		same(t, <-seen, "s from deck: one")
		same(t, len(seen), 0)
	})
}

func TestBroadcastReachesEveryPeer(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b, c := m.add("a", Settings{}), m.add("b", Settings{}), m.add("c", Settings{MaxSize: 10})
		m.join(a, b, c)
		b.drain(Received)
		c.drain(Received)
		testkit.Must(t, a.Broadcast(envelope.ChannelReliable, "chat", []byte("hi")))
		for _, n := range []*member{b, c} {
			e := n.drain(Received)[0].Envelope
			same(t, e.Topic+" "+string(e.Payload), "chat hi")
		}
		same(t, a.Broadcast(envelope.ChannelReliable, topicIndex, nil) != nil, true)

		err := a.Broadcast(envelope.ChannelReliable, "chat", make([]byte, 2<<20))
		same(t, strings.Contains(fmt.Sprint(err), "past that node's limit"), true)
		same(t, len(b.drain(Received)), 1)
		same(t, len(c.drain(Disconnected)), 0)
	})
}

func TestPublishRefusesWhatCouldNotTravel(t *testing.T) {
	m := NewManager(Options{Settings: Settings{MaxSize: 3}})
	for slot, data := range map[string]string{"big": "four", "\xff": "", strings.Repeat("n", envelope.MaxText+1): ""} {
		same(t, m.Publish(slot, []byte(data)) != nil, true)
	}
	same(t, len(m.rec.Slots()), 0)
}

func TestExtremeSettingsStillSync(t *testing.T) {
	for _, settings := range []Settings{
		{Self: envelope.Origin{Name: strings.Repeat("é", 5000)}}, {Self: envelope.Origin{Name: "pc\xff"}},
		{MaxSize: math.MaxInt64},
	} {
		inMesh(t, func(t *testing.T, m *mesh) {
			a, b := m.pair(settings)
			a.publish("s", save(0))
			b.has("s", save(0))
		})
	}
}

func TestHelloSaysWhyNodesCannotTalk(t *testing.T) {
	h := handler{shared: NewManager(Options{}).shared, sessions: &sessionList{}, settings: Settings{}.withDefaults()}
	for want, g := range map[string]helloPayload{
		"upgrade savescope on the older node": {Protocol: protocol + 2, Oldest: protocol + 1, Name: "deck"},
		"upgrade savescope on deck":           {Protocol: protocol - 1, Oldest: protocol - 1, Name: "deck"},
		"give both the same":                  {Protocol: protocol + 1, Oldest: protocol, Serializer: "xml"},
	} {
		payload, err := cbor.Marshal(g)
		testkit.Must(t, err)
		e := envelope.Envelope{Type: envelope.Hello}
		e.SetPayload(payload)
		frame, err := envelope.CBOR{}.Marshal(e)
		testkit.Must(t, err)
		if _, err = h.Accept(nil, frame); !strings.HasSuffix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestHeartbeatsMeasureTheRoundTrip(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.pair(Settings{})
		release := b.stall("a", envelope.ChannelUnreliable)
		pass(heartbeatInterval + 40*time.Millisecond)
		release()
		same(t, a.Connections()[0].RTT, 40*time.Millisecond)
	})
}

func TestAFrameThatIsNoEnvelopeEndsTheLink(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.pair(Settings{})
		a.setFault(func(_ context.Context, _ string, _ envelope.Channel, frame []byte) []byte {
			return bytes.Clone(frame[:len(frame)/2])
		})
		a.publish("s", save(0))
		same(t, strings.HasPrefix(b.drain(Disconnected)[0].Err.Error(), "read CBOR envelope"), true)
		a.setFault(nil)
		m.join(a, b)
		b.has("s", save(0))
	})
}
