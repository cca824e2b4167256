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

// Commit makes changes to different slots durable, all or none.
func (s *Store) Commit(changes ...Change) error {
	for _, c := range changes {
		s.checkBases(c)
	}
	s.unindexed.RLock()
	defer s.unindexed.RUnlock()
	return s.commit(changes, true)
}

func (s *Store) commit(changes []Change, withRecords bool) (err error) {
	var encoded []*encodedChange
	var edits []*edit
	defer func() {
		for _, c := range encoded {
			if err != nil {
				err = errors.Join(err, s.Contents.removeUnindexed(c.Change, c.blobs))
			}
		}
	}()
	for _, change := range changes {
		c := &encodedChange{Change: change, withRecord: withRecords}
		encoded, edits = append(encoded, c), append(edits, &edit{slot: c.Slot, fn: c.put})
		if err := c.encode(s.Contents); err != nil {
			return fmt.Errorf("write history: %w", err)
		}
		if err := s.Labels.updateCopies(change); err != nil {
			return fmt.Errorf("write history: %w", err)
		}
	}
	// A file that this frees held damaged bytes, and is left to be removed as an orphan.
	if err := s.committer.commit(edits); err != nil {
		return fmt.Errorf("write history: %w", err)
	}
	for _, c := range encoded {
		for _, content := range c.Contents {
			if !content.Stored {
				s.Contents.cache.put(c.Slot, content.Hash, content.Data)
				s.index.health.noteStored(c.Slot)
			}
		}
		_ = s.files.unmark(c.blobs) // The commit is valid either way. RemoveOrphans tries again, and reports a failure.
	}
	return nil
}

// encodedChange is a Change with a blob for each of its contents.
type encodedChange struct {
	Change
	withRecord bool
	blobs      []blob
	fresh      []bool // The blob is not in the index yet.
}

func (c *encodedChange) encode(contents *Contents) (err error) {
	c.blobs, c.fresh = make([]blob, len(c.Contents)), make([]bool, len(c.Contents))
	for i, content := range c.Contents {
		c.blobs[i], c.fresh[i], err = contents.encode(c.Slot, content, c.hint(content.Hash))
		if err != nil {
			return err
		}
		for j := range c.Entries {
			if e := &c.Entries[j]; e.Version.Hash == content.Hash {
				e.Delta = cmp.Or(e.Delta, len(content.Patch.Bytes), c.blobs[i].length())
			}
		}
	}
	return nil
}

func (c *encodedChange) put(e *edit) (err error) {
	if c.withRecord {
		err = put(e.tx, slotsBucket, []byte(c.Slot), c.Record)
	}
	for _, entry := range c.Entries {
		err = errors.Join(err, e.putEntry(entry))
	}
	for i, b := range c.blobs {
		if c.fresh[i] {
			err = errors.Join(err, e.putBlob(c.Contents[i].Hash, b))
		}
	}
	return err
}
