package exactflate

import (
	"encoding/binary"
	"slices"
)

type bitWriter struct {
	out     []byte
	pending uint64 // the next bit lowest
	count   uint   // under 8 between calls
}

func (w *bitWriter) put(value int, width uint8) {
	w.pending |= uint64(value) << w.count
	for w.count += uint(width); w.count >= 8; w.count -= 8 {
		w.out, w.pending = append(w.out, byte(w.pending)), w.pending>>8
	}
}

func (w *bitWriter) symbol(c *code, symbol int) { w.put(int(c.words[symbol]), c.lengths[symbol]) }

func (w *bitWriter) align() { w.put(0, uint8(-w.count%8)) }

func (w *bitWriter) begin(blockType int, last bool) {
	if last {
		w.put(1, 1)
	} else {
		w.put(0, 1)
	}
	w.put(blockType, 2)
}

func (w *bitWriter) stored(plain []byte, last bool) {
	w.begin(storedBlock, last)
	w.align()
	w.put(len(plain), 16)
	w.put(maxStored-len(plain), 16)
	w.out = append(w.out, plain...)
}

// blockWriter writes tokens in whichever type of block zlib reckons the shortest.
type blockWriter struct {
	bitWriter
	literals, distances, header code
	runs                        []run
}

// run is a symbol of a dynamic block's header, and how many code lengths it stands for.
type run struct{ symbol, count uint8 }

type blockKind struct{ last, fixedOnly, storable bool }

// census counts a block's symbols.
type census struct {
	literals        [literalSymbols]uint32
	distances       [32]uint32
	size, extraBits int
}

func (c *census) take(tokens []token) {
	size := len(tokens)
	for _, t := range tokens {
		if t.isLiteral() {
			c.literals[t]++
			continue
		}
		symbol, _ := distanceSymbol(uint32(t>>8) - 1)
		c.distances[symbol]++
		c.literals[endOfBlock+1+int(lengthSymbols[uint8(t)])]++
		size += int(uint8(t)) + minMatch - 1
	}
	c.literals[endOfBlock], c.size = 1, size
	for symbol, s := range lengthSpans {
		c.extraBits += int(c.literals[endOfBlock+1+symbol]) * int(s.extra)
	}
	for symbol, s := range distanceSpans {
		c.extraBits += int(c.distances[symbol]) * int(s.extra)
	}
}

// bytes returns the length of a block in these codes.
func (c *census) bytes(literals, distances *code, headerBits int) int {
	return (3 + headerBits + literals.cost(c.literals[:]) + distances.cost(c.distances[:]) + c.extraBits + 7) / 8
}

// write returns how much of data the tokens stand for.
func (w *blockWriter) write(tokens []token, data []byte, kind blockKind) int {
	var c census
	c.take(tokens)
	w.literals.build(c.literals[:], maxCodeBits)
	w.distances.build(c.distances[:distanceSymbols], maxCodeBits)
	headerBits, listed := w.planHeader()
	fixed, dynamic := c.bytes(&fixedLiterals, &fixedDistances, 0), c.bytes(&w.literals, &w.distances, headerBits)
	if kind.fixedOnly {
		dynamic = fixed
	}
	switch {
	case kind.storable && c.size+4 <= min(fixed, dynamic) && c.size <= maxStored:
		w.stored(data[:c.size], kind.last)
	case fixed <= dynamic:
		w.begin(fixedBlock, kind.last)
		w.body(tokens, &fixedLiterals, &fixedDistances, fixed)
	default:
		w.begin(dynamicBlock, kind.last)
		w.writeHeader(listed)
		w.body(tokens, &w.literals, &w.distances, dynamic)
	}
	if kind.last {
		w.align()
	}
	return c.size
}

// planHeader returns the size of a dynamic block's header, and how many lengths of its own code it lists.
func (w *blockWriter) planHeader() (size, listed int) {
	w.runs = appendRuns(appendRuns(w.runs[:0], &w.literals), &w.distances)
	var counts [headerSymbols]uint32
	for _, r := range w.runs {
		counts[r.symbol]++
		size += int(headerSpans[r.symbol].extra)
	}
	w.header.build(counts[:], maxHeaderBits)
	for listed = headerSymbols; listed > 4 && w.header.lengths[headerOrder[listed-1]] == 0; {
		listed--
	}
	return size + 5 + 5 + 4 + 3*listed + w.header.cost(counts[:]), listed
}

// appendRuns takes the longest repeat that it can each time. No run crosses from one code into the next.
func appendRuns(runs []run, c *code) []run {
	for lengths := c.lengths[:c.used]; len(lengths) > 0; {
		length, count := lengths[0], 1
		for count < len(lengths) && lengths[count] == length {
			count++
		}
		lengths = lengths[count:]
		if length != 0 {
			runs, count = append(runs, run{length, 1}), count-1
		}
		for count > 0 {
			r := run{repeatManyZeros, uint8(min(count, 138))}
			switch {
			case count < 3:
				r = run{length, 1}
			case length != 0:
				r = run{repeatLast, uint8(min(count, 6))}
			case count <= 10:
				r.symbol = repeatFewZeros
			}
			runs, count = append(runs, r), count-int(r.count)
		}
	}
	return runs
}

func (w *blockWriter) writeHeader(listed int) {
	w.put(w.literals.used-endOfBlock-1, 5)
	w.put(w.distances.used-1, 5)
	w.put(listed-4, 4)
	for _, symbol := range headerOrder[:listed] {
		w.put(int(w.header.lengths[symbol]), 3)
	}
	for _, r := range w.runs {
		w.symbol(&w.header, int(r.symbol))
		if s := headerSpans[r.symbol]; s.extra > 0 {
			w.put(int(r.count)-int(s.first), s.extra)
		}
	}
}

// body writes the tokens and the end of the block, which come to at most size bytes.
func (w *bitWriter) body(tokens []token, literals, distances *code, size int) {
	// Each length's word with its extra bits, above the width of both.
	var lengths [256]uint32
	for length, symbol := range lengthSymbols {
		s, at := lengthSpans[symbol], endOfBlock+1+int(symbol)
		word := uint32(literals.words[at]) | uint32(length-int(s.first))<<literals.lengths[at]
		lengths[length] = word<<8 | uint32(literals.lengths[at]+s.extra)
	}
	at, pending, count := len(w.out), w.pending, w.count
	out := slices.Grow(w.out, size+16)[:at+size+16]
	for _, t := range tokens {
		if t.isLiteral() {
			pending |= uint64(literals.words[t]) << (count & 63)
			count += uint(literals.lengths[t])
		} else {
			length, d := lengths[uint8(t)], uint32(t>>8)-1
			pending |= uint64(length>>8) << (count & 63)
			count += uint(uint8(length))
			symbol, extra := distanceSymbol(d)
			width := distances.lengths[symbol]
			pending |= (uint64(distances.words[symbol]) | uint64(d&(1<<(extra&31)-1))<<(width&63)) << (count & 63)
			count += uint(width) + uint(extra)
		}
		binary.LittleEndian.PutUint64(out[at:], pending)
		at, pending, count = at+int(count/8), pending>>(count&56), count%8
	}
	w.out, w.pending, w.count = out[:at], pending, count
	w.symbol(literals, endOfBlock)
}
