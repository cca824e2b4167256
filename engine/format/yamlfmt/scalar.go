package yamlfmt

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

var (
	decimal = regexp.MustCompile(`^[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?$`)
	based   = regexp.MustCompile(`^0(x[[:xdigit:]]+|o[0-7]+)$`)
)

// resolve says what a scalar with no quotes is in YAML 1.2. Digits after a zero stay text, since readers disagree.
func resolve(text string) (tree.Kind, string) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return tree.Null, "null"
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return tree.Bool, strings.ToLower(text)
	case ".nan", ".NaN", ".NAN":
		return tree.Number, "NaN"
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return tree.Number, "Infinity"
	case "-.inf", "-.Inf", "-.INF":
		return tree.Number, "-Infinity"
	}
	if decimal.MatchString(text) {
		return tree.Number, strings.TrimPrefix(text, "+")
	}
	if based.MatchString(text) {
		if n, err := strconv.ParseUint(text, 0, 64); err == nil {
			return tree.Number, strconv.FormatUint(n, 10)
		}
	}
	return tree.String, text
}

var (
	// word is a text that needs no quotes anywhere, unless it is reserved.
	word     = regexp.MustCompile(`^[\pL_]([\pL\pN_ ./'()!-]*[\pL\pN_./'()!-])?$`)
	reserved = regexp.MustCompile(`^(?i:null|true|false|yes|no|on|off|y|n|nan|inf|infinity)$`)
	moment   = regexp.MustCompile(`^\d{4}-\d\d-\d\d([Tt ]\d\d:\d\d:\d\d(\.\d+)?( ?(Z|[-+]\d\d(:\d\d)?))?)?$`)

	// otherTypes are shown as text, and are something else to some readers if they have no quotes: a switch, a date,
	// a symbol of Ruby's, and a number in another base.
	otherTypes = []*regexp.Regexp{
		regexp.MustCompile(`^(?i:true|false|yes|no|on|off|y|n)$`), moment,
		regexp.MustCompile(`^:[\pL_][\pL\pN_]*$`), regexp.MustCompile(`^[-+]?\d+([_:]\d+)*(\.\d+)?$`),
	}
)

// quote spells a string so that every reader takes it for one, in a form if that can hold it.
func quote(text string, form uint8) string {
	isOdd := func(r rune) bool { return !strconv.IsPrint(r) }
	switch {
	case form == formPlain && word.MatchString(text) && !reserved.MatchString(text):
		return text
	case form == formSingleQuoted && !strings.ContainsFunc(text, isOdd):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return strconv.Quote(text) // YAML has all of Go's escapes
}

// spellText spells a string in place of another. One that some readers take for another type stays of that type.
func spellText(v edit.Value, old string, form uint8) (string, error) {
	text, err := v.Text()
	if err != nil || form != formPlain {
		return quote(text, form), err
	}
	for _, other := range otherTypes {
		if other.MatchString(old) && other.MatchString(text) {
			return text, nil
		}
	}
	if moment.MatchString(old) {
		return "", fmt.Errorf("it is a date such as %s, and %s is not one", old, v)
	}
	return quote(text, form), nil
}

// plainFloat is a spelling that every reader of YAML takes for a float.
var plainFloat = regexp.MustCompile(`^-?(0|[1-9]\d*)\.\d+$`)

// spellFloat writes the point, and the exponent's sign, without which YAML 1.1 has an integer or a string.
func spellFloat(v edit.Value) (string, error) {
	f, err := v.Float(64)
	text := decode.FormatFloat(f, 64)
	if plainFloat.MatchString(v.Node.Text) {
		text = v.Node.Text
	}
	switch {
	case math.IsNaN(f):
		return ".nan", err
	case math.IsInf(f, 0):
		return strings.Replace(text, "Infinity", ".inf", 1), err
	case strings.Contains(text, "."):
		return text, err
	case strings.Contains(text, "e"):
		return strings.Replace(text, "e", ".0e", 1), err
	}
	return text + ".0", err
}

func spellInteger(v edit.Value) (string, error) {
	n, ok := v.Whole()
	if !ok {
		return "", fmt.Errorf("it is a whole number, and %s is not one", v)
	}
	return n.String(), nil
}

// spellBool keeps the letter case of the old value.
func spellBool(v edit.Value, old string) (string, error) {
	truth, err := v.Bool()
	text := strconv.FormatBool(truth)
	switch old {
	case "TRUE", "FALSE":
		text = strings.ToUpper(text)
	case "True", "False":
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return text, err
}
