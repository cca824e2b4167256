package yamlfmt

import (
	"bytes"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/format/internal/textline"
)

// cursor passes over a text that the library has read, to find the offsets that the library does not give. Between
// its calls it is at the end of a token. It fails where the text is not as the library's nodes lead it to expect.
type cursor struct{ decode.Cursor }

// next returns where the next token starts.
func (c *cursor) next() int {
	at := lex.SkipSpace(c.Data, c.At)
	for at < len(c.Data) && c.Data[at] == '#' {
		at = lex.SkipSpace(c.Data, textline.End(c.Data, at))
	}
	return at
}

func (c *cursor) sees(token string) bool { return bytes.HasPrefix(c.Data[c.next():], []byte(token)) }

func (c *cursor) accept(token string) bool {
	found := c.sees(token)
	if found {
		c.At = c.next() + len(token)
	}
	return found
}

func (c *cursor) expect(token string) {
	if !c.accept(token) {
		c.Fail(decode.ErrSyntax)
	}
}

// acceptAlone is accept for a token that would be the start of a word without the space after it.
func (c *cursor) acceptAlone(token string) bool {
	end := c.next() + len(token)
	return (end >= len(c.Data) || lex.SpaceBytes[c.Data[end]]) && c.accept(token)
}

// documentStart passes over the markers and directives between two documents, up to one "---".
func (c *cursor) documentStart() {
	for c.acceptAlone("...") || c.sees("%") {
		if c.accept("%") {
			c.At = textline.End(c.Data, c.At)
		}
	}
	c.acceptAlone("---")
}

// tag passes over a tag, and returns where it is.
func (c *cursor) tag() decode.Range {
	start := c.next()
	c.expect("!")
	for c.Left() > 0 && !lex.SpaceBytes[c.Data[c.At]] {
		c.At++
	}
	return decode.Range{From: start, To: c.At}
}

// quoted passes over a scalar in quotes.
func (c *cursor) quoted(quote byte) {
	c.expect(string(quote))
	for ; c.Left() > 0; c.At++ {
		switch char := c.Data[c.At]; {
		case c.Left() > 1 && quote == '"' && char == '\\':
			c.At++
		case c.Left() > 1 && quote == '\'' && char == quote && c.Data[c.At+1] == quote:
			c.At++
		case char == quote:
			c.At++
			return
		}
	}
	c.Fail(decode.ErrSyntax)
}

// words passes over a scalar that has no escapes, and so differs from its value only in white space.
func (c *cursor) words(value string) {
	for i := range len(value) {
		if lex.SpaceBytes[value[i]] {
			continue
		}
		c.At = lex.SkipSpace(c.Data, c.At)
		if c.Left() == 0 || c.Data[c.At] != value[i] {
			c.Fail(decode.ErrSyntax)
			return
		}
		c.At++
	}
}

var headerBytes = lex.ByteSet("|>+-0123456789")

// block passes over a scalar that starts with | or >.
func (c *cursor) block(value string) {
	headerEnd := lex.SkipBytes(c.Data, c.next(), &headerBytes)
	lineEnd := textline.End(c.Data, headerEnd)
	c.At = lineEnd
	c.words(value)
	if c.At == lineEnd {
		c.At = headerEnd
	} else {
		c.At = textline.End(c.Data, c.At)
	}
}

var blankBytes = lex.ByteSet(" \t")

// withComment returns where the comment after the last token ends, or where that token does.
func (c *cursor) withComment() int {
	at := lex.SkipBytes(c.Data, c.At, &blankBytes)
	if at < len(c.Data) && c.Data[at] == '#' {
		return textline.End(c.Data, at)
	}
	return c.At
}
