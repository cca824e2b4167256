package format

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"savescope/engine/tree"
)

// maxNodes bounds a tree that is built outside the budget, from text that has been opened within it.
const maxNodes = 16 << 20

var errTooMany = fmt.Errorf("it has more than %d values", maxNodes)

// builder makes a tree from the leaves up: a decoder adds values, then closes them into their parent.
// Every method of a nil builder does nothing, so the same decoder serves for checking alone.
type builder struct {
	stack []tree.Node // finished values whose parents are still open
	room  int         // how many more nodes it takes; below 0, it has given up
	block []tree.Node // unused nodes, from which short runs of children are cut
	cut   int         // how many have been
	allowance
	tally *tally // if set, it only counts
}

// building reports whether values are being kept.
func (b *builder) building() bool { return b != nil && b.room >= 0 && b.tally == nil }

// add adds a finished value.
func (b *builder) add(n tree.Node) {
	if b == nil {
		return
	}
	b.room--
	b.credit -= nodeSize
	usual := b.room >= 0 && b.credit >= 0 && len(b.stack) < cap(b.stack)
	if usual || b.prepare() {
		b.stack = append(b.stack, n)
	}
}

// prepare pays for a value, and makes room for it on the stack.
func (b *builder) prepare() bool {
	if b.tally != nil {
		b.tally.add()
	}
	if !b.spend(0) {
		return false
	}
	if len(b.stack) < cap(b.stack) {
		return true
	}
	size := min(nextStackSize(len(b.stack)), len(b.stack)+b.room+1)
	cost, old := b.stacks*size*nodeSize, b.stacks*len(b.stack)*nodeSize
	if !b.allowsBlock(cost) || !b.spend(cost) {
		return false
	}
	b.stack = append(make([]tree.Node, 0, size), b.stack...)
	b.scratch += cost - old
	b.taken -= old
	b.claim.Drop(int64(old))
	return true
}

// nextStackSize doubles, where append would grow by a quarter and so copy a long list five times. Five times a power
// of two has room for a map of 2048 by 2048 under the default limit.
func nextStackSize(size int) int { return 2*size + 5 }

func (b *builder) leaf(kind tree.Kind, text string) { b.add(tree.Node{Kind: kind, Text: text}) }

// text adds a String, or Bytes.
func (b *builder) text(kind tree.Kind, data []byte) {
	if b.building() {
		b.leaf(kind, string(data))
	} else if b != nil {
		b.leaf(kind, "")
	}
}

// number adds one that has been spelled out, and so is no part of the payload's copy.
func (b *builder) number(text string) {
	b.credit -= len(text)
	b.leaf(tree.Number, text)
}

func (b *builder) null() { b.leaf(tree.Null, "null") }

func (b *builder) bool(v bool) { b.leaf(tree.Bool, strconv.FormatBool(v)) }

func (b *builder) int(v int64) {
	if b != nil {
		b.number(strconv.FormatInt(v, 10))
	}
}

func (b *builder) uint(v uint64) {
	if b != nil {
		b.number(strconv.FormatUint(v, 10))
	}
}

// float adds the shortest spelling that gives the same float of 32 or 64 bits.
func (b *builder) float(v float64, bits int) {
	switch size := math.Abs(v); {
	case b == nil:
	case math.IsInf(v, 1):
		b.leaf(tree.Number, "Infinity")
	case math.IsInf(v, -1):
		b.leaf(tree.Number, "-Infinity")
	case size != 0 && (size < 1e-6 || size >= 1e21):
		b.number(strconv.FormatFloat(v, 'e', -1, bits))
	default:
		b.number(strconv.FormatFloat(v, 'f', -1, bits))
	}
}

// mark is where the children of a value that is about to be read will start.
func (b *builder) mark() int {
	if b == nil {
		return 0
	}
	return len(b.stack)
}

// close makes everything since a mark the children of one Object or List.
func (b *builder) close(kind tree.Kind, mark int) {
	if b.building() {
		b.add(tree.Node{Kind: kind, Children: b.cutFrom(mark)})
	} else if b != nil && b.tally != nil {
		b.tally.run = 0
		b.tally.add()
	}
}

// cutFrom takes everything since a mark off the stack. A very long run takes the stack itself, since a copy
// would be another block of the same size.
func (b *builder) cutFrom(mark int) []tree.Node {
	const longRun = 1 << 20
	below, run := b.stack[:mark], b.stack[mark:]
	b.stack = below
	switch {
	case len(run) < longRun:
		return b.keep(run)
	case len(below) > len(run) && b.allowsBlock(len(run)*nodeSize):
		return b.keep(run)
	case b.allowsBlock(len(below)*nodeSize) && b.spendScratch(b.stacks*len(below)*nodeSize):
		b.scratch -= cap(below) * nodeSize
		b.credit += len(run) * nodeSize
		b.stack = slices.Clip(slices.Clone(below))
		return run
	}
	return nil
}

// keep copies nodes off the stack. Most parents have few children, and an allocation for each would be most of the work.
func (b *builder) keep(nodes []tree.Node) []tree.Node {
	const shortRun, largestBlock = 32, 2048
	n := len(nodes)
	switch {
	case n == 0:
		return []tree.Node{}
	case n > shortRun:
		return slices.Clone(nodes)
	case n > len(b.block):
		b.block = make([]tree.Node, min(b.cut+n, largestBlock))
	}
	kept := b.block[:n:n]
	b.block, b.cut = b.block[n:], b.cut+copy(kept, nodes)
	return kept
}

// drop forgets everything since a mark.
func (b *builder) drop(mark int) {
	if b == nil {
		return
	}
	b.stack = b.stack[:mark]
	if b.tally != nil {
		b.tally.forget()
	}
}

// last returns the value that was added last. It is nil if nothing is being built.
func (b *builder) last() *tree.Node {
	if b == nil || b.room < 0 || len(b.stack) == 0 {
		return nil
	}
	return &b.stack[len(b.stack)-1]
}

// name gives the last value its key.
func (b *builder) name(key string) {
	if n := b.last(); n != nil {
		n.Key = key
	} else if b != nil && b.tally != nil {
		b.tally.run = 0 // a decoder may close members only where it sees them on the stack
	}
}

// pair takes the last two values as a key, of any kind, and its value.
func (b *builder) pair() {
	const longestKey = 200
	if b != nil && b.tally != nil {
		b.tally.forget()
	}
	if b.last() == nil {
		return
	}
	top := len(b.stack) - 1
	key, value := &b.stack[top-1], b.stack[top]
	if value.Key = key.Text; key.Branch() || key.Kind == tree.Bytes {
		value.Key = key.Summary(longestKey)
		b.credit -= 2 * len(value.Key) // with the spare room of its buffer
	}
	*key, b.stack = value, b.stack[:top]
	b.room++ // the key's node is not kept
	b.credit += nodeSize
}

// root returns the tree, or nil if the decoder left none.
func (b *builder) root() (*tree.Node, error) {
	switch {
	case b != nil && b.room < 0 && b.claim != nil:
		return nil, cmp.Or(b.refusal, b.claim.TooMuch())
	case b != nil && b.room < 0:
		return nil, errTooMany
	case b.mark() != 1:
		return nil, nil
	}
	return new(b.stack[0]), nil
}
