package layer

import (
	"encoding/binary"
	"slices"
)

// MessagePack-CSharp compresses a document into another. Lz4Block is extension 99, which holds a size and a block.
// Lz4BlockArray is an array of extension 98, which holds the sizes, and then a binary value for each block.
const (
	packedBlock      = 99
	packedBlockArray = 98

	packedMinBlock = 32 << 10 // for the blocks that we write
)

// The first bytes of MessagePack's values. A wider kind follows each of those that ends in 8.
const (
	packedFixArray = 0x90
	packedBin8     = 0xc4
	packedExt8     = 0xc7
	packedUint8    = 0xcc
	packedInt8     = 0xd0
	packedFixExt1  = 0xd4
	packedArray16  = 0xdc

	packedTo32 = 2 // from a kind of 8 bits to that of 32
)

// packedReader reads the few kinds of value that lie around the blocks.
type packedReader struct {
	rest  []byte
	cut   bool // the data ended
	other bool // a value was of another kind
}

func (r *packedReader) take(size int64) []byte {
	r.cut = r.cut || size > int64(len(r.rest))
	taken := r.rest[:min(size, int64(len(r.rest)))]
	r.rest = r.rest[len(taken):]
	return taken
}

func (r *packedReader) number(width int64) (n int64) {
	for _, b := range r.take(width) {
		n = n<<8 | int64(b)
	}
	return n
}

// sized reads the number after a first byte that must be of one of three widths of a kind.
func (r *packedReader) sized(first, kind int64) int64 {
	if first < kind || first > kind+packedTo32 {
		r.other = r.other || !r.cut
		return 0
	}
	return r.number(1 << (first - kind))
}

func (r *packedReader) integer() int64 {
	switch first := r.number(1); {
	case first < 0x80:
		return first
	case first >= packedInt8:
		return r.sized(first, packedInt8)
	default:
		return r.sized(first, packedUint8)
	}
}

// extension reads the header of an extension of some type, and returns the length of its content.
func (r *packedReader) extension(kind int64) (length int64) {
	if first := r.number(1); first >= packedFixExt1 && first <= packedFixExt1+4 {
		length = 1 << (first - packedFixExt1)
	} else {
		length = r.sized(first, packedExt8)
	}
	r.other = r.other || r.number(1) != kind
	return length
}

// array returns 0, and reads nothing, if no array comes next.
func (r *packedReader) array() int64 {
	switch first := r.rest[0]; {
	case first > packedFixArray && first < packedFixArray+16:
		return r.number(1) - packedFixArray
	case first == packedArray16, first == packedArray16+1:
		r.take(1)
		return r.number(2 << (first - packedArray16))
	}
	return 0
}

func unwrapPackedLZ4(data []byte, opts Options) (unwrapped, error) {
	if len(data) == 0 {
		return unwrapped{}, errOther
	}
	r := packedReader{rest: data}
	values := r.array()
	kind, blocks := int64(packedBlockArray), values-1
	if len(r.rest) == len(data) {
		kind, blocks = packedBlock, 1
	}
	header := packedReader{rest: r.take(r.extension(kind))}
	if r.other || blocks < 1 || blocks > int64(len(header.rest)) {
		return unwrapped{}, errOther
	}
	const walkSize = 256 // with the room that a growing list has
	if err := opts.takeCopies(walkSize, int(min(blocks, maxPackedBlocks))); err != nil {
		return unwrapped{}, err
	}
	walks, whole := r.blocks(&header, min(blocks, maxPackedBlocks), kind)
	if !whole {
		return brokenPackedLZ4(data, walks, r.cut, opts)
	}
	payload, err := expandLZ4(walks, opts)
	inner := unwrapped{payload: payload}
	switch {
	case len(header.rest) > 0:
		return unwrapped{}, errOther
	case len(r.rest) > 0:
	case kind == packedBlock:
		inner.wrap = wrapPackedBlock
	default:
		inner.wrap = packedArrayWrapper(walks)
	}
	return inner, err
}

// maxPackedBlocks is far more than a payload within the limits has, since the library's blocks are kilobytes long.
const maxPackedBlocks = 1 << 17

// blocks walks each block, up to the first that is not whole. The header has their sizes.
func (r *packedReader) blocks(header *packedReader, count, kind int64) (walks []lz4Walk, whole bool) {
	for range count {
		size := header.integer()
		var block []byte
		if kind == packedBlock {
			block = header.take(int64(len(header.rest)))
		} else {
			block = r.take(r.sized(r.number(1), packedBin8))
		}
		if header.other || header.cut || r.other {
			return walks, false
		}
		walks = append(walks, walkLZ4(block, size))
		if r.cut || !walks[len(walks)-1].fills(block) {
			return walks, false
		}
	}
	return walks, true
}

// brokenPackedLZ4 is sure of the layer only if a block has shown itself to be LZ4. A game may have its own use for
// the extensions' numbers.
func brokenPackedLZ4(data []byte, walks []lz4Walk, cut bool, opts Options) (unwrapped, error) {
	fault := lz4Walk{end: lz4Corrupt}.fault(data)
	if cut {
		fault = endsEarly(lz4Name, data)
	}
	if !slices.ContainsFunc(walks, func(w lz4Walk) bool { return w.matches > 0 }) {
		return unwrapped{guessed: true}, fault
	}
	if !opts.Salvage || !cut {
		return unwrapped{}, fault
	}
	payload, err := expandLZ4(walks, opts)
	if err != nil {
		return unwrapped{}, err
	}
	return unwrapped{payload: payload}, fault
}

func wrapPackedBlock(payload []byte) ([]byte, error) {
	if len(payload) > maxLZ4Block {
		return nil, errLZ4Size
	}
	block, err := compressLZ4(payload)
	size := binary.BigEndian.AppendUint32([]byte{packedInt8 + packedTo32}, uint32(len(payload)))
	return slices.Concat(packedExtension(packedBlock, len(size)+len(block)), size, block), err
}

// packedArrayWrapper writes blocks as large as the largest that the file had.
func packedArrayWrapper(walks []lz4Walk) func([]byte) ([]byte, error) {
	blockSize := packedMinBlock
	for _, w := range walks {
		blockSize = max(blockSize, int(w.size))
	}
	return func(payload []byte) ([]byte, error) {
		var sizes, blocks []byte
		values := 1
		for plain := range slices.Chunk(payload, blockSize) {
			block, err := compressLZ4(plain)
			if err != nil {
				return nil, err
			}
			sizes = appendPackedSize(sizes, len(plain))
			blocks = binary.BigEndian.AppendUint32(append(blocks, packedBin8+packedTo32), uint32(len(block)))
			blocks = append(blocks, block...)
			values++
		}
		array := []byte{packedFixArray + byte(values)}
		if values >= 16 {
			array = binary.BigEndian.AppendUint32([]byte{packedArray16 + 1}, uint32(values))
		}
		return slices.Concat(array, packedExtension(packedBlockArray, len(sizes)), sizes, blocks), nil
	}
}

func packedExtension(kind byte, length int) []byte {
	if i := slices.Index([]int{1, 2, 4, 8, 16}, length); i >= 0 {
		return []byte{packedFixExt1 + byte(i), kind}
	}
	return append(appendPackedNumber(nil, packedExt8, length), kind)
}

func appendPackedSize(out []byte, size int) []byte {
	if size < 0x80 {
		return append(out, byte(size))
	}
	return appendPackedNumber(out, packedUint8, size)
}

// appendPackedNumber takes the narrowest of a kind's three widths.
func appendPackedNumber(out []byte, kind byte, n int) []byte {
	switch {
	case n < 1<<8:
		return append(out, kind, byte(n))
	case n < 1<<16:
		return binary.BigEndian.AppendUint16(append(out, kind+1), uint16(n))
	}
	return binary.BigEndian.AppendUint32(append(out, kind+packedTo32), uint32(n))
}
