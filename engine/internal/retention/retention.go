// Package retention does the work on history that follows a save: it checks alerts, and then prunes to the budget.
// That is the order, so that nothing is pruned which an alert would have kept. All of it is off the sync path.
// It changes a slot only through saves.Annotate, saves.Thin and saves.DropStaged.
package retention

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"savescope/engine/history"
	"savescope/engine/internal/eventlog"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/settings"
)

const (
	Delay     = 200 * time.Millisecond // Lets a save reach its peers first.
	idleAfter = 8 * time.Second
	lastWork  = 3 * time.Second // The longest that stopping waits.
)

// Options are what a Worker is made of.
type Options struct {
	Store    *history.Store
	Index    *saves.Index
	Settings settings.Source
	Events   *eventlog.Log
	Opener   Opener
	Fields   *FieldCheck
	Apply    saves.ApplyFunc
	// Lock keeps a slot from changing while its versions are pruned.
	Lock func(slot string) (view *saves.View, unlock func())
	// OldestUpload returns the first version of a slot that may still have to be uploaded, or 0.
	OldestUpload func(slot string) int
	// Idle, if set, is called now and then while no one saves, once history has let go of memory.
	Idle func()
}

// Worker is safe for concurrent use.
type Worker struct {
	opts      Options
	unchecked *unchecked
	woken     chan struct{}

	working sync.Mutex // Held during Work. It guards pruner.
	pruner  pruner
}

// New returns a Worker that does nothing until Run or Work is called.
func New(opts Options) *Worker {
	w := &Worker{opts: opts, unchecked: &unchecked{}, woken: make(chan struct{}, 1)}
	w.pruner = pruner{slots: slots{opts, w.unchecked}, exhausted: map[string]pruneState{}}
	w.pruner.staged.patience = firstPatience
	return w
}

// Wake says that there may be something to prune.
func (w *Worker) Wake() {
	select {
	case w.woken <- struct{}{}:
	default:
	}
}

// Handle queues the new versions in a Result. It is on the sync path, and does no I/O.
func (w *Worker) Handle(r saves.Result) {
	for _, c := range r.Commits {
		w.unchecked.add(c.Slot, c.Entries)
		w.Wake()
	}
}

// Run works whenever it is woken, until ctx is done.
func (w *Worker) Run(ctx context.Context) {
	idle := time.NewTimer(idleAfter)
	defer idle.Stop()
	w.Wake()
	for {
		select {
		case <-ctx.Done():
			return
		case <-idle.C:
			w.whileIdle() // Again and again, since scans and rehashing go on.
		case <-w.woken:
			select {
			case <-ctx.Done():
			case <-time.After(Delay):
			}
			w.Work(ctx)
		}
		idle.Reset(idleAfter)
	}
}

func (w *Worker) whileIdle() {
	store := w.opts.Store
	_ = store.Damage() // The store's Broken channel tells of any damage that this meets.
	w.opts.Events.Warn("", store.ReadBack())
	w.opts.Events.Warn("", store.Labels.CopyLabels())
	w.dropStaged()
	w.reportDamagedBytes()
	store.Contents.Trim()
	if w.opts.Idle != nil {
		w.opts.Idle()
	}
}

// dropStaged is for a node that stages contents and records no version, so that nothing wakes the Worker.
func (w *Worker) dropStaged() {
	w.working.Lock()
	defer w.working.Unlock()
	if w.pruner.overBudget() {
		w.pruner.staged.sweep(w.pruner.slots)
	}
}

func (w *Worker) reportDamagedBytes() {
	for slot, err := range w.opts.Store.Contents.NewBytesDamage() {
		w.opts.Events.Warn(slot, err)
	}
}

// Work does all that is due. Once ctx is done, it does what it can in a short time.
func (w *Worker) Work(ctx context.Context) {
	w.working.Lock()
	defer w.working.Unlock()
	w.opts.Events.Warn("", w.opts.Store.Labels.CopyLabels())
	defer w.reportDamagedBytes()
	var stopping time.Time
	hasTime := func() bool {
		if ctx.Err() != nil && stopping.IsZero() {
			stopping = time.Now()
		}
		return stopping.IsZero() || time.Since(stopping) < lastWork
	}
	for hasTime() {
		for slot, numbers := range w.unchecked.drain() {
			checker := newChecker(w.opts, slot)
			for i := 0; i < len(numbers) && hasTime(); i++ {
				w.opts.Events.Warn(slot, checker.check(numbers[i]))
			}
		}
		if !hasTime() || !w.pruner.pruneOnce(hasTime) {
			return
		}
	}
}

// withActiveAlerts returns the slots that have any.
func (w *Worker) withActiveAlerts() []*saves.View {
	return slices.DeleteFunc(w.opts.Index.All(), func(v *saves.View) bool { return len(v.Record.Flag.Active) == 0 })
}

// EndDroppedAlerts stops slots from showing alerts that have been taken out of the settings.
func (w *Worker) EndDroppedAlerts() (err error) {
	s := w.opts.Settings()
	for _, v := range w.withActiveAlerts() {
		if active := v.Record.Flag.Active; len(stillAsked(s, v.Name, active)) == len(active) {
			continue
		}
		trim := func(r history.Record) (history.Flag, error) {
			r.Flag.Active = stillAsked(s, v.Name, r.Flag.Active)
			return r.Flag, nil
		}
		err = errors.Join(err, w.opts.Apply(v.Name, saves.Annotate{Flag: trim}).Err)
	}
	return err
}

// QueueInterrupted makes up for the checks that a crash cut off, where one of them might have ended an alert.
func (w *Worker) QueueInterrupted() {
	for _, v := range w.withActiveAlerts() {
		checked := v.Record.Flag.Checked
		if v.Record.Disk.Number <= checked {
			continue
		}
		newest, err := w.opts.Store.Lineage(v.Name, v.Record.Disk.Number, 1)
		w.opts.Events.Warn(v.Name, err)
		if len(newest) > 0 && newest[0].Number > checked {
			w.unchecked.add(v.Name, newest)
			w.Wake()
		}
	}
}

// unchecked is each slot's versions whose alerts have not been checked yet. The zero value is ready to use.
type unchecked struct {
	mu     sync.Mutex
	bySlot map[string][]int
}

func (u *unchecked) add(slot string, entries []history.Entry) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.bySlot == nil {
		u.bySlot = map[string][]int{}
	}
	for _, e := range entries {
		if e.Good() {
			u.bySlot[slot] = append(u.bySlot[slot], e.Number)
		}
	}
}

func (u *unchecked) drain() map[string][]int {
	u.mu.Lock()
	defer u.mu.Unlock()
	all := u.bySlot
	u.bySlot = nil
	return all
}

// oldest returns the first such version of a slot, or 0.
func (u *unchecked) oldest(slot string) int {
	u.mu.Lock()
	defer u.mu.Unlock()
	if numbers := u.bySlot[slot]; len(numbers) > 0 {
		return numbers[0]
	}
	return 0
}
