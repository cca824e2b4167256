package envelope_test

import (
	"reflect"
	"testing"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
)

func FuzzCBOR(f *testing.F) { fuzzSerializer(f, envelope.CBOR{}) }
func FuzzJSON(f *testing.F) { fuzzSerializer(f, envelope.JSON{}) }

// fuzzSerializer checks that whatever is accepted has a sound vector, and can be passed on unchanged.
func fuzzSerializer(f *testing.F, s envelope.Serializer) {
	ours := envelope.Vector{}.Bump(envelope.FirstID(1, 2)).Bump(envelope.FirstID(3, 4) | 17<<16)
	diff := envelope.Envelope{
		Type: envelope.Diff, Slot: "s", Sequence: 1, Time: time.Unix(1, 0), Epoch: 2, Vector: ours, Made: ours[0],
		Origin: envelope.Origin{ID: "id", Name: "deck"}, Encoding: "layered", BaseHash: envelope.Hash{1},
		ResultHash: envelope.Hash{2}, Size: 3,
	}
	diff.SetPayload([]byte("payload"))
	for _, e := range []envelope.Envelope{
		{}, diff, {Type: envelope.Nack, Reason: envelope.ReasonBase, Note: "why", Took: time.Second},
	} {
		frame, err := s.Marshal(e)
		testkit.Must(f, err)
		f.Add(frame)
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		e, err := s.Unmarshal(frame)
		if err != nil {
			return
		}
		if joined := ours.Join(e.Vector); !joined.Covers(ours) || !joined.Covers(e.Vector) {
			t.Fatalf("%v joined with %v is %v", ours, e.Vector, joined)
		}
		frame, err = s.Marshal(e)
		testkit.Must(t, err)
		again, err := s.Unmarshal(frame)
		testkit.Must(t, err)
		if !reflect.DeepEqual(emptyAsNil(again), emptyAsNil(e)) {
			t.Fatalf("%+v came back as %+v", e, again)
		}
	})
}

func emptyAsNil(e envelope.Envelope) envelope.Envelope {
	e.Payload, e.Vector = append([]byte(nil), e.Payload...), append(envelope.Vector(nil), e.Vector...)
	return e
}
