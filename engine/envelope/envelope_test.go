package envelope_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
)

func TestEveryFieldTypeAndChannelSurvivesBothSerializers(t *testing.T) {
	at := time.Date(2026, 3, 4, 5, 6, 7, 123456000, time.UTC)
	full := envelope.Envelope{
		Slot: "a b/存档.sav", Sequence: 42, Time: at, Epoch: 1<<64 - 1, Vector: envelope.Vector{}.Bump(1<<64 - 1).Bump(3),
		Origin: envelope.Origin{ID: "ID", Name: "deck"}, Saved: at.Add(-time.Hour), Encoding: "copy",
		BaseHash: envelope.Sum([]byte("a")), ResultHash: envelope.Sum([]byte("b")), Size: 9,
		Deleted: true, HistoryOnly: true, Topic: "t", Reason: envelope.ReasonBusy, Note: "n",
		Made: envelope.Counter{ID: 3, Count: 1},
	}
	full.SetPayload([]byte{0, 255, 7})
	for _, s := range envelope.Serializers() {
		for typ := envelope.Snapshot; typ <= envelope.Custom; typ++ {
			for ch := envelope.ChannelReliable; ch <= envelope.ChannelControl; ch++ {
				for _, want := range []envelope.Envelope{full, {Slot: "s"}} {
					want.Type, want.Channel = typ, ch
					frame, err := s.Marshal(want)
					if err != nil {
						t.Fatal(err)
					}
					if got, err := s.Unmarshal(frame); err != nil || !reflect.DeepEqual(got, want) {
						t.Fatalf("%s: got %+v, %v\nwant %+v", s.Name(), got, err, want)
					}
				}
			}
		}
	}
}

func TestJSONIsCrystalSavesLayout(t *testing.T) {
	const wire = `{"messageType":1,"channel":3,"slotId":"1","sequence":7,"timestampUtcTicks":630822816000000000,` +
		`"payloadHash":"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad","payloadBase64":"YWJj"}`
	e := envelope.Envelope{Type: envelope.Diff, Channel: envelope.ChannelDiff, Slot: "1", Sequence: 7,
		Time: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
	e.SetPayload([]byte("abc"))
	if got, err := (envelope.JSON{}).Marshal(e); err != nil || string(got) != wire {
		t.Errorf("got %s, %v", got, err)
	}
	got, err := envelope.JSON{}.Unmarshal([]byte(`{"messageType":0,"slotId":"","payloadHash":"","payloadBase64":""}`))
	if err != nil || got.Slot != "default" || !got.PayloadIntact() {
		t.Errorf("an empty slot id and payload gave %+v, %v", got, err)
	}
}

func TestEnvelopesPastTheirBoundsAreRefused(t *testing.T) {
	var long envelope.Vector
	for id := range uint64(envelope.MaxVectorLen + 1) {
		long = append(long, envelope.Counter{ID: id, Count: 1})
	}
	for name, e := range map[string]envelope.Envelope{
		"long slot":       {Slot: strings.Repeat("x", envelope.MaxText+1)},
		"negative size":   {Size: -1},
		"long vector":     {Vector: long},
		"unsorted vector": {Vector: envelope.Vector{{ID: 2, Count: 1}, {ID: 1, Count: 1}}},
		"huge counter":    {Vector: envelope.Vector{{ID: 2, Count: 1<<64 - 1}}},
	} {
		for _, s := range envelope.Serializers() {
			frame, err := s.Marshal(e)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := s.Unmarshal(frame); err == nil {
				t.Errorf("%s accepted %s", s.Name(), name)
			}
		}
	}
}

func TestJoinIsTheLeastUpperBound(t *testing.T) {
	vectors := rapid.Custom(func(t *rapid.T) (v envelope.Vector) {
		for _, n := range rapid.SliceOfN(rapid.Uint64Range(0, 15), 0, 8).Draw(t, "bumps") {
			writer, mark, run := uint32(1+n%2), uint16(n/2%2), n/4*envelope.RunsKept/2
			v = v.Bump(envelope.FirstID(writer, mark) | run<<16)
		}
		return v
	})
	testkit.Check(t, func(t *rapid.T) {
		a, b, c := vectors.Draw(t, "a"), vectors.Draw(t, "b"), vectors.Draw(t, "c")
		j := a.Join(b)
		switch {
		case j.Validate() != nil, !j.Equal(b.Join(a)), !j.Covers(a), !j.Covers(b):
			t.Fatalf("%v is no upper bound", j)
		case c.Covers(j) != (c.Covers(a) && c.Covers(b)):
			t.Fatalf("%v is not the least", j)
		case a.Covers(a.Bump(2)), !a.Bump(2).Covers(a), a.Bump(1).Covers(a.Bump(2)):
			t.Fatal("a bump must descend from its parent and be concurrent with its sibling")
		}
	})
}
