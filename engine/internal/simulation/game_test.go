package simulation

import (
	"slices"
	"strconv"
	"time"

	"savescope/engine/envelope"
)

// game is the game on one machine, and the person who copies and deletes its saves. It only changes files, and tells
// the truth what it meant. The node has to find out the rest.
type game struct {
	n         *node
	run       int                      // It goes up whenever the game is started again.
	runs      map[int64]int            // The run that wrote each file, by modification time.
	loaded    map[string]envelope.Hash // By slot: what a peer's version has replaced, until the slot changes again.
	savedOver map[string]savedOver     // By slot, until the node writes there again.
	changes   []change
}

// savedOver is a peer's version that one run of the game has saved over.
type savedOver struct {
	received envelope.Hash
	run      int
}

func newGame(n *node) *game {
	return &game{n: n, runs: map[int64]int{}, loaded: map[string]envelope.Hash{}, savedOver: map[string]savedOver{}}
}

// change is one that was made on this machine.
type change struct {
	slot     string
	from, to envelope.Hash
}

// Current implements saves.Plays.
func (g *game) Current() (string, error) { return strconv.Itoa(g.run), nil }

// OfSave implements saves.Plays.
func (g *game) OfSave(modified time.Time, _ string) (string, error) {
	if run, ok := g.runs[modified.UnixNano()]; ok {
		return strconv.Itoa(run), nil
	}
	return "unknown", nil
}

func (g *game) noteChange(name string, from, to envelope.Hash) {
	g.changes = append(g.changes, change{name, from, to})
}

// changedFrom returns the contents from which this machine's own changes led to one.
func (g *game) changedFrom(name string, hash envelope.Hash) []envelope.Hash {
	bases := []envelope.Hash{hash}
	for _, c := range slices.Backward(g.changes) {
		if c.slot == name && slices.Contains(bases, c.to) {
			bases = append(bases, c.from)
		}
	}
	return bases
}

// put writes a slot's file, or deletes it if the hash is zero.
func (g *game) put(name string, hash envelope.Hash) {
	n := g.n
	delete(g.loaded, name)
	g.excuseUnrecordedWrite(name, hash)
	g.excuseUnrecordedSaveOver(name, hash)
	if hash.IsZero() {
		n.files.remove(name)
	} else {
		written := n.newFile(n.s.truth.saves[hash].data, time.Time{})
		g.runs[written.Stamp.Modified] = g.run
		n.files.put(name, written)
	}
	n.fileChanged(name)
}

// excuseUnrecordedWrite is for a game that replaces a version which the node has swapped in, and has failed to record.
// The node then takes it that the swap never happened, and that the new content comes from what the slot had before.
func (g *game) excuseUnrecordedWrite(name string, hash envelope.Hash) {
	n, truth := g.n, g.n.s.truth
	old := n.files.hash(name)
	if truth.isDamaged(old) && truth.saves[old].unknownParent {
		truth.setUnknownParent(hash)
	}
	if !g.hasUnrecordedWrite(name) {
		return
	}
	truth.setUnknownParent(hash)
	g.noteChange(name, n.store.record(name).Good.Hash, truth.sound(hash))
}

// excuseUnrecordedSaveOver is for a save over a peer's version that is replaced before the node has recorded it, by a
// person or in a later run of the game. Nothing then shows the node that the peer's version was never loaded.
func (g *game) excuseUnrecordedSaveOver(name string, hash envelope.Hash) {
	over, ok := g.savedOver[name]
	if ok && over.run != g.run && over.received == g.n.store.record(name).Good.Hash {
		g.n.s.truth.overrule(name, hash, over.received)
	}
}

// load returns what a slot has. The game is started again if that is not its own save.
func (g *game) load(name string) envelope.Hash {
	if found, present := g.n.files.get(name); found.byNode || !present {
		g.restart()
	}
	return g.n.soundFile(name)
}

func (g *game) restart() {
	g.run++
	clear(g.loaded)
}

// hasUnrecordedWrite reports whether the node has swapped a version into a slot, and has failed to record that.
func (g *game) hasUnrecordedWrite(name string) bool {
	intent := g.n.store.record(name).Intent
	return intent != nil && intent.Version.Hash == g.n.files.hash(name)
}

// play saves on top of whatever the slot has.
func (g *game) play(name string) envelope.Hash {
	truth := g.n.s.truth
	v := truth.newSave(g.n, g.load(name), false)
	truth.overrule(name, v.hash, v.parent)
	g.noteChange(name, v.parent, v.hash)
	g.n.s.logf("%s saves %s in %s", g.n.id, v.name, name)
	g.put(name, v.hash)
	return v.hash
}

// crash leaves half a save in the slot.
func (g *game) crash(name string) {
	v := g.n.s.truth.newSave(g.n, g.load(name), true)
	g.n.s.logf("%s leaves %s in %s", g.n.id, v.name, name)
	g.put(name, v.hash)
}

// saveOver is a save by a game that was running before a peer's version arrived. It overrules only what it loaded.
func (g *game) saveOver(name string) {
	n := g.n
	loaded, running := g.loaded[name]
	if !running || n.files.hash(name).IsZero() || n.mode().Passive() {
		return
	}
	v := n.s.truth.newSave(n, loaded, false)
	n.s.truth.overrule(name, v.hash, loaded)
	n.s.logf("%s saves %s over what came to %s", n.id, v.name, name)
	g.savedOver[name] = savedOver{n.files.hash(name), g.run}
	g.put(name, v.hash)
}

// reinstall replaces the folder, and starts a new game in one slot. That overrules only a delete.
func (g *game) reinstall(name string) {
	n := g.n
	n.s.logf("%s is reinstalled", n.id)
	clear(g.savedOver)
	for _, other := range slotNames {
		g.put(other, envelope.Hash{})
		// A displaced save that is not recorded yet goes with the folder.
		if displaced := (content{other, n.files.hash(tempName(other))}); !n.store.hasVersion(displaced) {
			delete(n.mustKeep, displaced)
		}
		for _, v := range sides(n.state(other)) {
			n.s.truth.abandoned[v.Hash] = true
		}
	}
	n.s.inodes++
	n.files = newFiles(int(n.s.inodes) + 1)
	g.play(name)
	if n.running() {
		n.process.scan()
	}
}

// replace deletes a slot's file, or copies a save that was made before into it.
func (g *game) replace(name string, hash envelope.Hash) {
	g.n.s.logf("%s puts %s in %s", g.n.id, g.n.s.truth.name(hash), name)
	g.restart()
	g.noteChoice(name, hash, g.n.soundFile(name))
	g.put(name, hash)
}

// noteChoice tells the truth that a person has put an earlier save in a slot, or has emptied it.
func (g *game) noteChoice(name string, hash, old envelope.Hash) {
	n, truth := g.n, g.n.s.truth
	truth.choose(name, hash, old)
	if state := n.state(name); n.mode().Passive() && containsHash(state.Rivals, hash) {
		truth.choose(name, hash, state.Head.Hash)
	}
	truth.setUnknownParent(hash)
	g.noteChange(name, old, hash)
}
