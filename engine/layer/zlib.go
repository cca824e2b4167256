package layer

import (
	"bytes"
	"errors"

	"github.com/klauspost/compress/zlib"

	"savescope/engine/internal/exactflate"
)

func compressZlib(data []byte) ([]byte, error) { return zlibFraming.compress(data) }

// hasZlibHeader checks for deflate with a legal window and no preset dictionary (RFC 1950).
// One pair of random bytes in 2,000 passes, and so does text such as "x^".
func hasZlibHeader(data []byte) bool {
	return len(data) > 2 && data[0]&0x8f == 8 && data[1]&0x20 == 0 && (int(data[0])<<8|int(data[1]))%31 == 0
}

// startsZlib reports whether data has a zlib header, and its head inflates without a fault.
func startsZlib(data []byte) bool {
	if !hasZlibHeader(data) || isText(data) {
		return false
	}
	r, err := zlib.NewReader(bytes.NewReader(head(data)))
	return err == nil && readsToEnd(r)
}

// findZlib returns where a stream starts, at most maxHeader bytes into data, or -1.
func findZlib(data []byte) int {
	for at := range min(len(data), maxHeader+1) {
		if startsZlib(data[at:]) {
			return at
		}
	}
	return -1
}

// inflateZlib reads the stream at the start of data, and returns what follows it or its fault.
func inflateZlib(out *output, data []byte) (rest []byte, err error) {
	in := bytes.NewReader(data)
	r, err := zlib.NewReader(in)
	if err == nil {
		err = out.readFrom(r)
	}
	return data[len(data)-in.Len():], err
}

func unwrapZlib(data []byte, opts Options) (unwrapped, error) {
	if !hasZlibHeader(data) || isText(data) {
		return unwrapped{}, errOther
	}
	out := newOutput(headLen, opts)
	rest, err := inflateZlib(out, data)
	switch {
	case isRefusal(err) && !startsZlib(data): // under a small limit, noise gets there before its first fault
		return unwrapped{}, errOther
	case isRefusal(err):
		return unwrapped{}, err
	case errors.Is(err, zlib.ErrChecksum):
		return unwrapped{payload: head(out.evidence()), guessed: true}, &BrokenError{"zlib fails its checksum"}
	case err != nil:
		return inflatedPart("zlib", data, len(data)-len(rest), out, err)
	case len(rest) == 0:
		payload, err := out.bytes()
		return unwrapped{payload: payload, proved: true, wrap: compressZlib}, err
	}
	// Unreal and others write a stream for each chunk, each after a header. The first alone would look cut short.
	size := out.size
	for at := findZlib(rest); at >= 0; at = findZlib(rest) {
		if rest, err = inflateZlib(out, rest[at:]); isRefusal(err) {
			return unwrapped{}, err
		} else if err != nil {
			break // it may be a trailer; if it is a chunk, the format will miss it
		}
		size = out.size
	}
	payload, err := out.bytes()
	if err != nil {
		return unwrapped{}, err
	}
	return unwrapped{payload: payload[:size]}, nil
}

func findZlibHeader(data []byte) (start, end int, ok bool) {
	start = findZlib(data)
	return start, start + 2, start >= 0
}

func usualZlibHeader(p exactflate.Params) []byte {
	effort := 3
	switch {
	case p.Level < 2:
		effort = 0
	case p.Level < 6:
		effort = 1
	case p.Level == 6:
		effort = 2
	}
	header := (p.WindowBits-8)<<12 | 8<<8 | effort<<6
	header += 31 - header%31
	return []byte{byte(header >> 8), byte(header)}
}

func guessFromZlib(header []byte) exactflate.Params {
	p := exactflate.Level([...]int{1, 5, 6, 9}[header[1]>>6])
	p.WindowBits = max(9, 8+int(header[0]>>4))
	return p
}
