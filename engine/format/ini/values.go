package ini

import (
	"bytes"
	"errors"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/format/internal/textline"
	"savescope/engine/layer/textenc"
	"savescope/engine/tree"
)

// ReadValues reads what var_to_str writes: one value, or several that each start a line. It claims only a text with
// something in it that JSON does not have. It never proves a file whole, since another value may be to come.
func ReadValues(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	src, ok := textenc.Decode(payload)
	src = lex.TrimEnd(src)
	if !ok || !mayBeValues(src) {
		return decode.Reading{}, false
	}
	p := scanValues(src, nil)
	if p.constructors == 0 || errors.Is(p.Err, decode.ErrSyntax) {
		return decode.Reading{}, false
	}
	if b != nil {
		scanValues(src, b)
	}
	if p.Err != nil {
		return decode.Stopped("Godot's var_to_str", p.Err, p.At, len(payload)).Doubted(), true
	}
	return decode.Reading{}, true
}

func mayBeValues(src []byte) bool {
	at := lex.SkipSpace(src, 0)
	return at < len(src) && (lex.IsLetter(src[at]) || lex.IsDigit(src[at]) || bytes.ContainsAny(src[at:at+1], `{["-&^`))
}

func scanValues(src []byte, b *decode.Builder) literalParser {
	p := literalParser{Cursor: decode.Cursor{Data: src}, b: b}
	for p.next(); p.Err == nil && p.Left() > 0; p.next() {
		from := p.At
		p.value(0)
		if p.Err == nil && !endsLine(src[p.At:]) {
			p.Fail(decode.ErrSyntax)
		}
		if p.Err == nil && b.Editing() {
			b.Member(lineStart(src, from), textline.Next(src, p.At))
		}
	}
	if b.Mark() > 1 {
		b.Close(tree.List, 0)
		b.Note(noteLines)
	}
	return p
}
