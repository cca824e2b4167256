package ron

import (
	"bytes"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

func identifier(name string) (string, error) {
	for _, text := range []string{name, "r#" + name} {
		form, ok := formOf(text)
		if ok && form == formVariant && name != "" && identifierLength([]byte(text)) == len(text) {
			return text, nil
		}
	}
	return "", fmt.Errorf("it is a name in the game's code, and %q cannot be one", name)
}

// spellVariant takes a name or, unless only that is wanted, a variant with its fields.
func spellVariant(v edit.Value, onlyName bool) (string, error) {
	text, err := v.Text()
	if err != nil {
		return "", err
	}
	form, ok := formOf(text)
	if ok && !onlyName && (form == formWrapper || form == formStruct && text[0] != '(') {
		return text, nil
	}
	if text != "" && unicode.IsDigit(rune(text[0])) {
		return "", fmt.Errorf("it is the name of a variant, and %q is not one", text)
	}
	return identifier(text)
}

// spellText keeps a raw string raw, where that can hold the text.
func spellText(text string, form uint8, old string) (string, error) {
	switch form {
	case formChar:
		if utf8.RuneCountInString(text) != 1 {
			return "", fmt.Errorf("it is one character, and %q is not", text)
		}
		return quote(text, '\'', unicode.MaxRune), nil
	case formRange:
		if written, ok := formOf(text); !ok || written != formRange {
			return "", fmt.Errorf("it is a range such as 1..5, and %q is not one", text)
		}
		return text, nil
	}
	hashes, _, _ := strings.Cut(old, `"`)
	hashes, raw := strings.CutPrefix(hashes, "r")
	if raw && !strings.Contains(text, `"`+hashes) && !strings.ContainsAny(text, "\x00\r") {
		return "r" + hashes + `"` + text + `"` + hashes, nil
	}
	return quote(text, '"', unicode.MaxRune), nil
}

// quote escapes, byte by byte, the characters past some highest one.
func quote(text string, mark byte, highest rune) string {
	out := []byte{mark}
	for i := range len(text) {
		c := text[i]
		switch short := strings.IndexByte("\n\r\t\\", c); {
		case short >= 0:
			out = append(out, '\\', `nrt\`[short])
		case c == mark:
			out = append(out, '\\', c)
		case c < ' ' || c == unicode.MaxASCII || rune(c) > highest:
			out = fmt.Appendf(out, `\x%02x`, c)
		default:
			out = append(out, c)
		}
	}
	return string(append(out, mark))
}

// numeral returns how a number is spelled, inside any Some.
func (s speller) numeral(n *tree.Node) numeral {
	p := parser{Cursor: decode.Cursor{Data: s.src.Bytes(n)}}
	if bytes.HasPrefix(p.Data, []byte("Some")) {
		p.identifier()
		p.expect('(')
		p.next()
	}
	return splitNumeral(string(p.Take(int64(numeralLength(p.Data[p.At:])))))
}

func spellNumber(v edit.Value, old numeral) (string, error) {
	if old.isFloat() {
		return spellFloat(v, old.suffix)
	}
	least, most := integerRange(old)
	n, ok := v.Whole()
	if !ok || n.Cmp(least) < 0 || n.Cmp(most) > 0 {
		return "", fmt.Errorf("it is a whole number from %d to %d, and %s is not one", least, most, v)
	}
	if old.base == "" || n.Sign() < 0 {
		return n.String() + old.suffix, nil
	}
	return old.base + n.Text(map[string]int{"0b": 2, "0o": 8, "0x": 16}[old.base]) + old.suffix, nil
}

// integerRange goes by a number's suffix. With none, it is that of both types of 64 bits, unless the number is larger.
func integerRange(old numeral) (least, most *big.Int) {
	power := func(bits int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(bits)) }
	bits := 64
	if n, ok := new(big.Int).SetString(old.shown(), 10); ok && n.BitLen() > bits {
		bits = 128
	}
	if stated, err := strconv.Atoi(strings.TrimLeft(old.suffix, "iu")); err == nil {
		bits = stated
	}
	least, most = new(big.Int).Neg(power(bits-1)), power(bits)
	if strings.HasPrefix(old.suffix, "u") {
		least = new(big.Int)
	} else if old.suffix != "" {
		most = power(bits - 1)
	}
	return least, most.Sub(most, big.NewInt(1))
}

func spellFloat(v edit.Value, suffix string) (string, error) {
	bits := 64
	if suffix == "f32" {
		bits = 32
	}
	f, err := v.Float(bits)
	return strings.Replace(decode.FormatWithPoint(f, bits), "Infinity", "inf", 1) + suffix, err
}
