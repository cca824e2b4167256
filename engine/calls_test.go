package engine

import (
	"context"
	"errors"
	"testing"
	"time"

	"savescope/engine/api"
)

// These give the calls that may wait the test's context.

func (m *machine) Events(in api.EventQuery) (api.Batch, error) {
	return m.Node.Events(m.t.Context(), in)
}

func (m *machine) Snapshot(in api.SnapshotRequest) (api.Outcome, error) {
	return m.Node.Snapshot(m.t.Context(), in)
}

func (m *machine) Resync(in string) (api.Outcome, error) {
	return m.Node.Resync(m.t.Context(), in)
}

func (m *machine) Restore(in api.RestoreRequest) (api.Restored, error) {
	return m.Node.Restore(m.t.Context(), in)
}

func (m *machine) Resolve(in api.ResolveRequest) (api.Outcome, error) {
	return m.Node.Resolve(m.t.Context(), in)
}

func (m *machine) Write(in api.WriteRequest) (int, error) {
	return m.Node.Write(m.t.Context(), in)
}

func (m *machine) Label(in api.LabelRequest) (api.Version, error) {
	return m.Node.Label(m.t.Context(), in)
}

func (m *machine) Send(in api.SendRequest) (api.Sent, error) {
	return m.Node.Send(m.t.Context(), in)
}

func (m *machine) AskPeers(in time.Duration) ([]api.Answer, error) {
	return m.Node.AskPeers(m.t.Context(), in)
}

func (m *machine) Flush(in time.Duration) (api.Outcome, error) {
	return m.Node.Flush(m.t.Context(), in)
}

func TestACancelledCallStopsWaitingAndWritesNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.alone()
		a.write(save, one, two, cut)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		started := time.Now()
		_, err := a.Node.Restore(ctx, api.RestoreRequest{From: at(save, 1)})
		equal(t, "its being the context's error", errors.Is(err, context.DeadlineExceeded), true)
		equal(t, "the wait", time.Since(started), time.Second)
		a.holds(save, cut)
	})
}

func TestOpenNeedsAWatcher(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.machine("a")
		opts := a.options()
		opts.Watcher = nil
		_, err := Open(a.at, opts)
		fails(t, err, "Watcher", "OpenOffline")
	})
}
