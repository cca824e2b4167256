package format

import (
	"bytes"
	"math"
	"unsafe"

	"savescope/engine/memory"
	"savescope/engine/tree"
)

const (
	nodeSize = int(unsafe.Sizeof(tree.Node{}))

	// longText is the size past which a passing copy of one string is paid for.
	longText = 64 << 10

	// A builder asks its claim for memory in steps that grow with the tree.
	leastStep, largestStep = 4 << 10, 4 << 20

	// largePayload is the size past which a decoder's copies are paid for before it makes them.
	largePayload = 16 << 20
)

// appetite is what a decoder allocates without its builder seeing it. A decoder whose tables can grow past this
// calls builder.spend for them.
type appetite struct {
	copies int // of the payload, as text and as strings
	stacks int // the builder's stack, and what the decoder needs to group or rearrange the values on it
}

func appetiteOf(format string) appetite {
	switch format {
	case "json", "jsonl":
		return appetite{copies: 1, stacks: 1}
	case "cbor", "msgpack", "nbt":
		return appetite{copies: 3, stacks: 1}
	case "gvas": // a string may double as UTF-8, and is decoded on each pass over the payload
		return appetite{copies: 8, stacks: 1}
	}
	return appetite{copies: 4, stacks: 3}
}

// allowance is a builder's part of the budget for memory. The zero value has no bound.
type allowance struct {
	claim  *memory.Claim
	stacks int

	credit  int   // taken from the claim and not yet spent; below 0, spent and not yet taken
	taken   int   // in all
	scratch int   // how much of that is garbage once the tree is built
	refusal error // why it has run out

	forecast   func() error // refuses a tree that is not going to fit; nil once it has been asked
	forecastAt int          // the size at which to ask
}

// newBudgeted returns a builder that takes its memory from a claim.
func newBudgeted(claim *memory.Claim) *builder {
	room := min(claim.Left()/int64(nodeSize), math.MaxInt32)
	return &builder{room: int(room), allowance: allowance{claim: claim}}
}

// expect notes what a decoder will allocate for a payload. It is taken with the first value, so a decoder that
// turns the payload down costs nothing.
func (b *builder) expect(a appetite, size int) {
	const keptCopies = 2
	b.stacks = a.stacks
	b.credit -= a.copies * size
	b.scratch += max(0, a.copies-keptCopies) * size
}

// spendAhead takes at once what expect has noted, for a large payload that has been read without a builder.
func (b *builder) spendAhead(r reading, size int) bool {
	if r.proof != Whole {
		b.credit -= size // what does not parse is copied again, as bytes
	}
	return b.allowsBlock(size) && b.spend(0)
}

// spend is called before allocating so many bytes. If it returns false, no tree is being built.
func (b *builder) spend(size int) bool {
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
		b.giveUp(err)
		return false
	}
	b.credit += step
	b.taken += step
	return true
}

// spendScratch is spend for what the tree does not keep.
func (b *builder) spendScratch(size int) bool {
	if !b.spend(size) {
		return false
	}
	b.scratch += size
	return true
}

// reserve is called before making so many nodes that do not go through the stack.
func (b *builder) reserve(nodes int) bool {
	b.room -= nodes
	return b.allowsBlock(nodes*nodeSize) && b.spend(nodes*nodeSize)
}

// allowsBlock is called before one allocation that may be very large.
func (b *builder) allowsBlock(size int) bool {
	if b != nil && b.room >= 0 && !b.claim.AllowsBlock(int64(size)) {
		b.giveUp(b.claim.TooMuch())
	}
	return b != nil && b.room >= 0
}

func (b *builder) giveUp(why error) { b.room, b.refusal = -1, why }

// release gives back what was needed only for building or, if the tree is not wanted, everything.
func (b *builder) release(keepTree bool) {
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

// transcoding returns the memory that a decoder may take to turn a payload into UTF-8, even with no builder.
func transcoding(payload []byte) int64 {
	const copies = 4
	for _, start := range []string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff", "<\x00?\x00", "\x00<\x00?"} {
		if bytes.HasPrefix(payload, []byte(start)) {
			return copies * int64(len(payload))
		}
	}
	return 0
}
