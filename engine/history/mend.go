package history

import (
	"errors"
	"slices"

	"savescope/engine/envelope"
)

// Mend stores content afresh if what history has of it is damaged. Its caller need not be the slot's one writer.
func (s *Store) Mend(slot string, c Content) error {
	s.unindexed.Lock()
	defer s.unindexed.Unlock()
	return s.commit(Change{Slot: slot, Contents: []Content{c}}, false)
}

// checkBases comes before a commit, which takes content in memory as proof that it is stored. It reads no file
// unless one looks wrong. It never fails the commit, which can do without a base.
func (s *Store) checkBases(c Change) {
	var hashes []envelope.Hash
	for _, content := range c.Contents {
		hashes = append(hashes, content.Hash, content.Like, content.Patch.Base)
	}
	contents := s.Contents.cache.contents(c.Slot)
	for _, held := range contents {
		if slices.Contains(hashes, held.hash) && !s.Contents.looksStored(c.Slot, held.hash) {
			if s.mendFrom(c.Slot, contents) != nil {
				s.index.health.noteDamage(c.Slot)
			}
			return
		}
	}
}

// ReadBack checks the latest contents that have been stored, while memory still has them to mend what is damaged.
// It finds what a file's size and time do not show. It is for when no one saves, and comes before Trim. It leaves
// out large contents: Trim lets go of those, so the next save reads its base from the stored bytes.
func (s *Store) ReadBack() (err error) {
	isLarge := func(c cached) bool { return len(c.data) > largeSize }
	for _, slot := range s.index.health.takeUnchecked() {
		err = errors.Join(err, s.mendFrom(slot, slices.DeleteFunc(s.Contents.cache.contents(slot), isLarge)))
	}
	return err
}

// mendFrom stores afresh each of these contents that does not come back from the stored bytes.
func (s *Store) mendFrom(slot string, contents []cached) error {
	reader := s.Contents.Reader(slot)
	for _, c := range contents {
		_, err := reader.Load(c.hash)
		if errors.Is(err, ErrDamaged) {
			err = s.Mend(slot, Content{Hash: c.hash, Data: c.data})
		}
		if err != nil && !errors.Is(err, ErrNotFound) { // it may have been pruned
			s.Contents.cache.forget(slot) // so that nothing is built on what could not be checked
			return err
		}
	}
	return nil
}
