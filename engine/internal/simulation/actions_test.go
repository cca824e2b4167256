package simulation

import (
	"slices"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/replica"
)

// action is one thing that can happen to a machine, and perhaps to one of its slots.
type action struct {
	weight   int  // How often it happens, compared with the others.
	always   bool // Every seed has it, at that weight.
	possible func(*node) bool
	do       func(n *node, name string)
}

// varied leaves out some actions and makes others frequent, so that each seed goes deep into a few of them.
func (s *simulation) varied(lists ...[]action) []action {
	actions := slices.Concat(lists...)
	for i, a := range actions {
		if !a.always {
			actions[i].weight *= pick(s, 0, 1, 1, 4)
		}
	}
	return actions
}

// act does one of the seed's actions that is possible on a machine.
func (s *simulation) act(n *node, name string) {
	var draw []*action
	for i, a := range s.actions {
		if a.possible == nil || a.possible(n) {
			for range a.weight {
				draw = append(draw, &s.actions[i])
			}
		}
	}
	pick(s, draw...).do(n, name)
}

func playerActions(s *simulation) []action {
	plays := func(n *node) bool { return n.mode() != replica.Collect }
	playsAndRuns := func(n *node) bool { return plays(n) && n.running() }
	collects := func(n *node) bool { return !plays(n) && n.running() }
	// A node needs a few seconds to be sure of a delete or of damage.
	perhapsWait := func() { s.pass(pick(s, 0, 4*time.Second, 4*time.Second)) }
	return []action{
		{weight: 24, always: true, possible: plays, do: func(n *node, name string) { n.game.play(name) }},
		{weight: 1, possible: plays, do: func(n *node, name string) { n.game.reinstall(name) }},
		{weight: 3, possible: plays, do: func(n *node, name string) { n.game.saveOver(name) }},
		{weight: 3, possible: plays, do: func(n *node, name string) {
			n.game.replace(name, envelope.Hash{})
			perhapsWait()
		}},
		{weight: 2, possible: plays, do: func(n *node, name string) {
			n.game.replace(name, pick(s, s.nodes...).soundFile(name))
		}},
		{weight: 2, possible: plays, do: func(n *node, name string) {
			n.game.crash(name)
			perhapsWait()
		}},
		{weight: 1, possible: playsAndRuns, do: func(n *node, name string) { operator{n}.restore(name) }},
		{weight: 5, possible: (*node).running, do: func(n *node, name string) { operator{n}.resolve(name) }},
		{weight: 5, possible: collects, do: func(n *node, name string) {
			operator{n}.directSend(pick(s, s.nodes...), name, s.oneIn(4))
		}},
	}
}

// machineActions takes whether there are rollbacks, since some checks are only for a seed that has none.
func machineActions(s *simulation, rollbacks bool, newFaults func(*simulation) faultPlan) []action {
	return []action{
		{weight: 22, always: true, do: func(*node, string) {
			pair := pick(s, s.pairs...)
			s.net.connect(pair[0], pair[1])
		}},
		{weight: 3, do: func(*node, string) {
			side := s.Uint()
			s.logf("partition %b", side%64)
			s.net.cut(func(a, b *node) bool { return side>>(a.id[0]-'a')&1 != side>>(b.id[0]-'a')&1 })
		}},
		{weight: 3, possible: (*node).running, do: func(n *node, _ string) { n.stop() }},
		{weight: 30, always: true, possible: func(n *node) bool { return !n.running() }, do: func(n *node, _ string) {
			n.start()
		}},
		{weight: 4, always: true, do: func(n *node, _ string) {
			s.logf("%s is backed up", n.id)
			n.backup = n.clone()
		}},
		{weight: 4, possible: func(*node) bool { return rollbacks }, do: func(n *node, _ string) {
			n.rollBack()
			if s.oneIn(2) {
				n.start()
			}
		}},
		{weight: 5, do: func(n *node, _ string) { n.setFaults(newFaults(s)) }},
		{weight: 2, possible: (*node).running, do: func(n *node, _ string) {
			s.logf("%s resyncs", n.id)
			n.process.manager.Resync("")
		}},
		{weight: 2, possible: (*node).running, do: func(n *node, _ string) { n.process.scan() }},
		{weight: 5, always: true, do: func(*node, string) { s.pass(pick(s, time.Second, answerTimeout)) }},
	}
}
