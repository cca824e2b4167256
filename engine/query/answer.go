// Package query asks a history questions: fields and conditions across versions, slots and testers.
//
// It has two halves. A Runner, beside whoever asks, puts the versions in order and hands them out in batches. An
// Answerer, in the node, opens each batch. So only values cross the control socket, and between two batches the node
// keeps only the last password's keys. The package writes nothing, and takes no slot's lock.
package query

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/inspect"
	"savescope/engine/memory"
)

const (
	mostWorkers = 4
	// leastPiece is the fewest versions that are worth a worker of their own, which must also open the one before them.
	leastPiece = 4
	// A batch ends early once its values have this many bytes, or it has taken this long. Where no node runs, it is
	// only between two batches that one can start.
	mostBytes   = 8 << 20
	longestTime = time.Second
)

// Loader returns contents of one slot, checked against their hashes. One goroutine calls it, in order of version.
// Nobody may change what it has returned.
type Loader = func(envelope.Hash) ([]byte, error)

// Answerer opens versions for queries. It answers one at a time, so that several readers cost no more than one.
type Answerer struct {
	loader func(slot string) Loader
	busy   func() bool
	turn   chan struct{}
	keys   inspect.Keyring
}

// NewAnswerer takes a function that makes a Loader for a slot. busy, which may be nil, says that a save needs the
// cores now. Both are called from several goroutines.
func NewAnswerer(loader func(slot string) Loader, busy func() bool) *Answerer {
	return &Answerer{loader: loader, busy: busy, turn: make(chan struct{}, 1)}
}

// Answer looks into a batch of versions, on several cores.
func (a *Answerer) Answer(ctx context.Context, c config.Config, q api.Query) (api.Results, error) {
	e, err := newExaminer(q)
	if err != nil {
		return api.Results{}, err
	}
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return api.Results{}, context.Cause(ctx)
	}
	a.keys.Give(q.Password)
	opener, workers := a.keys.Opener(c), workersFor(q.Runs)
	pieces := cutIntoPieces(q.Runs, workers)
	room := &allowance{ends: time.Now().Add(longestTime)}
	var next atomic.Int64
	var working sync.WaitGroup
	for range workers {
		working.Go(func() {
			w := newWalker(e, opener, a.loader, a.busy)
			for i := next.Add(1) - 1; i < int64(len(pieces)) && ctx.Err() == nil; i = next.Add(1) - 1 {
				if i == 0 || !room.isUsedUp() {
					w.walk(ctx, &pieces[i], room)
				}
			}
		})
	}
	working.Wait()
	if ctx.Err() != nil {
		return api.Results{}, context.Cause(ctx)
	}
	return joinPieces(pieces, len(q.Runs), e.fieldCount()), nil
}

// allowance is what is left of one batch's time and size.
type allowance struct {
	ends  time.Time
	bytes atomic.Int64 // used
}

func (a *allowance) isUsedUp() bool { return a.bytes.Load() > mostBytes || time.Now().After(a.ends) }

// workersFor gives large saves one worker, since each worker has two versions in memory.
func workersFor(runs []api.Run) int {
	isLarge := func(v api.Stored) bool { return v.Size > memory.LargeFile }
	if slices.ContainsFunc(runs, func(r api.Run) bool { return slices.ContainsFunc(r.Versions, isLarge) }) {
		return 1
	}
	return min(runtime.NumCPU(), runtime.GOMAXPROCS(0), mostWorkers)
}

// piece is the part of a run that one worker goes through.
type piece struct {
	run      int
	earlier  []api.Stored // what comes before it in the run, oldest first
	versions []api.Stored

	results []api.Result
	found   []bool
	leadsOn bool // it has been gone through to its end, and what follows it in the run is wanted
}

func cutIntoPieces(runs []api.Run, workers int) (pieces []piece) {
	total := 0
	for _, run := range runs {
		total += len(run.Versions)
	}
	size := max(leastPiece, (total+workers-1)/workers)
	for i, run := range runs {
		all := slices.Concat(run.Before, run.Versions)
		for from := len(all) - len(run.Versions); from < len(all); from += size {
			pieces = append(pieces, piece{run: i, earlier: all[:from], versions: all[from:min(from+size, len(all))]})
		}
	}
	return pieces
}

// joinPieces gives each run the results of its pieces, up to the first that ended early.
func joinPieces(pieces []piece, runs, fields int) api.Results {
	all := api.Results{Runs: make([][]api.Result, runs), Found: make([]bool, fields)}
	ended := make([]bool, runs)
	for _, p := range pieces {
		if !ended[p.run] {
			all.Runs[p.run] = append(all.Runs[p.run], p.results...)
			ended[p.run] = !p.leadsOn
		}
		noteFound(all.Found, p.found)
	}
	return all
}

func noteFound(all, more []bool) {
	for i, found := range more {
		all[i] = all[i] || found
	}
}
