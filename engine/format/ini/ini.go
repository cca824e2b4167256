// Package ini reads and edits plain INI, Unreal's dialect of it, and Godot's ConfigFile, text resources and var_to_str.
// It knows nothing of layers or of other formats.
package ini

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/format/internal/textline"
	"savescope/engine/layer/textenc"
	"savescope/engine/tree"
)

// longestName bounds a key or a section's name, so that other formats are turned down quickly.
const longestName = 512

// parser reads a file in one of two dialects. In Godot's, every value is a literal and may span lines.
// In the plain one, a value is the rest of its line.
type parser struct {
	literalParser
	godot bool

	open       section // the one that is being read
	sections   int
	worded     bool // the first one's name starts with a letter
	spaced     bool // an empty line follows it, as Godot writes
	good, weak int  // keys that do and do not tell INI from other text
	stray      int  // lines that are not INI
	titled     bool // the first of those comes before any key
	nested     bool // it has a block or a table, which plain INI would flatten
	cut        bool // it surely is Godot's, and ends inside a value
	quoted     int  // values that are a string in quotes
	padded     bool // a key has a space before its equals sign
}

// Read reads a file in either dialect. It never proves a file whole, since it can be cut between two lines.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	src, ok := textenc.Decode(payload)
	if !ok {
		return decode.Reading{}, false
	}
	src = bytes.TrimRight(src, "\x00")
	p, claimed := choose(src)
	if !claimed {
		return decode.Reading{}, false
	}
	if b != nil {
		scan(src, p.isGodot(), b)
	}
	if p.Err != nil {
		return decode.Stopped("Godot's ConfigFile", p.Err, p.At, len(payload)), true
	}
	if p.sections > 0 && endsInHeader(src) {
		return decode.Stopped("INI", decode.ErrEarlyEnd, len(src), len(payload)).Doubted(), true
	}
	return decode.Reading{}, true
}

// choose returns the scan of the first dialect that fits.
func choose(src []byte) (p parser, claimed bool) {
	p = scan(src, true, nil)
	if p.Err != nil && !p.cut && !errors.Is(p.Err, decode.ErrTooDeep) {
		if p = scan(src, false, nil); p.Err != nil {
			return p, false
		}
	}
	return p, p.convincing()
}

// endsInHeader reports whether the last line opens a section's name, and neither closes it nor ends.
func endsInHeader(src []byte) bool {
	last := src[textline.Start(src, len(src)):]
	return bytes.HasPrefix(last, []byte("[")) && !bytes.Contains(last, []byte("]"))
}

func scan(src []byte, godot bool, b *decode.Builder) parser {
	p := parser{literalParser: literalParser{Cursor: decode.Cursor{Data: src}, b: b}, godot: godot}
	for c := p.next(); p.Err == nil && p.Left() > 0; c = p.next() {
		switch {
		case c == '#', bytes.HasPrefix(p.Data[p.At:], []byte("//")):
			p.line()
		case c == '[' && p.titled && p.good == 0:
			p.Fail(decode.ErrSyntax) // a line above the sections is some other format's signature
		case c == '[' && p.header():
		case c != '[' && p.entry():
		case godot:
			p.Fail(decode.ErrSyntax)
		case p.sections+p.good+p.weak+p.stray == 0 && isTitle(p.head()):
			p.titled = true
			p.strayLine()
		case p.sections == 0 && p.good < 2:
			p.Fail(decode.ErrSyntax)
		default:
			p.strayLine()
		}
	}
	p.closeSection()
	closeObject(b, 0)
	b.Note(noteLines)
	return p
}

// strayLine reads a line that is neither a key nor a section's name.
func (p *parser) strayLine() {
	p.stray++
	from, to := p.line()
	p.nested = p.nested || marksBlock(p.Data[from:to])
	p.addText(tree.String, from, to, formBare)
	p.b.Name("+$lines")
	p.recordLines(from)
}

// recordLines says that the last value takes the lines from that of an offset to the cursor's.
func (p *parser) recordLines(from int) {
	if p.b.Editing() {
		p.open.end = textline.Next(p.Data, p.At)
		p.b.Member(lineStart(p.Data, from), p.open.end)
	}
}

// lineStart goes back over the indentation before an offset.
func lineStart(src []byte, at int) int { return len(bytes.TrimRight(src[:at], " \t")) }

// endsLine reports whether only space or a comment is left of a line. The comment needs a space before it,
// since 1;2;3 is a value.
func endsLine(src []byte) bool {
	rest := bytes.TrimLeft(src, " \t")
	return len(rest) == 0 || rest[0] == '\r' || rest[0] == '\n' ||
		len(rest) < len(src) && (rest[0] == ';' || bytes.HasPrefix(rest, []byte("# ")))
}

func isBinary(text []byte) bool {
	return bytes.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\t' })
}

// line reads the rest of a line, which must be text. It returns where that is, without the space around it.
func (p *parser) line() (from, to int) {
	line := lex.FirstLine(p.Data[p.At:])
	p.At += len(line)
	if isBinary(line) {
		p.Fail(decode.ErrSyntax)
	}
	from, to = p.At-len(line), p.At
	for from < to && isBlank(p.Data[from]) {
		from++
	}
	for from < to && isBlank(p.Data[to-1]) {
		to--
	}
	return from, to
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

// head returns as much of this line as a name may take.
func (p *parser) head() []byte {
	return lex.FirstLine(p.Data[p.At : p.At+min(p.Left(), longestName)])
}

// isSimple reports whether a name is one word, as a program would choose it.
func isSimple(name []byte) bool {
	for _, c := range name {
		if !lex.IsLetter(c) && !lex.IsDigit(c) && c < utf8.RuneSelf && strings.IndexByte("./+-[]", c) < 0 {
			return false
		}
	}
	return len(name) > 0 && utf8.Valid(name)
}

// entry reads a key and its value, if this line starts with one.
func (p *parser) entry() bool {
	start, mark := p.At, p.b.Mark()
	key, ok := p.key()
	if !ok {
		return false
	}
	p.At = len(p.Data) - len(bytes.TrimLeft(p.Data[p.At:], " \t"))
	if p.sections > 0 || isLikelyEntry(key, p.head()) {
		p.good++
	} else {
		p.weak++
	}
	if p.Left() > 0 && p.Data[p.At] == '"' {
		p.quoted++
	}
	if p.godot {
		p.literal()
	} else {
		p.plainValue(start)
	}
	if p.pair(mark, start) {
		p.recordLines(start)
	}
	return true
}

// key adds a key, and takes the equals sign after it. Before any section, it may be only words.
func (p *parser) key() ([]byte, bool) {
	if p.godot && p.Data[p.At] == '"' {
		start := p.At
		p.marked = true
		p.string()
		key := bytes.Trim(p.Data[start:p.At], `"`)
		p.expect('=')
		return key, true
	}
	key, _, found := bytes.Cut(p.head(), []byte("="))
	if !found || len(key) == 0 || isBinary(key) {
		return nil, false
	}
	if p.sections == 0 {
		for word := range bytes.FieldsSeq(key) {
			if !isSimple(word) {
				return nil, false
			}
		}
	}
	p.At += len(key) + 1
	p.padded = p.padded || isBlank(key[len(key)-1])
	key = bytes.TrimRight(key, " \t")
	p.b.Text(tree.String, key)
	return key, true
}

// isLikelyEntry reports whether a line outside any section is unlike a sentence, Base64's padding and a log's a=1 b=2.
func isLikelyEntry(key, value []byte) bool {
	if !isSimple(key) || len(value) == 0 || value[0] == '=' {
		return false
	}
	before, _, found := bytes.Cut(value, []byte("="))
	inQuotes := value[0] == '"' && bytes.Count(before, []byte(`"`)) == 1
	return !found || !bytes.Contains(before, []byte(" ")) || value[0] == '(' || inQuotes
}

// literal reads a Godot value. Plain INI may leave a quote or a bracket open, so a value that runs to the end
// counts as cut only where the file is laid out as Godot does it and holds what only Godot writes.
func (p *parser) literal() {
	if p.Left() == 0 || endsLine(p.Data[p.At:]) || p.Data[p.At] == ';' {
		p.Fail(decode.ErrSyntax)
		return
	}
	start, values, members, comments := p.At, p.values, p.members, p.comments
	p.value(0)
	if p.Err == nil && !endsLine(p.Data[p.At:]) {
		p.Fail(decode.ErrSyntax)
	}
	if p.Err == nil {
		p.marked = p.marked || isBinary(p.Data[start:p.At]) // it spans lines
		p.line()
	} else if p.Early() && p.comments == comments { // Godot puts no comment in a value, but [1,2;3,4] has a semicolon
		oneLine := len(lex.FirstLine(p.Data[start:])) == len(p.Data)-start
		dictionary := p.members > members && !oneLine
		p.cut = dictionary || p.spaced && (p.constructors > 0 || oneLine && p.values-values >= 2)
	}
}
