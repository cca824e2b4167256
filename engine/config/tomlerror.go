package config

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
)

// keyOn returns the key or the table that a line of TOML starts with.
func keyOn(line string) string {
	if end := strings.IndexAny(line, "=.]"); end >= 0 {
		line = line[:end]
	}
	return strings.Trim(line, "[\"' \t\r")
}

// placeOf returns the line of TOML that an error is about, and the error's offset in that line.
func placeOf(text string, bad *toml.DecodeError) (line string, offset int) {
	lines := strings.Split(text, "\n")
	number, column := bad.Position()
	line = lines[min(max(number, 1), len(lines))-1]
	return line, min(max(column-1, 0), len(line))
}

func describeTOML(text string, err error) error {
	bad, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	number, _ := bad.Position()
	if odd := oddCharacter(text, err); odd != "" {
		return fmt.Errorf("line %d: %s", number, odd)
	}
	line, _ := placeOf(text, bad)
	cause := strings.TrimPrefix(bad.Error(), "toml: ")
	if k, err := FindKey(keyOn(line)); err == nil {
		cause += fmt.Sprintf(" (%s takes %s; text goes in quotes)", k.Name, k.Takes)
	}
	return fmt.Errorf("line %d: %s", number, cause)
}

// oddCharacter describes the character outside ASCII that has caused a TOML error, or returns "". The parser itself
// names only the first byte of such a character.
func oddCharacter(text string, err error) string {
	bad, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return ""
	}
	line, at := placeOf(text, bad)
	// A backslash or a part of a word such as true may come between the error's place and the character.
	rest := strings.TrimLeftFunc(strings.TrimPrefix(line[at:], `\`), func(r rune) bool { return r >= 'a' && r <= 'z' })
	if rest != "" && rest[0] >= utf8.RuneSelf {
		return describeCharacter(rest)
	}
	// A curly quote that should have closed a text is noticed only at the end of the line.
	if i := strings.LastIndexAny(line, "“”‘’"); i >= 0 && strings.Contains(bad.Error(), "string") {
		return describeCharacter(line[i:])
	}
	return ""
}

// describeCharacter names the character that a text starts with, and says what to type in its place.
func describeCharacter(text string) string {
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case r == utf8.RuneError && size == 1:
		return fmt.Sprintf("the byte 0x%02X is not UTF-8 (save the file as UTF-8)", text[0])
	case r == '\u00a0', r == '\u202f':
		return fmt.Sprintf("there is a no-break space, %U (type a plain space)", r)
	case unicode.IsSpace(r):
		return fmt.Sprintf("there is a special space, %U (type a plain space)", r)
	case !unicode.IsGraphic(r):
		return fmt.Sprintf("there is an invisible character, %U (delete it)", r)
	case unicode.Is(unicode.Quotation_Mark, r):
		return fmt.Sprintf(`there is a curly quote, %#U (type a straight one, " or ')`, r)
	case unicode.Is(unicode.Dash, r):
		return fmt.Sprintf("there is a special dash, %#U (type a plain -)", r)
	}
	return fmt.Sprintf("there is the character %#U (it may stand only in quotes or in a comment)", r)
}
