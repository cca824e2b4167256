package edit

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"savescope/engine/tree"
)

// Value is what is to be written.
type Value struct {
	// Node is the value. Of a typed one, it is the text itself where that replaces a string, and the bytes that it
	// spells in place of Bytes. Elsewhere it is the JSON that the text is, or else a number, or else a String.
	Node *tree.Node
	// Typed is what the user typed, for a format that takes literals of its own. It is empty for any other value.
	Typed string
	// ByUser says that the value was typed, though perhaps as nothing.
	ByUser bool
	// From is the save, of the same format, whose tree has Node. It is nil unless the value comes from a merge.
	From *Source
}

// Typed returns what a user's text means in place of a value. For an addition, old is nil.
func Typed(text string, old *tree.Node) Value {
	value := Value{Node: &tree.Node{Kind: tree.String, Text: text}, Typed: text, ByUser: true}
	trimmed := strings.TrimSpace(text)
	parsed, isJSON := parseJSON(trimmed)
	switch {
	case old != nil && old.Kind == tree.Bytes:
		if data, ok := parseBytes(trimmed); ok {
			value.Node = &tree.Node{Kind: tree.Bytes, Text: string(data)}
		}
	case old != nil && old.Kind == tree.String && (!isJSON || parsed.Kind != tree.String):
	case isJSON:
		value.Node = parsed
	case old == nil:
	case old.Kind == tree.Bool && (strings.EqualFold(trimmed, "true") || strings.EqualFold(trimmed, "false")):
		value.Node = &tree.Node{Kind: tree.Bool, Text: strings.ToLower(trimmed)}
	case old.Kind == tree.Number:
		number := &tree.Node{Kind: tree.Number, Text: trimmed}
		if _, ok := number.Float(); ok {
			value.Node = number
		}
	}
	return value
}

// parseBytes reads hex, as a list of fields shows bytes, or else Base64, as JSON does.
func parseBytes(text string) ([]byte, bool) {
	digits := strings.TrimPrefix(strings.Join(strings.Fields(text), ""), "0x")
	if data, err := hex.DecodeString(digits); err == nil {
		return data, true
	}
	data, err := base64.StdEncoding.DecodeString(text)
	return data, err == nil
}

func parseJSON(text string) (*tree.Node, bool) {
	if !jsontext.Value(text).IsValid() {
		return nil, false
	}
	n, err := readJSON(jsontext.NewDecoder(strings.NewReader(text)))
	return &n, err == nil
}

func readJSON(in *jsontext.Decoder) (tree.Node, error) {
	token, err := in.ReadToken()
	if err != nil {
		return tree.Node{}, err
	}
	kinds := map[jsontext.Kind]tree.Kind{
		'n': tree.Null, 't': tree.Bool, 'f': tree.Bool, '0': tree.Number, '"': tree.String,
		'{': tree.Object, '[': tree.List,
	}
	n := tree.Node{Kind: kinds[token.Kind()]}
	if !n.Branch() {
		n.Text = token.String()
		return n, nil
	}
	for in.PeekKind() != '}' && in.PeekKind() != ']' {
		var key tree.Node
		if n.Kind == tree.Object {
			if key, err = readJSON(in); err != nil {
				return n, err
			}
		}
		child, err := readJSON(in)
		if err != nil {
			return n, err
		}
		child.Key = key.Text
		n.Children = append(n.Children, child)
	}
	_, err = in.ReadToken()
	return n, err
}

// Is reports whether the value is one that is there already, spelled as savescope shows it.
func (v Value) Is(old *tree.Node) bool {
	switch {
	case old.Branch():
		return false
	case !v.ByUser:
		return v.Node.Kind == old.Kind && v.Node.Text == old.Text
	case old.Kind == tree.Bytes:
		return v.Node.Kind == tree.Bytes && v.Node.Text == old.Text ||
			v.Typed == base64.StdEncoding.EncodeToString([]byte(old.Text))
	}
	return v.Typed == old.Text || v.Node.Kind == old.Kind && v.Node.Text == old.Text
}

// Child returns a child of an object or a list. Its key is in its Node.
func (v Value) Child(index int) Value { return Value{Node: &v.Node.Children[index], From: v.From} }

// String spells the value for a message.
func (v Value) String() string { return v.Node.Summary(40) }

// IsInteger reports whether it is a number that is spelled with no fraction and no exponent.
func (v Value) IsInteger() bool {
	_, ok := new(big.Int).SetString(v.Node.Text, 10)
	return ok && v.Node.Kind == tree.Number
}

// Whole returns a whole number of any size. It also takes 0x1F, 5.0 and 1e3.
func (v Value) Whole() (*big.Int, bool) {
	const mostBits = 1 << 12
	if v.Node.Kind != tree.Number {
		return nil, false
	}
	if n, ok := new(big.Int).SetString(v.Node.Text, 10); ok {
		return n, true
	}
	f, _, err := big.ParseFloat(v.Node.Text, 0, mostBits, big.ToZero)
	if err != nil || !f.IsInt() || f.MantExp(nil) > mostBits {
		return nil, false
	}
	n, _ := f.Int(nil)
	return n, true
}

// Between returns a whole number, or an error that gives the range.
func (v Value) Between(least, most int64) (int64, error) {
	n, ok := v.Whole()
	if !ok || !n.IsInt64() || n.Int64() < least || n.Int64() > most {
		return 0, fmt.Errorf("it is a whole number from %d to %d, and %s is not one", least, most, v)
	}
	return n.Int64(), nil
}

// Int returns a signed number of so many bits.
func (v Value) Int(bits int) (int64, error) {
	return v.Between(math.MinInt64>>(64-bits), math.MaxInt64>>(64-bits))
}

// Uint returns an unsigned number of so many bits.
func (v Value) Uint(bits int) (uint64, error) {
	most := uint64(math.MaxUint64) >> (64 - bits)
	n, ok := v.Whole()
	if !ok || !n.IsUint64() || n.Uint64() > most {
		return 0, fmt.Errorf("it is a whole number from 0 to %d, and %s is not one", most, v)
	}
	return n.Uint64(), nil
}

// Float returns the nearest float of 32 or 64 bits. It takes NaN and Infinity.
func (v Value) Float(bits int) (float64, error) {
	f, ok := v.Node.Float()
	if !ok || v.Node.Kind != tree.Number {
		return 0, fmt.Errorf("it is a number, and %s is not one", v)
	}
	rounded, err := strconv.ParseFloat(v.Node.Text, bits)
	if errors.Is(err, strconv.ErrRange) {
		most := math.MaxFloat64
		if bits == 32 {
			most = math.MaxFloat32
		}
		return 0, fmt.Errorf("it is a number from %.2g to %.2g, and %s is not one", -most, most, v)
	}
	if err == nil { // else it is spelled as only Node.Float reads it
		f = rounded
	}
	return f, nil
}

// Bool returns true or false.
func (v Value) Bool() (bool, error) {
	if v.Node.Kind != tree.Bool {
		return false, fmt.Errorf("it is true or false, and %s is neither", v)
	}
	return strings.EqualFold(v.Node.Text, "true"), nil
}

// Text returns the value for a place that holds a string. There, anything that the user typed is text.
func (v Value) Text() (string, error) {
	switch {
	case v.Node.Kind == tree.String:
		return v.Node.Text, nil
	case v.ByUser:
		return v.Typed, nil
	}
	return "", fmt.Errorf("it is text, and %s is not", v)
}

// Bytes returns the value for a place that holds bytes.
func (v Value) Bytes() ([]byte, error) {
	if v.Node.Kind == tree.Bytes {
		return []byte(v.Node.Text), nil
	}
	text, err := v.Text()
	data, ok := parseBytes(text)
	if err != nil || !ok {
		return nil, fmt.Errorf("it is bytes, and %s is neither hex nor Base64", v)
	}
	return data, nil
}
