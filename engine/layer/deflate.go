package layer

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/flate"
)

// flushMark ends a stream that its writer flushed and never closed. Some games save so, and read it back.
var flushMark = []byte{0, 0, 0xff, 0xff}

func deflate(data []byte) ([]byte, error) { return noFraming.compress(data) }

// startsDeflate reports whether the head of data inflates without a fault. Text is ruled out first:
// both { and [ are a valid block header.
func startsDeflate(data []byte) bool {
	if isText(data) {
		return false
	}
	err := inflateHead(data)
	return err == nil || errors.Is(err, io.ErrUnexpectedEOF)
}

// inflateHead returns nil if a stream ends within the head of data, and io.ErrUnexpectedEOF if it goes on.
func inflateHead(data []byte) error {
	in, r := bytes.NewReader(head(data)), inflaters.Get().(inflater)
	defer inflaters.Put(r)
	defer in.Reset(nil) // so that the pool does not keep the data
	if err := r.Reset(in, nil); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, r)
	return err
}

// readsToEnd reports whether a decompressor finds no fault in a stream that may be cut short.
func readsToEnd(r io.Reader) bool {
	_, err := io.Copy(io.Discard, r)
	return err == nil || errors.Is(err, io.ErrUnexpectedEOF)
}

func unwrapDeflate(data []byte, opts Options) (unwrapped, error) {
	if !startsDeflate(data) {
		return unwrapped{}, errOther
	}
	in, out := bytes.NewReader(data), newOutput(len(data), opts)
	err := out.readFrom(flate.NewReader(in))
	switch {
	case isRefusal(err):
		return unwrapped{payload: out.evidence(), guessed: true}, err
	case err != nil:
		return inflatedPart("deflate", data, len(data)-in.Len(), out, err)
	}
	payload, err := out.bytes()
	inner := unwrapped{payload: payload, guessed: true}
	if in.Len() == 0 {
		inner.wrap = deflate
	}
	return inner, err
}

// inflatedPart is the guess at a stream that gave some output, and then failed at an offset.
func inflatedPart(name string, data []byte, at int, out *output, err error) (unwrapped, error) {
	switch {
	case !errors.Is(err, io.ErrUnexpectedEOF):
		// What came out after the fault is of no format, so only the start is evidence.
		corrupt := &BrokenError{fmt.Sprintf("%s is corrupt near byte %d", name, at)}
		return unwrapped{payload: head(out.evidence()), guessed: true}, corrupt
	case bytes.HasSuffix(data, flushMark):
		part, err := out.bytes()
		return unwrapped{payload: part, guessed: true}, err
	}
	return unwrapped{payload: out.evidence(), guessed: true}, endsEarly(name, data)
}
