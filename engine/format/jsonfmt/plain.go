package jsonfmt

import (
	"savescope/engine/format/internal/lex"
)

// plainDepth is how deep isPlain follows: a bit for each open bracket.
const plainDepth = 64

// isPlain reports whether src is one whole object or list in JSON's commonest forms. It gives the parser's
// verdict on most saves in a fraction of the time, and every save waits for that. After false, ask the parser.
func isPlain(src []byte) bool {
	end := plainEnd(src)
	return end > 0 && lex.SkipSpace(src, end) == len(src)
}

// plainEnd returns where the object or list ends that src starts with, or 0 if that is not plain.
func plainEnd(src []byte) int {
	var objects uint64
	for at, depth := 0, 0; ; {
		at = lex.SkipSpace(src, at)
		if objects&1 == 1 {
			at = lex.SkipSpace(src, plainString(src, at))
			if at >= len(src) || src[at] != ':' {
				return 0
			}
			at = lex.SkipSpace(src, at+1)
		}
		if at >= len(src) {
			return 0
		}
		switch c := src[at]; c {
		case '"':
			at = plainString(src, at)
		case '{', '[':
			depth++
			if depth > plainDepth {
				return 0
			}
			objects = objects<<1 | uint64(c>>5&1)
			at = lex.SkipSpace(src, at+1)
			if at >= len(src) || src[at] != c+2 { // each closer is two after its opener
				continue
			}
		default:
			at = plainWord(src, at)
		}
		for ; ; at++ {
			at = lex.SkipSpace(src, at)
			if at >= len(src) || depth == 0 {
				return 0
			}
			if src[at] == ',' {
				at++
				break
			}
			if src[at] != ']'|byte(objects&1)<<5 {
				return 0
			}
			objects >>= 1
			depth--
			if depth == 0 {
				return at + 1
			}
		}
	}
}

// plainString and plainWord return where the value ends, or the end of src if there is none.
func plainString(src []byte, at int) int {
	if at >= len(src) || src[at] != '"' {
		return len(src)
	}
	for at++; at < len(src); at++ {
		if c := src[at]; !stringStops[c] {
			continue
		} else if c == '"' {
			return at + 1
		} else if c == 0 {
			break
		}
		at++
	}
	return len(src)
}

func plainWord(src []byte, at int) int {
	end := at
	if src[end] == '-' {
		end++
	}
	digits := end
	for end < len(src) && src[end]-'0' <= 9 {
		end++
	}
	if end > digits && end < len(src) && src[end] == '.' {
		for end++; end < len(src) && src[end]-'0' <= 9; {
			end++
		}
	}
	if end > digits && end < len(src) && !wordBytes[src[end]] {
		return end
	}
	for end < len(src) && wordBytes[src[end]] {
		end++
	}
	switch word := src[at:end]; {
	case string(word) == "true", string(word) == "false", string(word) == "null", isDecimal(word):
		return end
	}
	return len(src)
}
