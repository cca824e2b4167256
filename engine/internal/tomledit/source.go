package tomledit

import (
	"slices"
	"strings"
)

// source is the text of a document. Its methods find positions in it, and never change it.
type source struct{ text string }

// span is a range of the text's bytes.
type span struct{ start, end int }

// skipSpace passes over white space and comments.
func (s source) skipSpace(at int) int {
	for {
		at = len(s.text) - len(strings.TrimLeft(s.text[at:], " \t\r\n"))
		if !strings.HasPrefix(s.text[at:], "#") {
			return at
		}
		at = s.lineEnd(at)
	}
}

// comma returns the position of the comma that follows an item, or -1.
func (s source) comma(after int) int {
	if at := s.skipSpace(after); strings.HasPrefix(s.text[at:], ",") {
		return at
	}
	return -1
}

// nextItem returns where the next item or the closing bracket is.
func (s source) nextItem(after int) int {
	if comma := s.comma(after); comma >= 0 {
		after = comma + 1
	}
	return s.skipSpace(after)
}

func (s source) lineStart(at int) int { return strings.LastIndexByte(s.text[:at], '\n') + 1 }

// lineEnd returns the position just past a line's newline.
func (s source) lineEnd(at int) int {
	if i := strings.IndexByte(s.text[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(s.text)
}

func (s source) lineOf(at int) int { return strings.Count(s.text[:at], "\n") + 1 }

// aboveComments returns the start of a line or, if comments stand right above it, of the first of those.
func (s source) aboveComments(at int) int {
	at = s.lineStart(at)
	for at > 0 {
		above := s.lineStart(at - 1)
		if !strings.HasPrefix(strings.TrimSpace(s.text[above:at]), "#") {
			break
		}
		at = above
	}
	return at
}

// indent returns the white space before a position, and false if its line has anything else before it.
func (s source) indent(at int) (string, bool) {
	before := s.text[s.lineStart(at):at]
	return before, strings.TrimSpace(before) == ""
}

// removal returns the change that removes a span and the spaces after it, and its line too if nothing else is on it.
func (s source) removal(gone span) change {
	gone.end = len(s.text) - len(strings.TrimLeft(s.text[gone.end:], " \t"))
	_, first := s.indent(gone.start)
	if end := s.lineEnd(gone.end); first && strings.TrimSpace(s.text[gone.end:end]) == "" {
		gone = span{s.lineStart(gone.start), end}
	}
	return change{gone, ""}
}

// comments returns the comments inside a value, one to a line.
func (s source) comments(v value) string {
	inner := slices.Clone(v.elements)
	for _, member := range v.members {
		inner = append(inner, value{span: span{member.start, member.value.start}}, member.value)
	}
	if !strings.ContainsAny(s.text[v.start:v.start+1], "[{") {
		return ""
	}
	var found strings.Builder
	between := func(start, end int) {
		for line := range strings.Lines(s.text[start:end]) {
			if i := strings.IndexByte(line, '#'); i >= 0 {
				found.WriteString(strings.TrimRight(line[i:], "\r\n") + "\n")
			}
		}
	}
	at := v.start
	for _, item := range inner {
		between(at, item.start)
		found.WriteString(s.comments(item))
		at = item.end
	}
	between(at, v.end)
	return found.String()
}

// removePair returns the change that removes a pair, and keeps the comments that were inside it.
func (s source) removePair(p pair) change {
	c := s.removal(p.span)
	c.text = s.comments(p.value)
	return c
}

// headerLine returns a header as it is spelled, since in TOML another letter case would start another list.
func (s source) headerLine(t table) string { return s.text[t.header.start:t.header.end] + "\n" }
