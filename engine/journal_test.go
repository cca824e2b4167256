package engine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/internal/testkit"
)

func TestEventsOutliveTheNode(t *testing.T) {
	play(t, func(t *testing.T, w *world) {
		a, _ := w.pair()
		a.write(save, one)
		before := a.log()
		a.stop()
		a.start()
		says(t, a.log(), before, "in Ack")
	})
}

func TestHalfALineInTheLogCostsNoOtherEvent(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "events.jsonl"), []byte(`{"id":1,"message":"before"}`+"\n"+`{"id":2,"mess`), 0o600))
	j := must(openJournal(dir))(t)
	j.add(api.Event{Message: "after"})
	testkit.Must(t, j.close())

	j = must(openJournal(dir))(t)
	testkit.Must(t, j.close())
	var got []string
	for _, e := range must(j.read(api.EventQuery{}))(t).Events {
		got = append(got, e.Message)
	}
	equal(t, "the events", strings.Join(got, " "), "before after")
}

func TestLogIsBounded(t *testing.T) {
	dir := t.TempDir()
	const runs = 4
	for range runs {
		j := must(openJournal(dir))(t)
		for range eventsKept {
			j.add(api.Event{Message: strings.Repeat("x", logSize/eventsKept)})
		}
		testkit.Must(t, j.close())
	}
	var size int64
	for _, e := range must(os.ReadDir(dir))(t) {
		size += must(e.Info())(t).Size()
	}
	if size > 7*logSize/2 {
		t.Fatalf("the logs take %d bytes", size)
	}
	j := must(openJournal(dir))(t)
	testkit.Must(t, j.close())
	equal(t, "the last id", must(j.read(api.EventQuery{}))(t).Last, runs*eventsKept)
}

func TestIdleNodeWakesNoReader(t *testing.T) {
	play(t, func(t *testing.T, w *world) {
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
	play(t, func(t *testing.T, w *world) {
		a := w.alone()
		node, last := a.Node, must(a.Events(api.EventQuery{}))(t)
		ended := make(chan error)
		go func() {
			_, err := node.Events(api.EventQuery{After: last.Last, Revision: last.Revision, Wait: time.Hour})
			ended <- err
		}()
		pass(0)
		a.stop()
		equal(t, "the error", <-ended, api.ErrClosed)
	})
}

func TestPeerIsRememberedWhileAway(t *testing.T) {
	play(t, func(t *testing.T, w *world) {
		a, b := w.machine("a").start(peers("b-is-its-id")), w.machine("b-is-its-id").start(peers("a"))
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
