// Package reg reads and edits the files that Windows exports its registry to. Unity keeps PlayerPrefs there, and
// those show with the game's own names and values. It knows nothing of layers or of other formats.
package reg

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/layer/textenc"
	"savescope/engine/tree"
)

const (
	signature    = "Windows Registry Editor Version 5.00"
	oldSignature = "REGEDIT4"

	pathKey    = "$key" // the path of the first registry key, whose values are the tree's top level
	defaultKey = "@"    // a registry key's value that has no name
)

// dialect is how a file stores text.
type dialect struct {
	old     bool // it is REGEDIT4, in which hex bytes of text are not UTF-16
	western bool // the file itself is not Unicode, and is taken for Windows-1252
}

func dialectOf(payload []byte) dialect {
	old := bytes.HasPrefix(bytes.TrimLeft(textenc.Text(payload), lex.Space), []byte(oldSignature))
	return dialect{old: old, western: textenc.Detect(payload).Plain() && !utf8.Valid(payload)}
}

type parser struct {
	decode.Cursor
	dialect
	b *decode.Builder
}

// Read reads an export. It may end after any line, so it is never proved whole.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	src, ok := textenc.Decode(payload)
	// A cut inside a character of UTF-16 has become U+FFFD.
	p := parser{Cursor: decode.Cursor{Data: bytes.TrimRight(src, "\x00\ufffd"), At: lex.SkipSpace(src, 0)}, b: b}
	if !ok || p.Left() <= 0 || !p.accept(signature) && !p.accept(oldSignature) {
		return decode.Reading{}, false
	}
	if b != nil {
		p.dialect = dialectOf(payload)
	}
	p.endLine()
	p.keys()
	if p.Err == nil {
		return decode.Reading{}, true
	}
	return decode.Stopped("the registry export", p.Err, p.At, len(payload)), true
}

// keys reads the first registry key as the top level, and each later one as an object in it.
func (p *parser) keys() {
	var top string
	var inner decode.Range
	if p.nextLine() {
		start := p.At
		top = p.path()
		p.b.Leaf(tree.String, top)
		p.b.SpanAs(start, p.At, formPath)
		p.b.Name(pathKey)
		inner = p.values()
	}
	for p.nextLine() {
		start, mark := p.At, p.b.Mark()
		path := p.path()
		own := p.values()
		p.b.Close(tree.Object, mark)
		p.b.Name(strings.TrimPrefix(path, top+`\`))
		p.b.SpanAs(start, own.To, formKey)
		p.b.Member(start, own.To)
		p.b.Inner(own.From, own.To)
	}
	p.b.Close(tree.Object, 0)
	p.b.SpanAs(0, len(p.Data), formKey)
	p.b.Inner(inner.From, inner.To)
}

func (p *parser) path() string {
	p.expect("[")
	line := lex.FirstLine(p.Data[p.At:])
	end := bytes.LastIndexByte(line, ']')
	if end < 0 {
		p.At += len(line)
		p.stuck()
		return ""
	}
	p.At += end + 1
	return p.decoded(line[:end])
}

// values reads the rest of a path's line and the values under it, and returns the range of their lines.
func (p *parser) values() decode.Range {
	p.endLine()
	lines := decode.Range{From: p.At, To: p.At}
	for p.nextLine() && !p.has("[") {
		start := p.At
		p.entry()
		if p.Err != nil {
			break
		}
		p.endLine()
		p.b.Member(start, p.At)
		lines.To = p.At
	}
	return lines
}

func (p *parser) entry() {
	name := defaultKey
	if !p.accept(defaultKey) {
		name = p.quoted()
	}
	name, isPref := prefName(name)
	p.blanks()
	p.expect("=")
	p.blanks()
	start := p.At
	form := p.value(isPref)
	if p.Err == nil {
		p.b.SpanAs(start, p.At, form)
		p.b.Name(name)
	}
}

// stuck fails at a byte that cannot come here, or at the end.
func (p *parser) stuck() {
	if p.Left() == 0 {
		p.Fail(decode.ErrEarlyEnd)
	}
	p.Fail(decode.ErrSyntax)
}

// has ignores the case of letters, as the registry editor does.
func (p *parser) has(prefix string) bool {
	return p.Err == nil && p.Left() >= len(prefix) && bytes.EqualFold(p.Data[p.At:p.At+len(prefix)], []byte(prefix))
}

func (p *parser) accept(text string) bool {
	found := p.has(text)
	if found {
		p.At += len(text)
	}
	return found
}

func (p *parser) expect(text string) {
	for i := range len(text) {
		if !p.accept(text[i : i+1]) {
			p.stuck()
		}
	}
}

var blankBytes = lex.ByteSet(" \t")

func (p *parser) blanks() { p.At = lex.SkipBytes(p.Data, p.At, &blankBytes) }

// endLine takes the rest of a line, which may be a comment.
func (p *parser) endLine() {
	p.blanks()
	if p.has(";") {
		p.At += len(lex.FirstLine(p.Data[p.At:]))
	}
	if p.Left() > 0 && !p.accept("\r\n") && !p.accept("\n") && !p.accept("\r") {
		p.stuck()
	}
}

// nextLine skips empty lines and comments, and reports whether there is more.
func (p *parser) nextLine() bool {
	for p.Err == nil {
		p.At = lex.SkipSpace(p.Data, p.At)
		if !p.has(";") && !p.has("#") {
			break
		}
		p.At += len(lex.FirstLine(p.Data[p.At:]))
	}
	return p.Err == nil && p.Left() > 0
}

// The last two are Wine's.
var unescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\r`, "\r")

func (p *parser) quoted() string { return unescaped(p.decoded(p.rawQuoted())) }

// rawQuoted takes a text in quotes, and returns what is between them.
func (p *parser) rawQuoted() []byte {
	p.expect(`"`)
	start := p.At
	for ; p.Left() > 0 && p.Data[p.At] != '"' && p.Data[p.At] != 0; p.At++ {
		if p.Data[p.At] == '\\' && p.Left() > 1 {
			p.At++
		}
	}
	raw := p.Data[start:p.At]
	p.expect(`"`)
	return raw
}

func unescaped(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	return unescaper.Replace(text)
}

// decoded returns some of the file's text as UTF-8, or nothing if no tree is wanted.
func (p *parser) decoded(raw []byte) string {
	switch {
	case p.b == nil:
		return ""
	case p.western:
		return lex.FromWestern(raw)
	}
	return string(raw)
}

// Closure finds nothing, since no bracket stays open from one line to the next.
func Closure([]byte) lex.Closure { return lex.Unclear }
