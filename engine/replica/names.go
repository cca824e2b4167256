package replica

import (
	"strings"
	"sync"
)

// Namer is a Store to which several spellings of a name are one slot.
type Namer interface {
	// Slot returns the name under which a slot is kept, or the name itself if there is no such slot.
	Slot(name string) string
	// Spelling returns the name that a slot has now, which is the one that a peer is told.
	Spelling(slot string) string
}

// names translates between our names for slots and one peer's. Names are changed nowhere else: only as an envelope
// or an index arrives, and as one leaves.
type names struct {
	dir   string // On a collector, the peer's own directory.
	namer Namer  // It may be nil.

	mu     sync.Mutex
	theirs map[string]string // By slot, where the peer spells it in another way. It is answered in its own spelling.
}

func newNames(store Store, dir string) *names {
	namer, _ := store.(Namer)
	return &names{dir: dir, namer: namer, theirs: map[string]string{}}
}

// serves reports whether the peer has anything to do with a slot.
func (n *names) serves(slot string) bool { return n.dir == "" || strings.HasPrefix(slot, n.dir+"/") }

// local gives our name for one of the peer's. It cleans nothing, so a name such as ../x stays one to refuse.
func (n *names) local(theirs string) string {
	name := theirs
	if n.dir != "" {
		name = n.dir + "/" + theirs
	}
	if n.namer == nil {
		return name
	}
	slot := n.namer.Slot(name)
	if !n.serves(slot) {
		return name
	}
	ours := n.spelled(slot)
	n.mu.Lock()
	defer n.mu.Unlock()
	if theirs == ours {
		delete(n.theirs, slot)
	} else {
		n.theirs[slot] = theirs
	}
	return slot
}

// remote gives the peer's name for one of ours, and "" for anything that is not in its directory.
func (n *names) remote(slot string) string {
	if !n.serves(slot) {
		return ""
	}
	n.mu.Lock()
	theirs, differs := n.theirs[slot]
	n.mu.Unlock()
	if differs {
		return theirs
	}
	return n.spelled(slot)
}

// spelled gives our spelling of a slot that the peer is served, without the peer's directory.
func (n *names) spelled(slot string) string {
	if n.namer != nil {
		slot = n.namer.Spelling(slot)
	}
	if n.dir != "" {
		_, slot, _ = strings.Cut(slot, "/")
	}
	return slot
}

// localScope is local for a scope, of which "" is everything.
func (n *names) localScope(scope string) string {
	if scope == "" {
		return n.dir
	}
	return n.local(scope)
}
