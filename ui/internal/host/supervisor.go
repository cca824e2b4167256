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
	"savescope/ui/control"
)

// The pause between two reopenings doubles, so that a failing disk is not filled with indexes that were set aside.
const (
	firstPause = time.Second
	lastPause  = 10 * time.Minute
)

// supervisor is a running node that closes and opens again when its index has to be rebuilt: after it has met damage,
// and for a repair. Callers wait meanwhile, and do not see it stop.
type supervisor struct {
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

func (s *supervisor) start() {
	var ctx context.Context
	ctx, s.cancel = context.WithCancel(context.Background())
	s.changed = make(chan struct{}, 1)
	s.running.Go(func() { s.watch(ctx) })
}

func (s *supervisor) watch(ctx context.Context) {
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
func (s *supervisor) current() (*engine.Node, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.down == nil && !isBroken(s.node) || time.Now().Before(s.notBefore) {
		return s.node, s.down
	}
	if time.Since(s.notBefore) > lastPause {
		s.pause = 0
	}
	_ = s.closeNode() // the node that opens next meets whatever went wrong, and reports it
	s.reopen()
	s.pause = min(max(2*s.pause, firstPause), lastPause)
	s.notBefore = time.Now().Add(s.pause)
	return s.node, s.down
}

// closeNode is called with s.mu locked.
func (s *supervisor) closeNode() error {
	if s.down != nil {
		return nil //nolint:nilerr // it is closed already
	}
	if status, err := s.node.Status(""); err == nil {
		s.place.Folder = status.Folder // it may have been moved
	}
	err := s.node.Close()
	s.lastEvent = s.node.LastEvent()
	return err
}

// reopen is called with s.mu locked.
func (s *supervisor) reopen() {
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

// repair stops the node for as long as the repair takes.
func (s *supervisor) repair() (history.Report, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return history.Report{}, api.ErrClosed
	}
	closeErr := s.closeNode()
	report, err := engine.Repair(s.place, historyTimeout)
	s.reopen()
	s.pause, s.notBefore = 0, time.Time{}
	return report, errors.Join(closeErr, err, s.down)
}

// Close implements control.Node.
func (s *supervisor) Close() error {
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

// Do implements control.Node.
func (s *supervisor) Do(ctx context.Context, call *control.Call) (err error) {
	if _, report, ok := control.Repair.Match(call); ok {
		*report, err = s.repair()
		return err
	}
	err = s.relay(ctx, call)
	if err == nil || errors.Is(err, api.ErrClosed) || ctx.Err() != nil {
		return err
	}
	if query, batch, ok := control.Events.Match(call); ok {
		*batch = s.eventsWhileDown(ctx, *query, err)
		return nil
	}
	return err
}

// relay makes a call again if the node that refused it has been replaced.
func (s *supervisor) relay(ctx context.Context, call *control.Call) (err error) {
	var last *engine.Node
	for {
		node, down := s.current()
		if down != nil {
			return down
		}
		if node == last {
			return err
		}
		err = control.Local{Engine: node}.Do(ctx, call)
		if !errors.Is(err, api.ErrClosed) {
			return err
		}
		last = node
	}
}

// eventsWhileDown tells of a node that is down by an event, so that its log goes on.
func (s *supervisor) eventsWhileDown(ctx context.Context, q api.EventQuery, down error) api.Batch {
	s.mu.Lock()
	id := s.lastEvent
	s.mu.Unlock()
	if q.After >= id {
		select {
		case <-ctx.Done():
		case <-time.After(min(q.Wait, firstPause)):
		}
		return api.Batch{Last: q.After, Revision: q.Revision}
	}
	event := api.Event{ID: id, Time: time.Now(), Kind: api.KindError, Message: down.Error()}
	return api.Batch{Events: []api.Event{event}, Last: id, Revision: q.Revision + 1}
}

// DropBase is the engine's.
func (s *supervisor) DropBase(slot string) {
	if node, down := s.current(); down == nil {
		node.DropBase(slot)
	}
}
