package tomlfmt

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
)

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

var (
	bareBytes = lex.ByteSet(letters + "0123456789_-")
	wordBytes = lex.ByteSet(letters + "0123456789_-+.:")
)

const (
	digits  = `\d(_?\d)*`
	decimal = `[+-]?(0|[1-9](_?\d)*)`
	based   = `0x[[:xdigit:]](_?[[:xdigit:]])*|0o[0-7](_?[0-7])*|0b[01](_?[01])*`
	day     = `\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])`
	clock   = `([01]\d|2[0-3]):[0-5]\d(:([0-5]\d|60)(\.\d+)?)?`
	zone    = `([Zz]|[+-]([01]\d|2[0-3]):[0-5]\d)`
)

var (
	integer = regexp.MustCompile(`^(` + decimal + `|` + based + `)$`)
	float   = regexp.MustCompile(`^(` + decimal + `(\.` + digits + `)?([eE][+-]?` + digits + `)?|[+-]?(inf|nan))$`)
	date    = regexp.MustCompile(`^(` + day + `([Tt ]` + clock + zone + `?)?|` + clock + `)$`)
)

// scalar passes over a value that has no children, and returns its form.
func (p *parser) scalar() uint8 {
	if c := p.peek(); c == '"' || c == '\'' {
		return p.string(c)
	}
	start := p.At
	p.At = lex.SkipBytes(p.Data, p.At, &wordBytes)
	isDay := p.At-start == len("2006-01-02") && p.Data[start+len("2006")] == '-'
	if isDay && p.Left() > 1 && p.peek() == ' ' && lex.IsDigit(p.Data[p.At+1]) {
		p.At = lex.SkipBytes(p.Data, p.At+1, &wordBytes)
	}
	form := formOfWord(p.Data[start:p.At])
	if form == 0 {
		p.Fail(decode.ErrSyntax)
	}
	return form
}

// formOfWord returns 0 for a word that is no value. The usual numbers need no regular expression.
func formOfWord(word []byte) uint8 {
	const longest = 1 << 10
	unsigned := lex.Unsigned(word)
	whole := lex.SkipBytes(unsigned, 0, &lex.DigitBytes)
	usual := whole == 1 || whole > 1 && unsigned[0] != '0'
	switch {
	case string(word) == "true", string(word) == "false":
		return formBool
	case usual && whole == len(unsigned):
		return formInteger
	case usual && unsigned[whole] == '.' && isDigits(unsigned[whole+1:]):
		return formFloat
	case len(word) > longest:
	case integer.Match(word):
		return formInteger
	case float.Match(word):
		return formFloat
	case date.Match(word):
		return formDate
	}
	return 0
}

func isDigits(text []byte) bool {
	return len(text) > 0 && lex.SkipBytes(text, 0, &lex.DigitBytes) == len(text)
}

func (p *parser) string(mark byte) uint8 {
	quote := string(mark)
	if three := quote + quote + quote; bytes.HasPrefix(p.Data[p.At:], []byte(three)) {
		p.quoted(three)
		if p.accept(quote) { // the text may end with one or two quotes of its own
			p.accept(quote)
		}
		p.own = p.own || p.Err == nil
	} else {
		p.quoted(quote)
	}
	p.typical = p.typical || p.Err == nil
	if mark == '\'' {
		return formLiteral
	}
	return formBasic
}

// quoted passes over a string that starts at the cursor with these quotes.
func (p *parser) quoted(quotes string) {
	p.At += len(quotes)
	start, multiline := p.At, len(quotes) > 1
	for p.Left() > 0 && p.Err == nil {
		switch c := p.Data[p.At]; {
		case c == quotes[0] && p.accept(quotes):
			if !isText(p.Data[start:p.At], multiline) {
				p.Fail(decode.ErrSyntax)
			}
			return
		case c == '\\' && quotes[0] == '"' && p.Left() > 1:
			_, size := escape(p.Data[p.At:], multiline)
			if size == 0 {
				p.Fail(decode.ErrSyntax)
			}
			p.At += size
		case c == 0, c == '\n' && !multiline:
			p.Fail(decode.ErrSyntax)
		default:
			p.At++
		}
	}
	p.Fail(decode.ErrEarlyEnd)
}

func isText(text []byte, multiline bool) bool {
	isControl := func(c byte) bool {
		return c < ' ' && c != '\t' && (!multiline || c != '\n' && c != '\r') || c == '\x7f'
	}
	return !slices.ContainsFunc(text, isControl) && utf8.Valid(text)
}

// The escapes of one letter, and what they stand for.
const escapeLetters, escapedBytes = `btnfre"\`, "\b\t\n\f\r\x1b\"\\"

// escape reads the escape that a text starts with. Its size is 0 if it is none.
func escape(text []byte, multiline bool) (meaning string, size int) {
	if i := strings.IndexByte(escapeLetters, text[1]); i >= 0 {
		return escapedBytes[i : i+1], 2
	}
	if i := strings.IndexByte("xuU", text[1]); i >= 0 {
		size = 2 + 2<<i
		code, err := strconv.ParseUint(string(text[2:min(size, len(text))]), 16, 31)
		if err != nil || size > len(text) || !utf8.ValidRune(rune(code)) {
			return "", 0
		}
		return string(rune(code)), size
	}
	if size = lex.SkipSpace(text, 1); multiline && bytes.IndexByte(text[:size], '\n') >= 0 {
		return "", size // the line goes on
	}
	return "", 0
}

// unquote returns the text of a string or a key that has been read.
func unquote(raw []byte) string {
	if raw[0] != '"' && raw[0] != '\'' {
		return string(raw)
	}
	rest := raw[1 : len(raw)-1]
	if len(rest) >= 4 && rest[0] == raw[0] {
		rest = bytes.ReplaceAll(rest[2:len(rest)-2], []byte("\r\n"), []byte("\n"))
		rest = bytes.TrimPrefix(rest, []byte("\n"))
	}
	var text strings.Builder
	text.Grow(len(rest))
	for at := bytes.IndexByte(rest, '\\'); at >= 0 && raw[0] == '"'; at = bytes.IndexByte(rest, '\\') {
		meaning, size := escape(rest[at:], true)
		text.Write(rest[:at])
		text.WriteString(meaning)
		rest = rest[at+size:]
	}
	text.Write(rest)
	return text.String()
}

// plainNumber spells a number as the rest of savescope reads it.
func plainNumber(raw []byte) string {
	text := strings.TrimPrefix(strings.ReplaceAll(string(raw), "_", ""), "+")
	switch {
	case strings.HasSuffix(text, "nan"):
		return "NaN"
	case strings.HasSuffix(text, "inf"):
		return strings.Replace(text, "inf", "Infinity", 1)
	case len(text) > 2 && text[0] == '0' && strings.IndexByte("xob", text[1]) >= 0:
		if n, err := strconv.ParseUint(text, 0, 64); err == nil {
			return strconv.FormatUint(n, 10)
		}
	}
	return text
}
