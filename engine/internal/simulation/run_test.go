package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/settings"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// These are at least as long as a Manager's own waits.
const (
	answerTimeout = 30 * time.Second
	longestRetry  = 10 * time.Second
)

// scenario is what differs between a run with independent slots and a run with a set.
type scenario interface {
	plan() plan
	// heal comes once the faults have ended, and all nodes are running and linked.
	heal()
	// settled judges the nodes once they have fallen quiet.
	settled()
	// applied judges one Apply. faulted says that a disk operation has failed in it.
	applied(n *node, name string, result saves.Result, faulted bool)
	// swapping comes just before a node changes a slot. displaced is zero if the slot is absent.
	swapping(n *node, w slot.Write, displaced file)
	// gameSaves has the game save in the middle of a node's write to a slot.
	gameSaves(n *node, name string)
}

// plan is what a scenario has chosen for one run.
type plan struct {
	actions           []action
	mostNodes         int
	delays            []time.Duration // How long the watcher may take.
	sets, independent []string        // The settings.
}

// simulation is one run. Every choice of players, disks and network is drawn from its seed.
type simulation struct {
	*rand.Rand
	t    *testing.T
	seed uint64
	log  []string
	// yields makes goroutines give way to each other often, so that they run in another order than usual.
	yields bool

	scenario scenario
	plan
	policy replica.Policy
	nodes  []*node
	pairs  [][2]*node // The nodes that are each other's peers.
	net    *network
	truth  *truth
	inodes uint64 // How many have been used.
}

func newSimulation(seed uint64) *simulation {
	s := &simulation{Rand: rand.New(rand.NewPCG(seed, 0)), seed: seed, truth: newTruth()}
	s.net, s.scenario = &network{s: s}, slotRun{s}
	return s
}

// run returns all that happened.
func (s *simulation) run(t *testing.T) []string {
	synctest.Test(t, func(t *testing.T) {
		s.t = t
		defer s.net.cut(func(_, _ *node) bool { return true })
		s.populate()
		for range 20 + s.IntN(130) {
			s.pass(time.Millisecond)
			s.act(pick(s, s.nodes...), slotNames[s.IntN(5)/4])
			s.deliverSome()
		}
		s.endFaults()
		s.scenario.heal()
	})
	return s.log
}

func (s *simulation) deliverSome() {
	s.catchUp()
	for left := s.IntN(2 * len(s.nodes)); left > 0 && len(s.net.frames) > 0; left-- {
		s.net.deliver(true)
	}
}

func (s *simulation) populate() {
	const both, send, receive, collect = replica.Both, replica.Send, replica.Receive, replica.Collect
	s.policy, s.plan = pick(s, replica.Manual, replica.Manual, replica.Newest), s.scenario.plan()
	modes := pick(s, [][]replica.Mode{
		{both}, {both, both, receive}, {send, receive}, {both, both, send, receive, receive, collect},
	}...)
	for i := range 2 + s.IntN(s.mostNodes-1) {
		c := config.Default()
		c.Mode, c.OnConflict = string(pick(s, modes...)), string(s.policy)
		c.Sets, c.Independent = s.sets, s.independent
		c.Serializer = envelope.Serializers()[s.IntN(8)/7].Name()
		c.DiffInterval.Duration = pick(s, 0, 0, time.Second)
		c.SyncDeletes, c.Bak = !s.oneIn(5), s.oneIn(2)
		id := string(rune('a' + i))
		set, err := settings.New(c, settings.Identity{ID: id, Name: id})
		s.must(err)
		n := newNode(s, set)
		if s.policy == replica.Manual {
			n.skew = pick(s, -1, 0, time.Duration(1)) * 365 * 24 * time.Hour
		}
		s.logf("%s is in mode %s, %s, sync_deletes: %v", id, c.Mode, s.policy, c.SyncDeletes)
		n.start()
		surePeer := s.IntN(max(i, 1))
		for j, other := range s.nodes {
			if j == surePeer || s.oneIn(2) {
				s.pairs = append(s.pairs, [2]*node{other, n})
			}
		}
		s.nodes = append(s.nodes, n)
	}
}

// catchUp stops the nodes that have crashed, and does the refreshes whose time has come.
func (s *simulation) catchUp() {
	s.net.gather()
	for _, n := range s.nodes {
		for n.running() && !n.faults.hasCrashed() && n.process.refreshOne() {
			s.net.gather()
		}
		if n.faults.hasCrashed() {
			s.logf("%s has crashed", n.id)
			n.stop()
		}
	}
}

// pass lets time go by, and does each refresh at its moment.
func (s *simulation) pass(d time.Duration) {
	s.catchUp()
	for end := time.Now().Add(d); time.Now().Before(end); s.catchUp() {
		next := end
		for _, n := range s.nodes {
			if !n.running() {
				continue
			}
			for _, r := range n.process.refreshes {
				if r.at.Before(next) {
					next = r.at
				}
			}
		}
		time.Sleep(time.Until(next))
	}
}

func (s *simulation) endFaults() {
	s.logf("healing")
	for _, n := range s.nodes {
		n.faults.set(faultPlan{})
		n.start()
		n.process.scan()
	}
	for _, pair := range s.pairs {
		s.net.connect(pair[0], pair[1])
	}
	s.settle()
}

// settle delivers frames until none is sent again.
func (s *simulation) settle() {
	const mostFrames = 3000
	s.catchUp()
	busy := func(n *node) bool { return n.process.busy() }
	for delivered := 0; ; {
		for ; len(s.net.frames) > 0; delivered++ {
			s.net.deliver(false)
			if delivered > mostFrames {
				s.failf("no agreement: the nodes never fall quiet")
			}
		}
		// In one long step, a retry would time out before it was delivered.
		deadline := time.Now().Add(answerTimeout + longestRetry)
		for len(s.net.frames) == 0 && slices.ContainsFunc(s.nodes, busy) && time.Now().Before(deadline) {
			s.pass(time.Second)
		}
		if len(s.net.frames) == 0 {
			break
		}
	}
	s.scenario.settled()
}

func pick[T any](s *simulation, from ...T) T { return from[s.IntN(len(from))] }

func (s *simulation) oneIn(n int) bool { return s.IntN(n) == 0 }

func (s *simulation) logf(format string, args ...any) {
	s.log = append(s.log, fmt.Sprintf(format, args...))
}

func (s *simulation) failf(format string, args ...any) {
	if testing.Verbose() {
		s.t.Log(strings.Join(s.log, "\n"))
	}
	s.t.Fatalf("SAVESCOPE_SEED=%d (-v shows every step): %s", s.seed, fmt.Sprintf(format, args...))
}

func (s *simulation) must(err error) {
	if err != nil {
		s.failf("%v", err)
	}
}
