package lex

import (
	"bytes"
	"slices"
	"strings"

	"savescope/engine/format/internal/decode"
)

// Closure is what the brackets or tags of a text say about its end. It needs no grammar, so it also serves for a
// dialect that our parser stops in.
type Closure uint8

// The closures.
const (
	Unclear  Closure = iota
	Closed           // all that it opens is closed, and nothing more
	Unclosed         // it ends inside something that it opened
)

// lexing is one guess at how a writer marks the text in which brackets do not count.
type lexing struct {
	quotes   string // what may start a string
	verbatim bool   // a backslash escapes nothing
	loose    bool   // a quote ends a string only before punctuation, since the writer does not escape it
	comments bool   // #, // and -- start a comment
}

// lexings has the usual one first.
var lexings = []lexing{
	{quotes: `"`},
	{quotes: `"'`},
	{quotes: `"'`, comments: true},
	{quotes: `"`, verbatim: true},
	{quotes: `"`, verbatim: true, loose: true},
	{},
}

// BracketClosure gives a text the benefit of the doubt: it is closed if it is so under any lexing.
func BracketClosure(src []byte, opener, closer byte) Closure {
	closes := func(l lexing) bool {
		depth, inString := l.depth(src, opener, closer)
		return depth == 0 && !inString
	}
	if slices.ContainsFunc(lexings, closes) {
		return Closed
	}
	depth, inString := lexings[0].depth(src, opener, closer)
	strayQuote := inString && bytes.HasSuffix(TrimEnd(src), []byte{closer})
	if depth > 0 && !strayQuote && OnlyText(src) {
		return Unclosed
	}
	return Unclear
}

// depth returns how many brackets are open at the end, or -1 as soon as one too many is closed.
func (l lexing) depth(src []byte, opener, closer byte) (depth int, inString bool) {
	for at := 0; at < len(src) && depth >= 0; at++ {
		switch c := src[at]; {
		case c == opener:
			depth++
		case c == closer:
			depth--
		case strings.IndexByte(l.quotes, c) >= 0:
			at = l.stringEnd(src, at)
			inString = at == len(src)
		case l.comments && (c == '#' || (c == '/' || c == '-') && at > 0 && src[at-1] == c):
			at += len(FirstLine(src[at:]))
		}
	}
	return depth, inString
}

// stringEnd returns the offset of the quote that ends a string, or the length of src.
func (l lexing) stringEnd(src []byte, start int) int {
	for at := start + 1; at < len(src); at++ {
		if src[at] == '\\' && !l.verbatim {
			at++
		} else if src[at] == src[start] && (!l.loose || startsWithPunctuation(src[at+1:])) {
			return at
		}
	}
	return len(src)
}

func startsWithPunctuation(src []byte) bool {
	at := SkipSpace(src, 0)
	return at == len(src) || strings.IndexByte(",:]}", src[at]) >= 0
}

// ClosesIfUnescaped reports whether a text that seems to end inside a string is finished after all, by a writer that
// escapes nothing: a string ends with a backslash, or holds a quote. parses says whether a text is whole.
func ClosesIfUnescaped(src []byte, parses func([]byte) bool) bool {
	src = TrimEnd(src)
	closes := bytes.HasSuffix(src, []byte("}")) || bytes.HasSuffix(src, []byte("]"))
	if !closes || len(src) > decode.LargePayload { // the budget of memory does not cover the copy
		return false
	}
	if bytes.Contains(src, []byte(`\"`)) {
		return parses(bytes.ReplaceAll(src, []byte(`\"`), []byte(`/"`)))
	}
	last := bytes.LastIndexByte(src, '"')
	stray := bytes.LastIndexByte(src[:max(last, 0)], '"')
	return stray >= 0 && parses(slices.Concat(src[:stray], src[stray+1:]))
}
