package replica

import (
	"bytes"
	"cmp"
	"context"
	"strings"
	"testing"
	"time"

	"savescope/engine/delta"
	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

func zipped(t *testing.T, step int) []byte {
	data, err := layer.Gzip(testkit.Save(2000, step))
	testkit.Must(t, err)
	return data
}

// way returns how the last version left.
func (n *member) way() string {
	events := n.drain(Sent)
	for i := len(events) - 1; i >= 0; i-- {
		if e := events[i]; carriesVersion(e.Envelope) {
			return strings.TrimSpace(e.Envelope.Type.String() + " " + cmp.Or(e.Outcome,
				strings.TrimPrefix(e.Envelope.Encoding, encodingZstd)))
		}
	}
	return ""
}

// rewrite changes the envelopes that a member sends.
func (n *member) rewrite(change func(*envelope.Envelope)) {
	n.setFault(func(_ context.Context, _ string, _ envelope.Channel, frame []byte) []byte {
		e, err := envelope.CBOR{}.Unmarshal(frame)
		testkit.Must(n.t, err)
		change(&e)
		frame, err = envelope.CBOR{}.Marshal(e)
		testkit.Must(n.t, err)
		return frame
	})
}

func TestACompressedSaveTravelsAsADiffOfItsPayload(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.pair(Settings{})
		c := m.add("c", Settings{})
		m.join(b, c)
		a.publish("s", zipped(t, 0))
		a.sent("Snapshot s>b")
		for step := 1; step < 4; step++ {
			data := zipped(t, step)
			a.publish("s", data)
			if sent := a.sent("Diff s>b")[0]; sent.Bytes*20 > len(data) {
				t.Errorf("%d bytes went for a file of %d", sent.Bytes, len(data))
			}
			c.has("s", data)
			same(t, b.way(), "Diff layered")
		}
	})
}

func TestAPeerThatCannotRebuildGetsOwnBytesAndIsAskedNoMore(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.add("a", Settings{}), m.add("b", Settings{Layers: layer.Options{MaxPayload: 1000}})
		m.join(a, b)
		a.publish("s", zipped(t, 0))
		a.sent("Snapshot s>b")
		for step := 1; step <= maxMisses; step++ {
			a.publish("s", zipped(t, step))
			a.sent("Diff s>b, Snapshot s>b")
			b.sent("Nack s>a")
			b.has("s", zipped(t, step))
		}
		a.publish("s", zipped(t, 40))
		same(t, a.way(), "Snapshot own bytes: the peer cannot rebuild its layers")
		b.sent("")
		b.has("s", zipped(t, 40))
	})
}

func TestTheWayIsChosenByTheLinksSpeed(t *testing.T) {
	for _, c := range []struct {
		when When
		rate int // bytes a second
		want string
	}{
		{Auto, 1 << 20, "Diff layered"},
		{Auto, 100 << 20, "Snapshot own bytes: quicker on this link"},
		{Always, 100 << 20, "Diff layered"},
		{Never, 1 << 20, "Snapshot"},
	} {
		inMesh(t, func(t *testing.T, m *mesh) {
			a, b := m.pair(Settings{LayerDiffs: c.when})
			a.setFault(func(_ context.Context, _ string, _ envelope.Channel, frame []byte) []byte {
				time.Sleep(time.Duration(len(frame)) * time.Second / time.Duration(c.rate))
				return frame
			})
			// The peer's slow disk is no fault of the link.
			b.rewrite(func(e *envelope.Envelope) {
				if e.Type == envelope.Ack {
					e.Took = 200 * time.Millisecond
					time.Sleep(e.Took)
				}
			})
			for _, step := range []int{0, 40} {
				a.publish("s", zipped(t, step))
				pass(time.Second)
			}
			same(t, a.way(), c.want)
			b.has("s", zipped(t, 40))
		})
	}
}

// Stretching a key is slow, so the tests share these.
var rightPassword, wrongPassword = layer.NewPassword("hunter2"), layer.NewPassword("hunter3")

func sealed(t *testing.T, step int) []byte {
	data, err := rightPassword.Seal(zipped(t, step), layer.Encrypted)
	testkit.Must(t, err)
	return data
}

func holding(p *layer.Password) Settings { return Settings{Layers: layer.Options{Password: p}} }

func TestOnlyAPeerWithThePasswordGetsWhatIsUnderACipher(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.add("a", holding(rightPassword)), m.add("b", holding(rightPassword))
		wrong, none := m.add("wrong", holding(wrongPassword)), m.add("none", Settings{})
		m.join(a, b, wrong)
		m.join(b, none)
		a.publish("s", sealed(t, 0))
		a.sent("Snapshot s>b, Snapshot s>wrong")
		b.sent("Snapshot s>none")
		data := sealed(t, 1)
		a.publish("s", data)
		a.sent("Diff s>b, Snapshot s>wrong")
		b.sent("Snapshot s>none") // not the diff that it was given
		for _, n := range []*member{b, wrong, none} {
			n.has("s", data)
		}
	})
}

func TestAProofHoldsOnlyForItsConnectionAndItsSender(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.add("a", holding(rightPassword)), m.add("b", holding(rightPassword))
		var old, own []byte
		b.rewrite(func(e *envelope.Envelope) {
			if e.Topic == topicProof && e.Sequence == proofOffer {
				old = e.Payload
			}
		})
		m.join(a, b)
		a.publish("s", sealed(t, 0))
		for i, shown := range []*[]byte{&old, &own} {
			m.Cut("a", "b")
			heard := make(chan struct{})
			a.rewrite(func(e *envelope.Envelope) {
				if e.Topic == topicProof && e.Sequence == proofOffer {
					own = e.Payload
					close(heard)
				}
			})
			b.rewrite(func(e *envelope.Envelope) {
				if e.Topic == topicProof {
					<-heard
					e.SetPayload(*shown)
				}
			})
			m.join(a, b)
			a.publish("s", sealed(t, 1+i))
			same(t, a.way(), "Snapshot")
		}
	})
}

func TestADiffUnderACipherIsRefusedWithoutAProof(t *testing.T) {
	base, target := sealed(t, 0), sealed(t, 1)
	codec := delta.Layered{Options: layer.Options{Password: rightPassword}}
	patch, _ := codec.Diff(base, target)
	r := NewReconciler(holding(rightPassword), 1, nil)
	r.Commit(r.Edit("s", Describe(base, time.Time{}), base))
	diff := Patch{Base: envelope.Sum(base), Encoding: codec.Name(), Bytes: patch}
	e := asDiff(announce("s", Describe(target, time.Time{})), diff)
	e.Sequence = 1
	same(t, r.Receive(Sender{ID: "b"}, e).Reply.Type, envelope.Nack)
	if step := r.Receive(Sender{ID: "b", HasPassword: true}, e); !bytes.Equal(step.Data, target) {
		t.Errorf("with a proof: %s", step.Outcome)
	}
}

func TestAReceiverShowsNoProofToAPeerWithoutThePassword(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		settings := holding(rightPassword)
		settings.Mode = Receive
		a, b := m.add("a", settings), m.add("b", holding(wrongPassword))
		m.join(a, b)
		for _, e := range a.drain(Sent) {
			if e.Envelope.Topic == topicProof {
				t.Error("it sent a proof")
			}
		}
	})
}
