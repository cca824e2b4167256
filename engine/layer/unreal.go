package layer

import (
	"bytes"
	"errors"
	"slices"
)

const (
	unrealName = "Unreal's compressed data"
	// maxUnrealHeader bounds what a game writes before the first block. A list of mods can take some kilobytes.
	maxUnrealHeader = 16 << 10
)

// unrealFile is a run of blocks. FArchiveSaveCompressedProxy writes one for each chunk.
type unrealFile struct {
	header, body, trailer []byte // the blocks, and a game's own bytes around them

	first, last unrealBlock
	blocks      int
	size        int64 // of all their content
	even        bool  // each block but the last has the first one's size, which is of whole chunks
}

func unwrapUnreal(data []byte, opts Options) (unwrapped, error) {
	at := findUnrealTag(data)
	if at < 0 {
		return unwrapped{}, errOther
	}
	file, err := measureUnreal(data, at)
	// Blocks with other bytes on both sides, or after the start of some format, are only a field of that format.
	if at > 0 && (errors.Is(err, errOther) || len(file.trailer) > 0 || opts.Recognise(data[:at]) ||
		opts.Recognise(data)) {
		return unwrapped{}, errOther
	}
	if err != nil && (!errors.Is(err, errUnrealCut) || !opts.Salvage || file.blocks == 0) {
		return unwrapped{}, unrealFault(err, data)
	}
	codec, unknown := file.first.codec()
	if unknown != nil {
		return unwrapped{}, unknown
	}
	payload, fault := file.read(codec, opts)
	if err != nil {
		return unwrapped{payload: payload}, unrealFault(err, data)
	}
	inner := unwrapped{payload: payload}
	if len(file.trailer) == 0 && !errors.As(fault, new(*BrokenError)) {
		// After a full chunk, the next block may be still to come.
		inner.proved = codec.checked && file.last.size%file.last.chunkSize != 0 && !errors.Is(fault, errTooLarge)
		if file.even {
			inner.wrap = func(edited []byte) ([]byte, error) { return file.wrap(codec, payload, edited) }
		}
	}
	return inner, fault
}

func unrealFault(err error, data []byte) error {
	if errors.Is(err, errUnrealCut) {
		return endsEarly(unrealName, data)
	}
	return err
}

// findUnrealTag returns where the first block starts, or -1.
func findUnrealTag(data []byte) int {
	if isText(data) {
		return -1
	}
	start := data[:min(len(data), maxUnrealHeader+len(unrealTagV1))]
	for _, tag := range []string{unrealTagV2, unrealTagV1} {
		if at := bytes.Index(start, []byte(tag)); at >= 0 {
			return at
		}
	}
	return -1
}

// measureUnreal walks the blocks without decoding them. With errUnrealCut, it returns those that are whole.
func measureUnreal(data []byte, at int) (file unrealFile, err error) {
	file = unrealFile{header: data[:at], even: true}
	for rest := data[at:]; len(rest) > 0; file.blocks++ {
		b, next, err := readUnrealBlock(rest)
		if file.blocks > 0 && (errors.Is(err, errOther) || err == nil && !bytes.Equal(b.lead, file.first.lead)) {
			file.trailer = rest
			break
		} else if err != nil {
			return file, err
		}
		if file.blocks == 0 {
			file.first = b
		} else if file.last.size != file.first.size || file.last.size%b.chunkSize != 0 || b.size > file.last.size {
			file.even = false
		}
		file.last, file.size, file.body = b, file.size+b.size, data[at:len(data)-len(next)]
		rest = next
	}
	return file, nil
}

func (f unrealFile) read(codec unrealCodec, opts Options) ([]byte, error) {
	if f.size > opts.MaxPayload {
		return nil, errTooLarge
	}
	out := newOutput(len(f.body), opts)
	out.limit, out.stated = f.size, f.size
	readChunk := func(chunk []byte, size int64) error {
		end := out.size + size
		if err := codec.read(out, chunk, size); err != nil || out.size == end {
			return err
		}
		return errUnrealChunk
	}
	for rest := f.body; len(rest) > 0; {
		b, next, err := readUnrealBlock(rest)
		if err == nil {
			err = b.eachChunk(readChunk)
		}
		if isRefusal(err) && !errors.Is(err, errTooLarge) { // that one only says that the stated size is wrong
			return nil, err
		} else if err != nil {
			return nil, &BrokenError{unrealName + " is corrupt"}
		}
		rest = next
	}
	return out.bytes()
}

// wrap writes blocks of the same kind and size, under the same header.
func (f unrealFile) wrap(codec unrealCodec, old, payload []byte) (body []byte, err error) {
	blockSize := max(f.first.size, f.first.chunkSize)
	// A game that calls SerializeCompressed itself must store the size for its reader, which then reads one block.
	sizes, _ := lengthFields(f.header, [][]byte{old})
	if f.blocks == 1 && (f.size > f.first.chunkSize || len(sizes) > 0) {
		blockSize = max(1, int64(len(payload)))
	}
	if len(payload) == 0 {
		return nil, errors.New("it must hold at least one byte")
	}
	for content := range slices.Chunk(payload, int(blockSize)) {
		if body, err = f.first.appendLike(body, content, codec.compress); err != nil {
			return nil, err
		}
	}
	before := [][]byte{slices.Concat(f.header, f.body), f.body, old}
	after := [][]byte{slices.Concat(f.header, body), body, payload}
	lengths, plain := lengthFields(f.header, before)
	if !plain {
		return nil, errHeader
	}
	file := after[0]
	for _, field := range lengths {
		field.order.PutUint32(file[field.at:], uint32(len(after[field.stage])))
	}
	renewDigests(file[:len(f.header)], f.body, body)
	renewDigests(file[:len(f.header)], old, payload)
	return file, nil
}
