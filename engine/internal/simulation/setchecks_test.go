package simulation

import (
	"reflect"
	"slices"

	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/internal/saves"
	"savescope/engine/replica"
)

// setChecks judges the nodes of a setRun.
type setChecks struct{ *setRun }

// applied judges one Apply.
func (c setChecks) applied(n *node, result saves.Result) {
	commits := n.store.newCommits()
	for _, made := range commits {
		checks{c.s}.logCommit(n, made)
		for _, e := range made.Entries {
			c.entry(n, made, e)
		}
		c.decision(n, made)
	}
	c.logSets(n)
	for _, step := range result.Offers {
		stores := func(made commit) bool {
			return made.Slot == step.Slot && reflect.DeepEqual(sides(made.Record.State), sides(step.State))
		}
		if step.Action != replica.None && !slices.ContainsFunc(commits, stores) {
			c.s.failf("an offer that is not durable: %s offers %s", n.id, c.s.truth.describe(step.State))
		}
	}
	for _, name := range n.store.slots() {
		checks{c.s}.nothingLost(n, name)
	}
	for _, p := range placesOf(n) {
		c.mix.judge(p)
	}
}

// logSets shows what a node has learnt, whenever that changes.
func (c setChecks) logSets(n *node) {
	var members [][]string
	for _, set := range n.process.index.Sets().All() {
		members = append(members, set.Members)
	}
	if !reflect.DeepEqual(members, c.learnt[n]) {
		c.learnt[n] = members
		c.s.logf("  %s has the sets %v", n.id, members)
	}
}

// entry judges a version that has been added to history.
func (c setChecks) entry(n *node, made commit, e history.Entry) {
	if e.Version.Deleted {
		return
	}
	v := c.s.truth.saves[e.Version.Hash]
	data, _ := n.store.Cached(made.Slot, e.Version.Hash)
	switch {
	case v == nil || string(data) != string(v.data):
		c.s.failf("bytes that nobody saved: %s in the history of %s", c.s.truth.name(e.Version.Hash), n.id)
	case v.damaged != (e.Version.Damage != ""):
		c.s.failf("a wrong verdict: %s has %s with the damage %q", n.id, v.name, e.Version.Damage)
	case savedByGame(e) && c.mix.company[v.hash] == 0:
		c.mix.company[v.hash] = 1 << fileNumber(made.Slot)
		if e.Save > 0 {
			c.mix.company[v.hash] = place{n, ""}.setOf(fileNumber(made.Slot)) & place{n, ""}.known()
		}
	}
	n.mustKeep[content{made.Slot, v.hash}] = true
}

func savedByGame(e history.Entry) bool { return e.Role == history.InSlot && !e.Written }

// decision judges a commit in which a node decides to replace a file for a peer, and notes what a person has chosen.
func (c setChecks) decision(n *node, made commit) {
	before, intent, state := made.before, made.Record.Intent, made.Record.State
	if old := before.Intent; old.InSet() || old != nil && (intent == nil || intent.Version.Hash == old.Version.Hash) {
		return // It was decided before.
	}
	if intent != nil {
		state = intent.State
	}
	switch {
	case slices.ContainsFunc(made.Entries, savedByGame):
	case c.s.net.sender != nil && intent != nil && !intent.NoFile:
		c.write(n, made.Slot, before, intent.Version.Hash)
	case c.s.net.sender != nil && c.s.net.sender.mode() == replica.Collect:
		c.s.truth.choose(made.Slot, state.Head.Hash, before.State.Head.Hash)
	case c.command != nil:
		c.noteChoice(n, made, state)
	}
}

// noteChoice tells the truth what an operator has put in place of what.
func (c setChecks) noteChoice(n *node, made commit, state replica.State) {
	truth, old := c.s.truth, made.before.State
	if intent := made.Record.Intent; intent != nil && !intent.NoFile {
		truth.choose(made.Slot, intent.Version.Hash, made.before.Good.Hash)
		n.game.noteChange(made.Slot, made.before.Good.Hash, intent.Version.Hash)
	}
	truth.choose(made.Slot, state.Head.Hash, old.Head.Hash)
	if _, resolves := c.command.(saves.Resolve); resolves && len(state.Rivals) == 0 {
		for _, v := range old.Rivals {
			truth.choose(made.Slot, state.Head.Hash, v.Hash)
		}
	}
}

// write judges a peer's version of one file. That the files come as a whole save is the mixCheck's to say.
func (c setChecks) write(n *node, name string, record history.Record, incoming envelope.Hash) {
	s, truth, sender := c.s, c.s.truth, c.s.net.sender
	v, from, old := truth.saves[incoming], sender.mode(), record.Good.Hash
	if record.Disk.Damage != "" && !n.mode().Passive() { // The game may have ruined a file that was only ever held.
		old = record.State.Head.Hash
	}
	switch {
	case v != nil && v.damaged:
		s.failf("damage has spread: %s wrote %s to %s", sender.id, v.name, n.id)
	case from == replica.Collect && n.mode() != replica.Send:
		if v != nil && record.Disk.Present() {
			checks{s}.directSend(n, name, old, v)
		}
		truth.choose(name, incoming, old)
		truth.choose(name, incoming, record.State.Head.Hash)
	case n.mode() == replica.Send, from.Passive() && !n.mode().Passive():
		s.failf("against the modes: %s wrote to %s", sender.id, n.id)
	case s.policy == replica.Newest, old.IsZero(), !record.Disk.Present(), truth.overrules(name, incoming, old):
	case !twoWay(from, n.mode()) && checks{s}.givesWay(n, name, old, incoming):
		if !n.mode().Passive() { // Its peers may have that change too.
			truth.overrule(name, incoming, old)
		}
	default:
		s.failf("a hidden conflict: %s replaced %s on %s", truth.name(incoming), truth.name(old), n.id)
	}
}
