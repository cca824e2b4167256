package simulation

import (
	"errors"
	"slices"
	"sync"

	"savescope/engine/slot"
)

var (
	errDisk    = errors.New("the disk has failed")
	errCrashed = errors.New("the node has crashed")
)

// faultPlan is what is going to go wrong on one machine. The zero value is a machine that works.
type faultPlan struct {
	diskFull bool // Every commit fails.
	fileOpen bool // The game keeps its files open.

	// Each of these happens once.
	commits     []bool     // Whether each of the next commits fails.
	stage       slot.Stage // The stage of a Replace that fails.
	gameSavesAt slot.Stage // The stage of a Replace before which the game saves.

	// These count the steps of writes to sets, from 1: each stage, each commit of an intent or its end, and each
	// removal of a temporary file.
	failingSteps    []int
	gameSavesAtStep int
	steps           int // How many there have been.

	crash       bool // A failure from commits, stage or failingSteps ends the process.
	crashSecond bool // Only the second failure does.
}

// faults decides which disk operations fail. After a crash all do, until the simulation has stopped the node.
// It has a lock because a write commits its intent on a second goroutine.
type faults struct {
	mu      sync.Mutex
	plan    faultPlan
	crashed bool
	count   int // How many operations have failed.
}

func (f *faults) set(plan faultPlan) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.plan = plan
}

// beforeCommit returns the error of a commit that is to fail.
func (f *faults) beforeCommit() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.crashed {
		return errCrashed
	}
	fails := f.plan.diskFull
	if len(f.plan.commits) > 0 {
		fails, f.plan.commits = f.plan.commits[0], f.plan.commits[1:]
	}
	if fails {
		return f.fail()
	}
	return nil
}

// beforeStage returns the error of a stage that is to fail.
func (f *faults) beforeStage(stage slot.Stage) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.plan.stage != stage {
		return nil
	}
	f.plan.stage = ""
	return f.fail()
}

// beforeSetStep returns the error of a step in a set's write that is to fail.
func (f *faults) beforeSetStep() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.crashed {
		return errCrashed
	}
	f.plan.steps++
	if slices.Contains(f.plan.failingSteps, f.plan.steps) {
		return f.fail()
	}
	return nil
}

// gameSavesBeforeSetStep reports whether the game is to save before the next such step.
func (f *faults) gameSavesBeforeSetStep() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.crashed || f.plan.gameSavesAtStep == 0 || f.plan.gameSavesAtStep > f.plan.steps+1 {
		return false
	}
	f.plan.gameSavesAtStep = 0
	return true
}

// fail needs f.mu held.
func (f *faults) fail() error {
	f.count++
	if f.plan.crash {
		f.crashed = true
		return errCrashed
	}
	f.plan.crash = f.plan.crashSecond
	return errDisk
}

// gameSavesBefore reports whether the game is to save just before a stage.
func (f *faults) gameSavesBefore(stage slot.Stage) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.plan.gameSavesAt != stage {
		return false
	}
	f.plan.gameSavesAt = ""
	return true
}

func (f *faults) fileOpen() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.plan.fileOpen
}

func (f *faults) hasCrashed() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.crashed
}

func (f *faults) restart() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.crashed = false
}

func (f *faults) failures() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.count
}

// randomFaults returns a plan. No crash comes before the swap stage of a Replace, since the earlier stages run beside
// the intent's commit, in no fixed order. A crash in that commit leaves the same on the disk.
func randomFaults(s *simulation) faultPlan {
	nearSwap := []slot.Stage{slot.StageSwap, slot.StageBackup, slot.StageSyncDir}
	switch s.IntN(10) {
	case 0:
		return faultPlan{diskFull: true}
	case 1:
		return faultPlan{fileOpen: true}
	case 2, 3:
		return faultPlan{commits: []bool{s.oneIn(3), s.oneIn(2), s.oneIn(2)}, crash: s.oneIn(2)}
	case 4:
		return faultPlan{stage: pick(s, append(nearSwap, slot.StageWrite, slot.StageLastLook)...)}
	case 5:
		return faultPlan{stage: pick(s, nearSwap...), crash: true}
	case 6:
		return faultPlan{gameSavesAt: pick(s, slot.StageLastLook, slot.StageSwap)}
	case 7:
		return faultPlan{gameSavesAt: slot.StageSwap, stage: pick(s, nearSwap...), crash: s.oneIn(2)}
	}
	return faultPlan{}
}

// randomSetFaults returns a plan that mostly strikes at some step of the next writes to a set. A second failure soon
// after the first meets the undoing of the swaps.
func randomSetFaults(s *simulation) faultPlan {
	const stepsOfAWrite = 20
	step := 1 + s.IntN(stepsOfAWrite)
	switch s.IntN(8) {
	case 0:
		return randomFaults(s)
	case 1:
		return faultPlan{gameSavesAtStep: step}
	case 2:
		return faultPlan{gameSavesAtStep: step, failingSteps: []int{step + s.IntN(12)}, crash: s.oneIn(2)}
	case 3, 4:
		return faultPlan{failingSteps: []int{step, step + 1 + s.IntN(12)}}
	case 5:
		return faultPlan{failingSteps: []int{step, step + 1 + s.IntN(12)}, crashSecond: true}
	}
	return faultPlan{failingSteps: []int{step}, crash: true}
}
