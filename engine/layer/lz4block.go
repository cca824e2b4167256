package layer

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/pierrec/lz4/v4"
)

const lz4Name = "LZ4"

// lz4Walk is what a raw LZ4 block turns out to be, found without decoding it. A block has no signature, states no size
// and marks no end, so this is all that tells one from other bytes.
type lz4Walk struct {
	block   []byte // as far as it was read
	size    int64  // what that decodes to
	matches int    // each points back into the output, which other bytes seldom do
	end     lz4End

	last     int    // where the last sequence starts
	literals []byte // of that sequence, as far as they are there
}

type lz4End uint8

const (
	lz4Whole   lz4End = iota // its literals reach the wanted size
	lz4Short                 // it ends as a block does, but below that size
	lz4Cut                   // it ends inside a sequence
	lz4Corrupt               // it points before its start, or passes the wanted size
)

// walkLZ4 reads sequences until they come to the size that the block is said to have.
func walkLZ4(data []byte, want int64) (w lz4Walk) {
	const minMatch = 4
	for at := 0; ; w.matches++ {
		w.block, w.last, w.literals, w.end = data, at, nil, lz4Cut
		if at == len(data) {
			return w
		}
		token := data[at]
		count, next := lz4Count(data, at+1, token>>4)
		at = min(next, len(data))
		w.literals = data[at:][:min(count, int64(len(data)-at))]
		at += len(w.literals)
		w.size += int64(len(w.literals))
		switch {
		case w.size+count-int64(len(w.literals)) > want:
			return w.ending(lz4Corrupt)
		case next > len(data) || int64(len(w.literals)) < count:
			return w
		case w.size == want && token&15 == 0:
			w.block = data[:at]
			return w.ending(lz4Whole)
		case at == len(data) && token&15 == 0:
			return w.ending(lz4Short)
		case len(data)-at < 2:
			return w
		}
		offset := int64(binary.LittleEndian.Uint16(data[at:]))
		count, at = lz4Count(data, at+2, token&15)
		if offset == 0 || offset > w.size || w.size+count+minMatch > want {
			return w.ending(lz4Corrupt)
		} else if at > len(data) {
			return w
		}
		w.size += count + minMatch
	}
}

func (w lz4Walk) ending(end lz4End) lz4Walk {
	w.end = end
	return w
}

// lz4Count reads the rest of a count whose first four bits are in a token. next is past the data if that ends first.
func lz4Count(data []byte, at int, start byte) (count int64, next int) {
	count = int64(start)
	for more := start == 15; more; at++ {
		if at >= len(data) {
			return count, len(data) + 1
		}
		count += int64(data[at])
		more = data[at] == 255
	}
	return count, at
}

// fills reports whether all of some data is one whole block.
func (w lz4Walk) fills(data []byte) bool { return w.end == lz4Whole && len(w.block) == len(data) }

// fault says what is wrong with a block that is not whole, in a file.
func (w lz4Walk) fault(file []byte) error {
	if w.end == lz4Corrupt {
		return &BrokenError{lz4Name + " is corrupt"}
	}
	return endsEarly(lz4Name, file)
}

// closed returns the block or, if it is not whole, one that gives all that comes before its fault.
func (w lz4Walk) closed() []byte {
	if w.end == lz4Whole {
		return w.block
	}
	count := len(w.literals)
	token := []byte{byte(min(count, 15) << 4)}
	if count >= 15 {
		token = append(append(token, slices.Repeat([]byte{255}, (count-15)/255)...), byte((count-15)%255))
	}
	return slices.Concat(w.block[:w.last], token, w.literals)
}

// expandLZ4 joins what some blocks decode to. Their walks have measured that, so no stated size is trusted.
func expandLZ4(walks []lz4Walk, opts Options) ([]byte, error) {
	var size int64
	for _, w := range walks {
		size += w.size
	}
	if size > opts.MaxPayload {
		return nil, errTooLarge
	}
	if err := opts.mayExpandTo(size); err != nil {
		return nil, err
	}
	if err := opts.claim.TakeBlock(size); err != nil {
		return nil, err
	}
	payload := make([]byte, size)
	rest := payload
	for _, w := range walks {
		if w.end != lz4Whole {
			if err := opts.takeCopies(1, len(w.block)); err != nil {
				return nil, err
			}
		}
		if w.size == 0 {
			continue
		}
		if _, err := lz4.UncompressBlock(w.closed(), rest[:w.size]); err != nil {
			return nil, fmt.Errorf("we cannot read its LZ4 block: %w", err)
		}
		rest = rest[w.size:]
	}
	return payload, nil
}

// compressLZ4 gives the block that the reference library does.
func compressLZ4(payload []byte) ([]byte, error) {
	block := make([]byte, lz4.CompressBlockBound(len(payload)))
	size, err := new(lz4.CompressorCCompat).CompressBlock(payload, block)
	return block[:size], err
}
