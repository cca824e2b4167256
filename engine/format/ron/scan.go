package ron

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
)

// stuck fails at a byte that cannot come here, or at the end.
func (p *parser) stuck() {
	if p.Left() == 0 || string(p.Data[p.At:]) == "/" { // half of what starts a comment
		p.Fail(decode.ErrEarlyEnd)
	}
	p.Fail(decode.ErrSyntax)
}

// ahead returns the byte that is n further on, or 0 past the end.
func (p *parser) ahead(n int) byte {
	if n >= p.Left() {
		return 0
	}
	return p.Data[p.At+n]
}

func (p *parser) has(prefix string) bool { return bytes.HasPrefix(p.Data[p.At:], []byte(prefix)) }

// next skips white space and comments, and returns the next byte: 0 at the end, or after an error.
func (p *parser) next() byte {
	for p.Err == nil {
		switch c := p.ahead(0); {
		case c == ' ' || '\t' <= c && c <= '\r':
			p.At++
		case c == '/' && p.ahead(1) == '/':
			p.At += len(lex.FirstLine(p.Data[p.At:]))
		case c == '/' && p.ahead(1) == '*':
			p.blockComment()
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRune(p.Data[p.At:])
			if !unicode.Is(unicode.Pattern_White_Space, r) {
				return c
			}
			p.At += size
		default:
			return c
		}
	}
	return 0
}

// blockComment steps over a comment, which may hold others.
func (p *parser) blockComment() {
	p.At += 2
	for open := 1; open > 0 && p.Err == nil; {
		switch {
		case p.has("/*"):
			p.At, open = p.At+2, open+1
		case p.has("*/"):
			p.At, open = p.At+2, open-1
		case p.ahead(0) == 0:
			p.stuck()
		default:
			p.At++
		}
	}
}

func (p *parser) accept(c byte) bool {
	if p.next() != c {
		return false
	}
	p.At++
	return true
}

func (p *parser) expect(c byte) {
	if !p.accept(c) {
		p.stuck()
	}
}

// identifierLength measures the identifier that a text starts with, with the r# of a raw one.
func identifierLength(src []byte) int {
	const longest = 1024 // keeps a payload of Base64 from being read to its end
	raw := bytes.HasPrefix(src, []byte("r#"))
	n := 0
	if raw {
		n = len("r#")
	}
	for n < min(len(src), longest) {
		r, size := utf8.DecodeRune(src[n:])
		continues := unicode.IsDigit(r) || unicode.IsMark(r) || raw && strings.ContainsRune(".+-", r)
		if r != '_' && !unicode.IsLetter(r) && (n == 0 || !continues) {
			break
		}
		n += size
	}
	return n
}

// identifier takes one, and returns it without the r# of a raw one.
func (p *parser) identifier() []byte {
	p.next()
	word := p.Take(int64(identifierLength(p.Data[p.At:])))
	if len(word) == 0 || p.Left() == 0 {
		p.stuck()
	}
	return bytes.TrimPrefix(word, []byte("r#"))
}

// startsString reports whether a string, a character or bytes start here, in any of their spellings.
func (p *parser) startsString() bool {
	n := 0
	if p.ahead(n) == 'b' {
		n++
	}
	if p.ahead(n) != 'r' {
		return p.ahead(n) == '"' || p.ahead(n) == '\''
	}
	n++
	for p.ahead(n) == '#' {
		n++
	}
	return p.ahead(n) == '"'
}

// skipString takes what startsString has found, and returns the range between its quotes.
func (p *parser) skipString() (from, to int, raw bool) {
	if !p.startsString() {
		p.stuck()
		return p.At, p.At, false
	}
	quoteAt := bytes.IndexAny(p.Data[p.At:], `"'`)
	prefix, quote := p.Data[p.At:p.At+quoteAt], p.ahead(quoteAt)
	p.At += quoteAt + 1
	from = p.At
	if _, hashes, isRaw := bytes.Cut(prefix, []byte("r")); isRaw {
		return from, p.rawEnd(len(hashes)), true
	}
	for ; p.Left() > 0 && p.ahead(0) != quote; p.At++ {
		if p.ahead(0) == '\\' && p.Left() > 1 {
			p.At++
		}
	}
	to = p.At
	p.expect(quote)
	return from, to, false
}

// rawEnd moves past a quote with so many hashes after it, and returns where that quote is.
func (p *parser) rawEnd(hashes int) int {
	for p.Left() > 0 {
		at := p.At
		p.At++
		if p.Data[at] != '"' {
			continue
		}
		for p.At-at <= hashes && p.ahead(0) == '#' {
			p.At++
		}
		if p.At-at > hashes {
			return at
		}
	}
	p.stuck()
	return p.At
}

// appendEscape appends what the text after a backslash stands for, and returns the rest.
func appendEscape(out []byte, s string) ([]byte, string) {
	if s[0] == 'x' && len(s) >= 3 {
		if v, err := strconv.ParseUint(s[1:3], 16, 8); err == nil {
			return append(out, byte(v)), s[3:]
		}
	}
	if strings.HasPrefix(s, "u{") {
		digits, _, closed := strings.Cut(s[2:min(len(s), 16)], "}")
		if v, err := strconv.ParseUint(digits, 16, 31); err == nil && closed {
			return utf8.AppendRune(out, rune(v)), s[len(digits)+3:]
		}
	}
	if i := strings.IndexByte(`nrt0"'\`, s[0]); i >= 0 {
		return append(out, "\n\r\t\x00\"'\\"[i]), s[1:]
	}
	return append(out, '\\', s[0]), s[1:]
}
