package pipeline

import "time"

// Metrics are measurements of the last save and the last load that were delivered.
type Metrics struct {
	Slot   string        // of the save
	Gather time.Duration // phase 1, on the game's goroutine
	Worker time.Duration // phase 2
	Stages []Stage       // of both, in order

	Read         time.Duration // reading, verifying and decoding, off the game's goroutine
	Slices       int           // frames in which the load did work
	LongestSlice time.Duration
}

// Stage is one step of a save.
type Stage struct {
	Name  string
	Start time.Duration // after Save was called
	Took  time.Duration
	Bytes int // what it produced, where that is bytes
}

// stopwatch times stages that follow each other.
type stopwatch struct {
	started, last time.Time
	stages        []Stage
}

func startStopwatch() *stopwatch {
	now := time.Now()
	return &stopwatch{started: now, last: now}
}

// lap ends a stage.
func (w *stopwatch) lap(name string, bytes int) {
	now := time.Now()
	w.stages = append(w.stages, Stage{name, w.last.Sub(w.started), now.Sub(w.last), bytes})
	w.last = now
}
