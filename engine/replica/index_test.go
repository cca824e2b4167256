package replica

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
)

func TestOnConnectingOnlyWhatDiffersIsSent(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.pair(Settings{})
		a.publish("kept", save(0))
		a.sent("Snapshot kept>b")
		m.Cut("a", "b")
		a.publish("new", save(1))
		b.publish("other", save(2))
		a.publish("twin", save(3))
		b.publish("twin", save(3))
		m.join(a, b)
		for n, want := range map[*member]string{a: "new", b: "other"} {
			var payloads []string
			for _, e := range n.drain(Sent) {
				if carriesVersion(e.Envelope) && len(e.Envelope.Payload) > 0 {
					payloads = append(payloads, e.Envelope.Slot)
				}
			}
			same(t, strings.Join(payloads, " "), want)
			same(t, len(n.rec.State("twin").Head.Vector), 2)
		}
		m.Cut("a", "b")
		m.join(a, b)
		a.publish("kept", save(1))
		a.sent("Diff kept>b")
		b.sent("")
	})
}

func TestARestartedPeerWithNothingIsRefilled(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.pair(Settings{})
		b.publish("s", save(0))
		b.publish("s", save(1))
		testkit.Must(t, b.Disable())
		b = m.add("b", Settings{})
		b.has("s", save(1))
		b.publish("s", save(2))
		a.has("s", save(2))
	})
}

func TestTheIndexShowsARollbackBeforeAnythingIsOverwritten(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.pair(Settings{})
		a.publish("s", save(0))
		backup := a.rec.State("s")
		a.publish("s", save(1))
		m.Cut("a", "b")
		a.commit(Step{Slot: "s", Action: Adopt, State: backup})
		a.publish("s", save(2))
		m.join(a, b)
		a.has("s", save(2))
		b.has("s", save(1))
		same(t, len(a.rec.State("s").Rivals), 1)
		testkit.Must(t, b.Resolve("s", Theirs))
		synctest.Wait()
		b.has("s", save(2))
		same(t, len(a.rec.State("s").Rivals), 0)
	})
}

func TestResyncFetchesSnapshotsWithinItsScope(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.pair(Settings{})
		for _, slot := range []string{"dir/1", "dir/2", "dirt"} {
			b.publish(slot, save(0))
		}
		b.drain(Sent)
		release := b.stall("a", envelope.ChannelSnapshot)
		same(t, len(a.Resync("dir")), 1)
		b.sent("Snapshot dir/1>a, Snapshot dir/2>a")
		a.awaits("dir/1", "a snapshot")
		release()
		a.awaits("dir/1", "")
		b.publish("dir/1", save(1))
		b.sent("Diff dir/1>a")
		a.sent("")
	})
}

func TestResyncAwaitsNoSnapshotThatCannotCome(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.add("a", Settings{}), m.add("b", Settings{})
		a.publish("s", save(0))
		release := b.stall("a")
		m.join(a, b)
		a.Resync("") // of a slot that b lacks
		synctest.Wait()
		release()
		b.has("s", save(0))
		a.awaits("s", "")

		b.stall("a", envelope.ChannelSnapshot)
		a.Resync("") // and on a link that ends
		synctest.Wait()
		m.Cut("a", "b")
		m.join(a, b)
		a.awaits("s", "")
	})
}

func TestIndexesOfSeveralPagesMayOverlap(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		a, b := m.add("a", Settings{}), m.add("b", Settings{})
		for i := range 3 * indexPageSize / 1000 {
			a.publish(fmt.Sprintf("%01000d", i), nil)
		}
		var pages atomic.Int32
		a.setFault(func(_ context.Context, _ string, channel envelope.Channel, frame []byte) []byte {
			if channel == envelope.ChannelReliable {
				pages.Add(1)
				time.Sleep(10 * time.Millisecond)
			}
			return frame
		})
		m.join(a, b)
		pass(15 * time.Millisecond)
		a.Resync("")
		pass(time.Second)
		same(t, pages.Load() >= 6, true)
		same(t, len(b.rec.Slots()), len(a.rec.Slots()))
		b.publish("s", save(0))
		a.has("s", save(0))
	})
}
