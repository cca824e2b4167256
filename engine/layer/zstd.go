package layer

import (
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
)

// The reference decoder takes no larger window unless told to, and RFC 8878 asks every decoder to take the smaller.
const minZstdWindow, maxZstdWindow = 8 << 20, 128 << 20

var zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}

func newZstdWriter() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
}

func newZstdReader(in io.Reader, limit int64) (*zstd.Decoder, error) {
	window := min(max(limit, minZstdWindow), maxZstdWindow)
	return zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(window)))
}

func compressZstd(data []byte) ([]byte, error) {
	w, err := newZstdWriter()
	if err != nil {
		return nil, err
	}
	return w.EncodeAll(data, nil), nil
}

func unwrapZstd(data []byte, opts Options) (unwrapped, error) {
	frames, err := measureZstd(data, opts.MaxPayload)
	if err != nil && (!opts.Salvage || !frames.cut) {
		return unwrapped{}, err
	}
	if err := opts.claim.Take(frames.windows); err != nil {
		return unwrapped{}, err
	}
	r, err := newZstdReader(bytes.NewReader(data[:frames.end]), opts.MaxPayload)
	if err != nil {
		return unwrapped{}, err
	}
	defer r.Close()
	out := newOutput(len(data), opts)
	out.stated = frames.stated
	switch err := out.readFrom(r); {
	case isRefusal(err):
		return unwrapped{}, err
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return unwrapped{}, errors.New("its zstd window is larger than we allow")
	case errors.Is(err, zstd.ErrUnknownDictionary):
		return unwrapped{}, errors.New("its zstd needs the game's dictionary")
	case errors.Is(err, zstd.ErrCRCMismatch):
		return unwrapped{}, &BrokenError{"zstd fails its checksum"}
	case err != nil:
		return out.salvaged(), &BrokenError{"zstd is corrupt"}
	}
	payload, err := out.bytes()
	inner := unwrapped{payload: payload, proved: frames.end == len(data) && !frames.unchecked}
	if frames.end == len(data) && !frames.skipped {
		inner.wrap = compressZstd
	}
	return inner, err
}

// zstdFrames is what the headers of a run of frames say.
type zstdFrames struct {
	end       int  // where a game's own bytes may follow
	unchecked bool // a frame has no checksum
	skipped   bool // a frame holds a game's own bytes
	cut       bool // the last frame ends early

	stated  int64 // the sum of the sizes that they give
	widest  int64 // the largest window
	windows int64 // what a decoder allocates: each window that is larger than those before it
}

func (f *zstdFrames) addWindow(h zstd.Header) {
	size := h.WindowSize
	if h.SingleSegment {
		size = h.FrameContentSize
	}
	if window := int64(min(size, maxZstdWindow)); window > f.widest {
		f.widest = window
		f.windows += window
	}
}

// measureZstd walks the frames without decoding them, which tells a cut file and a stated size past the limit at once.
func measureZstd(data []byte, limit int64) (frames zstdFrames, err error) {
	found := false
	for frames.end < len(data) {
		rest := data[frames.end:]
		var h zstd.Header
		err := h.Decode(rest)
		if err == nil && h.Skippable && int64(h.SkippableSize) <= int64(len(rest)-h.HeaderSize) {
			frames.end, frames.skipped = frames.end+h.HeaderSize+int(h.SkippableSize), true
			continue
		}
		if !bytes.HasPrefix(rest, zstdMagic) {
			break
		}
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return frames, &BrokenError{"zstd is corrupt"}
		}
		if h.FrameContentSize > uint64(limit) {
			return frames, errTooLarge
		}
		size, whole := zstdFrameSize(rest, h)
		if err != nil || !whole {
			frames.addWindow(h)
			frames.end, frames.cut = len(data), true
			return frames, endsEarly("zstd", data)
		}
		found, limit = true, limit-int64(h.FrameContentSize)
		frames.stated += int64(h.FrameContentSize)
		frames.addWindow(h)
		frames.end, frames.unchecked = frames.end+size, frames.unchecked || !h.HasCheckSum
	}
	if !found {
		return frames, errOther
	}
	return frames, nil
}

func zstdFrameSize(frame []byte, h zstd.Header) (size int, whole bool) {
	const blockHeader, runOfOneByte, checksum = 3, 1, 4
	size = h.HeaderSize
	for last := false; !last; {
		if len(frame)-size < blockHeader {
			return 0, false
		}
		block := int(frame[size]) | int(frame[size+1])<<8 | int(frame[size+2])<<16
		content := block >> 3
		if block>>1&3 == runOfOneByte {
			content = 1
		}
		size, last = size+blockHeader+content, block&1 == 1
	}
	if h.HasCheckSum {
		size += checksum
	}
	return size, size <= len(frame)
}
