package format

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"

	"savescope/engine/tree"
)

const luaSpace = " \t\r\n\v\f"

// stuck fails at a byte that cannot come here, or at the end.
func (p *luaParser) stuck() {
	if p.left() == 0 {
		p.fail(errEarlyEnd)
	}
	p.fail(errSyntax)
}

// ahead returns the byte that is n further on, or 0 past the end.
func (p *luaParser) ahead(n int) byte {
	if n >= p.left() {
		return 0
	}
	return p.data[p.at+n]
}

// next skips white space and comments, and returns the next byte: 0 at the end, or after an error.
func (p *luaParser) next() byte {
	for p.err == nil {
		switch c := p.ahead(0); {
		case c == ' ' || '\t' <= c && c <= '\r':
			p.at++
		case c == '-' && p.ahead(1) == '-':
			if p.at += 2; p.opensLong() {
				p.long()
			} else if n := bytes.IndexAny(p.data[p.at:], "\r\n"); n >= 0 {
				p.at += n
			} else {
				p.at = len(p.data)
			}
		default:
			return c
		}
	}
	return 0
}

// accept takes a byte if it is next.
func (p *luaParser) accept(c byte) bool {
	if p.next() != c {
		return false
	}
	p.at++
	return true
}

func (p *luaParser) expect(c byte) {
	if !p.accept(c) {
		p.stuck()
	}
}

// assigns takes a single equals sign.
func (p *luaParser) assigns() bool { return p.next() == '=' && p.ahead(1) != '=' && p.accept('=') }

func luaDigit(c byte) bool { return '0' <= c && c <= '9' }

func luaLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' }

// word returns the name or keyword that is next, without taking it. LuaJIT allows any UTF-8 in one.
func (p *luaParser) word() []byte {
	const longest = 1024 // keeps a payload of Base64 from being read to its end
	n := 0
	for c := p.next(); n < longest && (luaLetter(c) || c >= utf8.RuneSelf || n > 0 && luaDigit(c)); c = p.ahead(n) {
		n++
	}
	return p.data[p.at : p.at+n]
}

func (p *luaParser) keyword(word string) bool {
	if p.next() != word[0] || string(p.word()) != word {
		return false
	}
	p.at += len(word)
	return true
}

func (p *luaParser) name() []byte {
	word := p.word()
	if p.at += len(word); len(word) == 0 {
		p.stuck()
	}
	return word
}

// number takes a numeral as Lua's own lexer does, with any letters that touch it, such as LuaJIT's ULL.
func (p *luaParser) number() {
	exponent := byte('e')
	if p.ahead(1)|0x20 == 'x' {
		exponent = 'p'
	}
	for c := p.ahead(0); luaDigit(c) || luaLetter(c) || c == '.'; c = p.ahead(0) {
		if p.at++; c|0x20 == exponent && (p.ahead(0) == '-' || p.ahead(0) == '+') {
			p.at++
		}
	}
}

// nonFinite takes a NaN or an infinity as tostring gives it on Windows. It is no Lua, but games save it.
func (p *luaParser) nonFinite() bool {
	length, complete := nonFinite(p.data[p.at:])
	p.at += length
	if length > 0 && !complete {
		p.stuck()
	}
	return length > 0
}

// opensLong reports whether a long bracket starts here. Nothing else starts with "[=".
func (p *luaParser) opensLong() bool {
	n := 1
	for p.ahead(0) == '[' && p.ahead(n) == '=' {
		n++
	}
	return p.ahead(0) == '[' && (p.ahead(n) == '[' || n > 1 && n == p.left())
}

// long takes a long bracket and returns what is in it.
func (p *luaParser) long() []byte {
	level := 0
	for p.ahead(1+level) == '=' {
		level++
	}
	body := p.data[min(p.at+level+2, len(p.data)):]
	n := bytes.Index(body, []byte("]"+strings.Repeat("=", level)+"]"))
	if n < 0 {
		p.at = len(p.data)
		p.stuck()
		return nil
	}
	p.at += n + 2*(level+2)
	return body[:n]
}

func (p *luaParser) startsString() bool {
	c := p.next()
	return c == '"' || c == '\'' || c == '[' && p.opensLong()
}

var luaNewlines = strings.NewReplacer("\r\n", "\n", "\n\r", "\n", "\r", "\n")

// string reads a string of any form. One that is no UTF-8 is Bytes.
func (p *luaParser) string() {
	var s string
	if p.ahead(0) == '[' {
		if body := p.long(); p.b != nil {
			s = strings.TrimPrefix(luaNewlines.Replace(string(body)), "\n")
		}
	} else if start := p.at; p.quoted() && p.b != nil {
		s = luaUnescape(p.text[start+1 : p.at-1])
	}
	if p.err == nil && utf8.ValidString(s) {
		p.b.leaf(tree.String, s)
	} else if p.err == nil {
		p.b.leaf(tree.Bytes, s)
	}
}

func (p *luaParser) quoted() bool {
	quote := p.ahead(0)
	for p.at++; p.left() > 0 && p.ahead(0) != '\n'; p.at++ {
		switch c := p.ahead(0); {
		case c == quote:
			p.at++
			return true
		case c == '\\' && p.left() > 1:
			p.at++
			if e := p.ahead(0); e == '\r' && p.ahead(1) == '\n' {
				p.at++
			} else if e == 'z' {
				p.at = len(p.data) - len(bytes.TrimLeft(p.data[p.at+1:], luaSpace)) - 1
			}
		}
	}
	p.stuck()
	return false
}

func luaUnescape(s string) string {
	var out []byte
	for {
		before, after, found := strings.Cut(s, `\`)
		if !found && out == nil {
			return s
		}
		if out = append(out, before...); after == "" {
			return string(out)
		}
		out, s = luaEscape(out, after)
	}
}

// luaEscape appends what the text after a backslash stands for, and returns the rest. As in Lua 5.1,
// an unknown escape is its own character.
func luaEscape(out []byte, s string) ([]byte, string) {
	switch c := s[0]; {
	case c == 'z':
		return out, strings.TrimLeft(s[1:], luaSpace)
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
	case luaDigit(c):
		n := 1
		for n < min(3, len(s)) && luaDigit(s[n]) {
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
