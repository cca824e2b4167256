package lines

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"savescope/engine/format/internal/lex"
	"savescope/engine/layer/textenc"
)

// longEnough is the size from which binary data hardly ever lacks a control character.
const longEnough = 16

// text is a payload without its encoding, and without the zero that ends a C string.
type text struct {
	src    []byte
	legacy bool // it is in some 8-bit code page, and not UTF-8
}

// textOf returns false for a payload that is not clearly text.
func textOf(payload []byte) (text, bool) {
	stored := textenc.Detect(payload)
	src, ok := stored.Decode(payload)
	src, terminated := bytes.CutSuffix(src, []byte{0})
	if !ok || len(src) == 0 || hasControls(src) {
		return text{}, false
	}
	t := text{src: src, legacy: !utf8.Valid(src)}
	switch {
	case terminated && len(src) < len("word"): // a small number is a byte or two, and then a zero
		return t, len(src) > 1 && lex.SkipBytes(src, 0, &lex.DigitBytes) == len(src)
	case t.legacy:
		return t, isLegacyText(src)
	case stored.Wide:
		return t, !bytes.ContainsRune(src, utf8.RuneError) && (stored.Mark != "" || isUnmarkedText(src))
	}
	return t, true
}

// hasControls allows the page breaks and the colours of a longer text.
func hasControls(src []byte) bool {
	return slices.ContainsFunc(src, func(c byte) bool {
		if c == '\f' || c == '\x1b' {
			return len(src) < longEnough
		}
		return c < ' ' && !lex.SpaceBytes[c] || c == '\x7f'
	})
}

func countASCII(src []byte) (ascii int) {
	for _, c := range src {
		if c < utf8.RuneSelf {
			ascii++
		}
	}
	return ascii
}

// isLegacyText takes words with a few accents or, for other alphabets, several lines of a usual length.
func isLegacyText(src []byte) bool {
	const longestUsualLine = 120
	lines := bytes.Count(src, []byte("\n"))
	if 4*countASCII(src) >= 3*len(src) {
		return len(src) >= longEnough || lines > 0 && len(src) >= longEnough/2
	}
	return len(src) >= longEnough && lines >= 2 && len(src) <= lines*longestUsualLine
}

// isUnmarkedText tells UTF-16 with no mark from a list of 16-bit numbers, which has no lines and no words.
func isUnmarkedText(src []byte) bool {
	ascii, characters := countASCII(src), utf8.RuneCount(src)
	if bytes.ContainsAny(src, "\r\n") {
		return true
	}
	isWordy := func(c byte) bool { return lex.IsLetter(c) || lex.IsDigit(c) || c == ' ' || c == ',' || c == '.' }
	wordy := 0
	for _, c := range src {
		if isWordy(c) {
			wordy++
		}
	}
	return ascii == characters && 8*wordy >= 7*characters
}

// IsClearText reports whether a payload is too long, and too plain, to have come by chance out of a layer that was
// only guessed.
func IsClearText(payload []byte) bool {
	const shortest = 12
	t, ok := textOf(payload)
	return ok && !t.legacy && len(t.src) >= shortest
}
