package history

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"go.etcd.io/bbolt"

	"savescope/engine/envelope"
)

// health is what has been seen of the stored bytes since the store was opened.
type health struct {
	mu        sync.Mutex
	stamps    map[envelope.Hash]stamp // of each file, when it was written or last looked at
	unchecked map[string]bool         // the slots that have had content stored since they were last read back
	damaged   map[string]bool         // the slots in which damage has been met; true until that has been told
}

func newHealth() *health {
	return &health{stamps: map[envelope.Hash]stamp{}, unchecked: map[string]bool{}, damaged: map[string]bool{}}
}

// see notes a file's stamp, and reports whether it had another before.
func (h *health) see(file envelope.Hash, now stamp) (changed bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	before, seen := h.stamps[file]
	h.stamps[file] = now
	return seen && before != now
}

func (h *health) forget(file envelope.Hash) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.stamps, file)
}

func (h *health) noteStored(slot string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.unchecked[slot] = true
}

func (h *health) takeUnchecked() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	slots := slices.Collect(maps.Keys(h.unchecked))
	h.unchecked = map[string]bool{}
	return slots
}

func (h *health) noteDamage(slot string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, known := h.damaged[slot]; !known {
		h.damaged[slot] = true
	}
}

// bytesDamage puts the advice first, as IndexError does.
func bytesDamage(slot string) error {
	return fmt.Errorf(`history of %s was damaged; run "savescope verify DIR --repair" `+
		"(stored bytes were missing or wrong, so old versions may be lost; new saves are recorded)", slot)
}

// BytesDamage names a slot whose stored bytes have been found damaged since the store was opened, or returns nil.
func (s *Store) BytesDamage() error {
	s.health.mu.Lock()
	defer s.health.mu.Unlock()
	if len(s.health.damaged) == 0 {
		return nil
	}
	return bytesDamage(slices.Min(slices.Collect(maps.Keys(s.health.damaged))))
}

// NewBytesDamage returns the same for each slot, once.
func (s *Store) NewBytesDamage() map[string]error {
	s.health.mu.Lock()
	defer s.health.mu.Unlock()
	news := map[string]error{}
	for slot, untold := range s.health.damaged {
		if untold {
			news[slot] = bytesDamage(slot)
			s.health.damaged[slot] = false
		}
	}
	return news
}

// checkBases comes before a commit, which takes content in memory as proof that it is stored. It reads no file
// unless one looks wrong. It never fails the commit, which can do without a base.
func (s *Store) checkBases(c Change) {
	var hashes []envelope.Hash
	for _, content := range c.Contents {
		hashes = append(hashes, content.Hash, content.Like, content.Patch.Base)
	}
	contents := s.cache.contents(c.Slot)
	for _, held := range contents {
		if slices.Contains(hashes, held.hash) && !s.looksStored(c.Slot, held.hash) {
			if s.mendFrom(c.Slot, contents) != nil {
				s.health.noteDamage(c.Slot)
			}
			return
		}
	}
}

// looksStored reports whether each file that a content is built on is there, with its size, and untouched.
func (s *Store) looksStored(slot string, hash envelope.Hash) bool {
	var files []link
	err := s.view(func(tx *bbolt.Tx) error {
		for range maxChain + 1 {
			var l link
			if err := decoder.Unmarshal(tx.Bucket(contentsBucket).Get(key(slot, hash[:])), &l); err != nil {
				return err
			}
			if !l.File.IsZero() {
				files = append(files, l)
			}
			if hash = l.Base; hash.IsZero() {
				return nil
			}
		}
		return ErrDamaged
	})
	sound := err == nil
	for _, l := range files {
		info, err := os.Stat(s.blobPath(l.File))
		if err != nil || s.health.see(l.File, stampOf(info)) || info.Size() != l.FileSize {
			sound = false
		}
	}
	return sound
}

// ReadBack checks the latest contents that have been stored, while memory still has them to mend what is damaged.
// It finds what a file's size and time do not show. It is for when no one saves, and comes before Trim. It leaves
// out large contents: Trim lets go of those, so the next save reads its base from the stored bytes.
func (s *Store) ReadBack() (err error) {
	isLarge := func(c cached) bool { return len(c.data) > largeSize }
	for _, slot := range s.health.takeUnchecked() {
		err = errors.Join(err, s.mendFrom(slot, slices.DeleteFunc(s.cache.contents(slot), isLarge)))
	}
	return err
}

// mendFrom stores afresh each of these contents that does not come back from the stored bytes.
func (s *Store) mendFrom(slot string, contents []cached) error {
	reader := s.Reader(slot)
	for _, c := range contents {
		_, err := reader.Load(c.hash)
		if errors.Is(err, ErrDamaged) {
			err = s.Mend(slot, Content{Hash: c.hash, Data: c.data})
		}
		if err != nil && !errors.Is(err, ErrNotFound) { // it may have been pruned
			s.cache.forget(slot) // so that nothing is built on what could not be checked
			return err
		}
	}
	return nil
}
