package format

import (
	"bytes"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"savescope/engine/tree"
)

// iniLongestName bounds a key or a section's name, so that other formats are turned down quickly.
const iniLongestName = 512

// iniParser reads a file in one of two dialects. In Godot's, every value is a literal and may span lines.
// In the plain one, a value is the rest of its line.
type iniParser struct {
	iniLiteral
	godot bool

	section    string // the open one's key, when building
	start      int    // its mark
	sections   int
	worded     bool // the first one's name starts with a letter
	spaced     bool // an empty line follows it, as Godot writes
	good, weak int  // keys that do and do not tell INI from other text
	stray      int  // lines that are nothing of INI's
	cut        bool // it surely is Godot's, and ends inside a value
}

// readINI never proves a file whole, since it can be cut between two lines.
func readINI(payload []byte, b *builder) (reading, bool) {
	src, ok := text(payload)
	if !ok {
		return reading{}, false
	}
	src = bytes.TrimRight(src, "\x00")
	p := iniScan(src, true, nil)
	if p.err != nil && !p.cut && !errors.Is(p.err, errTooDeep) {
		if p = iniScan(src, false, nil); p.err != nil {
			return reading{}, false
		}
	}
	onlySections := p.worded && p.stray+p.weak == 0
	if !onlySections && (p.good == 0 || p.good < p.weak || p.good < 2*p.stray) {
		return reading{}, false
	}
	if first := iniLine(bytes.TrimSpace(src)); p.good < 2 && p.sections == 0 && (!utf8.Valid(first) || bytes.ContainsFunc(first, unicode.IsControl)) {
		return reading{}, false // one line of noise with an = in it
	}
	if b != nil {
		iniScan(src, p.godot, b)
	}
	if p.err != nil {
		return stopped("Godot's ConfigFile", p.err, p.at, len(payload)), true
	}
	if p.sections > 0 && iniEndsInHeader(src) {
		return stopped("INI", errEarlyEnd, len(src), len(payload)).doubted(), true
	}
	return reading{}, true
}

// iniEndsInHeader reports whether the last line opens a section's name, and neither closes it nor ends.
func iniEndsInHeader(src []byte) bool {
	last := src[bytes.LastIndexAny(src, "\r\n")+1:]
	return bytes.HasPrefix(last, []byte("[")) && !bytes.Contains(last, []byte("]"))
}

func iniScan(src []byte, godot bool, b *builder) iniParser {
	p := iniParser{iniLiteral: iniLiteral{cursor: cursor{data: src}, b: b}, godot: godot}
	for c := p.next(); p.err == nil && p.left() > 0; c = p.next() {
		switch {
		case c == '#', bytes.HasPrefix(p.data[p.at:], []byte("//")):
			p.line()
		case c == '[' && p.header():
		case c != '[' && p.entry():
		case godot, p.sections == 0 && p.good < 2:
			p.fail(errSyntax)
		default:
			p.stray++
			p.b.text(tree.String, p.line())
			p.b.name("+$lines")
		}
	}
	p.closeSection()
	iniClose(b, 0)
	return p
}

// iniLine returns the first line of some text.
func iniLine(src []byte) []byte {
	for i, c := range src {
		if c == '\n' || c == '\r' {
			return src[:i]
		}
	}
	return src
}

// iniEndsLine reports whether only space or a comment is left of a line. The comment needs a space before it,
// since 1;2;3 is a value.
func iniEndsLine(src []byte) bool {
	rest := bytes.TrimLeft(src, " \t")
	return len(rest) == 0 || rest[0] == '\r' || rest[0] == '\n' ||
		len(rest) < len(src) && (rest[0] == ';' || bytes.HasPrefix(rest, []byte("# ")))
}

func iniBinary(text []byte) bool {
	return bytes.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\t' })
}

// line takes the rest of a line, which must be text.
func (p *iniParser) line() []byte {
	line := iniLine(p.data[p.at:])
	if p.at += len(line); iniBinary(line) {
		p.fail(errSyntax)
	}
	return bytes.Trim(line, " \t")
}

// head returns as much of this line as a name may take.
func (p *iniParser) head() []byte {
	return iniLine(p.data[p.at : p.at+min(p.left(), iniLongestName)])
}

// header reads a section's header, if this line is one.
func (p *iniParser) header() bool {
	head := p.head()
	tag, rest, _ := bytes.Cut(head[1:], []byte(" "))
	if key, _, found := bytes.Cut(rest, []byte("=")); p.godot && found && iniSimple(tag) && iniSimple(key) {
		p.attributes(tag)
		return true
	}
	n := 1
	for n < len(head) && (head[n] != ']' || !iniEndsLine(p.data[p.at+n+1:])) {
		n++
	}
	name := bytes.TrimSpace(head[1:n])
	if n == len(head) || len(name) == 0 || iniBinary(name) || bytes.Contains(name, []byte("] ")) && !bytes.Contains(name, []byte(`\] `)) {
		return false
	}
	if p.line(); p.sections == 0 {
		after := p.data[p.at:]
		p.worded = luaLetter(name[0]) && iniSimple(name)
		p.spaced = bytes.HasPrefix(after, []byte("\n\n")) || bytes.HasPrefix(after, []byte("\r\n\r\n"))
	}
	if p.openSection(); p.b != nil {
		p.section = strings.ReplaceAll(string(name), `\]`, "]")
	}
	return true
}

// attributes reads a header such as [node name="A"]. Sections of one tag make a list, but for the file's own.
func (p *iniParser) attributes(tag []byte) {
	p.openSection()
	own := bytes.HasPrefix(tag, []byte("gd_"))
	if p.spaced = p.spaced || own; own {
		p.section = string(tag)
	} else {
		p.section = "+" + string(tag)
	}
	for p.at += 1 + len(tag); !p.accept(']') && p.err == nil; {
		mark := p.b.mark()
		p.b.text(tree.String, p.word())
		p.expect('=')
		p.value(0)
		variantPair(p.b, mark)
	}
	if p.err == nil && !iniEndsLine(p.data[p.at:]) {
		p.fail(errSyntax)
	}
	p.good++
}

func (p *iniParser) openSection() {
	p.closeSection()
	p.sections++
	p.start = p.b.mark()
}

func (p *iniParser) closeSection() {
	if p.sections > 0 {
		iniClose(p.b, p.start)
		p.b.name(p.section)
	}
}

// iniSimple reports whether a name is one word, as a program would choose it.
func iniSimple(name []byte) bool {
	for _, c := range name {
		if !luaLetter(c) && !luaDigit(c) && c < utf8.RuneSelf && strings.IndexByte("./+-[]", c) < 0 {
			return false
		}
	}
	return len(name) > 0 && utf8.Valid(name)
}

// entry reads a key and its value, if this line starts with one.
func (p *iniParser) entry() bool {
	mark := p.b.mark()
	key, ok := p.key()
	if !ok {
		return false
	}
	p.at = len(p.data) - len(bytes.TrimLeft(p.data[p.at:], " \t"))
	if p.sections > 0 || iniTelling(key, p.head()) {
		p.good++
	} else {
		p.weak++
	}
	if p.godot {
		p.literal()
	} else {
		iniPlainValue(p.b, p.line())
	}
	variantPair(p.b, mark)
	return true
}

// key adds a key, and takes the equals sign after it. Before any section, it may be only words.
func (p *iniParser) key() ([]byte, bool) {
	if start := p.at; p.godot && p.data[p.at] == '"' {
		p.string()
		key := bytes.Trim(p.data[start:p.at], `"`)
		p.expect('=')
		return key, true
	}
	key, _, found := bytes.Cut(p.head(), []byte("="))
	if !found || len(key) == 0 || iniBinary(key) {
		return nil, false
	}
	if p.sections == 0 {
		for word := range bytes.FieldsSeq(key) {
			if !iniSimple(word) {
				return nil, false
			}
		}
	}
	p.at += len(key) + 1
	key = bytes.TrimRight(key, " \t")
	p.b.text(tree.String, key)
	return key, true
}

// iniTelling reports whether a line outside any section is unlike a sentence, Base64's padding and a log's a=1 b=2.
func iniTelling(key, value []byte) bool {
	if !iniSimple(key) || len(value) == 0 || value[0] == '=' {
		return false
	}
	before, _, found := bytes.Cut(value, []byte("="))
	return !found || !bytes.Contains(before, []byte(" ")) || value[0] == '(' || value[0] == '"' && bytes.Count(before, []byte(`"`)) == 1
}

// literal reads a Godot value. Plain INI may leave a quote or a bracket open, so a value that runs to the end
// counts as cut only where the file is laid out as Godot does it and holds what only Godot writes.
func (p *iniParser) literal() {
	if p.left() == 0 || iniEndsLine(p.data[p.at:]) || p.data[p.at] == ';' {
		p.fail(errSyntax)
		return
	}
	start, values, members, comments := p.at, p.values, p.members, p.comments
	if p.value(0); p.err == nil && !iniEndsLine(p.data[p.at:]) {
		p.fail(errSyntax)
	}
	if p.err == nil {
		p.line()
	} else if p.early() && p.comments == comments { // Godot puts no comment in a value, but [1,2;3,4] has a semicolon
		oneLine := len(iniLine(p.data[start:])) == len(p.data)-start
		dictionary := p.members > members && !oneLine
		p.cut = dictionary || p.spaced && (p.constructors > 0 || oneLine && p.values-values >= 2)
	}
}

// iniClose makes an object of everything since a mark. A key that repeats, or starts with Unreal's +, gives a list.
func iniClose(b *builder, mark int) {
	if b.last() == nil {
		b.close(tree.Object, mark)
		return
	}
	type place struct {
		at   int
		list bool
	}
	places, kept := map[string]place{}, b.stack[:mark]
	for _, n := range b.stack[mark:] {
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
		if places[key] = where; repeated {
			n.Key = ""
			first.Children = append(first.Children, n)
		}
	}
	b.stack = kept
	b.close(tree.Object, mark)
}
