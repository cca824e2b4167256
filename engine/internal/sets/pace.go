package sets

import (
	"sync"
	"time"

	"savescope/engine/internal/whole"
)

const (
	// Quiet is how long a set's files must stay as they are to count as a save. Writes that are closer are one save.
	Quiet = time.Second
	// databasePatience stands in for whole.NeverQuiet. Any moment of a LevelDB is a state that it can be opened in.
	databasePatience = 5 * time.Second
)

// Pace is the timing of a set's changes since its last save. It is safe for concurrent use.
type Pace struct {
	mu          sync.Mutex
	database    bool
	first, last time.Time     // They are zero while nothing has changed.
	longestGap  time.Duration // Between two changes.
	notBefore   time.Time
}

// carryOn takes in the changes that other sets had. Calls must not overlap, since each locks two Paces.
func (p *Pace) carryOn(others []*Pace, database bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.database = database
	for _, old := range others {
		if old != p {
			p.takeIn(old)
		}
	}
}

func (p *Pace) takeIn(old *Pace) {
	old.mu.Lock()
	defer old.mu.Unlock()
	if p.first.IsZero() || !old.first.IsZero() && old.first.Before(p.first) {
		p.first = old.first
	}
	if old.last.After(p.last) {
		p.last = old.last
	}
	p.longestGap = max(p.longestGap, old.longestGap)
}

// Changed notes that one of the set's files has changed.
func (p *Pace) Changed(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.note(now)
}

// Include notes a change that was seen earlier, perhaps before its file was in the set.
func (p *Pace) Include(changed time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if changed.After(p.last) {
		p.note(changed)
	}
}

// note needs p.mu held.
func (p *Pace) note(now time.Time) {
	// A set that has been quiet is not overdue, whatever has kept it from being recorded.
	if p.first.IsZero() || now.Sub(p.last) >= Quiet {
		p.first, p.last, p.longestGap = now, now, 0
	}
	p.longestGap = max(p.longestGap, now.Sub(p.last))
	p.last, p.notBefore = now, time.Time{}
}

// PutOff has the set wait at least so much longer, unless it changes again.
func (p *Pace) PutOff(now time.Time, wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.first.IsZero() {
		p.first, p.last = now, now.Add(-Quiet)
	}
	p.notBefore = now.Add(wait)
}

// Saved notes that all changes so far are recorded.
func (p *Pace) Saved() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.first, p.last, p.longestGap, p.notBefore = time.Time{}, time.Time{}, 0, time.Time{}
}

// Timing is how a set stands at one moment.
type Timing struct {
	Changed bool          // It has changes that are not recorded.
	Left    time.Duration // If positive, how much longer they wait.
	Overdue bool          // It has not been quiet for so long that a shorter pause has to do.
}

// Timing says whether the set's changes can be recorded now.
//
// A game that never stops writing still pauses longer between two saves than between the files of one. So once the set
// is overdue, half of the longest pause counts as quiet. That halves again each second, in case that pause was rare.
func (p *Pace) Timing(now time.Time) Timing {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.first.IsZero() {
		return Timing{}
	}
	patience := whole.NeverQuiet
	if p.database {
		patience = databasePatience
	}
	need, late := Quiet, now.Sub(p.first)-patience
	switch {
	case late >= 0 && p.database:
		need = 0
	case late >= 0:
		need = p.longestGap >> (1 + late/time.Second)
	}
	return Timing{Changed: true, Left: max(need-now.Sub(p.last), p.notBefore.Sub(now)), Overdue: late >= 0}
}
