package query

import (
	"context"
	"slices"
	"time"

	"savescope/engine/api"
	"savescope/engine/format"
	"savescope/engine/inspect"
	"savescope/engine/tree"
)

// A worker waits while the node is busy. So that a node which is never quiet still answers, it waits only so long,
// and then works for a while regardless.
const (
	waitStep    = 2 * time.Millisecond
	longestWait = 200 * time.Millisecond
	ownTurn     = 50 * time.Millisecond
)

// walker opens one version after another, for one goroutine. Each is built on the one before: its bytes from that
// one's bytes, and its tree from that one's tree.
type walker struct {
	examiner *examiner
	opener   inspect.Opener
	loader   func(slot string) Loader
	busy     func() bool // may be nil

	slot     string
	load     Loader
	turnEnds time.Time
}

func newWalker(e *examiner, opener inspect.Opener, loader func(slot string) Loader, busy func() bool) *walker {
	return &walker{examiner: e, opener: opener.Skimming(format.NewSkimmer(e.reach())), loader: loader, busy: busy}
}

// giveWay leaves the core to a save that is on its way.
func (w *walker) giveWay(ctx context.Context) {
	if w.busy == nil || !w.busy() || time.Now().Before(w.turnEnds) {
		return
	}
	for started := time.Now(); w.busy() && ctx.Err() == nil; time.Sleep(waitStep) {
		if time.Since(started) >= longestWait {
			w.turnEnds = time.Now().Add(ownTurn)
			return
		}
	}
}

// walk fills in a piece's results.
func (w *walker) walk(ctx context.Context, p *piece, room *allowance) {
	p.found = make([]bool, w.examiner.fieldCount())
	previous := w.lastReadable(ctx, p.earlier)
	for i, v := range p.versions {
		if ctx.Err() != nil || i > 0 && room.isUsedUp() {
			return
		}
		w.giveWay(ctx)
		root, why := w.open(v)
		result := api.Result{Unreadable: why}
		switch {
		case root != nil && v.Aside:
			result = w.examiner.examine(root, nil, p.found)
		case root != nil:
			result = w.examiner.examine(root, previous, p.found)
		}
		if root != nil && v.Leads() && w.examiner.compares() {
			previous = root
		}
		p.results = append(p.results, result)
		room.bytes.Add(int64(sizeOf(result)))
		if w.examiner.query.First && isMatch(result) {
			return
		}
	}
	p.leadsOn = true
}

// lastReadable returns the tree that a piece's first version is compared with, or nil.
func (w *walker) lastReadable(ctx context.Context, earlier []api.Stored) *tree.Node {
	for _, v := range slices.Backward(earlier) {
		if !w.examiner.compares() || ctx.Err() != nil {
			break
		}
		if !v.Leads() {
			continue
		}
		if root, _ := w.open(v); root != nil {
			return root
		}
	}
	return nil
}

// open returns a version's tree, or why it has none.
func (w *walker) open(v api.Stored) (root *tree.Node, why string) {
	if w.load == nil || v.Slot != w.slot {
		w.slot, w.load = v.Slot, w.loader(v.Slot)
	}
	data, err := w.load(v.SHA256)
	if err != nil {
		return nil, err.Error()
	}
	save := w.opener.Open(v.Slot, v.Slot, data)
	if save.Tree == nil || save.Damaged() { // A part of a tree would give wrong answers.
		return nil, save.Unreadable()
	}
	return save.Tree, ""
}

func wasDecoded(r api.Result) bool { return r.Unreadable == "" || r.Untested }

func isMatch(f api.Result) bool { return f.Unreadable == "" && !f.Passed }

// sizeOf returns about how much memory a result's values take.
func sizeOf(f api.Result) (size int) {
	const fixed = 100
	for _, values := range [][]api.Value{f.Values, f.Matches} {
		for _, v := range values {
			size += fixed + len(v.Path) + len(v.Shown) + len(v.JSON)
		}
	}
	return size
}
