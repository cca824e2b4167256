package xmlfmt

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/lex"
)

// Line ends are escaped so that a reader keeps them.
var (
	textEscapes      = []string{"&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#xD;", "\n", "&#xA;"}
	attributeEscapes = map[byte][]string{'"': {`"`, "&quot;", "\t", "&#x9;"}, '\'': {"'", "&apos;", "\t", "&#x9;"}}
)

// Editor takes any text for any leaf, since XML has no types: a name may happen to be "42".
var Editor = edit.Editor{Text: true, Set: set, Children: changeChildren, RepeatsKeys: true, EmptyIsAny: true}

func set(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error) {
	switch {
	case at.Node.Branch(), value.From != nil && value.Node.Branch():
		return nil, edit.ErrHasFields
	case at.Node.Key == "$root":
		return nil, errors.New("it is the name of the document element, not a value")
	}
	text := value.Node.Text
	if value.ByUser {
		text = value.Typed
	}
	p, err := parserFor(src)
	if err != nil {
		return nil, err
	}
	span, err := src.Span(at.Node)
	if err != nil {
		return nil, err
	}
	if span.Form == formSplit {
		return nil, errors.New("its text is in several parts, with elements between them")
	}
	spelled, err := p.spell(span, text)
	return []edit.Patch{{From: span.From, To: span.To, Data: []byte(spelled)}}, err
}

// parserFor refuses a document that cannot be edited.
func parserFor(src *edit.Source) (*parser, error) {
	switch {
	case src.Reading.Err != nil:
		return nil, fmt.Errorf("it cannot be read to its end: %w", src.Reading.Err)
	case src.Reading.Ended:
		return nil, errors.New("it has bytes after its XML, such as a checksum, that an edit would spoil")
	}
	p := &parser{src: src.Data}
	if len(src.Data) == len(src.Payload) {
		p.charset = declaredEncoding(bytes.TrimLeft(src.Data, lex.Space))
	}
	return p, nil
}

// escape returns a text in the document's declared encoding.
func (p *parser) escape(text string, escapes []string) (string, error) {
	for _, r := range text {
		if r < ' ' && !isSpace(byte(r)) || r == 0xfffe || r == 0xffff {
			return "", fmt.Errorf("XML cannot hold the character %U", r)
		}
	}
	spelled := strings.NewReplacer(escapes...).Replace(text)
	if p.charset == nil {
		return spelled, nil
	}
	return p.charset.NewEncoder().String(spelled) // it writes a reference for a character that it lacks
}

// spell returns what takes a span's place, in the document's declared encoding.
func (p *parser) spell(span decode.Span, value string) (string, error) {
	before, was := p.src[:span.From], p.src[span.From:span.To]
	escapes := textEscapes
	if span.Form == formAttribute {
		escapes = slices.Concat(escapes, attributeEscapes[before[len(before)-1]])
	}
	spelled, err := p.escape(value, escapes)
	isCDATA := span.Form != formAttribute && bytes.HasPrefix(was, []byte(cdataStart))
	switch {
	case err != nil:
		return "", err
	case isCDATA && p.charset == nil && fitsCDATA(value):
		return cdataStart + value + cdataEnd, nil
	case span.Form != formSelfClosed:
		return spelled, nil
	case value == "":
		return string(was), nil
	}
	tag := parser{src: p.src, at: bytes.LastIndexByte(before, '<') + 1} // a leaf's tag has no attributes
	return ">" + spelled + "</" + string(tag.name()) + ">", nil
}

func fitsCDATA(text string) bool {
	return !strings.Contains(text, cdataEnd) && !strings.Contains(text, "\r")
}
