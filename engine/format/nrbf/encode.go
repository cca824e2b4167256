package nrbf

import (
	"fmt"
	"math"
	"math/big"
	"strings"
	"unicode/utf8"

	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

// encode returns the bytes of a primitive.
func encode(t primitiveType, v edit.Value) ([]byte, error) {
	switch t {
	case typeChar:
		return encodeChar(v)
	case typeDecimal:
		return encodeDecimal(v)
	case typeString:
		text, err := v.Text()
		return appendPrefixed(nil, text), err
	}
	bits, err := encodeFixed(t, v)
	return edit.LittleEndian(bits, int(sizes[t])), err
}

func encodeFixed(t primitiveType, v edit.Value) (uint64, error) {
	switch size := 8 * int(sizes[t]); t {
	case typeBool:
		yes, err := v.Bool()
		if yes {
			return 1, err
		}
		return 0, err
	case typeByte, typeUInt16, typeUInt32, typeUInt64:
		return v.Uint(size)
	case typeSingle:
		f, err := v.Float(size)
		return uint64(math.Float32bits(float32(f))), err
	case typeDouble:
		f, err := v.Float(size)
		return math.Float64bits(f), err
	case typeTimeSpan:
		ticks, err := edit.DurationTicks(v.Node.Text)
		return uint64(ticks), err
	case typeDateTime:
		return encodeDateTime(v.Node.Text)
	default:
		n, err := v.Int(size)
		return uint64(n), err
	}
}

// dateKinds end the text of a DateTime, by its two highest bits.
var dateKinds = [...]string{"", "Z", " local", " local, daylight saving"}

const tickBits = 62

func encodeDateTime(text string) (uint64, error) {
	kind := len(dateKinds) - 1
	for !strings.HasSuffix(text, dateKinds[kind]) {
		kind--
	}
	ticks, err := edit.DateTicks(strings.TrimSuffix(text, dateKinds[kind]))
	return uint64(ticks) | uint64(kind)<<tickBits, err
}

func encodeChar(v edit.Value) ([]byte, error) {
	text, err := v.Text()
	c, _ := utf8.DecodeRuneInString(text)
	if err != nil || utf8.RuneCountInString(text) != 1 || c > math.MaxUint16 {
		return nil, fmt.Errorf("it is one character, up to U+FFFF, and %s is not", v)
	}
	return []byte(text), nil
}

func encodeDecimal(v edit.Value) ([]byte, error) {
	const mostBits, mostPlaces = 96, 28
	text := v.Node.Text
	if n, ok := v.Whole(); ok && !decimalText.MatchString(text) {
		text = n.String()
	}
	whole, places, _ := strings.Cut(text, ".")
	digits, ok := new(big.Int).SetString(whole+places, 10)
	ok = ok && v.Node.Kind == tree.Number && decimalText.MatchString(text)
	if !ok || digits.BitLen() > mostBits || len(places) > mostPlaces {
		const format = "it is a decimal of up to 28 digits, from -%s to %[1]s, and %s is not one"
		return nil, fmt.Errorf(format, "79228162514264337593543950335", v)
	}
	return appendPrefixed(nil, text), nil
}
