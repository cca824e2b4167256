// Package markup scans the plain XML of formats that have a fixed set of elements, such as a property list.
// It gives up at anything unusual, and the payload is then read as any other XML. It may not import a format.
package markup

import (
	"bytes"
	"fmt"
	"html"
	"strings"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
)

// Tag is a start tag.
type Tag struct {
	decode.Range
	Name  []byte
	Empty bool // it closes itself
}

// Scanner walks a document. After its first error it finds nothing more.
type Scanner struct{ decode.Cursor }

const cdataStart, cdataEnd = "<![CDATA[", "]]>"

var nameBytes = lex.ByteSet("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-:")

// Open returns a Scanner that has read the start tag of the document element.
func Open(src []byte) (Scanner, Tag) {
	s := Scanner{decode.Cursor{Data: src}}
	s.skip()
	if s.has("<!DOCTYPE") {
		start := s.At
		s.past(">")
		if bytes.Contains(src[start:s.At], []byte("[")) { // it defines entities
			s.Fail(decode.ErrSyntax)
		}
	}
	root, _ := s.Child()
	return s, root
}

// Finish reports whether the document has been read to its end, and is UTF-8.
func (s *Scanner) Finish() bool {
	s.skip()
	return s.Err == nil && len(lex.TrimEnd(s.Data[s.At:])) == 0 && utf8.Valid(s.Data)
}

func (s *Scanner) has(prefix string) bool {
	return s.Err == nil && bytes.HasPrefix(s.Data[s.At:], []byte(prefix))
}

func (s *Scanner) expect(text string) {
	if s.has(text) {
		s.At += len(text)
	} else {
		s.Fail(decode.ErrSyntax)
	}
}

// past moves to after the next delimiter.
func (s *Scanner) past(delimiter string) {
	if n := bytes.Index(s.Data[s.At:], []byte(delimiter)); n >= 0 && s.Err == nil {
		s.At += n + len(delimiter)
	} else {
		s.Fail(decode.ErrSyntax)
	}
}

func (s *Scanner) space() { s.At = lex.SkipSpace(s.Data, s.At) }

// skip steps over white space, comments and declarations.
func (s *Scanner) skip() {
	for s.space(); ; s.space() {
		switch {
		case s.has("<!--"):
			s.past("-->")
		case s.has("<?"):
			s.past("?>")
		default:
			return
		}
	}
}

func (s *Scanner) name() []byte {
	start := s.At
	s.At = lex.SkipBytes(s.Data, start, &nameBytes)
	if s.At == start {
		s.Fail(decode.ErrSyntax)
	}
	return s.Data[start:s.At]
}

// Child reads the next start tag. It returns false at an end tag, which it does not take.
func (s *Scanner) Child() (Tag, bool) {
	s.skip()
	tag := Tag{Range: decode.Range{From: s.At}}
	if s.has("</") {
		return tag, false
	}
	s.expect("<")
	if s.Err != nil {
		return tag, false
	}
	tag.Name = s.name()
	for s.space(); s.Err == nil && !s.has(">") && !s.has("/"); s.space() {
		s.attribute()
	}
	tag.Empty = s.has("/")
	if tag.Empty {
		s.At++
	}
	s.expect(">")
	tag.To = s.At
	return tag, s.Err == nil
}

func (s *Scanner) attribute() (name []byte, value decode.Range) {
	name = s.name()
	s.space()
	s.expect("=")
	s.space()
	quote := `"`
	if s.has("'") {
		quote = "'"
	}
	s.expect(quote)
	value.From = s.At
	s.past(quote)
	value.To = max(s.At-1, value.From)
	return name, value
}

// Attribute returns the range of an attribute's value, without its quotes.
func (s *Scanner) Attribute(tag Tag, name string) (decode.Range, bool) {
	inside := Scanner{decode.Cursor{Data: s.Data[:tag.To], At: tag.From + 1 + len(tag.Name), Err: s.Err}}
	for inside.Err == nil {
		inside.space()
		if found, value := inside.attribute(); string(found) == name {
			return value, true
		}
	}
	return decode.Range{}, false
}

// Close reads an element's end tag, unless it has none.
func (s *Scanner) Close(tag Tag) {
	if tag.Empty {
		return
	}
	s.expect("</")
	if !bytes.Equal(s.name(), tag.Name) {
		s.Fail(decode.ErrSyntax)
	}
	s.space()
	s.expect(">")
}

// Content reads the rest of an element that holds only text, and returns the range of that.
func (s *Scanner) Content(tag Tag) decode.Range {
	content := decode.Range{From: s.At, To: s.At}
	for !tag.Empty && s.Err == nil {
		s.past("<")
		if s.Err == nil {
			s.At--
		}
		content.To = s.At
		if !s.has(cdataStart) {
			break
		}
		s.past(cdataEnd)
	}
	if bytes.IndexByte(s.Of(content), 0) >= 0 { // a hole in the file
		s.Fail(decode.ErrSyntax)
	}
	s.Close(tag)
	return content
}

// Of returns a range as it is written.
func (s *Scanner) Of(r decode.Range) []byte { return s.Data[r.From:r.To] }

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Text returns what a range says.
func (s *Scanner) Text(r decode.Range) string {
	raw := string(s.Of(r))
	if !strings.ContainsAny(raw, "&<\r") {
		return raw
	}
	var out strings.Builder
	for rest := lineEnds.Replace(raw); rest != ""; {
		var escaped, verbatim string
		escaped, rest, _ = strings.Cut(rest, cdataStart)
		verbatim, rest, _ = strings.Cut(rest, cdataEnd)
		out.WriteString(html.UnescapeString(escaped))
		out.WriteString(verbatim)
	}
	return out.String()
}

var (
	textEscapes      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;")
	attributeEscapes = strings.NewReplacer(`"`, "&quot;", "\n", "&#10;", "\t", "&#9;")
)

// Escape spells a text for the inside of an element.
func Escape(text string) (string, error) {
	if !utf8.ValidString(text) {
		return "", fmt.Errorf("XML cannot hold %q, which is not UTF-8", text)
	}
	for _, r := range text {
		if r < ' ' && !lex.SpaceBytes[r] || r == 0xfffe || r == 0xffff {
			return "", fmt.Errorf("XML cannot hold the character %U", r)
		}
	}
	return textEscapes.Replace(text), nil
}

// Quote spells a text as an attribute's value, with its quotes.
func Quote(text string) (string, error) {
	escaped, err := Escape(text)
	return `"` + attributeEscapes.Replace(escaped) + `"`, err
}
