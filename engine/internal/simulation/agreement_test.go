package simulation

import (
	"maps"
	"slices"

	"savescope/engine/envelope"
	"savescope/engine/replica"
)

// The checks in this file are for when the faults have ended and all is quiet.

// records fails unless each node's records say what its folder has.
func (c checks) records() {
	for _, n := range c.nodes {
		for _, name := range n.slots() {
			c.nothingLost(n, name)
			record, inSlot := n.store.record(name), n.files.hash(name)
			var recorded envelope.Hash
			if record.Disk.Present() {
				recorded = record.Disk.Hash
			}
			mustBeHead := !n.mode().Passive() && !inSlot.IsZero() && !c.truth.isDamaged(inSlot)
			if record.Intent != nil || recorded != inSlot || mustBeHead && record.State.Head.Hash != inSlot {
				c.failf("a record is out of date: %s has %s in %s, and its record has %s and %s", n.id,
					c.truth.name(inSlot), name, c.truth.name(recorded), c.truth.describe(record.State))
			}
		}
	}
}

// agreement fails unless each node has what its peers can send it.
func (c checks) agreement() {
	for _, l := range c.net.links {
		from, to := l.from.mode(), l.to.mode()
		for _, name := range slotNames {
			ours, theirs := l.from.state(name), l.to.state(l.to.nameFor(l.from, name))
			agreed := covers(sides(theirs), ours.Head.Vector)
			switch {
			case !ours.Head.Exists() || !flows(from, to):
				continue
			case !twoWay(from, to) && l.newGame: // The sender does not hear of that until the next link.
				continue
			case twoWay(from, to):
				agreed = containsHash(sides(theirs), ours.Head.Hash) || ours.Head.Deleted && len(theirs.Rivals) > 0
			case from == replica.Receive && c.policy == replica.Newest:
				agreed = ours.Head.Hash == theirs.Head.Hash
			}
			if progress := l.from.process.manager.Progress(name); progress.Pending() {
				c.failf("no agreement on %s: %s waits: %+v", name, l.from.id, progress.Links)
			}
			if !agreed {
				c.failf("no agreement on %s: %s has %s, and %s has %s", name, l.from.id, c.truth.describe(ours),
					l.to.id, c.truth.describe(theirs))
			}
		}
	}
}

// survivors fails if a node has a save that no one has overruled, and shows it neither in its slot nor in a conflict.
func (c checks) survivors() {
	hasSender := slices.ContainsFunc(c.nodes, func(n *node) bool { return n.mode() == replica.Send })
	if c.policy == replica.Newest || hasSender || c.truth.rolledBack {
		return
	}
	givenUp := maps.Clone(c.truth.abandoned)
	for winner, losers := range c.truth.overruled {
		for _, hash := range losers {
			givenUp[hash] = givenUp[hash] || hash != winner.hash
		}
	}
	for _, n := range c.nodes {
		for _, name := range n.store.slots() {
			for _, e := range n.store.versions(name) {
				v := c.truth.saves[e.Version.Hash]
				if n.mode() != replica.Both || !e.Sound() || givenUp[v.hash] || v.maker.mode() == replica.Collect {
					continue
				}
				if !containsHash(sides(n.state(name)), v.hash) {
					c.failf("a version vanished: %s is no longer shown on %s", v.name, n.id)
				}
			}
		}
	}
}

// spread fails unless a save is in the slot of every node that it can reach, with no conflict.
// A sender never hears what was chosen at the end of a one-way link, so there a person may have to choose again.
func (c checks) spread(origin *node, originName string, hash envelope.Hash) {
	reached := []*node{origin}
	for i := 0; i < len(reached); i++ {
		for _, l := range c.net.links {
			if l.from != reached[i] || !flows(l.from.mode(), l.to.mode()) {
				continue
			}
			n, name := l.to, l.to.nameFor(l.from, originName)
			if !twoWay(l.from.mode(), n.mode()) && len(n.state(name).Rivals) > 0 {
				side := replica.Ours
				if n.files.hash(name) != hash {
					side = replica.From(origin.id)
				}
				operator{n}.keep(name, func(replica.State) replica.Side { return side })
				c.settle()
			}
			if n.files.hash(name) != hash || len(n.state(name).Rivals) > 0 {
				c.failf("no agreement on the last save, %s: %s has %s", c.truth.name(hash), n.id,
					c.truth.describe(n.state(name)))
			}
			if !slices.Contains(reached, n) {
				reached = append(reached, n)
			}
		}
	}
}
