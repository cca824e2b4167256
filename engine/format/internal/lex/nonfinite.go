package lex

import (
	"bytes"
)

var (
	nanPayloadBytes = ByteSet("0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
	capitalBytes    = ByteSet("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
)

// NonFinite measures a NaN or an infinity at the start of src, as C runtimes print them into any text format:
// -nan(ind), nan(snan), 1.#INF, -1.#IND00 or 1.#QNAN0e+000. It returns 0 if there is none. If src ends inside one,
// it returns the length of src, and complete is false.
func NonFinite(src []byte) (length int, complete bool) {
	const nan, marked = "nan(", "1.#"
	rest := Unsigned(src)
	sign := len(src) - len(rest)
	switch {
	case len(rest) >= len(nan) && bytes.EqualFold(rest[:len(nan)], []byte(nan)):
		end := SkipBytes(src, sign+len(nan), &nanPayloadBytes)
		if end == len(src) {
			return end, false
		}
		if src[end] == ')' {
			return end + 1, true
		}
	case bytes.HasPrefix(rest, []byte(marked)):
		letters := sign + len(marked)
		end := SkipBytes(src, letters, &capitalBytes)
		if end > letters {
			return skipExponent(src, SkipBytes(src, end, &DigitBytes)), true
		}
		if end == len(src) {
			return end, false
		}
	}
	return 0, false
}

func skipExponent(src []byte, at int) int {
	if at == len(src) || src[at] != 'e' {
		return at
	}
	return SkipBytes(src, len(src)-len(Unsigned(src[at+1:])), &DigitBytes)
}

// IsNonFinite reports whether all of a word is what NonFinite measures.
func IsNonFinite(word []byte) bool {
	length, complete := NonFinite(word)
	return complete && length == len(word)
}
