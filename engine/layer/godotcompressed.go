package layer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"savescope/engine/memory"
)

// What Godot's open_compressed writes: a header, the size of each block, the blocks, and the magic again.
const (
	gcpfMagic     = "GCPF"
	rsccMagic     = "RSCC" // a binary resource, in the same layout
	gcpfName      = "Godot's compressed file"
	gcpfMinFastLZ = 16 // a shorter block is padded with zeros first
)

// The modes. Godot calls zlib "deflate".
const (
	gcpfFastLZ = iota
	gcpfZlib
	gcpfZstd
	gcpfGzip
)

type gcpfHeader struct {
	Magic                   [len(gcpfMagic)]byte
	Mode, BlockSize, Length uint32
}

// blocks counts a last block that is short, and may be empty.
func (h gcpfHeader) blocks() int64 { return int64(h.Length/h.BlockSize) + 1 }

func unwrapGodotCompressed(data []byte, opts Options) (unwrapped, error) {
	marked := bytes.HasPrefix(data, []byte(gcpfMagic)) || bytes.HasPrefix(data, []byte(rsccMagic))
	if !marked || isText(data) {
		return unwrapped{}, errOther
	}
	var h gcpfHeader
	start, err := binary.Decode(data, binary.LittleEndian, &h)
	switch {
	case err != nil:
		return unwrapped{}, endsEarly(gcpfName, data)
	case h.Mode > 0xff || h.BlockSize == 0:
		return unwrapped{}, errOther
	case h.Mode > gcpfGzip:
		return unwrapped{}, fmt.Errorf("we cannot read Godot's compression mode %d", h.Mode)
	case int64(h.Length) > opts.MaxPayload:
		return unwrapped{}, errTooLarge
	case 4*h.blocks() > int64(len(data)-start):
		return unwrapped{}, endsEarly(gcpfName, data)
	}
	sizes, rest := data[start:][:4*h.blocks()], data[start:][4*h.blocks():]
	blocks := gcpfReader{mode: h.Mode, out: newOutput(len(data), opts), claim: opts.claim}
	blocks.out.limit, blocks.out.stated = int64(h.Length), int64(h.Length)
	defer blocks.close()
	for field := range slices.Chunk(sizes, 4) {
		size := int64(binary.LittleEndian.Uint32(field))
		// The sizes are zero until all blocks are written.
		if size == 0 || size+int64(len(gcpfMagic)) > int64(len(rest)) {
			return unwrapped{}, endsEarly(gcpfName, data)
		}
		want := min(int64(h.BlockSize), int64(h.Length)-blocks.out.size)
		end := blocks.out.size + want
		err := blocks.read(rest[:size], want)
		if isRefusal(err) && !errors.Is(err, errTooLarge) { // that one only says that the stated length is wrong
			return unwrapped{}, err
		}
		if err != nil || blocks.out.size != end {
			return unwrapped{}, &BrokenError{fmt.Sprintf("%s is corrupt near byte %d", gcpfName, len(data)-len(rest))}
		}
		rest = rest[size:]
	}
	payload, err := blocks.out.bytes()
	inner := unwrapped{payload: payload}
	switch {
	case !bytes.HasPrefix(rest, h.Magic[:]):
		return unwrapped{}, &BrokenError{gcpfName + " lacks its closing mark"}
	case len(rest) == len(gcpfMagic):
		inner.proved, inner.wrap = h.Mode == gcpfZlib || h.Mode == gcpfGzip, h.wrap
	}
	return inner, err
}

// gcpfReader keeps its decompressor from block to block, since a block is only 4 KiB.
type gcpfReader struct {
	mode uint32
	out  *output
	zlib io.ReadCloser
	gzip gzip.Reader
	zstd *zstd.Decoder

	claim   *memory.Claim
	scratch int64 // the most that a block has needed besides its output
}

func (g *gcpfReader) read(block []byte, size int64) error {
	if need := g.scratchFor(block, size); need > g.scratch {
		if err := g.claim.TakeBlock(need); err != nil {
			return err
		}
		g.scratch = need
	}
	r, err := g.open(block, size)
	if err != nil {
		return err
	}
	return g.out.readFrom(r)
}

func (g *gcpfReader) scratchFor(block []byte, size int64) int64 {
	switch g.mode {
	case gcpfFastLZ:
		return min(size, fastLZMaxRatio*int64(len(block)))
	case gcpfZstd:
		frames, _ := measureZstd(block, size) // the decoder meets the same fault, and reports it
		return frames.windows
	}
	return 0
}

func (g *gcpfReader) open(block []byte, size int64) (r io.Reader, err error) {
	in := bytes.NewReader(block)
	switch {
	case g.mode == gcpfGzip:
		return &g.gzip, g.gzip.Reset(in)
	case g.zlib != nil:
		return g.zlib, g.zlib.(zlib.Resetter).Reset(in, nil)
	case g.zstd != nil:
		return g.zstd, g.zstd.Reset(in)
	case g.mode == gcpfZlib:
		g.zlib, err = zlib.NewReader(in)
		return g.zlib, err
	case g.mode == gcpfZstd:
		g.zstd, err = newZstdReader(in, size)
		return g.zstd, err
	case size > fastLZMaxRatio*int64(len(block)):
		return nil, errFastLZ
	}
	plain := make([]byte, max(size, gcpfMinFastLZ))
	return bytes.NewReader(plain[:size]), expandFastLZ(plain, block)
}

func (g *gcpfReader) close() {
	if g.zstd != nil {
		g.zstd.Close()
	}
}

// wrap writes a payload in the same mode and block size.
func (h gcpfHeader) wrap(payload []byte) ([]byte, error) {
	compress, err := gcpfCompressor(h.Mode)
	if err != nil {
		return nil, err
	}
	return h.write(payload, compress)
}

func (h gcpfHeader) write(payload []byte, compress func([]byte) ([]byte, error)) ([]byte, error) {
	if h.Length = uint32(len(payload)); int64(h.Length) != int64(len(payload)) {
		return nil, errors.New("it holds at most 4 GiB")
	}
	file, err := binary.Append(nil, binary.LittleEndian, h)
	if err != nil {
		return nil, err
	}
	var body []byte
	for range h.blocks() {
		size := min(int64(h.BlockSize), int64(len(payload)))
		block, err := compress(payload[:size])
		if err != nil {
			return nil, err
		}
		file = binary.LittleEndian.AppendUint32(file, uint32(len(block)))
		body = append(body, block...)
		payload = payload[size:]
	}
	return slices.Concat(file, body, h.Magic[:]), nil
}

func gcpfCompressor(mode uint32) (func([]byte) ([]byte, error), error) {
	switch mode {
	case gcpfZlib:
		return compressZlib, nil
	case gcpfGzip:
		return Gzip, nil
	case gcpfZstd:
		w, err := newZstdWriter()
		return func(block []byte) ([]byte, error) { return w.EncodeAll(block, nil), nil }, err
	}
	return func(block []byte) ([]byte, error) {
		return storeFastLZ(slices.Concat(block, make([]byte, max(0, gcpfMinFastLZ-len(block))))), nil
	}, nil
}

// minRecipeBlock keeps a recipe from asking for millions of streams. Godot's blocks are 4 KiB.
const minRecipeBlock = 1 << 10

func gcpfFraming(mode uint32) (framing, bool) {
	if mode == gcpfGzip {
		return gzipFraming, true
	}
	return zlibFraming, mode == gcpfZlib
}

// splitGodotCompressed takes the first block's note for that of all. A resource has no recipe, since it is in zstd.
func splitGodotCompressed(data []byte, opts Options, _ []byte) (payload, note []byte, ok bool) {
	var h gcpfHeader
	start, err := binary.Decode(data, binary.LittleEndian, &h)
	f, deflated := gcpfFraming(h.Mode)
	if err != nil || string(h.Magic[:]) != gcpfMagic || !deflated || h.BlockSize < minRecipeBlock {
		return nil, nil, false
	}
	inner, err := unwrapGodotCompressed(data, opts)
	if err != nil || inner.wrap == nil {
		return nil, nil, false
	}
	first := data[int64(start)+4*h.blocks():][:binary.LittleEndian.Uint32(data[start:])]
	_, note, ok = f.split(first, opts, nil)
	return inner.payload, append(appendNumber(appendNumber(nil, int(h.Mode)), int(h.BlockSize)), note...), ok
}

func joinGodotCompressed(note, payload []byte, opts Options) ([]byte, error) {
	r := noteReader{rest: note}
	h := gcpfHeader{
		Magic: [len(gcpfMagic)]byte([]byte(gcpfMagic)), Mode: uint32(r.number(gcpfGzip)),
		BlockSize: uint32(r.number(math.MaxInt32)),
	}
	f, deflated := gcpfFraming(h.Mode)
	if !deflated || h.BlockSize < minRecipeBlock || len(r.rest) == 0 || r.rest[0] == inPieces {
		return nil, errRecipe
	}
	if err := opts.takeCopies(2, len(payload)); err != nil {
		return nil, err
	}
	return h.write(payload, func(plain []byte) ([]byte, error) {
		block, err := f.join(r.rest, plain, opts)
		opts.MaxPayload -= int64(len(block))
		if opts.MaxPayload < 0 {
			return nil, errTooLarge
		}
		return block, err
	})
}
