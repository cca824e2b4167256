package layer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/pierrec/lz4/v4"
)

const lz4Magic = "\x04\x22\x4d\x18"

// The flags of a frame.
const (
	lz4Dictionary      = 1 << 0
	lz4ContentChecksum = 1 << 2
	lz4ContentSize     = 1 << 3
	lz4BlockChecksums  = 1 << 4
)

// lz4Frame is one frame, as its headers describe it.
type lz4Frame struct {
	data      []byte
	flags     byte
	blockSize lz4.BlockSize
	size      int // of its content, once that has been read
}

// lz4Frames is a run of frames.
type lz4Frames struct {
	list    []lz4Frame
	rest    []byte // a game's own bytes after them
	cut     bool   // the last one ends early
	skipped bool   // a frame holds a game's own bytes
}

func unwrapLZ4Frames(data []byte, opts Options) (unwrapped, error) {
	frames, err := measureLZ4(data)
	if err != nil {
		return unwrapped{}, err
	}
	if frames.cut && !opts.Salvage {
		return unwrapped{}, endsEarly(lz4Name, data)
	}
	out := newOutput(len(data), opts)
	switch err := frames.readInto(out); {
	case isRefusal(err):
		return unwrapped{}, err
	case frames.cut:
		return out.salvaged(), endsEarly(lz4Name, data)
	case errors.Is(err, lz4.ErrInvalidFrameChecksum), errors.Is(err, lz4.ErrInvalidBlockChecksum):
		return unwrapped{}, &BrokenError{lz4Name + " fails its checksum"}
	case err != nil:
		return out.salvaged(), &BrokenError{lz4Name + " is corrupt"}
	}
	payload, err := out.bytes()
	inner := unwrapped{payload: payload, proved: len(frames.rest) == 0}
	for _, f := range frames.list {
		inner.proved = inner.proved && f.flags&(lz4ContentChecksum|lz4BlockChecksums) != 0
	}
	if len(frames.rest) == 0 && !frames.skipped {
		inner.wrap = func(edited []byte) ([]byte, error) { return frames.wrap(payload, edited) }
	}
	return inner, err
}

// measureLZ4 walks the frames without decoding them, which tells a cut file at once.
func measureLZ4(data []byte) (frames lz4Frames, err error) {
	for frames.rest = data; !frames.cut; {
		if size := skippableSize(frames.rest); size > 0 {
			frames.rest, frames.skipped = frames.rest[size:], true
			continue
		}
		if !bytes.HasPrefix(frames.rest, []byte(lz4Magic)) {
			break
		}
		f, whole := measureLZ4Frame(frames.rest)
		if f.flags&lz4Dictionary != 0 {
			return frames, errors.New("its LZ4 needs the game's dictionary")
		} else if len(frames.list) == maxMembers {
			return frames, fmt.Errorf("it has more than %d LZ4 frames", maxMembers)
		}
		frames.list, frames.rest, frames.cut = append(frames.list, f), frames.rest[len(f.data):], !whole
	}
	if len(frames.list) == 0 {
		return frames, errOther
	}
	return frames, nil
}

// skippableSize measures a whole frame that readers pass over, or returns 0.
func skippableSize(data []byte) int {
	const magic, headerLen = 0x184d2a50, 8
	if len(data) < headerLen || binary.LittleEndian.Uint32(data)&^15 != magic {
		return 0
	}
	if size := headerLen + int64(binary.LittleEndian.Uint32(data[4:])); size <= int64(len(data)) {
		return int(size)
	}
	return 0
}

func measureLZ4Frame(data []byte) (f lz4Frame, whole bool) {
	const shortestHeader, word, storedBit = 7, 4, 1 << 31
	f.data = data
	if len(data) < shortestHeader {
		return f, false
	}
	f.flags, f.blockSize = data[4], lz4.BlockSize(1)<<(8+2*(data[5]>>4&7))
	ifSet := func(flag byte, size int64) int64 { return size * int64(min(1, f.flags&flag)) }
	for at := shortestHeader + ifSet(lz4ContentSize, 8); at+word <= int64(len(data)); {
		block := binary.LittleEndian.Uint32(data[at:])
		if block == 0 {
			end := at + word + ifSet(lz4ContentChecksum, word)
			f.data = data[:min(end, int64(len(data)))]
			return f, end <= int64(len(data))
		}
		at += word + int64(block&^storedBit) + ifSet(lz4BlockChecksums, word)
	}
	return f, false
}

func (frames lz4Frames) readInto(out *output) error {
	const buffers = 3 // a block as stored, the same decoded, and the blocks that it may point into
	r := lz4.NewReader(nil)
	defer r.Reset(nil) // which hands its buffers back
	var largest lz4.BlockSize
	for i := range frames.list {
		f := &frames.list[i]
		if f.blockSize > largest {
			largest = f.blockSize
			if err := out.opts.takeCopies(buffers, int(largest)); err != nil {
				return err
			}
		}
		r.Reset(bytes.NewReader(f.data))
		before := out.size
		if err := out.readFrom(r); err != nil {
			return err
		}
		f.size = int(out.size - before)
	}
	return nil
}

// wrap writes as many frames as there were, each with its own settings. A game may read each by itself, so they keep
// their sizes, but for the one in which the payload first differs from the old one.
func (frames lz4Frames) wrap(old, payload []byte) ([]byte, error) {
	same := 0
	for same < min(len(old), len(payload)) && old[same] == payload[same] {
		same++
	}
	var file bytes.Buffer
	start, oldEnd := 0, 0
	for i, f := range frames.list {
		oldEnd += f.size
		end := oldEnd
		if oldEnd > same || i == len(frames.list)-1 {
			end = max(start, oldEnd+len(payload)-len(old))
		}
		if err := f.write(&file, payload[start:end]); err != nil {
			return nil, err
		}
		start = end
	}
	return file.Bytes(), nil
}

func (f lz4Frame) write(file *bytes.Buffer, content []byte) error {
	options := []lz4.Option{
		lz4.BlockSizeOption(f.blockSize),
		lz4.ChecksumOption(f.flags&lz4ContentChecksum != 0),
		lz4.BlockChecksumOption(f.flags&lz4BlockChecksums != 0),
	}
	if f.flags&lz4ContentSize != 0 {
		options = append(options, lz4.SizeOption(uint64(len(content))))
	}
	w := lz4.NewWriter(file)
	if err := w.Apply(options...); err != nil {
		return err
	}
	_, err := w.Write(content)
	return errors.Join(err, w.Close())
}
