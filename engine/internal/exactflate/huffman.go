package exactflate

import (
	"math/bits"
	"slices"
)

const maxSymbols = 288

// code is a canonical Huffman code.
type code struct {
	lengths [maxSymbols]uint8
	words   [maxSymbols]uint16 // with the first bit lowest
	used    int                // no symbol from here on has a word
}

// assign makes the words from the lengths (RFC 1951, 3.2.2).
func (c *code) assign() {
	var next [maxCodeBits + 2]uint16
	for _, length := range c.lengths[:c.used] {
		next[length+1]++
	}
	next[1] = 0
	for length := 2; length <= maxCodeBits; length++ {
		next[length] = (next[length] + next[length-1]) << 1
	}
	for symbol, length := range c.lengths[:c.used] {
		c.words[symbol] = bits.Reverse16(next[length]) >> (16 - length)
		next[length]++
	}
}

// cost returns how many bits the counted symbols take.
func (c *code) cost(counts []uint32) (sum int) {
	for symbol, count := range counts {
		sum += int(count) * int(c.lengths[symbol])
	}
	return sum
}

// subtree is a weight, a height and a node's number, from the highest bits down. The first two order subtrees.
type subtree uint64

func newSubtree(weight, height uint32, node int) subtree {
	return subtree(weight)<<32 | subtree(height)<<16 | subtree(node)
}

func (s subtree) weight() uint32           { return uint32(s >> 32) }
func (s subtree) height() uint32           { return uint32(uint16(s >> 16)) }
func (s subtree) node() uint16             { return uint16(s) }
func (s subtree) noMore(than subtree) bool { return s>>16 <= than>>16 }

// sink restores a heap below an index. Equal subtrees are common, and where they come to rest decides the code: of
// equal children the right one rises, and a parent stays above its equal.
func sink(heap []subtree, at int) {
	for child := 2*at + 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].noMore(heap[child]) {
			child++
		}
		if heap[at].noMore(heap[child]) {
			return
		}
		heap[at], heap[child] = heap[child], heap[at]
	}
}

// build makes the code that zlib makes for the counts.
func (c *code) build(counts []uint32, maxBits uint8) {
	heap := make([]subtree, 0, maxSymbols)
	*c = code{}
	for symbol, count := range counts {
		if count > 0 {
			heap, c.used = append(heap, newSubtree(count, 0, symbol)), symbol+1
		}
	}
	for len(heap) < 2 { // a word needs at least one bit, so it is given company
		spare := 0
		if c.used <= 2 {
			spare, c.used = c.used, c.used+1
		}
		heap = append(heap, newSubtree(1, 0, spare))
	}
	for at := len(heap)/2 - 1; at >= 0; at-- {
		sink(heap, at)
	}
	var parents [2 * maxSymbols]uint16
	joined := make([]uint16, 0, 2*maxSymbols) // every node but the root, lightest first
	for node := maxSymbols; len(heap) > 1; node++ {
		a := heap[0]
		heap[0], heap = heap[len(heap)-1], heap[:len(heap)-1]
		sink(heap, 0)
		b := heap[0]
		heap[0] = newSubtree(a.weight()+b.weight(), max(a.height(), b.height())+1, node)
		sink(heap, 0)
		joined, parents[a.node()], parents[b.node()] = append(joined, a.node(), b.node()), uint16(node), uint16(node)
	}
	c.measure(joined, &parents, maxBits)
	c.assign()
}

// measure sets the lengths to the depths of the leaves, and reshapes a tree that is deeper than maxBits.
func (c *code) measure(joined []uint16, parents *[2 * maxSymbols]uint16, maxBits uint8) {
	var depths [2 * maxSymbols]uint8
	var leaves [maxCodeBits + 1]int // at each depth
	tooDeep := 0
	for _, node := range slices.Backward(joined) {
		if depths[node] = depths[parents[node]] + 1; depths[node] > maxBits {
			depths[node] = maxBits
			tooDeep++
		}
		if node < maxSymbols {
			leaves[depths[node]]++
		}
	}
	copy(c.lengths[:], depths[:])
	if tooDeep == 0 {
		return
	}
	// The deepest leaf that has room below it moves down, and takes one from the bottom row as its sibling.
	for ; tooDeep > 0; tooDeep -= 2 {
		depth := maxBits - 1
		for leaves[depth] == 0 {
			depth--
		}
		leaves[depth]--
		leaves[depth+1] += 2
		leaves[maxBits]--
	}
	depth := maxBits
	for _, node := range joined {
		if node < maxSymbols {
			for leaves[depth] == 0 {
				depth--
			}
			c.lengths[node] = depth
			leaves[depth]--
		}
	}
}
