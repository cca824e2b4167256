package ini

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"savescope/engine/format/internal/lex"
)

// keysAfterTitle is how many keys it takes to believe that a first line of words is a title, and the rest is no prose.
const keysAfterTitle = 3

// convincing reports whether a text that has been scanned is INI, and no other text with an equals sign in it.
func (p *parser) convincing() bool {
	switch {
	case p.nested:
		return false
	case p.titled:
		return p.good >= keysAfterTitle && p.weak == 0 && p.good >= 2*p.stray
	case p.worded && p.stray+p.weak == 0:
		return true
	case p.good < 2 && p.sections == 0 && !isPrintable(lex.FirstLine(bytes.TrimSpace(p.Data))):
		return false // one line of noise with an = in it
	}
	return p.good > 0 && p.good >= p.weak && p.good >= 2*p.stray
}

func isPrintable(line []byte) bool {
	return utf8.Valid(line) && !bytes.ContainsFunc(line, unicode.IsControl)
}

// isTitle reports whether a line is a few words, with nothing in it that another format would give a meaning.
func isTitle(line []byte) bool {
	const longest = 80
	return len(line) <= longest && isPrintable(line) && !bytes.ContainsAny(line, `={}[]<>":,;`)
}

// opensBlock reports whether a plain value is the start of one that goes on in the lines after it.
func opensBlock(value, after []byte) bool {
	if len(value) == 0 || lex.SkipSpace(after, 0) == len(after) {
		return false
	}
	for _, quotes := range []string{`"""`, "'''"} {
		if bytes.HasPrefix(value, []byte(quotes)) && bytes.Count(value, []byte(quotes)) == 1 {
			return len(value) == len(quotes) || value[len(value)-1] != quotes[0]
		}
	}
	// A lone bracket may be the name of a key on the keyboard, so the next line must be indented or quoted.
	next := bytes.TrimLeft(after, "\r\n")
	inside := isBlank(next[0]) || next[0] == '"'
	return inside && value[0] == '{' && bytes.Count(value, []byte("{")) > bytes.Count(value, []byte("}"))
}

// marksBlock reports whether a line that is no key opens or closes a block.
func marksBlock(line []byte) bool {
	closes := len(bytes.TrimLeft(line, "}]),; \t")) == 0
	return closes || line[0] == '{' && line[len(line)-1] != '}' || line[0] == '}' || line[len(line)-1] == '{'
}

// isSurelyGodot reports whether a text that has been scanned has Godot's layout, or what only Godot writes.
func (p *parser) isSurelyGodot() bool {
	return p.godot && (p.Err != nil || p.spaced || p.marked || p.constructors > 0 || p.members > 0)
}

// isGodot reports whether its strings are to have Godot's escapes. A file of nothing but numbers has shown no
// strings, and GameMaker puts every value in quotes and escapes nothing.
func (p *parser) isGodot() bool {
	return p.isSurelyGodot() || p.godot && p.quoted > 0 && !p.quotesAll()
}

func (p *parser) quotesAll() bool { return p.sections > 0 && p.quoted > 0 && p.quoted == p.good+p.weak }
