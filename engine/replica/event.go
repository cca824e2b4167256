package replica

import (
	"slices"
	"sync"
	"time"

	"savescope/engine/envelope"
)

// Peer is a connected node, as its Hello describes it.
type Peer struct {
	ID   string
	Name string
	Mode Mode

	Address string // from which it dialled, if it did and the link can tell
}

// EventKind says what an Event reports.
type EventKind uint8

// The kinds of event.
const (
	Received     EventKind = iota // an envelope came, and was acted on
	Sent                          // an envelope is leaving
	Connected                     // Hello was exchanged
	Disconnected                  // the link ended; Err says why
	Failed                        // a connection or a send failed; Peer.ID is empty for a stranger
	Changed                       // Progress may have a new answer
)

// Event is something that happened on a link.
type Event struct {
	Kind     EventKind
	Peer     Peer
	Envelope envelope.Envelope
	Bytes    int           // the envelope's size on the link
	Outcome  string        // what became of a received version, or why a sent one goes as it does
	Applied  bool          // it is now the slot's content
	Data     []byte        // that content, which the subscriber must not change
	Elapsed  time.Duration // how long a version took to keep, or an answer to come
	Err      error
}

// Subscribe calls fn with every event until cancel is called. fn runs on the links' goroutines,
// several at once, and delays its link for as long as it takes.
func (m *Manager) Subscribe(fn func(Event)) (cancel func()) {
	m.subscribers.add(&fn)
	return func() { m.subscribers.remove(&fn) }
}

// subscribers is a list that is replaced and never changed, so that it can be used without its lock.
type subscribers struct {
	mu   sync.Mutex
	list []*func(Event)
}

func (s *subscribers) add(fn *func(Event)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list = append(slices.Clip(s.list), fn)
}

func (s *subscribers) remove(fn *func(Event)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list = slices.DeleteFunc(slices.Clone(s.list), func(other *func(Event)) bool { return other == fn })
}

func (s *subscribers) emit(event Event) {
	s.mu.Lock()
	list := s.list
	s.mu.Unlock()
	for _, fn := range list {
		(*fn)(event)
	}
}
