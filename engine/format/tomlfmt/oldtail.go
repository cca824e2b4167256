package tomlfmt

import (
	"bytes"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
)

// RulesOutOldTail reports whether a text is sound TOML in which no key starts at an offset. The end of an old line
// can pass for a key, and for nothing else.
func RulesOutOldTail(src []byte, at int) bool {
	p := parser{Cursor: decode.Cursor{Data: bytes.TrimRight(src, "\x00")}}
	p.document()
	key, _, assigns := bytes.Cut(lex.FirstLine(src[at:]), []byte(" ="))
	return p.Err == nil && (!assigns || len(key) == 0 || lex.SkipBytes(key, 0, &bareBytes) < len(key))
}
