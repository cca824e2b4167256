package delta

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
)

// A section is a uvarint, four times its length plus its packing, and that many bytes.
const (
	packedRaw = iota
	packedDeflate
	packedZstd
	packings = 4
)

const (
	maxDeflated = 64 << 10 // the longest deflated section that the protocol allows
	// worthDeflating is the longest section that is deflated, which has the smaller header. Past it, zstd is much the
	// faster.
	worthDeflating = 24 << 10
)

var (
	deflaters = sync.Pool{New: func() any { return must(flate.NewWriter(nil, flate.BestCompression)) }}
	inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}
)

func appendSection(out, data []byte) []byte {
	packing, packed := packedZstd, data
	if len(data) > worthDeflating {
		packed = Compress(data)
	} else if deflated, err := deflate(data); err == nil { // writing to memory cannot fail
		packing, packed = packedDeflate, deflated
	}
	if len(packed) >= len(data) {
		packing, packed = packedRaw, data
	}
	return append(binary.AppendUvarint(out, uint64(len(packed))*packings+uint64(packing)), packed...)
}

func deflate(data []byte) ([]byte, error) {
	var out bytes.Buffer
	w := deflaters.Get().(*flate.Writer)
	defer deflaters.Put(w)
	w.Reset(&out)
	_, err := w.Write(data)
	err = errors.Join(err, w.Close())
	return out.Bytes(), err
}

func inflate(data []byte, most int64) ([]byte, error) {
	r := inflaters.Get().(io.Reader)
	defer inflaters.Put(r)
	if err := r.(flate.Resetter).Reset(bytes.NewReader(data), nil); err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(r, most))
}

// cutSection returns a section's content, which may be at most limit bytes long, and what follows the section.
func cutSection(in []byte, limit int64) (data, rest []byte, err error) {
	header, n := binary.Uvarint(in)
	if n <= 0 || header/packings > uint64(len(in)-n) {
		return nil, nil, ErrCorrupt
	}
	data, rest = in[n:][:header/packings], in[n:][header/packings:]
	switch header % packings {
	case packedRaw:
	case packedDeflate:
		limit = min(limit, maxDeflated)
		data, err = inflate(data, limit+1)
	case packedZstd:
		data, err = Decompress(data, limit)
	default:
		return nil, nil, ErrCorrupt
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %v", ErrCorrupt, err) //nolint:errorlint // it must not match ErrTooLarge
	} else if int64(len(data)) > limit {
		return nil, nil, ErrCorrupt
	}
	return data, rest, nil
}
