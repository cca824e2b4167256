package uploader

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"savescope/engine/api"
	"savescope/engine/history"
	"savescope/engine/internal/retry"
	"savescope/engine/internal/saves"
)

// backlog is what a node owes one destination. It is a view of history, which is the durable queue: a version is owed
// from the commit that records it until its slot's cursor has passed it, and again if a check finds it missing.
// A nil backlog is owed nothing.
type backlog struct {
	destination string
	jobs        *retry.Queue // of slots, and listsJob
	lists       *listBacklog

	mu       sync.Mutex
	loaded   bool
	slots    map[string]uploadState
	unsaved  map[string]history.UploadProgress // History does not have these yet.
	check    history.BucketCheck
	checking bool // The first check has not ended.
}

// uploadState is how far one slot's uploads have come.
type uploadState struct {
	done    int
	owed    []int // in order
	missing int   // A version up to done that the bucket has lost, or 0.
	givenUp int   // The last version that can never be uploaded, or 0.
	lost    []int // All of those.
	failure string
	failed  int64 // when, in microseconds since 1970
}

func (s uploadState) progress() history.UploadProgress {
	return history.UploadProgress{Done: s.done, Missing: s.missing}
}

// owesAgain reports whether a version that the bucket has lost waits to be uploaded.
func (s uploadState) owesAgain() bool { return s.missing != 0 && s.missing != s.givenUp }

func (s uploadState) waiting() int {
	if s.owesAgain() {
		return len(s.owed) + 1
	}
	return len(s.owed)
}

func newBacklog(destination string) *backlog {
	jobs := retry.New()
	return &backlog{
		destination: destination,
		jobs:        jobs,
		lists:       newListBacklog(jobs),
		slots:       map[string]uploadState{},
		unsaved:     map[string]history.UploadProgress{},
	}
}

func (b *backlog) edit(slot string, change func(*uploadState)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := b.slots[slot]
	change(&s)
	b.slots[slot] = s
}

// add is on the sync path.
func (b *backlog) add(slot string, entries []history.Entry) {
	if b == nil {
		return
	}
	for _, e := range entries {
		if e.Sound() {
			b.edit(slot, func(s *uploadState) { s.owed = append(s.owed, e.Number) })
			b.jobs.Add(slot)
		}
		if e.Save > 0 && e.Role == history.InSlot {
			b.lists.add(slot, e.Number)
		}
	}
}

// load may run while versions are added.
func (b *backlog) load(store *history.Store, index *saves.Index) error {
	var names []string
	for _, v := range index.Within("") {
		names = append(names, v.Name)
		progress, owed, err := store.Uploads.Owed(b.destination, v.Name)
		if err != nil {
			return err
		}
		b.edit(v.Name, func(s *uploadState) {
			s.done = progress.Done
			s.missing = progress.Missing
			s.owed = slices.Compact(slices.Sorted(slices.Values(append(owed, s.owed...))))
			if s.waiting() > 0 {
				b.jobs.Add(v.Name)
			}
		})
	}
	listed, err := store.Uploads.Listed(b.destination, names)
	if err != nil {
		return err
	}
	b.lists.load(listed)
	b.lists.addUnseen(index.Sets().All())
	check, err := store.Uploads.LastCheck(b.destination)
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.check = check
	b.loaded = true
	return nil
}

// setFailure gives every slot that is owed a failure from an earlier run.
func (b *backlog) setFailure(failure string) {
	b.lists.setFailure(failure)
	b.mu.Lock()
	defer b.mu.Unlock()
	for slot, s := range b.slots {
		if s.waiting() > 0 {
			s.failure = failure
			b.slots[slot] = s
		}
	}
}

// firstNeeded returns the first version of a slot that may be owed or wait for its list, or 0.
func (b *backlog) firstNeeded(slot string) int {
	if b == nil {
		return 0
	}
	owed, unlisted := b.oldest(slot), b.lists.oldest(slot)
	if owed == 0 || unlisted == 0 {
		return max(owed, unlisted)
	}
	return min(owed, unlisted)
}

// oldest returns the first version of a slot that may be owed, or 0.
func (b *backlog) oldest(slot string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := b.slots[slot]
	switch {
	case !b.loaded:
		return 1
	case s.owesAgain():
		return s.missing
	case len(s.owed) > 0:
		return s.owed[0]
	}
	return 0
}

// finish takes a version off the backlog. The failure is "", unless it can never be uploaded.
func (b *backlog) finish(slot string, number int, failure string) {
	b.edit(slot, func(s *uploadState) {
		// A version that was committed while the backlog loaded can be there twice.
		for len(s.owed) > 0 && s.owed[0] <= number {
			s.owed = s.owed[1:]
		}
		s.failure = failure
		s.lost = slices.DeleteFunc(s.lost, func(lost int) bool { return lost == number })
		if failure == "" {
			s.done = max(s.done, number)
			if s.missing == number || !s.owesAgain() {
				s.missing = 0
			}
			b.unsaved[slot] = s.progress()
		} else {
			s.givenUp, s.lost = number, append(s.lost, number)
		}
		if s.waiting() > 0 {
			b.jobs.Add(slot)
		}
	})
	b.lists.wake()
}

// isLost reports whether a version can never be uploaded.
func (b *backlog) isLost(slot string, number int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Contains(b.slots[slot].lost, number)
}

// uploadedSlots returns the slots that have had a version uploaded.
func (b *backlog) uploadedSlots() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	var names []string
	for name, s := range b.slots {
		if s.done > 0 {
			names = append(names, name)
		}
	}
	return names
}

func (b *backlog) hasUploaded(slot string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.slots[slot].done > 0
}

// expects reports whether the bucket should have a version, as far as is known.
func (b *backlog) expects(slot string, number int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := b.slots[slot]
	return number <= s.done && number != s.missing
}

// markMissing makes a version that was uploaded owed again.
func (b *backlog) markMissing(slot string, number int) {
	b.edit(slot, func(s *uploadState) {
		s.missing = number
		s.givenUp = 0
		b.unsaved[slot] = s.progress()
	})
	b.jobs.Add(slot)
}

func (b *backlog) lastCheck() history.BucketCheck {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.check
}

// awaitCheck makes the status say that a check is under way, until setCheck is called.
func (b *backlog) awaitCheck() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.checking = true
}

func (b *backlog) setCheck(check history.BucketCheck) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.check = check
	b.checking = false
}

// drainUnsaved also returns the last check, as it stood at the same moment.
func (b *backlog) drainUnsaved() (map[string]history.UploadProgress, history.BucketCheck) {
	b.mu.Lock()
	defer b.mu.Unlock()
	unsaved := b.unsaved
	b.unsaved = map[string]history.UploadProgress{}
	return unsaved, b.check
}

func (b *backlog) status() *api.CloudStatus {
	if b == nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	status := &api.CloudStatus{
		Destination: b.destination, Checking: b.checking, CheckError: b.check.Error, CheckDenied: b.check.Denied,
	}
	if b.check.Completed != 0 {
		status.Checked = time.UnixMicro(b.check.Completed)
	}
	var latest uploadState
	for _, s := range b.slots {
		status.Waiting += s.waiting()
		if s.failure != "" && s.failed >= latest.failed {
			latest = s
		}
	}
	status.Error = latest.failure
	if waits, failure := b.lists.status(); waits {
		status.Waiting, status.Error = max(status.Waiting, 1), cmp.Or(status.Error, failure)
	}
	return status
}

// slotStatus is nil for a slot that has had no good version.
func (b *backlog) slotStatus(slot string) *api.UploadStatus {
	if b == nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	s := b.slots[slot]
	status := &api.UploadStatus{State: api.Uploaded, Version: s.done, Waiting: s.waiting(), Error: s.failure}
	if b.lists.oldest(slot) > 0 {
		_, failure := b.lists.status()
		status.Waiting, status.Error = max(status.Waiting, 1), cmp.Or(status.Error, failure)
	}
	switch {
	case status.Error != "":
		status.State = api.UploadFailed
	case status.Waiting > 0:
		status.State = api.UploadQueued
	case s.done == 0:
		return nil
	}
	return status
}
