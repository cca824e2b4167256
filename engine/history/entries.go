package history

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/bbolt"

	"savescope/engine/envelope"
	"savescope/engine/replica"
)

func entryKey(slot string, number int) []byte {
	return key(slot, binary.BigEndian.AppendUint64(nil, uint64(number)))
}

// entryNumber is trusted over the number inside an entry, which if damaged would have it written over another.
func entryNumber(slot string, key []byte) int {
	var number [8]byte
	copy(number[:], key[len(slot)+1:])
	return int(binary.BigEndian.Uint64(number[:]))
}

// Records calls visit with every slot's record. One that is damaged has lost its ancestry, but not its versions.
func (s *Store) Records(visit func(slot string, record Record)) error {
	var damaged []string
	err := scan(s, slotsBucket, nil, func(key []byte, record Record, sound bool) {
		if sound {
			visit(string(key), record)
		} else {
			damaged = append(damaged, string(key))
		}
	})
	for _, slot := range damaged {
		entries, entriesErr := s.Entries(slot)
		if err = errors.Join(err, entriesErr); len(entries) > 0 {
			visit(slot, Record{Last: entries[len(entries)-1].Number})
		}
	}
	return err
}

// Entries returns a slot's versions, oldest first. One whose entry is damaged says so.
func (s *Store) Entries(slot string) (entries []Entry, err error) {
	err = scan(s, versionsBucket, key(slot, nil), func(key []byte, e Entry, sound bool) {
		if e.Number = entryNumber(slot, key); !sound {
			e.Role, e.Version = Aside, replica.Version{Damage: "its entry in history is unreadable"}
		}
		entries = append(entries, e)
	})
	return entries, err
}

// Entry returns one version.
func (s *Store) Entry(slot string, number int) (Entry, error) {
	e, err := get[Entry](s, versionsBucket, entryKey(slot, number))
	e.Number = number
	return e, err
}

// Lineage returns the latest good versions that a slot held, up to a number: so many at most, the newest first.
func (s *Store) Lineage(slot string, number, most int) (entries []Entry, err error) {
	err = s.view(func(tx *bbolt.Tx) error {
		cursor := tx.Bucket(versionsBucket).Cursor()
		k, encoded := cursor.Seek(entryKey(slot, number))
		if k == nil {
			k, encoded = cursor.Last()
		} else if !bytes.Equal(k, entryKey(slot, number)) {
			k, encoded = cursor.Prev()
		}
		for ; bytes.HasPrefix(k, key(slot, nil)) && len(entries) < most; k, encoded = cursor.Prev() {
			var e Entry
			if decoder.Unmarshal(encoded, &e) == nil && e.Good() {
				e.Number = entryNumber(slot, k)
				entries = append(entries, e)
			}
		}
		return nil
	})
	return entries, err
}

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
	s.filing.RLock()
	defer s.filing.RUnlock()
	return s.commit(c, true)
}

func (s *Store) commit(c Change, withRecord bool) (err error) {
	blobs, fresh := make([]blob, len(c.Contents)), make([]bool, len(c.Contents))
	defer func() {
		if err != nil {
			err = errors.Join(err, s.withdraw(c, blobs))
		}
	}()
	for i, content := range c.Contents {
		if blobs[i], fresh[i], err = s.encode(c.Slot, content, c.hint(content.Hash)); err != nil {
			return fmt.Errorf("write history: %w", err)
		}
		for j := range c.Entries {
			if e := &c.Entries[j]; e.Version.Hash == content.Hash {
				e.Delta = cmp.Or(e.Delta, len(content.Patch.Bytes), blobs[i].length())
			}
		}
	}
	if err := s.copyLabelled(c); err != nil {
		return fmt.Errorf("write history: %w", err)
	}
	// A file that this frees held damaged bytes, and is left to be removed as an orphan.
	_, err = s.edit(c.Slot, func(e *edit) (err error) {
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
		s.cache.put(c.Slot, content.Hash, content.Data)
		s.health.noteStored(c.Slot)
	}
	_ = s.settle(blobs) // the commit stands either way; RemoveOrphans tries again, and reports a failure
	return nil
}

// withdraw removes the files of a commit that failed, or each attempt on a full disk would leave it fuller.
// A commit that failed only in its last sync is in the index, and keeps them.
func (s *Store) withdraw(c Change, blobs []blob) error {
	var paths []string
	for i, b := range blobs {
		if _, err := s.blob(c.Slot, c.Contents[i].Hash); errors.Is(err, ErrNotFound) && !b.File.IsZero() {
			paths = append(paths, s.blobPath(b.File))
		}
	}
	return removeLoose(paths)
}
