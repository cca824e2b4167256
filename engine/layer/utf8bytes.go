package layer

import (
	"slices"
	"unicode/utf8"
)

// unwrapUTF8Bytes undoes what RPG Maker MZ does to its zlib stream: it writes each byte as the character of that
// number.
func unwrapUTF8Bytes(data []byte, opts Options) (unwrapped, error) {
	var buffer [headLen]byte
	start, ok := appendCharacterBytes(buffer[:0], head(data))
	if !ok || !hasZlibHeader(start) || isText(start) {
		return unwrapped{}, errOther
	}
	if err := opts.takeCopies(1, len(data)); err != nil {
		return unwrapped{payload: slices.Clone(start), guessed: true}, err
	}
	payload, ok := appendCharacterBytes(make([]byte, 0, len(data)), data)
	if !ok || len(payload) == len(data) {
		return unwrapped{}, errOther
	}
	return unwrapped{payload: payload, guessed: true, wrap: bytesAsCharacters}, nil
}

// appendCharacterBytes leaves out half a character at the end. The stream under it is then cut short too, and says so.
func appendCharacterBytes(out, text []byte) ([]byte, bool) {
	for utf8.FullRune(text) {
		r, size := utf8.DecodeRune(text)
		if r > 0xff {
			return nil, false
		}
		out, text = append(out, byte(r)), text[size:]
	}
	return out, true
}

func bytesAsCharacters(data []byte) ([]byte, error) {
	text := make([]byte, 0, 2*len(data))
	for _, b := range data {
		text = utf8.AppendRune(text, rune(b))
	}
	return text, nil
}

func joinUTF8Bytes(_, payload []byte, opts Options) ([]byte, error) {
	if err := opts.takeCopies(1, 2*len(payload)); err != nil {
		return nil, err
	}
	return bytesAsCharacters(payload)
}
