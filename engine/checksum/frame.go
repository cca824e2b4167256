package checksum

import (
	"bytes"
	"crypto/md5"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"savescope/engine/format"
	"savescope/engine/format/outline"
)

// A frame is what comes before and after the document in a payload: a digest's bytes, a line or a comment with one.

// longestMargin bounds what is taken for one side of a frame.
const longestMargin = 1200

const blanks = " \t\r\n"

var opening = regexp.MustCompile(`[{[<]`)

// findBody finds the body of a file that is no document as a whole, because of its frame.
func (s *Save) findBody() {
	if s.findTail() {
		return
	}
	// JSON or XML after a line with a digest may also read as lines, or as the start of an INI file.
	isOther := s.file.Tree != nil && !s.file.HasOutline() && !s.file.Lenient()
	isDocument := s.file.Editable() && !s.file.IsLines() && (s.file.Cause == "" || isOther)
	isClosed := s.file.Proof == format.Broken || s.file.Wrapped || s.file.Refusal != nil
	if isDocument || isClosed || s.file.Members() != nil {
		return
	}
	const mostStarts = 8 // a digest's own bytes may look like one
	text := s.file.Text()
	for _, start := range opening.FindAllIndex(text[:min(len(text), longestMargin)], mostStarts) {
		from := start[0]
		root, ok := format.FirstValue(text[from:])
		to := from + root.Value.To
		if !ok || len(text)-to > longestMargin {
			continue
		}
		head, body, tail := text[:from], text[from:to], text[to:]
		if !isFrame(head, body, tail) {
			continue
		}
		if doc := format.Open(body, s.layers); doc.HasOutline() && doc.Cause == "" && len(doc.Layers) == 0 {
			s.Body, s.head, s.tail = &doc, head, tail
			return
		}
	}
}

// findTail finds the body of a text that has no outline, and whose tree shows the bytes after it.
func (s *Save) findTail() bool {
	if !s.file.NestsBody() || s.file.IsJSON() || s.file.Tree == nil || s.file.Cause == "" {
		return false
	}
	tail := []byte(s.file.Tree.At(toLastValue(s.file.Tree)).Text)
	body, ok := bytes.CutSuffix(s.file.Text(), tail)
	if !ok || len(tail) > longestMargin || s.file.Proof == format.Broken {
		return false
	}
	doc := format.Open(body, s.layers)
	if doc.Kind() != s.file.Format || doc.Proof != format.Whole || doc.Tree == nil {
		return false
	}
	s.Body, s.tail = &doc, tail
	return true
}

// isFrame takes any tail, but only a head with a digest: other bytes there may be of a format that we do not know.
func isFrame(head, body, tail []byte) bool {
	if isBlank(head) {
		return !isBlank(tail)
	}
	if bytes.ContainsAny(head, "{[<") && isText(head) { // the body is only a part of something
		return false
	}
	for _, c := range candidatesIn(head) {
		if _, verified := c.find(subjectsOf(c, head, body, tail, false)); verified || c.suspect {
			return true
		}
	}
	return false
}

func isBlank(margin []byte) bool { return len(bytes.Trim(margin, blanks+"\x00")) == 0 }

func isText(margin []byte) bool {
	isControl := func(r rune) bool { return r < ' ' && r != '\t' && r != '\r' && r != '\n' }
	return utf8.Valid(margin) && !bytes.ContainsFunc(margin, isControl)
}

// candidate is a possible digest in a margin or a sidecar.
type candidate struct {
	from, to int
	readings []digest
	suspect  bool
}

var candidateWord = regexp.MustCompile(`(?:[[:xdigit:]]{2}-){3,}[[:xdigit:]]{2}|-?[\w+/][\w+/-]*=?=?`)

// candidatesIn finds the digests that a text spells, or takes all of the bytes for one.
func candidatesIn(margin []byte) (candidates []candidate) {
	const mostCandidates = 64
	if isText(margin) {
		for _, at := range candidateWord.FindAllIndex(margin, mostCandidates) {
			word := string(margin[at[0]:at[1]])
			line := margin[bytes.LastIndexByte(margin[:at[0]], '\n')+1 : at[0]]
			value, label := shapeOf(word), readName(string(line))
			isKey := bytes.HasPrefix(margin[at[1]:], []byte(`"=`))
			bare := label == name{} && value == long && !guid.MatchString(word) && !isKey
			if value >= short {
				suspect := bare || label.suggests(value, surroundings{})
				candidates = append(candidates, candidate{at[0], at[1], readDigest(word), suspect})
			}
		}
	}
	ends := []outline.Range{{From: 0, To: len(margin)}}
	for _, lineEnd := range []string{"\n", "\r\n"} {
		if bytes.HasPrefix(margin, []byte(lineEnd)) {
			ends = append(ends, outline.Range{From: len(lineEnd), To: len(margin)})
		}
		if bytes.HasSuffix(margin, []byte(lineEnd)) {
			ends = append(ends, outline.Range{From: 0, To: len(margin) - len(lineEnd)})
		}
	}
	for _, r := range ends {
		if raw := margin[r.From:r.To]; slices.Contains(digestSizes, len(raw)) {
			suspect := len(raw) >= md5.Size && !isText(raw)
			candidates = append(candidates, candidate{r.From, r.To, readBytes(raw), suspect})
		}
	}
	return candidates
}

// find returns the first of some contents from which the candidate can be reproduced.
func (c candidate) find(contents [][]byte) (recipe, bool) {
	for i, data := range contents {
		if m, ok := reproduce(c.readings, data); ok {
			return recipe{subject{member: i}, m}, true
		}
	}
	return recipe{}, false
}

// subjectsOf returns what a candidate in the head or the tail may cover. The same margins give the same order.
func subjectsOf(c candidate, head, body, tail []byte, inTail bool) (contents [][]byte) {
	befores, afters := [][]byte{nil}, [][]byte{nil}
	if inTail {
		befores = append(befores, head)
		for i := range c.from {
			if tail[i] == '\n' || i == c.from-1 {
				afters = append(afters, tail[:i+1])
			}
		}
	} else {
		afters = append(afters, tail)
		for i := c.to; i < len(head); i++ {
			if i == c.to || head[i-1] == '\n' {
				befores = append(befores, head[i:])
			}
		}
	}
	const mostLines = 4
	for _, before := range befores[:min(len(befores), mostLines)] {
		for _, after := range afters[:min(len(afters), mostLines)] {
			contents = append(contents, slices.Concat(before, body, after))
		}
	}
	return contents
}

// framed is a text in three parts.
type framed struct{ head, body, tail []byte }

// frameOf splits the text that a body has in the save. Its own comments count as frame too.
func (s Save) frameOf(body *format.Document) (framed, error) {
	root, err := body.Outline()
	if err != nil {
		return framed{}, err
	}
	text, at := root.Text, root.Value
	return framed{slices.Concat(s.head, text[:at.From]), text[at.From:at.To], slices.Concat(text[at.To:], s.tail)}, nil
}

// reframe returns the payload that has another body, with the digests around it recomputed.
func (s Save) reframe(body *format.Document, report *Report) ([]byte, error) {
	if !s.Body.HasOutline() && len(s.tail) > 0 {
		old := framed{body: s.Body.Text(), tail: s.tail}
		tail := old.updateMargin(framed{body: body.Text()}, true, true, report)
		return s.file.Encode(slices.Concat(body.Text(), tail))
	}
	if !s.Body.HasOutline() {
		return s.relined(body, report)
	}
	old, oldErr := s.frameOf(s.Body)
	if s.Body == s.file && errors.Is(oldErr, outline.ErrNoOutline) {
		return body.Payload, nil
	}
	now, nowErr := s.frameOf(body)
	if err := errors.Join(oldErr, nowErr); err != nil {
		return nil, err
	}
	if s.Body == s.file && isBlank(old.head) && isBlank(old.tail) {
		return body.Payload, nil
	}
	now.head = old.updateMargin(now, false, !isBlank(s.head), report)
	now.tail = old.updateMargin(now, true, !isBlank(s.tail), report)
	return s.file.Encode(slices.Concat(now.head, now.body, now.tail))
}

var number = regexp.MustCompile(`\b\d+\b`)

// updateMargin returns one margin for the new text. Bytes that are foreign to the format count as a checksum unless a
// digest accounts for them, since they may be one of a kind that we do not know, or a length.
func (old framed) updateMargin(now framed, inTail, foreign bool, report *Report) []byte {
	margin, place := old.head, placeBefore
	if inTail {
		margin, place = old.tail, placeAfter
	}
	if len(margin) > longestMargin && !foreign { // a long comment is prose
		return margin
	}
	result, rest := margin, margin
	verified, unverified := false, false
	for _, c := range candidatesIn(margin) {
		r, ok := c.find(subjectsOf(c, old.head, old.body, old.tail, inTail))
		if !ok || verified {
			unverified = unverified || c.suspect
			continue
		}
		data := subjectsOf(c, now.head, now.body, old.tail, inTail)[r.member]
		result = slices.Concat(margin[:c.from], []byte(r.apply(data)), margin[c.to:])
		rest = slices.Concat(margin[:c.from], margin[c.to:])
		verified = true
		report.Recomputed = append(report.Recomputed, Recomputed{place, r.algorithm.Name})
	}
	hasLength := slices.ContainsFunc(number.FindAll(rest, -1), func(n []byte) bool { return old.measuredBy(string(n)) })
	if unverified || foreign && (!verified || hasLength && len(now.body) != len(old.body)) {
		report.unverified(place)
	}
	return result
}

// measuredBy reports whether a number could be the length of the text, with or without its frame.
func (f framed) measuredBy(digits string) bool {
	n, err := strconv.Atoi(digits)
	return err == nil && n >= utf8.RuneCount(f.body) && n <= len(f.head)+len(f.body)+len(f.tail)
}
