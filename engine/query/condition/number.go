package condition

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"

	"savescope/engine/tree"
)

// number keeps an integer of up to 64 bits exactly, signed or not, since ids, seeds and ticks need all of them.
type number struct {
	float     float64 // as near as a float gets; it has the sign
	magnitude uint64  // if exact
	exact     bool
	valid     bool // false for what is not a number at all
}

// largestExactFloat is where floats start to skip integers.
const largestExactFloat = 1 << 53

func integer(n int) number { return signed(uint64(n), false) }

func signed(magnitude uint64, negative bool) number {
	n := number{float: float64(magnitude), magnitude: magnitude, exact: true, valid: true}
	if negative && magnitude > 0 {
		n.float = -n.float
	}
	return n
}

func inexact(f float64) number { return number{float: f, valid: true} }

// numberOf reads a number, or a string that holds one.
func numberOf(n *tree.Node) number {
	if n.Kind != tree.Number && n.Kind != tree.String {
		return number{}
	}
	digits, negative := strings.CutPrefix(n.Text, "-")
	if magnitude, ok := shortInteger(digits); ok {
		return signed(magnitude, negative)
	}
	if trimmed := strings.TrimSpace(n.Text); trimmed != n.Text { // as in <gold> 12 </gold>
		return numberOf(&tree.Node{Kind: n.Kind, Text: trimmed})
	}
	if n.Kind == tree.String && !mayBeNumber(digits) {
		return number{}
	}
	if hex, isHex := strings.CutPrefix(strings.ToLower(digits[:min(len(digits), 20)]), "0x"); isHex {
		if magnitude, err := strconv.ParseUint(hex, 16, 64); err == nil {
			return signed(magnitude, negative)
		}
	}
	f, ok := n.Float()
	if !ok {
		return number{}
	}
	if math.Abs(f) >= largestExactFloat {
		if magnitude, err := strconv.ParseUint(strings.TrimPrefix(digits, "+"), 10, 64); err == nil {
			return signed(magnitude, negative)
		}
	}
	return inexact(f)
}

// shortInteger is the quick way for most numbers in a save.
func shortInteger(digits string) (magnitude uint64, ok bool) {
	if digits == "" || len(digits) > 19 {
		return 0, false
	}
	for i := range len(digits) {
		digit := digits[i] - '0'
		if digit > 9 {
			return 0, false
		}
		magnitude = 10*magnitude + uint64(digit)
	}
	return magnitude, true
}

// mayBeNumber spares most text the errors that parsing it would allocate.
func mayBeNumber(text string) bool {
	return text != "" && strings.IndexByte("0123456789+.iInN", text[0]) >= 0
}

func (n number) isNaN() bool { return math.IsNaN(n.float) }

// compare orders two numbers, neither of which is NaN.
func (n number) compare(other number) int {
	switch {
	case n.float < other.float:
		return -1
	case n.float > other.float:
		return 1
	case math.Abs(n.float) < largestExactFloat, !n.exact && !other.exact:
		return 0
	}
	return cmp.Compare(n.float, 0) * n.bigMagnitude().Cmp(other.bigMagnitude())
}

func (n number) bigMagnitude() *big.Float {
	if n.exact {
		return new(big.Float).SetUint64(n.magnitude)
	}
	return big.NewFloat(math.Abs(n.float))
}

func (n number) negated() number {
	if n.exact {
		return signed(n.magnitude, n.float > 0)
	}
	return inexact(-n.float)
}

func (n number) abs() number {
	n.float = math.Abs(n.float)
	return n
}

func (n number) rounded() number {
	n.float = math.Round(n.float)
	return n
}

var arithmetic = map[string]func(a, b number) number{
	"+": add,
	"-": func(a, b number) number { return add(a, b.negated()) },
	"*": multiply,
	"/": divide,
	"%": remainder,
}

func add(a, b number) number {
	if !a.exact || !b.exact {
		return inexact(a.float + b.float)
	}
	if a.magnitude < b.magnitude {
		a, b = b, a
	}
	if (a.float < 0) != (b.float < 0) {
		return signed(a.magnitude-b.magnitude, a.float < 0)
	}
	if sum, carry := bits.Add64(a.magnitude, b.magnitude, 0); carry == 0 {
		return signed(sum, a.float < 0)
	}
	return inexact(a.float + b.float)
}

func multiply(a, b number) number {
	if high, low := bits.Mul64(a.magnitude, b.magnitude); a.exact && b.exact && high == 0 {
		return signed(low, a.float*b.float < 0)
	}
	return inexact(a.float * b.float)
}

func divide(a, b number) number {
	if a.exact && b.exact && b.magnitude != 0 && a.magnitude%b.magnitude == 0 {
		return signed(a.magnitude/b.magnitude, a.float*b.float < 0)
	}
	return inexact(a.float / b.float)
}

func remainder(a, b number) number {
	if a.exact && b.exact && b.magnitude != 0 {
		return signed(a.magnitude%b.magnitude, a.float < 0)
	}
	return inexact(math.Mod(a.float, b.float))
}

// combinerOf returns how sum, min or max makes one number of two. A NaN spreads through each of them.
func combinerOf(op op) func(a, b number) number {
	switch op {
	case opMin:
		return least
	case opMax:
		return greatest
	}
	return add
}

func least(a, b number) number {
	if a.isNaN() || !b.isNaN() && a.compare(b) <= 0 {
		return a
	}
	return b
}

func greatest(a, b number) number { return least(a.negated(), b.negated()).negated() }
