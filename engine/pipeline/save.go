package pipeline

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// SaveResult is the answer to one call of Save.
type SaveResult struct {
	Slot string
	Err  error // nil means that the save is durable
	// Superseded says that a later Save of the slot came before this one's turn, and Err is that one's.
	Superseded bool
	// Warning is what went wrong after the save was durable, with its .bak or with Options.Sync.
	Warning error
}

// saving is a gathered world on its way to a slot, and everyone who is waiting for it.
type saving struct {
	snapshot  *snapshot
	stopwatch *stopwatch
	callers   []func(SaveResult)
}

// Save gathers the world and returns; nothing that the game does afterwards can change this save.
// The slot is a file's path in the folder, such as "slot1.sav". done may be nil.
func (p *Pipeline) Save(slot string, done func(SaveResult)) {
	err := p.checkSlot(slot)
	if err == nil && p.loading != nil && p.loading.restore != nil {
		err = ErrLoading
	}
	if err != nil {
		p.queueCallbacks(p.saved(SaveResult{Slot: slot, Err: fmt.Errorf("save %s: %w", slot, err)}, done))
		return
	}
	s := &saving{stopwatch: startStopwatch(), snapshot: p.takeSpare(), callers: []func(SaveResult){done}}
	s.snapshot.gather(p.world, p.game.ActiveScene(), p.opts.SaveVersion)
	p.count(s.snapshot)
	s.stopwatch.lap("gather", 0)

	p.mu.Lock()
	defer p.mu.Unlock()
	for i, queued := range slices.Backward(p.queue) {
		if !strings.EqualFold(queued.slot, slot) {
			continue
		}
		// This save may not overtake a load, or a save under a name that is the same file on some disks.
		if queued.save == nil || queued.slot != slot {
			break
		}
		p.recycle(queued.save.snapshot)
		s.callers = append(queued.save.callers, done)
		p.queue[i].save = s
		return
	}
	p.enqueue(job{slot: slot, save: s})
}

// store serializes and writes a save, which is phase 2, and then starts its upload, which is phase 3.
func (p *Pipeline) store(slot string, s *saving) {
	started := time.Now()
	s.stopwatch.last = started // waiting for the worker is no stage
	result := SaveResult{Slot: slot}
	if result.Warning, result.Err = p.write(slot, s); result.Err != nil {
		result.Err = fmt.Errorf("save %s: %w", slot, result.Err)
	}
	worker := time.Since(started)
	callbacks := []func(){func() {
		m, stages := &p.metrics, s.stopwatch.stages
		m.Slot, m.Gather, m.Worker, m.Stages = slot, stages[0].Took, worker, stages
	}}
	for i, done := range s.callers {
		result.Superseded = i < len(s.callers)-1
		callbacks = append(callbacks, p.saved(result, done))
	}
	p.queueCallbacks(callbacks...)
}

// saved returns the function that gives one caller its result.
func (p *Pipeline) saved(result SaveResult, done func(SaveResult)) func() {
	return func() {
		if p.closed && !result.Superseded {
			p.lost = errors.Join(p.lost, result.Err)
		}
		notify(result, done, p.opts.OnSaved)
	}
}

func (p *Pipeline) write(slot string, s *saving) (warning, err error) {
	plain, err := Marshal(&s.snapshot.Container, p.opts.Format)
	p.recycle(s.snapshot)
	if err != nil {
		return nil, err
	}
	s.stopwatch.lap("serialize", len(plain))
	file, err := p.disk.packer.pack(plain, s.stopwatch)
	if err != nil {
		return nil, err
	}
	warning, err = p.disk.write(slot, file, s.stopwatch)
	if err != nil {
		return nil, err
	}
	p.uploads.add(slot, file)
	if p.opts.Sync != nil {
		warning = errors.Join(warning, p.opts.Sync.Publish(slot, plain))
		s.stopwatch.lap("sync", len(plain))
	}
	return warning, nil
}
