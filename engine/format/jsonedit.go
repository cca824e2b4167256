package format

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"savescope/engine/tree"
)

func editJSON(payload []byte, at tree.Trail, old *tree.Node, value string) ([]byte, error) {
	p, _ := startJSON(payload, nil)
	if whole := *p; whole.value(0) != nil || len(whole.rest()) > 0 {
		return nil, errors.New("it has bytes after its JSON, such as a checksum, that an edit would spoil")
	}
	return p.edit(payload, at, old, value)
}

func editJSONLines(payload []byte, at tree.Trail, old *tree.Node, value string) ([]byte, error) {
	if len(at) == 0 {
		return nil, errors.New("name one line, or a field in it")
	}
	if compact := jsontext.Value(value); old.Kind != tree.String && strings.ContainsAny(value, "\r\n") && compact.Compact() == nil {
		value = string(compact) // the game reads a line at a time
	}
	p, _ := startJSON(payload, nil)
	for range at[0] {
		if err := p.value(1); err != nil {
			return nil, err
		}
	}
	return p.edit(payload, at[1:], old, value)
}

func (p *jsonParser) edit(payload []byte, at tree.Trail, old *tree.Node, value string) ([]byte, error) {
	spell := jsonLiteral
	if p.isBare(at, old) {
		spell = bareLiteral
	}
	literal, err := spell(old, value)
	if err != nil {
		return nil, err
	}
	if old.Embedded && (literal[0] == '{' || literal[0] == '[') {
		literal = jsonQuote(literal)
	}
	from, to, literal, err := p.locate(at, literal)
	if err != nil {
		return nil, err
	}
	return splice(payload, from, to, literal)
}

// isBare reports whether the file has a String without quotes, as it has Odin's references.
func (p *jsonParser) isBare(at tree.Trail, old *tree.Node) bool {
	if old.Kind != tree.String || !isBareString([]byte(old.Text)) {
		return false
	}
	ahead := *p
	from, to, _, err := ahead.locate(at, "")
	return err == nil && string(p.src[from:to]) == old.Text
}

// jsonLiteral keeps a field's type: text needs no quotes where there is a string, and is refused where there is none.
func jsonLiteral(old *tree.Node, value string) (string, error) {
	trimmed := strings.TrimSpace(value)
	kind, word := jsonWordKind([]byte(trimmed))
	strict := jsontext.Value(trimmed).IsValid()
	switch {
	case old.Kind == tree.String && strict && trimmed[0] == '"':
		return trimmed, nil
	case old.Kind == tree.String, old.Kind == tree.Null && !strict:
		return jsonQuote(value), nil
	case word && kind == tree.Bool:
		trimmed, strict = strings.ToLower(trimmed), true
	case word && !isDecimal([]byte(trimmed)) && kind == tree.Number: // NaN and Infinity, for the games that write them
		strict = true
	}
	switch explicit := strict && (!word || kind == tree.Null); {
	case explicit, strict && (old.Kind == kind || old.Kind == tree.Null):
		return trimmed, nil
	case old.Kind == tree.Number:
		return "", fmt.Errorf("it is a number, and %q is not one as JSON writes them", value)
	case old.Kind == tree.Bool:
		return "", fmt.Errorf("it is true or false, and %q is neither", value)
	}
	return "", fmt.Errorf("it has fields of its own; name one of them, or give a JSON object or list in place of %q", value)
}

func jsonQuote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // its one error is for bad UTF-8, which it has replaced
	return string(quoted)
}

// locate returns where the value at the end of a trail is, and a literal escaped for each string on the way there.
func (p *jsonParser) locate(at tree.Trail, literal string) (from, to int, escaped string, err error) {
	for len(at) > 0 && p.space() != '"' && err == nil {
		err, at = p.enter(at[0]), at[1:]
	}
	p.space()
	if from = p.at; err == nil {
		err = p.value(0)
	}
	if err != nil || len(at) == 0 {
		return from, p.at, literal, err
	}
	raw := string(p.src[from+1 : p.at-1])
	inner := jsonParser{src: []byte(unescapeJSON(raw))}
	start, end, literal, err := inner.locate(at, literal)
	literal = jsonQuote(literal)
	return from + 1 + escapedOffset(raw, start), from + 1 + escapedOffset(raw, end), literal[1 : len(literal)-1], err
}

// enter moves from the start of an object or a list to the start of one of its values.
func (p *jsonParser) enter(index int) error {
	children := p.children()
	for i := 0; ; i++ {
		if _, err := children.next(p, 0); err != nil || i == index {
			return err
		}
		if err := p.value(0); err != nil {
			return err
		}
	}
}

// escapedOffset maps an offset in a string's content to one in its spelling.
func escapedOffset(raw string, offset int) (at int) {
	unit := func(at int) (uint64, bool) {
		if at+6 > len(raw) || raw[at:at+2] != `\u` {
			return 0, false
		}
		n, err := strconv.ParseUint(raw[at+2:at+6], 16, 16)
		return n, err == nil
	}
	for offset > 0 && at < len(raw) {
		length := 1
		if first, ok := unit(at); ok {
			if second, _ := unit(at + 6); first&0xfc00 == 0xd800 && second&0xfc00 == 0xdc00 {
				length = 12
			} else {
				length = 6
			}
		} else if raw[at] == '\\' {
			length = 2
		}
		offset, at = offset-len(unescapeJSON(raw[at:at+length])), at+length
	}
	return at
}
