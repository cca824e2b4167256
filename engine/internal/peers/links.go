package peers

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/internal/eventlog"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/settings"
	"savescope/engine/internal/timeline"
	"savescope/engine/replica"
)

const (
	RepeatAfter    = 5 * time.Minute // After this long, the same failure is worth another event.
	FailuresListed = 32
)

// Links follows the Manager's events, and turns them into the node's. It is safe for concurrent use.
type Links struct {
	book     Book
	settings settings.Source
	events   *eventlog.Log
	clock    envelope.Clock

	mu             sync.Mutex
	sent, received api.Traffic
	problems       map[string]string        // By peer: why it is not connected.
	rtts           map[string]time.Duration // By peer: as last shown.
	overQuota      map[string]string        // By tester's directory: the slot that was last refused, until it is taken.
	failures       map[string]time.Time     // When each was last emitted.
}

// NewLinks returns one that has seen no link.
func NewLinks(book Book, source settings.Source, events *eventlog.Log, clock envelope.Clock) *Links {
	return &Links{
		book: book, settings: source, events: events, clock: clock,
		problems: map[string]string{}, rtts: map[string]time.Duration{},
		overQuota: map[string]string{}, failures: map[string]time.Time{},
	}
}

// Note takes one of the Manager's events.
func (l *Links) Note(e replica.Event) {
	event := api.Event{Kind: api.KindPeer, Peer: e.Peer.Name, PeerID: e.Peer.ID}
	switch e.Kind {
	case replica.Changed:
		l.events.Touch()
		return
	case replica.Sent, replica.Received:
		l.count(e)
		event.Kind, event.Slot, event.Message = api.KindEnvelope, e.Envelope.Slot, cmp.Or(e.Outcome, e.Envelope.Note)
		event.Wire = wireOf(e, l.settings())
	case replica.Connected:
		event.Message = "connected"
		l.notePresence(e.Peer, "")
	case replica.Disconnected:
		event.Message = fmt.Sprintf("disconnected: %v", e.Err)
		l.notePresence(e.Peer, e.Err.Error())
	case replica.Failed:
		event.Kind, event.Message = api.KindError, e.Err.Error()
		if !l.noteFailure(&event) {
			return
		}
	}
	l.events.Emit(event)
}

func (l *Links) count(e replica.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch e.Envelope.Type {
	case envelope.Snapshot, envelope.Diff:
		total := &l.sent
		if e.Kind == replica.Received {
			total = &l.received
		}
		total.Bytes += int64(e.Bytes)
		total.FileBytes += e.Envelope.Size
	case envelope.Pong:
		// A screen is woken for a round-trip time only when it has really moved.
		shown, known := l.rtts[e.Peer.ID]
		if e.Elapsed > 0 && (!known || (e.Elapsed-shown).Abs() > max(shown/2, 10*time.Millisecond)) {
			l.rtts[e.Peer.ID] = e.Elapsed
			l.events.Touch()
		}
	}
}

// notePresence remembers a peer's name and when it was last seen, for when it is away.
func (l *Links) notePresence(peer replica.Peer, problem string) {
	l.mu.Lock()
	l.problems[peer.ID] = problem
	delete(l.rtts, peer.ID)
	l.mu.Unlock()
	l.events.Warn("", l.book.update(peer.ID, func(p *history.Peer) {
		p.Name, p.Seen, p.Address = peer.Name, l.clock.Now().UnixMicro(), cmp.Or(peer.Address, p.Address)
	}))
}

// noteFailure notes a failure, and reports whether it is news: diallers and strangers try again for ever.
func (l *Links) noteFailure(e *api.Event) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e.PeerID != "" {
		e.Peer, l.problems[e.PeerID] = l.book.Known(e.PeerID).Name, e.Message
	}
	maps.DeleteFunc(l.failures, func(_ string, at time.Time) bool { return time.Since(at) > RepeatAfter })
	key := e.PeerID + e.Message
	if _, told := l.failures[key]; told || e.PeerID == "" && len(l.failures) >= FailuresListed {
		return false
	}
	l.failures[key] = time.Now()
	return true
}

// Handle notes the quota checks in a Result.
func (l *Links) Handle(r saves.Result) {
	for _, check := range r.Quotas {
		l.mu.Lock()
		if check.Refused {
			l.overQuota[check.Tester] = check.Slot
		} else if l.overQuota[check.Tester] == check.Slot {
			delete(l.overQuota, check.Tester)
		}
		l.mu.Unlock()
	}
}

// Traffic totals the snapshots and diffs of this run.
func (l *Links) Traffic() (sent, received api.Traffic) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.sent, l.received
}

// Statuses describes the trusted peers, given the live links.
func (l *Links) Statuses(trusted []envelope.Peer, connections []replica.Connection) (list []api.PeerStatus) {
	for _, p := range trusted {
		list = append(list, l.status(p, connections))
	}
	return list
}

func (l *Links) status(p envelope.Peer, connections []replica.Connection) api.PeerStatus {
	l.mu.Lock()
	defer l.mu.Unlock()
	known := l.book.Known(p.ID)
	status := api.PeerStatus{ID: p.ID, Name: known.Name, Address: p.Address}
	if l.settings().Collects() {
		status.Folder, status.OverQuota = known.Dir, l.overQuota[known.Dir]
	}
	if i := slices.IndexFunc(connections, func(c replica.Connection) bool { return c.ID == p.ID }); i >= 0 {
		c := connections[i]
		status.Name, status.Connected, status.Mode, status.RTTMS = c.Name, true, string(c.Mode), timeline.Millis(c.RTT)
		status.Sending, status.Receiving, status.Coming = c.Out, c.In, c.Coming.Slots
		return status
	}
	status.Problem = l.problems[p.ID]
	if known.Seen != 0 {
		status.LastSeen = time.UnixMicro(known.Seen)
	}
	return status
}
