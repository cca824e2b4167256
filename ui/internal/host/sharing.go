package host

import (
	"context"
	"errors"
	"sync"
	"time"

	"savescope/ui/control"
)

const (
	turn    = time.Second
	turnGap = 2 * retry // long enough for a process that is waiting to open the history
)

// Sharing is a control.Node for a command that runs long. Where no node is running, it closes the
// history every second, and while its own output is blocked, so that a node which is starting does not fail.
type Sharing struct {
	host Host

	mu      sync.Mutex
	node    control.Node // nil between turns
	ended   time.Time
	timer   *time.Timer
	lastErr error // from ending a turn
}

// Sharing returns a node for a long command, and does not scan the folder.
func (h Host) Sharing() *Sharing { return &Sharing{host: h} }

// ReachSharing is Sharing after a scan of the folder, such as Reach makes.
func (h Host) ReachSharing(ctx context.Context, scope string) (*Sharing, error) {
	paceCollections()
	node, err := h.Reach(ctx, scope)
	if err != nil {
		return nil, err
	}
	return h.Sharing(), node.Close()
}

// Do implements control.Node.
func (s *Sharing) Do(ctx context.Context, call *control.Call) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.node == nil {
		time.Sleep(turnGap - time.Since(s.ended))
		if s.node, err = s.host.Peek(ctx); err != nil {
			return err
		}
		if _, offline := s.node.(control.Local); offline {
			s.timer = time.AfterFunc(turn, s.endTurn)
		}
	}
	return s.node.Do(ctx, call)
}

func (s *Sharing) endTurn() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.node != nil {
		s.lastErr = errors.Join(s.lastErr, s.node.Close())
		s.node = nil
		s.ended = time.Now()
	}
}

// Close implements control.Node.
func (s *Sharing) Close() error {
	s.endTurn()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer != nil {
		s.timer.Stop()
	}
	return s.lastErr
}
