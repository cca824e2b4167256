package layer

import (
	"bytes"
	"encoding/base64"
)

// The flags that make an index of base64Styles.
const (
	base64URL = 1 << iota
	base64Unpadded
)

var base64Styles = []*base64.Encoding{
	base64.StdEncoding, base64.URLEncoding, base64.RawStdEncoding, base64.RawURLEncoding,
}

func unwrapBase64(data []byte, opts Options) (unwrapped, error) {
	start, _, ok := readLayout(head(data))
	if !ok || isOtherDigits(start) {
		return unwrapped{}, errOther
	}
	if err := opts.takeCopies(base64Copies, len(data)); err != nil {
		return refusedBase64(start, err)
	}
	padded, layout, ok := readLayout(data)
	digits := bytes.TrimRight(padded, "=")
	padding, due := len(padded)-len(digits), -len(digits)&3
	if !ok || padding > due {
		return unwrapped{}, errOther
	}
	// Where no digit shows the alphabet, go by the padding: the URL alphabet is the one that tends to have none.
	unpadded := padding == 0 && due > 0
	encoding, style := base64.RawStdEncoding, 0
	if bytes.ContainsAny(digits, "-_") || unpadded && !bytes.ContainsAny(digits, "+/") {
		encoding, style = base64.RawURLEncoding, base64URL
	}
	var cut error
	if due == 3 {
		digits, cut = digits[:len(digits)-1], endsEarly("Base64", data)
	} else if !unpadded && padding < due {
		cut = endsEarly("Base64", data)
	}
	payload, err := encoding.AppendDecode(nil, digits)
	if err != nil {
		return unwrapped{}, errOther
	}
	if unpadded {
		style |= base64Unpadded
	}
	wrap := func(payload []byte) ([]byte, error) {
		return layout.write(base64Styles[style].AppendEncode(nil, payload)), nil
	}
	return unwrapped{payload: payload, guessed: true, wrap: wrap, note: layout.append(appendNumber(nil, style))}, cut
}

// refusedBase64 decodes only the first digits, as the evidence that the layer is there.
func refusedBase64(digits []byte, refusal error) (unwrapped, error) {
	digits = bytes.TrimRight(digits, "=")
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		if start, err := encoding.AppendDecode(nil, digits[:len(digits)&^3]); err == nil {
			return unwrapped{payload: start, guessed: true}, refusal
		}
	}
	return unwrapped{}, errOther
}

func joinBase64(note, payload []byte, opts Options) ([]byte, error) {
	r := noteReader{rest: note}
	encoding := base64Styles[r.number(len(base64Styles)-1)]
	layout := r.layout()
	if r.failed {
		return nil, errRecipe
	}
	if err := layout.mayWrite(encoding.EncodedLen(len(payload)), opts); err != nil {
		return nil, err
	}
	return layout.write(encoding.AppendEncode(nil, payload)), nil
}

// isOtherDigits tells hex, a list of numbers or text of one case, which are valid Base64 but never that of a save.
func isOtherDigits(digits []byte) bool {
	const enough = 64
	return len(digits) >= enough && (len(bytes.TrimLeft(digits, "0123456789abcdefABCDEF-")) == 0 ||
		!bytes.ContainsAny(digits, digits64[:26]) || !bytes.ContainsAny(digits, digits64[26:52]))
}
