package engine

import (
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
