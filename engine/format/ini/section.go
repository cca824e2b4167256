package ini

import (
	"bytes"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/godot"
	"savescope/engine/format/internal/lex"
	"savescope/engine/format/internal/textline"
	"savescope/engine/tree"
)

// section is what is known of a section before its end.
type section struct {
	key        string // only when building
	mark       int
	attributes int // how many its header has

	// Where its header starts, where its keys start, and where its last line ends. Only an edit needs them.
	from, inner, end int
}

// header reads a section's header, if this line is one.
func (p *parser) header() bool {
	from, head := p.At, p.head()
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
	p.nested = p.nested || name[0] == '[' && name[len(name)-1] == ']' // TOML's list of tables
	if p.sections == 0 {
		after := p.Data[p.At:]
		p.worded = lex.IsLetter(name[0]) && isSimple(name)
		p.spaced = bytes.HasPrefix(after, []byte("\n\n")) || bytes.HasPrefix(after, []byte("\r\n\r\n"))
	}
	p.openSection(from)
	p.endHeader()
	if p.b != nil {
		p.open.key = strings.ReplaceAll(string(name), `\]`, "]")
	}
	return true
}

// attributes reads a header such as [node name="A"]. Sections of one tag make a list, but for the file's own.
func (p *parser) attributes(tag []byte) {
	p.openSection(p.At)
	p.marked = true
	own := bytes.HasPrefix(tag, []byte("gd_"))
	p.spaced = p.spaced || own
	if own {
		p.open.key = string(tag)
	} else {
		p.open.key = "+" + string(tag)
	}
	p.At += 1 + len(tag)
	for !p.accept(']') && p.Err == nil {
		from, mark := lineStart(p.Data, p.At), p.b.Mark()
		p.b.Text(tree.String, p.word())
		p.expect('=')
		p.value(0)
		if p.pair(mark, from) {
			p.b.Note(noteAttribute)
		}
	}
	p.open.attributes = p.b.Mark() - p.open.mark
	p.endHeader()
	if p.Err == nil && !endsLine(p.Data[p.At:]) {
		p.Fail(decode.ErrSyntax)
	}
	p.good++
}

func (p *parser) openSection(from int) {
	p.closeSection()
	p.sections++
	p.open = section{mark: p.b.Mark(), from: from}
}

// endHeader notes where the keys start, which in Godot's ConfigFile is after an empty line.
func (p *parser) endHeader() {
	if !p.b.Editing() {
		return
	}
	p.open.inner = textline.Next(p.Data, p.At)
	next := afterEmptyLines(p.Data, p.open.inner)
	if next < len(p.Data) && p.Data[next] != '[' {
		p.open.inner = next
	}
	p.open.end = p.open.inner
}

func afterEmptyLines(src []byte, at int) int {
	return len(src) - len(bytes.TrimLeft(src[at:], "\r\n"))
}

func (p *parser) closeSection() {
	if p.sections == 0 {
		return
	}
	godot.MarkAttributes(p.b.Since(p.open.mark), p.open.attributes)
	closeObject(p.b, p.open.mark)
	p.b.Name(p.open.key)
	if p.b.Editing() {
		p.b.Note(noteLines)
		p.b.Inner(p.open.inner, p.open.end)
		p.b.Member(lineStart(p.Data, p.open.from), afterEmptyLines(p.Data, p.open.end))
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
			*first = tree.Node{Key: key, Kind: tree.List, Repeated: true, Children: []tree.Node{*first}}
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
