package engine

import (
	"slices"
	"testing"
	"time"

	"savescope/engine/api"
)

func TestEventsOutliveTheNode(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, _ := w.pair()
		a.write(save, one)
		before := a.log()
		a.stop()
		a.start()
		says(t, a.log(), before, "in Ack")
	})
}

func TestIdleNodeWakesNoReader(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, _ := w.pair()
		a.write(save, one)
		pass(rescanTime)
		last, started := must(a.Events(api.EventQuery{}))(t), time.Now()
		query := api.EventQuery{After: last.Last, Revision: last.Revision, Wait: time.Minute}
		equal(t, "the new events", len(must(a.Events(query))(t).Events), 0)
		equal(t, "the wait", time.Since(started), time.Minute)

		query.Heartbeats = true
		if beats := must(a.Events(query))(t).Events; !slices.ContainsFunc(beats, api.Event.Heartbeat) {
			t.Fatalf("no heartbeat in %v", beats)
		}
	})
}

func TestReaderLearnsThatTheNodeHasStopped(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.alone()
		node, last := a.Node, must(a.Events(api.EventQuery{}))(t)
		ended := make(chan error)
		go func() {
			_, err := node.Events(t.Context(), api.EventQuery{
				After: last.Last, Revision: last.Revision, Wait: time.Hour,
			})
			ended <- err
		}()
		pass(0)
		a.stop()
		equal(t, "the error", <-ended, api.ErrClosed)
	})
}

func TestPeerIsRememberedWhileAway(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.machine("a").start(trusts("b-is-its-id")), w.machine("b-is-its-id").start(trusts("a"))
		equal(t, "its being connected", a.status().Peers[0].Connected, true)
		pass(time.Minute)
		b.stop()
		left := time.Now()
		pass(time.Minute)
		a.stop()
		if p := a.start().status().Peers[0]; p.Connected || p.Name != b.id || !p.LastSeen.Equal(left) {
			t.Fatalf("the peer is %+v, want it last seen at %v", p, left)
		}
	})
}
