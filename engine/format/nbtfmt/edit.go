package nbtfmt

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/Tnze/go-mc/nbt"

	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

// Editor is the editor of NBT.
var Editor = edit.Editor{Set: set, Children: children}

// writer spells values for one save.
type writer struct{ src *edit.Source }

func (w writer) isBedrock() bool { return w.src.Layout(w.src.Root).Note == bedrock }

// tag returns TagEnd for what is no NBT value.
func (w writer) tag(n *tree.Node) byte {
	span, _ := w.src.Spans.Of(n)
	return span.Form
}

func set(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error) {
	w := writer{src}
	if at.Node.Branch() {
		return nil, edit.ErrHasFields
	}
	if w.tag(at.Node) == nbt.TagEnd { // what follows the root
		data, err := value.Bytes()
		if err != nil {
			return nil, err
		}
		return src.Replace(at.Node, data)
	}
	data, err := w.payload(w.tag(at.Node), value, nil)
	if err != nil {
		return nil, err
	}
	return src.Replace(at.Node, data)
}

func children(src *edit.Source, at *edit.Place, change edit.Children) ([]edit.Patch, error) {
	w := writer{src}
	if at.Node.Kind == tree.Object {
		return src.Packed(at.Node, change, func(a edit.Addition) ([]byte, error) {
			return w.member(a.Key, a.Value, w.sameMember(at, a.Key))
		})
	}
	element := w.elementTag(at.Node, change)
	patches, err := src.Packed(at.Node, change, func(a edit.Addition) ([]byte, error) {
		return w.payload(element, a.Value, at.Node.Children)
	})
	if err != nil {
		return nil, err
	}
	head := w.number(uint64(len(at.Node.Children)+change.Growth()), 4)
	if w.tag(at.Node) == nbt.TagList {
		head = append([]byte{element}, head...)
	}
	first := src.Layout(at.Node).Inner.From
	return append(patches, edit.Patch{From: first - len(head), To: first, Data: head}), nil
}

// sameMember returns the members with some key that the other compounds of a list have.
func (w writer) sameMember(compound *edit.Place, key string) []tree.Node {
	if compound.Parent == nil || compound.Parent.Node.Kind != tree.List {
		return nil
	}
	return membersOf(compound.Parent.Node.Children, key)
}

func membersOf(compounds []tree.Node, key string) (members []tree.Node) {
	for i := range compounds {
		if member := compounds[i].Child(key); member != nil {
			members = append(members, *member)
		}
	}
	return members
}

// elementTag returns the tag of a list's elements after a change. Minecraft gives an empty list the tag End, and once
// gave it Byte, so there the first new element decides.
func (w writer) elementTag(list *tree.Node, change edit.Children) byte {
	if tag := w.tag(list); tag != nbt.TagList {
		return elementOf(tag)
	}
	stated := w.src.Bytes(list)[0]
	if stated > nbt.TagLongArray { // an empty list reads with any tag
		stated = nbt.TagEnd
	}
	if len(change.Add) == 0 || len(change.Remove) < len(list.Children) {
		return stated
	}
	first := change.Add[0].Value
	fitsByte := first.Node.Kind == tree.Number || first.Node.Kind == tree.Bool
	if first.From != nil || stated == nbt.TagEnd || stated == nbt.TagByte && !fitsByte {
		return w.tagFor(first, nil)
	}
	return stated
}

// suffixes are what Minecraft's commands put after a number to give its tag.
var suffixes = map[string]byte{
	"b": nbt.TagByte, "s": nbt.TagShort, "l": nbt.TagLong, "f": nbt.TagFloat, "d": nbt.TagDouble,
}

// suffixed returns the tag and the number of a typed value such as 5b, or else TagEnd and the value.
func suffixed(value edit.Value) (byte, edit.Value) {
	if last := len(value.Typed) - 1; last > 0 {
		tag, number := suffixes[strings.ToLower(value.Typed[last:])], edit.Typed(value.Typed[:last], nil)
		if tag != nbt.TagEnd && number.Node.Kind == tree.Number {
			return tag, number
		}
	}
	return nbt.TagEnd, value
}

// tagFor returns the tag of a new value: that of the values which it is modelled on, or else its own.
func (w writer) tagFor(value edit.Value, models []tree.Node) byte {
	stated, _ := suffixed(value)
	_, tooLarge := value.Int(32)
	switch kind := value.Node.Kind; {
	case value.From != nil:
		return writer{value.From}.tag(value.Node)
	case len(models) > 0:
		return w.tag(&models[0])
	case stated != nbt.TagEnd:
		return stated
	case value.IsInteger() && tooLarge == nil:
		return nbt.TagInt
	case value.IsInteger():
		return nbt.TagLong
	default:
		return map[tree.Kind]byte{
			tree.Bool: nbt.TagByte, tree.Number: nbt.TagDouble, tree.String: nbt.TagString,
			tree.Bytes: nbt.TagByteArray, tree.List: nbt.TagList, tree.Object: nbt.TagCompound,
		}[kind]
	}
}

func (w writer) member(key string, value edit.Value, models []tree.Node) ([]byte, error) {
	tag := w.tagFor(value, models)
	name, err := w.text(key)
	if err != nil {
		return nil, err
	}
	data, err := w.payload(tag, value, models)
	return slices.Concat([]byte{tag}, name, data), err
}

// payload returns a value without its tag and name. Its children take their tags from those of the models.
func (w writer) payload(tag byte, value edit.Value, models []tree.Node) ([]byte, error) {
	if from := (writer{value.From}); value.From != nil {
		if from.tag(value.Node) != tag || from.isBedrock() != w.isBedrock() {
			return nil, errors.New("the two saves store it as different types")
		}
		return value.From.Bytes(value.Node), nil
	}
	switch tag {
	case nbt.TagEnd:
		return nil, errors.New("NBT has no null")
	case nbt.TagString:
		return w.string(value)
	case nbt.TagByteArray:
		data, err := value.Bytes()
		return append(w.number(uint64(len(data)), 4), data...), err
	case nbt.TagList, nbt.TagIntArray, nbt.TagLongArray:
		return w.list(tag, value, models)
	case nbt.TagCompound:
		return w.compound(value, models)
	}
	if stated, number := suffixed(value); stated == tag {
		value = number
	}
	return w.numeric(tag, value)
}

func (w writer) numeric(tag byte, value edit.Value) ([]byte, error) {
	switch {
	case tag == nbt.TagFloat:
		f, err := value.Float(32)
		return w.number(uint64(math.Float32bits(float32(f))), 4), err
	case tag == nbt.TagDouble:
		f, err := value.Float(64)
		return w.number(math.Float64bits(f), 8), err
	case tag == nbt.TagByte && value.Node.Kind == tree.Bool && value.Node.Text == "true":
		return []byte{1}, nil
	case tag == nbt.TagByte && value.Node.Kind == tree.Bool:
		return []byte{0}, nil
	}
	size := 1 << (tag - nbt.TagByte)
	n, err := value.Int(8 * size)
	return w.number(uint64(n), size), err
}

func (w writer) list(tag byte, value edit.Value, models []tree.Node) ([]byte, error) {
	if value.Node.Kind != tree.List {
		return nil, fmt.Errorf("it is a list, and %s is not one", value)
	}
	var elementModels []tree.Node
	if i := slices.IndexFunc(models, func(n tree.Node) bool { return len(n.Children) > 0 }); i >= 0 {
		elementModels = models[i].Children
	}
	element, data := nbt.TagEnd, w.number(uint64(len(value.Node.Children)), 4)
	if len(value.Node.Children) > 0 {
		element = w.tagFor(value.Widest(), elementModels)
	}
	if tag == nbt.TagList {
		data = append([]byte{element}, data...)
	} else {
		element = elementOf(tag)
	}
	for i := range value.Node.Children {
		one, err := w.payload(element, value.Child(i), elementModels)
		if err != nil {
			return nil, err
		}
		data = append(data, one...)
	}
	return data, nil
}

func (w writer) compound(value edit.Value, models []tree.Node) (data []byte, _ error) {
	if value.Node.Kind != tree.Object {
		return nil, fmt.Errorf("it has fields, and %s is no JSON object", value)
	}
	for i := range value.Node.Children {
		key := value.Node.Children[i].Key
		member, err := w.member(key, value.Child(i), membersOf(models, key))
		if err != nil {
			return nil, fmt.Errorf("%s does not fit: %w", key, err)
		}
		data = append(data, member...)
	}
	return append(data, nbt.TagEnd), nil
}

// number returns the lowest bytes of a number, in the save's order.
func (w writer) number(n uint64, size int) []byte {
	if w.isBedrock() {
		return edit.LittleEndian(n, size)
	}
	return edit.AppendBigEndian(nil, n, size)
}

// string takes bytes for a string that is no text, as Bedrock has some.
func (w writer) string(value edit.Value) ([]byte, error) {
	if value.Node.Kind == tree.Bytes {
		return w.counted([]byte(value.Node.Text))
	}
	text, err := value.Text()
	if err != nil {
		return nil, err
	}
	return w.text(text)
}

// text spells a string or a name. For Java, that is what toUTF8 undoes.
func (w writer) text(text string) ([]byte, error) {
	if w.isBedrock() {
		return w.counted([]byte(text))
	}
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		switch {
		case unit == 0:
			data = append(data, 0xc0, 0x80)
		case utf16.IsSurrogate(rune(unit)):
			data = append(data, 0xed, 0x80|byte(unit>>6&0x3f), 0x80|byte(unit&0x3f))
		default:
			data = append(data, string(rune(unit))...)
		}
	}
	return w.counted(data)
}

func (w writer) counted(data []byte) ([]byte, error) {
	if len(data) > math.MaxUint16 {
		return nil, fmt.Errorf("a text in NBT has at most %d bytes, and that one has %d", math.MaxUint16, len(data))
	}
	return append(w.number(uint64(len(data)), 2), data...), nil
}
