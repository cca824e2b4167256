package host

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"savescope/engine"
	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/history"
)

// The pause between two reopenings doubles, so that a failing disk is not filled with indexes that were set aside.
const (
	firstPause = time.Second
	lastPause  = 10 * time.Minute
)

// steady is a running node that closes and opens again when its index has to be rebuilt: after it has met damage,
// and for a repair. Callers wait meanwhile, and do not see it stop.
type steady struct {
	open    func(place config.Place, lastEvent uint64) (*engine.Node, error)
	cancel  context.CancelFunc
	running sync.WaitGroup
	changed chan struct{} // signalled when the node has been replaced, or that has failed

	mu        sync.Mutex
	place     config.Place
	node      *engine.Node // it is closed while down is set
	down      error        // why the last try to open one failed
	lastEvent uint64
	closed    bool
	pause     time.Duration
	notBefore time.Time // the end of the pause
}

func (s *steady) start() {
	var ctx context.Context
	ctx, s.cancel = context.WithCancel(context.Background())
	s.changed = make(chan struct{}, 1)
	s.running.Go(func() { s.watch(ctx) })
}

func (s *steady) watch(ctx context.Context) {
	for ctx.Err() == nil {
		node, down := s.current()
		broken, retry := node.Broken(), (<-chan time.Time)(nil)
		if down != nil || isBroken(node) {
			broken, retry = nil, time.After(firstPause)
		}
		select {
		case <-ctx.Done():
		case <-s.changed:
		case <-broken:
		case <-retry:
		}
	}
}

func isBroken(node *engine.Node) bool {
	select {
	case <-node.Broken():
		return true
	default:
		return false
	}
}

// current first replaces a node that is broken or down, unless that has just been tried.
func (s *steady) current() (*engine.Node, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.down == nil && !isBroken(s.node) || time.Now().Before(s.notBefore) {
		return s.node, s.down
	}
	if time.Since(s.notBefore) > lastPause {
		s.pause = 0
	}
	_ = s.shut() // the node that opens next meets whatever went wrong, and reports it
	s.reopen()
	s.pause = min(max(2*s.pause, firstPause), lastPause)
	s.notBefore = time.Now().Add(s.pause)
	return s.node, s.down
}

// shut needs s.mu held.
func (s *steady) shut() error {
	if s.down != nil {
		return nil //nolint:nilerr // it is shut already
	}
	if status, err := s.node.Status(""); err == nil {
		s.place.Folder = status.Folder // it may have been moved
	}
	err := s.node.Close()
	s.lastEvent = s.node.LastEvent()
	return err
}

// reopen needs s.mu held.
func (s *steady) reopen() {
	if node, err := s.open(s.place, s.lastEvent); err != nil {
		s.down = fmt.Errorf("the node records nothing for now, and will try again: %w", err)
		s.lastEvent++ // which Events gives to this failure
	} else {
		s.node, s.down = node, nil
	}
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// Repair implements control.Keeper.
func (s *steady) Repair() (history.Report, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return history.Report{}, api.ErrClosed
	}
	closeErr := s.shut()
	report, err := engine.Repair(s.place, patience)
	s.reopen()
	s.pause, s.notBefore = 0, time.Time{}
	return report, errors.Join(closeErr, err, s.down)
}

// Close implements control.Node.
func (s *steady) Close() error {
	s.cancel()
	s.running.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	down := s.down
	s.closed, s.down = true, nil // calls now get the closed node's answer
	if down != nil {
		return down
	}
	return s.node.Close()
}

// relay makes a call again if the node that refused it has been replaced.
func relay[In, Out any](s *steady, method func(*engine.Node, In) (Out, error), in In) (out Out, err error) {
	var last *engine.Node
	for {
		node, down := s.current()
		if down != nil {
			return out, down
		} else if node == last {
			return out, err
		}
		out, err = method(node, in)
		if !errors.Is(err, api.ErrClosed) {
			return out, err
		}
		last = node
	}
}

// Events tells of a node that is down by an event, so that its log goes on.
func (s *steady) Events(q api.EventQuery) (api.Batch, error) {
	batch, err := relay(s, (*engine.Node).Events, q)
	if err == nil || errors.Is(err, api.ErrClosed) {
		return batch, err
	}
	s.mu.Lock()
	id := s.lastEvent
	s.mu.Unlock()
	if q.After >= id {
		time.Sleep(min(q.Wait, firstPause))
		return api.Batch{Last: q.After, Revision: q.Revision}, nil
	}
	event := api.Event{ID: id, Time: time.Now(), Kind: api.KindError, Message: err.Error()}
	return api.Batch{Events: []api.Event{event}, Last: id, Revision: q.Revision + 1}, nil
}

// DropBase is the engine's.
func (s *steady) DropBase(slot string) {
	if node, down := s.current(); down == nil {
		node.DropBase(slot)
	}
}

// The methods below implement control.Keeper.

func (s *steady) Status(scope string) (api.Status, error) {
	return relay(s, (*engine.Node).Status, scope)
}

func (s *steady) History(slot string) (api.History, error) {
	return relay(s, (*engine.Node).History, slot)
}

func (s *steady) Content(source api.Source) ([]byte, error) {
	return relay(s, (*engine.Node).Content, source)
}

func (s *steady) Config() (config.Config, error) {
	return relay(s, func(n *engine.Node, _ struct{}) (config.Config, error) { return n.Config() }, struct{}{})
}

func (s *steady) Damage() (string, error) {
	return relay(s, func(n *engine.Node, _ struct{}) (string, error) { return n.Damage() }, struct{}{})
}

func (s *steady) Verify(req api.VerifyRequest) (api.Verified, error) {
	return relay(s, (*engine.Node).Verify, req)
}

func (s *steady) Snapshot(req api.SnapshotRequest) (api.Outcome, error) {
	return relay(s, (*engine.Node).Snapshot, req)
}

func (s *steady) Resync(scope string) (api.Outcome, error) {
	return relay(s, (*engine.Node).Resync, scope)
}

func (s *steady) Restore(req api.RestoreRequest) (api.Restored, error) {
	return relay(s, (*engine.Node).Restore, req)
}

func (s *steady) Resolve(req api.ResolveRequest) (api.Outcome, error) {
	return relay(s, (*engine.Node).Resolve, req)
}

func (s *steady) Write(req api.WriteRequest) (int, error) {
	return relay(s, (*engine.Node).Write, req)
}

func (s *steady) Label(req api.LabelRequest) (api.Version, error) {
	return relay(s, (*engine.Node).Label, req)
}

func (s *steady) AskPeers(silence time.Duration) ([]api.Answer, error) {
	return relay(s, (*engine.Node).AskPeers, silence)
}

func (s *steady) Flush(limit time.Duration) (api.Outcome, error) {
	return relay(s, (*engine.Node).Flush, limit)
}

func (s *steady) Send(req api.SendRequest) (api.Sent, error) {
	return relay(s, (*engine.Node).Send, req)
}

func (s *steady) Configure(changes []config.Setting) (config.Config, error) {
	return relay(s, (*engine.Node).Configure, changes)
}
