package simulation

import (
	"maps"
	"slices"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/whole"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// setRun is the scenario in which a save is several files. The sets setting says so, or the nodes have to learn it.
type setRun struct {
	s        *simulation
	mix      *mixCheck
	games    map[*node]*setGame
	resolved map[place]bool       // An operator has resolved a conflict there.
	learnt   map[*node][][]string // The sets that were last logged.
	command  saves.Input          // What an operator is having applied, or nil.
}

func newSetSimulation(seed uint64) *simulation {
	s := newSimulation(seed)
	s.scenario = &setRun{
		s: s, mix: newMixCheck(s), games: map[*node]*setGame{},
		resolved: map[place]bool{}, learnt: map[*node][][]string{},
	}
	return s
}

func (r *setRun) plan() plan {
	s := r.s
	p := plan{
		actions:   s.varied(r.actions(), machineActions(s, false, randomSetFaults)),
		mostNodes: 4, delays: []time.Duration{0, 0, 0, 2 * time.Millisecond, 100 * time.Millisecond},
	}
	if s.oneIn(2) {
		p.sets = []string{"w/"}
	}
	s.logf("sets: %v", p.sets)
	return p
}

func (r *setRun) game(n *node) *setGame {
	if r.games[n] == nil {
		habit := pick(r.s, allFiles, allFiles, 0b11, 0b110, 0b1100)
		r.games[n] = &setGame{place: place{n, ""}, mix: r.mix, habit: habit}
	}
	return r.games[n]
}

func (r *setRun) operator(n *node) setOperator { return setOperator{pick(r.s, placesOf(n)...), r} }

func (r *setRun) actions() []action {
	s := r.s
	plays := func(n *node) bool { return n.mode() != replica.Collect }
	playsAndRuns := func(n *node) bool { return plays(n) && n.running() }
	collects := func(n *node) bool { return !plays(n) && n.running() }
	// A node needs a second to be sure of a save, and a few to be sure of damage.
	perhapsWait := func() { s.pass(pick[time.Duration](s, 0, 1200, 1200, 4000) * time.Millisecond) }
	return []action{
		{weight: 20, always: true, possible: plays, do: func(n *node, _ string) {
			r.game(n).play(false)
			perhapsWait()
		}},
		{weight: 2, possible: plays, do: func(n *node, _ string) { r.game(n).play(true) }},
		{weight: 2, possible: plays, do: func(n *node, _ string) {
			r.game(n).die()
			perhapsWait()
		}},
		{weight: 1, possible: playsAndRuns, do: func(n *node, _ string) { r.fillDisk(n) }},
		{weight: 2, possible: playsAndRuns, do: func(n *node, _ string) { r.operator(n).restore() }},
		{weight: 10, always: true, possible: (*node).running, do: func(n *node, _ string) { r.operator(n).resolve() }},
		{weight: 10, possible: collects, do: func(n *node, _ string) { r.operator(n).directSend(s.oneIn(4)) }},
		{weight: 2, do: func(n *node, _ string) { r.cutPower(n) }},
		{weight: 20, possible: func(n *node) bool { return len(n.files.unsynced) > 0 }, do: func(n *node, _ string) {
			r.cutPower(n)
		}},
		{weight: 8, do: func(n *node, _ string) { n.setFaults(randomSetFaults(s)) }},
		// A save of several files takes many frames, and without this few would arrive before the next.
		{weight: 15, always: true, do: func(*node, string) {
			for left := 40; left > 0 && len(s.net.frames) > 0; left-- {
				s.net.deliver(false)
			}
		}},
	}
}

// fillDisk keeps a save from being recorded for longer than a node waits for a game that is never quiet.
func (r *setRun) fillDisk(n *node) {
	n.setFaults(faultPlan{diskFull: true})
	r.game(n).play(false)
	r.s.pass(whole.NeverQuiet + whole.LongQuiet)
	n.setFaults(faultPlan{})
	r.game(n).play(false)
}

func (r *setRun) cutPower(n *node) {
	n.stop()
	r.s.logf("%s loses power", n.id)
	n.files.cutPower(func() bool { return r.s.oneIn(2) })
	maps.DeleteFunc(n.mustKeep, func(c content, _ bool) bool { // A displaced save may be back in its slot.
		return n.files.hash(c.slot) == c.hash && !n.store.hasVersion(c)
	})
	for _, p := range placesOf(n) {
		r.mix.judge(p)
	}
}

// heal ends the damage and the conflicts, and then has each player save twice more.
func (r *setRun) heal() {
	s, c := r.s, setChecks{r}
	c.survivors()
	players := slices.DeleteFunc(slices.Clone(s.nodes), func(n *node) bool { return n.mode().Passive() })
	for _, n := range s.nodes {
		if now := (place{n, ""}).disk(); slices.ContainsFunc(now[:], s.truth.isDamaged) {
			r.game(n).playAll()
			s.settle()
		}
	}
	r.resolveAll(func(n *node) bool { return n.mode() == replica.Send }) // They never hear of the others' choices.
	r.resolveAll(func(n *node) bool { return n.mode() != replica.Send })
	c.converged()
	for _, n := range players {
		r.game(n).playAll()
		s.settle()
		c.spread(n)
		r.game(n).play(false)
		s.settle()
		c.spread(n)
	}
}

func (r *setRun) resolveAll(on func(*node) bool) {
	for _, n := range r.s.nodes {
		for _, p := range placesOf(n) {
			if on(n) && len(p.conflicted()) > 0 {
				setOperator{p, r}.resolve()
				r.s.settle()
			}
		}
	}
}

func (r *setRun) settled() {
	setChecks{r}.records()
	setChecks{r}.agreement()
}

func (r *setRun) applied(n *node, _ string, result saves.Result, _ bool) {
	setChecks{r}.applied(n, result)
}

func (r *setRun) gameSaves(n *node, _ string) {
	g := r.game(n)
	g.save(g.randomChanges(), saveManner{keptRunning: true, duringWrite: true})
}

func (r *setRun) swapping(n *node, w slot.Write, displaced file) {
	var incoming envelope.Hash
	if !w.Delete {
		incoming = envelope.Sum(w.Data)
	}
	r.s.logf("  %s %s: %s replaces %s", n.id, w.Name, r.s.truth.name(incoming), r.s.truth.name(displaced.hash))
	delete(n.game.savedOver, w.Name)
	if w.Previous != nil && w.Previous.Stamp != displaced.Stamp {
		r.mix.displaced[displaced.hash] = true
	}
	if w.Previous != nil && !displaced.byNode {
		n.mustKeep[content{w.Name, displaced.hash}] = true
	}
}
