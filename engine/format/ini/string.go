package ini

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/godot"
	"savescope/engine/tree"
)

// string fails at an escape that Godot does not write, which is how a plain INI file's C:\Games shows itself.
func (p *literalParser) string() {
	p.expect('"')
	var out []byte
	for p.Err == nil {
		n := bytes.IndexAny(p.Data[p.At:], "\"\\\r")
		if n < 0 {
			p.At = len(p.Data)
			p.stuck()
			return
		}
		run, c := p.Take(int64(n)), p.U8()
		if p.b != nil {
			out = append(out, run...)
		}
		r := rune(c)
		switch {
		case c == '"':
			p.b.Text(tree.String, out)
			return
		case c == '\\':
			r = p.escape()
		case p.Left() > 0 && p.Data[p.At] == '\n':
			continue
		}
		if p.b != nil {
			out = utf8.AppendRune(out, r)
		}
	}
}

func (p *literalParser) escape() rune {
	c := p.U8()
	p.marked = p.marked || c == '"' || c == 'u'
	if i := strings.IndexByte(`"\'?abfnrtv`, c); i >= 0 {
		return rune("\"\\'?\a\b\f\n\r\t\v"[i])
	}
	if c == 'U' {
		return p.hex(6)
	}
	if c != 'u' {
		p.Fail(decode.ErrSyntax)
	}
	r := p.hex(4)
	if utf16.IsSurrogate(r) && bytes.HasPrefix(p.Data[p.At:], []byte(`\u`)) {
		p.At += 2
		return utf16.DecodeRune(r, p.hex(4))
	}
	return r
}

func (p *literalParser) hex(digits int64) rune {
	v, err := strconv.ParseUint(string(p.Take(digits)), 16, 31)
	if err != nil {
		p.Fail(decode.ErrSyntax)
	}
	return rune(v)
}

// quote spells a string with the escapes that every release of Godot reads.
func quote(text string) (string, error) {
	var out strings.Builder
	for _, r := range text {
		switch i := strings.IndexRune("\"\\\n\r\t", r); {
		case r == 0:
			return "", godot.ErrZeroInText
		case i >= 0:
			out.WriteString(`\` + `"\nrt`[i:i+1])
		case r < ' ':
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`, nil
}
