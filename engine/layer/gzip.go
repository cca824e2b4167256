package layer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"

	"savescope/engine/internal/exactflate"
)

var gzipMagic = []byte{0x1f, 0x8b, 8}

// IsGzip reports whether data starts as gzip does.
func IsGzip(data []byte) bool { return bytes.HasPrefix(data, gzipMagic) }

// Gzip compresses data. The same data always gives the same bytes.
func Gzip(data []byte) ([]byte, error) { return gzipFraming.compress(data) }

// Gunzip takes off exactly one layer of gzip, which must be all of the data. It is for a program's own saves,
// so maxPayload is its only limit, however well they compress.
func Gunzip(data []byte, maxPayload int64) ([]byte, error) {
	inner, err := unwrapGzip(data, Options{MaxPayload: maxPayload})
	if errors.Is(err, errOther) || err == nil && !inner.proved {
		return nil, &BrokenError{"it is not gzip from its start to its end"}
	}
	return inner.payload, err
}

func unwrapGzip(data []byte, opts Options) (unwrapped, error) {
	const lengthSize = 4 // of the field that ends a stream
	if !IsGzip(data) {
		return unwrapped{}, errOther
	}
	in := bytes.NewReader(data)
	out := newOutput(len(data), opts)
	if len(data) > lengthSize {
		out.stated = int64(binary.LittleEndian.Uint32(data[len(data)-lengthSize:]))
	}
	var member gzip.Reader
	for bytes.HasPrefix(data[len(data)-in.Len():], gzipMagic) {
		err := member.Reset(in)
		if err == nil {
			member.Multistream(false)
			err = out.readFrom(&member)
		}
		switch {
		case isRefusal(err):
			return unwrapped{}, err
		case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
			return out.salvaged(), endsEarly("gzip", data)
		case errors.Is(err, gzip.ErrChecksum):
			return unwrapped{}, &BrokenError{"gzip fails its checksum"}
		case err != nil:
			return out.salvaged(), &BrokenError{fmt.Sprintf("gzip is corrupt near byte %d", len(data)-in.Len())}
		}
	}
	payload, err := out.bytes()
	// Some games add bytes of their own after the stream. No checksum covers those, and we cannot make them anew.
	if in.Len() > 0 {
		return unwrapped{payload: payload}, err
	}
	return unwrapped{payload: payload, proved: true, wrap: Gzip}, err
}

// findGzipHeader measures a header (RFC 1952).
func findGzipHeader(data []byte) (start, end int, ok bool) {
	const fixed, hasCRC, hasExtra, hasName, hasComment = 10, 2, 4, 8, 16
	if !IsGzip(data) || len(data) < fixed+2 {
		return 0, 0, false
	}
	flags, end := data[3], fixed
	if flags&hasExtra != 0 {
		end += 2 + int(binary.LittleEndian.Uint16(data[end:]))
	}
	for _, text := range []byte{hasName, hasComment} {
		if flags&text != 0 {
			size := bytes.IndexByte(data[min(end, len(data)):], 0)
			if size < 0 {
				return 0, 0, false
			}
			end += size + 1
		}
	}
	if flags&hasCRC != 0 {
		end += 2
	}
	return 0, end, end < len(data)
}

// What a header's ninth byte says of the level.
const gzipSlowest, gzipFastest = 2, 4

func usualGzipHeader(p exactflate.Params) []byte {
	const unix = 3
	var effort byte
	if p.Level == 9 {
		effort = gzipSlowest
	} else if p.Level < 2 {
		effort = gzipFastest
	}
	return slices.Concat(gzipMagic, []byte{0, 0, 0, 0, 0, effort, unix})
}

func guessFromGzip(header []byte) exactflate.Params {
	switch header[8] {
	case gzipSlowest:
		return exactflate.Level(9)
	case gzipFastest:
		return exactflate.Level(1)
	}
	return exactflate.Level(6)
}
