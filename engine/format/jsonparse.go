package format

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"savescope/engine/tree"
)

// maxEmbedding is how many strings deep JSON is looked for. Each level is read and copied anew.
const maxEmbedding = 8

// jsonParser reads JSON as games write it, which a strict library would call damaged: NaN and
// Infinity, keys without quotes, objects as keys, stray escapes, comments and trailing commas.
// The dialects of single serializers are in jsonChildren and in token.
type jsonParser struct {
	src []byte
	at  int

	values int // how many members and elements it has met
	within int // how many strings src is inside

	b    *builder // with nil, the parser only checks
	text string   // src again, when building; the tree's strings are parts of it wherever they can be
	skim *skim    // if set, members that a field cannot lead through are left folded
}

// value reads one value into the builder.
func (p *jsonParser) value(depth int) error {
	switch p.space() {
	case '{':
		return p.branch(tree.Object, depth)
	case '[':
		return p.branch(tree.List, depth)
	case '"':
		text, err := p.quoted()
		if err == nil && p.b != nil && !p.embed(text, depth) {
			p.b.leaf(tree.String, text)
		}
		return err
	}
	start := p.at
	kind, err := p.token(depth)
	if err == nil && p.b != nil {
		p.b.leaf(kind, p.text[start:p.at])
	}
	return err
}

// embed adds the JSON object or list that a string holds, if it holds one.
func (p *jsonParser) embed(text string, depth int) bool {
	if len(text) < 2 || text[0] != '{' && text[0] != '[' || p.within == maxEmbedding || p.b.room < 0 {
		return false
	}
	if len(text) > longText && !p.b.spendScratch(len(text)) {
		return false
	}
	inner, mark := jsonParser{src: []byte(text), text: text, b: p.b, within: p.within + 1}, p.b.mark()
	if !json.Valid(inner.src) || inner.value(depth) != nil || p.b.last() == nil {
		p.b.drop(mark)
		return false
	}
	p.b.last().Embedded = true
	return true
}

func (p *jsonParser) stuck() error {
	if p.at >= len(p.src) {
		return errEarlyEnd
	}
	return errSyntax
}

func (p *jsonParser) branch(kind tree.Kind, depth int) error {
	if depth >= tree.MaxDepth {
		return errTooDeep
	}
	first := p.b.mark()
	children := p.children()
	for {
		more, err := children.next(p, depth+1)
		if err != nil {
			return err
		}
		if !more {
			p.b.close(kind, first)
			return nil
		}
		p.values++
		if kind == tree.List {
			err = p.value(depth + 1)
		} else {
			err = p.member(&children, depth+1)
		}
		if err != nil {
			return err
		}
	}
}

// member reads the value whose key has just been read, and gives it that key.
func (p *jsonParser) member(c *jsonChildren, depth int) (err error) {
	if p.skim != nil && !c.keyNode {
		err = p.fold(c.name, depth)
	} else {
		err = p.value(depth)
	}
	if err != nil {
		return err
	}
	if c.keyNode {
		p.b.pair()
	} else {
		p.b.name(c.name)
	}
	return nil
}

// key reads a key of any kind into the builder.
func (p *jsonParser) key(depth int) error {
	next, start := p.space(), p.at
	switch {
	case next == '"', next == '{', next == '[':
		return p.value(depth)
	case len(p.word()) == 0:
		return p.stuck()
	}
	p.b.text(tree.String, p.src[start:p.at])
	return nil
}

// space skips white space and comments, and returns the next byte, or 0 at the end.
func (p *jsonParser) space() byte {
	if p.at < len(p.src) && p.src[p.at] > '/' {
		return p.src[p.at]
	}
	return p.skipSpace()
}

func (p *jsonParser) skipSpace() byte {
	for ; p.at < len(p.src); p.at++ {
		switch c := p.src[p.at]; c {
		case ' ', '\t', '\r', '\n':
		case '/':
			if !p.comment() {
				return c
			}
		default:
			return c
		}
	}
	p.at = len(p.src)
	return 0
}

// comment moves to the last byte of a comment, if one starts here. A /* that is never closed starts none:
// taking it to run to the end would make a cut file whole, and a file that starts with [/*.txt] a cut one.
// Nor does a // that touches a quote and ends the text or has another quote, as a link does if nothing is escaped.
func (p *jsonParser) comment() bool {
	rest := p.src[p.at:]
	if body, ok := bytes.CutPrefix(rest, []byte("/*")); ok {
		_, after, closed := bytes.Cut(body, []byte("*/"))
		if closed {
			p.at = len(p.src) - len(after) - 1
		}
		return closed
	}
	if !bytes.HasPrefix(rest, []byte("//")) {
		return false
	}
	line := iniLine(rest)
	touchesQuote := p.at > 0 && p.src[p.at-1] == '"'
	if touchesQuote && (len(line) == len(rest) || bytes.Contains(line, []byte(`"`))) {
		return false
	}
	p.at += len(line) - 1
	return true
}

func byteSet(members string) (set [256]bool) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

var (
	wordBytes   = byteSet("0123456789+-._$abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
	stringStops = byteSet("\"\\\x00")
)

func (p *jsonParser) word() []byte {
	src, end := p.src, p.at
	for end < len(src) && wordBytes[src[end]] {
		end++
	}
	word := src[p.at:end]
	p.at = end
	return word
}

var jsonWords = []struct {
	word string
	kind tree.Kind
}{{"true", tree.Bool}, {"false", tree.Bool}, {"null", tree.Null}, {"nan", tree.Number}, {"inf", tree.Number}, {"infinity", tree.Number}}

func jsonWordKind(word []byte) (tree.Kind, bool) {
	if isDecimal(word) || isNonFinite(word) {
		return tree.Number, true
	}
	for _, w := range jsonWords {
		if strings.EqualFold(string(word), w.word) || w.kind == tree.Number && strings.EqualFold(string(unsigned(word)), w.word) {
			return w.kind, true
		}
	}
	return 0, false
}

// startsJSONWord reports whether more bytes could make this a value.
func startsJSONWord(word []byte) bool {
	for _, w := range jsonWords {
		if strings.HasPrefix(w.word, strings.ToLower(string(unsigned(word)))) {
			return true
		}
	}
	return isDecimal(append(slices.Clip(word), '0'))
}

func unsigned(number []byte) []byte {
	if len(number) > 0 && (number[0] == '-' || number[0] == '+') {
		return number[1:]
	}
	return number
}

// isDecimal accepts what a programming language would: also +1, .5, 1. and 007.
func isDecimal(word []byte) bool {
	word = unsigned(word)
	digits, point := 0, false
	for i, c := range word {
		switch {
		case c-'0' <= 9:
			digits++
		case c == '.' && !point:
			point = true
		case c|0x20 == 'e' && digits > 0:
			exponent := unsigned(word[i+1:])
			return len(exponent) > 0 && len(bytes.TrimLeft(exponent, "0123456789")) == 0
		default:
			return false
		}
	}
	return digits > 0
}

// quoted reads a string, and returns its content when building.
func (p *jsonParser) quoted() (string, error) {
	src, start, escaped := p.src, p.at+1, false
	for end := start; end < len(src); end++ {
		if !stringStops[src[end]] {
			continue
		}
		switch src[end] {
		case '\\':
			end, escaped = end+1, true
		case 0: // no serializer writes one; a crash does
			p.at = end
			return "", errSyntax
		default:
			if p.at = end + 1; p.b == nil {
				return "", nil
			} else if escaped && p.b.spend(end-start) {
				return unescapeJSON(p.text[start:end]), nil
			}
			return p.text[start:end], nil
		}
	}
	p.at = len(src)
	return "", errEarlyEnd
}

// unescapeJSON takes an escape that JSON does not define to mean the character itself.
func unescapeJSON(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	for {
		plain, rest, found := strings.Cut(s, `\`)
		out.WriteString(plain)
		if !found {
			return out.String()
		}
		var units []uint16
		for s = s[len(plain):]; len(s) >= 6 && s[:2] == `\u`; s = s[6:] {
			unit, err := strconv.ParseUint(s[2:6], 16, 16)
			if err != nil {
				break
			}
			units = append(units, uint16(unit))
		}
		if len(units) > 0 {
			out.WriteString(string(utf16.Decode(units)))
		} else if i := strings.IndexByte("bfnrt", rest[0]); i >= 0 {
			out.WriteByte("\b\f\n\r\t"[i])
			s = rest[1:]
		} else {
			out.WriteByte(rest[0])
			s = rest[1:]
		}
	}
}
