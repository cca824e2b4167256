package exactflate

// opening is the start of a stream's first block. It rules out most settings for the price of a few tokens.
type opening struct {
	blockType int
	tokens    []token
	size      int // of the data that it stands for
}

type bitReader struct {
	in     []byte
	at     int // in bits
	failed bool
}

func (r *bitReader) bit() int {
	if r.at/8 >= len(r.in) {
		r.failed = true
		return 0
	}
	r.at++
	return int(r.in[(r.at-1)/8]>>((r.at-1)%8)) & 1
}

func (r *bitReader) take(width uint8) (value int) {
	for i := range width {
		value |= r.bit() << i
	}
	return value
}

func (r *bitReader) within(s span) int { return int(s.first) + r.take(s.extra) }

// alphabet holds the symbols of a code by the length of their words, in the order of those words.
type alphabet [maxCodeBits + 1][]uint16

func newAlphabet(lengths []uint8) *alphabet {
	var a alphabet
	for symbol, length := range lengths {
		a[length] = append(a[length], uint16(symbol))
	}
	return &a
}

// symbol fails for one that is not under limit.
func (r *bitReader) symbol(a *alphabet, limit int) int {
	index := 0 // among the words of this length, and the prefixes of longer ones
	for length := 1; length < len(a); length++ {
		if index = index<<1 | r.bit(); index >= len(a[length]) {
			index -= len(a[length])
		} else if symbol := int(a[length][index]); symbol < limit {
			return symbol
		} else {
			break
		}
	}
	r.failed = true
	return 0
}

func (r *bitReader) dynamicCodes() (literals, distances *alphabet) {
	literalCount, distanceCount, listed := r.take(5)+endOfBlock+1, r.take(5)+1, r.take(4)+4
	var headerLengths [headerSymbols]uint8
	for _, symbol := range headerOrder[:listed] {
		headerLengths[symbol] = uint8(r.take(3))
	}
	header, last := newAlphabet(headerLengths[:]), uint8(0)
	var lengths []uint8
	for len(lengths) < literalCount+distanceCount {
		symbol, count := r.symbol(header, headerSymbols), 1
		if symbol < repeatLast {
			last = uint8(symbol)
		} else {
			count = r.within(headerSpans[symbol])
			if symbol != repeatLast {
				last = 0
			}
		}
		for range count {
			lengths = append(lengths, last)
		}
	}
	return newAlphabet(lengths[:literalCount]), newAlphabet(lengths[literalCount:][:distanceCount])
}

// readOpening reads up to limit tokens.
func readOpening(stream []byte, limit int) (o opening, ok bool) {
	r := bitReader{in: stream}
	var literals, distances *alphabet
	switch o.blockType = r.take(3) >> 1; o.blockType {
	case storedBlock:
		r.take(5)
		o.size = r.take(16)
		return o, !r.failed
	case fixedBlock:
		literals = newAlphabet(fixedLiterals.lengths[:])
		distances = newAlphabet(fixedDistances.lengths[:distanceSymbols])
	case dynamicBlock:
		literals, distances = r.dynamicCodes()
	default:
		return o, false
	}
	for len(o.tokens) < limit && !r.failed {
		switch symbol := r.symbol(literals, literalSymbols); {
		case symbol < endOfBlock:
			o.tokens, o.size = append(o.tokens, token(symbol)), o.size+1
		case symbol == endOfBlock:
			return o, !r.failed
		default:
			length := minMatch + r.within(lengthSpans[symbol-endOfBlock-1])
			distance := 1 + r.within(distanceSpans[r.symbol(distances, distanceSymbols)])
			o.tokens, o.size = append(o.tokens, match(length, distance)), o.size+length
		}
	}
	return o, !r.failed
}
