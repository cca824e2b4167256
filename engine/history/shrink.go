package history

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"
	"go.etcd.io/bbolt"

	"savescope/engine/durable"
)

// shrinkIfOversized shrinks an index whose file is too long for the budget, and would be shorter as a copy. A rebuilt
// index is left alone until it is repaired, since its ID tells its own files from those that it inherited.
func shrinkIfOversized(s *Store, budget int64) (*Store, error) {
	if s.Space.Oversized(budget) == 0 || s.index.identity.Unrepaired != nil {
		return s, nil
	}
	now, err := s.Space.layout()
	if err != nil {
		return nil, errors.Join(err, s.index.close())
	}
	if now.neededLength() >= now.length {
		return s, nil
	}
	return shrink(s)
}

// shrink closes a Store that nothing uses yet, replaces its index by a copy without the free pages, and opens that.
// If that cannot be done, it opens the old index again, and NotShrunk says why.
func shrink(s *Store) (*Store, error) {
	dir := s.index.dir
	path := filepath.Join(dir, indexFile)
	failure := errors.Join(s.index.writeCopy(), s.index.close())
	if failure == nil {
		failure = robustio.Rename(path+durable.TempSuffix, path)
	}
	if failure == nil {
		failure = durable.SyncDir(dir)
	}
	failure = errors.Join(failure, durable.Tidy(path))
	s, err := openStore(dir)
	if err != nil {
		return nil, errors.Join(err, failure)
	}
	if failure != nil {
		s.notShrunk = fmt.Errorf("make %s shorter: %w", path, failure)
	}
	return s, nil
}

// writeCopy writes all that the index holds to a new one, under a temporary name. The copy counts its transactions
// from the start, so it gets an ID of its own: under the same one it would be taken for an older copy.
func (x *index) writeCopy() error {
	path := filepath.Join(x.dir, indexFile)
	if err := durable.Tidy(path); err != nil {
		return err
	}
	to := newIndex(x.dir)
	if err := to.openBolt(path+durable.TempSuffix, bbolt.Options{NoSync: true}); err != nil {
		return err
	}
	id := x.identity
	id.ID, id.Replaces = newID(), x.identity.ID
	// The view turns a panic on a damaged page into an error.
	err := x.view(func(*bbolt.Tx) error { return bbolt.Compact(to.db, x.db, batchSize) })
	if err == nil {
		err = to.db.Update(func(tx *bbolt.Tx) error { return put(tx, metaBucket, identityKey, id) })
	}
	return errors.Join(err, to.db.Sync(), to.db.Close())
}

// NotShrunk returns why Options.Shrink left the index as long as it was, if that was a failure.
func (s *Store) NotShrunk() error { return s.notShrunk }
