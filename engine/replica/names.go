package replica

import (
	"strings"
	"sync"
)

// Names are changed only here: as an envelope or an index arrives, and as one leaves.

// Namer is a Store to which several spellings of a name are one slot.
type Namer interface {
	// Slot returns the name under which a slot is kept, or the name itself if there is no such slot.
	Slot(name string) string
	// Spelling returns the name that a slot has now, which is the one that a peer is told.
	Spelling(slot string) string
}

// spellings are a peer's names for the slots that it spells in another way. It is answered in its own.
type spellings struct {
	mu     sync.Mutex
	bySlot map[string]string
}

func (p *spellings) note(slot, theirs, ours string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if theirs == ours {
		delete(p.bySlot, slot)
		return
	}
	if p.bySlot == nil {
		p.bySlot = map[string]string{}
	}
	p.bySlot[slot] = theirs
}

func (p *spellings) of(slot string) (string, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	theirs, differs := p.bySlot[slot]
	return theirs, differs
}

// serves reports whether the peer has anything to do with a slot.
func (s *session) serves(slot string) bool { return s.dir == "" || strings.HasPrefix(slot, s.dir+"/") }

// local gives our name for one of the peer's. It cleans nothing, so a name such as ../x stays one to refuse.
func (s *session) local(theirs string) string {
	name := theirs
	if s.dir != "" {
		name = s.dir + "/" + theirs
	}
	namer, ok := s.m.store.(Namer)
	if !ok {
		return name
	}
	slot := namer.Slot(name)
	if !s.serves(slot) {
		return name
	}
	s.spellings.note(slot, theirs, s.spelled(slot))
	return slot
}

// remote gives the peer's name for one of ours, and "" for anything that is not in its directory.
func (s *session) remote(slot string) string {
	if !s.serves(slot) {
		return ""
	}
	if theirs, differs := s.spellings.of(slot); differs {
		return theirs
	}
	return s.spelled(slot)
}

// spelled gives our spelling of a slot that the peer is served, without the peer's directory.
func (s *session) spelled(slot string) string {
	if namer, ok := s.m.store.(Namer); ok {
		slot = namer.Spelling(slot)
	}
	if s.dir != "" {
		_, slot, _ = strings.Cut(slot, "/")
	}
	return slot
}

// localScope is local for a scope, of which "" is everything.
func (s *session) localScope(scope string) string {
	if scope == "" {
		return s.dir
	}
	return s.local(scope)
}
