package cloud

import (
	"context"
	"slices"
	"time"
)

// The pause after a check grows with its cost, so the load on the server has a limit however large the folder is.
const (
	minPause        = 45 * time.Second
	maxPause        = 24 * time.Hour // Lifecycle rules count in days.
	pausePerRequest = 5 * time.Second
	pausePerKey     = pausePerRequest / keysPerRequest

	// A bucket that never lists what it is given would get the same files after every check. So once the same object
	// has been missing again this many times in a row, the pause doubles each time, up to a limit.
	freeRepeats    = 2
	maxRepeatPause = time.Hour
)

// RepeatChecks runs a check at once, and then after each pause until ctx is done.
func RepeatChecks(ctx context.Context, check func() Check) {
	var p pace
	for ctx.Err() == nil {
		pause := time.NewTimer(p.after(check()))
		select {
		case <-ctx.Done():
			pause.Stop()
		case <-pause.C:
		}
	}
}

// pace chooses the pauses between checks.
type pace struct {
	missing map[string]bool // The key prefixes of what the last check found missing.
	repeats int
}

func (p *pace) after(c Check) time.Duration {
	if slices.ContainsFunc(c.Missing, func(o Object) bool { return p.missing[o.keyPrefix("")] }) {
		p.repeats++
	} else {
		p.repeats = 0
	}
	p.missing = map[string]bool{}
	for _, o := range c.Missing {
		p.missing[o.keyPrefix("")] = true
	}
	least := minPause
	for range p.repeats - freeRepeats {
		least = min(2*least, maxRepeatPause)
	}
	// An object costs work on this machine even if the bucket listed nothing.
	keys := max(c.Keys, c.Objects)
	cost := time.Duration(c.Requests)*pausePerRequest + time.Duration(keys)*pausePerKey
	return min(max(least, cost), maxPause)
}
