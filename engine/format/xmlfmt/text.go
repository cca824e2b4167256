package xmlfmt

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/tree"
)

const cdataStart, cdataEnd = "<![CDATA[", "]]>"

var (
	attributeSpace = strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ", "\t", " ")
	lineEnds       = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	entities       = map[string]rune{"lt": '<', "gt": '>', "amp": '&', "apos": '\'', "quot": '"'}
)

// elementText gathers an element's own text. A run is the text between two tags, from its first part that is not
// blank to its last.
type elementText struct {
	span     decode.Span // the latest run
	runs     []string    // those before it
	found    bool        // some text is not blank
	running  bool        // no child has come since
	children bool
}

// characters takes the text from an offset to the cursor.
func (c *elementText) characters(p *parser, from int) {
	for _, char := range p.src[from:p.at] {
		if !isSpace(char) {
			c.part(p, from, p.at)
			return
		}
	}
	if !c.found {
		c.span = decode.Span{From: from, To: p.at}
	}
}

func (c *elementText) part(p *parser, from, to int) {
	if !c.running {
		if c.found && p.b != nil {
			c.runs = append(c.runs, c.run(p))
		}
		c.span.From = from
		if c.found {
			c.span.Form = formSplit
		}
	}
	c.span.To, c.found, c.running = to, true, true
}

func (c *elementText) child() { c.children, c.running = true, false }

// trim takes indentation off the span: space beside child elements, or around a text that is on lines of its own.
func (c *elementText) trim(p *parser) {
	raw := p.src[c.span.From:c.span.To]
	lead, end := len(raw)-len(bytes.TrimLeft(raw, lex.Space)), len(bytes.TrimRight(raw, lex.Space))
	if c.children || bytes.ContainsAny(raw[:lead], "\r\n") && bytes.ContainsAny(raw[end:], "\r\n") {
		c.span.From, c.span.To = c.span.From+min(lead, end), c.span.From+end
	}
}

// run returns the text of the span, which may hold comments and CDATA sections.
func (c *elementText) run(p *parser) string {
	c.trim(p)
	part := func(from, to int) string {
		text := p.decoded(from, to)
		if strings.Contains(text, "\r") {
			return lineEnds.Replace(text)
		}
		return text
	}
	if bytes.IndexByte(p.src[c.span.From:c.span.To], '<') < 0 {
		return unescape(part(c.span.From, c.span.To))
	}
	var out strings.Builder
	scan := parser{src: p.src[:c.span.To], at: c.span.From}
	for scan.at < c.span.To && scan.err == nil {
		from := scan.at
		if scan.has(cdataStart) {
			scan.enclosed(cdataStart, cdataEnd)
			out.WriteString(part(from+len(cdataStart), scan.at-len(cdataEnd)))
		} else if !scan.skipComment() {
			scan.until("<")
			out.WriteString(unescape(part(from, scan.at)))
		}
	}
	return out.String()
}

// value returns all the text, with a space where a child came between.
func (c *elementText) value(p *parser) string {
	switch {
	case p.b == nil || c.span.Form == formSelfClosed:
		return ""
	case c.runs == nil:
		return c.run(p)
	}
	return strings.Join(append(c.runs, c.run(p)), " ")
}

// decoded returns a range of the source as UTF-8.
func (p *parser) decoded(from, to int) string { return p.utf8(p.text[from:to]) }

func (p *parser) utf8(raw string) string {
	if p.charset == nil {
		return raw
	}
	decoded, err := p.charset.NewDecoder().String(raw)
	if err != nil {
		return raw // it shows as bytes
	}
	return decoded
}

func (p *parser) key(name []byte) string {
	if p.b == nil {
		return ""
	}
	return p.utf8(string(name))
}

// leaf adds a text as the kind of value that it spells.
func (p *parser) leaf(span decode.Span, text string) {
	if p.b == nil {
		return
	}
	switch {
	case text == "true" || text == "false":
		p.b.Leaf(tree.Bool, text)
	case text != "" && strings.Trim(text, "0123456789+-.eE") == "" && jsontext.Value(text).IsValid():
		p.b.Leaf(tree.Number, text)
	case utf8.ValidString(text):
		p.b.Leaf(tree.String, text)
	default:
		p.b.Leaf(tree.Bytes, text)
	}
	p.b.SpanAs(span.From, span.To, span.Form)
}

// unescape resolves character references and the five predefined entities. Any other stays as it is written.
func unescape(text string) string {
	if !strings.Contains(text, "&") {
		return text
	}
	var out strings.Builder
	for at := strings.IndexByte(text, '&'); at >= 0; at = strings.IndexByte(text, '&') {
		out.WriteString(text[:at])
		r, length := readReference(text[at:])
		if utf16.IsSurrogate(r) { // some writers escape each half of a pair
			if low, more := readReference(text[at+length:]); utf16.DecodeRune(r, low) != utf8.RuneError {
				r, length = utf16.DecodeRune(r, low), length+more
			} else {
				r, length = '&', 1
			}
		}
		out.WriteRune(r)
		text = text[at+length:]
	}
	return out.String() + text
}

// readReference reads the reference that starts a text. Where there is none, it gives a lone ampersand.
func readReference(text string) (r rune, length int) {
	const longest = 16
	name, _, closed := strings.Cut(text[:min(len(text), longest)], ";")
	name, opened := strings.CutPrefix(name, "&")
	if !opened || !closed {
		return '&', 1
	}
	if r, known := entities[name]; known {
		return r, len(name) + 2
	}
	digits, numeric := strings.CutPrefix(name, "#")
	base := 10
	if hex, ok := strings.CutPrefix(digits, "x"); ok {
		digits, base = hex, 16
	}
	n, err := strconv.ParseUint(digits, base, 31)
	if !numeric || err != nil || n > utf8.MaxRune {
		return '&', 1
	}
	return rune(n), len(name) + 2
}
