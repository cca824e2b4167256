package paradox

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/lex"
	"savescope/engine/format/internal/loose"
	"savescope/engine/internal/ascii"
	"savescope/engine/tree"
)

// speller writes values. Its methods take a value of the save that shows the type, which may be nil.
type speller struct {
	src    *edit.Source
	equals string // with any spaces
}

// newSpeller spaces its equals signs as the nearest member does.
func newSpeller(src *edit.Source, at *edit.Place) speller {
	for ; at != nil; at = at.Parent {
		for _, n := range []*tree.Node{loose.Neighbour(at.Node, len(at.Node.Children)), at.Node} {
			if n == nil {
				continue
			}
			key, _, keyed := bytes.Cut(src.Member(n), []byte("="))
			if keyed && bytes.HasSuffix(key, []byte(" ")) {
				return speller{src, " = "}
			} else if keyed {
				return speller{src, "="}
			}
		}
	}
	return speller{src, "="}
}

// member spells a value after its key, if it has one.
func (s speller) member(key string, v edit.Value, like *tree.Node) (string, error) {
	text, err := s.value(v, like)
	if err != nil || key == "" || key == valuesKey {
		return text, err
	}
	key, err = s.text(key, !isWord(key))
	return key + s.equals + text, err
}

func (s speller) value(v edit.Value, like *tree.Node) (string, error) {
	if v.From != nil {
		return string(v.From.Bytes(v.Node)), nil
	}
	kind := v.Node.Kind
	if like != nil {
		kind = like.Kind
	}
	switch kind {
	case tree.Bool:
		return spellBool(v)
	case tree.Number:
		return spellNumber(v, like)
	case tree.String:
		return s.string(v, like)
	case tree.Object, tree.List:
		return s.block(v, like)
	case tree.Null, tree.Bytes:
	}
	return "", fmt.Errorf("%s has no value like %s", name, v)
}

func spellBool(v edit.Value) (string, error) {
	if v.Node.Text == "yes" || v.Node.Text == "no" {
		return v.Node.Text, nil
	}
	yes, err := v.Bool()
	if yes {
		return "yes", nil
	}
	return "no", err
}

// spellNumber writes no exponent, and at least the decimals of the old number. A number with none may get some:
// the newer games leave them out when they are zeros.
func spellNumber(v edit.Value, like *tree.Node) (string, error) {
	f, err := v.Float(64)
	if err != nil {
		return "", err
	}
	const least, most = int64(math.MinInt64), uint64(math.MaxUint64)
	if math.IsNaN(f) || f < float64(least) || f > float64(most) {
		return "", fmt.Errorf("it is a number from %d to %d, and %s is not one", least, most, v)
	}
	text := v.Node.Text
	if !isNumber(text) {
		text = strconv.FormatFloat(f, 'f', -1, 64)
	}
	if like == nil {
		return text, nil
	}
	whole, fraction, _ := strings.Cut(text, ".")
	_, old, _ := strings.Cut(like.Text, ".")
	fraction += strings.Repeat("0", max(len(old)-len(fraction), 0))
	return strings.TrimSuffix(whole+"."+fraction, "."), nil
}

// string keeps a word without quotes where it can. A new text has quotes, unless it is a date.
func (s speller) string(v edit.Value, like *tree.Node) (string, error) {
	text, err := v.Text()
	switch {
	case err != nil:
		return "", err
	case like == nil:
		return s.text(text, !isDate(text) && v.Typed != "yes" && v.Typed != "no")
	case formOf(s.src, like) == formQuoted:
		return s.text(text, true)
	case formOf(s.src, like) == formOperator:
		return text, oneOf(text, slices.DeleteFunc(slices.Clone(operators), func(op string) bool { return op == "=" }))
	case like.Key == typeKey:
		return text, oneOf(text, tags)
	case isDate(like.Text) && !isDate(text):
		return "", fmt.Errorf("it is a date such as 1444.11.11, and %q is not one", text)
	}
	return s.text(text, !isWord(text) || readsAsOther(text))
}

// readsAsOther reports whether a word is no text unless it has quotes.
func readsAsOther(word string) bool {
	return isNumber(strings.TrimPrefix(word, "+")) || word == "yes" || word == "no" || slices.Contains(tags, word)
}

func oneOf(text string, allowed []string) error {
	if slices.Contains(allowed, text) {
		return nil
	}
	return fmt.Errorf("it is one of %s, and %q is not", strings.Join(allowed, " "), text)
}

// isWord reports whether a text needs no quotes. The games compute a word that starts with @.
func isWord(text string) bool {
	return text != "" && lex.SkipBytes([]byte(text), 0, &wordBytes) == len(text) &&
		!strings.ContainsAny(text, `@,()?\`) && strings.Trim(text, ":") == text
}

var escaper = strings.NewReplacer(`"`, `\"`, `\`, `\\`)

// text spells a text in the file's encoding.
func (s speller) text(text string, quoted bool) (string, error) {
	if strings.Contains(text, "\x00") {
		return "", errors.New("a text in " + name + " cannot hold a zero byte")
	}
	if quoted {
		text = `"` + escaper.Replace(text) + `"`
	}
	if ascii.Only(text) || !readHeader(s.src.Data).isWestern(s.src.Data) {
		return text, nil
	}
	encoded, err := charmap.Windows1252.NewEncoder().String(text)
	if err != nil {
		return "", fmt.Errorf("the save is in Windows-1252, which cannot hold %s: %w", text, err)
	}
	return encoded, nil
}

func (s speller) block(v edit.Value, like *tree.Node) (string, error) {
	if !v.Node.Branch() {
		return "", edit.ErrHasFields
	}
	if tag, inner := v.Node.Child(typeKey), v.Node.Child(valueKey); tag != nil && inner != nil {
		text, err := s.block(edit.Value{Node: inner}, nil)
		return tag.Text + " " + text, errors.Join(err, oneOf(tag.Text, tags))
	}
	if like != nil && formOf(s.src, like) == formTagged && v.Node.Kind == tree.List {
		text, err := s.block(v, nil)
		return like.Child(typeKey).Text + " " + text, err
	}
	parts := []string{"{"}
	for i := range v.Node.Children {
		child := v.Child(i)
		part, err := s.member(child.Node.Key, child, exampleFor(child.Node, like))
		if err != nil {
			return "", err
		}
		parts = append(parts, part)
	}
	return strings.Join(append(parts, "}"), " "), nil
}

// exampleFor returns the child of another block that shows how a new value is spelled, or nil.
func exampleFor(n, block *tree.Node) *tree.Node {
	if block == nil {
		return nil
	}
	example := block.Child(n.Key)
	if block.Kind == tree.List {
		example = loose.Neighbour(block, 0)
	}
	if example == nil || example.Kind != n.Kind || example.Repeated {
		return nil
	}
	return example
}
