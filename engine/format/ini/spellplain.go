package ini

import (
	"errors"
	"fmt"
	"strings"

	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/godot"
	"savescope/engine/tree"
)

var errLineEnd = errors.New("a value of this INI file is one line of text, with no control characters")

// plain spells a value of plain INI in the manner of another, which may be nil.
func (e editor) plain(like *tree.Node, value edit.Value) (string, error) {
	switch {
	case like == nil && value.Node.Branch():
		return e.literal(model{}, value)
	case like == nil && e.quotesAll:
		return e.plainText(formQuoted, value.Node.Text)
	case like == nil:
		return e.plainText(formBare, value.Node.Text)
	case like.Branch():
		return e.tuple(like, value)
	case like.Kind == tree.Bool:
		return plainBool(like.Text, value)
	case like.Kind == tree.Number:
		return plainNumber(like.Text, value)
	}
	text, err := value.Text()
	if err != nil {
		return "", err
	}
	return e.plainText(e.form(like), text)
}

// plainBool keeps the letter case of the old value.
func plainBool(old string, value edit.Value) (string, error) {
	v, err := value.Bool()
	text := fmt.Sprint(v)
	switch {
	case old == strings.ToUpper(old):
		return strings.ToUpper(text), err
	case old != strings.ToLower(old):
		return strings.ToUpper(text[:1]) + text[1:], err
	}
	return text, err
}

// plainNumber takes any number, since nothing says that the old one has to be whole. It keeps a decimal point.
func plainNumber(old string, value edit.Value) (string, error) {
	if _, err := value.Float(64); err != nil {
		return "", err
	}
	if value.IsInteger() && strings.Contains(old, ".") {
		return value.Node.Text + ".0", nil
	}
	return value.Node.Text, nil
}

func (e editor) plainText(form uint8, text string) (string, error) {
	bare := form == formBare || form == 0
	if first, rest, several := strings.Cut(text, "\n"); several && bare && e.padded {
		// This is how Python's configparser, which writes such spaces, goes on with a value.
		for line := range strings.SplitSeq(text, "\n") {
			if line != "" && !isName(line, "") {
				return "", errLineEnd
			}
		}
		return first + e.lineEnd + "\t" + strings.ReplaceAll(rest, "\n", e.lineEnd+"\t"), nil
	}
	switch trimmed := text == strings.TrimSpace(text); {
	case isBinary([]byte(text)):
		return "", errLineEnd
	case form == formWord && (text == "" || strings.ContainsAny(text, " ,\"()")):
		return "", fmt.Errorf("it is the name of a class, and %q is not one", text)
	case form == formWord, bare && trimmed, form == formItem && isName(text, `,()="`):
		return text, nil
	case e.quotesAll && strings.Contains(text, `"`) && strings.Contains(text, "'"):
		return "", errors.New("this INI file has no escapes, so a value can hold quotes or apostrophes, but not both")
	case e.quotesAll && strings.Contains(text, `"`):
		return "'" + text + "'", nil
	case form == formItem, form == formQuotedItem:
		text = strings.NewReplacer(`\"`, `\"`, `"`, `\"`).Replace(text)
	}
	return `"` + text + `"`, nil
}

// tuple spells one of Unreal's tuples after the model of another, which may be nil.
func (e editor) tuple(like *tree.Node, value edit.Value) (string, error) {
	if !value.Node.Branch() {
		if p := parseAlone(value.Typed, func(p *literalParser) { p.tuple(0) }); p != nil {
			return e.plainText(formBare, value.Typed)
		}
		return "", fmt.Errorf("it has fields, and %s has none", value)
	}
	var members []string
	for i, child := range value.Node.Children {
		addition := edit.Addition{Before: i, Key: child.Key, Value: value.Child(i)}
		text, err := e.tupleMember(like, value.Node.Kind, addition)
		if err != nil {
			return "", err
		}
		members = append(members, text)
	}
	return "(" + strings.Join(members, ",") + ")", nil
}

// tupleMember spells a child for a tuple of some kind. The parent is its model, and may be nil.
func (e editor) tupleMember(parent *tree.Node, kind tree.Kind, a edit.Addition) (text string, err error) {
	var like *tree.Node
	if parent != nil {
		like, _ = godot.Model(parent, a, func(n *tree.Node) string { return fmt.Sprint(n.Kind) })
	}
	switch n := a.Value.Node; {
	case like != nil:
		text, err = e.plain(like, a.Value)
	case n.Branch():
		text, err = e.tuple(nil, a.Value)
	case n.Kind == tree.String:
		text, err = e.plainText(formQuotedItem, n.Text)
	case n.Kind == tree.Bool:
		text, err = plainBool("True", a.Value)
	default:
		text = n.Text
	}
	if kind == tree.List || err != nil {
		return text, err
	}
	if !isName(a.Key, `,()="`) {
		return "", fmt.Errorf("%q cannot be a key in INI", a.Key)
	}
	return a.Key + "=" + text, nil
}
