package ini

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/godot"
	"savescope/engine/format/internal/lex"
	"savescope/engine/tree"
)

// The types that Godot's text has no name for.
const (
	typeReal  = "real"   // a number in a vector or a packed array, which needs no decimal point
	typeInt32 = "int32"  // the same, if it is whole
	typeLoose = "number" // a whole number in a file that may not be Godot's
)

// model is a type of Godot's. The zero value stands for any type.
type model struct {
	name string     // as a typed array names it
	node *tree.Node // a value of the type, whose spelling is followed; it may be nil
}

func (e editor) modelOf(n *tree.Node) model {
	if n == nil {
		return model{}
	}
	name := typeName(e.src.Bytes(n))
	if name == "int" && !e.typed {
		name = typeLoose
	}
	return model{name, n}
}

// typeName returns the type of the literal that a text starts with, or "" for null.
func typeName(text []byte) string {
	if len(text) == 0 {
		return ""
	}
	if i := strings.IndexByte(`"&^@[{`, text[0]); i >= 0 {
		return [...]string{"String", "StringName", "NodePath", "NodePath", "Array", "Dictionary"}[i]
	}
	p := literalParser{Cursor: decode.Cursor{Data: text}}
	word := p.word()
	switch kind, known := wordKind(word); {
	case !known:
		return string(word)
	case kind == tree.Null:
		return ""
	case kind == tree.Bool:
		return "bool"
	case len(bytes.TrimLeft(word, "-0123456789")) == 0:
		return "int"
	}
	return "float"
}

// parseAlone returns the parser if it reads all of a text, or else nil.
func parseAlone(text string, read func(*literalParser)) *literalParser {
	p := &literalParser{Cursor: decode.Cursor{Data: []byte(text)}}
	if read(p); p.Err != nil || p.Left() > 0 || p.comments > 0 {
		return nil
	}
	return p
}

// ownLiteral returns the type of a text such as Vector2(1, 2) or SubResource(3), or "" for any other text.
func ownLiteral(text string) string {
	p := parseAlone(text, func(p *literalParser) { p.value(0) })
	if _, _, refers := godot.ParseReference(text); p == nil || p.constructors == 0 && !refers {
		return ""
	}
	return typeName(p.Data)
}

func (e editor) literalOrNatural(like model, value edit.Value) (string, error) {
	text, err := e.literal(like, value)
	if err != nil && like.name != "" {
		return e.literal(model{}, value)
	}
	return text, err
}

// naturalType returns what Godot would make of a JSON value.
func naturalType(value edit.Value) string {
	if value.IsInteger() {
		return "int"
	}
	return [...]string{
		tree.Bool: "bool", tree.Number: "float", tree.String: "String", tree.Object: "Dictionary", tree.List: "Array",
		tree.Bytes: "PackedByteArray",
	}[value.Node.Kind]
}

// literal spells a value in a type. The user may also type it as Godot would.
func (e editor) literal(like model, value edit.Value) (string, error) {
	own := ownLiteral(value.Typed)
	if _, _, refers := godot.ParseReference(value.Node.Text); refers && isResource(e.src.Root) {
		own, value.Typed = ownLiteral(value.Node.Text), value.Node.Text
	}
	typedContainer := like.node != nil && own == like.name && (own == "Array" || own == "Dictionary")
	if own != "" && (like.name == "" || like.name == own && !typedContainer) {
		return value.Typed, nil
	}
	if like.name == "" {
		like = model{name: naturalType(value)}
	}
	switch _, element, packed, shaped := shapeOf(like.name); {
	case like.name == "":
		return "null", nil
	case like.name == "bool":
		v, err := value.Bool()
		return strconv.FormatBool(v), err
	case isText(like.name):
		return e.text(like, value)
	case packed && element == "Byte":
		return e.bytes(like, value)
	case packed, like.name == "Array", like.name == "Dictionary", like.name == "Object" && value.Node.Branch():
		return e.container(like, value)
	case shaped:
		numbers, err := e.numbers(like.name, value)
		return e.call(like, numbers), err
	case lex.IsLetter(like.name[0]) && like.name[0] < 'a':
		return spellReference(value)
	}
	return number(like.name, value)
}

// spellReference spells what takes the place of an object.
func spellReference(value edit.Value) (string, error) {
	text := cmp.Or(value.Typed, value.Node.Text)
	p := parseAlone(text, func(p *literalParser) { p.value(0) })
	if p == nil || text != "null" && !strings.HasSuffix(typeName(p.Data), "Resource") {
		return "", fmt.Errorf("it refers to an object, and %s is neither a resource nor null", value)
	}
	return text, nil
}

func number(name string, value edit.Value) (string, error) {
	switch {
	case name == "int", name == typeLoose && value.IsInteger():
		v, err := value.Int(64)
		return strconv.FormatInt(v, 10), err
	case name == typeInt32:
		v, err := value.Int(32)
		return strconv.FormatInt(v, 10), err
	}
	v, err := value.Float(64)
	text := decode.FormatFloat(v, 64)
	switch {
	case math.IsNaN(v):
		text = "nan"
	case math.IsInf(v, 1):
		text = "inf"
	case math.IsInf(v, -1):
		text = "-1e999" // the releases have no word for it in common
	case name != typeReal || math.Abs(v) > math.MaxInt32:
		text = decode.FormatWithPoint(v, 64)
	}
	return text, err
}

// numberType returns the type of the numbers in a math type, or that of a packed array's elements.
func numberType(name string) string {
	switch _, element, _, _ := shapeOf(name); {
	case element == "String":
		return element
	case element == "Int64":
		return "int"
	case element == "Int", element == "Int32", strings.HasSuffix(element, "i"):
		return typeInt32
	}
	return typeReal
}

// numbers spells the arguments of a math type, or one element of a packed array.
func (e editor) numbers(name string, value edit.Value) (string, error) {
	shape, _, _, shaped := shapeOf(name)
	if !shaped {
		return e.literal(model{name: numberType(name)}, value)
	}
	parts, err := shape.Numbers(value.Node)
	texts := make([]string, len(parts))
	for i, part := range parts {
		if texts[i], err = number(numberType(name), edit.Value{Node: part}); err != nil {
			break
		}
	}
	return strings.Join(texts, ", "), err
}

// old returns the text of a model's value, if it has one of its own type.
func (e editor) old(like model) string {
	if like.node == nil || typeName(e.src.Bytes(like.node)) != like.name {
		return ""
	}
	return string(e.src.Bytes(like.node))
}

// call spells a constructor, with the spaces that Godot 3 puts inside the brackets if the model has them.
func (e editor) call(like model, arguments string) string {
	if strings.HasPrefix(e.old(like), like.name+"( ") {
		arguments = " " + arguments + " "
	}
	return like.name + "(" + arguments + ")"
}

func (e editor) text(like model, value edit.Value) (string, error) {
	text, err := value.Text()
	if err != nil {
		return "", err
	}
	quoted, err := quote(text)
	switch old := e.old(like); {
	case strings.Contains(old, `"`):
		return old[:strings.Index(old, `"`)] + quoted + old[strings.LastIndex(old, `"`)+1:], err
	case like.name == "StringName":
		return "&" + quoted, err
	case like.name == "NodePath":
		return e.call(like, quoted), err
	}
	return quoted, err
}

func (e editor) bytes(like model, value edit.Value) (string, error) {
	data, err := value.Bytes()
	if strings.Contains(e.old(like), `"`) {
		return e.call(like, `"`+base64.StdEncoding.EncodeToString(data)+`"`), err
	}
	var text []byte
	for _, c := range data {
		text = strconv.AppendUint(append(text, ", "...), uint64(c), 10)
	}
	return e.call(like, strings.TrimPrefix(string(text), ", ")), err
}
