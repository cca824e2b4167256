package replica

import (
	"context"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
)

type deafLink struct{}

func (deafLink) Peer() string                                         { return "peer" }
func (deafLink) Send(context.Context, envelope.Channel, []byte) error { return nil }

// FuzzSession gives a live session one envelope, with a payload whose hash holds. Whatever that is,
// the head must have its content, and the node's next save must be one that peers can read.
func FuzzSession(f *testing.F) {
	const first = "the first save"
	v, data := described("another save", 1)
	v = v.madeOn(nil, envelope.FirstID(1, 2))
	index, err := cbor.Marshal(indexPage{
		Entries: []indexEntry{{"s", v.Hash, v.Vector, false}}, Last: true, Fetch: true,
	})
	testkit.Must(f, err)
	patch, _ := Settings{}.withDefaults().Codec.Diff([]byte(first), data)
	for _, e := range []envelope.Envelope{
		announce("s", v), asSnapshot(announce("s", v), data, false),
		asDiff(announce("s", v), Patch{Encoding: "copy-insert", Bytes: patch}),
		{Type: envelope.Custom, Topic: topicIndex, Payload: index}, {
			Type: envelope.Nack, Slot: "s", Sequence: 1, Reason: envelope.ReasonBase,
		},
	} {
		payload := e.Payload
		e.Payload = nil
		frame, err := envelope.CBOR{}.Marshal(e)
		testkit.Must(f, err)
		f.Add(frame, payload)
	}
	f.Fuzz(func(t *testing.T, frame, payload []byte) {
		e, err := envelope.CBOR{}.Unmarshal(frame)
		if err != nil {
			return
		}
		e.SetPayload(payload)
		frame, err = envelope.CBOR{}.Marshal(e)
		testkit.Must(t, err)

		settings := Settings{MaxSize: 1 << 16, OnConflict: Newest}.withDefaults()
		settings.Layers.MaxPayload = 1 << 16
		m := NewManager(Options{Settings: settings})
		testkit.Must(t, m.Publish("s", []byte(first)))
		_, hello, err := m.hello(settings)
		testkit.Must(t, err)
		s, err := handler{shared: m.shared, sessions: &m.sessions, settings: settings}.Accept(deafLink{}, hello)
		testkit.Must(t, err)
		s.Close(s.Receive(frame))

		if head := m.rec.State("s").Head; !head.Deleted {
			data, err := m.rec.Load("s", head.Hash)
			testkit.Must(t, err)
			same(t, envelope.Sum(data), head.Hash)
		}
		testkit.Must(t, m.Publish("s", []byte("the next save")))
		testkit.Must(t, m.rec.State("s").Head.Vector.Validate())
	})
}
