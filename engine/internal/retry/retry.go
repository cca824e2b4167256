// Package retry works through named jobs, one at a time, and backs off while they fail. It stores nothing.
package retry

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// The wait doubles with each failure in a row, between these. Up to a quarter is added, so that nodes drift apart.
const (
	minWait = time.Second
	maxWait = time.Minute
)

// Queue is safe for concurrent use. A job that keeps failing holds up no other for long.
type Queue struct {
	woken chan struct{}

	mu     sync.Mutex
	queued map[string]bool
	fresh  []string
	failed []string // tried only when no fresh one waits
}

// New returns an empty Queue.
func New() *Queue { return &Queue{woken: make(chan struct{}, 1), queued: map[string]bool{}} }

// Add queues a job, unless it is waiting already. It never blocks.
func (q *Queue) Add(name string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.queued[name] {
		return
	}
	q.queued[name] = true
	q.fresh = append(q.fresh, name)
	select {
	case q.woken <- struct{}{}:
	default:
	}
}

// Run does jobs until ctx is done. One for which do returns false is tried again later.
func (q *Queue) Run(ctx context.Context, do func(name string) bool) {
	for wait := minWait; ctx.Err() == nil; {
		switch name, ok := q.pop(); {
		case !ok:
			pause(ctx, nil, q.woken)
		case do(name):
			wait = minWait
		default:
			q.putBack(name)
			pause(ctx, time.After(minWait), nil)
			pause(ctx, time.After(wait-minWait+rand.N(wait/4)), q.woken) // a new job may fare better
			wait = min(2*wait, maxWait)
		}
	}
}

func pause(ctx context.Context, until <-chan time.Time, woken <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-until:
	case <-woken:
	}
}

func (q *Queue) pop() (name string, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	select {
	case <-q.woken:
	default:
	}
	for _, list := range []*[]string{&q.fresh, &q.failed} {
		if len(*list) > 0 {
			name, *list = (*list)[0], (*list)[1:]
			delete(q.queued, name)
			return name, true
		}
	}
	return "", false
}

func (q *Queue) putBack(name string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.queued[name] { // it was added again while it ran
		q.fresh = slices.DeleteFunc(q.fresh, func(other string) bool { return other == name })
	}
	q.queued[name] = true
	q.failed = append(q.failed, name)
}
