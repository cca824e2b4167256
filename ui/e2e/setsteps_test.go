//go:build linux && (amd64 || arm64)

package e2e

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
)

// setAction is how a save of several files comes to be written by the node of folder b.
type setAction int

const (
	receivesSet setAction = iota // the game has saved in folder a
	restoresSet
	sendsSet    // the game has saved in folder b
	recoversSet // b was killed in the middle of receivesSet, and starts again
)

// setScenario is a scenario for a save of several files.
type setScenario struct {
	name     string
	action   setAction
	old, new wholeSave
	noSwaps  bool // as in scenario
	cutsPeer bool // the sender is killed at each of the receiver's steps
	// byServe has "serve" make the first start after the fault, and not "run". The game has saved again by then.
	byServe bool
	// inFolder leaves out the steps in the state directory.
	inFolder bool
}

func setScenarios() []setScenario {
	old := wholeSave{"world/head.sav": small(10), "world/map.sav": small(11), "world/player.sav": small(12)}
	changed := wholeSave{"world/head.sav": small(20), "world/map.sav": small(21), "world/player.sav": small(22)}
	reshaped := wholeSave{"world/head.sav": small(20), "world/cave.sav": small(23), "world/player.sav": small(12)}
	var all []setScenario
	for _, d := range []setScenario{
		{name: "receive", action: receivesSet},
		{name: "receive and serve", action: receivesSet, byServe: true, inFolder: true},
		{name: "receive with no exchange", action: receivesSet, noSwaps: true, inFolder: true},
		{name: "receive as the sender dies", action: receivesSet, cutsPeer: true},
		{name: "restore", action: restoresSet},
		{name: "send", action: sendsSet},
		{name: "recover", action: recoversSet},
	} {
		for _, shape := range []struct {
			name string
			new  wholeSave
		}{{", three changed", changed}, {", one changed added removed", reshaped}} {
			shaped := d
			shaped.name, shaped.old, shaped.new = d.name+shape.name, old, shape.new
			all = append(all, shaped)
		}
	}
	// The temporary files of a save with many are written side by side.
	many := maps.Clone(changed)
	for i := range 9 {
		many[fmt.Sprintf("world/room%d.sav", i)] = small(40 + i)
	}
	twelve := setScenario{name: "receive twelve files", action: receivesSet, old: old, new: many, inFolder: true}
	return append(all, twelve)
}

func (d setScenario) faultsAt(step diskStep) []diskFault {
	switch {
	case d.inFolder && strings.Contains(step.what, " STATE"):
		return nil
	case d.cutsPeer:
		return []diskFault{cutPeer}
	}
	return step.possibleFaults()
}

func (d setScenario) try(t *testing.T, at diskStep, m diskFault) ([]diskStep, bool) {
	r := newSetTrial(t, d, at, m)
	steps := r.run()
	return steps, isClosed(r.disk.struck)
}

func TestProofEveryStepOfASetFailsAndIsCut(t *testing.T) {
	short, dice := byProofPass(t, true, false), proofRand(t)
	var running sync.WaitGroup
	turns := make(chan struct{}, byProofPass(t, 8, 2))
	for _, d := range setScenarios() {
		chosen := everyOne
		if short { // One step, and where it can be, one of the swap itself.
			d.inFolder = d.action != sendsSet
			pick := dice.Int()
			chosen = func(of int) []int { return []int{pick % of} }
		}
		turns <- struct{}{}
		running.Go(func() {
			t.Run(d.name, func(t *testing.T) { tryEveryStep(t, d, chosen) })
			<-turns
		})
	}
	running.Wait()
}

func everyOne(of int) []int {
	all := make([]int, of)
	for i := range all {
		all[i] = i
	}
	return all
}
