package uploader

import (
	"maps"
	"sync"

	"savescope/engine/history"
	"savescope/engine/internal/retry"
	"savescope/engine/internal/saves"
)

// listsJob is the job of uploading lists. No slot has this name.
const listsJob = ""

// listBacklog is the saves of sets whose lists a node owes one destination. A set has no identity of its own, so this
// is kept by slot, and history is again the durable queue.
type listBacklog struct {
	jobs *retry.Queue

	mu      sync.Mutex
	slots   map[string]history.ListProgress
	unsaved map[string]history.ListProgress // History does not have these yet.
	newest  map[string]int                  // The last version of each slot that has any after those seen.
	again   map[string]bool                 // A slot of each set whose last list the bucket has lost.
	failure string
}

func newListBacklog(jobs *retry.Queue) *listBacklog {
	return &listBacklog{
		jobs: jobs, slots: map[string]history.ListProgress{}, unsaved: map[string]history.ListProgress{},
		newest: map[string]int{}, again: map[string]bool{},
	}
}

func (l *listBacklog) load(stored map[string]history.ListProgress) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.slots = stored
}

// add takes a version that may belong to a save with no list yet. It is on the sync path.
func (l *listBacklog) add(slot string, number int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if number > l.slots[slot].Seen {
		l.newest[slot] = max(l.newest[slot], number)
		l.jobs.Add(listsJob)
	}
}

// addUnseen adds whatever the records of these sets have.
func (l *listBacklog) addUnseen(sets []saves.SetView) {
	for _, set := range sets {
		for _, v := range set.Views {
			l.add(v.Name, v.Record.Last)
		}
	}
}

// addAgain makes the last list of a slot's set owed again.
func (l *listBacklog) addAgain(slot string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.again[slot] = true
	l.jobs.Add(listsJob)
}

// wake says that a file has been uploaded, for which a list may have waited.
func (l *listBacklog) wake() {
	if waits, _ := l.status(); waits {
		l.jobs.Add(listsJob)
	}
}

// waiting returns copies of newest and again.
func (l *listBacklog) waiting() (newest map[string]int, again map[string]bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.newest), maps.Clone(l.again)
}

// oldest returns the first version of a slot that may wait for a list, or 0.
func (l *listBacklog) oldest(slot string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.newest[slot] == 0 {
		return 0
	}
	return l.slots[slot].Seen + 1
}

// progress returns that of some slots at one moment.
func (l *listBacklog) progress(slots ...string) map[string]history.ListProgress {
	l.mu.Lock()
	defer l.mu.Unlock()
	found := make(map[string]history.ListProgress, len(slots))
	for _, slot := range slots {
		found[slot] = l.slots[slot]
	}
	return found
}

// edit needs l.mu held.
func (l *listBacklog) edit(slot string, change func(*history.ListProgress)) {
	p := l.slots[slot]
	change(&p)
	if p != l.slots[slot] {
		l.slots[slot], l.unsaved[slot] = p, p
	}
	if l.newest[slot] <= p.Seen {
		delete(l.newest, slot)
	}
}

// noteUpload says how a slot's file has been uploaded.
func (l *listBacklog) noteUpload(slot string, inSet bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.edit(slot, func(p *history.ListProgress) { p.InSet = inSet })
}

// noteListed says that the bucket has the list of a save.
func (l *listBacklog) noteListed(save wholeSave) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for slot, e := range save.files {
		l.edit(slot, func(p *history.ListProgress) {
			if p.Listed != e.Number {
				p.Listed, p.Time, p.Seen = e.Number, save.time, max(p.Seen, e.Number)
			}
		})
	}
}

// finish says that nothing is owed for these slots, up to a version of each.
func (l *listBacklog) finish(seen map[string]int, again map[string]bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for slot, number := range seen {
		l.edit(slot, func(p *history.ListProgress) { p.Seen = max(p.Seen, number) })
	}
	maps.DeleteFunc(l.again, func(slot string, _ bool) bool { return again[slot] })
	if len(l.newest) > 0 {
		l.jobs.Add(listsJob)
	}
}

func (l *listBacklog) drainUnsaved() map[string]history.ListProgress {
	l.mu.Lock()
	defer l.mu.Unlock()
	unsaved := l.unsaved
	l.unsaved = map[string]history.ListProgress{}
	return unsaved
}

// setFailure takes "" once lists are uploaded again.
func (l *listBacklog) setFailure(failure string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failure = failure
}

func (l *listBacklog) status() (waits bool, failure string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.newest)+len(l.again) > 0, l.failure
}
