package paradox

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/internal/ascii"
)

// wordBytes are those of a scalar that has no quotes.
var wordBytes = func() (set [256]bool) {
	for c := range set {
		set[c] = c > ' ' && !strings.ContainsRune(`!#;<=>[]{}"`, rune(c))
	}
	return set
}()

// operators has each before those that it starts with.
var operators = []string{"==", "<=", ">=", "!=", "?=", "=", "<", ">"}

// token is the range of a scalar, with its quotes.
type token struct{ from, to int }

// stuck fails at a byte that cannot come here, or at the end.
func (p *parser) stuck() {
	if p.Left() == 0 {
		p.Fail(decode.ErrEarlyEnd)
	}
	p.Fail(decode.ErrSyntax)
}

// next skips white space and comments, and returns the next byte: 0 at the end, or after an error.
func (p *parser) next() byte {
	for p.Err == nil && p.Left() > 0 {
		switch c := p.Data[p.At]; {
		case c == ' ' || '\t' <= c && c <= '\r':
			p.At++
		case c == ';':
			p.At++
			p.foreign++
		case c == '#':
			p.At += len(lex.FirstLine(p.Data[p.At:]))
		default:
			return c
		}
	}
	return 0
}

// operator takes the operator that is next, or returns "".
func (p *parser) operator() string {
	if strings.IndexByte("=<>!?", p.next()) < 0 {
		return ""
	}
	for _, op := range operators {
		if bytes.HasPrefix(p.Data[p.At:], []byte(op)) {
			p.At += len(op)
			return op
		}
	}
	return ""
}

// scalar takes a word, a text in quotes, or a sum such as @[1 - x].
func (p *parser) scalar() token {
	c := p.next()
	t := token{from: p.At}
	rest := p.Data[p.At:]
	switch {
	case c == '"':
		p.quoted()
	case c == '@' && (bytes.HasPrefix(rest, []byte("@[")) || bytes.HasPrefix(rest, []byte(`@\[`))):
		p.until(']')
	case wordBytes[c]:
		p.word()
	default:
		p.stuck()
	}
	t.to = p.At
	return t
}

func (p *parser) word() {
	const longest = 64 << 10 // keeps a payload of Base64 from being read to its end
	start := p.At
	p.At = lex.SkipBytes(p.Data[:min(len(p.Data), start+longest)], start, &wordBytes)
	if p.At-start == longest {
		p.Fail(decode.ErrSyntax)
	}
	if p.At-start > 1 && bytes.HasPrefix(p.Data[p.At-1:], []byte("?=")) {
		p.At--
	}
	if bytes.ContainsAny(p.Data[start:p.At], ",()") || p.Data[start] == ':' || p.Data[p.At-1] == ':' {
		p.foreign++
	}
}

func (p *parser) quoted() {
	for p.At++; p.Left() > 0 && p.Data[p.At] != '"' && p.Data[p.At] != 0; p.At++ {
		if p.Data[p.At] == '\\' && p.Left() > 1 {
			p.At++
		}
	}
	if p.Left() == 0 || p.Data[p.At] == 0 {
		p.stuck()
		return
	}
	p.At++
}

func (p *parser) until(closer byte) {
	if n := bytes.IndexByte(p.Data[p.At:], closer); n >= 0 {
		p.At += n + 1
		return
	}
	p.At = len(p.Data)
	p.stuck()
}

var unescaper = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

// content returns a scalar's text as UTF-8, without quotes. It is for a parser that builds.
func (p *parser) content(t token) string {
	s := p.text[t.from:t.to]
	if strings.HasPrefix(s, `"`) {
		s = s[1 : len(s)-1]
		if strings.Contains(s, `\`) {
			s = unescaper.Replace(s)
		}
	}
	if ascii.Only(s) || !p.western && utf8.ValidString(s) {
		return s
	}
	return lex.FromWestern(s)
}

// isNumber reports whether a word is a decimal number. A date has more points, and 007 is a name.
func isNumber(word string) bool {
	whole, fraction, pointed := strings.Cut(strings.TrimPrefix(word, "-"), ".")
	return isDigits(whole) && (whole == "0" || whole[0] != '0') && (!pointed || isDigits(fraction))
}

// isDate reports whether a word is a year, a month, a day, and perhaps an hour.
func isDate(word string) bool {
	parts := strings.SplitN(strings.TrimPrefix(word, "-"), ".", 4)
	for _, part := range parts {
		if !isDigits(part) {
			return false
		}
	}
	return len(parts) >= 3
}

func isDigits(s string) bool { return s != "" && strings.TrimLeft(s, "0123456789") == "" }
