package tomlfmt

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/lex"
	"savescope/engine/tree"
)

// speller writes values for one file.
type speller struct{ src *edit.Source }

func (s speller) formOf(n *tree.Node) uint8 {
	if n == nil {
		return 0
	}
	if span, ok := s.src.Spans.Of(n); ok {
		return span.Form
	}
	return uint8(s.src.Layout(n).Note)
}

// value spells a value on one line. It gets the type of a model, which is what it replaces or a sibling, or nil.
func (s speller) value(v edit.Value, model *tree.Node) (string, error) {
	if v.From != nil && v.From.Bytes(v.Node) != nil {
		return string(v.From.Bytes(v.Node)), nil
	}
	form := s.formOf(model)
	if form == 0 || v.From != nil {
		form = naturalForm(v)
	}
	switch form {
	case 0:
		return "", errors.New("TOML has no null; remove the field instead")
	case formBasic, formLiteral:
		text, err := v.Text()
		return quote(text, form), err
	case formInteger:
		n, err := v.Int(64)
		return strconv.FormatInt(n, 10), err
	case formFloat:
		return spellFloat(v)
	case formBool:
		truth, err := v.Bool()
		return strconv.FormatBool(truth), err
	case formDate:
		return spellDate(v, model.Text)
	}
	if model != nil && v.From == nil && v.Node.Kind != model.Kind {
		return "", edit.ErrHasFields
	}
	return s.branch(v, model)
}

func naturalForm(v edit.Value) uint8 {
	switch kind := v.Node.Kind; {
	case v.IsInteger():
		return formInteger
	case kind == tree.Number:
		return formFloat
	case kind == tree.Bool:
		return formBool
	case kind == tree.String:
		return formBasic
	case v.Node.Branch():
		return formInline
	}
	return 0
}

func (s speller) branch(v edit.Value, model *tree.Node) (string, error) {
	parts, err := s.children(v, model)
	switch {
	case v.Node.Kind == tree.List:
		return "[" + strings.Join(parts, ", ") + "]", err
	case len(parts) == 0:
		return "{}", err
	}
	return "{ " + strings.Join(parts, ", ") + " }", err
}

// children spells each child, with its key if it has one.
func (s speller) children(v edit.Value, model *tree.Node) (parts []string, err error) {
	element := s.typicalElement(model)
	for i, child := range v.Node.Children {
		prefix, like := "", element
		if v.Node.Kind == tree.Object {
			prefix = spellKey(child.Key) + " = "
			if model != nil {
				like = model.Child(child.Key)
			}
		}
		text, err := s.value(v.Child(i), like)
		if err != nil {
			return nil, err
		}
		parts = append(parts, prefix+text)
	}
	return parts, nil
}

// typicalElement returns the last element of a list whose elements have one type, or else nil.
func (s speller) typicalElement(list *tree.Node) *tree.Node {
	if list == nil || list.Kind != tree.List || len(list.Children) == 0 {
		return nil
	}
	last := &list.Children[len(list.Children)-1]
	for i := range list.Children {
		if other := &list.Children[i]; other.Kind != last.Kind {
			return nil
		} else if other.Kind == tree.Number && s.formOf(other) != s.formOf(last) {
			return nil
		}
	}
	return last
}

func spellKey(key string) string {
	if key != "" && lex.SkipBytes([]byte(key), 0, &bareBytes) == len(key) {
		return key
	}
	return quote(key, formBasic)
}

// quote uses only the escapes of TOML 1.0.
func quote(text string, form uint8) string {
	if form == formLiteral && isText([]byte(text), false) && !strings.Contains(text, "'") {
		return "'" + text + "'"
	}
	out := []byte{'"'}
	for _, c := range []byte(text) {
		switch i := strings.IndexByte(escapedBytes, c); {
		case i >= 0 && c != '\x1b':
			out = append(out, '\\', escapeLetters[i])
		case c < ' ', c == '\x7f':
			out = fmt.Appendf(out, `\u%04X`, c)
		default:
			out = append(out, c)
		}
	}
	return string(append(out, '"'))
}

func spellFloat(v edit.Value) (string, error) {
	f, err := v.Float(64)
	text := decode.FormatWithPoint(f, 64)
	switch {
	case math.IsNaN(f):
		text = "nan"
	case math.IsInf(f, 0):
		text = strings.Replace(text, "Infinity", "inf", 1)
	case formOfWord([]byte(v.Node.Text)) == formFloat:
		text = v.Node.Text
	}
	return text, err
}

// dateParts has a group for each of the day, the time with its seconds, and the zone.
var dateParts = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)?[Tt ]?(\d\d:\d\d:[0-5][\d.]+)?([Zz]|[+-]\d\d:\d\d)?$`)

// spellDate takes a date that has the same parts as the old one, since TOML has a type for each choice of them.
func spellDate(v edit.Value, old string) (string, error) {
	text := v.Node.Text
	was, is := dateParts.FindStringSubmatch(old), dateParts.FindStringSubmatch(text)
	fits := is != nil && formOfWord([]byte(text)) == formDate
	for i := range was {
		fits = fits && (was[i] == "") == (is[i] == "")
	}
	if fits && is[1] != "" {
		_, err := time.Parse(time.DateOnly, is[1])
		fits = err == nil
	}
	if !fits {
		return "", fmt.Errorf("it is a date or a time such as %s, and %s is not one", old, v)
	}
	return text, nil
}
