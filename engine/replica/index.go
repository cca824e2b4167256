package replica

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"savescope/engine/envelope"
)

const (
	indexPageSize = 64 << 10 // roughly how many bytes of index go in one envelope
	maxIndexPage  = 1 << 20
	maxOwed       = 64 // resyncs that a peer has asked for, and whose answers it has not read
)

// indexPage is part of the list of slots that peers swap on connecting and on a resync.
type indexPage struct {
	Scope   string       `cbor:"1,keyasint,omitempty"`
	Entries []indexEntry `cbor:"2,keyasint,omitempty"`
	Last    bool         `cbor:"3,keyasint,omitempty"`
	Fetch   bool         `cbor:"4,keyasint,omitempty"` // a resync: answer with your index, and snapshots
}

// indexEntry is one version that the sender holds. Evidence has no vector.
type indexEntry struct {
	Slot   string          `cbor:"1,keyasint"`
	Hash   envelope.Hash   `cbor:"2,keyasint,omitzero"`
	Vector envelope.Vector `cbor:"3,keyasint,omitempty"`
	Rival  bool            `cbor:"4,keyasint,omitempty"` // it is a good version, and not the head
}

// Resync drops the bases of the slots within a scope, compares them with every connected peer afresh,
// and fetches snapshots. It returns the peers that were asked.
func (m *Manager) Resync(scope string) []Peer {
	m.mu.Lock()
	defer m.mu.Unlock()
	var peers []Peer
	for _, s := range m.sessions {
		if !Within(scope, s.dir) && !s.serves(scope) {
			continue
		}
		for _, slot := range s.slotsWithin(scope) {
			l := s.lane(slot)
			l.forget()
			if l.asked = flows(s.peer.Mode, s.settings.Mode); l.asked {
				m.rec.drop(slot, true)
			}
		}
		s.indexes++
		s.running.Go(func() { s.sendIndex(scope, true) })
		peers = append(peers, s.peer)
	}
	return peers
}

func (s *session) slotsWithin(scope string) []string {
	return slices.DeleteFunc(s.m.rec.Slots(), func(slot string) bool { return !Within(scope, slot) || !s.serves(slot) })
}

func (s *session) sendIndex(scope string, fetch bool) {
	page, size := indexPage{Scope: s.remote(scope), Fetch: fetch}, 0
	for _, slot := range s.slotsWithin(scope) {
		state := s.shown(slot)
		for _, v := range slices.Concat(state.good(), state.Evidence) {
			if size > indexPageSize {
				if err := s.sendPage(scope, page); err != nil {
					s.report(err)
					return
				}
				page.Entries, size = nil, 0
			}
			rival := v.Exists() && !v.Vector.Equal(state.Head.Vector)
			page.Entries = append(page.Entries, indexEntry{s.remote(slot), v.Hash, v.Vector, rival})
			size += len(slot) + len(v.Hash) + 20*len(v.Vector)
		}
	}
	page.Last = true
	s.report(s.sendPage(scope, page))
}

func (s *session) sendPage(scope string, page indexPage) error {
	payload, err := cbor.Marshal(page)
	if err != nil {
		return err
	}
	e := envelope.Envelope{Type: envelope.Custom, Channel: envelope.ChannelReliable, Topic: topicIndex, Slot: scope}
	e.SetPayload(payload)
	return s.transmit(e)
}

func (s *session) takeIndex(payload []byte) error {
	var page indexPage
	if len(payload) > maxIndexPage {
		return fmt.Errorf("read index: a page of %d bytes is past the limit of %d", len(payload), maxIndexPage)
	} else if err := cbor.Unmarshal(payload, &page); err != nil {
		return fmt.Errorf("read index: %w", err)
	}
	page.Scope = s.localScope(page.Scope)
	for i := range page.Entries {
		page.Entries[i].Slot = s.local(page.Entries[i].Slot)
		entry := page.Entries[i]
		if err := entry.Vector.Validate(); err != nil {
			return fmt.Errorf("read index: %w", err)
		}
		if err := s.checkAncestry(entry); err != nil {
			return err
		}
	}
	s.m.mu.Lock()
	if page.Fetch && s.owed >= maxOwed {
		s.m.mu.Unlock()
		return fmt.Errorf("the answers to %d resyncs are waiting to be read", maxOwed)
	}
	if page.Fetch && !s.fetching {
		s.fetching = true
		s.indexes++
		for _, slot := range s.slotsWithin(page.Scope) {
			s.lane(slot).forget()
		}
	}
	for _, entry := range page.Entries {
		s.noteEntry(entry)
	}
	if page.Last {
		s.finishIndex(page)
	}
	s.m.mu.Unlock()
	s.m.emit(Event{Kind: Changed, Peer: s.peer})
	return nil
}

// checkAncestry notices a rolled-back state before any version leaves with a vector that lies.
func (s *session) checkAncestry(entry indexEntry) error {
	v := Version{Hash: entry.Hash, Vector: entry.Vector}
	if s.m.rec.learn(entry.Slot, v).Action == None {
		return nil
	}
	_, err := s.m.update(entry.Slot, func() (Step, error) { return s.m.rec.learn(entry.Slot, v), nil }, s.m.Commit)
	if errors.Is(err, ErrRefused) {
		return nil // no longer a slot here
	}
	return err
}

// noteEntry needs m.mu held. Slots that we lack are left out: the peer will send them.
func (s *session) noteEntry(entry indexEntry) {
	if state := s.m.rec.State(entry.Slot); !state.Head.Exists() && len(state.Evidence) == 0 {
		return
	}
	l := s.lane(entry.Slot)
	if len(entry.Vector) == 0 {
		l.noteEvidence(entry.Hash)
		return
	}
	if !entry.Rival { // its head, which has no snapshot if it is a delete
		l.listed, l.asked = true, l.asked && !entry.Hash.IsZero()
	}
	if l.base.IsZero() {
		l.base = entry.Hash
		l.baseData = s.m.rec.inMemory(entry.Slot, entry.Hash)
	}
	l.note(Version{Hash: entry.Hash, Vector: entry.Vector})
}

// finishIndex needs m.mu held.
func (s *session) finishIndex(page indexPage) {
	s.indexes = max(0, s.indexes-1)
	s.fetching = s.fetching && !page.Fetch // the pages of two indexes may interleave
	if page.Fetch && s.ctx.Err() == nil {
		s.owed++
		s.running.Go(func() {
			s.sendIndex(page.Scope, false)
			s.m.mu.Lock()
			defer s.m.mu.Unlock()
			s.owed--
		})
		for _, slot := range s.slotsWithin(page.Scope) {
			s.force(slot)
		}
	}
	for _, slot := range s.slotsWithin("") {
		if l := s.lanes[slot]; l != nil && s.indexes == 0 {
			l.asked = l.asked && l.listed
		}
		s.wake(slot)
	}
}
