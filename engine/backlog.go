package engine

import (
	"slices"
	"sync"
	"time"

	"savescope/engine/api"
	"savescope/engine/history"
	"savescope/engine/internal/retry"
)

// backlog is what a node owes one destination. It is a view of history, which is the durable queue: a version is owed
// from the commit that records it until its slot's cursor has passed it, and again if a check finds it missing.
// A nil backlog is owed nothing.
type backlog struct {
	destination string
	jobs        *retry.Queue // of slots

	mu       sync.Mutex
	loaded   bool
	slots    map[string]debt
	unsaved  map[string]history.UploadProgress // History does not have these yet.
	check    history.BucketCheck
	checking bool // The first check has not ended.
}

type debt struct {
	done    int
	owed    []int // in order
	missing int   // A version up to done that the bucket has lost, or 0.
	givenUp int   // The last version that can never be uploaded, or 0.
	failure string
	failed  int64 // when, in microseconds since 1970
}

func (d debt) progress() history.UploadProgress {
	return history.UploadProgress{Done: d.done, Missing: d.missing}
}

// owesAgain reports whether a version that the bucket has lost waits to be uploaded.
func (d debt) owesAgain() bool { return d.missing != 0 && d.missing != d.givenUp }

func (d debt) waiting() int {
	if d.owesAgain() {
		return len(d.owed) + 1
	}
	return len(d.owed)
}

func newBacklog(destination string) *backlog {
	return &backlog{
		destination: destination,
		jobs:        retry.New(),
		slots:       map[string]debt{},
		unsaved:     map[string]history.UploadProgress{},
	}
}

func (b *backlog) edit(slot string, change func(*debt)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	d := b.slots[slot]
	change(&d)
	b.slots[slot] = d
}

// add is on the sync path.
func (b *backlog) add(slot string, entries []history.Entry) {
	for _, e := range entries {
		if b != nil && e.Sound() {
			b.edit(slot, func(d *debt) { d.owed = append(d.owed, e.Number) })
			b.jobs.Add(slot)
		}
	}
}

// load may run while versions are added.
func (b *backlog) load(store *history.Store, slots []*tracked) error {
	for _, t := range slots {
		progress, owed, err := store.Owed(b.destination, t.name)
		if err != nil {
			return err
		}
		b.edit(t.name, func(d *debt) {
			d.done = progress.Done
			d.missing = progress.Missing
			d.owed = slices.Compact(slices.Sorted(slices.Values(append(owed, d.owed...))))
			if d.waiting() > 0 {
				b.jobs.Add(t.name)
			}
		})
	}
	check, err := store.LastCheck(b.destination)
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.check = check
	b.loaded = true
	return nil
}

// blame gives every slot that is owed a failure from an earlier run.
func (b *backlog) blame(failure string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for slot, d := range b.slots {
		if d.waiting() > 0 {
			d.failure = failure
			b.slots[slot] = d
		}
	}
}

// oldest returns the first version of a slot that may be owed, or 0.
func (b *backlog) oldest(slot string) int {
	if b == nil {
		return 0
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	d := b.slots[slot]
	switch {
	case !b.loaded:
		return 1
	case d.owesAgain():
		return d.missing
	case len(d.owed) > 0:
		return d.owed[0]
	}
	return 0
}

// settle takes a version off the backlog. The failure is "", unless it can never be uploaded.
func (b *backlog) settle(slot string, number int, failure string) {
	b.edit(slot, func(d *debt) {
		// A version that was committed while the backlog loaded can be there twice.
		for len(d.owed) > 0 && d.owed[0] <= number {
			d.owed = d.owed[1:]
		}
		d.failure = failure
		if failure == "" {
			d.done = max(d.done, number)
			if d.missing == number || !d.owesAgain() {
				d.missing = 0
			}
			b.unsaved[slot] = d.progress()
		} else {
			d.givenUp = number
		}
		if d.waiting() > 0 {
			b.jobs.Add(slot)
		}
	})
}

// uploadedSlots returns the slots that have had a version uploaded.
func (b *backlog) uploadedSlots() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	var names []string
	for name, d := range b.slots {
		if d.done > 0 {
			names = append(names, name)
		}
	}
	return names
}

// expects reports whether the bucket should have a version, as far as is known.
func (b *backlog) expects(slot string, number int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	d := b.slots[slot]
	return number <= d.done && number != d.missing
}

// markMissing makes a version that was uploaded owed again.
func (b *backlog) markMissing(slot string, number int) {
	b.edit(slot, func(d *debt) {
		d.missing = number
		d.givenUp = 0
		b.unsaved[slot] = d.progress()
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

// takeUnsaved also returns the last check, as it stood at the same moment.
func (b *backlog) takeUnsaved() (map[string]history.UploadProgress, history.BucketCheck) {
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
	var latest debt
	for _, d := range b.slots {
		status.Waiting += d.waiting()
		if d.failure != "" && d.failed >= latest.failed {
			latest = d
		}
	}
	status.Error = latest.failure
	return status
}

// slotStatus is nil for a slot that has had no good version.
func (b *backlog) slotStatus(slot string) *api.UploadStatus {
	if b == nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	d := b.slots[slot]
	status := &api.UploadStatus{State: api.Uploaded, Version: d.done, Waiting: d.waiting(), Error: d.failure}
	switch {
	case d.failure != "":
		status.State = api.UploadFailed
	case d.waiting() > 0:
		status.State = api.UploadQueued
	case d.done == 0:
		return nil
	}
	return status
}
