// Package exactflate writes the very deflate stream (RFC 1951) that zlib writes, and finds the settings that made one.
// Peers rebuild files with it, so its output for given settings may never change, even to compress better.
package exactflate

import (
	"errors"
	"fmt"
	"math"
	"sync"
)

// Strategy is numbered as in zlib.
type Strategy int

// The strategies.
const (
	Default     Strategy = iota
	Filtered             // no match shorter than 6
	HuffmanOnly          // no match
	RLE                  // only matches at a distance of 1
	Fixed                // only the fixed codes
)

// Params are the arguments of zlib's deflateInit2, for a stream that is given all of its input at once.
type Params struct {
	Level      int // 0 to 9. At 0 zlib's blocks depend on its caller's buffers; ours are as large as can be.
	MemLevel   int // 1 to 9
	WindowBits int // 9 to 15
	Strategy   Strategy
	Flushed    bool // the writer did a sync flush just before it closed the stream
}

// Level returns zlib's defaults at a level.
func Level(level int) Params { return Params{Level: level, MemLevel: 8, WindowBits: 15} }

func (p Params) valid() bool {
	return 0 <= p.Level && p.Level <= 9 && 1 <= p.MemLevel && p.MemLevel <= 9 &&
		9 <= p.WindowBits && p.WindowBits <= 15 && Default <= p.Strategy && p.Strategy <= Fixed
}

// blockTokens is how many literals and matches fill a block.
func (p Params) blockTokens() int { return 64<<p.MemLevel - 1 }

const maxInput = math.MaxInt32 - 1<<16

// Append appends the deflate stream of data to out.
func Append(out, data []byte, p Params) ([]byte, error) {
	if !p.valid() {
		return nil, fmt.Errorf("zlib has no settings %+v", p)
	}
	if len(data) > maxInput {
		return nil, errors.New("we deflate only less than 2 GiB")
	}
	e := encoders.Get().(*encoder)
	defer e.release()
	e.start(out, data, p)
	for e.block() {
	}
	return e.out, nil
}

type encoder struct {
	parser
	blockWriter
	written int // of the data
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

func (e *encoder) start(out, data []byte, p Params) {
	e.reset(data, p)
	e.bitWriter, e.written = bitWriter{out: out}, 0
}

func (e *encoder) release() {
	e.data, e.out = nil, nil
	encoders.Put(e)
}

// block writes the next block, and reports whether more follow.
func (e *encoder) block() (more bool) {
	if e.Level == 0 {
		plain := e.data[e.written:]
		plain = plain[:min(len(plain), maxStored)]
		e.written += len(plain)
		more = e.written < len(e.data)
		if len(plain) > 0 || !e.Flushed {
			e.stored(plain, !more && !e.Flushed)
		}
		if !more && e.Flushed {
			e.stored(nil, false)
			e.stored(nil, true)
		}
		return more
	}
	more = e.parse(e.blockTokens())
	if more || !e.Flushed || len(e.tokens) > 0 {
		// zlib can store only what has not slid out of its buffer.
		kind := blockKind{last: !more && !e.Flushed, fixedOnly: e.Strategy == Fixed, storable: e.written >= e.base}
		e.written += e.write(e.tokens, e.data[e.written:], kind)
		e.tokens = e.tokens[:0]
	}
	if !more && e.Flushed {
		e.stored(nil, false)
		e.write(nil, nil, blockKind{last: true})
	}
	return more
}
