package jsonfmt

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/internal/ascii"
	"savescope/engine/tree"
)

// The editors of JSON and of JSON Lines.
var (
	Editor      = writer{}.editor()
	LinesEditor = writer{lines: true}.editor()
)

// writer spells values for one of the two formats.
type writer struct{ lines bool }

func (w writer) editor() edit.Editor {
	return edit.Editor{Text: true, Set: w.set, Children: w.children, Verify: w.checkReferences}
}

func (w writer) set(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error) {
	switch err := w.allows(src); {
	case err != nil:
		return nil, err
	case w.lines && at.Parent == nil:
		return nil, errors.New("name one line, or a field in it")
	case w.lines && at.Node.Kind == tree.Bytes: // it is the rest of JSON Lines that stop parsing
		return nil, src.Reading.Err
	case value.From != nil:
		return src.Replace(at.Node, value.From.Bytes(value.Node))
	}
	text := value.Typed
	if !value.ByUser {
		text = quote(value.Node.Text)
	}
	spell := typedLiteral
	if isBare(src, at.Node) {
		spell = bareLiteral
	}
	literal, err := spell(at.Node, w.onOneLine(text, at.Node))
	if err != nil {
		return nil, err
	}
	literal = likeFile(src, literal)
	if at.Node.Embedded && (literal[0] == '{' || literal[0] == '[') {
		literal = quote(literal)
	}
	return src.Replace(at.Node, escaped(literal, at.Parent))
}

func (w writer) allows(src *edit.Source) error {
	if !w.lines && src.Reading.Proof != decode.Whole {
		return errors.New("it has bytes after its JSON, such as a checksum, that an edit would spoil")
	}
	return nil
}

// onOneLine takes the line ends out of JSON for JSON Lines, since the game reads a line at a time.
func (w writer) onOneLine(text string, old *tree.Node) string {
	compact := jsontext.Value(text)
	if !w.lines || old.Kind == tree.String || !strings.ContainsAny(text, "\r\n") || compact.Compact() != nil {
		return text
	}
	return string(compact)
}

var (
	// escapeOutsideASCII finds the escape of a character from U+0080 on.
	escapeOutsideASCII = regexp.MustCompile(`\\u(?i:00[89a-f]|0[1-9a-f]|[1-9a-f])`)
	upperCaseEscape    = regexp.MustCompile(`\\u[0-9]{0,3}[A-F]`)
)

// likeFile escapes the characters that are not ASCII, if the file shows that the game does. Such a game may read the
// file in another encoding than UTF-8, or make a checksum from the escapes.
func likeFile(src *edit.Source, json string) string {
	if ascii.Only(json) || !ascii.Only(src.Data) || !escapeOutsideASCII.Match(src.Data) {
		return json
	}
	digits := ascii.Lower
	if upperCaseEscape.Match(src.Data) {
		digits = ascii.Upper
	}
	return string(ascii.Escape([]byte(json), digits))
}

// escaped returns JSON as it is spelled inside a branch, which may lie in strings.
func escaped(text string, branch *edit.Place) []byte {
	for ; branch != nil; branch = branch.Parent {
		if branch.Node.Embedded {
			quoted := quote(text)
			text = quoted[1 : len(quoted)-1]
		}
	}
	return []byte(text)
}

// isBare reports whether the file has a String without quotes, as it has Odin's references.
func isBare(src *edit.Source, old *tree.Node) bool {
	return old.Kind == tree.String && isBareString([]byte(old.Text)) && string(src.Bytes(old)) == old.Text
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
