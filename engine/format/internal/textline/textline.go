// Package textline finds the lines around an offset, for the text formats whose members are lines.
// It knows no grammar, and may not import a format.
package textline

import (
	"bytes"

	"savescope/engine/format/internal/lex"
)

// Start returns where the line that has an offset starts.
func Start(src []byte, at int) int { return bytes.LastIndexAny(src[:at], "\r\n") + 1 }

// End returns where the line that has an offset ends, before its line break.
func End(src []byte, at int) int { return at + len(lex.FirstLine(src[at:])) }

// Next returns where the line after an offset starts, or the end of the text.
func Next(src []byte, at int) int {
	end := End(src, at)
	if bytes.HasPrefix(src[end:], []byte("\r\n")) {
		return end + 2
	}
	return min(end+1, len(src))
}

// Break returns the line break that new lines get: the text's first one.
func Break(src []byte) string {
	end := End(src, 0)
	if end == len(src) {
		return "\n"
	}
	return string(src[end:Next(src, end)])
}

// IsStart reports whether a line starts at an offset. It is false at the end of a text that has no last line break.
func IsStart(src []byte, at int) bool { return at == 0 || src[at-1] == '\n' || src[at-1] == '\r' }
