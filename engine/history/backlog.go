package history

import (
	"bytes"
	"slices"

	"go.etcd.io/bbolt"

	"savescope/engine/envelope"
)

// After returns the first version that a slot held after a number, or one numbered 0.
func (s *Store) After(slot string, number int) (found Entry, err error) {
	err = s.view(func(tx *bbolt.Tx) error {
		cursor := tx.Bucket(versionsBucket).Cursor()
		for k, encoded := cursor.Seek(entryKey(slot, number+1)); bytes.HasPrefix(k, key(slot, nil)); k, encoded = cursor.Next() {
			var e Entry
			if decoder.Unmarshal(encoded, &e) == nil && e.Role == Held {
				found = e
				break
			}
		}
		return nil
	})
	return found, err
}

// Resume returns the number of the latest version with a vector that a peer holds, or 0. Where the slot has
// come back to the same version, as after damage, it returns the first, so that what lies between is not missed.
func (s *Store) Resume(slot string, held func(envelope.Vector) bool) (number int, err error) {
	entries, err := s.Entries(slot)
	var vector envelope.Vector
	for _, e := range slices.Backward(entries) {
		switch v := e.Version; {
		case e.Role != Held || !v.Exists():
		case number == 0 && held(v.Vector), number > 0 && v.Vector.Equal(vector):
			number, vector = e.Number, v.Vector
		case number > 0:
			return number, err
		}
	}
	return number, err
}
