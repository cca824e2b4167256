package simulation

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"testing"

	"savescope/engine/delta"
)

// TestMain first uses the shared zstd decoder, whose channels would otherwise belong to one seed's bubble.
func TestMain(m *testing.M) {
	if _, err := delta.Decompress(delta.Compress([]byte("x")), 1); err != nil {
		panic(err)
	}
	m.Run()
}

func TestSimulation(t *testing.T) { simulateFrom(t, newSimulation, 1, 60) }

func TestSetSimulation(t *testing.T) { simulateFrom(t, newSetSimulation, 1, 150) }

// Few seeds meet what these do: a new game that is joined with a rival, a sender with a conflict of its own, a delete
// that loses to an older save or overtakes a resync, and the rules of the mutants that are hard to catch.
func TestSimulationOfRareSeeds(t *testing.T) {
	for _, seed := range []uint64{3078, 6529, 7241, 19606} {
		newSimulation(seed).run(t)
	}
	for _, m := range mutants {
		if m.seed != 0 {
			newSimulation(m.seed).run(t)
		}
	}
}

// Few seeds meet what these do: a set that a peer's list makes while the game saves or just after a start, two saves
// that are recorded as one, a collector's past from before a set was learnt, a resync during a removal, and a
// removal from a set that was only found.
func TestSetSimulationOfRareSeeds(t *testing.T) {
	for _, seed := range []uint64{680, 812, 819, 1232, 2135, 2181, 3070, 3109, 3307, 3452, 4188, 6304, 10678} {
		newSetSimulation(seed).run(t)
	}
}

func TestProofSimulation(t *testing.T) {
	count := uint64(500)
	if fullProof(t) {
		count = 20_000
	}
	simulateFrom(t, newSimulation, 1000, count)
}

func TestProofSetSimulation(t *testing.T) {
	count := uint64(300)
	if fullProof(t) {
		count = 10_000
	}
	simulateFrom(t, newSetSimulation, 1000, count)
}

func TestSimulationRepeatsFromItsSeed(t *testing.T) {
	for seed := range uint64(10) {
		checkRepeats(t, newSimulation, seed)
		checkRepeats(t, newSetSimulation, seed)
	}
}

// checkRepeats runs a seed twice, with its goroutines in two orders, and reports the first step that differs.
func checkRepeats(t *testing.T, fromSeed func(uint64) *simulation, seed uint64) {
	again := fromSeed(seed)
	again.yields = true
	first := append(fromSeed(seed).run(t), "the end")
	second := append(again.run(t), "the end")
	for i := range min(len(first), len(second)) {
		if first[i] != second[i] {
			t.Errorf("seed %d ran in two ways, from step %d:\n%s\n%s", seed, i, first[i], second[i])
			return
		}
	}
}

// fullProof skips the test unless a proof has been asked for.
func fullProof(t *testing.T) bool {
	level := os.Getenv("SAVESCOPE_PROOF")
	if level != "short" && level != "full" {
		t.Skip("SAVESCOPE_PROOF is not short or full")
	}
	return level == "full"
}

func simulateFrom(t *testing.T, fromSeed func(uint64) *simulation, first, count uint64) {
	first, err := strconv.ParseUint(cmp.Or(os.Getenv("SAVESCOPE_SEED"), fmt.Sprint(first)), 10, 64)
	if err != nil {
		t.Fatalf("SAVESCOPE_SEED: %v", err)
	}
	for i := range count {
		fromSeed(first + i).run(t)
	}
}
