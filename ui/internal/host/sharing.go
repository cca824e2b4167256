package host

import (
	"errors"
	"sync"
	"time"

	"savescope/engine"
	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/ui/control"
)

const (
	turn     = time.Second
	turnOver = 2 * retry // long enough for a process that is waiting to take the history
)

// Sharing is an Observer for a command that runs long. Where no node is running, it lets go of the
// history every second, and while its own output is blocked, so that a node which is starting does not fail.
type Sharing struct {
	host Host

	mu      sync.Mutex
	node    control.Node // nil between turns
	ended   time.Time
	timer   *time.Timer
	lastErr error // from ending a turn
}

// Sharing returns one that has not looked at the folder.
func (h Host) Sharing() *Sharing { return &Sharing{host: h} }

// Patient returns one that has, as Reach does.
func (h Host) Patient(scope string) (*Sharing, error) {
	node, err := h.Reach(scope)
	if err != nil {
		return nil, err
	}
	return h.Sharing(), node.Close()
}

func share[T any](s *Sharing, call func(control.Node) (T, error)) (result T, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.node == nil {
		time.Sleep(turnOver - time.Since(s.ended))
		if s.node, err = s.host.Peek(); err != nil {
			return result, err
		}
		if _, brief := s.node.(*engine.Node); brief {
			s.timer = time.AfterFunc(turn, s.endTurn)
		}
	}
	return call(s.node)
}

func (s *Sharing) endTurn() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.node != nil {
		s.node, s.lastErr = nil, errors.Join(s.lastErr, s.node.Close())
		s.ended = time.Now()
	}
}

// Close lets go for good.
func (s *Sharing) Close() error {
	s.endTurn()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer != nil {
		s.timer.Stop()
	}
	return s.lastErr
}

// Status implements control.Observer.
func (s *Sharing) Status(scope string) (api.Status, error) {
	return share(s, func(n control.Node) (api.Status, error) { return n.Status(scope) })
}

// Events implements control.Observer.
func (s *Sharing) Events(q api.EventQuery) (api.Batch, error) {
	return share(s, func(n control.Node) (api.Batch, error) { return n.Events(q) })
}

// History implements control.Observer.
func (s *Sharing) History(slot string) (api.History, error) {
	return share(s, func(n control.Node) (api.History, error) { return n.History(slot) })
}

// Content implements control.Observer.
func (s *Sharing) Content(source api.Source) ([]byte, error) {
	return share(s, func(n control.Node) ([]byte, error) { return n.Content(source) })
}

// Config implements control.Observer.
func (s *Sharing) Config() (config.Config, error) { return share(s, control.Node.Config) }

// Verify implements control.Observer.
func (s *Sharing) Verify(req api.VerifyRequest) (api.Verified, error) {
	return share(s, func(n control.Node) (api.Verified, error) { return n.Verify(req) })
}
