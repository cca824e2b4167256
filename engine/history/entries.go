package history

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"go.etcd.io/bbolt"

	"savescope/engine/envelope"
	"savescope/engine/replica"
)

func entryKey(slot string, number int) []byte {
	return key(slot, binary.BigEndian.AppendUint64(nil, uint64(number)))
}

// entryNumber returns the number in an entry's key. That is trusted over the number inside the entry, since a damaged
// one there could make the entry overwrite another.
func entryNumber(slot string, key []byte) int {
	var number [8]byte
	copy(number[:], key[len(slot)+1:])
	return int(binary.BigEndian.Uint64(number[:]))
}

// Records calls visit with every slot's record. A slot whose record is damaged loses its ancestry, but keeps its
// versions.
func (s *Store) Records(visit func(slot string, record Record)) error {
	var damaged []string
	err := scan(s.index, slotsBucket, nil, func(key []byte, record Record, sound bool) {
		if sound {
			visit(string(key), record)
		} else {
			damaged = append(damaged, string(key))
		}
	})
	for _, slot := range damaged {
		entries, entriesErr := s.Entries(slot)
		err = errors.Join(err, entriesErr)
		if len(entries) > 0 {
			visit(slot, Record{Last: entries[len(entries)-1].Number})
		}
	}
	return err
}

// Lineage returns the latest good versions that were in a slot, up to and including a number. It returns at most limit
// of them, the newest first.
func (s *Store) Lineage(slot string, number, limit int) (entries []Entry, err error) {
	err = s.index.view(func(tx *bbolt.Tx) error {
		cursor := tx.Bucket(versionsBucket).Cursor()
		k, encoded := cursor.Seek(entryKey(slot, number))
		if k == nil {
			k, encoded = cursor.Last()
		} else if !bytes.Equal(k, entryKey(slot, number)) {
			k, encoded = cursor.Prev()
		}
		for ; bytes.HasPrefix(k, key(slot, nil)) && len(entries) < limit; k, encoded = cursor.Prev() {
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

// Entries returns a slot's versions, oldest first. An entry that cannot be read is returned as a damaged version.
func (s *Store) Entries(slot string) ([]Entry, error) { return s.index.entries(slot) }

// EntriesFrom returns the versions of several slots as they are at one moment, each slot's from a number on.
func (s *Store) EntriesFrom(first map[string]int) (map[string][]Entry, error) {
	entries := make(map[string][]Entry, len(first))
	err := s.index.view(func(tx *bbolt.Tx) error {
		for slot, number := range first {
			entries[slot] = readEntries(tx, slot, number)
		}
		return nil
	})
	return entries, err
}

// EntriesOf returns all the versions of several slots, as they are at one moment.
func (s *Store) EntriesOf(slots []string) (map[string][]Entry, error) {
	first := make(map[string]int, len(slots))
	for _, slot := range slots {
		first[slot] = 0
	}
	return s.EntriesFrom(first)
}

// Entry returns one version.
func (s *Store) Entry(slot string, number int) (Entry, error) { return s.index.entry(slot, number) }

// NewestGood returns the last good version that was in a slot, even if the slot has since been damaged or deleted. If
// there was none, it returns the last undamaged version that came as a rival or from a .bak, or else ErrNotFound.
func (s *Store) NewestGood(slot string) (Entry, error) {
	inSlot, err := s.Lineage(slot, math.MaxInt, 1)
	if err != nil {
		return Entry{}, err
	}
	if len(inSlot) > 0 {
		return inSlot[0], nil
	}
	entries, err := s.Entries(slot)
	if err != nil {
		return Entry{}, err
	}
	for _, e := range slices.Backward(entries) {
		if e.Sound() {
			return e, nil
		}
	}
	return Entry{}, ErrNotFound
}

// After returns the first version that was in the slot after a number. If there is none, the Entry's number is 0.
func (s *Store) After(slot string, number int) (found Entry, err error) {
	err = s.index.view(func(tx *bbolt.Tx) error {
		cursor := tx.Bucket(versionsBucket).Cursor()
		prefix := key(slot, nil)
		first := entryKey(slot, number+1)
		for k, encoded := cursor.Seek(first); bytes.HasPrefix(k, prefix); k, encoded = cursor.Next() {
			var e Entry
			if decoder.Unmarshal(encoded, &e) == nil && e.Role == InSlot {
				found = e
				break
			}
		}
		return nil
	})
	return found, err
}

// Resume returns the number of the latest version whose vector a peer has, or 0. If the slot has returned to the same
// version, as after damage, it returns the first of those numbers, so that the versions between them are not missed.
func (s *Store) Resume(slot string, peerHas func(envelope.Vector) bool) (number int, err error) {
	entries, err := s.Entries(slot)
	var vector envelope.Vector
	for _, e := range slices.Backward(entries) {
		switch v := e.Version; {
		case e.Role != InSlot || !v.Exists():
		case number == 0 && peerHas(v.Vector), number > 0 && v.Vector.Equal(vector):
			number, vector = e.Number, v.Vector
		case number > 0:
			return number, err
		}
	}
	return number, err
}

func (x *index) entries(slot string) (entries []Entry, err error) {
	err = x.view(func(tx *bbolt.Tx) error {
		entries = readEntries(tx, slot, 0)
		return nil
	})
	return entries, err
}

func readEntries(tx *bbolt.Tx, slot string, first int) (entries []Entry) {
	cursor, prefix := tx.Bucket(versionsBucket).Cursor(), key(slot, nil)
	for k, encoded := cursor.Seek(entryKey(slot, first)); bytes.HasPrefix(k, prefix); k, encoded = cursor.Next() {
		var e Entry
		if decoder.Unmarshal(encoded, &e) != nil {
			e = Entry{Role: NotInSlot, Version: replica.Version{Damage: "its entry in history is unreadable"}}
		}
		e.Number = entryNumber(slot, k)
		entries = append(entries, e)
	}
	return entries
}

func (x *index) entry(slot string, number int) (Entry, error) {
	e, err := get[Entry](x, versionsBucket, entryKey(slot, number))
	e.Number = number
	return e, err
}
