package lex

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// FromWestern reads Windows-1252. The five bytes that have no character there keep their numbers, so that texts which
// differ never read alike.
func FromWestern[T string | []byte](raw T) string {
	var text strings.Builder
	text.Grow(len(raw))
	for i := range len(raw) {
		r := charmap.Windows1252.DecodeByte(raw[i])
		if r == utf8.RuneError {
			r = rune(raw[i])
		}
		text.WriteRune(r)
	}
	return text.String()
}

// Unescape replaces the escapes in a string. appendEscape is given the text after a backslash, which is not empty. It
// appends what the escape stands for, and returns the text after it.
func Unescape(s string, appendEscape func(out []byte, s string) ([]byte, string)) string {
	var out []byte
	for {
		before, after, found := strings.Cut(s, `\`)
		if !found && out == nil {
			return s
		}
		out = append(out, before...)
		if after == "" {
			return string(out)
		}
		out, s = appendEscape(out, after)
	}
}
