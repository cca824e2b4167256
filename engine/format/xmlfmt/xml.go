// Package xmlfmt reads and edits XML. It never follows an entity or a link.
// It knows nothing of layers or of other formats.
package xmlfmt

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/layer/textenc"
)

var declaredCharset = regexp.MustCompile(`^<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:-]+)["']`)

// markupElements are the elements that a page, or a game's rich text, starts with. Those need not close.
var markupElements = strings.Fields(`html head body meta link title script style div span p a b i u s em strong font
	center br hr img h1 h2 h3 h4 h5 h6 ul ol li dl table tr td form pre section article header nav main color size`)

// newParser returns a parser for a payload that starts with a tag.
func newParser(payload []byte, b *decode.Builder) (*parser, bool) {
	stored := textenc.Detect(payload)
	src, ok := stored.Decode(payload)
	start := bytes.TrimLeft(src, lex.Space)
	if !ok || len(start) < 2 || start[0] != '<' {
		return nil, false
	}
	// Some games pad a file with zeros, and a cut inside a character has become U+FFFD.
	p := &parser{src: bytes.TrimRight(src, "\x00\ufffd"), at: len(src) - len(start), b: b}
	p.declared = p.has("<?xml")
	if p.declared && stored.Plain() {
		p.charset = declaredEncoding(start)
	}
	if b != nil {
		p.text = string(p.src)
	}
	return p, true
}

// declaredEncoding returns the declared encoding, or nil for UTF-8. A declaration of UTF-16 that can be read as ASCII
// is wrong: .NET writes one whenever the document went through a string.
func declaredEncoding(start []byte) encoding.Encoding {
	const longestDeclaration = 200
	label := declaredCharset.FindSubmatch(start[:min(len(start), longestDeclaration)])
	if label == nil {
		return nil
	}
	declared, name := charset.Lookup(string(label[1]))
	if strings.HasPrefix(name, "utf-") || name == "replacement" {
		return nil
	}
	return declared
}

// Read reads one XML document.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	p, ok := newParser(payload, b)
	if !ok {
		return decode.Reading{}, false
	}
	p.document()
	parseErr := p.err
	if errors.Is(p.err, decode.ErrEarlyEnd) && Closure(p.src) == lex.Closed {
		p.err = decode.ErrSyntax // some text has a quote or a <? that was not escaped
	}
	r := decode.Stopped("XML", p.err, p.at, len(payload))
	if p.err == nil && p.at < len(p.src) {
		r = decode.End("XML", &decode.Cursor{Data: p.src, At: p.at}, b)
	}
	r.Err = parseErr
	switch {
	case r.Proof == decode.Whole:
		if p.charset == nil && !utf8.Valid(p.src) {
			r.Cause = "some of its text is not UTF-8, and it declares no other encoding that is known"
		}
		return r, true
	case p.declared || errors.Is(p.err, errTooDeep):
		return r, true
	case p.prose || slices.Contains(markupElements, strings.ToLower(string(p.root))) || p.tags < 2 && p.signs == 0:
		return decode.Reading{}, false
	case r.Proof == decode.Broken && (p.signs == 0 || p.tags+p.signs < 3):
		r = r.Doubted()
	}
	return r, true
}

// Closure counts the tags that have the document element's name.
func Closure(src []byte) lex.Closure {
	p, ok := newParser(src, nil)
	if !ok {
		return lex.Unclear
	}
	p.document()
	starts, ends := countTags(src, "<"+string(p.root)), countTags(src, "</"+string(p.root))
	body, bracketed := bytes.CutSuffix(lex.TrimEnd(src), []byte(">"))
	endsWithRoot := bracketed && bytes.HasSuffix(lex.TrimEnd(body), []byte("</"+string(p.root)))
	selfClosed := bracketed && bytes.HasSuffix(body, []byte("/")) && p.tags == 1
	switch {
	case len(p.root) == 0, selfClosed:
		return lex.Unclear
	case endsWithRoot && starts == ends:
		return lex.Closed
	case !endsWithRoot && starts > ends:
		return lex.Unclosed
	}
	return lex.Unclear
}

func countTags(src []byte, start string) (count int) {
	for {
		_, after, found := bytes.Cut(src, []byte(start))
		if !found {
			return count
		}
		if len(after) > 0 && (after[0] == '>' || isSpace(after[0])) {
			count++
		}
		src = after
	}
}
