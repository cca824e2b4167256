package gvas

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
)

// name reads a string that must be short and not empty, which is what tells a tag from other bytes.
func (r *reader) name() string {
	name := decodeText(r.rawString(longestName))
	if name == "" {
		r.Fail(decode.ErrSyntax)
	}
	return name
}

// rawString returns an FString without its terminator. A negative length counts UTF-16 units.
func (r *reader) rawString(longest int64) (data []byte, wide bool) {
	n, unit := int64(r.i32()), 1
	if n < 0 {
		n, unit = -n, 2
	}
	if n > longest {
		r.Fail(decode.ErrSyntax)
	}
	if data = r.Take(n * int64(unit)); len(data) == 0 {
		return nil, false
	}
	if !allZeros(data[len(data)-unit:]) {
		r.Fail(decode.ErrSyntax)
	}
	return data[:len(data)-unit], unit == 2
}

func (r *reader) string() string { return decodeText(r.rawString(math.MaxInt32)) }

// unterminated reads a narrow string whose terminator may be absent.
func (r *reader) unterminated() string {
	return decodeText(bytes.TrimSuffix(r.Take(int64(r.i32())), []byte{0}), false)
}

// decodeText takes narrow text for Latin-1, as the engine does, unless it is UTF-8, as other tools write it.
func decodeText(data []byte, wide bool) string {
	if !wide && utf8.Valid(data) {
		return string(data)
	}
	characters := latin1(data)
	if wide {
		characters = littleUTF16(data)
	}
	size := 0
	for r := range characters {
		size += utf8.RuneLen(r)
	}
	var text strings.Builder
	text.Grow(size) // one string may be most of the save, so it is made with no other copy
	for r := range characters {
		text.WriteRune(r)
	}
	return text.String()
}

func latin1(data []byte) iter.Seq[rune] {
	return func(yield func(rune) bool) {
		for _, c := range data {
			if !yield(rune(c)) {
				return
			}
		}
	}
}

// littleUTF16 gives U+FFFD for half of a surrogate pair.
func littleUTF16(data []byte) iter.Seq[rune] {
	unit := func(at int) rune {
		if at+2 > len(data) {
			return 0
		}
		return rune(binary.LittleEndian.Uint16(data[at:]))
	}
	return func(yield func(rune) bool) {
		for at := 0; at < len(data); {
			r := unit(at)
			if utf16.IsSurrogate(r) {
				r = utf16.DecodeRune(r, unit(at+2))
			}
			if !yield(r) {
				return
			}
			at += 2 * utf16.RuneLen(r)
		}
	}
}
