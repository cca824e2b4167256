package godotbin

import (
	"errors"
	"math"
	"slices"
	"strings"

	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/godot"
	"savescope/engine/tree"
)

func (e editor) word(v uint32) []byte {
	data := make([]byte, 4)
	e.order.PutUint32(data, v)
	return data
}

// untagged spells a value that has no header.
func (e editor) untagged(form uint8, value edit.Value) ([]byte, error) {
	switch form {
	case 0:
		return value.Bytes()
	case ResourceID:
		return nil, errors.New("other values refer to the resource by that id")
	case Text:
		return e.text(String, value)
	case Element:
		return e.text(Strings, value)
	}
	bits, err := numberBits(form, value)
	if width(form) == 4 {
		return e.word(uint32(bits)), err
	}
	data := make([]byte, 8)
	e.order.PutUint64(data, bits)
	return data, err
}

func numberBits(form uint8, value edit.Value) (uint64, error) {
	switch bits := 8 * width(form); form {
	case Int32, Int64:
		v, err := value.Int(bits)
		return uint64(v), err
	case Uint32:
		return value.Uint(bits)
	case Float32:
		v, err := value.Float(bits)
		return uint64(math.Float32bits(float32(v))), err
	}
	v, err := value.Float(64)
	return math.Float64bits(v), err
}

func (e editor) text(kind Kind, value edit.Value) ([]byte, error) {
	text, err := value.Text()
	if err != nil {
		return nil, err
	}
	if strings.ContainsRune(text, 0) {
		return nil, godot.ErrZeroInText
	}
	return e.Text(kind, text)
}

// loneNumber spells an Int or a Float, in 64 bits only where 32 would change it, as Godot does.
func (e editor) loneNumber(kind Kind, value edit.Value) ([]byte, error) {
	_, tooLarge := value.Int(32)
	wide := tooLarge != nil
	if kind == Float {
		v, err := value.Float(64)
		if err != nil {
			return nil, err
		}
		wide = float64(float32(v)) != v
	}
	t, err := e.Natural(kind, wide)
	if err != nil {
		return nil, err
	}
	data, err := e.untagged(t.Number, value)
	return slices.Concat(e.word(t.Header), data), err
}

// numbers spells the body of a Math value, or an element of a Packed array.
func (e editor) numbers(t Type, value edit.Value) (data []byte, err error) {
	numbers, err := godot.Shapes[t.Name].Numbers(value.Node)
	for _, n := range numbers {
		number, err := e.untagged(t.Number, edit.Value{Node: n})
		if err != nil {
			return nil, err
		}
		data = append(data, number...)
	}
	return data, err
}

// scalar spells the body of a value that has no members of its own.
func (e editor) scalar(t Type, value edit.Value) ([]byte, error) {
	switch t.Kind {
	case Bool:
		v, err := value.Bool()
		if v {
			return e.word(1), err
		}
		return e.word(0), err
	case Math:
		return e.numbers(t, value)
	case String, NodePath, Reference:
		return e.text(t.Kind, value)
	case Bytes:
		data, err := value.Bytes()
		return slices.Concat(e.word(uint32(len(data))), data, make([]byte, -len(data)&3)), err
	}
	return nil, errors.New("it stands for an object of the running game, and a new one cannot be made up")
}

// naturalKind returns what Godot would make of a JSON value.
func naturalKind(value edit.Value) Kind {
	if value.IsInteger() {
		return Int
	}
	return [...]Kind{
		tree.Null: Nil, tree.Bool: Bool, tree.Number: Float, tree.String: String,
		tree.Object: Dictionary, tree.List: Array, tree.Bytes: Bytes,
	}[value.Node.Kind]
}
