package jsonfmt

import (
	"bytes"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
)

// rest is what follows, without the zeros that some games pad a file with.
func (p *parser) rest() []byte {
	p.space()
	return bytes.TrimLeft(p.src[p.at:], lex.Space+"\x00")
}

// startsKey looks ahead for a string or a word that a colon follows.
func (p *parser) startsKey() bool {
	ahead := parser{src: p.src, at: p.at}
	if ahead.space() == '"' {
		_, err := ahead.quoted()
		return err == nil && ahead.space() == ':'
	}
	word := ahead.word()
	return len(word) > 0 && !isOdinReference(word) && ahead.space() == ':'
}

func (p *parser) stuck() error {
	if p.at >= len(p.src) {
		return decode.ErrEarlyEnd
	}
	return decode.ErrSyntax
}

// space skips white space and comments, and returns the next byte, or 0 at the end.
func (p *parser) space() byte {
	if p.at < len(p.src) && p.src[p.at] > '/' {
		return p.src[p.at]
	}
	return p.skipSpace()
}

func (p *parser) skipSpace() byte {
	for ; p.at < len(p.src); p.at++ {
		switch c := p.src[p.at]; c {
		case ' ', '\t', '\r', '\n':
		case '/':
			if !p.comment() {
				return c
			}
		default:
			return c
		}
	}
	p.at = len(p.src)
	return 0
}

// comment moves to the last byte of a comment, if one starts here. A /* that is never closed starts none:
// taking it to run to the end would make a cut file whole, and a file that starts with [/*.txt] a cut one.
// Nor does a // that touches a quote and ends the text or has another quote, as a link does if nothing is escaped.
func (p *parser) comment() bool {
	rest := p.src[p.at:]
	if body, ok := bytes.CutPrefix(rest, []byte("/*")); ok {
		_, after, closed := bytes.Cut(body, []byte("*/"))
		if closed {
			p.at = len(p.src) - len(after) - 1
		}
		return closed
	}
	if !bytes.HasPrefix(rest, []byte("//")) {
		return false
	}
	line := lex.FirstLine(rest)
	touchesQuote := p.at > 0 && p.src[p.at-1] == '"'
	if touchesQuote && (len(line) == len(rest) || bytes.Contains(line, []byte(`"`))) {
		return false
	}
	p.at += len(line) - 1
	return true
}

var (
	wordBytes   = lex.ByteSet("0123456789+-._$abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
	stringStops = lex.ByteSet("\"\\\x00")
)

func (p *parser) word() []byte {
	src, end := p.src, p.at
	for end < len(src) && wordBytes[src[end]] {
		end++
	}
	word := src[p.at:end]
	p.at = end
	return word
}
