package engine

import (
	"sync/atomic"
	"time"
)

// linger covers the gaps between the steps of one save: from its event to its Apply, and from its sending to its Ack.
const linger = 20 * time.Millisecond

// activity says whether a save is on its way through the node, so that queries can leave the cores to it.
type activity struct {
	applying atomic.Int64
	last     atomic.Pointer[time.Time]
}

// note says that a save has taken a step.
func (a *activity) note() { a.last.Store(new(time.Now())) }

// begin says that a step is under way, until end is called.
func (a *activity) begin() { a.applying.Add(1) }

func (a *activity) end() {
	a.note()
	a.applying.Add(-1)
}

func (a *activity) busy() bool {
	last := a.last.Load()
	return a.applying.Load() > 0 || last != nil && time.Since(*last) < linger
}
