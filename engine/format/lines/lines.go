// Package lines reads a text that is of no other format as a list of its lines. It knows nothing of what they say, so
// it never proves a file whole or broken.
package lines

import (
	"bytes"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/format/internal/textline"
	"savescope/engine/tree"
)

// Read reads any payload that is clearly text.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	t, ok := textOf(payload)
	if !ok || b == nil {
		return decode.Reading{}, ok
	}
	for at := 0; at < len(t.src) && b.Budget().Room() >= 0; {
		line, next := lex.FirstLine(t.src[at:]), textline.Next(t.src, at)
		if number := bytes.TrimRight(line, " "); isNumber(number) {
			line = number // GameMaker writes a space after it
		}
		if t.legacy {
			b.Leaf(tree.String, lex.FromWestern(line))
		} else {
			b.Text(tree.String, line)
		}
		b.Span(at, at+len(line))
		b.Member(at, next)
		at = next
	}
	b.Close(tree.List, 0)
	b.Inner(0, len(t.src))
	if list := b.Last(); list != nil {
		list.Key, list.Text = "lines", tree.LinesText
	}
	b.Close(tree.Object, 0)
	return decode.Reading{}, true
}

var numberBytes = lex.ByteSet("0123456789.-")

func isNumber(line []byte) bool {
	return len(line) > 0 && lex.IsDigit(line[len(line)-1]) && lex.SkipBytes(line, 0, &numberBytes) == len(line)
}
