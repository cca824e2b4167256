package memory

import (
	"runtime"
	"slices"
	"sync"
)

var process = newBudget()

// budget counts what is in use. It has no limit of its own: each claim compares the whole with its node's setting.
type budget struct {
	mu      sync.Mutex
	changed sync.Cond // signalled when memory or the turn is given up

	working int64 // taken by work that is going on
	kept    int64 // the sum of results
	results []result
	garbage int64 // given up since the last collection that we asked for

	// Turns are numbered, and served in order. Nobody has or wants one while these are equal.
	nextTurn, serving uint64
}

// result is memory that has outlived its work, such as a tree on the screen.
type result struct {
	size  int64
	inUse func() bool
}

func newBudget() *budget {
	b := &budget{}
	b.changed.L = &b.mu
	return b
}

func (b *budget) run(limit int64, need Need, work func(*Claim)) {
	c := newClaim(b, limit, need)
	collector.allowFor(c.limit)
	b.attempt(c, work)
	if c.yielded {
		c = newClaim(b, limit, need)
		b.awaitTurn(c)
		b.attempt(c, work)
	}
}

func (b *budget) attempt(c *Claim, work func(*Claim)) {
	defer b.end(c)
	work(c)
}

func (b *budget) awaitTurn(c *Claim) {
	b.mu.Lock()
	defer b.mu.Unlock()
	turn := b.nextTurn
	b.nextTurn++
	for b.serving != turn {
		b.changed.Wait()
	}
	c.hasTurn = true
}

func (b *budget) end(c *Claim) {
	b.drop(c, c.taken)
	c.ended = true
	if c.hasTurn {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.serving++
		b.changed.Broadcast()
	}
}

func (b *budget) reserve(c *Claim, size int64) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	small := c.taken+size <= c.limit/smallWork
	if !small || b.working+b.kept+size > c.limit {
		if err := b.makeRoom(c, size, small); err != nil {
			return err
		}
	}
	b.working += size
	c.taken += size
	return nil
}

// makeRoom returns once there is room, or says why there will be none. It may unlock b.mu meanwhile.
func (b *budget) makeRoom(c *Claim, size int64, small bool) error {
	ceiling := c.largeLimit()
	if small {
		ceiling = c.limit
	}
	for collected := c.overdrawn; ; {
		shortfall := b.working + b.kept + size - ceiling
		othersTook := b.working - c.taken
		switch {
		case small && c.need == Essential: // the share for small work is overdrawn, and a save may not wait for that
			return nil
		case !c.hasTurn && b.serving != b.nextTurn:
			c.yielded = true
			return errYield
		case shortfall+b.garbage <= 0:
			return nil
		case shortfall <= 0:
			b.collect()
		case !c.hasTurn:
			c.hasTurn = true
			b.nextTurn++
		case !collected && b.kept > 0:
			b.collect()
			collected = true
		case shortfall <= othersTook:
			b.changed.Wait()
			collected = c.overdrawn // what the others have kept may be out of use already
		case c.need == Essential:
			c.overdrawn = true
			return nil
		default:
			return c.refusal("it and the other saves that are open need", true)
		}
	}
}

// collect frees the garbage, and finds out which results are no longer in use. Other work goes on meanwhile.
func (b *budget) collect() {
	freed := b.garbage
	b.mu.Unlock()
	runtime.GC()
	b.mu.Lock()
	b.garbage = max(0, b.garbage-freed)
	b.dropUnusedResults()
}

func (b *budget) dropUnusedResults() {
	b.results = slices.DeleteFunc(b.results, func(r result) bool { return !r.inUse() })
	b.kept = 0
	for _, r := range b.results {
		b.kept += r.size
	}
}

func (b *budget) drop(c *Claim, size int64) {
	if size == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	c.taken -= size
	b.working -= size
	b.garbage += size
	b.changed.Broadcast()
}

func (b *budget) keep(c *Claim, r result) {
	b.mu.Lock()
	defer b.mu.Unlock()
	c.taken -= r.size
	b.working -= r.size
	b.results = append(b.results, r)
	b.dropUnusedResults()
	b.changed.Broadcast()
}
