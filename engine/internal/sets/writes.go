package sets

import (
	"slices"
	"sync"
	"time"
)

const (
	writesKept = 32
	// partnersWanted is how many of the files before it a write is linked to, besides any that may be shared.
	partnersWanted = 3
	// A file that has been written again and again for restlessAfter is linked only to files that come or go beside it.
	restlessAfter  = 3 * time.Second
	restlessWrites = 4
)

// Cause is how a file came to change.
type Cause uint8

// The causes.
const (
	Saved  Cause = iota // a program has just written new content
	Copied              // it came with an older time, or with content that it has had before
	Removed
)

// Write is a change to a file that the node did not make.
type Write struct {
	Slot  string
	At    time.Time
	Took  time.Duration // How long before At its temporary file was begun.
	Size  int64
	Cause Cause
	New   bool // The slot has no version yet.
}

func (w Write) began() time.Time { return w.At.Add(-w.Took) }

// Writes remembers the latest changes to files, to tell which belong together. The zero value is ready to use.
type Writes struct {
	mu     sync.Mutex
	recent []streak // One for each slot, the latest last.
	// reading has the slots whose files have been touched, while it is not known whether they have changed.
	reading map[string]bool
}

// Reading notes that a file which has been touched is being read. Note or done ends that.
func (w *Writes) Reading(slot string) (done func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.reading == nil {
		w.reading = map[string]bool{}
	}
	w.reading[slot] = true
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.reading, slot)
	}
}

// InDoubt reports whether a file is being read that may turn out to be one save with a write at this moment.
func (w *Writes) InDoubt(now time.Time) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for slot := range w.reading {
		if !slices.ContainsFunc(w.recent, func(s streak) bool { return s.Slot == slot && now.Sub(s.At) < Quiet }) {
			return true
		}
	}
	return false
}

// streak is a slot's last write, and those that came before it with no quiet between.
type streak struct {
	Write
	since    time.Time
	rewrites int // A file that only grows may be one long write.
}

func (s streak) restless() bool {
	return s.rewrites >= restlessWrites && s.At.Sub(s.since) > restlessAfter
}

func (s streak) comesOrGoes() bool { return s.New && !s.restless() || s.Cause == Removed }

// Note returns the earlier writes that make one save with this one, the latest first.
func (w *Writes) Note(write Write) (partners []Write) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.reading, write.Slot)
	now := streak{Write: write, since: write.At}
	if i := slices.IndexFunc(w.recent, func(s streak) bool { return s.Slot == write.Slot }); i >= 0 {
		if before := w.recent[i]; write.At.Sub(before.At).Abs() < Quiet {
			now.since, now.rewrites = before.since, before.rewrites
			if write.Size <= before.Size+before.Size/64 {
				now.rewrites++
			}
		}
		w.recent = slices.Delete(w.recent, i, i+1)
	}
	wanted := partnersWanted
	for _, other := range slices.Backward(w.recent) {
		if !together(now, other) {
			continue
		}
		if mayBeShared(other.Slot) {
			partners = append(partners, other.Write)
		} else if wanted > 0 {
			partners, wanted = append(partners, other.Write), wanted-1
		}
	}
	w.recent = append(w.recent[max(0, len(w.recent)+1-writesKept):], now)
	return partners
}

func together(a, b streak) bool {
	comesOrGoes := a.comesOrGoes() || b.comesOrGoes()
	switch {
	case a.began().Sub(b.At) >= Quiet, b.began().Sub(a.At) >= Quiet:
		return false
	case (a.restless() || b.restless()) && (!comesOrGoes || !InOneSubfolder(a.Slot, b.Slot)):
		return false
	case a.Cause == Saved && b.Cause == Saved:
		return true
	case a.Cause == Removed || b.Cause == Removed:
		return (a.Cause == Saved || b.Cause == Saved) && InOneSubfolder(a.Slot, b.Slot)
	}
	return InOneSubfolder(a.Slot, b.Slot)
}
