// Package ascii keeps JSON to ASCII, as Python, PHP and System.Text.Json write it by default.
package ascii

import (
	"fmt"
	"unicode/utf16"
	"unicode/utf8"
)

// Only reports whether a text has no other characters.
func Only[T string | []byte](text T) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Case is how the hex digits of an escape are spelled.
type Case string

// Python and PHP write lower case, and .NET writes upper case.
const (
	Lower Case = `\u%04x`
	Upper Case = `\u%04X`
)

// Escape returns JSON with an escape for each character that is not ASCII.
func Escape(json []byte, digits Case) []byte {
	if Only(json) {
		return json
	}
	escaped := make([]byte, 0, len(json))
	var units [2]uint16
	for len(json) > 0 {
		r, size := utf8.DecodeRune(json)
		json = json[size:]
		if r < utf8.RuneSelf {
			escaped = append(escaped, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(units[:0], r) {
			escaped = fmt.Appendf(escaped, string(digits), unit)
		}
	}
	return escaped
}
