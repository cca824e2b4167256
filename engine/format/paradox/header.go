package paradox

import (
	"bytes"
	"regexp"
	"strconv"
	"unicode/utf8"
)

// headerPattern is a game's name, or the line of the games since Imperator: SAV, a version, a kind (the even ones
// start with text), a random number, and the length of the metadata that follows.
var headerPattern = regexp.MustCompile(
	`^(?:((?:EU4|CK2|HOI4|[A-Z]{2,3}\d)txt)\s|(SAV[\da-f]{2}0[024][\da-f]{8}([\da-f]{8})(?:[\da-f]{8})?)\r?\n)`)

// header is what a save may have before its first key. The zero value is none.
type header struct {
	name     string
	end      int // where the text after it starts
	lengthAt int // where the length of the metadata is, in hex, or 0
	metadata int // that length
}

const lengthDigits = 8

func readHeader(src []byte) header {
	const longest = 40
	match := headerPattern.FindSubmatchIndex(src[:min(len(src), longest)])
	if match == nil {
		return header{}
	}
	h := header{name: string(bytes.TrimSpace(src[:match[1]])), end: match[1]}
	if at := match[6]; at >= 0 {
		if length, err := strconv.ParseUint(string(src[at:at+lengthDigits]), 16, 31); err == nil {
			h.lengthAt, h.metadata = at, int(length)
		}
	}
	return h
}

// shown leaves out the length, which changes with other fields.
func (h header) shown() string {
	if h.lengthAt > 0 {
		return h.name[:h.lengthAt]
	}
	return h.name
}

// isWestern reports whether a text is in Windows-1252, as those of the older games are.
func (h header) isWestern(src []byte) bool {
	return h.name == "EU4txt" || h.name == "CK2txt" || h.name == "" && !utf8.Valid(src)
}
