package detail

import (
	"bytes"
)

// finder finds the first and the last match of a needle, as bytes.Index and bytes.LastIndex do.
type finder struct{ first, last func(data, needle []byte) int }

var (
	exactly    = finder{bytes.Index, bytes.LastIndex}
	eitherCase = finder{firstInEitherCase, lastInEitherCase} // The needle must be in lower case.
)

// searchPart is how much of a payload is put in lower case at a time. A copy of all of it could be too large.
const searchPart = 64 << 10

// loweredPart returns one part in lower case, with enough of the next part for a match that starts in this one.
func loweredPart(data, needle []byte, at int) []byte {
	return lowerASCII(data[at:min(at+searchPart+len(needle)-1, len(data))])
}

func firstInEitherCase(data, needle []byte) int {
	for at := 0; at < len(data); at += searchPart {
		if i := bytes.Index(loweredPart(data, needle, at), needle); i >= 0 {
			return at + i
		}
	}
	return -1
}

func lastInEitherCase(data, needle []byte) int {
	for at := len(data) - len(data)%searchPart; at >= 0; at -= searchPart {
		if i := bytes.LastIndex(loweredPart(data, needle, at), needle); i >= 0 {
			return at + i
		}
	}
	return -1
}

// indexAround finds the first match that starts at from or later or, going backward, the last that starts before it.
// If there is none, it wraps around.
func indexAround(data, needle []byte, from int, backward bool, find finder) int {
	from = min(from, len(data))
	before := data[:min(len(data), from+len(needle)-1)]
	if backward {
		if at := find.last(before, needle); at >= 0 {
			return at
		}
		return find.last(data, needle)
	}
	if at := find.first(data[from:], needle); at >= 0 {
		return from + at
	}
	return find.first(before, needle)
}

func lowerASCII(data []byte) []byte {
	lowered := bytes.Clone(data)
	for i, c := range lowered {
		if 'A' <= c && c <= 'Z' {
			lowered[i] = c + 'a' - 'A'
		}
	}
	return lowered
}
