// Package lex has the small pieces of scanning that the text formats and the damage rules share.
// It knows no grammar, and may not import a format.
package lex

import (
	"bytes"
	"slices"
)

// Space is the white space of JSON and XML.
const Space = " \t\r\n"

// SpaceBytes is the set of Space.
var SpaceBytes = ByteSet(Space)

// DigitBytes is the set of the decimal digits.
var DigitBytes = ByteSet("0123456789")

// ByteSet returns a table that is true for the given bytes.
func ByteSet(members string) (set [256]bool) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

// TrimEnd takes off the space and the padding that a text ends with.
func TrimEnd(src []byte) []byte { return bytes.TrimRight(src, Space+"\x00") }

// OnlyText reports whether src has no control characters but white space and zeros.
func OnlyText(src []byte) bool {
	return !slices.ContainsFunc(src, func(c byte) bool { return c < ' ' && c != 0 && !SpaceBytes[c] })
}

// FirstLine returns the first line of some text.
func FirstLine(src []byte) []byte {
	for i, c := range src {
		if c == '\n' || c == '\r' {
			return src[:i]
		}
	}
	return src
}

// Unsigned returns a number without its sign.
func Unsigned(number []byte) []byte {
	if len(number) > 0 && (number[0] == '-' || number[0] == '+') {
		return number[1:]
	}
	return number
}

// SkipSpace returns the first offset from at on whose byte is not in Space.
func SkipSpace(src []byte, at int) int {
	for at < len(src) && SpaceBytes[src[at]] {
		at++
	}
	return at
}

// IsDigit reports whether c is a decimal digit.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

// IsLetter reports whether c is an ASCII letter or an underscore.
func IsLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' }

// SkipBytes returns the first offset from at on whose byte is not in the set.
func SkipBytes(src []byte, at int, set *[256]bool) int {
	for at < len(src) && set[src[at]] {
		at++
	}
	return at
}
