package xmlfmt

import (
	"bytes"
	"fmt"

	"golang.org/x/text/encoding"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// maxDepth leaves room for a list between each element and its parent.
const maxDepth = tree.MaxDepth / 2

var errTooDeep = fmt.Errorf("it is nested more than %d elements deep", maxDepth)

// parser scans XML in any encoding that spells its markup as ASCII does. It does not use encoding/xml, which
// refuses the references to control characters that .NET writes, allocates for each token, and gives no place for
// an attribute's value.
type parser struct {
	src     []byte
	text    string            // src again, when building, for nodes to share
	charset encoding.Encoding // nil for UTF-8
	at      int
	err     error
	b       *decode.Builder

	// How much it looks like XML.
	declared bool
	root     []byte
	tags     int  // start tags
	signs    int  // attributes and ends of elements, which prose lacks
	prose    bool // the document element has text of its own
}

// The forms of a span.
const (
	formText       = iota // an element's text
	formAttribute         // an attribute's value, without its quotes
	formSelfClosed        // the "/>" of an element that has no text
	formSplit             // the last part of a text that has child elements between its parts
)

// prolog steps over all that comes before the document element.
func (p *parser) prolog() {
	p.skipComments()
	if p.has("<!") {
		p.doctype()
		p.skipComments()
	}
}

func (p *parser) document() {
	p.prolog()
	p.element(0)
	if p.err == nil {
		p.skipComments()
	}
}

// element leaves one named value, whose Note is where its attributes end. Of an element that is cut, it leaves the
// members that were read, if any.
func (p *parser) element(depth int) {
	if depth >= maxDepth {
		p.err = errTooDeep
	}
	start := p.at
	p.expect("<")
	if p.err != nil {
		return
	}
	name, mark := p.name(), p.b.Mark()
	if p.err != nil {
		return
	}
	p.tags++
	if depth == 0 {
		p.root = name
		p.b.Leaf(tree.String, p.key(name))
		p.b.Span(p.at-len(name), p.at)
		p.b.Name("$root")
	}
	p.attributes()
	var content elementText
	tagEnd := p.at
	if p.has("/") {
		content.span = decode.Span{From: p.at, To: p.at + len("/>"), Form: formSelfClosed}
		p.expect("/>")
	} else {
		p.expect(">")
		p.content(&content, depth)
		p.endTag(name)
	}
	branch := p.b.Mark() > mark
	if p.err == nil {
		p.signs++
		if !branch || content.found {
			text := content.value(p) // which trims the span
			p.leaf(content.span, text)
			p.b.Name("#text")
		}
	}
	if branch {
		p.b.GroupRepeated(mark)
		p.b.Close(tree.Object, mark)
	}
	if p.b.Mark() > mark && depth > 0 {
		p.b.Name(p.key(name))
	}
	if p.b.Mark() > mark {
		p.b.Member(start, p.at)
		p.b.Note(tagEnd)
	}
}

func (p *parser) endTag(name []byte) {
	p.expect("</")
	if p.err != nil {
		return
	}
	start := p.at
	if found := p.name(); !bytes.Equal(found, name) && p.err == nil {
		p.at = start
		p.stop()
	}
	p.space()
	p.expect(">")
}

func (p *parser) attributes() {
	for p.space(); p.err == nil && !p.has(">") && !p.has("/"); p.space() {
		start := p.at
		name := p.name()
		p.space()
		p.expect("=")
		p.space()
		quote, from := `"`, p.at+1
		if p.has("'") {
			quote = "'"
		}
		p.enclosed(quote, quote)
		if p.err != nil {
			return
		}
		p.signs++
		if p.b != nil {
			span := decode.Span{From: from, To: p.at - 1, Form: formAttribute}
			p.leaf(span, unescape(attributeSpace.Replace(p.decoded(span.From, span.To))))
			p.b.Name("@" + p.key(name))
			p.b.Member(start, p.at)
		}
	}
}

// content reads up to an element's end tag.
func (p *parser) content(c *elementText, depth int) {
	for p.err == nil {
		from := p.at
		p.until("<")
		c.characters(p, from)
		p.prose = p.prose || depth == 0 && c.found
		from = p.at
		switch {
		case p.err != nil || p.has("</"):
			return
		case p.skipComment():
		case p.has("<!"):
			p.enclosed(cdataStart, cdataEnd)
			if p.err == nil {
				c.part(p, from, p.at)
			}
		case p.err == nil:
			c.child()
			p.element(depth + 1)
		}
	}
}
