// Package ron reads and edits Rusty Object Notation, which Bevy and other Rust games save with.
// It knows nothing of layers or of other formats.
package ron

import (
	"bytes"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/layer/textenc"
)

// The keys of a value that has a name, such as Player(hp: 3) or Sword(7).
const typeKey, valueKey = "$type", "value"

// Read reads one value, and the attributes before it.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	src, ok := textenc.Decode(payload)
	if !ok {
		return decode.Reading{}, false
	}
	p := parser{Cursor: decode.Cursor{Data: bytes.TrimRight(src, "\x00")}}
	if b != nil { // checking first spares other formats the copy
		if _, claimed := Read(payload, nil); !claimed {
			return decode.Reading{}, false
		}
		p.b, p.text = b, string(p.Data)
	}
	declared := p.attributes()
	if !p.startsDocument() {
		return decode.Reading{}, false
	}
	p.value(0)
	p.next()
	if p.Early() && Closure(p.Data) == lex.Closed {
		p.Err = decode.ErrSyntax
	}
	r := decode.End("RON", &p.Cursor, b)
	switch {
	case declared, p.fields > 1:
		return r, true
	case r.Proof == decode.Whole:
		return r, p.fields > 0 || p.signs > 0 && p.literals > 0
	}
	return r.Doubted(), p.fields > 0 && p.literals > 0
}

// attributes steps over each #![…], and reports whether there was one.
func (p *parser) attributes() (found bool) {
	for p.accept('#') {
		p.expect('!')
		p.expect('[')
		p.identifier()
		if p.accept('=') {
			p.next()
			p.skipString()
		} else {
			p.expect('(')
			for more := true; more && p.next() != ')'; more = p.accept(',') {
				p.identifier()
			}
			p.expect(')')
		}
		p.expect(']')
		found = true
	}
	return found
}

// startsDocument reports whether a bracket is next, or a type's name and a bracket. A lone scalar could be anything.
func (p *parser) startsDocument() bool {
	c := p.next()
	if c == '(' || c == '[' || c == '{' {
		return true
	}
	ahead := parser{Cursor: p.Cursor}
	ahead.identifier()
	return 'A' <= c && c <= 'Z' && ahead.next() == '('
}

// Closure goes by all three kinds of bracket.
func Closure(src []byte) lex.Closure {
	closure := lex.Closed
	for _, pair := range []string{"()", "[]", "{}"} {
		switch lex.BracketClosure(src, pair[0], pair[1]) {
		case lex.Unclosed:
			return lex.Unclosed
		case lex.Unclear:
			closure = lex.Unclear
		case lex.Closed:
		}
	}
	return closure
}
