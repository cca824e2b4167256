package history

import (
	"errors"
	"slices"

	"savescope/engine/envelope"
)

// Mend stores a content again if the stored bytes are damaged. Its caller need not be the slot's one writer.
func (s *Store) Mend(slot string, c Content) error {
	s.unindexed.Lock()
	defer s.unindexed.Unlock()
	return s.commit([]Change{{Slot: slot, Contents: []Content{c}}}, false)
}

// checkBases runs before a commit, which assumes that a content in the cache is also stored. It reads a file only if
// its size or time is wrong. It never fails the commit, which can do without a base.
func (s *Store) checkBases(c Change) {
	var hashes []envelope.Hash
	for _, content := range c.Contents {
		hashes = append(hashes, content.Hash, content.Like, content.Patch.Base)
	}
	contents := s.Contents.cache.contents(c.Slot)
	for _, inMemory := range contents {
		if slices.Contains(hashes, inMemory.hash) && !s.Contents.filesUnchanged(c.Slot, inMemory.hash) {
			if s.restoreFrom(c.Slot, contents) != nil {
				s.index.health.noteDamage(c.Slot)
			}
			return
		}
	}
}

// ReadBack checks the latest contents that were stored, while the cache still has them to repair any damage. It finds
// the damage that a file's size and time do not show. Call it while no game is saving, and before Trim. It leaves out
// large contents: Trim drops those, so the next save reads its base from the stored bytes.
func (s *Store) ReadBack() (err error) {
	isLarge := func(c cached) bool { return len(c.data) > largeSize }
	for _, slot := range s.index.health.popUnchecked() {
		err = errors.Join(err, s.restoreFrom(slot, slices.DeleteFunc(s.Contents.cache.contents(slot), isLarge)))
	}
	return err
}

// restoreFrom stores again each of these contents that cannot be read from the stored bytes.
func (s *Store) restoreFrom(slot string, contents []cached) error {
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
