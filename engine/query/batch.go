package query

import (
	"errors"
	"math"
	"slices"
	"time"

	"savescope/engine/api"
)

// A batch starts small, so that the first rows show at once, and grows for as long as the node answers quickly.
const (
	firstBatch   = 8
	largestBatch = 2048
	batchTime    = longestTime / 2
	// leastRun is how many versions of a line go into a batch at least. It is as long as a chain of deltas in history,
	// so slots whose saves take turns do not have their chains followed again for each.
	leastRun = 32
)

// batcher has the node open the versions of some lines ahead of their turn, each line in its own order.
type batcher struct {
	node     Node
	question Question
	query    api.Query
	examiner *examiner

	lines []lineState
	order []position
	size  int    // of the next batch
	done  int    // how many versions have been looked into
	found []bool // as in api.Results
}

// lineState is how far a line has been read.
type lineState struct {
	entries line
	next    int          // the first entry that has no result yet
	ready   []api.Result // of the entries before next that have not had their turn
	before  []api.Stored // as in api.Run, for next
	decoded *Entry       // the last that was
	ended   bool         // its first match has been found, and no more is wanted
}

func newBatcher(r Runner, q Question, histories []api.History) (*batcher, error) {
	b := &batcher{node: r.Node, question: q, query: q.query(), size: firstBatch}
	b.query.Password = r.Password
	e, err := newExaminer(b.query)
	if err != nil {
		return nil, err
	}
	b.examiner, b.found = e, make([]bool, e.fieldCount())
	var chosen []line
	for _, l := range q.lines(histories) {
		state := q.choose(l)
		b.lines, chosen = append(b.lines, state), append(chosen, state.entries)
	}
	b.order = merge(chosen)
	if q.Newest {
		slices.SortFunc(b.order, func(x, y position) int { return x.line - y.line })
	}
	return b, nil
}

func (q Question) lines(histories []api.History) (lines []line) {
	if !q.Newest {
		return linesOf(histories, q.Series)
	}
	for _, h := range byNumberedName(histories) {
		lines = append(lines, lineOf(h))
	}
	return lines
}

// choose keeps the entries of a line that the question is about. A search by condition also looks into versions that
// were never in their slot, such as the other side of a conflict.
func (q Question) choose(l line) (state lineState) {
	from, to := q.From, q.To
	if q.Newest {
		from = newestGood(l).Version.Version
		to = from
	}
	if to == 0 {
		to = math.MaxInt
	}
	// A game that names each save anew removes its old ones, which says nothing about the series.
	showsDeletes := !q.filters() && !slices.ContainsFunc(l, func(e Entry) bool { return e.Slot != l[0].Slot })
	for _, e := range l {
		switch number := e.Version.Version; {
		case number < from && e.GoodInSlot():
			state.before = append(state.before, stored(e))
		case number < from, number > to, e.Deleted && !showsDeletes:
		case e.InSlot, q.Where != "", from == to:
			state.entries = append(state.entries, e)
		}
	}
	return state
}

// newestGood prefers a version that was in the slot. Of a line with no good version, it returns the last.
func newestGood(l line) Entry {
	for _, inSlot := range []bool{true, false} {
		for _, e := range slices.Backward(l) {
			if e.InSlot == inSlot && e.Good() {
				return e
			}
		}
	}
	return l[len(l)-1]
}

func stored(e Entry) api.Stored {
	return api.Stored{Slot: e.Slot, SHA256: e.SHA256, Size: e.Size, Aside: !e.InSlot, Damaged: e.Damaged}
}

// row returns the version at a place in the order. It returns false for one after its line's first match.
func (b *batcher) row(place int) (row Row, wanted bool, err error) {
	at := b.order[place]
	l := &b.lines[at.line]
	for len(l.ready) == 0 && !l.ended {
		if err := b.fetch(place); err != nil {
			return Row{}, false, err
		}
	}
	if len(l.ready) == 0 {
		return Row{}, false, nil
	}
	row = Row{Entry: l.entries[at.index], Result: l.ready[0]}
	l.ready[0] = api.Result{}
	l.ready = l.ready[1:]
	switch {
	case row.Deleted:
		row.Unreadable = "deleted"
	case row.Damaged && !wasDecoded(row.Result):
		row.Unreadable = "damaged: " + row.Cause
	}
	return row, true, nil
}

// fetch asks for the next versions of the lines whose turns come first from a place on.
func (b *batcher) fetch(place int) error {
	if b.question.Progress != nil {
		b.question.Progress(b.done, len(b.order))
	}
	query := b.query
	var asked []*lineState
	asked, query.Runs = b.plan(place)
	started := time.Now()
	results, err := b.node.Query(query)
	if err != nil {
		return err
	}
	if len(results.Runs) != len(asked) || len(results.Runs[0]) == 0 || len(results.Found) != len(b.found) {
		return errors.New("the node's answer does not fit the question; restart the node")
	}
	noteFound(b.found, results.Found)
	complete := true
	for i, l := range asked {
		b.take(l, results.Runs[i])
		complete = complete && (l.ended || len(results.Runs[i]) == len(query.Runs[i].Versions))
	}
	switch took := time.Since(started); {
	case !complete: // It stays large enough to be worth the version that the node must open before it.
		b.size = max(leastPiece, b.size/2)
	case took < batchTime/4:
		b.size = min(largestBatch, 4*b.size)
	case took < batchTime/2:
		b.size = min(largestBatch, 2*b.size)
	}
	return nil
}

// plan shares a batch among the lines that have nothing ready.
func (b *batcher) plan(place int) (asked []*lineState, runs []api.Run) {
	share := min(b.size, max(leastRun, b.size/len(b.lines)))
	room := b.size
	isAsked := map[int]bool{}
	for _, at := range b.order[place:] {
		l := &b.lines[at.line]
		if isAsked[at.line] || l.ended || len(l.ready) > 0 {
			continue
		}
		if len(asked) == len(b.lines)-1 {
			share = max(share, room)
		}
		run := api.Run{Before: l.before}
		for _, e := range l.entries[l.next:min(l.next+share, len(l.entries))] {
			run.Versions = append(run.Versions, stored(e))
		}
		isAsked[at.line] = true
		asked, runs = append(asked, l), append(runs, run)
		room -= len(run.Versions)
		if room <= 0 || len(asked) == len(b.lines) {
			break
		}
	}
	return asked, runs
}

// take keeps a line's results until their turn.
func (b *batcher) take(l *lineState, results []api.Result) {
	for _, result := range results[:min(len(results), len(l.entries)-l.next)] {
		if e := l.entries[l.next]; wasDecoded(result) {
			l.decoded = &e
			if stored(e).Leads() {
				l.before = []api.Stored{stored(e)}
			}
		}
		l.next++
		b.done++
		l.ready = append(l.ready, result)
		if b.query.First && isMatch(result) {
			l.ended = true
			b.done += len(l.entries) - l.next
			return
		}
	}
}
