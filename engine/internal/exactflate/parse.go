package exactflate

// effort is how hard a level looks for matches. The numbers are zlib's, and decide its output.
type effort struct {
	tries int // how many earlier places with the same hash are looked at
	nice  int // a match this long ends the search
	// A match shorter than lazy may give way to a longer one at the next byte, which after one as long as good gets a
	// quarter of the tries. Levels 1 to 3 never wait, and leave the inside of a match longer than lazy out of the
	// chains.
	lazy, good int
}

var efforts = [10]effort{
	1: {tries: 4, nice: 8, lazy: 4},
	2: {tries: 8, nice: 16, lazy: 5},
	3: {tries: 32, nice: 32, lazy: 6},
	4: {tries: 16, nice: 16, lazy: 4, good: 4},
	5: {tries: 32, nice: 32, lazy: 16, good: 8},
	6: {tries: 128, nice: 128, lazy: 16, good: 8},
	7: {tries: 256, nice: 128, lazy: 32, good: 8},
	8: {tries: 1024, nice: 258, lazy: 128, good: 32},
	9: {tries: 4096, nice: 258, lazy: 258, good: 32},
}

const (
	firstLazyLevel = 4
	lookahead      = maxMatch + minMatch + 1 // zlib keeps this much of its window for what is to come
	farthestShort  = 4096                    // the lazy levels drop a match of minMatch from farther back
)

// parser turns data into tokens.
type parser struct {
	Params
	effort
	chains
	tokens []token
	at     int // the next position to look at

	// The lazy levels hold the position before at, with its match if it has one, until they have seen the next.
	waiting                        bool
	pendingLength, pendingDistance int

	// We have all the data at hand, but zlib has a buffer of two windows, and when it slides shows in its output.
	base    int // where that buffer starts
	slideAt int
}

func (p *parser) reset(data []byte, params Params) {
	p.Params, p.effort, p.tokens = params, efforts[params.Level], p.tokens[:0]
	p.at, p.waiting, p.pendingLength = 0, false, 0
	p.clear(data, params)
	p.slideTo(0)
}

// slideTo notes the position at which zlib slides next: the first that is both near the end of its buffer and short of
// input.
func (p *parser) slideTo(base int) {
	end, wanted := base+2<<p.WindowBits, lookahead
	switch p.Strategy {
	case HuffmanOnly:
		wanted = 1
	case RLE:
		wanted = maxMatch + 1
	}
	p.base, p.slideAt = base, max(end-lookahead, min(end, len(p.data))-wanted+1)
}

func (p *parser) slide(at int) {
	if at >= p.slideAt {
		p.slideTo(p.base + 1<<p.WindowBits)
	}
}

// parse adds tokens until there are limit of them, or returns false at the end of the data.
// A block that the last token fills is still followed by an empty one, unless that token was a pending literal.
func (p *parser) parse(limit int) (more bool) {
	switch {
	case p.Strategy == HuffmanOnly || p.Strategy == RLE:
		p.parseRuns(limit)
	case p.Level < firstLazyLevel:
		p.parseGreedily(limit)
	default:
		p.parseLazily(limit)
	}
	if len(p.tokens) >= limit {
		return true
	}
	p.slide(p.at)
	if p.waiting {
		p.tokens, p.waiting = append(p.tokens, token(p.data[p.at-1])), false
	}
	return false
}

func (p *parser) parseRuns(limit int) {
	for p.at < len(p.data) && len(p.tokens) < limit {
		p.slide(p.at)
		t, length := token(p.data[p.at]), 1
		if p.Strategy == RLE && p.at > 0 {
			if run := common(p.data, p.at-1, p.at, min(maxMatch, len(p.data)-p.at)); run >= minMatch {
				t, length = match(run, 1), run
			}
		}
		p.tokens, p.at = append(p.tokens, t), p.at+length
	}
}

func (p *parser) parseGreedily(limit int) {
	data, tokens, at := p.data, p.tokens, p.at
	for at < len(data) && len(tokens) < limit {
		p.slide(at)
		length, distance := 0, 0
		if at+minMatch <= len(data) {
			p.link(at)
			if p.reaches(at) {
				length, distance = p.walk(at, minMatch-1, p.tries, p.nice)
			}
		}
		if distance == 0 {
			tokens, at = append(tokens, token(data[at])), at+1
			continue
		}
		if length <= p.lazy && at+length+minMatch <= len(data) {
			for inside := at + 1; inside < at+length; inside++ {
				p.link(inside)
			}
		}
		tokens, at = append(tokens, match(length, distance)), at+length
	}
	p.tokens, p.at = tokens, at
}

// reaches reports whether the nearest position with the same hash may be matched. The first in zlib's buffer may not.
func (p *parser) reaches(at int) bool {
	back := int(p.back[uint16(at)])
	return back <= p.farthest && at-back > p.base
}

func (p *parser) parseLazily(limit int) {
	data, tokens, at := p.data, p.tokens, p.at
	waiting, pendingLength, pendingDistance := p.waiting, p.pendingLength, p.pendingDistance
	for at < len(data) && len(tokens) < limit {
		p.slide(at)
		if at+maxMatch > p.linked {
			p.linkAhead(at)
		}
		length, distance := 0, 0
		if pendingLength < p.lazy && at+minMatch <= len(data) && p.reaches(at) {
			tries := p.tries
			if pendingLength >= p.good {
				tries /= 4
			}
			length, distance = p.search(at, max(pendingLength, minMatch-1), tries, p.nice)
			if distance == 0 || length == minMatch && distance > farthestShort ||
				length <= 5 && p.Strategy == Filtered {
				length = 0
			}
		}
		if pendingLength > 0 && length == 0 {
			tokens, at = append(tokens, match(pendingLength, pendingDistance)), at-1+pendingLength
			waiting, pendingLength = false, 0
			continue
		}
		if waiting {
			tokens = append(tokens, token(data[at-1]))
		}
		waiting, pendingLength, pendingDistance, at = true, length, distance, at+1
	}
	p.tokens, p.at = tokens, at
	p.waiting, p.pendingLength, p.pendingDistance = waiting, pendingLength, pendingDistance
}
