package history

import (
	"bytes"
	"errors"
	"maps"

	"go.etcd.io/bbolt"
)

// Usage is what history holds.
type Usage struct {
	Bytes    int64 `cbor:"1,keyasint"` // on disk, nearly
	Versions int   `cbor:"2,keyasint"`
}

// footprint is what a value of this length takes in the index, whose pages are left about half full.
func footprint(length int) int64 {
	const page, overhead = 4096, 64
	if length += overhead; length < page/2 {
		return int64(2 * length)
	}
	return int64(length + page/2)
}

// Usage returns what history holds of one slot.
func (s *Store) Usage(slot string) Usage {
	s.counting.Lock()
	defer s.counting.Unlock()
	return s.usage[slot]
}

// Total returns what history holds of all.
func (s *Store) Total() Usage {
	s.counting.Lock()
	defer s.counting.Unlock()
	return s.total
}

// Usages returns every slot's.
func (s *Store) Usages() map[string]Usage {
	s.counting.Lock()
	defer s.counting.Unlock()
	return maps.Clone(s.usage)
}

// loadUsage counts afresh where a slot's figures are damaged.
func (s *Store) loadUsage() error {
	var damaged []string
	err := scan(s, usageBucket, nil, func(slot []byte, u Usage, sound bool) {
		if s.count(string(slot), u); !sound {
			damaged = append(damaged, string(slot))
		}
	})
	for _, slot := range damaged {
		u, recountErr := s.Recount(slot)
		s.count(slot, u)
		err = errors.Join(err, recountErr)
	}
	return err
}

// Recount works out a slot's Usage from all that is stored of it.
func (s *Store) Recount(slot string) (u Usage, err error) {
	prefix := key(slot, nil)
	err = s.view(func(tx *bbolt.Tx) error {
		entries, contents := tx.Bucket(versionsBucket).Cursor(), tx.Bucket(contentsBucket).Cursor()
		for k, encoded := entries.Seek(prefix); bytes.HasPrefix(k, prefix); k, encoded = entries.Next() {
			u = u.plus(Usage{footprint(len(encoded)), 1})
		}
		for k, encoded := contents.Seek(prefix); bytes.HasPrefix(k, prefix); k, encoded = contents.Next() {
			var l link
			if u.Bytes += footprint(len(encoded)); decoder.Unmarshal(encoded, &l) == nil {
				u.Bytes += l.FileSize
			}
		}
		return nil
	})
	return u, err
}

func (s *Store) count(slot string, more Usage) {
	s.counting.Lock()
	defer s.counting.Unlock()
	s.usage[slot], s.total = s.usage[slot].plus(more), s.total.plus(more)
}

func (u Usage) plus(more Usage) Usage { return Usage{u.Bytes + more.Bytes, u.Versions + more.Versions} }
