package format

import "bytes"

var (
	nanPayloadBytes = byteSet("0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
	capitalBytes    = byteSet("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	digitBytes      = byteSet("0123456789")
)

// skipBytes returns the first offset from at on whose byte is not in the set.
func skipBytes(src []byte, at int, set *[256]bool) int {
	for at < len(src) && set[src[at]] {
		at++
	}
	return at
}

// nonFinite measures a NaN or an infinity at the start of src, as C runtimes print them into any text format:
// -nan(ind), nan(snan), 1.#INF, -1.#IND00 or 1.#QNAN0e+000. It returns 0 if there is none. If src ends inside one,
// it returns the length of src, and complete is false.
func nonFinite(src []byte) (length int, complete bool) {
	const nan, marked = "nan(", "1.#"
	rest := unsigned(src)
	sign := len(src) - len(rest)
	switch {
	case len(rest) >= len(nan) && bytes.EqualFold(rest[:len(nan)], []byte(nan)):
		end := skipBytes(src, sign+len(nan), &nanPayloadBytes)
		if end == len(src) {
			return end, false
		}
		if src[end] == ')' {
			return end + 1, true
		}
	case bytes.HasPrefix(rest, []byte(marked)):
		letters := sign + len(marked)
		end := skipBytes(src, letters, &capitalBytes)
		if end > letters {
			return skipExponent(src, skipBytes(src, end, &digitBytes)), true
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
	return skipBytes(src, len(src)-len(unsigned(src[at+1:])), &digitBytes)
}

// isNonFinite reports whether all of a word is what nonFinite measures.
func isNonFinite(word []byte) bool {
	length, complete := nonFinite(word)
	return complete && length == len(word)
}
