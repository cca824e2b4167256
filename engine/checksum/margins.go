package checksum

import (
	"bytes"
	"crypto/md5"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"

	"savescope/engine/format"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

// The names of the digests that are no field.
const (
	placeBefore = "the digest before the document"
	placeAfter  = "the digest after the document"
)

// noteDigests reports the layers that are a digest, which Rewrap recomputes.
func (r *Report) noteDigests(file *format.Document) {
	for _, d := range file.Digests() {
		place := placeBefore
		if d.After {
			place = placeAfter
		}
		r.Recomputed = append(r.Recomputed, Recomputed{place, d.Algorithm})
	}
}

func (r *Report) unverified(name string) {
	if !slices.Contains(r.Unverified, name) {
		r.Unverified = append(r.Unverified, name)
	}
}

// trailerSizes are those of the digests that games put after a save.
var trailerSizes = []int{4, 16, 20, 32}

// findTrailer takes off a digest that follows a compressed stream and is not of that stream, without which the layers
// can be put back.
func (s *Save) findTrailer() {
	if s.file.Tree == nil || s.file.CannotRewrap() == nil {
		return
	}
	for _, size := range slices.Concat(trailerSizes, []int{8, 40, 64}) { // also in hex
		end := max(len(s.data)-size, 0)
		doc := format.Open(s.data[:end], s.layers)
		if doc.CannotRewrap() == nil && doc.Kind() == s.file.Kind() && doc.Tree != nil {
			s.Body, s.file, s.trailer = &doc, &doc, s.data[end:]
			return
		}
	}
}

// newTrailer returns the trailer for another payload. It can be verified only if it is of the payload.
func (s Save) newTrailer(payload []byte, report *Report) []byte {
	if len(s.trailer) == 0 {
		return nil
	}
	m, ok := reproduce(slices.Concat(readBytes(s.trailer), readDigest(string(s.trailer))), s.file.Payload)
	if !ok {
		report.unverified(placeAfter)
		return s.trailer
	}
	report.Recomputed = append(report.Recomputed, Recomputed{placeAfter, m.algorithm.Name})
	return []byte(m.apply(payload))
}

var (
	hexDigest = regexp.MustCompile(`^\s*(?:[[:xdigit:]]{8}|[[:xdigit:]]{32}|[[:xdigit:]]{40}|[[:xdigit:]]{64})\s*$`)
	letters   = regexp.MustCompile(`^[\w ]+$`)
)

// endsWithDigest reports whether bytes that look like a digest follow the document. One that holds is a layer, and so
// is not here.
func endsWithDigest(doc *format.Document) bool {
	last := doc.Tree.At(toLastValue(doc.Tree))
	save, isTail := bytes.CutSuffix(doc.Payload, []byte(last.Text))
	if !isTail || last.Branch() || doc.Cause == "" && last.Key != "$trailing" {
		return false
	}
	const unrealsEnd = "\x00\x00\x00\x00"
	return looksLikeDigest(last.Text, save) || looksLikeDigest(strings.TrimPrefix(last.Text, unrealsEnd), save)
}

// toLastValue returns the way to the place where a format shows the bytes after its end.
func toLastValue(n *tree.Node) (trail tree.Trail) {
	for ; len(n.Children) > 0; n = &n.Children[len(n.Children)-1] {
		trail = append(trail, len(n.Children)-1)
	}
	return trail
}

// looksLikeDigest tells a digest from the tail of a longer save, which tends to end as the save itself does.
func looksLikeDigest(tail string, save []byte) bool {
	switch {
	case hexDigest.MatchString(tail):
		return true
	case len(tail) == crc32.Size:
		isPlain := strings.Count(tail, "\x00") > 1 || letters.MatchString(tail)
		return !isPlain && !bytes.HasSuffix(save, []byte(tail[crc32.Size-1:]))
	case len(tail) < md5.Size || !slices.Contains(trailerSizes, len(tail)):
		return false
	}
	return layer.LooksLikeDigest([]byte(tail)) && !bytes.HasSuffix(save, []byte(tail[len(tail)-2:]))
}

// byLines takes a text's first and last lines for its frame, where those end with something that could be a digest
// and is no field's value.
func byLines(doc *format.Document) framed {
	text := doc.Text()
	start := bytes.IndexByte(text, '\n') + 1
	end := bytes.LastIndexByte(bytes.TrimRight(text, blanks), '\n')
	if end > 0 && text[end-1] == '\r' {
		end--
	}
	if end < 0 || !mayHoldDigest(text[end:], doc.Tree) {
		end = len(text)
	}
	if start > end || !mayHoldDigest(text[:start], doc.Tree) {
		start = 0
	}
	return framed{text[:start], text[start:end], text[end:]}
}

func mayHoldDigest(line []byte, root *tree.Node) bool {
	if len(line) > longestMargin || !isText(line) {
		return false
	}
	return slices.ContainsFunc(candidatesIn(line), func(c candidate) bool {
		word := string(line[c.from:c.to])
		if c.readings == nil || len(bytes.Trim(line[c.to:], blanks+`"'*/;`)) > 0 {
			return false
		}
		_, isField := root.Next(nil, false, func(n *tree.Node) bool { return n.Text == word })
		return !isField || word == string(bytes.Trim(line, blanks))
	})
}

func isSuspect(c candidate) bool { return c.suspect }

// relined returns the payload of a format with no outline, with the digests in its first and last lines recomputed.
func (s Save) relined(body *format.Document, report *Report) ([]byte, error) {
	last := s.Body.Tree.At(toLastValue(s.Body.Tree))
	if endsWithDigest(s.Body) && bytes.HasSuffix(body.Payload, []byte(last.Text)) { // else the change is to those bytes
		report.unverified(placeAfter)
		return body.Payload, nil
	}
	if !s.Body.IsText() {
		return body.Payload, nil
	}
	old, text := byLines(s.Body), body.Text()
	// A line that the change is to, or that is no longer at its end, is a part of the body and stays as it is.
	if !bytes.HasPrefix(text, old.head) {
		old.head, old.body = nil, slices.Concat(old.head, old.body)
	}
	if !bytes.HasSuffix(text[len(old.head):], old.tail) {
		if bytes.Contains(text, bytes.TrimSpace(old.tail)) && slices.ContainsFunc(candidatesIn(old.tail), isSuspect) {
			report.unverified(placeAfter) // a field has been added after it
		}
		old.body, old.tail = slices.Concat(old.body, old.tail), nil
	}
	if len(old.head)+len(old.tail) == 0 {
		return body.Payload, nil
	}
	now := framed{old.head, text[len(old.head) : len(text)-len(old.tail)], old.tail}
	now.head = old.updateMargin(now, false, false, report)
	now.tail = old.updateMargin(now, true, false, report)
	return body.Encode(slices.Concat(now.head, now.body, now.tail))
}
