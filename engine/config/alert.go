package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"savescope/engine/query/condition"
	"savescope/engine/slot"
	"savescope/engine/tree"
)

// The conditions of an Alert.
const (
	WhenChanges = "changes"
	WhenMissing = "missing"
	WhenOutside = "outside" // it leaves the range from Min to Max
	WhenHolds   = "holds"   // When is none of those words, but an EXPR
)

const alertExample = `[{when = "npcs[*].hp < 0"}, {slot = "*.sav", field = "gold", min = 0, max = 100}]`

// Alert watches one field, or the fields of an EXPR. When its condition is met, the node logs an event and marks the
// version. That version and the one before it are then never pruned.
type Alert struct {
	Slot  string `toml:"slot,omitempty" json:"slot"` // a glob; default every slot
	Field string `toml:"field,omitempty" json:"field"`
	When  string `toml:"when,omitempty" json:"when"` // default WhenOutside if there is a bound, else WhenChanges
	Min   Bound  `toml:"min,omitempty" json:"min"`
	Max   Bound  `toml:"max,omitempty" json:"max"`
}

// Bound is a number, or empty for none.
type Bound string

// UnmarshalText implements encoding.TextUnmarshaler, which lets the config have a bare number.
func (b *Bound) UnmarshalText(text []byte) error {
	*b = Bound(text)
	return nil
}

func (b Bound) or(none float64) float64 {
	if v, ok := (&tree.Node{Kind: tree.Number, Text: string(b)}).Float(); ok {
		return v
	}
	return none
}

func checkField(path string) error {
	if strings.TrimSpace(path) == "" {
		return errors.New("each needs a field")
	}
	_, err := tree.ParseField(path)
	return err
}

// Condition returns which of the conditions When is, or its default.
func (a Alert) Condition() string {
	switch when := strings.ToLower(a.When); {
	case when == "" && a.Min+a.Max != "":
		return WhenOutside
	case when == "", when == WhenChanges, when == WhenMissing, when == WhenOutside:
		return cmp.Or(when, WhenChanges)
	}
	return WhenHolds
}

func checkExpression(a Alert) error {
	if a.Field == "" && a.Min+a.Max == "" {
		_, err := condition.Parse(a.When)
		return cmp.Or(err, slot.Globs{cmp.Or(a.Slot, "*")}.Check())
	}
	if condition.LooksLike(a.When) {
		return errors.New("a condition in when names its own fields, so it goes with no field, min or max")
	}
	return fmt.Errorf("when is changes, missing or outside, not %q; or, with no field, a condition", a.When)
}

func checkAlert(a Alert) error {
	if a.Condition() == WhenHolds {
		return checkExpression(a)
	}
	for _, b := range []Bound{a.Min, a.Max} {
		if b != "" && math.IsNaN(b.or(math.NaN())) {
			return fmt.Errorf("%q is not a number", b)
		}
	}
	when := a.Condition()
	bounded := a.Min+a.Max != ""
	switch {
	case bounded != (when == WhenOutside):
		return errors.New("when = \"outside\" goes with a min or a max, and no other does")
	case a.Min.or(math.Inf(-1)) > a.Max.or(math.Inf(1)):
		return errors.New("min is more than max")
	}
	return cmp.Or(checkField(a.Field), slot.Globs{cmp.Or(a.Slot, "*")}.Check())
}

// Watches reports whether the Alert applies to a slot.
func (a Alert) Watches(name string) bool {
	return a.Slot == "" || slot.Fold(a.Slot) == slot.Fold(name) || slot.Globs{a.Slot}.Match(name)
}

// String reads like "hp leaves 0..100".
func (a Alert) String() string {
	switch a.Condition() {
	case WhenHolds:
		return strings.TrimSpace(a.When) + " holds"
	case WhenMissing:
		return a.Field + " goes missing"
	case WhenOutside:
		return fmt.Sprintf("%s leaves %s..%s", a.Field, a.Min, a.Max)
	}
	return a.Field + " changes"
}

// Outside reports whether a value is out of the range, or is not a number.
func (a Alert) Outside(n *tree.Node) bool {
	if n == nil {
		return false
	}
	v, ok := n.Float()
	return !ok || math.IsNaN(v) || v < a.Min.or(math.Inf(-1)) || v > a.Max.or(math.Inf(1))
}
