package xmlfmt

import (
	"bytes"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
)

// stop keeps the first error. Whatever was expected at the end of the text, the text ends early.
func (p *parser) stop() {
	if p.err == nil && p.at >= len(p.src) {
		p.err = decode.ErrEarlyEnd
	} else if p.err == nil {
		p.err = decode.ErrSyntax
	}
}

func (p *parser) has(prefix string) bool {
	return len(p.src)-p.at >= len(prefix) && string(p.src[p.at:p.at+len(prefix)]) == prefix
}

func (p *parser) expect(want string) {
	for i := 0; i < len(want) && p.err == nil; i++ {
		if p.has(want[i : i+1]) {
			p.at++
		} else {
			p.stop()
		}
	}
}

func (p *parser) space() {
	for p.at < len(p.src) && isSpace(p.src[p.at]) {
		p.at++
	}
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

// until moves to the next delimiter. A raw NUL on the way is binary data, or a hole in the file.
func (p *parser) until(delimiter string) {
	if p.err != nil {
		return
	}
	rest := p.src[p.at:]
	n := bytes.Index(rest, []byte(delimiter))
	if n < 0 {
		n = len(rest)
	}
	if hole := bytes.IndexByte(rest[:n], 0); hole >= 0 {
		n = hole
	}
	p.at += n
	if !p.has(delimiter) {
		p.stop()
	}
}

func (p *parser) enclosed(open, end string) {
	p.expect(open)
	p.until(end)
	p.expect(end)
}

func (p *parser) name() []byte {
	start := p.at
	for ; p.at < len(p.src); p.at++ {
		c := p.src[p.at]
		letter := c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c == ':' || c >= utf8.RuneSelf
		if !letter && (p.at == start || c != '-' && c != '.' && (c < '0' || c > '9')) {
			break
		}
	}
	if p.at == start || p.at == len(p.src) {
		p.stop()
	}
	return p.src[start:p.at]
}

// skipComment steps over a comment or a processing instruction, if one is next.
func (p *parser) skipComment() bool {
	switch {
	case p.has("<!-"):
		p.enclosed("<!--", "-->")
	case p.has("<?"):
		p.enclosed("<?", "?>")
	default:
		return false
	}
	return p.err == nil
}

func (p *parser) skipComments() {
	for p.space(); p.skipComment(); {
		p.space()
	}
}

// doctype steps over the declaration. Nothing that it defines or points to is ever used.
func (p *parser) doctype() {
	p.expect("<!DOCTYPE")
	for open := 1; open > 0 && p.err == nil; {
		switch {
		case p.at == len(p.src):
			p.stop()
		case p.skipComment():
		case p.has(`"`):
			p.enclosed(`"`, `"`)
		case p.has("'"):
			p.enclosed("'", "'")
		case p.has("<"):
			p.at, open = p.at+1, open+1
		case p.has(">"):
			p.at, open = p.at+1, open-1
		case p.err == nil:
			p.at++
		}
	}
}
