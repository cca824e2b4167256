// Package pipeline saves and loads a game's world without costing it a frame.
//
// A save has three phases. The game's goroutine gathers a deep copy. A worker serializes it, packs it
// and swaps it into its slot. Then an Uploader, if there is one, gets the file in the background. A load
// is read by the worker and restored in slices. Every callback runs on the game's goroutine, from Update.
//
// The package keeps no history and opens no port: to a savescope node, this is just another game.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"savescope/engine/slot"
)

// Options are a Pipeline's choices. Only Dir is needed.
type Options struct {
	Dir    string // the save folder, which is created if need be; one Pipeline writes a slot
	Format Format
	Layers Layers

	// SaveVersion is the game's own number for what its saves hold. A save with a higher one is refused.
	SaveVersion int
	// Migrate, if set, is given each loaded save with a lower SaveVersion, off the game's goroutine.
	Migrate func(*Container) error
	// Budget is how long a load may work in one frame; default 2 ms.
	Budget time.Duration

	Sync     Publisher // given each save's plain bytes, once it is on disk
	Uploader Uploader

	OnSaved    func(SaveResult) // for every call of Save, after that call's own callback
	OnLoaded   func(LoadResult) // likewise for Load
	OnUploaded func(slot string, err error)
}

// Publisher takes a save's plain bytes, and must not wait for a network. A *replica.Manager is one.
type Publisher interface {
	Publish(slot string, plain []byte) error
}

// The errors with which a call is refused.
var (
	ErrClosed  = errors.New("the pipeline is closed")
	ErrLoading = errors.New("a load is restoring the world, which is half old and half new")
)

// Pipeline saves and loads one World. Its methods belong to the game's goroutine.
type Pipeline struct {
	opts    Options
	game    Game
	world   *World
	disk    *disk
	uploads *uploads
	spare   chan *snapshot
	stopped chan struct{} // It is closed when the worker has stopped.

	metrics         Metrics
	loading         *Loading
	reserved        capacity
	fieldsPerObject float64
	due             []func() // The callbacks that Update is running. If one calls Close, that runs the rest.
	lost            error    // The errors of the saves that end during Close.

	mu        sync.Mutex
	wake      sync.Cond
	queue     []job
	closed    bool
	callbacks []func() // for the game's goroutine
}

// job is work for the worker: a save, a load, or spare snapshots to prepare.
type job struct {
	slot     string
	save     *saving
	load     *Loading
	capacity *capacity
}

// New starts a Pipeline. Close it before the game exits.
func New(game Game, world *World, opts Options) (*Pipeline, error) {
	packer, err := NewPacker(opts.Layers)
	switch {
	case game == nil, world == nil, opts.Dir == "", opts.Format > Binary:
		err = errors.New("it needs a Game, a World, a Dir and one of the Formats")
	case err == nil:
		err = os.MkdirAll(opts.Dir, 0o777)
	}
	if err != nil {
		return nil, fmt.Errorf("pipeline: %w", err)
	}
	opts.Budget = cmp.Or(opts.Budget, 2*time.Millisecond)
	p := &Pipeline{
		opts: opts, game: game, world: world, disk: newDisk(opts.Dir, packer),
		spare: make(chan *snapshot, spareSnapshots), stopped: make(chan struct{}), fieldsPerObject: fieldsGuessed,
	}
	p.wake.L = &p.mu
	p.uploads = newUploads(opts.Uploader, func(slot string, err error) {
		if opts.OnUploaded != nil {
			p.queueCallbacks(func() { opts.OnUploaded(slot, err) })
		}
	})
	if r := p.neededCapacity(); r != nil {
		p.reserve(*r)
	}
	go p.work()
	return p, nil
}

// Update is called once a frame. It restores a slice of a load, and runs the callbacks that are due.
func (p *Pipeline) Update() {
	p.mu.Lock()
	if r := p.neededCapacity(); r != nil && !p.closed {
		p.enqueue(job{capacity: r})
	}
	p.due = append(p.due, p.callbacks...)
	p.callbacks = nil
	p.mu.Unlock()
	for len(p.due) > 0 {
		callback := p.due[0]
		p.due[0] = nil
		p.due = p.due[1:]
		callback()
	}
	if p.loading != nil && p.loading.restore != nil {
		p.loading.slice()
	}
}

// Metrics returns the latest measurements.
func (p *Pipeline) Metrics() Metrics {
	m := p.metrics
	m.Stages = slices.Clone(m.Stages)
	return m
}

// Close cancels a load, waits for every pending save and runs the last callbacks. It waits for uploads
// only until ctx is done. It returns the errors of the saves that it waited for, and ctx's if an upload was cut off.
// A Save or a Load that comes later, from those callbacks too, is answered with ErrClosed by the next Update.
func (p *Pipeline) Close(ctx context.Context) error {
	p.mu.Lock()
	p.closed = true
	p.wake.Signal()
	p.mu.Unlock()
	if p.loading != nil {
		p.loading.Cancel()
	}
	<-p.stopped
	err := p.uploads.close(ctx)
	p.lost = nil
	p.Update()
	return errors.Join(p.lost, err)
}

// queueCallbacks queues functions for Update. Those of one call are all run by the same Update.
func (p *Pipeline) queueCallbacks(fns ...func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.callbacks = append(p.callbacks, fns...)
}

func notify[T any](result T, callbacks ...func(T)) {
	for _, callback := range callbacks {
		if callback != nil {
			callback(result)
		}
	}
}

// checkSlot says why a slot cannot be saved or loaded now, or returns nil.
func (p *Pipeline) checkSlot(name string) error {
	if _, _, companion := slot.Companion(name); companion || slot.IsTemp(name) {
		return errors.New("the name is that of a backup or a temporary file")
	}
	if p.closed { // only this goroutine sets it
		return ErrClosed
	}
	return slot.CheckName(name)
}

// enqueue gives the worker a job. The caller must hold p.mu.
func (p *Pipeline) enqueue(j job) {
	p.queue = append(p.queue, j)
	p.wake.Signal()
}

// work takes jobs in order, so a load sees every save that was asked for before it.
func (p *Pipeline) work() {
	defer close(p.stopped)
	for {
		p.mu.Lock()
		for len(p.queue) == 0 && !p.closed {
			p.wake.Wait()
		}
		if len(p.queue) == 0 {
			p.mu.Unlock()
			return
		}
		next := p.queue[0]
		p.queue = slices.Delete(p.queue, 0, 1)
		p.mu.Unlock()
		switch {
		case next.save != nil:
			p.store(next.slot, next.save)
		case next.load != nil:
			next.load.read()
		default:
			p.reserve(*next.capacity)
		}
	}
}
