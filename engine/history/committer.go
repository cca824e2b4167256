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
	waiting []*edit
}

func (c *committer) add(e *edit) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting = append(c.waiting, e)
}

func (c *committer) popWaiting() (edits []*edit) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edits, c.waiting = c.waiting, nil
	return edits
}

// edit commits what fn does. It may call fn twice, and keep only what the second call did.
func (c *committer) edit(slot string, fn func(*edit) error) (loose []string, err error) {
	e := &edit{slot: slot, fn: fn, done: make(chan error, 1)}
	c.add(e)
	select {
	case err = <-e.done:
	case c.turn <- struct{}{}:
		c.commitTogether(c.popWaiting())
		<-c.turn
		err = <-e.done
	}
	if err != nil {
		return nil, err
	}
	return e.loose, nil
}

func (c *committer) commitTogether(edits []*edit) {
	if len(edits) == 0 {
		return
	}
	applied := 0
	err := c.index.update(func(tx *bbolt.Tx) error {
		for ; applied < len(edits); applied++ {
			if err := edits[applied].apply(tx, c.files, c.counter); err != nil {
				return err
			}
		}
		return nil
	})
	for _, e := range edits {
		switch {
		case err == nil:
			c.counter.add(e.slot, e.more)
		case applied < len(edits) && len(edits) > 1: // one slot's fault must not fail another
			c.commitTogether([]*edit{e})
			continue
		}
		e.done <- err
	}
}
