package delta

import (
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// Frames carry no checksum, because whatever they hold is checked against a SHA-256.
var (
	// Pooled, since each takes megabytes that an idle node can do without.
	encoders = sync.Pool{New: func() any {
		return must(zstd.NewWriter(nil, zstd.WithEncoderCRC(false), zstd.WithSingleSegment(true),
			zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true), zstd.WithEncoderConcurrency(1),
			zstd.WithAllLitEntropyCompression(true)))
	}}
	// Several at once even on one core, so that a large file does not hold up a small one.
	decoder = sync.OnceValue(func() *zstd.Decoder {
		return must(zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxWindow(1<<40),
			zstd.WithDecoderConcurrency(max(4, runtime.GOMAXPROCS(0)))))
	})
)

// emptyFrame states a length of 0, which the encoder's empty stream does not.
const emptyFrame = "\x28\xb5\x2f\xfd\x20\x00\x01\x00\x00"

// must is for constant options and for writes to memory: no input can reach the panic.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Compress returns data as one zstd frame that states its length.
func Compress(data []byte) []byte {
	if len(data) == 0 {
		return []byte(emptyFrame)
	}
	encoder := encoders.Get().(*zstd.Encoder)
	defer encoders.Put(encoder)
	frame := &frameBuffer{make([]byte, 0, len(data)/4), encoder.MaxEncodedSize(len(data))}
	encoder.ResetContentSize(frame, int64(len(data)))
	_, err := encoder.Write(data)
	err = errors.Join(err, encoder.Close())
	encoder.Reset(nil)
	return must(frame.bytes, err)
}

// frameBuffer grows only once, to the most that the frame can take. Doubling would take three times a large file.
type frameBuffer struct {
	bytes []byte
	most  int
}

func (b *frameBuffer) Write(p []byte) (int, error) {
	if len(b.bytes)+len(p) > cap(b.bytes) && cap(b.bytes) < b.most {
		b.bytes = append(make([]byte, 0, b.most), b.bytes...)
	}
	b.bytes = append(b.bytes, p...)
	return len(p), nil
}

// Decompress undoes Compress. The result may be at most limit bytes long.
func Decompress(frame []byte, limit int64) ([]byte, error) {
	var header zstd.Header
	if err := header.Decode(frame); err != nil {
		return nil, fmt.Errorf("read zstd: %w", err)
	}
	if !header.HasFCS {
		return nil, errors.New("read zstd: the frame does not state its length")
	}
	if header.FrameContentSize > uint64(limit) {
		return nil, ErrTooLarge
	}
	data, err := decoder().DecodeAll(frame, make([]byte, 0, header.FrameContentSize))
	if err != nil {
		return nil, fmt.Errorf("read zstd: %w", err)
	}
	return data, nil
}

// Worthwhile reports whether a delta of this size is under 90% of the compressed target.
// It compresses only as much of the target as it takes to know.
func Worthwhile(size int, target []byte) bool {
	for n := 4 * max(size, 1024); size*10 < len(target)*9; n *= 4 {
		part := target[:min(n, len(target))]
		if size*10 < min(len(Compress(part)), len(part))*9 {
			return true
		}
		if len(part) == len(target) {
			break
		}
	}
	return false
}
