package simulation

import (
	"slices"

	"savescope/engine/envelope"
	"savescope/engine/replica"
)

// The checks in this file are for a setRun whose faults have ended, and in which all is quiet.

// records fails unless each node has finished its writes, and its records say what its folder has.
func (c setChecks) records() {
	truth := c.s.truth
	for _, n := range c.s.nodes {
		for _, p := range placesOf(n) {
			c.mix.judge(p)
			now := p.disk()
			recorded := p.imageOf(func(name string) envelope.Hash {
				if disk := n.store.record(name).Disk; disk.Present() {
					return disk.Hash
				}
				return envelope.Hash{}
			})
			mustBeHeads := !n.mode().Passive() && !slices.ContainsFunc(now[:], truth.isDamaged)
			areHeads := p.heads().only(c.present(p)) == now
			if p.unfinished() != 0 || recorded != now || mustBeHeads && !areHeads {
				c.s.failf("a record is out of date: %s has %s%s, and its records have %s and %s", n.id, p.dir,
					truth.describeImage(now), truth.describeImage(recorded), truth.describeImage(p.heads()))
			}
		}
	}
}

// present returns the files that are not missing. Before a set is learnt, a file that goes stays the head.
func (c setChecks) present(p place) (g group) {
	for i, hash := range p.disk() {
		if !hash.IsZero() || len(c.s.sets) > 0 {
			g |= 1 << i
		}
	}
	return g
}

// agreement fails if a node still waits for a peer, or two nodes differ and do not both show a conflict.
func (c setChecks) agreement() {
	truth := c.s.truth
	for _, l := range c.s.net.links {
		ours, theirs := placeFor(l.from, l.to), placeFor(l.to, l.from)
		for i := range setFiles {
			if progress := l.from.process.manager.Progress(ours.slot(i)); progress.Pending() {
				c.s.failf("no agreement on %s: %s waits: %+v", ours.slot(i), l.from.id, progress.Links)
			}
		}
		collects := theirs.dir != "" && flows(l.from.mode(), l.to.mode())
		mustAgree := twoWay(l.from.mode(), l.to.mode()) || collects && !c.resolved[theirs]
		shown := len(theirs.conflicted()) > 0 || len(ours.conflicted()) > 0 && !c.isSound(ours)
		if mustAgree && ours.heads() != theirs.heads() && !shown {
			c.s.failf("no agreement: %s has %s, and %s has %s and shows no conflict", l.from.id,
				truth.describeImage(ours.heads()), l.to.id, truth.describeImage(theirs.heads()))
		}
	}
}

func (c setChecks) isSound(p place) bool {
	now := p.disk()
	return !slices.ContainsFunc(now[:], c.s.truth.isDamaged)
}

// survivors fails if a node has recorded a file that no one has replaced, and shows it nowhere.
func (c setChecks) survivors() {
	truth := c.s.truth
	hasSender := slices.ContainsFunc(c.s.nodes, func(n *node) bool { return n.mode() == replica.Send })
	if c.s.policy == replica.Newest || hasSender {
		return
	}
	givenUp := map[envelope.Hash]bool{}
	for winner, losers := range truth.overruled {
		for _, hash := range losers {
			givenUp[hash] = givenUp[hash] || hash != winner.hash
		}
	}
	for _, n := range c.s.nodes {
		for _, name := range n.store.slots() {
			for _, e := range n.store.versions(name) {
				hash := e.Version.Hash
				if n.mode() != replica.Both || !e.Version.Exists() || !e.Sound() || givenUp[hash] {
					continue
				}
				if !containsHash(sides(n.state(name)), hash) {
					c.s.failf("a version vanished: %s is no longer shown on %s", truth.name(hash), n.id)
				}
			}
		}
	}
}

// converged fails if a conflict is left between nodes that hear each other, after each node has resolved its own.
func (c setChecks) converged() {
	for _, l := range c.s.net.links {
		ours, theirs := place{l.from, ""}, place{l.to, ""}
		if twoWay(l.from.mode(), l.to.mode()) && (len(ours.conflicted()) > 0 || ours.heads() != theirs.heads()) {
			c.s.failf("no agreement after resolving: %s has %s and conflicts in %v, and %s has %s", l.from.id,
				c.s.truth.describeImage(ours.heads()), ours.conflicted(), l.to.id,
				c.s.truth.describeImage(theirs.heads()))
		}
	}
}

// spread fails unless a node's save is on the disk of every node that it can reach, in one set and with no conflict.
// A sender never hears what was chosen at the end of a one-way link, so there a person may have to choose again.
func (c setChecks) spread(origin *node) {
	s, want := c.s, place{origin, ""}.disk()
	reached := []*node{origin}
	for i := 0; i < len(reached); i++ {
		for _, l := range s.net.links {
			if l.from != reached[i] || !flows(l.from.mode(), l.to.mode()) {
				continue
			}
			p := placeFor(l.to, l.from)
			if names := p.conflicted(); len(names) > 0 && !twoWay(l.from.mode(), l.to.mode()) {
				side := replica.Ours
				if p.disk() != want {
					side = replica.From(origin.id)
				}
				setOperator{p, c.setRun}.keep(names[0], side, nil)
				s.settle()
			}
			if p.disk() != want || len(p.conflicted()) > 0 || p.setOf(0) != allFiles {
				s.failf("no agreement on the last save, %s: %s has %s%s, the set %04b, and conflicts in %v",
					s.truth.describeImage(want), l.to.id, p.dir, s.truth.describeImage(p.disk()),
					p.setOf(0), p.conflicted())
			}
			if !slices.Contains(reached, l.to) {
				reached = append(reached, l.to)
			}
		}
	}
}
