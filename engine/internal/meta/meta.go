// Package meta holds what history stores about the node as a whole. Each field has one writer: scan has the folder's
// identity and generation, peers has the known peers, and uploader has the last outage.
package meta

import (
	"sync"
	"sync/atomic"

	"savescope/engine/history"
)

// Store is safe for concurrent use. Readers never wait for a write.
type Store struct {
	history *history.Store
	current atomic.Pointer[history.Meta]
	writing sync.Mutex
}

// Load reads what is stored.
func Load(store *history.Store) (*Store, error) {
	stored, err := store.Meta()
	if err != nil {
		return nil, err
	}
	s := &Store{history: store}
	s.current.Store(&stored)
	return s, nil
}

// Get returns the latest that is durable. The caller must not change its slices or maps.
func (s *Store) Get() history.Meta { return *s.current.Load() }

// Update stores the result of edit if that reports a change. edit must replace a slice or a map, not change it.
func (s *Store) Update(edit func(*history.Meta) (changed bool)) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	next := s.Get()
	if !edit(&next) {
		return nil
	}
	if err := s.history.SetMeta(next); err != nil {
		return err
	}
	s.current.Store(&next)
	return nil
}
