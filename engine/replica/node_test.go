package replica

import (
	"fmt"
	"testing"
	"time"

	"savescope/engine/delta"
	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
)

// testNode is a Reconciler to which a test hands envelopes, all about the slot "s".
type testNode struct {
	*Reconciler
	t        *testing.T
	from     Sender
	sequence uint64
}

func newTestNode(t *testing.T, id string, settings Settings) *testNode {
	settings.Self.ID = id
	return &testNode{
		Reconciler: NewReconciler(settings, uint64(id[0]), nil), t: t, from: Sender{ID: id, Mode: settings.Mode},
	}
}

func (d *testNode) commit(step Step) Step {
	d.Commit(step)
	return step
}

func described(text string, second int64) (Version, []byte) {
	return Describe([]byte(text), time.Unix(second, 0)), []byte(text)
}

func (d *testNode) save(text string, second int64) Step {
	v, data := described(text, second)
	return d.commit(d.Edit("s", v, data))
}

func (d *testNode) remove(second int64) {
	d.commit(d.Edit("s", Version{Deleted: true, Saved: second * 1e6}, nil))
}

func (d *testNode) resolve(keep Side) {
	d.t.Helper()
	step, err := d.Resolve("s", keep, time.Unix(100, 0))
	testkit.Must(d.t, err)
	d.commit(step)
}

// restored returns the node as it starts from a copy of its present state.
func (d *testNode) restored() *testNode {
	d.t.Helper()
	state := d.State("s")
	again := &testNode{Reconciler: NewReconciler(d.settings, d.ancestry.epoch+1000, nil), t: d.t, from: d.from}
	again.Commit(Step{Slot: "s", Action: Adopt, State: state, Version: state.Head, Data: []byte(d.text(state.Head))})
	return again
}

func (d *testNode) offer(v Version) envelope.Envelope {
	d.t.Helper()
	e := announce("s", v)
	d.sequence++
	e.Epoch, e.Sequence = d.ancestry.epoch, d.sequence
	if v.Deleted {
		return e
	}
	return asSnapshot(e, []byte(d.text(v)), false)
}

func (d *testNode) snapshot() envelope.Envelope { return d.offer(d.State("s").Head) }

func (d *testNode) diff(base string) envelope.Envelope {
	d.t.Helper()
	e := d.snapshot()
	patch, ok := delta.CopyInsert{}.Diff([]byte(base), e.Payload)
	if !ok {
		d.t.Fatal("no diff")
	}
	e.Channel = envelope.ChannelDiff
	return asDiff(e, Patch{Base: envelope.Sum([]byte(base)), Encoding: delta.CopyInsert{}.Name(), Bytes: patch})
}

// hears commits the decision on an envelope, which must read as want: "Ack: applied".
func (d *testNode) hears(from *testNode, e envelope.Envelope, want string) Step {
	d.t.Helper()
	step := d.commit(d.Receive(from.from, e))
	got := step.Outcome
	if step.Answer {
		answer := step.Reply.Type.String()
		if step.Reply.Reason != "" {
			answer += " " + string(step.Reply.Reason)
		}
		got = answer + ": " + got
		if step.Reply.Slot != e.Slot || step.Reply.Sequence != e.Sequence {
			d.t.Fatalf("the answer to %s #%d is for %s #%d", e.Slot, e.Sequence, step.Reply.Slot, step.Reply.Sequence)
		}
	}
	same(d.t, got, want)
	return step
}

func (d *testNode) tells(to *testNode, want string) Step {
	d.t.Helper()
	return to.hears(d, d.snapshot(), want)
}

func (d *testNode) text(v Version) string {
	d.t.Helper()
	if v.Deleted {
		return "(deleted)"
	}
	data, err := d.Load("s", v.Hash)
	testkit.Must(d.t, err)
	return string(data)
}

// has checks the head and its rivals: "ours vs theirs".
func (d *testNode) has(want string) {
	d.t.Helper()
	got := ""
	for i, v := range d.State("s").good() {
		if i > 0 {
			got += " vs "
		}
		got += d.text(v)
	}
	same(d.t, got, want)
}

func (d *testNode) vector() envelope.Vector { return d.State("s").Head.Vector }

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got  %.300s\nwant %.300s", fmt.Sprint(got), fmt.Sprint(want))
	}
}
