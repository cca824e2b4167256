package jsonfmt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"savescope/engine/format/internal/decode"
	"savescope/engine/layer/textenc"
	"savescope/engine/tree"
)

// Write is the decode.Writer of JSON.
func Write(payload []byte, at decode.Location, old *tree.Node, value string) (string, error) {
	if at.Reading.Proof != decode.Whole {
		return "", errors.New("it has bytes after its JSON, such as a checksum, that an edit would spoil")
	}
	return write(payload, at, old, value)
}

// WriteLines is the decode.Writer of JSON Lines.
func WriteLines(payload []byte, at decode.Location, old *tree.Node, value string) (string, error) {
	if at.IsRoot {
		return "", errors.New("name one line, or a field in it")
	}
	if old.Kind != tree.String && strings.ContainsAny(value, "\r\n") {
		compact := jsontext.Value(value)
		if err := compact.Compact(); err == nil {
			value = string(compact) // the game reads a line at a time
		}
	}
	return write(payload, at, old, value)
}

func write(payload []byte, at decode.Location, old *tree.Node, value string) (string, error) {
	spell := typedLiteral
	if isBare(payload, at.Span, old) {
		spell = bareLiteral
	}
	literal, err := spell(old, value)
	if err != nil {
		return "", err
	}
	if at.Err != nil { // it is the rest of JSON Lines that stop parsing
		return "", cmp.Or(at.Reading.Err, at.Err)
	}
	if old.Embedded && (literal[0] == '{' || literal[0] == '[') {
		literal = quote(literal)
	}
	for range at.Embeddings {
		quoted := quote(literal)
		literal = quoted[1 : len(quoted)-1]
	}
	return literal, nil
}

// isBare reports whether the file has a String without quotes, as it has Odin's references.
func isBare(payload []byte, span decode.Span, old *tree.Node) bool {
	return old.Kind == tree.String && isBareString([]byte(old.Text)) &&
		string(textenc.Text(payload)[span.From:span.To]) == old.Text
}

// typedLiteral keeps a field's type: text needs no quotes where there is a string, and is refused where there is none.
func typedLiteral(old *tree.Node, value string) (string, error) {
	trimmed := strings.TrimSpace(value)
	kind, word := wordKind([]byte(trimmed))
	strict := jsontext.Value(trimmed).IsValid()
	switch {
	case old.Kind == tree.String && strict && trimmed[0] == '"':
		return trimmed, nil
	case old.Kind == tree.String, old.Kind == tree.Null && !strict:
		return quote(value), nil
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
	return "", fmt.Errorf("it has fields of its own; name one of them, or give a JSON object or list in place of %q",
		value)
}

// isBareString reports whether a value's spelling is one that token makes a String of.
func isBareString(spelling []byte) bool {
	p := parser{src: append(slices.Clip(spelling), ',')}
	kind, err := p.token(1)
	return err == nil && kind == tree.String && p.at == len(spelling)
}

// bareLiteral returns what may replace a reference, a GUID or a constructor. A game would not read one in quotes.
func bareLiteral(old *tree.Node, value string) (string, error) {
	value = strings.TrimSpace(value)
	if value == "null" || isBareString([]byte(value)) {
		return value, nil
	}
	return "", fmt.Errorf("it is %s, and %q is neither null nor written in that way", old.Text, value)
}
