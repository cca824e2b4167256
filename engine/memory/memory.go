// Package memory is the process's one budget for decoding, which all nodes, the screen and the commands share.
// It knows nothing of saves: work says what it is about to allocate, and is told whether it may.
//
// Work never waits while it holds memory, unless it has the turn. One piece of work has the turn at a time, and
// it waits only for work that does not. So there is no deadlock. Small work needs no turn, and has a share that
// large work cannot take.
package memory

import (
	"cmp"
	"fmt"
	"runtime/metrics"
	"weak"

	"github.com/dustin/go-humanize"
)

// DefaultLimit is the default of the setting max_memory.
const DefaultLimit = 1 << 30

const (
	setting = "max_memory"

	// These are fractions of the limit.
	smallWork  = 32 // work is small while it holds no more than this
	smallShare = 16 // large work leaves this much to small work
	// See Claim.AllowsBlock. The second is the default of max_file_size.
	largestBlock, largestEssentialBlock = 8, 4

	// minEssential keeps a low setting from hiding the damage in an ordinary save.
	minEssential = 64 << 20
	// minKept is the size below which a result is not worth keeping track of.
	minKept = 1 << 20
)

// Need says how badly work needs its memory.
type Need uint8

// The needs.
const (
	// Optional work is refused when the results that are still in use leave no room for it.
	Optional Need = iota
	// Essential work judges a save. Its answer may not depend on what else is open, so it goes ahead then.
	Essential
)

// Refusal says that a file is not decoded because of a setting. It says nothing against the file.
type Refusal struct {
	Setting string // the one to raise
	Reason  string // it names the setting
	Crowded bool   // the file might fit once other saves are no longer in use
}

func (r *Refusal) Error() string { return r.Reason + "; raise that setting to decode it" }

// errYield ends an attempt that Run is going to repeat, so nobody sees it.
var errYield = &Refusal{Setting: setting, Reason: "other work is using " + setting}

// Claim is the memory of one piece of work, for one goroutine at a time. A nil Claim allows everything, and so does one
// whose work has ended.
type Claim struct {
	budget *budget
	limit  int64
	need   Need

	taken     int64
	hasTurn   bool
	overdrawn bool // it is essential, and has gone past what was left
	yielded   bool
	ended     bool
}

// Run does some work within a limit, which is DefaultLimit if it is 0. If other work is in the way, the Claim starts
// to refuse, and Run calls work again once it is its turn. So work must replace whatever an earlier call has left.
// It may not call Run.
func Run(limit int64, need Need, work func(*Claim)) { process.run(limit, need, work) }

func newClaim(b *budget, limit int64, need Need) *Claim {
	limit = cmp.Or(limit, DefaultLimit)
	if need == Essential {
		limit = max(limit, minEssential)
	}
	return &Claim{budget: b, limit: limit, need: need}
}

func (c *Claim) unbounded() bool { return c == nil || c.ended }

// largeLimit returns how much may be in use, by all work together, when large work takes more.
func (c *Claim) largeLimit() int64 { return c.limit - c.limit/smallShare }

func (c *Claim) refusal(who string, crowded bool) error {
	reason := fmt.Sprintf("%s more memory than %s (%s)", who, setting, humanize.IBytes(uint64(c.limit)))
	return &Refusal{Setting: setting, Reason: reason, Crowded: crowded}
}

// TooMuch is the refusal of work that would pass the limit by itself.
func (c *Claim) TooMuch() error { return c.refusal("it needs", false) }

// Take is called before allocating. Its error is a *Refusal.
func (c *Claim) Take(size int64) error {
	switch {
	case c.unbounded():
		return nil
	case c.yielded:
		return errYield
	case size > c.Left():
		return c.TooMuch()
	}
	return c.budget.reserve(c, size)
}

// TakeBlock is Take for one allocation that may be very large.
func (c *Claim) TakeBlock(size int64) error {
	if !c.AllowsBlock(size) {
		return c.TooMuch()
	}
	return c.Take(size)
}

// AllowsBlock reports whether one allocation may be of this size. Go neither moves objects nor unmaps its heap, so
// a very large one may fit in no gap, and then comes on top of all that the process has ever used.
func (c *Claim) AllowsBlock(size int64) bool {
	switch {
	case c.unbounded():
		return true
	case c.need == Essential:
		return size <= c.limit/largestEssentialBlock
	}
	return size <= c.limit/largestBlock || mappedHeap()+size <= withGarbage(c.limit)
}

func mappedHeap() (size int64) {
	const class = "/memory/classes/heap/"
	samples := []metrics.Sample{
		{Name: class + "objects:bytes"}, {Name: class + "unused:bytes"},
		{Name: class + "free:bytes"}, {Name: class + "released:bytes"},
	}
	metrics.Read(samples)
	for _, s := range samples {
		size += int64(s.Value.Uint64())
	}
	return size
}

// Left returns how much more the work could take if it were alone. The Claim may not be nil.
func (c *Claim) Left() int64 { return c.largeLimit() - c.taken }

// Taken returns how much the work has taken and not dropped.
func (c *Claim) Taken() int64 {
	if c == nil {
		return 0
	}
	return c.taken
}

// Yielded reports whether Run is going to call the work again, so that there is no point in going on.
func (c *Claim) Yielded() bool { return c != nil && c.yielded }

// Drop says that size bytes of what was taken have become garbage.
func (c *Claim) Drop(size int64) {
	if !c.unbounded() && size > 0 {
		c.budget.drop(c, min(size, c.taken))
	}
}

// DropTo drops all but the given number of bytes.
func (c *Claim) DropTo(taken int64) { c.Drop(c.Taken() - taken) }

// Keep leaves a part of what was taken on the budget after the work has ended, for as long as anything points to its
// owner. Whatever is not kept counts as garbage then. The owner may not be smaller than 16 bytes, since Go frees
// such objects only in groups.
func Keep[T any](c *Claim, owner *T, size int64) {
	if c.unbounded() || c.yielded || owner == nil || size < minKept {
		return
	}
	pointer := weak.Make(owner)
	c.budget.keep(c, result{min(size, c.taken), func() bool { return pointer.Value() != nil }})
}
