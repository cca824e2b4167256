package scan

import (
	"slices"
	"sync"
	"time"

	"savescope/engine/internal/saves"
)

// workers is how many slots are refreshed at once: enough that a few large files delay no small one.
const workers = 8

// queue is the slots that are waiting to be refreshed. A slot is in it once, however often it is added,
// and is given to one worker at a time.
type queue struct {
	mu     sync.Mutex
	ready  sync.Cond
	lists  [2][]string            // urgent ones, then those that a scan found
	urgent map[string]bool        // every name in the queue
	busy   map[string]bool        // the names that workers have; true if added again since
	timers map[string]*time.Timer // for the names that are to be added later
	closed bool

	drains []drain
}

// drain is a wait for the names that were in the queue at one moment.
type drain struct {
	left map[string]int // how many more turns each needs
	done chan struct{}
}

func newQueue() *queue {
	q := &queue{urgent: map[string]bool{}, busy: map[string]bool{}, timers: map[string]*time.Timer{}}
	q.ready.L = &q.mu
	return q
}

func (q *queue) add(name string, urgent bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.push(name, urgent)
}

// recheck adds a name now or later, or calls that off.
func (q *queue) recheck(r saves.Recheck) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if r.After <= 0 && !r.Cancel {
		q.push(r.Slot, true)
		return
	}
	if timer := q.timers[r.Slot]; timer != nil {
		timer.Stop()
		delete(q.timers, r.Slot)
	}
	if !r.Cancel {
		q.timers[r.Slot] = time.AfterFunc(r.After, func() { q.add(r.Slot, true) })
	}
}

func (q *queue) push(name string, urgent bool) {
	if _, busy := q.busy[name]; busy {
		q.busy[name] = true
		return
	}
	if was, queued := q.urgent[name]; q.closed || queued && (was || !urgent) {
		return
	}
	list := &q.lists[1]
	q.urgent[name] = urgent
	if urgent {
		list = &q.lists[0]
	}
	*list = append(*list, name)
	q.ready.Signal()
}

// next waits for a name. The caller calls done when it has dealt with it.
func (q *queue) next() (name string, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for !q.closed {
		list := &q.lists[0]
		if len(*list) == 0 {
			list = &q.lists[1]
		}
		if len(*list) == 0 {
			q.ready.Wait()
			continue
		}
		name, *list = (*list)[0], (*list)[1:]
		if _, queued := q.urgent[name]; queued { // else it was promoted, and has had its turn
			delete(q.urgent, name)
			q.busy[name] = false
			return name, true
		}
	}
	return "", false
}

func (q *queue) done(name string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	again := q.busy[name]
	delete(q.busy, name)
	if again {
		q.push(name, true)
	}
	q.drains = slices.DeleteFunc(q.drains, func(d drain) bool {
		d.left[name]--
		if d.left[name] <= 0 {
			delete(d.left, name)
		}
		if len(d.left) == 0 {
			close(d.done)
		}
		return len(d.left) == 0
	})
}

// drained returns a channel that is closed once every name that is in the queue now has had its turn.
func (q *queue) drained() <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	d := drain{map[string]int{}, make(chan struct{})}
	for name := range q.urgent {
		d.left[name] = 1
	}
	for name, again := range q.busy {
		d.left[name] = 1
		if again {
			d.left[name] = 2
		}
	}
	if len(d.left) == 0 {
		close(d.done)
	} else {
		q.drains = append(q.drains, d)
	}
	return d.done
}

// has reports whether a name waits for its turn, or is having it.
func (q *queue) has(name string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	_, waits := q.urgent[name]
	_, busy := q.busy[name]
	return waits || busy
}

func (q *queue) idle() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.busy) == 0 && len(q.urgent) == 0
}

func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.ready.Broadcast()
}
