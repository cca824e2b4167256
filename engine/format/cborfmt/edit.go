package cborfmt

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"time"

	"github.com/fxamacker/cbor/v2"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/packed"
	"savescope/engine/tree"
)

var spelling = packed.Spelling{Scalar: scalar, Head: containerHead, Part: setTag, IsInteger: isInteger}

// Editor is the editor of CBOR. Writers use the shortest head that holds a number or a length, and so does it.
// Where the save has a longer one, its writer has fixed widths, and that head stays for as long as the value fits.
var Editor = edit.Editor{Set: setValue, Children: setChildren}

// The tags of two ways to refer to an earlier value by its number.
const stringNamespace, shareable = "256", "28"

func hasTag(n *tree.Node, tag string) bool {
	return len(n.Children) > 0 && n.Children[0].Key == "$tag" && n.Children[0].Text == tag
}

func containsTag(n *tree.Node, tag string) bool {
	return hasTag(n, tag) || slices.ContainsFunc(n.Children, func(c tree.Node) bool { return containsTag(&c, tag) })
}

func numbersStrings(at *edit.Place) bool {
	return at != nil && (hasTag(at.Node, stringNamespace) || numbersStrings(at.Parent))
}

var errNumbered = errors.New("the save refers to earlier values by their number, which that would change")

func setValue(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error) {
	isPlain := func(n *tree.Node) bool { return n.Kind == tree.Number || n.Kind == tree.Bool || n.Kind == tree.Null }
	if numbersStrings(at) && (!isPlain(at.Node) || !isPlain(value.Node)) {
		return nil, errNumbered
	}
	if value.From != nil && (containsTag(at.Node, shareable) || containsTag(value.Node, shareable)) {
		return nil, errNumbered
	}
	return spelling.Set(src, at, value)
}

func setChildren(src *edit.Source, at *edit.Place, change edit.Children) ([]edit.Patch, error) {
	removesShared := func(i int) bool { return containsTag(&at.Node.Children[i], shareable) }
	addsShared := func(a edit.Addition) bool { return containsTag(a.Value.Node, shareable) }
	if numbersStrings(at) || slices.ContainsFunc(change.Remove, removesShared) ||
		slices.ContainsFunc(change.Add, addsShared) {
		return nil, errNumbered
	}
	return spelling.Children(src, at, change)
}

// headOf reads the head of an item that has been read before.
func headOf(item []byte) (major, low byte, n uint64, size int) {
	p := walker{packed.Walk{Cursor: decode.Cursor{Data: item, Order: binary.BigEndian}}}
	major, low, n = p.head()
	return major, low, n, p.At
}

// shortest returns how many bytes a number needs after the first of its head.
func shortest(n uint64) int {
	switch {
	case n < 24:
		return 0
	case n <= math.MaxUint8:
		return 1
	case n <= math.MaxUint16:
		return 2
	case n <= math.MaxUint32:
		return 4
	}
	return 8
}

// spellHead returns a head in the style of an old item, which may be nil.
func spellHead(major byte, n uint64, old []byte) []byte {
	width := shortest(n)
	if old != nil {
		if _, _, was, size := headOf(old); size-1 > shortest(was) {
			width = max(width, size-1)
		}
	}
	if width == 0 {
		return []byte{major<<5 | byte(n)}
	}
	low := 24 + byte(slices.Index([]int{1, 2, 4, 8}, width))
	return edit.AppendBigEndian([]byte{major<<5 | low}, n, width)
}

func containerHead(kind tree.Kind, old []byte, count int) []byte {
	switch {
	case old != nil && old[0]&31 == indefinite:
		return old
	case kind == tree.Object:
		return spellHead(majorMap, uint64(count), old)
	}
	return spellHead(majorArray, uint64(count), old)
}

func isInteger(item []byte) bool { return item[0]>>5 <= majorNegative }

// naturalStart returns the first byte of some item of the type that a value has by itself.
func naturalStart(value edit.Value) byte {
	if value.IsInteger() {
		return majorUnsigned << 5
	}
	return map[tree.Kind]byte{
		tree.Null: majorSimple<<5 | null, tree.Bool: majorSimple<<5 | yes, tree.Number: majorSimple<<5 | double,
		tree.String: majorText << 5, tree.Bytes: majorBytes << 5,
	}[value.Node.Kind]
}

func scalar(tags, old []byte, value edit.Value) ([]byte, error) {
	first := naturalStart(value)
	if old != nil {
		first = old[0]
	}
	var data []byte
	var err error
	switch first >> 5 {
	case majorSimple:
		return simple(first&31, value)
	case majorText:
		data, err = packed.Content(value)
	case majorBytes:
		data, err = value.Bytes()
	default:
		return integer(old, value)
	}
	if err == nil {
		data, err = fitTag(tags, data)
	}
	return append(spellHead(first>>5, uint64(len(data)), old), data...), err
}

// fitTag returns a string as its tag needs it, since readers refuse any other.
func fitTag(tags, content []byte) ([]byte, error) {
	const uuidSize = 16
	switch {
	case bytes.HasSuffix(tags, spellHead(majorTag, uuid, nil)) && len(content) != uuidSize:
		return nil, fmt.Errorf("it is a UUID of %d bytes, and that has %d", uuidSize, len(content))
	case !bytes.HasSuffix(tags, spellHead(majorTag, dateText, nil)):
		return content, nil
	}
	if _, err := time.Parse(time.RFC3339, string(content)); err == nil {
		return content, nil
	}
	date, err := edit.Time(string(content))
	return date.AppendFormat(nil, time.RFC3339Nano), err
}

// integer takes more than 64 bits only for a new value, or in place of such a number.
func integer(old []byte, value edit.Value) ([]byte, error) {
	n, ok := value.Whole()
	if !ok {
		return nil, fmt.Errorf("it is a whole number, and %s is not one", value)
	}
	major, size := byte(majorUnsigned), n
	if n.Sign() < 0 {
		major, size = majorNegative, new(big.Int).Not(n)
	}
	switch {
	case old == nil, !isInteger(old):
		return cbor.Marshal(n)
	case !size.IsUint64():
		return nil, fmt.Errorf("it is a whole number from -2^64 to 2^64-1, and %s is not one", value)
	}
	return spellHead(major, size.Uint64(), old), nil
}

func simple(low byte, value edit.Value) ([]byte, error) {
	switch low {
	case null:
		return []byte{majorSimple<<5 | null}, nil
	case no, yes:
		truth, err := value.Bool()
		if err != nil {
			return nil, err
		}
		return cbor.Marshal(truth)
	case half:
		return shortFloat(value)
	case single:
		f, err := value.Float(32)
		return binary.BigEndian.AppendUint32([]byte{majorSimple<<5 | single}, math.Float32bits(float32(f))), err
	case double:
		f, err := value.Float(64)
		return binary.BigEndian.AppendUint64([]byte{majorSimple<<5 | double}, math.Float64bits(f)), err
	}
	return value.Bytes() // the tree shows the whole item
}

// shortFloat takes the place of a float of 16 bits. Those come from a writer that picks the shortest exact width.
func shortFloat(value edit.Value) ([]byte, error) {
	f, err := value.Float(64)
	if err != nil {
		return nil, err
	}
	mode, err := cbor.EncOptions{ShortestFloat: cbor.ShortestFloat16}.EncMode()
	if err != nil {
		return nil, err
	}
	return mode.Marshal(f)
}

func setTag(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error) {
	tag, err := value.Uint(64)
	if err != nil {
		return nil, err
	}
	return src.Replace(at.Node, spellHead(majorTag, tag, src.Bytes(at.Node)))
}
