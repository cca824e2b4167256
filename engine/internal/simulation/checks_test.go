package simulation

import (
	"reflect"
	"slices"

	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/internal/saves"
	"savescope/engine/replica"
)

// checks judges what a node does to its disk, as that happens.
type checks struct{ *simulation }

// write judges a peer's version that is about to replace the file which the node has read.
func (c checks) write(n *node, name string, old, incoming envelope.Hash) {
	truth, sender, record := c.truth, c.net.sender, n.store.record(name)
	v, from := truth.saves[incoming], sender.mode()
	if !truth.sound(old).IsZero() && truth.isDamaged(old) {
		old = record.Good.Hash // The game may have ruined a later save before the node could see it.
	}
	old = truth.sound(old)
	if old.IsZero() && from != replica.Collect {
		old = record.State.Head.Hash // A file can be missing, and still be the head here and on other nodes.
	}
	switch {
	case v == nil && !incoming.IsZero():
		c.failf("bytes that nobody saved: %s in %s of %s", truth.name(incoming), name, n.id)
	case v != nil && v.damaged:
		c.failf("damage has spread: %s wrote %s to %s", sender.id, v.name, n.id)
	case from == replica.Collect && n.mode() != replica.Send && v != nil && v.maker == sender:
		c.directSend(n, name, old, v)
	case n.mode() == replica.Send, from.Passive() && !n.mode().Passive():
		c.failf("against the modes: %s wrote to %s", sender.id, n.id)
	case old.IsZero(), truth.wasDeleted(name, old):
	case v != nil && !truth.chosen[incoming] && old == record.State.Head.Hash && truth.playedOnFrom(old, incoming):
		c.failf("an older save: %s replaced %s on %s", v.name, truth.name(old), n.id)
	case c.policy == replica.Newest, truth.overrules(name, incoming, old):
	case !twoWay(from, n.mode()) && c.givesWay(n, name, old, incoming):
		if !n.mode().Passive() { // Its peers may have that change too.
			truth.overrule(name, incoming, old)
		}
	default:
		c.failf("a hidden conflict: %s replaced %s on %s", truth.name(incoming), truth.name(old), n.id)
	}
}

// givesWay reports whether the node itself changed the slot, from something that the incoming save overrules.
func (c checks) givesWay(n *node, name string, old, incoming envelope.Hash) bool {
	overruled := func(base envelope.Hash) bool { return c.truth.overrules(name, incoming, base) }
	return slices.ContainsFunc(n.game.changedFrom(name, old), overruled)
}

// directSend fails if a collector's save replaces one that the collector had not seen.
func (c checks) directSend(n *node, name string, old envelope.Hash, sent *save) {
	truth := c.truth
	oldWasSent := truth.saves[old] != nil && truth.saves[old].maker.mode() == replica.Collect
	known := slices.ContainsFunc(sent.seen, func(seen envelope.Hash) bool { return truth.overrules(name, seen, old) })
	if !old.IsZero() && !sent.forced && !oldWasSent && !known && c.policy == replica.Manual {
		c.failf("an overtaken send: %s replaced %s on %s", sent.name, truth.name(old), n.id)
	}
	truth.choose(name, sent.hash, old)
	truth.overrule(name, sent.hash, n.state(name).Head.Hash)
}

// applied judges one Apply.
func (c checks) applied(n *node, name string, result saves.Result) {
	commits := n.store.newCommits()
	for _, made := range commits {
		c.logCommit(n, made)
		for _, e := range made.Entries {
			c.entry(n, made, e)
		}
	}
	for _, step := range result.Offers {
		stores := func(made commit) bool { return reflect.DeepEqual(made.Record.State, step.State) }
		if step.Action != replica.None && !slices.ContainsFunc(commits, stores) {
			c.failf("an offer that is not durable: %s offers %s", n.id, c.truth.describe(step.State))
		}
	}
	if v := result.View; v != nil && !reflect.DeepEqual(sides(v.Record.State), sides(n.state(name))) {
		c.failf("an offer that is not durable: %s shows %s", n.id, c.truth.describe(v.Record.State))
	}
	c.nothingLost(n, name)
}

func (c checks) logCommit(n *node, made commit) {
	if intent := made.Record.Intent; intent != nil {
		c.logf("  %s %s: intends %s", n.id, made.Slot, c.truth.describe(intent.State))
		return
	}
	file := c.truth.name(made.Record.Disk.Hash)
	if !made.Record.Disk.Present() {
		file = "absent"
	}
	c.logf("  %s %s: %s, and the file is %s", n.id, made.Slot, c.truth.describe(made.Record.State), file)
}

// entry judges a version that has been added to history.
func (c checks) entry(n *node, made commit, e history.Entry) {
	byGame := e.Role == history.InSlot && !e.Written
	if byGame {
		c.noteNewGame(n, made)
	}
	if e.Version.Deleted {
		return
	}
	v := c.truth.saves[e.Version.Hash]
	data, _ := n.store.Cached(made.Slot, e.Version.Hash)
	switch read := n.process.read; {
	case v == nil || string(data) != string(v.data):
		c.failf("bytes that nobody saved: %s in the history of %s", c.truth.name(e.Version.Hash), n.id)
	case v.damaged != (e.Version.Damage != ""):
		c.failf("a wrong verdict: %s has %s with the damage %q", n.id, v.name, e.Version.Damage)
	case byGame && read.byNode && read.hash == v.hash:
		c.failf("a write was taken for the game's save: %s on %s", v.name, n.id)
	case e.Role == history.NotInSlot && c.net.sender != nil:
		c.conflict(n, made, v)
	}
	if v.vector == nil {
		v.vector = e.Version.Vector
	}
}

// noteNewGame marks a node's links if it has given up its head.
func (c checks) noteNewGame(n *node, made commit) {
	old := made.before.State.Head
	if old.Exists() && !covers(sides(made.Record.State), old.Vector) {
		for _, l := range c.net.links {
			l.newGame = l.newGame || l.to == n
		}
	}
}

// conflict fails if a save that was simply played on from the slot's is taken for a rival.
func (c checks) conflict(n *node, made commit, incoming *save) {
	head, old := made.before.State.Head, c.truth.saves[made.before.Disk.Hash]
	if c.truth.rolledBack || old == nil || !made.before.Disk.Present() {
		return
	}
	plain := old.hash == head.Hash && head.Vector.Equal(old.vector) && !old.unknownParent
	if plain && containsHash(made.Record.State.Rivals, incoming.hash) && c.truth.playedOnFrom(incoming.hash, old.hash) {
		c.failf("a false conflict: %s was played on from %s, which %s has", incoming.name, old.name, n.id)
	}
}

// nothingLost fails if a node offers a version that it could not give back, or has lost a save that was in the slot.
func (c checks) nothingLost(n *node, name string) {
	record := n.store.record(name)
	for _, v := range slices.Concat(sides(record.State), record.State.Evidence) {
		if !v.Deleted && !n.store.hasVersion(content{name, v.Hash}) {
			c.failf("a version vanished: %s is not in the history of %s", c.truth.name(v.Hash), n.id)
		}
	}
	var lost []string
	for kept := range n.mustKeep {
		if kept.slot != name || n.store.hasVersion(kept) {
			continue
		}
		if waits := record.Intent != nil && n.files.hash(tempName(name)) == kept.hash; !waits {
			lost = append(lost, c.truth.name(kept.hash))
		}
	}
	if len(lost) > 0 {
		c.failf("a save was lost: %s was in %s of %s, and is not in its history", slices.Min(lost), name, n.id)
	}
}

// covers reports whether one of the versions is the vector's, or descends from it.
func covers(versions []replica.Version, vector envelope.Vector) bool {
	return slices.ContainsFunc(versions, func(v replica.Version) bool { return v.Vector.Covers(vector) })
}
