package pipeline

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// LoadResult is the answer to one call of Load.
type LoadResult struct {
	Slot string
	Err  error // wraps context.Canceled after Cancel
	// Partial says that the world has changed although Err is set: the load ended after restoring had begun.
	Partial bool
	// FromBackup is why the slot itself could not be used, if its .bak was loaded instead.
	FromBackup error
	// What the save has and the game does not. The rest was restored.
	UnknownGUIDs, UnknownPrefabs []string
}

// Loading is a load in progress. Its methods belong to the game's goroutine.
type Loading struct {
	p      *Pipeline
	done   func(LoadResult)
	result LoadResult
	ended  bool

	restore *restore // nil until the save has been read
	took    time.Duration
	slices  int
	longest time.Duration
}

// Load reads a slot in the background, and restores it over the next calls of Update. The world is
// not touched unless the whole save is sound. It cancels an earlier load. done may be nil.
func (p *Pipeline) Load(slot string, done func(LoadResult)) *Loading {
	l := &Loading{p: p, done: done, result: LoadResult{Slot: slot}}
	if err := p.checkSlot(slot); err != nil {
		l.end(err)
		return l
	}
	if p.loading != nil {
		p.loading.Cancel()
	}
	p.loading = l
	p.mu.Lock()
	defer p.mu.Unlock()
	p.enqueue(job{slot: slot, load: l})
	return l
}

// Progress goes from 0, while the save is being read, to 1.
func (l *Loading) Progress() float64 {
	if l.restore == nil {
		return 0
	}
	return l.restore.progress()
}

// Cancel ends the load where it is. After it has ended, Cancel does nothing.
func (l *Loading) Cancel() { l.end(context.Canceled) }

// read runs on the worker.
func (l *Loading) read() {
	started, opts := time.Now(), &l.p.opts
	c, fellBack, err := l.p.disk.read(l.result.Slot)
	switch {
	case err != nil:
	case c.SaveVersion > opts.SaveVersion:
		err = fmt.Errorf("%w (save version %d, and this game reads %d)", ErrNewer, c.SaveVersion, opts.SaveVersion)
	case c.SaveVersion < opts.SaveVersion && opts.Migrate != nil:
		if err = opts.Migrate(c); err == nil {
			err = c.check()
		}
	}
	var r *restore
	if err == nil {
		r = newRestore(c, l.p.game, l.p.world)
	}
	took := time.Since(started)
	l.p.queueCallbacks(func() {
		if l.ended {
			return
		}
		l.restore, l.took, l.result.FromBackup = r, took, fellBack
		if err != nil {
			l.end(err)
		}
	})
}

// slice does one frame's share.
func (l *Loading) slice() {
	started := time.Now()
	finished, err := l.restore.advance(func() bool { return !l.ended && time.Since(started) < l.p.opts.Budget })
	l.slices, l.longest = l.slices+1, max(l.longest, time.Since(started))
	if finished || err != nil {
		l.end(err)
	}
}

func (l *Loading) end(err error) {
	if l.ended {
		return
	}
	l.ended = true
	p, result := l.p, l.result
	if p.loading == l {
		p.loading = nil
	}
	p.mu.Lock()
	p.queue = slices.DeleteFunc(p.queue, func(j job) bool { return j.load == l }) // so that no save waits for it
	p.mu.Unlock()
	if r := l.restore; r != nil {
		r.restoreDestroyed()
		result.Partial = err != nil && r.touched
		result.UnknownGUIDs, result.UnknownPrefabs = r.unknownGUIDs, r.unknownPrefabs
	}
	if err != nil {
		result.Err = fmt.Errorf("load %s: %w", result.Slot, err)
	}
	p.queueCallbacks(func() {
		if l.restore != nil {
			p.metrics.Read, p.metrics.Slices, p.metrics.LongestSlice = l.took, l.slices, l.longest
		}
		notify(result, l.done, p.opts.OnLoaded)
	})
}
