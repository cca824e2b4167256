package layer

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"math"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"savescope/engine/memory"
)

// LZ-String is LZW over UTF-16 code units. A code is as wide as the dictionary's size needs, and is written
// lowest bit first, while the bits fill each Base64 digit from its highest. The first three codes are not phrases.
const (
	lzNewByte = iota // 8 bits follow: a unit not seen before
	lzNewUnit        // the same, with 16
	lzEnd
	lzFirstPhrase
)

func unwrapLZString(data []byte, opts Options) (unwrapped, error) {
	start, _, ok := readLayout(head(data))
	if !ok || isOtherDigits(start) {
		return unwrapped{}, errOther
	}
	// The head alone comes to a few kilobytes at most, which is also the evidence for a bomb.
	sample, err := expandLZ(start, Options{MaxPayload: math.MaxInt32})
	if errors.Is(err, errOther) {
		return unwrapped{}, err
	}
	if err := opts.takeCopies(1, len(data)); err != nil {
		return unwrapped{payload: sample, guessed: true}, err
	}
	digits, layout, ok := readLayout(data)
	if !ok {
		return unwrapped{}, errOther
	}
	payload, err := expandLZ(digits, opts)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		if payload == nil { // it is too large as well
			payload = sample
		}
		return unwrapped{payload: payload, guessed: true}, endsEarly("lz-string", data)
	case err != nil:
		return unwrapped{payload: sample, guessed: true}, err
	}
	wrap := func(payload []byte) ([]byte, error) {
		if !utf8.Valid(payload) {
			return nil, errors.New("its text is not valid Unicode")
		}
		return layout.write(compressLZ(utf16.Encode([]rune(string(payload))))), nil
	}
	return unwrapped{payload: payload, guessed: true, wrap: wrap}, nil
}

// expandLZ returns the text as UTF-8 or, with io.ErrUnexpectedEOF, as much of it as there is.
// It measures first, so that a bomb takes no memory.
func expandLZ(digits []byte, opts Options) ([]byte, error) {
	digits = bytes.TrimRight(digits, "=")
	size, err := walkLZ(digits, min(opts.MaxPayload, math.MaxInt32), nil, opts.claim)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	refusal := opts.mayExpandTo(int64(size))
	if refusal == nil {
		refusal = opts.takeCopies(1, int(size))
	}
	if refusal != nil {
		return nil, cmp.Or(err, refusal)
	}
	text := make([]byte, size)
	_, err = walkLZ(digits, int64(size), text, opts.claim)
	return joinSurrogates(text), err
}

// lzPhrase is where a dictionary entry first occurs in the output.
type lzPhrase struct {
	at, size int32
	first    uint8 // the size of its first unit
}

const lzPhraseSize = 12 // in memory

// walkLZ returns the size of the text, and writes it unless out is nil.
func walkLZ(digits []byte, limit int64, out []byte, claim *memory.Claim) (size int32, err error) {
	defer claim.DropTo(claim.Taken())
	in, phrases := lzReader{digits: digits}, make([]lzPhrase, lzFirstPhrase, 256)
	var last lzPhrase
	for {
		if len(phrases)+2 > cap(phrases) { // a step adds at most two
			if err := claim.TakeBlock(2 * int64(cap(phrases)) * lzPhraseSize); err != nil {
				return 0, err
			}
			phrases = append(make([]lzPhrase, 0, 2*cap(phrases)), phrases...)
		}
		var phrase lzPhrase
		var unit []byte
		var buffer [3]byte
		switch code := in.read(bits.Len(uint(len(phrases)))); {
		case in.err != nil:
		case code == lzEnd:
			return size, in.finish()
		case code < lzEnd:
			unit = appendUnit(buffer[:0], rune(in.read(8<<code)))
			phrase = lzPhrase{size, int32(len(unit)), uint8(len(unit))}
			phrases = append(phrases, phrase)
		case code < len(phrases):
			phrase = phrases[code]
		case code == len(phrases) && size > 0: // the phrase that this very step defines
			phrase = lzPhrase{last.at, last.size + int32(last.first), last.first}
		default:
			return 0, errOther
		}
		if in.err != nil {
			return size, in.err
		}
		if phrase.size < 0 || int64(size)+int64(phrase.size) > limit {
			return 0, errTooLarge
		}
		if out != nil && unit != nil {
			copy(out[size:], unit)
		} else if out != nil {
			repeat(out[:size+phrase.size], int(phrase.at), int(size))
		}
		if size > 0 {
			phrases = append(phrases, lzPhrase{last.at, last.size + int32(phrase.first), last.first})
		}
		last, size = lzPhrase{size, phrase.size, phrase.first}, size+phrase.size
	}
}

// appendUnit writes a surrogate as if it were a character, since a phrase may end between the two of a pair.
func appendUnit(out []byte, unit rune) []byte {
	if utf16.IsSurrogate(unit) {
		return append(out, 0xed, 0x80|byte(unit>>6)&0x3f, 0x80|byte(unit)&0x3f)
	}
	return utf8.AppendRune(out, unit)
}

// joinSurrogates turns each pair that appendUnit wrote into its character, in place.
func joinSurrogates(text []byte) []byte {
	unit := func(b []byte) rune { return 0xd000 | rune(b[1]&0x3f)<<6 | rune(b[2]&0x3f) }
	out := text[:0]
	for len(text) > 0 {
		if len(text) >= 6 && text[0] == 0xed && text[3] == 0xed {
			if r := utf16.DecodeRune(unit(text), unit(text[3:])); r != utf8.RuneError {
				out, text = utf8.AppendRune(out, r), text[6:]
				continue
			}
		}
		out, text = append(out, text[0]), text[1:]
	}
	return out
}

type lzReader struct {
	digits  []byte
	pending uint64 // bits, the next one lowest
	count   int
	err     error
}

func (r *lzReader) read(width int) int {
	for r.count < width {
		if len(r.digits) == 0 {
			r.err = io.ErrUnexpectedEOF
			return 0
		}
		digit := strings.IndexByte(digits64, r.digits[0])
		if digit < 0 {
			r.err = errOther
			return 0
		}
		r.pending |= uint64(bits.Reverse8(uint8(digit))>>2) << r.count
		r.digits, r.count = r.digits[1:], r.count+6
	}
	value := r.pending & (1<<width - 1)
	r.pending, r.count = r.pending>>width, r.count-width
	return int(value)
}

// finish checks that only zeros follow the end.
func (r *lzReader) finish() error {
	if r.pending != 0 || len(bytes.TrimLeft(r.digits, digits64[:1])) > 0 {
		return errOther
	}
	return nil
}

type lzWriter struct {
	out   []byte
	count int // of bits
}

func (w *lzWriter) write(value, width int) {
	for i := range width {
		if w.count%8 == 0 {
			w.out = append(w.out, 0)
		}
		w.out[w.count/8] |= byte(value>>i&1) << (7 - w.count%8)
		w.count++
	}
}

// compressLZ fills whole 16-bit words as LZ-String 1.3 does. RPG Maker MV ships that release, and later ones read it
// too.
func compressLZ(units []uint16) []byte { return encodeLZ(units).digits(lzWords) }

// How a stream's last digits are filled.
const (
	lzWords    = iota
	lzPadded   // release 1.4 and later: to a whole digit, and then with =
	lzUnpadded // the same, with no =
	lzEndings
)

func (w lzWriter) digits(ending int) []byte {
	w.out = slices.Clone(w.out)
	if ending == lzWords {
		w.write(0, 16-w.count%16)
		return base64.StdEncoding.AppendEncode(nil, w.out)
	}
	w.write(0, 6-w.count%6)
	digits := base64.RawStdEncoding.AppendEncode(nil, w.out)[:w.count/6]
	if ending == lzPadded {
		digits = append(digits, "==="[:-len(digits)&3]...)
	}
	return digits
}

func encodeLZ(units []uint16) (w lzWriter) {
	type extension struct {
		phrase int // 0 for none
		unit   uint16
	}
	codes, size := map[extension]int{}, lzFirstPhrase // the size of the reader's dictionary
	code := func(value int) { w.write(value, bits.Len(uint(size))) }
	for last := 0; len(units) > 0; {
		first := units[0]
		phrase, known := codes[extension{0, first}]
		if !known {
			kind := lzNewByte
			if first > math.MaxUint8 {
				kind = lzNewUnit
			}
			code(kind)
			w.write(int(first), 8<<kind)
			phrase, codes[extension{0, first}] = size, size
			size++
		}
		if last != 0 {
			codes[extension{last, first}] = size
		}
		for units = units[1:]; len(units) > 0 && codes[extension{phrase, units[0]}] != 0; units = units[1:] {
			phrase = codes[extension{phrase, units[0]}]
		}
		if known {
			code(phrase)
		}
		if last != 0 {
			size++
		}
		last = phrase
	}
	code(lzEnd)
	return w
}

// maxLZRecipe bounds the text that a peer can have us compress, since the dictionary takes many times its size.
const maxLZRecipe = 16 << 20

// lzEncoderCopies is the most memory that compressing takes, as a multiple of the text's size.
const lzEncoderCopies = 32

func splitLZString(data []byte, opts Options, like []byte) (payload, note []byte, ok bool) {
	opts.MaxPayload = min(opts.MaxPayload, maxLZRecipe)
	inner, err := unwrapLZString(data, opts)
	if err != nil || len(inner.payload) < minEvidence || !utf8.Valid(inner.payload) {
		return nil, nil, false
	}
	_, layout, _ := readLayout(data) // unwrapLZString has read it
	if len(inner.payload) > alwaysChecked && len(like) > 0 && like[0] < lzEndings &&
		bytes.Equal(like[1:], layout.append(nil)) {
		return inner.payload, like, true
	}
	if opts.takeCopies(lzEncoderCopies, len(inner.payload)) != nil {
		return nil, nil, false
	}
	w := encodeLZ(utf16.Encode(bytes.Runes(inner.payload)))
	for ending := range lzEndings {
		if bytes.Equal(layout.write(w.digits(ending)), data) {
			return inner.payload, layout.append(appendNumber(nil, ending)), layout.fitsNote()
		}
	}
	return nil, nil, false
}

func joinLZString(note, payload []byte, opts Options) ([]byte, error) {
	r := noteReader{rest: note}
	ending, layout := r.number(lzEndings-1), r.layout()
	if r.failed {
		return nil, errRecipe
	}
	if len(payload) > maxLZRecipe {
		return nil, errTooLarge
	}
	if err := opts.takeCopies(lzEncoderCopies, len(payload)); err != nil {
		return nil, err
	}
	digits := encodeLZ(utf16.Encode(bytes.Runes(payload))).digits(ending)
	if err := layout.mayWrite(len(digits), opts); err != nil {
		return nil, err
	}
	return layout.write(digits), nil
}
