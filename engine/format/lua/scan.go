package lua

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/tree"
)

const spaces = " \t\r\n\v\f"

// stuck fails at a byte that cannot come here, or at the end.
func (p *parser) stuck() {
	if p.Left() == 0 {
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

// next skips white space and comments, and returns the next byte: 0 at the end, or after an error.
func (p *parser) next() byte {
	for p.Err == nil {
		switch c := p.ahead(0); {
		case c == ' ' || '\t' <= c && c <= '\r':
			p.At++
		case c == '-' && p.ahead(1) == '-':
			p.At += 2
			if p.opensLong() {
				p.long()
			} else if n := bytes.IndexAny(p.Data[p.At:], "\r\n"); n >= 0 {
				p.At += n
			} else {
				p.At = len(p.Data)
			}
		default:
			return c
		}
	}
	return 0
}

// accept takes a byte if it is next.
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

// assigns takes a single equals sign.
func (p *parser) assigns() bool { return p.next() == '=' && p.ahead(1) != '=' && p.accept('=') }

// word returns the name or keyword that is next, without taking it. LuaJIT allows any UTF-8 in one.
func (p *parser) word() []byte {
	const longest = 1024 // keeps a payload of Base64 from being read to its end
	n := 0
	c := p.next()
	for n < longest && (lex.IsLetter(c) || c >= utf8.RuneSelf || n > 0 && lex.IsDigit(c)) {
		n++
		c = p.ahead(n)
	}
	return p.Data[p.At : p.At+n]
}

func (p *parser) keyword(word string) bool {
	if p.next() != word[0] || string(p.word()) != word {
		return false
	}
	p.At += len(word)
	return true
}

func (p *parser) name() []byte {
	word := p.word()
	p.At += len(word)
	if len(word) == 0 {
		p.stuck()
	}
	return word
}

// number takes a numeral as Lua's own lexer does, with any letters that touch it, such as LuaJIT's ULL.
func (p *parser) number() {
	exponent := byte('e')
	if p.ahead(1)|0x20 == 'x' {
		exponent = 'p'
	}
	for c := p.ahead(0); lex.IsDigit(c) || lex.IsLetter(c) || c == '.'; c = p.ahead(0) {
		p.At++
		if c|0x20 == exponent && (p.ahead(0) == '-' || p.ahead(0) == '+') {
			p.At++
		}
	}
}

// nonFinite takes a NaN or an infinity as tostring gives it on Windows. It is no Lua, but games save it.
func (p *parser) nonFinite() bool {
	length, complete := lex.NonFinite(p.Data[p.At:])
	p.At += length
	if length > 0 && !complete {
		p.stuck()
	}
	return length > 0
}

// opensLong reports whether a long bracket starts here. Nothing else starts with "[=".
func (p *parser) opensLong() bool {
	n := 1
	for p.ahead(0) == '[' && p.ahead(n) == '=' {
		n++
	}
	return p.ahead(0) == '[' && (p.ahead(n) == '[' || n > 1 && n == p.Left())
}

// long takes a long bracket and returns what is in it.
func (p *parser) long() []byte {
	level := 0
	for p.ahead(1+level) == '=' {
		level++
	}
	body := p.Data[min(p.At+level+2, len(p.Data)):]
	n := bytes.Index(body, []byte("]"+strings.Repeat("=", level)+"]"))
	if n < 0 {
		p.At = len(p.Data)
		p.stuck()
		return nil
	}
	p.At += n + 2*(level+2)
	return body[:n]
}

func (p *parser) startsString() bool {
	c := p.next()
	return c == '"' || c == '\'' || c == '[' && p.opensLong()
}

var newlines = strings.NewReplacer("\r\n", "\n", "\n\r", "\n", "\r", "\n")

// string reads a string of any form. One that is no UTF-8 is Bytes.
func (p *parser) string() {
	var s string
	start := p.At
	if p.ahead(0) == '[' {
		body := p.long()
		if p.b != nil {
			s = strings.TrimPrefix(newlines.Replace(string(body)), "\n")
		}
	} else if p.quoted() && p.b != nil {
		s = lex.Unescape(p.text[start+1:p.At-1], appendEscape)
	}
	if p.Err == nil && utf8.ValidString(s) {
		p.b.Leaf(tree.String, s)
	} else if p.Err == nil {
		p.b.Leaf(tree.Bytes, s)
	}
}

func (p *parser) quoted() bool {
	quote := p.ahead(0)
	for p.At++; p.Left() > 0 && p.ahead(0) != '\n'; p.At++ {
		switch c := p.ahead(0); {
		case c == quote:
			p.At++
			return true
		case c == '\\' && p.Left() > 1:
			p.At++
			if e := p.ahead(0); e == '\r' && p.ahead(1) == '\n' {
				p.At++
			} else if e == 'z' {
				p.At = len(p.Data) - len(bytes.TrimLeft(p.Data[p.At+1:], spaces)) - 1
			}
		}
	}
	p.stuck()
	return false
}

// appendEscape appends what the text after a backslash stands for, and returns the rest. As in Lua 5.1,
// an unknown escape is its own character.
func appendEscape(out []byte, s string) ([]byte, string) {
	switch c := s[0]; {
	case c == 'z':
		return out, strings.TrimLeft(s[1:], spaces)
	case c == '\r':
		return append(out, '\n'), strings.TrimPrefix(s[1:], "\n")
	case c == 'x' && len(s) >= 3:
		if v, err := strconv.ParseUint(s[1:3], 16, 8); err == nil {
			return append(out, byte(v)), s[3:]
		}
	case strings.HasPrefix(s, "u{"):
		digits, _, closed := strings.Cut(s[2:min(len(s), 16)], "}")
		if v, err := strconv.ParseUint(digits, 16, 31); err == nil && closed {
			return utf8.AppendRune(out, rune(v)), s[len(digits)+3:]
		}
	case lex.IsDigit(c):
		n := 1
		for n < min(3, len(s)) && lex.IsDigit(s[n]) {
			n++
		}
		if v, err := strconv.ParseUint(s[:n], 10, 8); err == nil {
			return append(out, byte(v)), s[n:]
		}
	}
	if i := strings.IndexByte("abfnrtv", s[0]); i >= 0 {
		return append(out, "\a\b\f\n\r\t\v"[i]), s[1:]
	}
	return append(out, s[0]), s[1:]
}
