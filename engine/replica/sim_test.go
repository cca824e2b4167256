package replica

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"savescope/engine/envelope"
)

var simSlots = []string{"s", "t"}

// sim is 2 to 6 real Managers, with every choice of players, disks and network drawn from one seed.
type sim struct {
	*rand.Rand
	t      *testing.T
	seed   uint64
	log    []string
	policy Policy

	nodes  []*simNode
	pairs  [][2]*simNode // those that are each other's peers
	links  []*simLink
	frames []simFrame
	sender *simNode // of the frame that is being delivered

	saves      map[envelope.Hash]*simSave
	overruled  map[simKey][]envelope.Hash
	chosen     map[envelope.Hash]bool
	abandoned  map[envelope.Hash]bool // by a reinstall, perhaps before any peer had it
	rolledBack bool
}

func TestSimulation(t *testing.T) { simulateFrom(t, 1, 60) }

// These once found a resync that waited for ever on a delete, a rollback that forgot a one-way sender's counter,
// and a save that won by its time over one that was played on from it.
func TestSimulationOfSeedsThatOnceFailed(t *testing.T) {
	for _, seed := range []uint64{5203, 7279, 9255, 10238, 12366} {
		simulate(t, seed)
	}
}

func TestProofSimulation(t *testing.T) {
	simulateFrom(t, 1000, map[bool]uint64{false: 500, true: 20_000}[fullProof(t)])
}

func TestSimulationRepeatsFromItsSeed(t *testing.T) {
	for seed := range uint64(10) {
		if !slices.Equal(simulate(t, seed), simulate(t, seed)) {
			t.Fatalf("seed %d ran in two ways", seed)
		}
	}
}

func fullProof(t *testing.T) bool {
	level := os.Getenv("SAVESCOPE_PROOF")
	if level != "short" && level != "full" {
		t.Skip("SAVESCOPE_PROOF is not short or full")
	}
	return level == "full"
}

func simulateFrom(t *testing.T, first, count uint64) {
	first, err := strconv.ParseUint(cmp.Or(os.Getenv("SAVESCOPE_SEED"), fmt.Sprint(first)), 10, 64)
	if err != nil {
		t.Fatalf("SAVESCOPE_SEED: %v", err)
	}
	for i := range count {
		simulate(t, first+i)
	}
}

// simulate returns all that happened.
func simulate(t *testing.T, seed uint64) []string {
	s := &sim{Rand: rand.New(rand.NewPCG(seed, 0)), seed: seed,
		saves: map[envelope.Hash]*simSave{}, overruled: map[simKey][]envelope.Hash{}, chosen: map[envelope.Hash]bool{},
		abandoned: map[envelope.Hash]bool{}}
	synctest.Test(t, func(t *testing.T) {
		s.t = t
		defer s.cut(func(_, _ *simNode) bool { return true })
		s.populate()
		rollbacks := s.IntN(2) == 0
		for range 20 + s.IntN(120) {
			s.act(pick(s, s.nodes...), simSlots[s.IntN(5)/4], rollbacks)
			s.gather()
			for n := s.IntN(2 * len(s.nodes)); n > 0 && len(s.frames) > 0; n-- {
				s.deliver(true)
			}
			s.checkRecords()
		}
		s.heal()
	})
	return s.log
}

func (s *sim) populate() {
	s.policy = pick(s, Manual, Manual, Newest)
	modes := pick(s, []Mode{Both}, []Mode{Both, Both, Receive}, []Mode{Both, Both, Send, Receive, Receive, Collect})
	for i := range 2 + s.IntN(5) {
		n := &simNode{s: s, id: string(rune('a' + i)), simDisk: emptyDisk(), backup: emptyDisk()}
		n.settings = Settings{Self: envelope.Origin{ID: n.id}, Mode: pick(s, modes...), OnConflict: s.policy,
			Serializer: envelope.Serializers()[s.IntN(8)/7], DiffInterval: pick(s, 0, 0, time.Second)}
		if s.policy == Manual {
			n.skew = pick(s, -1, 0, time.Duration(1)) * 365 * 24 * time.Hour
		}
		s.logf("%s is in mode %s, %s", n.id, n.settings.Mode, s.policy)
		n.start()
		for j, sure := 0, s.IntN(max(i, 1)); j < i; j++ {
			if j == sure || s.IntN(2) == 0 {
				s.pairs = append(s.pairs, [2]*simNode{s.nodes[j], n})
			}
		}
		s.nodes = append(s.nodes, n)
	}
}

func (s *sim) act(n *simNode, slot string, rollbacks bool) {
	pass(time.Millisecond)
	s.gather()
	plays, running := n.settings.Mode != Collect, n.Manager != nil
	switch roll := s.IntN(100); {
	case roll < 5 && !plays && running:
		n.give(pick(s, s.nodes...), slot, s.IntN(4) == 0)
	case roll < 24 && plays:
		n.play(slot)
	case roll < 26 && plays && running:
		n.reinstall(slot)
	case roll < 28 && plays && running:
		n.saveOver(slot)
	case roll < 30 && plays:
		n.replace(slot, envelope.Hash{})
	case roll < 32 && plays:
		n.replace(slot, pick(s, s.nodes...).files[slot])
	case roll < 34 && plays && running:
		n.crash(slot)
	case roll < 40:
		n.resolve(slot)
	case roll < 62:
		pair := pick(s, s.pairs...)
		s.connect(pair[0], pair[1])
	case roll < 66:
		side := s.Uint()
		s.logf("partition %b", side%64)
		s.cut(func(a, b *simNode) bool { return side>>(a.id[0]-'a')&1 != side>>(b.id[0]-'a')&1 })
	case roll < 70:
		n.stop()
	case roll < 82:
		n.start()
	case roll < 86:
		n.backup = n.clone()
	case roll < 90 && rollbacks:
		n.rollBack()
		for range s.IntN(2) {
			n.start()
		}
	case roll < 93:
		n.failure = pick(s, nil, nil, ErrBusy, errors.New("the disk is full"))
	case roll < 95 && running:
		s.logf("%s resyncs", n.id)
		n.Resync("")
	default:
		pass(pick(s, time.Second, answerTimeout))
	}
}

// heal ends the faults, then the conflicts, and then has each player save once more.
func (s *sim) heal() {
	s.logf("healing")
	for _, n := range s.nodes {
		n.failure = nil
		n.start()
	}
	for _, pair := range s.pairs {
		s.connect(pair[0], pair[1])
	}
	s.settle()
	s.checkSurvivors()
	for _, n := range s.nodes {
		for _, slot := range simSlots {
			n.resolve(slot)
			s.settle()
		}
	}
	for _, n := range s.nodes {
		if !n.settings.Mode.Passive() {
			pass(time.Millisecond)
			hash := n.play("s")
			s.settle()
			s.checkSpread(n, "s", hash)
		}
	}
}

// settle delivers frames until none is sent again.
func (s *sim) settle() {
	s.gather()
	for delivered := 0; ; {
		for ; len(s.frames) > 0; delivered++ {
			s.deliver(false)
			if delivered > 1500 {
				s.failf("no agreement: the nodes never fall quiet")
			}
		}
		if !slices.ContainsFunc(s.nodes, (*simNode).pending) {
			break
		}
		for waited := time.Duration(0); waited < answerTimeout+lastRetry && len(s.frames) == 0; waited += lastRetry {
			pass(lastRetry) // in one step, a retry would time out before it was delivered
			s.gather()
		}
		if len(s.frames) == 0 {
			break
		}
	}
	s.checkRecords()
	s.checkAgreement()
}

func (n *simNode) pending() bool {
	return slices.ContainsFunc(n.rec.Slots(), func(slot string) bool { return n.Progress(slot).Pending() })
}

func pick[T any](s *sim, from ...T) T { return from[s.IntN(len(from))] }

func (s *sim) logf(format string, args ...any) { s.log = append(s.log, fmt.Sprintf(format, args...)) }

func (s *sim) failf(format string, args ...any) {
	if testing.Verbose() {
		s.t.Log(strings.Join(s.log, "\n"))
	}
	s.t.Fatalf("SAVESCOPE_SEED=%d (-v shows every step): %s", s.seed, fmt.Sprintf(format, args...))
}

func (s *sim) must(err error) {
	if err != nil {
		s.failf("%v", err)
	}
}

func (s *sim) name(hash envelope.Hash) string {
	if save := s.saves[hash]; save != nil {
		return save.name
	}
	return cmp.Or(hash.Short(), "nothing")
}

func (s *sim) describe(state State) string {
	var sides []string
	for _, v := range state.good() {
		sides = append(sides, fmt.Sprintf("%s [%s]", s.name(v.Hash), v.Vector))
	}
	return strings.Join(sides, " vs ")
}
