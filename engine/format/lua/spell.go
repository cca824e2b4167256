package lua

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/loose"
	"savescope/engine/tree"
)

var (
	namePattern    = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	numeralPattern = regexp.MustCompile(`^-?(?:0[xX][\da-fA-F]{1,15}|\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)$`)
	keywords       = strings.Fields(`and break do else elseif end false for function goto if in local nil not or repeat
		return then true until while`)
)

func isName(key string) bool { return namePattern.MatchString(key) && !slices.Contains(keywords, key) }

func isIndex(key string) bool {
	n, err := strconv.Atoi(key)
	return err == nil && strconv.Itoa(n) == key
}

// style is how a serializer writes fields.
type style struct {
	src       *edit.Source
	bracketed bool   // it writes ["hp"] where hp would do
	equals    string // with any spaces
}

// styleAt goes by the nearest field that has a name for its key.
func styleAt(src *edit.Source, at *edit.Place) style {
	const looks = 8
	for ; at != nil; at = at.Parent {
		for i := range min(len(at.Node.Children), looks) {
			field := &at.Node.Children[i]
			key := keyOf(src, field)
			if len(key) == 0 || !isName(field.Key) {
				continue
			}
			s := style{src: src, bracketed: key[0] == '[', equals: "="}
			if bytes.HasPrefix(src.Member(field)[len(key):], []byte(" = ")) {
				s.equals = " = "
			}
			return s
		}
	}
	return style{src: src, equals: "="}
}

func (s style) syntax() loose.Syntax {
	syntax := fieldSyntax
	if s.equals != "=" {
		syntax.Space = " "
	}
	return syntax
}

func (s style) key(key string) string {
	if isName(key) && !s.bracketed {
		return key
	}
	return "[" + quote(key, '"') + "]"
}

// value spells a value with the type of another, or with its own if that is nil.
func (s style) value(v edit.Value, like *tree.Node) (string, error) {
	if v.From != nil {
		if _, err := v.From.Span(v.Node); err != nil || formOf(v.From, v.Node) == formStatements {
			return "", edit.ErrNotStored
		}
		return string(v.From.Bytes(v.Node)), nil
	}
	kind, old := v.Node.Kind, ""
	if like != nil && like.Kind != tree.Null && !like.Branch() {
		kind, old = like.Kind, string(s.src.Bytes(like))
	}
	switch kind {
	case tree.Bool:
		yes, err := v.Bool()
		return strconv.FormatBool(yes), err
	case tree.Number:
		return spellNumber(v, old)
	case tree.String:
		text, err := v.Text()
		return spellString(text, old), err
	case tree.Bytes:
		data, err := v.Bytes()
		return spellString(string(data), old), err
	case tree.Object, tree.List:
		return s.table(v)
	case tree.Null:
	}
	return "nil", nil
}

func (s style) table(v edit.Value) (string, error) {
	fields := make([]string, len(v.Node.Children))
	for i := range fields {
		text, err := s.value(v.Child(i), nil)
		if err != nil {
			return "", err
		}
		switch key := v.Node.Children[i].Key; {
		case v.Node.Kind == tree.Object && isIndex(key):
			text = "[" + key + "]" + s.equals + text
		case v.Node.Kind == tree.Object:
			text = s.key(key) + s.equals + text
		case s.bracketed:
			text = fmt.Sprintf("[%d]%s%s", i+1, s.equals, text)
		}
		fields[i] = text
	}
	return "{" + strings.Join(fields, ","+s.syntax().Space) + "}", nil
}

// spellNumber keeps a float a float, since Lua 5.3 tells them from whole numbers, and keeps LuaJIT's 64-bit types.
func spellNumber(v edit.Value, old string) (string, error) {
	switch upper := strings.ToUpper(old); {
	case strings.HasSuffix(upper, "ULL"):
		n, err := v.Uint(64)
		return fmt.Sprintf("%dULL", n), err
	case strings.HasSuffix(upper, "LL"):
		n, err := v.Int(64)
		return fmt.Sprintf("%dLL", n), err
	}
	f, err := v.Float(64)
	text := v.Node.Text
	switch {
	case err != nil:
		return "", err
	case math.IsNaN(f):
		return "0/0", nil
	case math.IsInf(f, 0):
		return fmt.Sprintf("%.0f/0", math.Copysign(1, f)), nil
	case !numeralPattern.MatchString(text):
		text = decode.FormatFloat(f, 64)
	}
	if strings.Contains(old, ".") && !strings.ContainsAny(text, ".eExX") {
		text += ".0"
	}
	return text, nil
}

// spellString keeps the old string's kind of quotes, where those can hold the text.
func spellString(text, old string) string {
	level, isLong := strings.CutPrefix(old, "[")
	if !isLong {
		return quote(text, cmp.Or(old, `"`)[0])
	}
	level, _, _ = strings.Cut(level, "[")
	closer := "]" + level + "]"
	isControl := func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' || r == utf8.RuneError }
	// Lua drops a first line end, and Lua 5.1 refuses [[ inside [[ ]].
	if strings.Index(text+closer, closer) < len(text) || strings.ContainsFunc(text, isControl) ||
		strings.HasPrefix(text, "\n") || strings.Contains(text, "[[") {
		return quote(text, '"')
	}
	return "[" + level + "[" + text + closer
}

// quote uses only the escapes that every Lua since 5.1 has.
func quote(text string, mark byte) string {
	out := []byte{mark}
	isText := utf8.ValidString(text)
	for i := range len(text) {
		switch c := text[i]; {
		case c == mark, c == '\\':
			out = append(out, '\\', c)
		case c == '\n':
			out = append(out, `\n`...)
		case c < ' ', c == 0x7f, c >= utf8.RuneSelf && !isText:
			out = fmt.Appendf(out, `\%03d`, c)
		default:
			out = append(out, c)
		}
	}
	return string(append(out, mark))
}
