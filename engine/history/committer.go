package history

import (
	"sync"

	"go.etcd.io/bbolt"
)

// committer writes edits to the index. The edits that arrive while one transaction is being synced share the next one.
// It does not use bbolt's Batch, which would make a single edit wait for others.
type committer struct {
	index   *index
	files   *blobDir
	counter *Counter

	turn chan struct{} // It holds a value during a commit.

	mu      sync.Mutex
	waiting []batch
}

// batch is edits that are committed all or none.
type batch struct {
	edits []*edit
	done  chan error
}

func (c *committer) add(b batch) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting = append(c.waiting, b)
}

func (c *committer) popWaiting() (batches []batch) {
	c.mu.Lock()
	defer c.mu.Unlock()
	batches, c.waiting = c.waiting, nil
	return batches
}

// edit commits what fn does. It may call fn twice, and keep only what the second call did.
func (c *committer) edit(slot string, fn func(*edit) error) (loose []string, err error) {
	e := &edit{slot: slot, fn: fn}
	if err := c.commit([]*edit{e}); err != nil {
		return nil, err
	}
	return e.loose, nil
}

func (c *committer) commit(edits []*edit) error {
	b := batch{edits, make(chan error, 1)}
	c.add(b)
	select {
	case err := <-b.done:
		return err
	case c.turn <- struct{}{}:
		c.commitTogether(c.popWaiting())
		<-c.turn
		return <-b.done
	}
}

func (c *committer) commitTogether(batches []batch) {
	if len(batches) == 0 {
		return
	}
	applied := 0
	err := c.index.update(func(tx *bbolt.Tx) error {
		for ; applied < len(batches); applied++ {
			for _, e := range batches[applied].edits {
				if err := e.apply(tx, c.files, c.counter); err != nil {
					return err
				}
			}
		}
		return nil
	})
	for _, b := range batches {
		switch {
		case err == nil:
			for _, e := range b.edits {
				c.counter.add(e.slot, e.more)
			}
		case applied < len(batches) && len(batches) > 1: // one slot's fault must not fail another
			c.commitTogether([]batch{b})
			continue
		}
		b.done <- err
	}
}
