package ron

import (
	"bytes"
	"math/big"
	"regexp"
	"strings"

	"savescope/engine/format/internal/lex"
)

var (
	numeralPattern = regexp.MustCompile(`^[+-]?(?:` +
		`(?:0b[01_]+|0o[0-7_]+|0x[\da-fA-F_]+|\d[\d_]*)(?:[iu](?:8|16|32|64|128))?|` +
		`(?:inf|NaN|(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][+-]?[\d_]+)?)(?:f32|f64)?)$`)
	plainBytes = lex.ByteSet("0123456789.")
	suffixes   = strings.Fields("i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64")
)

// numeralLength measures what may be a number at the start of a text. It stops at the dots of a range.
func numeralLength(src []byte) int {
	const longest = 1024
	n := len(src) - len(lex.Unsigned(src))
	for ; n < min(len(src), longest) && !bytes.HasPrefix(src[n:], []byte("..")); n++ {
		c := src[n]
		signedExponent := (c == '-' || c == '+') && src[n-1]|0x20 == 'e'
		if !plainBytes[c] && !lex.IsLetter(c) && !signedExponent {
			break
		}
	}
	return n
}

// isPlain reports whether a word is digits with at most one point among them, as nearly all numbers are.
func isPlain(word []byte) bool {
	word = bytes.TrimPrefix(word, []byte("-"))
	return len(word) > 0 && lex.IsDigit(word[0]) && lex.IsDigit(word[len(word)-1]) &&
		lex.SkipBytes(word, 0, &plainBytes) == len(word) && bytes.Count(word, []byte(".")) < 2
}

func isNumeral(word []byte) bool { return isPlain(word) || numeralPattern.Match(word) }

// numeral is a number as it is spelled.
type numeral struct {
	digits string // with the sign and the base, and no underscores
	base   string // 0x, 0o, 0b or nothing
	suffix string // the Rust type, if it is written
}

func splitNumeral(word string) numeral {
	n := numeral{digits: strings.TrimPrefix(strings.ReplaceAll(word, "_", ""), "+")}
	if unsigned := strings.TrimPrefix(n.digits, "-"); len(unsigned) > 2 && strings.Contains("xob", unsigned[1:2]) {
		n.base = unsigned[:2]
	}
	for _, suffix := range suffixes {
		if strings.HasSuffix(n.digits, suffix) && (n.base == "" || suffix[0] != 'f') {
			n.digits, n.suffix = strings.TrimSuffix(n.digits, suffix), suffix
			break
		}
	}
	return n
}

func (n numeral) isFloat() bool {
	return n.base == "" && (strings.HasPrefix(n.suffix, "f") || strings.ContainsAny(n.digits, ".eEnN"))
}

// shown spells the number as JSON would.
func (n numeral) shown() string {
	if n.base != "" {
		if v, ok := new(big.Int).SetString(n.digits, 0); ok {
			return v.String()
		}
	}
	return shownFloats.Replace(withZeros(n.digits))
}

var shownFloats = strings.NewReplacer("inf", "Infinity", "-NaN", "NaN")

// withZeros puts a digit on both sides of a point.
func withZeros(digits string) string {
	whole, fraction, pointed := strings.Cut(digits, ".")
	if !pointed {
		return digits
	}
	if whole == "" || whole == "-" {
		whole += "0"
	}
	if fraction == "" || !lex.IsDigit(fraction[0]) {
		fraction = "0" + fraction
	}
	return whole + "." + fraction
}
