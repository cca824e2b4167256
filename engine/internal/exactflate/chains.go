package exactflate

import (
	"encoding/binary"
	"math"
	"math/bits"
)

const fourHashBits = 15

// chains link each position to the last one whose three bytes had the same hash. Collisions use up tries, so the
// hash has to be zlib's. The arrays by position are rings of two windows, which leaves room to link ahead.
type chains struct {
	data        []byte
	shift, mask uint32
	farthest    int // the greatest distance of a match
	linked      int // by linkAhead

	latest [1 << 16]int32  // by hash
	back   [1 << 16]uint16 // how far back the chain goes on; the greatest value is out of any reach
	rank   [1 << 16]uint16 // rises by one along a chain, and so tells how many tries lie between two positions

	// The lazy levels also keep chains by a hash of our own, of four bytes. These are shorter.
	latestFour [1 << fourHashBits]int32
	backFour   [1 << 16]uint16
}

func (c *chains) clear(data []byte, p Params) {
	hashBits := uint32(p.MemLevel + 7)
	c.data, c.shift, c.mask, c.farthest, c.linked = data, (hashBits+2)/3, 1<<hashBits-1, 1<<p.WindowBits-lookahead, 0
	clear(c.latest[:c.mask+1])
	if p.Level >= firstLazyLevel {
		clear(c.latestFour[:])
	}
}

func (c *chains) link(at int) {
	three, shift := c.data[at:at+minMatch], c.shift&31
	hash := uint16(((uint32(three[0])<<shift^uint32(three[1]))<<shift ^ uint32(three[2])) & c.mask)
	c.back[uint16(at)], c.latest[hash] = clamp(int32(at)-c.latest[hash]), int32(at)
}

// linkAhead links every position up to some way past one. The lazy levels leave none out, whatever they match.
func (c *chains) linkAhead(at int) {
	const stride = 2048
	from, to := c.linked, min(at+stride, len(c.data)-minMatch)
	c.linked = at + stride
	if from < to {
		c.linkBoth(c.data[from:to+minMatch], int32(from))
	}
	if from <= to && to < c.linked { // the last three bytes
		c.link(to)
	}
}

// linkBoth links each four bytes in a part of the data, which starts at a position.
func (c *chains) linkBoth(part []byte, at int32) {
	factor, mask := uint32(1)<<c.shift, c.mask
	hash := (uint32(part[0])*factor^uint32(part[1]))*factor ^ uint32(part[2])
	four := uint32(part[0])<<16 | uint32(part[1])<<8 | uint32(part[2])
	for _, b := range part[minMatch:] {
		four = four<<8 | uint32(b)
		slot, slotFour := uint16(hash&mask), four*0x9e3779b1>>(32-fourHashBits)
		last, lastFour := c.latest[slot], c.latestFour[slotFour]
		c.latest[slot], c.latestFour[slotFour] = at, at
		c.back[uint16(at)], c.backFour[uint16(at)] = clamp(at-last), clamp(at-lastFour)
		c.rank[uint16(at)] = c.rank[uint16(last)] + 1
		hash, at = hash*factor^uint32(b), at+1
	}
}

// clamp gives the greatest value for a distance that does not fit. A branch here would be mispredicted often.
func clamp(distance int32) uint16 { return uint16(distance | (math.MaxUint16-distance)>>31) }

// common returns for how many bytes, up to limit, data is the same from two positions.
func common(data []byte, from, at, limit int) (n int) {
	for ; n+8 <= limit; n += 8 {
		if differ := binary.LittleEndian.Uint64(data[from+n:]) ^ binary.LittleEndian.Uint64(data[at+n:]); differ != 0 {
			return n + bits.TrailingZeros64(differ)/8
		}
	}
	for n < limit && data[from+n] == data[at+n] {
		n++
	}
	return n
}

// walk defines the match at a position: the longest among the first tries of its chain, and the nearest of those.
// The distance is 0 if none is longer than best. Only the first try, which the caller has checked, may be at farthest.
func (c *chains) walk(at, best, tries, nice int) (length, distance int) {
	data := c.data
	longest, floor := min(maxMatch, len(data)-at), max(at-c.farthest, 0)
	if best >= longest {
		return best, 0
	}
	for from := at - int(c.back[uint16(at)]); ; {
		if data[from+best] == data[at+best] {
			if n := common(data, from, at, longest); n > best {
				best, distance = n, at-from
				if n >= min(nice, longest) {
					break
				}
			}
		}
		from -= int(c.back[uint16(from)])
		tries--
		if tries == 0 || from <= floor {
			break
		}
	}
	return best, distance
}

// search gives what walk gives in fewer steps, but for a match of minMatch that is too far back to be used.
// A longer match shares every four bytes up to one past the best so far. It follows the chain of the first or the last
// four, whichever seem rarer, and asks rank whether walk would have come as far as what it finds.
func (c *chains) search(at, pending, tries, nice int) (length, distance int) {
	data, floor := c.data, max(at-c.farthest, 0)
	if at-int(c.back[uint16(at)]) <= floor || len(data)-at <= maxMatch {
		return c.walk(at, pending, tries, nice)
	}
	tail, key := max(pending, minMatch)-minMatch, 0 // where the last four start, and the four whose chain it is
	if c.backFour[uint16(at+tail)] > c.backFour[uint16(at)] {
		key = tail
	}
	for from, steps := at, 2*tries; ; {
		want := load32(data, at+tail)
		for {
			from -= int(c.backFour[uint16(from+key)])
			steps--
			if from <= floor || steps < 0 || load32(data, from+tail) == want {
				break
			}
		}
		if from <= floor {
			break
		}
		if steps < 0 { // they were not rare
			return c.walk(at, pending, tries, nice)
		}
		n := common(data, from, at, maxMatch)
		if n >= minMatch && int(c.rank[uint16(at)]-c.rank[uint16(from)]) > tries {
			break
		}
		if n > tail+minMatch {
			tail, distance = n-minMatch, at-from
			if n >= nice {
				break
			}
			if int(c.backFour[uint16(at+tail)]) > distance { // nothing nearer than this match has the new last four
				key, from = tail, at
			}
		}
	}
	if distance == 0 && pending < minMatch {
		distance = c.nearestShort(at, tries, max(floor, at-farthestShort-1))
	}
	return tail + minMatch, distance
}

// nearestShort returns the distance of the nearest match of minMatch, or 0.
func (c *chains) nearestShort(at, tries, floor int) int {
	want := load32(c.data, at)
	for from := at - int(c.back[uint16(at)]); from > floor && tries > 0; from -= int(c.back[uint16(from)]) {
		tries--
		if (load32(c.data, from)^want)<<8 == 0 {
			return at - from
		}
	}
	return 0
}

func load32(data []byte, at int) uint32 { return binary.LittleEndian.Uint32(data[at : at+4 : at+4]) }
