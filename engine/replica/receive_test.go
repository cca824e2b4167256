package replica

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"savescope/engine/delta"
	"savescope/engine/envelope"
)

const (
	applied    = "Ack: applied"
	known      = "Ack: already have it"
	conflicted = "Ack: conflict: both are kept"
	ignored    = "ignored: sequence already seen"
)

func twoNodes(t *testing.T) (a, b *testNode) {
	return newTestNode(t, "a", Settings{}), newTestNode(t, "b", Settings{})
}

func TestSequenceAtOrBelowTheLastIsIgnored(t *testing.T) {
	a, b := twoNodes(t)
	a.save("one", 1)
	first := a.snapshot()
	a.save("two", 2)
	second := a.snapshot()
	b.hears(a, second, applied)
	b.hears(a, second, ignored)
	b.hears(a, first, ignored)
	b.has("two")
	same(t, b.LastSequence("s", "a"), 2)

	first.Slot = "other"
	b.hears(a, first, applied)
}

func TestSequencesAreCountedPerSenderAndEpoch(t *testing.T) {
	a, b := twoNodes(t)
	a.save("one", 1)
	a.sequence = 40
	straggler := a.snapshot()
	b.hears(a, straggler, applied)
	b.hears(newTestNode(t, "c", Settings{}), straggler, known)

	a = a.restored()
	a.save("two", 2)
	restarted := a.snapshot()
	same(t, restarted.Sequence, 1)
	b.hears(a, restarted, applied)
	b.hears(a, straggler, ignored)
	b.hears(a, restarted, ignored)
	b.has("two")
}

func TestNothingChangesUntilCommit(t *testing.T) {
	a, b := twoNodes(t)
	a.save("one", 1)
	e := a.snapshot()
	same(t, b.Receive(a.from, e).Action, Write)
	b.has("")
	b.hears(a, e, applied)
}

func TestBadEnvelopesGetANackAndChangeNothing(t *testing.T) {
	base := strings.Repeat("a save that is long enough to diff ", 4)
	other := envelope.Sum([]byte("other"))
	asPlain := func(e *envelope.Envelope, encoding string, payload []byte) {
		e.Type, e.Encoding = envelope.Snapshot, encoding
		e.SetPayload(payload)
	}
	for want, spoil := range map[string]func(*envelope.Envelope){
		"Nack corrupt: payload hash differs": func(e *envelope.Envelope) { e.PayloadHash = other },
		"Nack corrupt: result hash differs":  func(e *envelope.Envelope) { e.ResultHash = other },
		"Nack corrupt: result hash is absent": func(e *envelope.Envelope) {
			e.ResultHash = envelope.Hash{}
		},
		`Nack corrupt: no delta codec is named "x"`:          func(e *envelope.Envelope) { e.Encoding = "x" },
		`Nack corrupt: no snapshot encoding is named "lzma"`: func(e *envelope.Envelope) { asPlain(e, "lzma", nil) },
		"Nack base: base differs (s has no version " + other.Short() +
			"): snapshot required": func(e *envelope.Envelope) {
			e.BaseHash = other
		},
		"Nack refused: the file is past this node's limit of 1000 bytes": func(e *envelope.Envelope) {
			asPlain(e, encodingZstd, delta.Compress(make([]byte, 1001)))
			e.Size = 0
		},
	} {
		t.Run(want, func(t *testing.T) {
			a, b := newTestNode(t, "a", Settings{}), newTestNode(t, "b", Settings{MaxSize: 1000})
			a.save(base, 1)
			a.tells(b, applied)
			a.save(base+"more", 2)
			good := a.diff(base)
			bad := good
			spoil(&bad)
			same(t, b.hears(a, bad, want).Action, None)
			b.has(base)
			b.hears(a, good, applied)
			b.has(base + "more")
		})
	}
}

func TestADroppedBaseTurnsDiffsDownUntilASnapshot(t *testing.T) {
	a, b := twoNodes(t)
	text := strings.Repeat("a save that is long enough to diff ", 4)
	a.save(text, 1)
	a.tells(b, applied)
	b.DropBase("s")
	a.save(text+"2", 2)
	b.hears(a, a.diff(text), "Nack base: base differs (dropped): snapshot required")
	a.tells(b, applied)
	a.save(text+"3", 3)
	b.hears(a, a.diff(text+"2"), applied)
}

func TestASenderWithoutVectorsReplacesTheLastSnapshot(t *testing.T) {
	a, b := twoNodes(t)
	plain := func(typ envelope.Type, sequence uint64, payload []byte) envelope.Envelope {
		e := envelope.Envelope{Type: typ, Slot: "s", Sequence: sequence}
		e.SetPayload(payload)
		return e
	}
	patch, _ := delta.Positional{}.Diff([]byte("hp=100"), []byte("hp=137"))
	b.hears(a, plain(envelope.Snapshot, 1, []byte("hp=100")), applied)
	b.hears(a, plain(envelope.Diff, 2, patch), applied)
	b.hears(a, plain(envelope.Diff, 3, patch), "Nack base: base differs: snapshot required")
	b.has("hp=137")
}

func TestPingGetsPongAndOtherTypesNothing(t *testing.T) {
	a, b := twoNodes(t)
	pong := b.hears(a, envelope.Envelope{Type: envelope.Ping, Sequence: 7}, "Pong: ").Reply
	same(t, pong.Channel, envelope.ChannelUnreliable)
	for _, typ := range []envelope.Type{
		envelope.Ack, envelope.Nack, envelope.Pong, envelope.Hello, envelope.Custom, 99,
	} {
		b.hears(a, envelope.Envelope{Type: typ, Slot: "s", Sequence: 1}, "")
	}
	same(t, len(b.Slots()), 0)
}

func TestADamagedVersionIsOnlyEvidence(t *testing.T) {
	a, b := twoNodes(t)
	a.save("good", 1)
	a.tells(b, applied)
	before := a.vector()
	for i := range int64(maxEvidence + 2) {
		v, data := described(fmt.Sprint("cut ", i), 2+i)
		v.Damage = "ends early"
		step := a.commit(a.Edit("s", v, data))
		same(t, step.Action, Record)

		step = b.hears(a, a.offer(step.Version), "Ack: kept as evidence")
		same(t, step.Action, Record)
		same(t, step.Version.Damage, "ends early")
		same(t, step.Version.Exists(), false)
	}
	for _, d := range []*testNode{a, b} {
		d.has("good")
		same(t, d.vector().Equal(before), true)
		same(t, len(d.State("s").Evidence), maxEvidence)
		same(t, d.text(d.State("s").Evidence[maxEvidence-1]), "cut 5")
	}
}

func TestAStoresErrorChoosesTheReason(t *testing.T) {
	for err, want := range map[error]envelope.Reason{
		ErrBusy: envelope.ReasonBusy, ErrRefused: envelope.ReasonRefused,
		errors.New("disk full"): envelope.ReasonFailed,
	} {
		same(t, nackFor(envelope.Envelope{}, fmt.Errorf("keep: %w", err)).Reply.Reason, want)
	}
}

func TestANameThatCameToNothingIsNotRemembered(t *testing.T) {
	r := NewReconciler(Settings{}, 1, nil)
	r.Commit(Step{Slot: "tried", Action: Adopt}) // as a Store does when it first holds a name
	same(t, len(r.Slots()), 0)
}
