package layer

import (
	"cmp"
	"errors"
	"io"
	"slices"
)

const (
	minChunk = 512
	maxChunk = 16 << 20
	// discardChunk is the buffer through which a refused stream is read.
	discardChunk = 64 << 10
)

// output gathers what a decompressor gives. It grows by chunks and copies nothing until the end.
//
// Past MaxExpansion or MaxMemory it keeps only the start, but reads on as far as its limit. That takes no memory,
// and the stream still shows whether it is whole or cut.
type output struct {
	opts   Options
	limit  int64 // where reading stops
	first  int64 // the size of the first chunk
	stated int64 // the size that the file gives for it, which may be wrong; 0 for none

	full    [][]byte
	last    []byte
	size    int64
	taken   int64  // from the claim
	refusal error  // why only the start is kept
	start   []byte // that start
}

func newOutput(compressed int, opts Options) *output {
	return &output{opts: opts, limit: opts.MaxPayload, first: 4 * int64(compressed)}
}

// readFrom reads r to its end. If it gives up before that, it returns a refusal.
func (o *output) readFrom(r io.Reader) error {
	for {
		if len(o.last) == cap(o.last) {
			o.makeRoom()
		}
		if o.opts.claim.Yielded() {
			return o.opts.claim.TooMuch()
		}
		n, err := r.Read(o.last[len(o.last):cap(o.last)])
		o.last = o.last[:len(o.last)+n]
		o.size += int64(n)
		switch {
		case o.size > o.limit:
			o.refuse(errTooLarge)
			return errTooLarge
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

func (o *output) makeRoom() {
	if o.refusal != nil {
		o.last = o.last[:0]
	} else if err := o.grow(); err != nil {
		o.refuse(err)
	}
}

func (o *output) grow() error {
	if err := o.opts.mayExpandTo(o.size); err != nil {
		return err
	}
	if o.size >= maxChunk && o.growToStated() {
		return nil
	}
	if !o.opts.claim.AllowsBlock(o.size) { // the chunks could not be joined
		return o.opts.claim.TooMuch()
	}
	size := min(cmp.Or(o.size, o.first), maxChunk, o.limit-o.size) + minChunk
	if err := o.opts.claim.Take(size); err != nil {
		return err
	}
	if o.last != nil {
		o.full = append(o.full, o.last)
	}
	o.last = make([]byte, 0, size)
	o.taken += size
	return nil
}

// growToStated moves a large output into one block of its stated size, so that it is never in memory twice.
func (o *output) growToStated() bool {
	stated := o.stated
	o.stated = 0
	if stated <= o.size || stated > o.limit || o.opts.mayExpandTo(stated) != nil {
		return false
	}
	return o.moveTo(stated+minChunk) == nil
}

// moveTo joins the chunks in a block of some size.
func (o *output) moveTo(size int64) error {
	if err := o.opts.claim.TakeBlock(size); err != nil {
		return err
	}
	block := make([]byte, 0, size)
	for _, chunk := range append(o.full, o.last) {
		block = append(block, chunk...)
	}
	o.full, o.last = nil, block
	o.opts.claim.Drop(o.taken)
	o.taken = size
	return nil
}

func (o *output) refuse(why error) {
	if o.refusal == nil {
		o.start = slices.Clone(head(append(o.full, o.last)[0]))
		o.full, o.last = nil, make([]byte, 0, discardChunk)
		o.opts.claim.Drop(o.taken)
		o.taken = 0
	}
	o.refusal = why
}

// bytes returns all that was read or, with a refusal, only its start.
func (o *output) bytes() ([]byte, error) {
	if o.refusal != nil {
		return o.start, o.refusal
	}
	err := o.opts.mayExpandTo(o.size)
	if err == nil && o.full != nil {
		err = o.moveTo(o.size)
	}
	if err != nil {
		o.refuse(err)
		return o.start, err
	}
	return o.last, nil
}

// evidence returns what came out of a stream that failed, by which to tell whether it was such a stream at all.
func (o *output) evidence() []byte {
	part, refusal := o.bytes()
	if refusal != nil {
		return o.start
	}
	return part
}

// salvaged returns what came out of a broken stream, if that is wanted.
func (o *output) salvaged() unwrapped {
	if !o.opts.Salvage {
		return unwrapped{}
	}
	return unwrapped{payload: o.evidence()}
}

// snug is bytes for one of many outputs, whose spare room would add up.
func (o *output) snug() ([]byte, error) {
	if o.refusal == nil && o.full == nil && len(o.last) < cap(o.last)/2 {
		if err := o.moveTo(o.size); err != nil {
			return nil, err
		}
	}
	return o.bytes()
}
