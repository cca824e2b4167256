package xmlfmt

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// Line ends are escaped so that a reader keeps them.
var (
	textEscapes      = []string{"&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#xD;", "\n", "&#xA;"}
	attributeEscapes = map[byte][]string{'"': {`"`, "&quot;", "\t", "&#x9;"}, '\'': {"'", "&apos;", "\t", "&#x9;"}}
)

// Write is the decode.Writer of XML. It takes any text for any leaf, since XML has no types: a name may happen to
// be "42".
func Write(payload []byte, at decode.Location, old *tree.Node, value string) (string, error) {
	switch {
	case old.Branch():
		return "", errors.New("it has fields of its own; name one of them")
	case old.Key == "$root":
		return "", errors.New("it is the name of the document element, not a value")
	}
	for _, r := range value {
		if r < ' ' && !isSpace(byte(r)) || r == 0xfffe || r == 0xffff {
			return "", fmt.Errorf("XML cannot hold the character %U", r)
		}
	}
	switch {
	case at.Reading.Err != nil:
		return "", fmt.Errorf("it cannot be read to its end: %w", at.Reading.Err)
	case at.Reading.Ended:
		return "", errors.New("it has bytes after its XML, such as a checksum, that an edit would spoil")
	case at.Err != nil:
		return "", at.Err
	case at.Span.Form == formSplit:
		return "", errors.New("its text is in several parts, with elements between them")
	}
	p, _ := newParser(payload, nil)
	return p.spell(at.Span, value)
}

// spell returns what takes a span's place, in the document's declared encoding.
func (p *parser) spell(span decode.Span, value string) (string, error) {
	before, was := p.src[:span.From], p.src[span.From:span.To]
	escapes := textEscapes
	if span.Form == formAttribute {
		escapes = slices.Concat(escapes, attributeEscapes[before[len(before)-1]])
	} else if bytes.HasPrefix(was, []byte(cdataStart)) && p.charset == nil && fitsCDATA(value) {
		return cdataStart + value + cdataEnd, nil
	}
	spelled := strings.NewReplacer(escapes...).Replace(value)
	if p.charset != nil { // its encoder writes a reference for a character that it lacks
		var err error
		if spelled, err = p.charset.NewEncoder().String(spelled); err != nil {
			return "", err
		}
	}
	switch {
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
