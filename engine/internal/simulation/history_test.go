package simulation

import (
	"maps"
	"slices"
	"sync"

	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/replica"
)

// content names one content of one slot.
type content struct {
	slot string
	hash envelope.Hash
}

// commit is a change that history has taken.
type commit struct {
	history.Change
	before history.Record
}

// store is a saves.History and a replica.Backlog in memory. Nothing in it is ever pruned or damaged.
type store struct {
	faults *faults

	mu       sync.Mutex
	meta     storedFolder
	records  map[string]history.Record
	entries  map[string][]history.Entry // In order of number. The lists are never changed in place.
	contents map[content][]byte
	commits  []commit // Those that the simulation has yet to check.
}

// storedFolder is what a node remembers of its folder.
type storedFolder struct{ identity, generation int }

func newStore(f *faults) *store {
	return &store{
		faults: f, records: map[string]history.Record{}, entries: map[string][]history.Entry{},
		contents: map[content][]byte{},
	}
}

func (s *store) clone() *store {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &store{
		faults: s.faults, meta: s.meta, records: maps.Clone(s.records), entries: maps.Clone(s.entries),
		contents: maps.Clone(s.contents),
	}
}

func (s *store) Commit(changes ...history.Change) error {
	if err := s.faults.beforeCommit(); err != nil {
		return err
	}
	ofSetWrite := func(c history.Change) bool { return c.Record.Intent.InSet() || s.record(c.Slot).Intent.InSet() }
	if slices.ContainsFunc(changes, ofSetWrite) {
		if err := s.faults.beforeSetStep(); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range changes {
		s.put(c)
	}
	return nil
}

func (s *store) put(c history.Change) {
	s.commits = append(s.commits, commit{c, s.records[c.Slot]})
	s.records[c.Slot] = c.Record
	for _, e := range c.Entries {
		sameNumber := func(old history.Entry) bool { return old.Number == e.Number }
		entries := append(slices.DeleteFunc(slices.Clone(s.entries[c.Slot]), sameNumber), e)
		slices.SortFunc(entries, func(a, b history.Entry) int { return a.Number - b.Number })
		s.entries[c.Slot] = entries
	}
	for _, added := range c.Contents {
		if !added.Stored {
			s.contents[content{c.Slot, added.Hash}] = added.Data
		}
	}
}

func (s *store) Mend(slot string, c history.Content) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.contents[content{slot, c.Hash}] = c.Data
	return nil
}

func (s *store) Entry(slot string, number int) (history.Entry, error) {
	for _, e := range s.versions(slot) {
		if e.Number == number {
			return e, nil
		}
	}
	return history.Entry{}, history.ErrNotFound
}

func (s *store) Entries(slot string) ([]history.Entry, error) { return s.versions(slot), nil }

func (s *store) EntriesOf(slots []string) (map[string][]history.Entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entries := map[string][]history.Entry{}
	for _, slot := range slots {
		entries[slot] = s.entries[slot]
	}
	return entries, nil
}

func (s *store) Lineage(slot string, number, most int) (entries []history.Entry, err error) {
	for _, e := range slices.Backward(s.versions(slot)) {
		if e.Number <= number && e.Good() && len(entries) < most {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

func (s *store) Usage(string) history.Usage { return history.Usage{} }

func (s *store) Has(slot string, hash envelope.Hash) (bool, error) {
	_, ok := s.Cached(slot, hash)
	return ok, nil
}

func (s *store) Cached(slot string, hash envelope.Hash) ([]byte, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	data, ok := s.contents[content{slot, hash}]
	return data, ok
}

func (s *store) Load(slot string, hash envelope.Hash) ([]byte, error) {
	if data, ok := s.Cached(slot, hash); ok {
		return data, nil
	}
	return nil, history.ErrNotFound
}

func (s *store) LoadUncached(slot string, hash envelope.Hash) ([]byte, error) {
	data, _ := s.Cached(slot, hash)
	return data, nil
}

func (s *store) LabelledCopy(string, envelope.Hash) ([]byte, error) { return nil, history.ErrNotFound }

// Resume follows history.Store.Resume.
func (s *store) Resume(slot string, peerHas func(envelope.Vector) bool) (number int, err error) {
	var vector envelope.Vector
	for _, e := range slices.Backward(s.versions(slot)) {
		switch v := e.Version; {
		case e.Role != history.InSlot || !v.Exists():
		case number == 0 && peerHas(v.Vector), number > 0 && v.Vector.Equal(vector):
			number, vector = e.Number, v.Vector
		case number > 0:
			return number, nil
		}
	}
	return number, nil
}

func (s *store) After(slot string, number int) (replica.Version, int, error) {
	for _, e := range s.versions(slot) {
		if e.Number > number && e.Role == history.InSlot {
			return e.Version, e.Number, nil
		}
	}
	return replica.Version{}, 0, nil
}

func (s *store) versions(slot string) []history.Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entries[slot]
}

func (s *store) soundVersions(slot string) []history.Entry {
	return slices.DeleteFunc(slices.Clone(s.versions(slot)), func(e history.Entry) bool { return !e.Sound() })
}

// hasVersion reports whether a person could find this content in the slot's history, and restore it.
func (s *store) hasVersion(c content) bool {
	_, stored := s.Cached(c.slot, c.hash)
	listed := func(e history.Entry) bool { return e.Version.Hash == c.hash }
	return stored && slices.ContainsFunc(s.versions(c.slot), listed)
}

// wasInSlot reports whether the node has recorded that the slot had this content.
func (s *store) wasInSlot(c content) bool {
	return slices.ContainsFunc(s.versions(c.slot), func(e history.Entry) bool {
		return e.Role == history.InSlot && e.Version.Hash == c.hash
	})
}

func (s *store) record(slot string) history.Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.records[slot]
}

func (s *store) slots() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.records))
}

func (s *store) visitRecords(visit func(string, history.Record)) error {
	for _, name := range s.slots() {
		visit(name, s.record(name))
	}
	return nil
}

// newCommits returns the commits since it was last called.
func (s *store) newCommits() []commit {
	s.mu.Lock()
	defer s.mu.Unlock()
	commits := s.commits
	s.commits = nil
	return commits
}
