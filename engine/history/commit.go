package history

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"savescope/engine/envelope"
)

// Change is one atomic update of a slot.
type Change struct {
	Slot     string
	Record   Record
	Entries  []Entry
	Contents []Content
}

// hint describes the version that has this content. That of an intent will be the next one.
func (c Change) hint(hash envelope.Hash) hint {
	for _, e := range c.Entries {
		if e.Version.Hash == hash {
			return hintOf(e)
		}
	}
	if intent := c.Record.Intent; intent != nil && intent.Version.Hash == hash {
		return hintOf(Entry{Number: c.Record.Last + 1, Time: time.Now().UnixMicro(), Version: intent.Version})
	}
	return hint{}
}

// Commit makes a change durable.
func (s *Store) Commit(c Change) error {
	s.checkBases(c)
	s.unindexed.RLock()
	defer s.unindexed.RUnlock()
	return s.commit(c, true)
}

func (s *Store) commit(c Change, withRecord bool) (err error) {
	blobs, fresh := make([]blob, len(c.Contents)), make([]bool, len(c.Contents))
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Contents.removeUnindexed(c, blobs))
		}
	}()
	for i, content := range c.Contents {
		blobs[i], fresh[i], err = s.Contents.encode(c.Slot, content, c.hint(content.Hash))
		if err != nil {
			return fmt.Errorf("write history: %w", err)
		}
		for j := range c.Entries {
			if e := &c.Entries[j]; e.Version.Hash == content.Hash {
				e.Delta = cmp.Or(e.Delta, len(content.Patch.Bytes), blobs[i].length())
			}
		}
	}
	if err := s.Labels.updateCopies(c); err != nil {
		return fmt.Errorf("write history: %w", err)
	}
	// A file that this frees held damaged bytes, and is left to be removed as an orphan.
	_, err = s.committer.edit(c.Slot, func(e *edit) (err error) {
		if withRecord {
			err = put(e.tx, slotsBucket, []byte(c.Slot), c.Record)
		}
		for _, entry := range c.Entries {
			err = errors.Join(err, e.putEntry(entry))
		}
		for i, b := range blobs {
			if fresh[i] {
				err = errors.Join(err, e.putBlob(c.Contents[i].Hash, b))
			}
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("write history: %w", err)
	}
	for _, content := range c.Contents {
		s.Contents.cache.put(c.Slot, content.Hash, content.Data)
		s.index.health.noteStored(c.Slot)
	}
	_ = s.files.unmark(blobs) // The commit is valid either way. RemoveOrphans tries again, and reports a failure.
	return nil
}
