package simulation

import (
	"cmp"
	"fmt"
	"os"
	"slices"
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

func TestSimulation(t *testing.T) { simulateFrom(t, 1, 60) }

// Few seeds meet what these do: a new game that is joined with a rival, a sender with a conflict of its own, a delete
// that loses to an older save, and the rules of the mutants that are hard to catch.
func TestSimulationOfRareSeeds(t *testing.T) {
	for _, seed := range []uint64{6529, 7241, 19606} {
		simulate(t, seed)
	}
	for _, m := range mutants {
		if m.seed != 0 {
			simulate(t, m.seed)
		}
	}
}

func TestProofSimulation(t *testing.T) {
	count := uint64(500)
	if fullProof(t) {
		count = 20_000
	}
	simulateFrom(t, 1000, count)
}

func TestSimulationRepeatsFromItsSeed(t *testing.T) {
	for seed := range uint64(10) {
		if !slices.Equal(simulate(t, seed), simulate(t, seed)) {
			t.Fatalf("seed %d ran in two ways", seed)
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

func simulateFrom(t *testing.T, first, count uint64) {
	first, err := strconv.ParseUint(cmp.Or(os.Getenv("SAVESCOPE_SEED"), fmt.Sprint(first)), 10, 64)
	if err != nil {
		t.Fatalf("SAVESCOPE_SEED: %v", err)
	}
	for i := range count {
		simulate(t, first+i)
	}
}
