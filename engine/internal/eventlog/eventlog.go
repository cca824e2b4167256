// Package eventlog keeps a node's recent events for any number of readers, and on disk for the next run.
// It also wakes whoever waits for the node's status to change. A slow reader never delays the node.
package eventlog

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
)

const (
	eventsKept     = 2000
	heartbeatsKept = 200
)

// Options are what a Log is made of.
type Options struct {
	Clock envelope.Clock
	// Spelling returns the name that people know a slot by.
	Spelling func(slot string) string
	// After is the ID of an earlier node's last event. Events are numbered on from it, so readers miss none.
	After uint64
}

// Log is safe for concurrent use. It calls nothing under its lock.
type Log struct {
	opts    Options
	stop    chan struct{}
	stopped chan struct{}

	mu         sync.Mutex
	events     []api.Event
	heartbeats []api.Event // They are kept apart, so that they push nothing else out, and are never written.
	last       uint64
	revision   uint64
	revised    chan struct{} // Closed at the next revision.
	beat       chan struct{} // Closed at the next heartbeat.
	closed     bool
	writeErr   error
}

// Open reads the events in a state directory, and starts the goroutine that adds to them.
func Open(dir string, opts Options) (*Log, error) {
	file := newFile(dir)
	events, err := file.read()
	if err != nil {
		return nil, err
	}
	l := &Log{opts: opts, stop: make(chan struct{}), stopped: make(chan struct{}), events: events, revision: 1}
	if len(events) > 0 {
		l.last = events[len(events)-1].ID
	}
	written := l.last
	l.last = max(l.last, opts.After)
	go l.write(file, written)
	return l, nil
}

// Emit gives an event its time and its ID, and adds it.
func (l *Log) Emit(e api.Event) {
	e.Time = l.opts.Clock.Now()
	if e.Kind != api.KindSkipped && e.Slot != "" {
		e.Slot = l.opts.Spelling(e.Slot)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last++
	e.ID = l.last
	if e.Heartbeat() {
		l.heartbeats = append(l.heartbeats[max(0, len(l.heartbeats)+1-heartbeatsKept):], e)
		signal(&l.beat)
		return
	}
	l.events = append(l.events[max(0, len(l.events)+1-eventsKept):], e)
	l.revision++
	signal(&l.revised)
}

// Warn emits an error that has no caller to return to. It takes nil.
func (l *Log) Warn(slot string, err error) {
	if err != nil {
		l.Emit(api.Event{Kind: api.KindError, Slot: slot, Message: err.Error()})
	}
}

// Touch says that the node's status may have changed.
func (l *Log) Touch() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.revision++
	signal(&l.revised)
}

// Changed returns a channel that is closed at the next event or Touch.
func (l *Log) Changed() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return listen(&l.revised)
}

// Await waits until done, which it asks after every change, or until the limit or the end of ctx.
func (l *Log) Await(ctx context.Context, limit time.Duration, done func() bool) {
	timeout := time.NewTimer(limit)
	defer timeout.Stop()
	for {
		changed := l.Changed()
		if done() {
			return
		}
		select {
		case <-changed:
		case <-timeout.C:
			return
		case <-ctx.Done():
			return
		}
	}
}

// Last returns the ID of the latest event.
func (l *Log) Last() uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.last
}

func listen(c *chan struct{}) <-chan struct{} {
	if *c == nil {
		*c = make(chan struct{})
	}
	return *c
}

func signal(c *chan struct{}) {
	if *c != nil {
		close(*c)
		*c = nil
	}
}

// Read returns recent events, oldest first. Once the Log is closed and there are no more, it returns api.ErrClosed.
func (l *Log) Read(ctx context.Context, q api.EventQuery) (api.Batch, error) {
	timeout := time.NewTimer(q.Wait)
	defer timeout.Stop()
	for {
		l.mu.Lock()
		batch := api.Batch{Events: since(l.events, q.After), Last: l.last, Revision: l.revision}
		closed, revised := l.closed, listen(&l.revised)
		var beat <-chan struct{}
		if q.Heartbeats {
			beat = listen(&l.beat)
			batch.Events = append(batch.Events, since(l.heartbeats, q.After)...)
			slices.SortFunc(batch.Events, func(a, b api.Event) int { return cmp.Compare(a.ID, b.ID) })
		}
		l.mu.Unlock()
		switch {
		case len(batch.Events) == 0 && closed:
			return batch, api.ErrClosed
		case len(batch.Events) > 0, batch.Revision != q.Revision:
			return batch, nil
		}
		select {
		case <-revised:
		case <-beat:
		case <-timeout.C:
			return batch, nil
		case <-ctx.Done():
			return batch, context.Cause(ctx)
		}
	}
}

func since(events []api.Event, after uint64) []api.Event {
	i, _ := slices.BinarySearchFunc(events, after+1, func(e api.Event, id uint64) int { return cmp.Compare(e.ID, id) })
	return slices.Clone(events[i:])
}

// write writes events in batches, off the sync path.
func (l *Log) write(file *file, after uint64) {
	defer close(l.stopped)
	for stopping := false; ; {
		l.mu.Lock()
		events, revised := since(l.events, after), listen(&l.revised)
		l.mu.Unlock()
		if len(events) > 0 {
			after = events[len(events)-1].ID
			err := file.append(events)
			l.mu.Lock()
			l.writeErr = err
			l.mu.Unlock()
		}
		if stopping {
			return
		}
		select {
		case <-revised:
			select {
			case <-time.After(writeDelay):
			case <-l.stop:
			}
		case <-l.stop:
			stopping = true
		}
	}
}

// Problem returns the error from the latest write to the log.
func (l *Log) Problem() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.writeErr
}

// Close writes the last events.
func (l *Log) Close() error {
	l.mu.Lock()
	if !l.closed {
		l.closed = true
		close(l.stop)
		signal(&l.revised)
	}
	l.mu.Unlock()
	<-l.stopped
	return l.Problem()
}
