package engine

import (
	"context"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/history"
	"savescope/engine/internal/eventlog"
	"savescope/engine/internal/retention"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/scan"
	"savescope/engine/internal/verify"
)

// Node is one watched folder. It is safe for concurrent use.
//
// A method that takes a context may wait, for the game or for peers. The context ends that wait, but never a write
// that has begun. Once the node is closed, methods return api.ErrClosed.
type Node struct {
	lifetime *lifetime

	root      *scan.Root
	store     *history.Store
	events    *eventlog.Log
	router    *router
	scanner   *scan.Scanner
	retention *retention.Worker
	reader    *saves.Reader

	configurator *configurator
	reporter     reporter
	operator     operator
	checker      verify.Checker
	queries      *Queries
}

// Close stops the node, once any write in progress has ended.
func (n *Node) Close() error { return n.lifetime.close() }

// Status describes the node, and the slots within a scope: a slot, a directory, or "" for all.
func (n *Node) Status(scope string) (api.Status, error) {
	return call(n.lifetime, func() (api.Status, error) { return n.reporter.status(n.lifetime.ctx, scope), nil })
}

// Events returns recent events, oldest first. A slow reader misses some; it never delays the node.
// Once the node has stopped and there are no more, it returns api.ErrClosed.
func (n *Node) Events(ctx context.Context, q api.EventQuery) (api.Batch, error) {
	return n.events.Read(ctx, q)
}

// LastEvent returns the ID of the node's latest event, for Options.LastEvent.
func (n *Node) LastEvent() uint64 { return n.events.Last() }

// History lists the versions of a slot or of a set.
func (n *Node) History(name string) (api.History, error) {
	return call(n.lifetime, func() (api.History, error) { return n.reader.History(name) })
}

// Content returns the bytes of a version or a companion. The caller must not change them.
func (n *Node) Content(s api.Source) ([]byte, error) {
	return call(n.lifetime, func() ([]byte, error) { return n.reader.Content(s) })
}

// Queries returns the part of the node that answers questions about its history.
func (n *Node) Queries() *Queries { return n.queries }

// SetVersion lists the files of a set at one save. The source names the set and one of its versions, or a version of
// one of its files. With no version, it means the last save that was in the slots.
func (n *Node) SetVersion(s api.Source) (api.SetVersion, error) {
	return call(n.lifetime, func() (api.SetVersion, error) { return n.reader.Sets().Version(s) })
}

// Verify checks every stored version against its hash, and every slot's file against the index. It changes nothing.
func (n *Node) Verify(req api.VerifyRequest) (api.Verified, error) {
	return call(n.lifetime, func() (api.Verified, error) { return n.checker.Check(req) })
}

// Damage returns what is wrong with the node's index, or "".
func (n *Node) Damage() (string, error) {
	return call(n.lifetime, func() (string, error) {
		if err := n.store.Damage(); err != nil {
			return err.Error(), nil //nolint:nilerr // it is the answer
		}
		return "", nil
	})
}

// Broken is closed when the node meets damage in its index. It records and syncs nothing more until it has been
// closed and opened again, which rebuilds the index.
func (n *Node) Broken() <-chan struct{} { return n.store.Broken() }

// Config returns the settings in force.
func (n *Node) Config() (config.Config, error) {
	return call(n.lifetime, func() (config.Config, error) { return n.configurator.current().Config, nil })
}

// Configure changes settings and remembers them. Peers are connected afresh if the change concerns them.
// If the new settings cannot be used, the old ones stay.
func (n *Node) Configure(changes []config.Setting) (config.Config, error) {
	return call(n.lifetime, func() (config.Config, error) { return n.configurator.change(changes) })
}

// CatchUp has a node from OpenOffline look at its folder. It waits a little for unfinished files within a scope.
func (n *Node) CatchUp(ctx context.Context, scope string) error {
	_, err := callWaiting(ctx, n.lifetime, n.operator.catchUp, scope)
	return err
}

// Snapshot records slots now and sends them in full to every connected peer.
func (n *Node) Snapshot(ctx context.Context, req api.SnapshotRequest) (api.Outcome, error) {
	return callWaiting(ctx, n.lifetime, n.operator.snapshot, req)
}

// Resync drops the bases of the slots within a scope, compares them with every connected peer afresh,
// and fetches snapshots. It refills slots that are missing.
func (n *Node) Resync(ctx context.Context, scope string) (api.Outcome, error) {
	return callWaiting(ctx, n.lifetime, n.operator.resync, scope)
}

// DropBase is the first half of a resync alone: the slot's next diff is answered with a Nack, which brings a snapshot.
func (n *Node) DropBase(name string) { n.operator.dropBase(name) }

// Restore puts earlier content in a slot, as a new version: it syncs, and can be undone.
func (n *Node) Restore(ctx context.Context, req api.RestoreRequest) (api.Restored, error) {
	return callWaiting(ctx, n.lifetime, n.operator.restore, req)
}

// Resolve ends a conflict, here and on every peer. The side that does not stay remains in history.
func (n *Node) Resolve(ctx context.Context, req api.ResolveRequest) (api.Outcome, error) {
	return callWaiting(ctx, n.lifetime, n.operator.resolve, req)
}

// Write makes the content a new version, by the same path as any other, and returns its number.
func (n *Node) Write(ctx context.Context, req api.WriteRequest) (int, error) {
	return callWaiting(ctx, n.lifetime, n.operator.write, req)
}

// Label names a version on this node, which keeps it from pruning, and returns it.
func (n *Node) Label(ctx context.Context, req api.LabelRequest) (api.Version, error) {
	return callWaiting(ctx, n.lifetime, n.operator.label, req)
}

// Send gives a tester a save, now or when it returns. There it is a new version, and what it replaces becomes .bak.
// If they have played on since the collector last saw that slot, it waits in their history instead.
func (n *Node) Send(ctx context.Context, req api.SendRequest) (api.Sent, error) {
	return callWaiting(ctx, n.lifetime, n.operator.send, req)
}

// AskPeers calls every peer, and waits until each has delivered all that it has for this node or has been silent
// for a time. A node that takes nothing from peers asks no one. It returns only while no set is being replaced.
func (n *Node) AskPeers(ctx context.Context, silence time.Duration) ([]api.Answer, error) {
	return callWaiting(ctx, n.lifetime, n.operator.askPeers, silence)
}

// Flush waits, up to a limit, until every save is recorded and every peer that can be reached has it.
// It waits for uploads unless they are failing. It waits for a peer that is not connected only if that is dialled from
// here, and none is connected. A peer that dials this node is called, and gets a moment to come.
func (n *Node) Flush(ctx context.Context, limit time.Duration) (api.Outcome, error) {
	return callWaiting(ctx, n.lifetime, n.operator.flush, limit)
}
