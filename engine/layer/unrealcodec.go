package layer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

// unrealCodec is a compressor of Unreal's chunks.
type unrealCodec struct {
	checked  bool // each chunk has a checksum
	read     func(out *output, chunk []byte, size int64) error
	compress func([]byte) ([]byte, error)
}

var errUnrealChunk = errors.New("the chunk is not of its stated size")

// codec returns the compressor that a block names or, in a file of Unreal 4, that its first chunk shows.
func (b unrealBlock) codec() (unrealCodec, error) {
	name := b.compressor
	if name == "" {
		name = b.sniffCompressor()
	}
	switch strings.ToLower(name) {
	case "zlib":
		return unrealCodec{true, zlibChunkReader(), compressZlib}, nil
	case "gzip":
		return unrealCodec{true, gzipChunkReader(), Gzip}, nil
	case "lz4":
		return unrealCodec{false, readLZ4Chunk, compressLZ4}, nil
	case "none":
		read := func(out *output, chunk []byte, _ int64) error { return out.readFrom(bytes.NewReader(chunk)) }
		return unrealCodec{false, read, func(plain []byte) ([]byte, error) { return plain, nil }}, nil
	case "oodle":
		return unrealCodec{}, errors.New("it is compressed with Oodle, which savescope cannot read")
	case "":
		return unrealCodec{}, errors.New("it is compressed in a way that savescope cannot read")
	}
	return unrealCodec{}, fmt.Errorf("it is compressed with %q, which savescope cannot read", name)
}

func (b unrealBlock) sniffCompressor() string {
	if len(b.table) == 0 {
		return "Zlib"
	}
	stored, size := unrealSizes(b.table)
	switch chunk := b.chunks[:stored]; {
	case hasZlibHeader(chunk):
		return "Zlib"
	case IsGzip(chunk):
		return "Gzip"
	case walkLZ4(chunk, size).fills(chunk):
		return "LZ4"
	case chunk[0]&0xbf == 0x8c: // the start of Oodle's block, compressed or stored
		return "Oodle"
	}
	return ""
}

// zlibChunkReader keeps its decompressor from chunk to chunk.
func zlibChunkReader() func(*output, []byte, int64) error {
	var r io.ReadCloser
	return func(out *output, chunk []byte, _ int64) (err error) {
		if r == nil {
			r, err = zlib.NewReader(bytes.NewReader(chunk))
		} else {
			err = r.(zlib.Resetter).Reset(bytes.NewReader(chunk), nil)
		}
		if err != nil {
			return err
		}
		return out.readFrom(r)
	}
}

func gzipChunkReader() func(*output, []byte, int64) error {
	var r gzip.Reader
	return func(out *output, chunk []byte, _ int64) error {
		if err := r.Reset(bytes.NewReader(chunk)); err != nil {
			return err
		}
		return out.readFrom(&r)
	}
}

func readLZ4Chunk(out *output, chunk []byte, size int64) error {
	w := walkLZ4(chunk, size)
	if !w.fills(chunk) {
		return errUnrealChunk
	}
	plain, err := expandLZ4([]lz4Walk{w}, out.opts)
	if err != nil {
		return err
	}
	defer out.opts.claim.Drop(size)
	return out.readFrom(bytes.NewReader(plain))
}
