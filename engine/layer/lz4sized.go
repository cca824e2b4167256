package layer

import (
	"encoding/binary"
	"errors"
	"slices"
)

// maxLZ4Block is the most that the reference library puts in one block.
const maxLZ4Block = 0x7e000000

var errLZ4Size = errors.New("it is too large for an LZ4 block")

// unwrapSizedLZ4 takes off what LÖVE's love.data.compress writes: 32 bits of size, and a raw block. A block that comes
// to exactly that size, where the file ends, is as good as a signature.
func unwrapSizedLZ4(data []byte, opts Options) (unwrapped, error) {
	const sizeLen, minSize = 4, 8
	if len(data) <= sizeLen || isText(data) {
		return unwrapped{}, errOther
	}
	stated, block := int64(binary.LittleEndian.Uint32(data)), data[sizeLen:]
	if stated < minSize || stated > maxLZ4Block {
		return unwrapped{}, errOther
	}
	w := walkLZ4(block, stated)
	switch {
	case w.fills(block):
		payload, err := expandLZ4([]lz4Walk{w}, opts)
		return unwrapped{payload: payload, wrap: wrapSizedLZ4}, err
	case w.matches == 0:
		return unwrapped{}, errOther
	case w.end == lz4Corrupt, w.end == lz4Short, stated >= maxStated:
		// The number may mean something else, so only an earlier version can show that this is damage.
		return unwrapped{guessed: true}, w.fault(data)
	}
	payload, err := expandLZ4([]lz4Walk{w}, opts)
	if err == nil && w.end == lz4Cut {
		err = w.fault(data)
	}
	return unwrapped{payload: payload, guessed: true}, err
}

func wrapSizedLZ4(payload []byte) ([]byte, error) {
	if len(payload) > maxLZ4Block {
		return nil, errLZ4Size
	}
	block, err := compressLZ4(payload)
	return slices.Concat(binary.LittleEndian.AppendUint32(nil, uint32(len(payload))), block), err
}
