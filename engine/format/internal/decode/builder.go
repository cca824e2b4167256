// Package decode is the kit that every format's reader is made from: a Builder for the tree, a Budget for its memory,
// a Cursor for bytes, the Reading that a reader returns, and the spans that say where values are.
// It may not import a format, and it does no I/O.
package decode

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"savescope/engine/memory"
	"savescope/engine/tree"
)

// MaxNodes bounds a tree that is built outside the budget, from a payload that has been opened within it.
const MaxNodes = 16 << 20

var errTooMany = fmt.Errorf("it has more than %d values", MaxNodes)

// Builder makes a tree from the leaves up: a reader adds values, and then closes them into their parent.
// Every method of a nil Builder does nothing, so the same reader serves when a payload is only checked.
type Builder struct {
	stack  []tree.Node // finished values whose parents are still open
	budget Budget
	blocks nodeBlocks
	spans  *Recorder // nil unless spans were asked for
	guide  Guide

	salvages bool
}

// NewBuilder returns a Builder that takes its memory from a claim.
func NewBuilder(claim *memory.Claim) *Builder {
	room := min(claim.Left()/int64(NodeSize), math.MaxInt32)
	return &Builder{budget: Budget{room: int(room), claim: claim}}
}

// NewUnbudgeted returns a Builder that is bounded only by MaxNodes.
func NewUnbudgeted() *Builder { return &Builder{budget: Budget{room: MaxNodes}} }

// Salvage asks the reader to leave all that it has read of a payload that stops parsing.
func (b *Builder) Salvage() { b.salvages = true }

// Salvages reports whether Salvage was called.
func (b *Builder) Salvages() bool { return b != nil && b.salvages }

// Budget returns what pays for the tree's memory. It is nil for a nil Builder.
func (b *Builder) Budget() *Budget {
	if b == nil {
		return nil
	}
	return &b.budget
}

// Add adds a finished value.
func (b *Builder) Add(n tree.Node) {
	if b == nil {
		return
	}
	b.budget.room--
	b.budget.credit -= NodeSize
	usual := b.budget.room >= 0 && b.budget.credit >= 0 && len(b.stack) < cap(b.stack)
	if usual || b.prepare() {
		b.stack = append(b.stack, n)
	}
}

// prepare pays for a value, and makes room for it on the stack.
func (b *Builder) prepare() bool {
	budget := &b.budget
	if budget.tally != nil {
		budget.tally.add()
	}
	if !budget.Spend(0) {
		return false
	}
	if len(b.stack) < cap(b.stack) {
		return true
	}
	size := min(nextStackSize(len(b.stack)), len(b.stack)+budget.room+1)
	if !budget.replaceStack(len(b.stack), size) {
		return false
	}
	b.stack = append(make([]tree.Node, 0, size), b.stack...)
	return true
}

// nextStackSize doubles, where append would grow by a quarter and so copy a long list five times. Five times a power
// of two has room for a map of 2048 by 2048 under the default limit.
func nextStackSize(size int) int { return 2*size + 5 }

// Leaf adds a value that has no children.
func (b *Builder) Leaf(kind tree.Kind, text string) { b.Add(tree.Node{Kind: kind, Text: text}) }

// Text is Leaf for bytes, which it copies only if a tree is being built.
func (b *Builder) Text(kind tree.Kind, data []byte) {
	if b.Budget().building() {
		b.Leaf(kind, string(data))
	} else if b != nil {
		b.Leaf(kind, "")
	}
}

// number adds a number whose text was made by us, and so is no part of the payload's copy.
func (b *Builder) number(text string) {
	b.budget.credit -= len(text)
	b.Leaf(tree.Number, text)
}

// Null adds a null.
func (b *Builder) Null() { b.Leaf(tree.Null, "null") }

// Bool adds true or false.
func (b *Builder) Bool(v bool) { b.Leaf(tree.Bool, strconv.FormatBool(v)) }

// Int adds a signed number.
func (b *Builder) Int(v int64) {
	if b != nil {
		b.number(strconv.FormatInt(v, 10))
	}
}

// Uint adds an unsigned number.
func (b *Builder) Uint(v uint64) {
	if b != nil {
		b.number(strconv.FormatUint(v, 10))
	}
}

// Float adds a float of 32 or 64 bits.
func (b *Builder) Float(v float64, bits int) {
	switch {
	case b == nil:
	case math.IsInf(v, 0): // its text is a constant, and takes no memory
		b.Leaf(tree.Number, FormatFloat(v, bits))
	default:
		b.number(FormatFloat(v, bits))
	}
}

// Mark returns the place where the children of the value that is about to be read will start.
func (b *Builder) Mark() int {
	if b == nil {
		return 0
	}
	return len(b.stack)
}

// Close makes everything since a mark the children of one Object or List.
func (b *Builder) Close(kind tree.Kind, mark int) {
	if b.Budget().building() {
		b.Add(tree.Node{Kind: kind, Children: b.cutFrom(mark)})
	} else if b != nil && b.budget.tally != nil {
		b.budget.tally.run = 0
		b.budget.tally.add()
	}
}

// cutFrom takes everything since a mark off the stack. A very long run takes the stack itself, since a copy
// would be another block of the same size.
func (b *Builder) cutFrom(mark int) []tree.Node {
	const longRun = 1 << 20
	budget := &b.budget
	below, run := b.stack[:mark], b.stack[mark:]
	b.stack = below
	switch {
	case len(run) < longRun:
		return b.blocks.copy(run)
	case len(below) > len(run) && budget.AllowsBlock(len(run)*NodeSize):
		return b.blocks.copy(run)
	case budget.AllowsBlock(len(below)*NodeSize) && budget.SpendScratch(budget.stacks*len(below)*NodeSize):
		budget.scratch -= cap(below) * NodeSize
		budget.credit += len(run) * NodeSize
		b.stack = slices.Clip(slices.Clone(below))
		return run
	}
	return nil
}

// Drop forgets everything since a mark.
func (b *Builder) Drop(mark int) {
	if b == nil {
		return
	}
	b.stack = b.stack[:mark]
	if b.budget.tally != nil {
		b.budget.tally.forget()
	}
}

// Since returns the values that were added since a mark. A reader may rearrange them in place.
func (b *Builder) Since(mark int) []tree.Node {
	if b == nil {
		return nil
	}
	return b.stack[mark:]
}

// Remove takes off the values since a mark and returns them, for a reader that will add them again.
func (b *Builder) Remove(mark int) []tree.Node {
	if b == nil {
		return nil
	}
	values := slices.Clone(b.stack[mark:])
	b.Drop(mark)
	b.budget.room += len(values)
	return values
}

// Last returns the value that was added last. It is nil if nothing is being built.
func (b *Builder) Last() *tree.Node {
	if b == nil || b.budget.room < 0 || len(b.stack) == 0 {
		return nil
	}
	return &b.stack[len(b.stack)-1]
}

// Name gives the last value its key.
func (b *Builder) Name(key string) {
	if n := b.Last(); n != nil {
		n.Key = key
	} else if b != nil && b.budget.tally != nil {
		b.budget.tally.run = 0 // a reader may close members only where it sees them on the stack
	}
}

// Pair takes the last two values as a key, of any kind, and its value.
func (b *Builder) Pair() {
	const longestKey = 200
	if b != nil && b.budget.tally != nil {
		b.budget.tally.forget()
	}
	if b.Last() == nil {
		return
	}
	top := len(b.stack) - 1
	key, value := &b.stack[top-1], b.stack[top]
	value.Key = key.Text
	if key.Branch() || key.Kind == tree.Bytes {
		value.Key = key.Summary(longestKey)
		b.budget.credit -= 2 * len(value.Key) // with the spare room of its buffer
	}
	*key, b.stack = value, b.stack[:top]
	b.budget.room++ // the key's node is not kept
	b.budget.credit += NodeSize
}

// PairOrDrop pairs the key and the value since a mark, or drops a key whose value could not be read.
func (b *Builder) PairOrDrop(mark int) {
	if b.Mark() == mark+2 {
		b.Pair()
	} else {
		b.Drop(mark)
	}
}

// Root returns the tree, or nil if the reader left none.
func (b *Builder) Root() (*tree.Node, error) {
	switch {
	case b != nil && b.budget.room < 0 && b.budget.claim != nil:
		return nil, cmp.Or(b.budget.refusal, b.budget.claim.TooMuch())
	case b != nil && b.budget.room < 0:
		return nil, errTooMany
	case b.Mark() != 1:
		return nil, nil
	}
	return new(b.stack[0]), nil
}

// nodeBlocks allocates the children of many parents together. Most parents have few children, and an allocation for
// each would be most of the work.
type nodeBlocks struct {
	free []tree.Node // the unused end of the latest block
	used int         // how many nodes have been given out
}

func (a *nodeBlocks) copy(nodes []tree.Node) []tree.Node {
	const shortRun, largestBlock = 32, 2048
	n := len(nodes)
	switch {
	case n == 0:
		return []tree.Node{}
	case n > shortRun:
		return slices.Clone(nodes)
	case n > len(a.free):
		a.free = make([]tree.Node, min(a.used+n, largestBlock))
	}
	kept := a.free[:n:n]
	a.free = a.free[n:]
	a.used += copy(kept, nodes)
	return kept
}
