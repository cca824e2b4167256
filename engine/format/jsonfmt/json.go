// Package jsonfmt reads and edits JSON and JSON Lines, with the dialects that games write.
// It knows nothing of layers or of other formats.
package jsonfmt

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/layer/textenc"
	"savescope/engine/tree"
)

// newParser returns a parser for a payload that starts as an object or a list does.
func newParser(payload []byte, b *decode.Builder) (*parser, bool) {
	src, ok := textenc.Decode(payload)
	p := &parser{src: src, b: b}
	if first := p.space(); !ok || first != '{' && first != '[' {
		return nil, false
	}
	if room := b.Budget().Room(); b != nil && len(src)/2 > room && p.exceeds(room) {
		b.Budget().GiveUp(nil)
		p.b = nil
	}
	if p.b != nil {
		p.text = string(src)
	}
	return p, true
}

// exceeds counts what lies ahead, so that a tree that would be given up is never begun.
func (p *parser) exceeds(room int) bool {
	counter := parser{src: p.src, at: p.at}
	for counter.values <= room && counter.value(0) == nil {
		counter.values++
	}
	return counter.values > room
}

// Read reads one object or list.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	p, ok := newParser(payload, b)
	if !ok || startsWithLabel(p.src[p.at:]) {
		return decode.Reading{}, false
	}
	return p.document(payload, b)
}

// startsWithLabel reports whether a text starts as a log or a note does: with [12:00:01], [INFO] or [Player], or with
// [17] and then words.
func startsWithLabel(src []byte) bool {
	const longest = 80
	if src[0] != '[' {
		return false
	}
	label, _, closed := bytes.Cut(src[1:min(len(src), longest)], []byte("]"))
	if !closed || len(label) == 0 || bytes.ContainsAny(label, "\"[{\r\n\x00") {
		return false
	}
	end := len(label) + len("[]")
	if !isWhole(src[:end]) {
		return true
	}
	isWords := len(lex.TrimEnd(src[end:])) > 0 && lex.SpaceBytes[src[end]]
	return isWords && !bytes.Contains(label, []byte(","))
}

// document reads the value that the parser is at, and what follows it.
func (p *parser) document(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	start := bytes.TrimRight(p.src[p.at:], "\x00")
	if b == nil && isPlain(start) {
		return decode.Reading{Proof: decode.Whole}, true
	}
	p.guide = b.Guide()
	if err := p.value(0); err != nil {
		if !b.Salvages() {
			b.Drop(0)
		}
		return p.failed(err, start, len(payload)), len(start) < 3 || startsAsText(start, 16)
	}
	switch rest := p.rest(); {
	case len(rest) == 0:
		return decode.Reading{Proof: decode.Whole}, true
	case rest[0] == start[0] && (p.src[p.at-1] <= ' ' || isLines(payload)):
		return decode.Reading{}, false // JSON Lines
	}
	mark := b.Mark() - 1
	b.Name("json")
	b.Text(tree.Bytes, p.src[p.at:])
	b.Span(p.at, len(p.src))
	b.Name("trailing")
	b.Close(tree.Object, mark)
	return decode.Followed("JSON", decode.Unparsed, p.at), true
}

// failed is the reading of a document that the parser could not finish.
func (p *parser) failed(err error, start []byte, size int) decode.Reading {
	if errors.Is(err, decode.ErrEarlyEnd) && lex.ClosesIfUnescaped(start, isWhole) {
		err = decode.ErrSyntax
	}
	r := decode.Stopped("JSON", err, p.at, size)
	// Any word is a key to the parser, so a word after a length of 123 reads as the start of an object.
	onlyWord := len(start) > 1 && start[0] == '{' && lex.SkipBytes(start, 1, &wordBytes) == len(start)
	onlyBrackets := len(bytes.TrimLeft(start, "[{")) == 0 // as other bytes give, if they are inflated
	if onlyWord || onlyBrackets || !startsAsText(start, 64) {
		return r.Doubted()
	}
	return r
}

func isWhole(src []byte) bool {
	p := parser{src: src}
	return p.value(0) == nil && len(p.rest()) == 0
}

// isLines tells documents that follow each other with no break from one document and a longer one's tail.
func isLines(payload []byte) bool {
	r, claimed := ReadLines(payload, nil)
	return claimed && r.Proof != decode.Unparsed
}

// ReadAny reads one document or several. An old tail can turn either into the other, or into a label and words.
func ReadAny(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	p, ok := newParser(payload, b)
	if !ok {
		return decode.Reading{}, false
	}
	if r, claimed := p.document(payload, b); claimed {
		return r, true
	}
	return ReadLines(payload, b)
}

// ReadLines reads JSON Lines. It never proves a file whole, since it can be cut between two lines.
func ReadLines(payload []byte, b *decode.Builder) (r decode.Reading, claimed bool) {
	p, ok := newParser(payload, b)
	if !ok {
		return decode.Reading{}, false
	}
	lines := 0
	for first := p.space(); len(p.rest()) > 0; lines++ {
		start, mark := p.at, b.Mark()
		if lines == 1 && p.space() != first {
			return decode.Reading{}, false
		}
		depth := 0 // a bare number at the very end is no sign of a cut
		bracket := p.space() == '{' || p.space() == '['
		if bracket {
			depth = 1
		}
		if err := p.value(depth); err != nil {
			parseErr := err
			// Bytes that follow with no break, or that start no document, may be the game's own trailer.
			trailer := !bracket || lines == 1 && p.src[start-1] > ' '
			if errors.Is(err, decode.ErrEarlyEnd) && (trailer || lex.ClosesIfUnescaped(p.src[start:], isWhole)) {
				err = decode.ErrSyntax
			}
			r = decode.Stopped("JSON Lines", err, p.at, len(payload))
			r.Err = parseErr
			if lines == 0 {
				return decode.Reading{}, false
			}
			b.Drop(mark)
			b.Text(tree.Bytes, p.src[start:])
			b.Span(start, len(p.src))
			lines++
			break
		}
		b.Member(start, p.at)
	}
	b.Close(tree.List, 0)
	b.Inner(0, len(p.src))
	return r, lines > 1
}

// startsAsText tells a document from random bytes that happen to begin like one, by its first bytes.
// A few may be in some older encoding, or a character that was cut.
func startsAsText(start []byte, size int) bool {
	head := start[:min(len(start), size)]
	control := bytes.ContainsFunc(head, func(r rune) bool { return r < ' ' && !strings.ContainsRune(lex.Space, r) })
	return len(head) >= 3 && !control && len(head)-len(bytes.ToValidUTF8(head, nil)) < max(utf8.UTFMax, len(head)/8)
}

// Closure goes by the kind of bracket that the text starts with.
func Closure(src []byte) lex.Closure {
	if bytes.HasPrefix(bytes.TrimLeft(src, lex.Space), []byte("[")) {
		return lex.BracketClosure(src, '[', ']')
	}
	return lex.BracketClosure(src, '{', '}')
}
