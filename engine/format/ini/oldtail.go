package ini

import (
	"bytes"

	"savescope/engine/format/internal/lex"
	"savescope/engine/format/internal/textline"
)

// HasOldTail looks for an old tail in INI, which takes nearly any line and so seldom stops parsing.
func HasOldTail(src, before []byte, own int) bool {
	if isChoppedLine(src, before, own) {
		return true
	}
	if rest := src[own:]; len(lex.FirstLine(rest)) == 0 {
		return false // no line is made of both versions
	}
	strays := func(text []byte) int { return scan(text, false, nil).stray }
	if scan(before, true, nil).Err == nil && strays(before) > 0 { // it has Godot's values that span lines
		start := scan(src[:own], true, nil)
		return scan(src, true, nil).Err != nil && (start.Err == nil || start.Left() == 0 && start.Early())
	}
	lineStart := textline.Start(src, own)
	ownLine := scan(src[:own+len(lex.FirstLine(src[own:]))], false, nil)
	return strays(src) > strays(before) && ownLine.stray > strays(src[:lineStart])
}

// isChoppedLine reports whether the shared part starts a line in src, and is the rest of a longer line in before.
func isChoppedLine(src, before []byte, own int) bool {
	isBreak := func(c byte) bool { return c == '\n' || c == '\r' }
	old := own + len(before) - len(src)
	if old == 0 || !isBreak(src[own-1]) || isBreak(before[old-1]) {
		return false
	}
	line := bytes.TrimSpace(lex.FirstLine(src[own:]))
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

// Closure is always unclear, since INI has nothing that closes.
func Closure([]byte) lex.Closure { return lex.Unclear }
