package format

import (
	"bytes"
	"fmt"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/layer/textenc"
)

// A crash leaves zeros where the file's size reached the disk and its bytes did not. These are the lengths of
// a run of zeros that mean something.
const (
	textHole   = 2   // in a text. One zero is a character, or ends a C string.
	binaryHole = 64  // at the place where a binary format stops
	sectorHole = 512 // anywhere
)

// zeroRun returns the first run of at least so many zeros, or else the zeros that src ends with, which may be none.
func zeroRun(src []byte, from, least int) (start, end int) {
	at := bytes.Index(src[from:], make([]byte, least))
	if at < 0 {
		return len(bytes.TrimRight(src, "\x00")), len(src)
	}
	start = len(bytes.TrimRight(src[:from+at], "\x00"))
	return start, len(src) - len(bytes.TrimLeft(src[start:], "\x00"))
}

func hasZeroRun(src []byte, least int) bool { return bytes.Contains(src, make([]byte, least)) }

func stopsAtZeros(at int) string { return fmt.Sprintf("it stops parsing at zeros, from byte %d", at) }

// hole returns the first zeros in a text that are no part of its values, and false if there are none.
func (t *textForm) hole(src []byte) (start, end int, found bool) {
	start, end = zeroRun(src, 0, textHole)
	if start == end || !lex.OnlyText(src) {
		return 0, 0, false
	}
	// A game may write the whole of a fixed buffer as a string: "Bob\0\0\0".
	endsValue := end < len(src) && strings.IndexByte("\"'<\r\n", src[end]) >= 0
	if endsValue && len(src) <= decode.LargePayload && !hasZeroRun(src, sectorHole) {
		r, claimed := t.read(bytes.ReplaceAll(lex.TrimEnd(src), []byte{0}, []byte("?")), nil)
		return start, end, !claimed || r.Cause != ""
	}
	return start, end, true
}

// zeroed says why a text that stops parsing is broken, if it surely is of its format until it comes to zeros.
func (t *textForm) zeroed(payload []byte) string {
	src := textenc.Text(payload)
	start, _, found := t.hole(src)
	if !found {
		return ""
	}
	if r, claimed := t.read(src[:start], nil); !claimed || r.Proof != Broken {
		return ""
	}
	return stopsAtZeros(start)
}

// zeroedSince is zeroed for a text whose format only its previous version shows, or that can end at any line.
func (t *textForm) zeroedSince(src, before []byte) string {
	start, end, found := t.hole(src)
	if !found || end-start < textHole || hasZeroRun(before, textHole) {
		return ""
	}
	r, claimed := t.read(src[:start], nil)
	if claimed && (r.Proof == Whole || r.Ended || r.Proof == Unparsed && t.closure(src[:start]) == lex.Closed) {
		return "" // it is finished, and the zeros are padding
	}
	const signature = 4
	sameStart := bytes.HasPrefix(before, src[:min(start, signature)]) && (start > 0 || end >= binaryHole)
	if !claimed && !sameStart {
		return ""
	}
	return stopsAtZeros(start)
}

// zeroedBinary says why a binary payload is broken, if it reads well up to some zeros and then stops in them.
func zeroedBinary(f *row, payload []byte, stop int) string {
	start, end := zeroRun(payload, max(0, stop-binaryHole), binaryHole)
	if start == end {
		return ""
	}
	before, _ := f.read(payload[:start], nil)
	after, _ := f.read(payload[:end], nil)
	if !before.Early || after.Early {
		return ""
	}
	return stopsAtZeros(start)
}

// turnedToZeros says why a file is broken if it has a run of zeros unlike any in the last good version, is of that
// version's kind up to there, and can no longer be read as well as that one.
func (c comparison) turnedToZeros() string {
	start, found := newZeroRun(c.data, c.good)
	if !found || c.readsAsWell() {
		return ""
	}
	cut := c
	cut.data, cut.now = c.data[:start], new(check(c.data[:start], c.opts))
	if !cut.brokenAsBefore() && cut.damage() == "" {
		return ""
	}
	return stopsAtZeros(start)
}

// newZeroRun finds a sector of zeros that is twice as long as any run in an earlier version. Failing that, it finds
// zeros at the end that are twice as long as those that the earlier version ends with.
func newZeroRun(data, before []byte) (start int, found bool) {
	start, end := zeroRun(data, 0, max(sectorHole, 2*longestZeroRun(before)))
	padding := len(before) - len(bytes.TrimRight(before, "\x00"))
	return start, end-start >= max(binaryHole, 2*padding)
}

func longestZeroRun(src []byte) (longest int) {
	run := 0
	for _, c := range src {
		if c != 0 {
			run = 0
			continue
		}
		run++
		longest = max(longest, run)
	}
	return longest
}

// readsAsWell reports whether the file opens as far as the last good version did.
func (c comparison) readsAsWell() bool {
	now, before := c.now, c.before
	switch {
	case now.Proof == Whole:
		return true
	case now.Kind() != before.Kind():
		return false
	}
	return now.Cause == "" || now.ended || before.Cause != "" && !before.ended
}
