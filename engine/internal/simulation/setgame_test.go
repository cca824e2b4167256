package simulation

import (
	"slices"
	"strconv"
	"time"

	"savescope/engine/envelope"
)

// setGame is a game whose save is several files. Each of its saves writes some of them, and may add or remove one.
type setGame struct {
	place
	mix *mixCheck
	// habit is the files that it mostly writes, so that nodes learn different sets.
	habit group
	last  image // What the folder had after its last save.
}

// fileChange is one step of a save.
type fileChange struct {
	file            int
	removes, breaks bool
}

// saveManner is how a save is made.
type saveManner struct {
	gap         time.Duration // Between two files. All of them are less than a second from the first.
	keptRunning bool          // The game has not loaded what came to the folder since its last save.
	duringWrite bool          // The node is in the middle of an Apply.
}

// randomChanges returns a save that writes at least one file.
func (g *setGame) randomChanges() (changes []fileChange) {
	s, now := g.n.s, g.disk()
	for _, i := range s.Perm(len(setFiles)) {
		switch {
		case !g.habit.has(i) && !s.oneIn(8):
		case len(changes) > 0 && !now[i].IsZero() && s.oneIn(6):
			changes = append(changes, fileChange{file: i, removes: true})
		case now == image{} || s.truth.isDamaged(now[i]) || s.oneIn(2):
			changes = append(changes, fileChange{file: i})
		}
	}
	if len(changes) == 0 {
		return []fileChange{{file: s.IntN(len(setFiles))}}
	}
	return changes
}

func (g *setGame) randomGap() time.Duration {
	return pick[time.Duration](g.n.s, 0, 0, 10, 250) * time.Millisecond
}

// play makes a whole save.
func (g *setGame) play(keptRunning bool) {
	changes := g.randomChanges()
	if g.n.s.oneIn(2) { // A removal can come first.
		slices.Reverse(changes)
	}
	g.save(changes, saveManner{gap: g.randomGap(), keptRunning: keptRunning})
}

// die stops in the middle of a save. Between two files, nothing shows that the save is not whole, so it counts as one.
func (g *setGame) die() {
	changes := g.randomChanges()
	changes = changes[:1+g.n.s.IntN(len(changes))]
	changes[len(changes)-1].breaks = !g.n.s.oneIn(4)
	g.save(changes, saveManner{gap: g.randomGap()})
}

// playAll writes every file.
func (g *setGame) playAll() {
	var changes []fileChange
	for i := range setFiles {
		changes = append(changes, fileChange{file: i})
	}
	g.save(changes, saveManner{})
}

func (g *setGame) save(changes []fileChange, manner saveManner) {
	s, folder := g.n.s, g.mix.folder(g.place)
	if folder.gameSaves {
		return
	}
	if !manner.keptRunning {
		g.n.game.restart()
	}
	folder.gameSaves = true
	for i, change := range changes {
		if i > 0 && manner.gap > 0 {
			s.pass(manner.gap)
			s.deliverSome()
		}
		g.change(change, manner)
	}
	folder.gameSaves, g.last = false, g.disk()
	if !manner.duringWrite {
		g.mix.judge(g.place)
	}
}

func (g *setGame) change(change fileChange, manner saveManner) {
	n, truth, name := g.n, g.n.s.truth, g.slot(change.file)
	old, loaded := n.soundFile(name), n.soundFile(name)
	if manner.keptRunning {
		loaded = truth.sound(g.last[change.file])
	}
	var hash envelope.Hash
	if !change.removes || change.breaks {
		hash = truth.newSave(n, loaded, change.breaks).hash
	}
	if old != loaded && !hash.IsZero() && !change.breaks && !manner.duringWrite && g.cameDuringRun(name) {
		n.game.savedOver[name], old = savedOver{old, n.game.run}, loaded
	}
	if !change.breaks {
		for _, replaced := range []envelope.Hash{old, loaded} {
			truth.overrule(name, hash, replaced)
			n.game.noteChange(name, replaced, hash)
		}
	}
	n.s.logf("%s saves %s in %s", n.id, truth.name(hash), name)
	n.game.put(name, hash)
	n.files.sync(func(other string) bool { return other == name })
	g.mix.gameWrote(g.place, change.file, manner.duringWrite)
}

// cameDuringRun reports whether a slot has a peer's version that the node knows this run of the game never loaded.
// A save over that must not replace it on the peer.
func (g *setGame) cameDuringRun(name string) bool {
	record := g.n.store.record(name)
	recorded := record.Disk.Present() && record.Disk.Hash == g.n.files.hash(name) && g.unfinished() == 0
	return recorded && record.Received.Play == strconv.Itoa(g.n.game.run) && !g.n.mode().Passive()
}
