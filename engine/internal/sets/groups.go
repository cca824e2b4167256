// Package sets knows which slots together are one save, when such a set has been quiet, and what its saves were.
//
// A set has no identity of its own. It is the slots that are joined by links, or by a rule. Links are learnt from the
// game's writes, are stored with each slot and travel to peers, so two nodes that learnt different sets end up with
// their union. The package does no I/O, and changes no record.
package sets

import (
	"slices"
	"strings"
	"sync"

	"savescope/engine/history"
	"savescope/engine/internal/settings"
	"savescope/engine/slot"
)

// Groups is a node's sets. It is safe for concurrent use.
type Groups struct {
	settings settings.Source

	mu        sync.Mutex
	slots     map[string]bool // Those that are being synced. A link to any other name counts for nothing.
	links     links
	suspected map[string]bool
	partition partition
	rules     rules // Those that the partition was made with.
	stale     bool  // The partition has to be made again.
}

// Set is the slots that are one save.
type Set struct {
	Members  []string // In order of name.
	Glob     string   // The glob in the sets setting that makes it, if one does.
	Database bool     // It has a LevelDB folder.
	Learnt   history.Learnt
}

// NewGroups returns those of a node that has no slots yet.
func NewGroups(source settings.Source) *Groups {
	return &Groups{
		settings: source, slots: map[string]bool{}, links: newLinks(), suspected: map[string]bool{}, stale: true,
	}
}

// Load takes a slot's stored links.
func (g *Groups) Load(name string, stored history.Links) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.links.setOwn(name, stored)
	g.stale = true
}

// SetSynced says whether a name is a slot that is being synced.
func (g *Groups) SetSynced(name string, synced bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if synced {
		g.slots[name] = true
	} else {
		delete(g.slots, name)
	}
	g.stale = g.stale || g.links.mentions(name) || g.partition.of[name] != nil || g.partition.mayRule(g.rules, name)
}

// Forget drops a name that has come to nothing, with its links.
func (g *Groups) Forget(name string) {
	g.SetSynced(name, false)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.links.dropGuesses(name)
	g.links.setOwn(name, history.Links{})
}

// current needs g.mu held.
func (g *Groups) current() *partition {
	if now := rulesOf(g.settings()); g.stale || !now.equal(g.rules) {
		g.partition, g.rules, g.stale = makePartition(g.slots, &g.links, now, g.partition), now, false
	}
	return &g.partition
}

// Has reports whether a slot is in a set.
func (g *Groups) Has(name string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.current().of[name] != nil
}

// InDatabase reports whether a slot is in a LevelDB folder, and so in its set.
func (g *Groups) InDatabase(name string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.current().inDatabase(name)
}

// Learns reports whether a slot's writes can put it in a set.
func (g *Groups) Learns(name string) bool { return rulesOf(g.settings()).learns(name) }

// MayJoin reports whether a new file is likely to be the first of several, so that it should wait for those.
func (g *Groups) MayJoin(name string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	p := g.current()
	return g.rules.learns(name) && (!atTop(name) || p.atTop)
}

// Ruled reports whether the sets setting names a slot, which it does even while that is its set's only file.
func (g *Groups) Ruled(name string) bool {
	r := rulesOf(g.settings())
	return r.sets.Match(name) && !r.independent.Match(name)
}

// Of returns the sets that these slots are in, each once. A slot that is in none comes as a set of one.
func (g *Groups) Of(names ...string) (sets []Set) {
	g.mu.Lock()
	defer g.mu.Unlock()
	p, seen := g.current(), map[string]bool{}
	for _, name := range names {
		switch found := p.of[name]; {
		case found == nil && !seen[name]:
			seen[name] = true
			sets = append(sets, Set{Members: []string{name}})
		case found != nil && !seen[found.Members[0]]:
			seen[found.Members[0]] = true
			sets = append(sets, found.describe())
		}
	}
	return sets
}

// All returns every set, in order of their first members.
func (g *Groups) All() (sets []Set) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, found := range g.current().groups {
		sets = append(sets, found.describe())
	}
	slices.SortFunc(sets, func(a, b Set) int { return slices.Compare(a.Members[:1], b.Members[:1]) })
	return sets
}

// StartingIn returns the sets whose first member is anywhere under a subfolder, in no order.
func (g *Groups) StartingIn(dir string) (sets []Set) {
	g.mu.Lock()
	defer g.mu.Unlock()
	prefix := slot.Fold(dir) + "/"
	for _, found := range g.current().groups {
		if strings.HasPrefix(slot.Fold(found.Members[0]), prefix) {
			sets = append(sets, found.describe())
		}
	}
	return sets
}

// Shared returns the files that are written with several saves, and so are in no set, in order.
func (g *Groups) Shared() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.current().shared)
}

// Guess links a slot to others that the game has just written. The links are stored once Confirm is called.
func (g *Groups) Guess(name string, others []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, other := range others {
		p := g.current()
		if !g.rules.learns(name) || !g.rules.learns(other) || g.links.joins(name, other) {
			continue
		}
		together := p.of[name] != nil && p.of[name] == p.of[other]
		if together && g.links.count(name) >= enoughLinks {
			continue
		}
		if !together && (g.links.mentions(name) || !p.extend(other, name)) {
			g.stale = true
		}
		g.links.guess(name, other)
	}
}

// DropGuesses takes back the guesses about a file that turned out not to have changed.
func (g *Groups) DropGuesses(name string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.stale = g.links.dropGuesses(name) || g.stale
}

// Confirm makes a slot's guesses its own links.
func (g *Groups) Confirm(name string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.links.confirm(name)
	delete(g.suspected, name)
}

// Link gives a slot more links of its own.
func (g *Groups) Link(name string, others []string, how history.Learnt) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.links.add(name, others, how) && !g.stale {
		g.stale = !g.partition.absorb(name, others, how)
	}
}

// LinkAll makes one set of some slots. It stays one if any of them is taken out.
func (g *Groups) LinkAll(names []string, how history.Learnt) {
	for i, name := range names {
		g.Link(name, []string{names[(i+1)%len(names)], names[(i+2)%len(names)]}, how)
	}
}

// SetApart notes whether a peer keeps a slot out of every set.
func (g *Groups) SetApart(name string, apart bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if own := g.links.own[name]; own.Apart != apart {
		own.Apart, g.stale = apart, true
		g.links.setOwn(name, own)
	}
}

// Links returns what is to be stored with a slot.
func (g *Groups) Links(name string) history.Links {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.links.own[name]
}

// ForPeer returns the links that a peer is told of, and whether this node keeps the slot out of every set.
func (g *Groups) ForPeer(name string) (with []string, apart bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	p := g.current()
	if found := p.of[name]; found != nil && found.Glob != "" {
		i, _ := slices.BinarySearch(found.Members, name)
		return []string{found.Members[(i+1)%len(found.Members)], found.Members[(i+2)%len(found.Members)]}, false
	}
	_, shared := slices.BinarySearch(p.shared, name)
	return slices.Concat(g.links.own[name].With, g.links.guessed[name]), shared || g.rules.independent.Match(name)
}

// Pace returns the timing of the changes to a slot's set, or nil if it is in none.
func (g *Groups) Pace(name string) *Pace {
	g.mu.Lock()
	defer g.mu.Unlock()
	if found := g.current().of[name]; found != nil {
		return found.pace
	}
	return nil
}
