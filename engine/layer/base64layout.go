package layer

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"savescope/engine/layer/textenc"
)

const (
	digits64     = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	base64Margin = " \t\r\n\x00"
	// base64Copies is the memory for reading such a text, as a multiple of its size: the bare digits, and their bytes.
	base64Copies = 2
)

// base64Layout is how Base64 digits are laid out in a text file.
type base64Layout struct {
	mark          string // the byte order mark
	wide          bool   // UTF-16
	low           int    // which byte of a wide character holds the digit
	before, after []byte // white space
	lineLen       int    // 0 for one line
	lineEnd       string
}

// base64Bytes are the digits of both alphabets, the padding and the line breaks.
var base64Bytes = func() (is [256]bool) {
	for _, b := range []byte(digits64 + "-_=\r\n") {
		is[b] = true
	}
	return is
}()

// readLayout returns the digits and padding of a text, without its line breaks. They may be a part of data.
func readLayout(data []byte) (digits []byte, a base64Layout, ok bool) {
	if e := textenc.ByMark(data); !e.Plain() {
		a.mark, a.wide = e.Mark, e.Wide
		if e.BigEndian {
			a.low = 1
		}
	} else if len(data) > 3 && data[0] != 0 && data[1] == 0 && data[3] == 0 {
		a.wide = true // as .NET's Encoding.Unicode.GetBytes gives it
	}
	text := data[len(a.mark):]
	if a.wide {
		if text, ok = a.narrow(text); !ok {
			return nil, a, false
		}
	}
	digits = bytes.TrimLeft(text, " \t\r\n")
	a.before = text[:len(text)-len(digits)]
	digits = bytes.TrimRight(digits, base64Margin)
	a.after = text[len(a.before)+len(digits):]
	if len(digits) == 0 || slices.ContainsFunc(digits, func(b byte) bool { return !base64Bytes[b] }) {
		return nil, a, false
	}
	if end := bytes.IndexAny(digits, "\r\n"); end >= 0 {
		a.lineLen, a.lineEnd = end, string(digits[end])
		if bytes.HasPrefix(digits[end:], []byte("\r\n")) {
			a.lineEnd = "\r\n"
		}
		digits = slices.DeleteFunc(slices.Clone(digits), func(b byte) bool { return b == '\r' || b == '\n' })
	}
	return digits, a, true
}

func (a base64Layout) narrow(wide []byte) ([]byte, bool) {
	text := make([]byte, 0, len(wide)/2)
	for ; len(wide) > 1; wide = wide[2:] {
		b := wide[a.low]
		if wide[1-a.low] != 0 || !base64Bytes[b] && strings.IndexByte(base64Margin, b) < 0 {
			return nil, false
		}
		text = append(text, b)
	}
	return text, true
}

// write lays other digits out in the same way.
func (a base64Layout) write(digits []byte) []byte {
	if a.lineLen > 0 {
		lines := make([]byte, 0, len(digits)+len(digits)/a.lineLen*len(a.lineEnd))
		for ; len(digits) > a.lineLen; digits = digits[a.lineLen:] {
			lines = append(append(lines, digits[:a.lineLen]...), a.lineEnd...)
		}
		digits = append(lines, digits...)
	}
	text := slices.Concat(a.before, digits, a.after)
	if a.wide {
		wide := make([]byte, 2*len(text))
		for i, b := range text {
			wide[2*i+a.low] = b
		}
		text = wide
	}
	return append([]byte(a.mark), text...)
}

// size returns the length of what write makes of so many digits.
func (a base64Layout) size(digits int) int64 {
	size := int64(len(a.before)) + int64(digits) + int64(len(a.after))
	if a.lineLen > 0 && digits > 0 {
		size += int64((digits-1)/a.lineLen) * int64(len(a.lineEnd))
	}
	if a.wide {
		size *= 2
	}
	return int64(len(a.mark)) + size
}

// mayWrite checks what write makes of so many digits against the limits.
func (a base64Layout) mayWrite(digits int, opts Options) error {
	const copies = 4 // the digits, the lines, the text, and that with its mark
	size := a.size(digits)
	if size > opts.MaxPayload {
		return errTooLarge
	}
	return opts.takeCopies(copies, int(size))
}

// append ends a note with the layout. Bare digits on one line add nothing.
func (a base64Layout) append(note []byte) []byte {
	width := 0
	if a.wide {
		width = 1 + a.low
	}
	if a.size(2) == 2 && a.lineLen == 0 {
		return note
	}
	note = appendNumber(appendNumber(note, width), a.lineLen)
	for _, field := range [][]byte{[]byte(a.lineEnd), []byte(a.mark), a.before, a.after} {
		note = appendField(note, field)
	}
	return note
}

func (r *noteReader) layout() (a base64Layout) {
	if len(r.rest) == 0 {
		return a
	}
	width := r.number(2)
	a.wide, a.low, a.lineLen = width > 0, width/2, r.number(math.MaxInt32)
	a.lineEnd, a.mark, a.before, a.after = string(r.field()), string(r.field()), r.field(), r.field()
	return a
}

func (a base64Layout) fitsNote() bool { return max(len(a.before), len(a.after)) <= maxCarried }
