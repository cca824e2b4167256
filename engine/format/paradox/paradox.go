// Package paradox reads and edits the script that Paradox's games save in, such as Europa Universalis, Crusader Kings
// and Stellaris. It knows nothing of layers or of other formats.
package paradox

import (
	"bytes"
	"errors"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/layer/textenc"
	"savescope/engine/tree"
)

const name = "Paradox script"

var errForeign = errors.New("it is some other language")

// Read reads a text of keys and values. Such a text may end after any of them, so it is never proved whole.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	src, ok := textenc.Decode(payload)
	if !ok {
		return decode.Reading{}, false
	}
	p := parser{Cursor: decode.Cursor{Data: bytes.TrimRight(src, "\x00")}, header: readHeader(src)}
	if b != nil { // checking first spares other formats the copy
		if _, claimed := Read(payload, nil); !claimed {
			return decode.Reading{}, false
		}
		p.b, p.text, p.western = b, string(p.Data), p.header.isWestern(src)
	}
	p.document()
	switch {
	case p.sure():
		return p.reading(len(payload)), true
	case errors.Is(p.Err, errForeign), p.blocks == 0, p.Err != nil && p.pairs < 3:
		return decode.Reading{}, false
	}
	return p.reading(len(payload)), true
}

func (p *parser) sure() bool { return p.header.name != "" }

func (p *parser) document() {
	p.At = p.header.end
	if p.sure() {
		p.b.Leaf(tree.String, p.header.shown())
		p.b.SpanAs(0, len(p.header.shown()), formHeader)
		p.b.Name("$header")
	}
	p.members(0)
	for p.next() == '}' { // Victoria II and Crusader Kings II close one brace more than they open
		p.At++
		p.members(0)
	}
	if p.Left() > 0 {
		p.stuck()
	}
	p.b.GroupRepeated(0)
	p.b.Close(tree.Object, 0)
	p.b.SpanAs(p.header.end, len(p.Data), formDocument)
	p.b.Inner(p.header.end, len(p.Data))
	if h := p.header; h.metadata > 0 { // what is added after the metadata's last line is no part of it
		p.b.Length(decode.Number{At: h.lengthAt, Width: lengthDigits, Coding: decode.Hex}, h.end, h.end+h.metadata-1)
	}
}

func (p *parser) reading(size int) decode.Reading {
	if p.Err == nil {
		return decode.Reading{}
	}
	if p.Early() && p.sure() && Closure(p.Data) == lex.Closed && bytes.HasSuffix(lex.TrimEnd(p.Data), []byte("}")) {
		p.Err = decode.ErrSyntax // a name has a quote that was not escaped
	}
	r := decode.Stopped(name, p.Err, p.At, size)
	if r.Early && !p.sure() {
		// It is damaged only after a version that closed its braces. Unparsed would hand it on to INI, which would
		// take its lines and lose its nesting.
		r.Proof = decode.Opaque
		r.Early = p.open > 1 || !bytes.HasSuffix(lex.TrimEnd(p.Data), []byte("}")) // the games forgive one brace
	}
	return r
}

// Closure goes by the braces.
func Closure(src []byte) lex.Closure { return lex.BracketClosure(src, '{', '}') }
