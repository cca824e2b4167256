package simulation

import (
	"slices"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/internal/saves"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

var slotNames = []string{"s.sav", "t.sav"}

// slotRun is the scenario in which each slot is a save by itself.
type slotRun struct{ s *simulation }

func (r slotRun) plan() plan {
	s := r.s
	return plan{
		actions:   s.varied(playerActions(s), machineActions(s, s.oneIn(2), randomFaults)),
		mostNodes: 6, delays: []time.Duration{0, 0, 0, 0, 2 * time.Millisecond, time.Second},
		independent: []string{"*"},
	}
}

// heal ends the conflicts, and then has each player save once more.
func (r slotRun) heal() {
	s := r.s
	checks{s}.survivors()
	players := slices.DeleteFunc(slices.Clone(s.nodes), func(n *node) bool { return n.mode().Passive() })
	name := slotNames[0]
	for _, n := range players { // The next save in such a slot may be a new game, which is one more conflict.
		if hash := n.files.hash(name); hash.IsZero() || s.truth.isDamaged(hash) {
			s.pass(time.Millisecond)
			n.game.play(name)
			s.settle()
		}
	}
	r.resolveAll(func(n *node) bool { return n.mode() == replica.Send }) // They never hear of the others' choices.
	r.resolveAll(func(n *node) bool { return n.mode() != replica.Send })
	for _, n := range players {
		s.pass(time.Millisecond)
		hash := n.game.play(name)
		s.settle()
		checks{s}.spread(n, name, hash)
	}
}

func (r slotRun) resolveAll(on func(*node) bool) {
	s := r.s
	for _, n := range s.nodes {
		for _, name := range slotNames {
			if on(n) {
				operator{n}.resolve(name)
				s.settle()
			}
		}
	}
}

func (r slotRun) settled() {
	checks{r.s}.records()
	checks{r.s}.agreement()
}

func (r slotRun) applied(n *node, name string, result saves.Result, faulted bool) {
	if read := n.process.read.hash; !faulted && !read.IsZero() && !r.s.truth.isDamaged(read) {
		n.mustKeep[content{name, read}] = true
	}
	checks{r.s}.applied(n, name, result)
}

func (slotRun) gameSaves(n *node, name string) { n.game.play(name) }

func (slotRun) swapping(n *node, w slot.Write, displaced file) {
	var old, incoming envelope.Hash
	if w.Previous != nil {
		old = envelope.Sum(w.Previous.Data)
		n.mustKeep[content{w.Name, displaced.hash}] = true
	}
	if !w.Delete {
		incoming = envelope.Sum(w.Data)
	}
	n.s.logf("  %s %s: %s replaces %s", n.id, w.Name, n.s.truth.name(incoming), n.s.truth.name(displaced.hash))
	delete(n.game.loaded, w.Name)
	delete(n.game.savedOver, w.Name)
	sender := n.s.net.sender
	if sender != nil {
		checks{n.s}.write(n, w.Name, old, incoming)
	}
	switch {
	case displaced.hash != old: // The node learns of that save only after it has placed its own version.
		n.s.truth.setUnknownParent(displaced.hash)
	case sender != nil && !sender.mode().Passive() && !old.IsZero() && old == n.state(w.Name).Head.Hash:
		n.game.loaded[w.Name] = old
	}
}
