package layer

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	maxFoundKey = 32   // units
	shortKey    = 8    // units
	minKeyUses  = 4    // a key that repeats less often can make nearly any text
	minXORLen   = 10   // units
	xorSample   = 2048 // bytes in which the key is looked for
	maxTrailer  = 64   // bytes, such as a checksum, that may follow JSON which is longer than the sample

	// sureLead is by how many bits a key must be more plausible than any other that also gives JSON. An edit that
	// moves the text under a key with one wrong place would ruin the save.
	sureLead = 14
	// maxWholeTries bounds how often all of a file that is longer than the sample is decrypted.
	maxWholeTries = 4
)

var errAmbiguous = errors.New("several keys fit")

// unwrapXORUnaided finds a short key over JSON. It takes the shortest that makes all of the file standard JSON.
func unwrapXORUnaided(data []byte, opts Options) (unwrapped, error) {
	if len(data) < minXORLen || !mayBeXOR(data, opts) {
		return unwrapped{}, errOther
	}
	t := keyTrial{data: data, opts: opts, tries: maxWholeTries}
	sample := data[:min(len(data), xorSample)]
	if len(sample) == len(data) { // a line end may be no part of what was encrypted
		sample = bytes.TrimSuffix(bytes.TrimSuffix(sample, []byte("\n")), []byte("\r"))
	}
	if isUnscrambled(sample, opts) {
		return unwrapped{}, errOther
	}
	inner, err := unwrapped{}, errOther
	if c, ok := charCipher(wholeRunes(sample), nil); ok {
		inner, err = t.search(c, utf16.Encode(bytes.Runes(wholeRunes(sample[len(c.mark):]))))
	}
	if errors.Is(err, errOther) {
		inner, err = t.search(xorCipher{}, byteUnits(sample))
	}
	switch {
	case t.cut && (errors.Is(err, errOther) || errors.Is(err, errAmbiguous)):
		return unwrapped{guessed: true}, endsEarly("the JSON under its XOR", data)
	case errors.Is(err, errAmbiguous):
		return unwrapped{}, errOther
	}
	return inner, err
}

// isUnscrambled reports whether a sample is ordinary text, or has the zeros of UTF-16 or of a binary format. JSON under
// XOR has a zero only where a character meets itself in the key.
func isUnscrambled(sample []byte, opts Options) bool {
	const plainSurprise = 6 // bits for each character, which words and numbers stay below
	if 3*bytes.Count(sample, []byte{0}) > len(sample) || 32*bytes.Count(sample, []byte{0, 0}) > len(sample) {
		return true
	}
	if !isText(sample) {
		return false
	}
	var bits float32
	odds := oddsInJSON()
	for _, b := range head(sample) {
		bits += odds.alone[min(b, nonASCII)]
	}
	_, _, isBase64 := readLayout(head(sample))
	return bits < plainSurprise*float32(len(head(sample))) || isBase64 || opts.Recognise(head(sample))
}

// wholeRunes drops a character that the end of a text cuts through.
func wholeRunes(text []byte) []byte {
	for at := len(text) - 1; at >= max(0, len(text)-utf8.UTFMax); at-- {
		if utf8.RuneStart(text[at]) && !utf8.FullRune(text[at:]) {
			return text[:at]
		}
	}
	return text
}

// keyTrial tries keys on one file.
type keyTrial struct {
	data  []byte
	opts  Options
	tries int  // on all of a large file, that are left
	cut   bool // the most plausible key of some length gives JSON that ends early
}

func (t *keyTrial) search(c xorCipher, units []uint16) (unwrapped, error) {
	placesLeft := 3 * maxFoundKey
	// A long key must repeat twice as often. Otherwise it is never sure, and its search is the slowest.
	longest := min(maxFoundKey, len(units)/minKeyUses, max(shortKey, len(units)/minKeyUses/2))
	for length := 1; length <= longest && !t.cut; length++ {
		inner, err := t.choose(c, keySearch{units, length, oddsInJSON(), &placesLeft}.rank())
		if !errors.Is(err, errOther) {
			return inner, err
		}
	}
	return unwrapped{}, errOther
}

// choose returns what the first key gives that fits, unless a rival is too near.
func (t *keyTrial) choose(c xorCipher, keys []rankedKey) (unwrapped, error) {
	var chosen unwrapped
	best := -1
	for i, k := range keys {
		if best >= 0 && k.bits-keys[best].bits >= sureLead {
			return chosen, nil
		} else if best < 0 && k.bits-keys[0].bits >= 2*sureLead {
			break // text that is so much odder than the best is no more than chance
		}
		c.key = k.key
		inner, err := t.try(c, i == 0)
		switch {
		case errors.Is(err, errOther):
		case err != nil:
			return unwrapped{}, err
		case best >= 0:
			return unwrapped{}, errAmbiguous
		default:
			chosen, best = inner, i
		}
	}
	if best < 0 {
		return unwrapped{}, errOther
	} else if len(keys) == keysRanked { // a rival may be among those that were not kept
		return unwrapped{}, errAmbiguous
	}
	return chosen, nil
}

// try returns errOther unless the cipher gives whole JSON with a key in it.
func (t *keyTrial) try(c xorCipher, likeliest bool) (unwrapped, error) {
	const lineEnd = len("\r\n")
	start, ok := c.apply(t.data[len(c.mark):min(len(t.data)-lineEnd, xorSample)])
	if !ok || !bytes.Contains(start, []byte(`"`)) || !startsJSON(start) {
		return unwrapped{}, errOther
	}
	if len(t.data) > xorSample {
		if t.tries--; t.tries < 0 {
			return unwrapped{}, errAmbiguous
		}
	}
	// Bytes and characters are the same up to the first that is not ASCII, which may come after the sample.
	if chars, ok := charCipher(t.data, c.key); ok && !c.byChars && len(t.data) > xorSample && chars.mark == "" {
		if inner, err := t.tryWhole(chars, false); !errors.Is(err, errOther) {
			return inner, err
		}
	}
	return t.tryWhole(c, likeliest)
}

func (t *keyTrial) tryWhole(c xorCipher, likeliest bool) (unwrapped, error) {
	inUse := t.opts.claim.Taken()
	inner, err := c.open(t.data, json.Valid, t.opts)
	if err != nil || json.Valid(inner.payload) && utf8.Valid(inner.payload) {
		return inner, err
	}
	if len(t.data) > xorSample+maxTrailer && endsBeforeTrailer(inner.payload) {
		return inner, nil
	}
	t.cut = t.cut || likeliest && len(t.data) >= 2*minKeyUses*len(c.key) && endsInsideJSON(inner.payload)
	t.opts.claim.DropTo(inUse)
	return unwrapped{}, errOther
}

// startsJSON reports whether a text has no fault up to its end, or to that of its first value.
func startsJSON(text []byte) bool {
	err := json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage))
	return err == nil || errors.Is(err, io.ErrUnexpectedEOF)
}

// endsBeforeTrailer reports whether a text is whole JSON and then a few other bytes.
func endsBeforeTrailer(text []byte) bool {
	fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(struct{})))
	if !ok || fault.Offset < int64(len(text)-maxTrailer) {
		return false
	}
	document := text[:fault.Offset-1]
	return json.Valid(document) && utf8.Valid(document)
}

// endsInsideJSON reports whether the only fault of a text is that it ends. It makes no copy, as a Decoder would.
func endsInsideJSON(text []byte) bool {
	fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(struct{})))
	return ok && fault.Offset == int64(len(text)) && fault.Error() == "unexpected end of JSON input"
}
