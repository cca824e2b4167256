package layer

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"savescope/engine/internal/ascii"
)

const (
	xorName  = "xor"
	utf8Mark = "\ufeff"
)

// xorCipher is XOR with a repeating key. Games apply it to bytes or, as C# makes easy, to the UTF-16 units of a text
// which they then write as UTF-8.
type xorCipher struct {
	key     []uint16
	byChars bool
	mark    string // a byte order mark before the result, and
	lineEnd string // a line end after it, which the writer of a text may add
}

// charCipher returns false for data that is no text, or of which the XOR of bytes gives the same.
func charCipher(data []byte, key []uint16) (xorCipher, bool) {
	c := xorCipher{key: key, byChars: true}
	if bytes.HasPrefix(data, []byte(utf8Mark)) {
		c.mark = utf8Mark
	}
	return c, utf8.Valid(data) && (!isASCIIKey(key) || !ascii.Only(data))
}

func isASCIIKey(key []uint16) bool {
	return !slices.ContainsFunc(key, func(unit uint16) bool { return unit >= utf8.RuneSelf })
}

func byteUnits(data []byte) []uint16 {
	units := make([]uint16, len(data))
	for i, b := range data {
		units[i] = uint16(b)
	}
	return units
}

// apply works in both directions. It returns false if characters give something that is no text.
func (c xorCipher) apply(data []byte) ([]byte, bool) {
	out, at := make([]byte, 0, len(data)), 0
	next := func(unit rune) rune {
		unit ^= rune(c.key[at])
		if at++; at == len(c.key) {
			at = 0
		}
		return unit
	}
	if !c.byChars {
		for _, b := range data {
			out = append(out, byte(next(rune(b))))
		}
		return out, true
	}
	for len(data) > 0 && utf8.FullRune(data) { // a head may end inside a character
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			return nil, false
		} else if high, low := utf16.EncodeRune(r); high == utf8.RuneError {
			r = next(r)
		} else if r = utf16.DecodeRune(next(high), next(low)); r == utf8.RuneError {
			return nil, false
		}
		if !utf8.ValidRune(r) {
			return nil, false
		}
		out, data = utf8.AppendRune(out, r), data[size:]
	}
	return out, true
}

// open takes the cipher off. A line end after the data is kept out of the payload if only that makes it finished.
func (c xorCipher) open(data []byte, finished func([]byte) bool, opts Options) (unwrapped, error) {
	copies := 1
	if c.byChars {
		copies = 6 // a character may grow from one byte to three, in a list that doubles
	}
	if err := opts.takeCopies(copies, len(data)); err != nil {
		return unwrapped{}, err
	}
	data = data[len(c.mark):]
	payload, ok := c.apply(data)
	if !ok || c.byChars && !utf8.Valid(data) {
		return unwrapped{}, errOther
	}
	if bytes.HasSuffix(data, []byte("\n")) && !finished(payload) {
		for _, end := range []string{"\n", "\r\n"} {
			if text := c.dropLast(payload, len(end)); bytes.HasSuffix(data, []byte(end)) && finished(text) {
				payload, c.lineEnd = text, end
				break
			}
		}
	}
	wrap := c.wrap
	if !c.byChars && isASCIIKey(c.key) && ascii.Only(data) && isText(payload) {
		wrap = c.wrapASCII
	}
	return unwrapped{payload: payload, wrap: wrap}, nil
}

// dropLast takes so many units off a payload.
func (c xorCipher) dropLast(payload []byte, units int) []byte {
	for range min(units, len(payload)) {
		size := 1
		if c.byChars {
			_, size = utf8.DecodeLastRune(payload)
		}
		payload = payload[:len(payload)-size]
	}
	return payload
}

func (c xorCipher) wrap(payload []byte) ([]byte, error) {
	data, ok := c.apply(payload)
	if !ok || c.byChars && !utf8.Valid(payload) {
		return nil, errors.New("the game's key cannot be applied to those characters")
	}
	return slices.Concat([]byte(c.mark), data, []byte(c.lineEnd)), nil
}

// wrapASCII is for a text that does not show whether the game works on bytes or on characters. The two differ from
// the first character that is not ASCII, so JSON gets an escape for each, which any game reads.
func (c xorCipher) wrapASCII(payload []byte) ([]byte, error) {
	if ascii.Only(payload) {
		return c.wrap(payload)
	}
	if !utf8.Valid(payload) || !json.Valid(payload) {
		return nil, errors.New("the save does not show how the game encrypts characters that are not ASCII")
	}
	return c.wrap(ascii.Escape(payload, ascii.Lower))
}

// mayBeXOR turns down JSON at its first byte, and all that has been through XOR already.
func mayBeXOR(data []byte, opts Options) bool {
	if len(data) < minEvidence || opts.underXOR {
		return false
	}
	return data[0] != '{' && data[0] != '[' || !isText(data)
}

func unwrapXORChars(data []byte, opts Options) (unwrapped, error) {
	if opts.Password == nil || !mayBeXOR(data, opts) {
		return unwrapped{}, errOther
	}
	key := utf16.Encode([]rune(opts.Password.text))
	if c, _ := charCipher(head(data), key); !c.startsSave(data, opts) {
		return unwrapped{}, errOther
	}
	c, ok := charCipher(data, key)
	if !ok {
		return unwrapped{}, errOther
	}
	return c.guess(data, opts)
}

func unwrapXORBytes(data []byte, opts Options) (unwrapped, error) {
	if opts.Password == nil || !mayBeXOR(data, opts) {
		return unwrapped{}, errOther
	}
	c := xorCipher{key: byteUnits([]byte(opts.Password.text))}
	if !c.startsSave(data, opts) {
		return unwrapped{}, errOther
	}
	return c.guess(data, opts)
}

// startsSave reports whether the head of data, under the key, is worth the work on the rest.
func (c xorCipher) startsSave(data []byte, opts Options) bool {
	start, ok := c.apply(head(data)[len(c.mark):])
	if !ok || len(start) < minEvidence {
		return false
	}
	digits, _, isBase64 := readLayout(start)
	// MessagePack and CBOR start with a map or an array, and are not recognised by a start.
	isPacked := start[0] >= 0x80 && start[0] < 0xe0 && (len(data) <= headLen || !looksRandom(start))
	isJSON := (start[0] == '{' || start[0] == '[') && isText(start[:minEvidence])
	return isJSON || isPacked || isBase64 && !isOtherDigits(digits) || hasSignature(start) || startsZlib(start) ||
		opts.Recognise(start)
}

func (c xorCipher) guess(data []byte, opts Options) (unwrapped, error) {
	if opts.Recognise(data) && !isText(data) {
		return unwrapped{}, errOther
	}
	inner, err := c.open(data, opts.Finished, opts)
	inner.guessed, inner.keyed = true, true
	return inner, err
}

// followXOR believes a password only if what it gives is finished. One that is nearly right gives something that
// starts well and is broken, which must not make a sound save damaged. So that is only a Suspect.
func (p *peeler) followXOR(payload []byte, opts Options, depth int) (Stack, bool) {
	opts.underXOR = true
	under := p.peel(payload, opts, depth+1)
	if broken, ok := errors.AsType[*BrokenError](under.Err); ok {
		return Stack{Suspect: &Suspect{under.Layers, broken.Cause}}, false
	}
	if under.Proved || under.Err != nil || under.Members != nil || opts.Finished(under.Payload) {
		return under, true
	}
	if opts.Recognise(under.Payload) {
		return Stack{Suspect: &Suspect{under.Layers, "what is under its XOR ends early"}}, false
	}
	return Stack{}, false
}
