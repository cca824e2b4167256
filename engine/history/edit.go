package history

import (
	"sync"

	"github.com/fxamacker/cbor/v2"
	"go.etcd.io/bbolt"

	"savescope/engine/envelope"
)

// edit is a change to one slot, which keeps its Usage true.
type edit struct {
	s    *Store
	slot string
	fn   func(*edit) error
	done chan error

	tx    *bbolt.Tx
	more  Usage
	freed []envelope.Hash // files that nothing refers to once it is committed
	loose []string        // the paths of those that may then be deleted
}

// group is the edits that have come while a commit was being synced. They share the next one.
// bbolt's own Batch would make a lone edit wait for company.
type group struct {
	turn    chan struct{} // holds a value during a commit
	mu      sync.Mutex
	waiting []*edit
}

func (g *group) add(e *edit) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waiting = append(g.waiting, e)
}

func (g *group) take() (edits []*edit) {
	g.mu.Lock()
	defer g.mu.Unlock()
	edits, g.waiting = g.waiting, nil
	return edits
}

// edit commits what fn does. It may call fn twice, and keep only what the second call did.
func (s *Store) edit(slot string, fn func(*edit) error) (loose []string, err error) {
	e := &edit{s: s, slot: slot, fn: fn, done: make(chan error, 1)}
	s.group.add(e)
	select {
	case err = <-e.done:
	case s.group.turn <- struct{}{}:
		s.commitTogether(s.group.take())
		<-s.group.turn
		err = <-e.done
	}
	if err != nil {
		return nil, err
	}
	return e.loose, nil
}

func (s *Store) commitTogether(edits []*edit) {
	if len(edits) == 0 {
		return
	}
	applied := 0
	err := s.update(func(tx *bbolt.Tx) error {
		for ; applied < len(edits); applied++ {
			if err := edits[applied].apply(tx); err != nil {
				return err
			}
		}
		return nil
	})
	for _, e := range edits {
		switch {
		case err == nil:
			s.count(e.slot, e.more)
		case applied < len(edits) && len(edits) > 1: // one slot's fault must not fail another
			s.commitTogether([]*edit{e})
			continue
		}
		e.done <- err
	}
}

func (e *edit) apply(tx *bbolt.Tx) error {
	e.tx, e.more, e.freed = tx, Usage{}, nil
	err := e.fn(e)
	if err == nil {
		e.loose, err = e.s.free(e.freed)
	}
	if err != nil || e.more == (Usage{}) {
		return err
	}
	var stored Usage
	if decoder.Unmarshal(tx.Bucket(usageBucket).Get([]byte(e.slot)), &stored) != nil {
		stored = e.s.Usage(e.slot) // there is none yet, or it is damaged
	}
	return put(tx, usageBucket, []byte(e.slot), stored.plus(e.more))
}

func (e *edit) putEntry(entry Entry) error {
	if err := e.deleteEntry(entry.Number); err != nil {
		return err
	}
	encoded, err := cbor.Marshal(entry)
	if err != nil {
		return err
	}
	e.more = e.more.plus(Usage{footprint(len(encoded)), 1})
	return e.tx.Bucket(versionsBucket).Put(entryKey(e.slot, entry.Number), encoded)
}

func (e *edit) deleteEntry(number int) error {
	bucket, key := e.tx.Bucket(versionsBucket), entryKey(e.slot, number)
	if old := bucket.Get(key); old != nil {
		e.more = e.more.plus(Usage{-footprint(len(old)), -1})
	}
	return bucket.Delete(key)
}

func (e *edit) putBlob(hash [32]byte, b blob) error {
	if err := e.deleteBlob(hash, b); err != nil {
		return err
	}
	encoded, err := cbor.Marshal(b)
	if err != nil {
		return err
	}
	e.more.Bytes += footprint(len(encoded)) + b.FileSize
	return e.tx.Bucket(contentsBucket).Put(key(e.slot, hash[:]), encoded)
}

// deleteBlob frees the blob's file too, unless its successor has the same one.
func (e *edit) deleteBlob(hash [32]byte, successor blob) error {
	bucket, key := e.tx.Bucket(contentsBucket), key(e.slot, hash[:])
	encoded := bucket.Get(key)
	if encoded == nil {
		return nil
	}
	e.more.Bytes -= footprint(len(encoded))
	var old link
	if decoder.Unmarshal(encoded, &old) == nil && !old.File.IsZero() { // if it is damaged, its file is left for Repair
		if e.more.Bytes -= old.FileSize; old.File != successor.File {
			e.freed = append(e.freed, old.File)
		}
	}
	return bucket.Delete(key)
}
