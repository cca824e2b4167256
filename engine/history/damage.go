package history

// Damage returns what is known to be wrong with the index, or nil.
func (s *Store) Damage() error { return nil }
