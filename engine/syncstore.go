package engine

import (
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/internal/peers"
	"savescope/engine/internal/saves"
	"savescope/engine/replica"
)

// syncStore is the node's parts as the Manager sees them. What a peer says goes to Apply, and the rest only reads.
type syncStore struct {
	replica.Namer
	replica.Damaged
	replica.Withholder
	replica.Collector
	replica.Refresher
	backlog
	saves.SetIndex

	reconciler *replica.Reconciler
	apply      saves.ApplyFunc
}

// The Manager finds these by type assertion, so nothing else would notice that one is missing.
var _ interface {
	replica.Backlog
	replica.Obstructed
	replica.SetStore
} = syncStore{}

func newSyncStore(r *router, index *saves.Index, store *history.Store, testers peers.Testers) syncStore {
	return syncStore{
		Namer: index, Damaged: index, Withholder: r.withholder, Collector: testers, Refresher: r.scanner,
		backlog: backlog{store}, SetIndex: index.Sets(), reconciler: r.saves.Reconciler(), apply: r.apply,
	}
}

func (s syncStore) Reconciler() *replica.Reconciler { return s.reconciler }

func (s syncStore) Apply(in replica.Input) (replica.Step, error) {
	result := s.apply(in.Slot, saves.Remote{Input: in})
	return result.Step, result.Err
}

func (s syncStore) ApplySet(in replica.SetInput) (replica.SetAnswer, error) {
	result := s.apply(in.Slot, saves.RemoteSet{Input: in})
	return result.SetAnswer, result.Err
}

func (s syncStore) Obstacle(slot string, v replica.Version) error {
	return s.apply(slot, saves.Probe{Version: v}).Err
}

// backlog reads the past versions that a collector is sent. It implements replica.Backlog.
type backlog struct{ store *history.Store }

func (b backlog) Resume(slot string, peerHas func(envelope.Vector) bool) (int, error) {
	return b.store.Resume(slot, peerHas)
}

func (b backlog) After(slot string, number int) (replica.Version, int, error) {
	e, err := b.store.After(slot, number)
	return e.Version, e.Number, err
}

func (b backlog) SaveOf(slot string, number int) (order int64, together bool, err error) {
	e, err := b.store.Entry(slot, number)
	if e.Save > 0 {
		return e.Save, true, err
	}
	return e.Time, false, err
}
