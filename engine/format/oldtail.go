package format

import (
	"bytes"
	"fmt"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
)

// A game that opens its save without truncating it writes over the old bytes. If it stops halfway, or has less to
// write, the file keeps its size and the old save's tail.

const oldTail = "the previous version's tail"

func stopsAtOldTail(at int) string {
	return fmt.Sprintf("it stops parsing at %s, near byte %d", oldTail, at)
}

// BlamesOldTail reports whether a cause of damage is the previous version's tail. That version may have been damaged
// too, so the last good one is not enough to judge the file again.
func BlamesOldTail(cause string) bool { return strings.Contains(cause, oldTail) }

// ownPart returns how much of src comes before the end that it shares with an earlier version.
func ownPart(src, before []byte) int {
	own := len(src)
	for other := len(before); own > 0 && other > 0 && src[own-1] == before[other-1]; other-- {
		own--
	}
	return own
}

// stopsAfter reports whether a format finds no fault in the first bytes of a payload, but for their ending there.
func stopsAfter(read decode.Reader, payload []byte, own int) bool {
	r, _ := read(payload[:own], nil)
	return r.Early || r.Cause == ""
}

// overwritten reports whether a text stops parsing because of what it shares with an earlier version of its size.
// was is the reading of the last good version, which shows what this game's sound saves stop at.
func (t *textForm) overwritten(src, before []byte, was decode.Reading) bool {
	own := ownPart(src, before)
	if own == 0 || len(lex.TrimEnd(src[own:])) == 0 {
		return false
	}
	if t.hasOldTail != nil {
		return t.hasOldTail(src, before, own)
	}
	now, claimed := t.read(src, nil)
	switch {
	case !claimed || !now.Stops():
		return false
	case now.Ended && src[now.At] == 0:
		return false // the game ends its text with a zero, and reads no further
	case now.Ended && was.Ended:
		// Both have a trailer, such as a checksum. The old text's own end must be in what they share.
		return now.At < was.At && own < len(lex.TrimEnd(before[:was.At]))+len(src)-len(before)
	case !was.Stops() && now.Ended:
		return true
	case now.At != was.At && !was.Ended && stopsAfter(t.read, src, own):
		return true
	}
	// Its own part has a dialect that we lack, or what is left of a write that nobody saw.
	return !now.Ended && t.closure(src) != lex.Closed && t.closure(before) == lex.Closed
}

// hasUnseenTail reports whether a finished text is followed by the end of a longer one, which was never recorded.
func (t *textForm) hasUnseenTail(src, before []byte, end int) bool {
	document, trailer := lex.TrimEnd(src[:end]), lex.TrimEnd(src[end:])
	if src[end] == 0 || len(trailer) == 0 || !lex.OnlyText(trailer) || t.closure(src) == lex.Closed {
		return false
	}
	// A quote that was not escaped, with a bracket after it, looks the same.
	if bytes.HasSuffix(bytes.TrimRight(document, "]}"), []byte(`"`)) && bytes.Contains(trailer, []byte(`"`)) {
		return false
	}
	before = lex.TrimEnd(before)
	closer := before[len(before)-1:]
	if closer[0] == '>' {
		closer = before[bytes.LastIndexByte(before, '<'):]
	}
	return bytes.HasSuffix(trailer, closer) || bytes.HasSuffix(closer, trailer)
}
