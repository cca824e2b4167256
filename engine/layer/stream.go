package layer

import (
	"bytes"
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"

	"savescope/engine/internal/exactflate"
)

// ownParams are what we compress with. A peer repeats the work for every version, so speed counts twice.
var ownParams = exactflate.Level(1)

// framing is what is around a deflate stream.
type framing struct {
	// find returns where the first stream's header starts and ends, if data has one near enough to its start.
	find   func(data []byte) (start, end int, ok bool)
	usual  func(exactflate.Params) []byte // the header that zlib writes
	guess  func(header []byte) exactflate.Params
	footer func(payload []byte) []byte
}

var (
	gzipFraming = framing{findGzipHeader, usualGzipHeader, guessFromGzip, func(payload []byte) []byte {
		le := binary.LittleEndian
		return le.AppendUint32(le.AppendUint32(nil, crc32.ChecksumIEEE(payload)), uint32(len(payload)))
	}}
	zlibFraming = framing{findZlibHeader, usualZlibHeader, guessFromZlib, func(payload []byte) []byte {
		return binary.BigEndian.AppendUint32(nil, adler32.Checksum(payload))
	}}
	noFraming = framing{
		find:   func(data []byte) (int, int, bool) { return 0, 0, startsDeflate(data) },
		usual:  func(exactflate.Params) []byte { return nil },
		guess:  func([]byte) exactflate.Params { return exactflate.Level(6) },
		footer: func([]byte) []byte { return nil },
	}
)

func (f framing) recipe(number int) *recipeFuncs {
	return &recipeFuncs{number: number, split: f.split, checked: true, peel: f.peel, join: f.join}
}

func (f framing) compress(payload []byte) ([]byte, error) {
	return f.write(f.usual(ownParams), payload, ownParams, nil)
}

func (f framing) write(header, payload []byte, p exactflate.Params, trailer []byte) ([]byte, error) {
	file, err := exactflate.Append(append(make([]byte, 0, len(header)+len(payload)/2+64), header...), payload, p)
	if err != nil {
		return nil, err
	}
	return append(append(file, f.footer(payload)...), trailer...), nil
}

// first inflates the stream that data starts with.
func (f framing) first(data []byte, opts Options) (piece, error) {
	start, end, ok := f.find(data)
	if !ok || start > 0 {
		return piece{}, errOther
	}
	return inflatePiece(data, end, opts, f.guess(data[:end]))
}

// all returns the first stream and those that follow it: gzip's members, or the chunks that Unreal and others write.
func (f framing) all(data []byte, first piece, opts Options) []piece {
	pieces := []piece{first}
	last, footer := first, len(f.footer(nil))
	for footer > 0 && len(pieces) < maxMembers {
		at := min(last.end+footer, len(data))
		start, end, ok := f.find(data[at:])
		if !ok {
			break
		}
		var err error
		opts.MaxPayload -= int64(len(last.content))
		if last, err = inflatePiece(data, at+end, opts, f.guess(data[at+start:at+end])); err != nil {
			break
		}
		pieces = append(pieces, last)
	}
	return pieces
}

// inPieces starts a note, in place of the settings, when the file is more than one stream with a short header and
// trailer.
const inPieces = 0

func (f framing) split(data []byte, opts Options, like []byte) (payload, note []byte, ok bool) {
	first, err := f.first(data, opts)
	if err != nil {
		return nil, nil, false
	}
	header, footer := data[:first.start], f.footer(first.content)
	trailer, whole := bytes.CutPrefix(data[first.end:], footer)
	if !whole || len(footer) == 0 && len(first.content) < minFailedEvidence {
		return nil, nil, false
	}
	hint := noteReader{rest: like}
	previous, single := hint.params()
	if pieces := f.all(data, first, opts); len(pieces) > 1 || max(len(header), len(trailer)) > maxCarried {
		if single {
			hint.rest = nil
		}
		payload, note, ok = splitPieces(data, pieces, hint.rest, opts)
		return payload, append([]byte{inPieces}, note...), ok
	}
	p, ok := first.findParams(data, previous, single)
	if !ok {
		return nil, nil, false
	}
	note = appendParams(nil, p)
	if usual := f.usual(p); len(trailer) > 0 || !bytes.Equal(header, usual) {
		shared := 0
		for shared < len(usual) && header[shared] == usual[shared] {
			shared++
		}
		note = append(appendField(appendNumber(note, shared), header[shared:]), trailer...)
	}
	return first.content, note, true
}

func (f framing) peel(data, note []byte, opts Options) ([]byte, error) {
	first, err := f.first(data, opts)
	if err != nil || len(note) == 0 || note[0] != inPieces {
		return first.content, err
	}
	return peelPieces(data, f.all(data, first, opts), note[1:], opts)
}

func (f framing) join(note, payload []byte, opts Options) ([]byte, error) {
	r := noteReader{rest: note}
	p, single := r.params()
	if !single && !r.failed {
		return joinPieces(r.rest, payload, opts)
	}
	header := f.usual(p)
	if len(r.rest) > 0 {
		header = slices.Concat(header[:r.number(len(header))], r.field())
	}
	if r.failed {
		return nil, errRecipe
	}
	if err := opts.takeCopies(1, len(payload)); err != nil {
		return nil, err
	}
	return f.write(header, payload, p, r.rest)
}

// appendParams writes one byte for zlib's defaults at any level, and never a 0.
func appendParams(note []byte, p exactflate.Params) []byte {
	flushed := 0
	if p.Flushed {
		flushed = 1
	}
	return appendNumber(note, (1+p.Level)|flushed<<4|(p.MemLevel^8)<<5|(15-p.WindowBits)<<9|int(p.Strategy)<<12)
}

// params returns false for a 0. It leaves settings that zlib lacks for the encoder to refuse.
func (r *noteReader) params() (exactflate.Params, bool) {
	n := r.number(1<<15 - 1)
	return exactflate.Params{Level: n&15 - 1, Flushed: n>>4&1 == 1, MemLevel: n>>5&15 ^ 8, WindowBits: 15 - n>>9&7,
		Strategy: exactflate.Strategy(n >> 12)}, n != 0
}

type inflater interface {
	io.Reader
	flate.Resetter
}

var inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}

// inflatePiece reads the deflate stream at an offset.
func inflatePiece(data []byte, start int, opts Options, guess exactflate.Params) (piece, error) {
	// It may be one of many, so the rest of the data says little of its size.
	in, out := bytes.NewReader(data[start:]), newOutput(min(len(data)-start, 1<<20), opts)
	r := inflaters.Get().(inflater)
	err := r.Reset(in, nil)
	if err == nil {
		err = out.readFrom(r)
	}
	end := len(data) - in.Len()
	in.Reset(nil)
	inflaters.Put(r)
	if err != nil {
		return piece{}, err
	}
	content, err := out.snug()
	return piece{start, end, content, guess}, err
}
