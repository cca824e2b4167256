package layer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
)

// A block is what one call of Unreal's FArchive::SerializeCompressed writes: a tag, the size of a chunk, from Unreal 5
// on the compressor, the total sizes, the two sizes of each chunk, and the chunks. All numbers have 64 bits.
const (
	unrealTag   = "\xc1\x83\x2a\x9e"
	unrealTagV1 = unrealTag + "\x00\x00\x00\x00"
	unrealTagV2 = unrealTag + "\x22\x22\x22\x22"

	unrealSizesLen     = 16        // a stored size and a plain one
	unrealDefaultChunk = 128 << 10 // old files have the tag again in its place
	maxUnrealChunk     = 1 << 30
)

// unrealCompressors are those that a number names. After a 0, the name is spelled out.
var unrealCompressors = []string{1: "None", 2: "Oodle", 3: "Zlib", 4: "Gzip", 5: "LZ4"}

var errUnrealCut = errors.New("the block ends early")

type unrealBlock struct {
	lead       []byte // all that comes before the total sizes
	compressor string // "" where the file does not say
	chunkSize  int64
	size       int64 // of its content
	table      []byte
	chunks     []byte
}

// readUnrealBlock returns errOther, or errUnrealCut, unless data starts with a whole block whose numbers agree.
func readUnrealBlock(data []byte) (b unrealBlock, rest []byte, err error) {
	if rest, err = b.readLead(data); err != nil {
		return b, nil, err
	}
	if len(rest) < unrealSizesLen {
		return b, nil, errUnrealCut
	}
	stored, size := unrealSizes(rest)
	if stored < 0 || size < 0 || size > 1<<50 {
		return b, nil, errOther
	}
	b.size, rest = size, rest[unrealSizesLen:]
	tableLen := (size + b.chunkSize - 1) / b.chunkSize * unrealSizesLen
	b.table = rest[:min(tableLen, int64(len(rest)&^(unrealSizesLen-1)))]
	storedLeft, sizeLeft := stored, size
	for entry := range slices.Chunk(b.table, unrealSizesLen) {
		chunk, plain := unrealSizes(entry)
		if chunk <= 0 || chunk > storedLeft || plain <= 0 || plain > b.chunkSize {
			return b, nil, errOther
		}
		storedLeft, sizeLeft = storedLeft-chunk, sizeLeft-plain
	}
	rest = rest[len(b.table):]
	switch {
	case int64(len(b.table)) < tableLen:
		return b, nil, errUnrealCut
	case storedLeft != 0 || sizeLeft != 0:
		return b, nil, errOther
	case stored > int64(len(rest)):
		return b, nil, errUnrealCut
	}
	b.chunks = rest[:stored]
	return b, rest[stored:], nil
}

func unrealSizes(entry []byte) (stored, plain int64) {
	return int64(binary.LittleEndian.Uint64(entry)), int64(binary.LittleEndian.Uint64(entry[8:]))
}

func (b *unrealBlock) readLead(data []byte) (rest []byte, err error) {
	const longestName = 64
	tag := string(data[:min(len(data), len(unrealTagV1))])
	if !strings.HasPrefix(unrealTagV1, tag) && !strings.HasPrefix(unrealTagV2, tag) {
		return nil, errOther
	} else if len(data) < 2*unrealSizesLen {
		return nil, errUnrealCut
	}
	_, b.chunkSize = unrealSizes(data)
	if string(data[len(tag):unrealSizesLen]) == unrealTagV1 {
		b.chunkSize = unrealDefaultChunk
	}
	if b.chunkSize <= 0 || b.chunkSize > maxUnrealChunk {
		return nil, errOther
	}
	rest = data[unrealSizesLen:]
	switch number := int(rest[0]); {
	case tag == unrealTagV1:
	case number >= len(unrealCompressors):
		return nil, errOther
	case number > 0:
		b.compressor, rest = unrealCompressors[number], rest[1:]
	default:
		length, name := binary.LittleEndian.Uint32(rest[1:]), rest[5:]
		if length == 0 || length > longestName {
			return nil, errOther
		} else if int(length) > len(name) {
			return nil, errUnrealCut
		}
		b.compressor, rest = string(bytes.TrimRight(name[:length], "\x00")), name[length:]
	}
	b.lead = data[:len(data)-len(rest)]
	return rest, nil
}

// eachChunk stops at the first error.
func (b unrealBlock) eachChunk(visit func(chunk []byte, size int64) error) error {
	rest := b.chunks
	for entry := range slices.Chunk(b.table, unrealSizesLen) {
		stored, size := unrealSizes(entry)
		if err := visit(rest[:stored], size); err != nil {
			return err
		}
		rest = rest[stored:]
	}
	return nil
}

// appendLike writes a block with the same lead, and other content.
func (b unrealBlock) appendLike(file, content []byte, compress func([]byte) ([]byte, error)) ([]byte, error) {
	appendSizes := func(out, stored, plain []byte) []byte {
		le := binary.LittleEndian
		return le.AppendUint64(le.AppendUint64(out, uint64(len(stored))), uint64(len(plain)))
	}
	var table, chunks []byte
	for plain := range slices.Chunk(content, int(b.chunkSize)) {
		chunk, err := compress(plain)
		if err != nil {
			return nil, err
		}
		table, chunks = appendSizes(table, chunk, plain), append(chunks, chunk...)
	}
	file = appendSizes(append(file, b.lead...), chunks, content)
	return append(append(file, table...), chunks...), nil
}
