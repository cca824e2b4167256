package format

import (
	"bytes"
	"fmt"
	"strings"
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
func stopsAfter(read reader, payload []byte, own int) bool {
	r, _ := read(payload[:own], nil)
	return r.early || r.cause == ""
}

// overwritten reports whether a text stops parsing because of what it shares with an earlier version of its size.
// was is the reading of the last good version, which shows what this game's sound saves stop at.
func (t *textForm) overwritten(src, before []byte, was reading) bool {
	own := ownPart(src, before)
	if own == 0 || len(trimEnd(src[own:])) == 0 {
		return false
	}
	if t.leftover != nil {
		return t.leftover(src, before, own)
	}
	now, claimed := t.read(src, nil)
	switch {
	case !claimed || !now.stops():
		return false
	case now.ended && src[now.at] == 0:
		return false // the game ends its text with a zero, and reads no further
	case now.ended && was.ended:
		// Both have a trailer, such as a checksum. The old text's own end must be in what they share.
		return now.at < was.at && own < len(trimEnd(before[:was.at]))+len(src)-len(before)
	case !was.stops() && now.ended:
		return true
	case now.at != was.at && !was.ended && stopsAfter(t.read, src, own):
		return true
	}
	// Its own part has a dialect that we lack, or what is left of a write that nobody saw.
	return !now.ended && t.closure(src) != closed && t.closure(before) == closed
}

// hasUnseenTail reports whether a finished text is followed by the end of a longer one, which was never recorded.
func (t *textForm) hasUnseenTail(src, before []byte, end int) bool {
	document, trailer := trimEnd(src[:end]), trimEnd(src[end:])
	if src[end] == 0 || len(trailer) == 0 || !onlyText(trailer) || t.closure(src) == closed {
		return false
	}
	// A quote that was not escaped, with a bracket after it, looks the same.
	if bytes.HasSuffix(bytes.TrimRight(document, "]}"), []byte(`"`)) && bytes.Contains(trailer, []byte(`"`)) {
		return false
	}
	before = trimEnd(before)
	closer := before[len(before)-1:]
	if closer[0] == '>' {
		closer = before[bytes.LastIndexByte(before, '<'):]
	}
	return bytes.HasSuffix(trailer, closer) || bytes.HasSuffix(closer, trailer)
}

// iniLeftover looks for an old tail in INI, which takes nearly any line and so seldom stops parsing.
func iniLeftover(src, before []byte, own int) bool {
	if iniChoppedLine(src, before, own) {
		return true
	}
	if rest := src[own:]; len(iniLine(rest)) == 0 {
		return false // no line is made of both versions
	}
	strays := func(text []byte) int { return iniScan(text, false, nil).stray }
	if iniScan(before, true, nil).err == nil && strays(before) > 0 { // it has Godot's values that span lines
		start := iniScan(src[:own], true, nil)
		return iniScan(src, true, nil).err != nil && (start.err == nil || start.left() == 0 && start.early())
	}
	lineStart := bytes.LastIndexAny(src[:own], "\r\n") + 1
	ownLine := iniScan(src[:own+len(iniLine(src[own:]))], false, nil)
	return strays(src) > strays(before) && ownLine.stray > strays(src[:lineStart])
}

// iniChoppedLine reports whether the shared part starts a line in src, and is the rest of a longer line in before.
func iniChoppedLine(src, before []byte, own int) bool {
	isBreak := func(c byte) bool { return c == '\n' || c == '\r' }
	old := own + len(before) - len(src)
	if old == 0 || !isBreak(src[own-1]) || isBreak(before[old-1]) {
		return false
	}
	line := bytes.TrimSpace(iniLine(src[own:]))
	if len(line) == 0 || line[0] == ';' || line[0] == '#' {
		return false
	}
	// Lines may change places, and hp is the end of max_hp.
	key, _, _ := bytes.Cut(line, []byte("="))
	for other := range bytes.Lines(before) {
		otherKey, _, assigns := bytes.Cut(other, []byte("="))
		if assigns && bytes.Equal(bytes.TrimSpace(otherKey), bytes.TrimSpace(key)) {
			return false
		}
	}
	return true
}
