package replica

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"savescope/engine/delta"
	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
)

func TestASnapshotThenDiffsAndNothingForUnchangedBytes(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.pair(Settings{})
		for _, step := range []int{0, 0, 1, 1} {
			a.publish("s", save(step))
		}
		sent := a.sent("Snapshot s>b, Diff s>b")
		same(t, sent[1].Bytes < sent[0].Bytes/3, true)
		b.publish("s", save(2))
		b.sent("Diff s>a")
		a.has("s", save(2))
		same(t, a.Progress("s").Pending(), false)
		same(t, a.Progress("s").Confirmed, envelope.Sum(save(2)))
	})
}

func TestADiffOfNinetyPercentGoesAsASnapshot(t *testing.T) {
	base := testkit.Noise(1, 20_000)
	changed := func(percent int) []byte { return slices.Concat(testkit.Noise(2, 200*percent), base[200*percent:]) }
	for want, versions := range map[string][][]byte{
		"Diff": {changed(88)},
		// The second is a short diff beside the file, but not beside the compressed file.
		"Snapshot": {changed(91), slices.Concat(testkit.Noise(2, 2000), make([]byte, 18_000))},
	} {
		for _, next := range versions {
			inMesh(t, func(t *testing.T, m *mesh) {
				a, b := m.pair(Settings{})
				a.publish("s", base)
				a.publish("s", next)
				a.sent("Snapshot s>b, " + want + " s>b")
				b.has("s", next)
			})
		}
	}
}

func TestJSONWithPositionalDiffs(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.pair(Settings{Serializer: envelope.JSON{}, Codec: delta.Positional{}})
		var frames atomic.Int32
		a.setFault(func(_ context.Context, _ string, _ envelope.Channel, frame []byte) []byte {
			if bytes.Contains(frame, []byte(`"payloadBase64":"eyJ`)) {
				frames.Add(1)
			}
			return frame
		})
		next := bytes.Replace(save(0), []byte(`"step":0`), []byte(`"step":7`), 1)
		a.publish("s", save(0))
		a.publish("s", next)
		sent := a.sent("Snapshot s>b, Diff s>b")
		same(t, string(sent[0].Envelope.Payload), string(save(0)))
		same(t, sent[1].Envelope.Encoding, "positional")
		same(t, frames.Load(), 2)
		b.has("s", next)
	})
}

func TestDiffsOffAndEmptyFiles(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.pair(Settings{NoDiffs: true})
		for _, data := range [][]byte{save(0), save(1), nil} {
			a.publish("s", data)
			b.has("s", data)
		}
		a.sent("Snapshot s>b, Snapshot s>b, Snapshot s>b")
	})
}

func TestANackForAMissingBaseBringsASnapshotAtOnce(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.pair(Settings{DiffInterval: time.Second})
		a.publish("s", save(0))
		b.Reconciler().DropBase("s")
		for _, step := range []int{1, 2} {
			pass(time.Second)
			a.publish("s", save(step))
			b.has("s", save(step))
		}
		a.sent("Snapshot s>b, Diff s>b, Snapshot s>b, Diff s>b")
		same(t, b.sent("Nack s>a")[0].Envelope.Reason, envelope.ReasonBase)
	})
}

func TestDiffIntervalSendsTheLatest(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.pair(Settings{DiffInterval: 5 * time.Second})
		for step := range 4 {
			a.publish("s", save(step))
			pass(time.Second)
		}
		a.publish("t", save(0))
		a.sent("Snapshot s>b, Snapshot t>b")
		pass(time.Second)
		a.sent("Diff s>b")
		b.has("s", save(3))

		a.publish("s", save(4))
		a.Snapshot("s")
		a.sent("Snapshot s>b")
		pass(time.Minute)
		a.sent("")
	})
}

func TestSnapshotIntervalSendsSlotsThatChanged(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, _ := m.pair(Settings{SnapshotInterval: 10 * time.Second})
		a.publish("still", save(0))
		a.publish("s", save(0))
		a.publish("s", save(1))
		pass(9 * time.Second)
		a.sent("Snapshot s>b, Diff s>b, Snapshot still>b")
		release := a.stall("b", envelope.ChannelSnapshot)
		pass(time.Second)
		a.sent("Snapshot s>b")
		pass(15 * time.Second)
		release()
		pass(time.Minute)
		a.sent("")
	})
}

func TestASnapshotForcedDuringAnotherIsSentToo(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, _ := m.pair(Settings{})
		a.publish("s", save(0))
		a.sent("Snapshot s>b")
		release := a.stall("b", envelope.ChannelSnapshot)
		for step := range 2 {
			a.publish("s", save(step))
			same(t, len(a.Snapshot("s")), 1)
			synctest.Wait()
		}
		release()
		a.sent("Snapshot s>b, Snapshot s>b")
	})
}

func TestAStalledPeerDelaysNoOther(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.pair(Settings{})
		c := m.add("c", Settings{})
		m.join(a, c)
		release := a.stall("b")
		for step := range 3 {
			for slot := range 2 * smallWindow {
				a.publish(fmt.Sprint(slot), []byte{byte(step)})
				c.has(fmt.Sprint(slot), []byte{byte(step)})
			}
		}
		started := time.Now()
		ready := make(chan struct{})
		go func() {
			defer close(ready)
			for range 300 {
				a.Ready("0")
			}
		}()
		select {
		case <-ready:
		case <-time.After(time.Second):
		}
		same(t, time.Since(started), 0)
		release()
		for slot := range 2 * smallWindow {
			b.has(fmt.Sprint(slot), []byte{2})
		}
	})
}

func TestLargeSnapshotsHoldUpNoDiffOrAck(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.pair(Settings{})
		a.publish("s", save(0))
		a.stall("b", envelope.ChannelSnapshot)
		large := make([]byte, largeSize+1)
		v := Describe(large, time.Now())
		for slot := range smallWindow + 1 {
			a.commit(a.rec.Edit(fmt.Sprint(slot), v, large))
		}
		a.publish("s", save(1))
		b.has("s", save(1))
		b.publish("s", save(2))
		b.awaits("s", "")
		a.awaits("0", "an answer to #1")
	})
}

func TestAVersionWithNoAnswerIsSentAgain(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.pair(Settings{})
		a.publish("s", save(0))
		a.setFault(func(context.Context, string, envelope.Channel, []byte) []byte { return nil })
		a.Snapshot("s")
		a.publish("s", save(1))
		a.setFault(nil)
		pass(answerTimeout + firstRetry)
		a.sent("Snapshot s>b, Snapshot s>b, Snapshot s>b")
		b.has("s", save(1))
	})
}

func TestAFilePastThePeersLimitIsNotSent(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.pair(Settings{MaxSize: 100})
		b.publish("s", save(0))
		b.sent("")
		link := b.Progress("s").Links[0]
		same(t, link.Refused, true)
		same(t, link.LastNack, "the file is past that node's limit of 100 bytes")
		b.publish("s", []byte("small"))
		a.has("s", []byte("small"))
	})
}

// failingStore turns every step down while it has an error.
type failingStore struct {
	memoryStore
	err atomic.Pointer[error]
}

func (m *mesh) addFailing(id string) (*member, *failingStore) {
	store := &failingStore{}
	store.reconciler = NewReconciler(Settings{}, 1, nil)
	n := m.addWith(id, Options{Store: store})
	store.offer = n.Offer
	return n, store
}

func (s *failingStore) Apply(in Input) (Step, error) {
	if err := *s.err.Load(); err != nil {
		return Step{}, err
	}
	return s.memoryStore.Apply(in)
}

func TestThereIsNoAckUntilTheStoreHasKeptIt(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a := m.add("a", Settings{})
		b, store := m.addFailing("b")
		m.join(a, b)
		store.err.Store(&ErrBusy)
		a.publish("s", save(0))
		pass(3 * firstRetry)
		b.sent("Nack s>a, Nack s>a, Nack s>a")
		a.awaits("s", "a retry")
		same(t, b.rec.State("s").Head.Exists(), false)

		store.err.Store(new(error))
		b.Ready("s")
		synctest.Wait()
		a.awaits("s", "")
		same(t, b.rec.State("s").Head.Hash, envelope.Sum(save(0)))

		store.err.Store(&ErrRefused)
		a.publish("t", save(0))
		pass(time.Minute)
		b.sent("Nack t>a")
	})
}

func TestAVersionThatCannotBeKeptIsOfferedAgainWithoutItsPayload(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a := m.add("a", Settings{})
		b, store := m.addFailing("b")
		m.join(a, b)
		payloads := func() (count int) {
			for _, e := range a.drain(Sent) {
				if e.Envelope.Type == envelope.Snapshot {
					count++
				}
			}
			return count
		}
		full := errors.New("no space left")
		store.err.Store(&full)
		a.publish("s", save(0))
		pass(time.Hour)
		same(t, payloads(), 1)

		// With no room for a payload, it is asked for seldom, and at once when the trouble ends.
		others := pendingBudget - b.pending.bytes
		b.pending.bytes += others
		a.publish("t", save(1))
		pass(3 * time.Minute)
		same(t, payloads(), 3)
		store.err.Store(new(error))
		pass(2 * lastRetry)
		same(t, payloads(), 1)
		same(t, b.rec.State("s").Head.Hash, envelope.Sum(save(0)))
		same(t, b.rec.State("t").Head.Hash, envelope.Sum(save(1)))
		same(t, b.pending.bytes, others)
	})
}

// countingSlots counts the contents that are loaded.
type countingSlots struct {
	*memorySlots
	loads atomic.Int32
}

func (s *countingSlots) Load(slot string, hash envelope.Hash) ([]byte, error) {
	s.loads.Add(1)
	return s.memorySlots.Load(slot, hash)
}

func TestAVersionThatLeavesAtOnceIsNotLoadedAgain(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.add("a", Settings{}), m.add("b", Settings{})
		slots := &countingSlots{memorySlots: a.rec.memory}
		a.rec.slots = slots
		m.join(a, b)
		a.publish("s", save(0))
		b.has("s", save(0))
		same(t, slots.loads.Load(), 0)
	})
}

// watchedBacklog calls a function whenever a collector's backlog is read.
type watchedBacklog struct {
	memoryStore
	onRead func()
}

func (s *watchedBacklog) Resume(string, func(envelope.Vector) bool) (int, error) { return 0, nil }

func (s *watchedBacklog) After(string, int) (Version, int, error) {
	s.onRead()
	return Version{}, 0, nil
}

// collectingStore keeps each peer's slots under its id.
type collectingStore struct{ memoryStore }

func (*collectingStore) DirOf(peer Peer) (string, error) { return peer.ID, nil }

func TestHistoryIsReadUnderNoLockThatAnotherPeerNeeds(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		backlog, collecting := &watchedBacklog{onRead: func() {}}, &collectingStore{}
		backlog.reconciler, collecting.reconciler = NewReconciler(Settings{}, 1, nil), NewReconciler(Settings{}, 2, nil)
		a := m.addWith("a", Options{Store: backlog})
		hub := m.addWith("hub", Options{Store: collecting, Settings: Settings{Mode: Collect}})
		backlog.offer, collecting.offer = a.Offer, hub.Offer
		m.join(a, m.add("b", Settings{}))
		m.join(a, hub)
		a.publish("s", save(0))

		other, reads := a.sessions.all()[0], 0
		same(t, other.conn.peer.ID, "b")
		locks := []*sync.Mutex{&other.outbox.mu, &a.sessions.mu, &a.ledger.mu, &a.subscribers.mu, &a.rec.mu}
		backlog.onRead = func() {
			reads++
			for i, lock := range locks {
				if !lock.TryLock() {
					t.Errorf("lock %d is held while history is read", i)
					continue
				}
				lock.Unlock()
			}
		}
		a.Offer(Step{Slot: "s"})
		same(t, reads, 1)
	})
}
