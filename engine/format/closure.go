package format

import (
	"bytes"
	"slices"
	"strings"
)

// closure is what the outline of a text says about its end. It needs no grammar, so it also serves for a dialect that
// our parser stops in.
type closure uint8

const (
	unclear  closure = iota
	closed           // all that it opens is closed, and nothing more
	unclosed         // it ends inside something that it opened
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

func jsonClosure(src []byte) closure {
	if bytes.HasPrefix(bytes.TrimLeft(src, jsonSpace), []byte("[")) {
		return bracketClosure(src, '[', ']')
	}
	return bracketClosure(src, '{', '}')
}

func luaClosure(src []byte) closure { return bracketClosure(src, '{', '}') }

// bracketClosure gives a text the benefit of the doubt: it is closed if it is so under any lexing.
func bracketClosure(src []byte, opener, closer byte) closure {
	closes := func(l lexing) bool {
		depth, inString := l.depth(src, opener, closer)
		return depth == 0 && !inString
	}
	if slices.ContainsFunc(lexings, closes) {
		return closed
	}
	depth, inString := lexings[0].depth(src, opener, closer)
	derailed := inString && bytes.HasSuffix(trimEnd(src), []byte{closer})
	if depth > 0 && !derailed && onlyText(src) {
		return unclosed
	}
	return unclear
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
			at += len(iniLine(src[at:]))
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
	at := plainSpace(src, 0)
	return at == len(src) || strings.IndexByte(",:]}", src[at]) >= 0
}

// xmlClosure counts the tags that have the document element's name.
func xmlClosure(src []byte) closure {
	p, ok := startXML(src, nil)
	if !ok {
		return unclear
	}
	p.document()
	starts, ends := countTags(src, "<"+string(p.root)), countTags(src, "</"+string(p.root))
	body, bracketed := bytes.CutSuffix(trimEnd(src), []byte(">"))
	endsWithRoot := bracketed && bytes.HasSuffix(trimEnd(body), []byte("</"+string(p.root)))
	selfClosed := bracketed && bytes.HasSuffix(body, []byte("/")) && p.tags == 1
	switch {
	case len(p.root) == 0, selfClosed:
		return unclear
	case endsWithRoot && starts == ends:
		return closed
	case !endsWithRoot && starts > ends:
		return unclosed
	}
	return unclear
}

func countTags(src []byte, start string) (count int) {
	for {
		_, after, found := bytes.Cut(src, []byte(start))
		if !found {
			return count
		}
		if len(after) > 0 && (after[0] == '>' || xmlIsSpace(after[0])) {
			count++
		}
		src = after
	}
}

// trimEnd takes off the space and the padding that a text ends with.
func trimEnd(src []byte) []byte { return bytes.TrimRight(src, jsonSpace+"\x00") }

// onlyText reports whether src has no control characters but white space and zeros.
func onlyText(src []byte) bool {
	return !slices.ContainsFunc(src, func(c byte) bool { return c < ' ' && c != 0 && !spaceBytes[c] })
}

// closesIfUnescaped reports whether a text that seems to end inside a string is finished after all, by a writer that
// escapes nothing: a string ends with a backslash, or holds a quote. parses says whether a text is whole.
func closesIfUnescaped(src []byte, parses func([]byte) bool) bool {
	src = trimEnd(src)
	closes := bytes.HasSuffix(src, []byte("}")) || bytes.HasSuffix(src, []byte("]"))
	if !closes || len(src) > largePayload { // the budget of memory does not cover the copy
		return false
	}
	if bytes.Contains(src, []byte(`\"`)) {
		return parses(bytes.ReplaceAll(src, []byte(`\"`), []byte(`/"`)))
	}
	last := bytes.LastIndexByte(src, '"')
	stray := bytes.LastIndexByte(src[:max(last, 0)], '"')
	return stray >= 0 && parses(slices.Concat(src[:stray], src[stray+1:]))
}
