package tree

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Float returns the value of a number, or of a string that holds one.
func (n *Node) Float() (float64, bool) {
	const longest = 4 << 10 // a longer string is no number, and each failure to parse it would copy it
	if n.IsNaN() {
		return math.NaN(), true
	} else if n.Kind != Number && (n.Kind != String || len(n.Text) > longest) {
		return 0, false
	}
	if v, err := strconv.ParseFloat(n.Text, 64); err == nil || errors.Is(err, strconv.ErrRange) {
		return v, !math.IsNaN(v) // a string such as "Nan" is a name
	}
	if v, ok := runtimeFloat(n.Text); ok {
		return v, true
	}
	v, err := strconv.ParseInt(n.Text, 0, 64) // as in 0x1F
	return float64(v), err == nil
}

// IsNaN reports whether the value is NaN: as a number, as the string that strict JSON has for it, or as a C runtime
// prints it.
func (n *Node) IsNaN() bool {
	if n.Kind != Number && n.Kind != String {
		return false
	}
	if v, ok := runtimeFloat(n.Text); ok {
		return math.IsNaN(v)
	}
	if n.Kind == String {
		return n.Text == "NaN"
	}
	text := strings.TrimLeft(n.Text, "+-")
	return len(text) == 3 && (text == "0/0" || strings.EqualFold(text, "nan"))
}

// runtimeFloat reads what C runtimes print in place of a number: -nan(ind) and, in Microsoft's before 2015, 1.#INF.
// The older one pads and rounds its letters as if they were digits, which gives 1.#QNAN0 and 1.#J.
func runtimeFloat(text string) (float64, bool) {
	unsigned := strings.TrimLeft(text, "+-")
	if len(unsigned) < len("1.#J") {
		return 0, false
	}
	if strings.EqualFold(unsigned[:len("nan(")], "nan(") {
		return math.NaN(), strings.HasSuffix(unsigned, ")")
	}
	letters, marked := strings.CutPrefix(unsigned, "1.#")
	if !marked {
		return 0, false
	}
	letters, _, _ = strings.Cut(letters, "e")
	negative := text[0] == '-'
	switch strings.TrimRight(letters, "0") {
	case "IND", "QNAN", "QNB", "QO", "R", "SNAN", "SNB", "SO", "T":
		return math.NaN(), true
	case "INF":
		if negative {
			return math.Inf(-1), true
		}
		return math.Inf(1), true
	case "IO", "J": // With a minus sign, these are rounded from either -1.#INF or -1.#IND.
		return math.Inf(1), !negative
	}
	return 0, false
}
