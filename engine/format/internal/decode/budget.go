package decode

import (
	"unsafe"

	"savescope/engine/memory"
	"savescope/engine/tree"
)

const (
	// NodeSize is the memory of one value in a tree, without its text.
	NodeSize = int(unsafe.Sizeof(tree.Node{}))

	// LongText is the size past which a short-lived copy of one string is paid for.
	LongText = 64 << 10

	// LargePayload is the size past which a reader's copies are paid for before it makes them.
	LargePayload = 16 << 20

	// A Budget asks its claim for memory in steps that grow with the tree.
	leastStep, largestStep = 4 << 10, 4 << 20
)

// Cost is what a reader allocates without its Builder seeing it. A reader whose tables can grow past this
// calls Budget.Spend for them.
type Cost struct {
	Copies int // of the payload, as text and as strings
	Stacks int // the Builder's stack, and what the reader needs to group or rearrange the values on it
}

// Budget is one tree's part of the process's memory. A nil Budget allows nothing, since no tree is wanted.
type Budget struct {
	claim  *memory.Claim // nil for no bound on bytes
	room   int           // how many more nodes it allows; below 0, it has given up
	stacks int           // from the reader's Cost

	credit  int   // taken from the claim and not yet spent; below 0, spent and not yet taken
	taken   int   // from the claim, in all
	scratch int   // how much of that is garbage once the tree is built
	refusal error // why it has given up

	tally      *tally       // if set, values are counted and not kept
	forecast   func() error // refuses a tree that is not going to fit; nil once it has been asked
	forecastAt int          // the size at which to ask
}

// building reports whether values are being kept.
func (b *Budget) building() bool { return b != nil && b.room >= 0 && b.tally == nil }

// Room returns how many more nodes are allowed. It is below 0 once the Budget has given up.
func (b *Budget) Room() int {
	if b == nil {
		return -1
	}
	return b.room
}

// Taken returns how much memory the Budget has from its claim.
func (b *Budget) Taken() int { return b.taken }

// Expect notes what a reader will allocate for a payload of some size. The memory is taken with the first value,
// so a reader that turns the payload down costs nothing.
func (b *Budget) Expect(cost Cost, size int) {
	const keptCopies = 2
	b.stacks = cost.Stacks
	b.credit -= cost.Copies * size
	b.scratch += max(0, cost.Copies-keptCopies) * size
}

// SpendAhead takes at once what Expect has noted, for a large payload that has been read without a Builder.
func (b *Budget) SpendAhead(r Reading, size int) bool {
	if r.Proof != Whole {
		b.credit -= size // what does not parse is copied again, as bytes
	}
	return b.AllowsBlock(size) && b.Spend(0)
}

// Spend is called before allocating so many bytes. If it returns false, no tree is being built.
func (b *Budget) Spend(size int) bool {
	if !b.building() {
		return false
	}
	b.credit -= size
	if b.credit >= 0 {
		return true
	}
	if !b.checkForecast() {
		return false
	}
	step := min(max(b.taken/8, leastStep), largestStep) - b.credit
	if err := b.claim.Take(int64(step)); err != nil {
		b.GiveUp(err)
		return false
	}
	b.credit += step
	b.taken += step
	return true
}

// SpendScratch is Spend for what the tree does not keep.
func (b *Budget) SpendScratch(size int) bool {
	if !b.Spend(size) {
		return false
	}
	b.scratch += size
	return true
}

// replaceStack pays for a stack of a new size, and gives back the memory of the old one. Sizes are in nodes.
func (b *Budget) replaceStack(oldSize, newSize int) bool {
	cost, old := b.stacks*newSize*NodeSize, b.stacks*oldSize*NodeSize
	if !b.AllowsBlock(cost) || !b.Spend(cost) {
		return false
	}
	b.scratch += cost - old
	b.taken -= old
	b.claim.Drop(int64(old))
	return true
}

// Reserve is called before making so many nodes that do not go through the Builder.
func (b *Budget) Reserve(nodes int) bool {
	b.room -= nodes
	return b.AllowsBlock(nodes*NodeSize) && b.Spend(nodes*NodeSize)
}

// AllowsBlock is called before one allocation that may be very large.
func (b *Budget) AllowsBlock(size int) bool {
	if b.Room() >= 0 && !b.claim.AllowsBlock(int64(size)) {
		b.GiveUp(b.claim.TooMuch())
	}
	return b.Room() >= 0
}

// GiveUp ends the building of the tree. With a nil reason, the tree has too many values.
func (b *Budget) GiveUp(why error) {
	b.room = -1
	if why != nil {
		b.refusal = why
	}
}

// Release gives back what was needed only for building or, if the tree is not wanted, everything.
func (b *Budget) Release(keepTree bool) {
	if b == nil {
		return
	}
	size := b.taken
	if keepTree {
		size = min(size, max(b.scratch, 0)+max(b.credit, 0))
	}
	b.claim.Drop(int64(size))
	b.taken -= size
	b.scratch, b.credit = 0, 0
}
