package exactflate

import (
	"bytes"
	"iter"
	"slices"
)

// sampleTokens come to some 20 kB of JSON, by when neighbouring levels have long parted.
const sampleTokens = 4096

// flushedEnd is an empty stored block, and then an empty last one.
var flushedEnd, flushedStoredEnd = []byte{0, 0, 0xff, 0xff, 3, 0}, []byte{0, 0, 0xff, 0xff, 1, 0, 0, 0xff, 0xff}

func endsFlushed(stream []byte) bool {
	return bytes.HasSuffix(stream, flushedEnd) || bytes.HasSuffix(stream, flushedStoredEnd)
}

// Find returns settings with which Append turns data into exactly stream. It tries guess first, and keeps to its
// window. Wrong settings are given up at the first tokens that differ or, after the first block, at the first block.
func Find(stream, data []byte, guess Params) (Params, bool) {
	o, ok := readOpening(stream, Params{MemLevel: 9}.blockTokens()+1)
	if !ok || !guess.valid() || len(data) > maxInput {
		return Params{}, false
	}
	e := encoders.Get().(*encoder)
	defer e.release()
	guess.Flushed = endsFlushed(stream)
	for p := range candidates(guess) {
		if !o.fits(p, len(data)) {
			continue
		}
		e.start(e.out[:0], data, p)
		if e.opens(o) && e.writes(stream) {
			return p, true
		}
	}
	return Params{}, false
}

// Likely reports whether stream starts as Append would start it. It looks at a bounded part, whatever the size.
func Likely(stream, data []byte, p Params) bool {
	o, ok := readOpening(stream, sampleTokens)
	if !ok || !p.valid() || len(data) > maxInput || p.Flushed != endsFlushed(stream) ||
		len(o.tokens) > p.blockTokens() {
		return false
	}
	e := encoders.Get().(*encoder)
	defer e.release()
	e.start(nil, data, p)
	if !e.opens(o) {
		return false
	}
	if len(o.tokens) == sampleTokens {
		return true
	}
	e.block()
	return bytes.HasPrefix(stream, e.out)
}

// candidates yields the guess, and then the settings that could give other bytes, the more common first.
func candidates(guess Params) iter.Seq[Params] {
	return func(yield func(Params) bool) {
		if !yield(guess) {
			return
		}
		levels := [...][]int{Default: {6, 9, 1, 5, 4, 3, 2, 7, 8, 0}, Filtered: {6, 9, 5, 4, 7, 8},
			HuffmanOnly: {6}, RLE: {6}, Fixed: {6, 9, 1, 5, 4, 3, 2, 7, 8}}
		for strategy := range levels {
			for _, memLevel := range []int{8, 9, 7, 6, 5, 4, 3, 2, 1} {
				for _, level := range levels[strategy] {
					p := Params{level, memLevel, guess.WindowBits, Strategy(strategy), guess.Flushed}
					if p != guess && !yield(p) {
						return
					}
				}
			}
		}
	}
}

// fits reports whether the whole first block has a type and a size that the settings could give it.
func (o opening) fits(p Params, size int) bool {
	switch full := p.blockTokens(); {
	case p.Level == 0:
		return o.blockType == storedBlock && o.size == min(size, maxStored)
	case p.Strategy == Fixed && o.blockType == dynamicBlock, len(o.tokens) > full:
		return false
	case o.size == size: // one block does not show the memory level, so only the usual ones are tried
		return p.MemLevel >= 7 || len(o.tokens) == full
	case o.blockType == storedBlock: // it had next to no matches
		return full <= o.size && o.size <= 2*full
	default:
		return len(o.tokens) == full
	}
}

// opens parses as far as the opening goes, in growing steps, and stops at one that differs.
func (e *encoder) opens(o opening) bool {
	for checked := 0; checked < len(o.tokens); {
		// The last token is left to block, which has to see for itself whether the data ends with it.
		next := min(2*checked+64, len(o.tokens)-1)
		if next == checked {
			break
		}
		if e.Level == 0 || !e.parse(next) || !slices.Equal(e.tokens[checked:], o.tokens[checked:next]) {
			return false
		}
		checked = next
	}
	return true
}

// writes reports whether the rest of the encoding gives stream. It holds one block at a time.
func (e *encoder) writes(stream []byte) bool {
	for more := true; more; e.out = e.out[:0] {
		more = e.block()
		if !bytes.HasPrefix(stream, e.out) {
			return false
		}
		stream = stream[len(e.out):]
	}
	return len(stream) == 0
}
