// Package ini reads plain INI, Unreal's dialect of it, and Godot's ConfigFile and text resources.
// It knows nothing of layers or of other formats.
package ini

import (
	"bytes"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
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

	section    string // the open one's key, when building
	start      int    // its mark
	sections   int
	worded     bool // the first one's name starts with a letter
	spaced     bool // an empty line follows it, as Godot writes
	good, weak int  // keys that do and do not tell INI from other text
	stray      int  // lines that are not INI
	cut        bool // it surely is Godot's, and ends inside a value
}

// Read reads a file in either dialect. It never proves a file whole, since it can be cut between two lines.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	src, ok := textenc.Decode(payload)
	if !ok {
		return decode.Reading{}, false
	}
	src = bytes.TrimRight(src, "\x00")
	p := scan(src, true, nil)
	if p.Err != nil && !p.cut && !errors.Is(p.Err, decode.ErrTooDeep) {
		if p = scan(src, false, nil); p.Err != nil {
			return decode.Reading{}, false
		}
	}
	onlySections := p.worded && p.stray+p.weak == 0
	if !onlySections && (p.good == 0 || p.good < p.weak || p.good < 2*p.stray) {
		return decode.Reading{}, false
	}
	if p.good < 2 && p.sections == 0 && !isPrintable(lex.FirstLine(bytes.TrimSpace(src))) {
		return decode.Reading{}, false // one line of noise with an = in it
	}
	if b != nil {
		scan(src, p.godot, b)
	}
	if p.Err != nil {
		return decode.Stopped("Godot's ConfigFile", p.Err, p.At, len(payload)), true
	}
	if p.sections > 0 && endsInHeader(src) {
		return decode.Stopped("INI", decode.ErrEarlyEnd, len(src), len(payload)).Doubted(), true
	}
	return decode.Reading{}, true
}

func isPrintable(line []byte) bool {
	return utf8.Valid(line) && !bytes.ContainsFunc(line, unicode.IsControl)
}

// endsInHeader reports whether the last line opens a section's name, and neither closes it nor ends.
func endsInHeader(src []byte) bool {
	last := src[bytes.LastIndexAny(src, "\r\n")+1:]
	return bytes.HasPrefix(last, []byte("[")) && !bytes.Contains(last, []byte("]"))
}

func scan(src []byte, godot bool, b *decode.Builder) parser {
	p := parser{literalParser: literalParser{Cursor: decode.Cursor{Data: src}, b: b}, godot: godot}
	for c := p.next(); p.Err == nil && p.Left() > 0; c = p.next() {
		switch {
		case c == '#', bytes.HasPrefix(p.Data[p.At:], []byte("//")):
			p.line()
		case c == '[' && p.header():
		case c != '[' && p.entry():
		case godot, p.sections == 0 && p.good < 2:
			p.Fail(decode.ErrSyntax)
		default:
			p.stray++
			from, to := p.line()
			p.addText(tree.String, from, to)
			p.b.Name("+$lines")
		}
	}
	p.closeSection()
	closeObject(b, 0)
	return p
}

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

// header reads a section's header, if this line is one.
func (p *parser) header() bool {
	head := p.head()
	tag, rest, _ := bytes.Cut(head[1:], []byte(" "))
	if key, _, found := bytes.Cut(rest, []byte("=")); p.godot && found && isSimple(tag) && isSimple(key) {
		p.attributes(tag)
		return true
	}
	n := 1
	for n < len(head) && (head[n] != ']' || !endsLine(p.Data[p.At+n+1:])) {
		n++
	}
	name := bytes.TrimSpace(head[1:n])
	closesEarly := bytes.Contains(name, []byte("] ")) && !bytes.Contains(name, []byte(`\] `))
	if n == len(head) || len(name) == 0 || isBinary(name) || closesEarly {
		return false
	}
	p.line()
	if p.sections == 0 {
		after := p.Data[p.At:]
		p.worded = lex.IsLetter(name[0]) && isSimple(name)
		p.spaced = bytes.HasPrefix(after, []byte("\n\n")) || bytes.HasPrefix(after, []byte("\r\n\r\n"))
	}
	p.openSection()
	if p.b != nil {
		p.section = strings.ReplaceAll(string(name), `\]`, "]")
	}
	return true
}

// attributes reads a header such as [node name="A"]. Sections of one tag make a list, but for the file's own.
func (p *parser) attributes(tag []byte) {
	p.openSection()
	own := bytes.HasPrefix(tag, []byte("gd_"))
	p.spaced = p.spaced || own
	if own {
		p.section = string(tag)
	} else {
		p.section = "+" + string(tag)
	}
	p.At += 1 + len(tag)
	for !p.accept(']') && p.Err == nil {
		mark := p.b.Mark()
		p.b.Text(tree.String, p.word())
		p.expect('=')
		p.value(0)
		p.b.PairOrDrop(mark)
	}
	if p.Err == nil && !endsLine(p.Data[p.At:]) {
		p.Fail(decode.ErrSyntax)
	}
	p.good++
}

func (p *parser) openSection() {
	p.closeSection()
	p.sections++
	p.start = p.b.Mark()
}

func (p *parser) closeSection() {
	if p.sections > 0 {
		closeObject(p.b, p.start)
		p.b.Name(p.section)
	}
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
	mark := p.b.Mark()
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
	if p.godot {
		p.literal()
	} else {
		from, to := p.line()
		addPlainValue(p.b, p.Data[:to], from)
	}
	p.b.PairOrDrop(mark)
	return true
}

// key adds a key, and takes the equals sign after it. Before any section, it may be only words.
func (p *parser) key() ([]byte, bool) {
	if p.godot && p.Data[p.At] == '"' {
		start := p.At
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
		p.line()
	} else if p.Early() && p.comments == comments { // Godot puts no comment in a value, but [1,2;3,4] has a semicolon
		oneLine := len(lex.FirstLine(p.Data[start:])) == len(p.Data)-start
		dictionary := p.members > members && !oneLine
		p.cut = dictionary || p.spaced && (p.constructors > 0 || oneLine && p.values-values >= 2)
	}
}

// closeObject makes an object of everything since a mark. A key that repeats, or starts with Unreal's +, gives a list.
func closeObject(b *decode.Builder, mark int) {
	if b.Last() == nil {
		b.Close(tree.Object, mark)
		return
	}
	type place struct {
		at   int
		list bool
	}
	members := b.Since(mark)
	places, kept := map[string]place{}, members[:0]
	for _, n := range members {
		key, plus := strings.CutPrefix(n.Key, "+")
		where, repeated := places[key]
		if !repeated {
			n.Key, where.at = key, len(kept)
			kept = append(kept, n)
		}
		first := &kept[where.at]
		if (plus || repeated) && !where.list {
			first.Key, where.list = "", true
			*first = tree.Node{Key: key, Kind: tree.List, Children: []tree.Node{*first}}
		}
		places[key] = where
		if repeated {
			n.Key = ""
			first.Children = append(first.Children, n)
		}
	}
	b.Drop(mark + len(kept))
	b.Close(tree.Object, mark)
}
