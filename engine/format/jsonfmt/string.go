package jsonfmt

import (
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"

	"savescope/engine/format/internal/decode"
)

// quoted reads a string, and returns its content when building.
func (p *parser) quoted() (string, error) {
	src, start, escaped := p.src, p.at+1, false
	for end := start; end < len(src); end++ {
		if !stringStops[src[end]] {
			continue
		}
		switch src[end] {
		case '\\':
			end, escaped = end+1, true
		case 0: // no serializer writes one; a crash does
			p.at = end
			return "", decode.ErrSyntax
		default:
			p.at = end + 1
			if p.b == nil {
				return "", nil
			} else if escaped && p.b.Budget().Spend(end-start) {
				return unescape(p.text[start:end]), nil
			}
			return p.text[start:end], nil
		}
	}
	p.at = len(src)
	return "", decode.ErrEarlyEnd
}

// unescape takes an escape that JSON does not define to mean the character itself.
func unescape(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	for {
		plain, rest, found := strings.Cut(s, `\`)
		out.WriteString(plain)
		if !found {
			return out.String()
		}
		var units []uint16
		for s = s[len(plain):]; len(s) >= 6 && s[:2] == `\u`; s = s[6:] {
			unit, err := strconv.ParseUint(s[2:6], 16, 16)
			if err != nil {
				break
			}
			units = append(units, uint16(unit))
		}
		if len(units) > 0 {
			out.WriteString(string(utf16.Decode(units)))
		} else if i := strings.IndexByte("bfnrt", rest[0]); i >= 0 {
			out.WriteByte("\b\f\n\r\t"[i])
			s = rest[1:]
		} else {
			out.WriteByte(rest[0])
			s = rest[1:]
		}
	}
}

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // its one error is for bad UTF-8, which it has replaced
	return string(quoted)
}

// escapedOffset maps an offset in a string's content to one in its spelling.
func escapedOffset(raw string, offset int) (at int) {
	unit := func(at int) (uint64, bool) {
		if at+6 > len(raw) || raw[at:at+2] != `\u` {
			return 0, false
		}
		n, err := strconv.ParseUint(raw[at+2:at+6], 16, 16)
		return n, err == nil
	}
	for offset > 0 && at < len(raw) {
		if raw[at] != '\\' {
			offset--
			at++
			continue
		}
		length := 2
		if first, ok := unit(at); ok {
			if second, _ := unit(at + 6); first&0xfc00 == 0xd800 && second&0xfc00 == 0xdc00 {
				length = 12
			} else {
				length = 6
			}
		}
		offset -= len(unescape(raw[at : at+length]))
		at += length
	}
	return at
}

// offsetsIn returns a function that maps rising offsets in a string's content to offsets in a text that spells the
// content from start on.
func offsetsIn(text string, start int) func(offset int) int {
	at, passed := start, 0
	return func(offset int) int {
		at += escapedOffset(text[at:], offset-passed)
		passed = offset
		return at
	}
}
