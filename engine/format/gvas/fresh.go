package gvas

import (
	"errors"
	"fmt"
	"slices"

	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

var errNoModel = errors.New("the save has no value of that type to copy, and only the game knows its fields")

// plainForms are the forms of the types that are one value.
var plainForms = map[string]uint8{
	"BoolProperty": formBool, "FloatProperty": formFloat, "DoubleProperty": formDouble,
	"Int8Property": formInt8, "Int16Property": formInt16, "IntProperty": formInt32, "Int64Property": formInt64,
	"UInt8Property": formUint8, "UInt16Property": formUint16, "UInt32Property": formUint32,
	"UInt64Property": formUint64, "StrProperty": formString, "NameProperty": formName, "EnumProperty": formEnum,
	"AnsiStrProperty": formUTF8, "Utf8StrProperty": formUTF8,
	"ObjectProperty": formString, "ClassProperty": formString, "InterfaceProperty": formString,
	"WeakObjectProperty": formString,

	"Guid": formGUID, "DateTime": formDate, "Timespan": formDuration, "FrameNumber": formInt32,
	"TopLevelAssetPath": formAssetPath,
}

// naturalType returns the type of a new property that has no model.
func (w writer) naturalType(value edit.Value) (propertyType, error) {
	n := value.Node
	_, tooLarge := value.Int(32)
	switch {
	case n.Kind == tree.Bool:
		return propertyType{name: "BoolProperty"}, nil
	case n.Kind == tree.String:
		return propertyType{name: "StrProperty"}, nil
	case value.IsInteger() && tooLarge == nil:
		return propertyType{name: "IntProperty"}, nil
	case value.IsInteger():
		return propertyType{name: "Int64Property"}, nil
	case n.Kind == tree.Number && w.versions.wide:
		return propertyType{name: "DoubleProperty"}, nil
	case n.Kind == tree.Number:
		return propertyType{name: "FloatProperty"}, nil
	case n.Kind == tree.List && len(n.Children) > 0 && !n.Children[0].Branch():
		element, err := w.naturalType(value.Widest())
		return propertyType{name: "ArrayProperty", params: []propertyType{element}}, err
	}
	return propertyType{}, fmt.Errorf("a new property is a number, a bool, a text or a list of those, not %s", value)
}

// fresh returns a value of a type, where no sibling shows how that is stored.
func (w writer) fresh(t propertyType, value edit.Value) ([]byte, error) {
	const cultureInvariant = 2
	name := t.name
	if name == "StructProperty" {
		name = t.param(0).name
	}
	if form, ok := plainForms[name]; ok {
		return w.scalar(form, nil, value)
	}
	switch name {
	case "ByteProperty":
		if value.Node.Kind == tree.Number {
			return w.scalar(formUint8, nil, value)
		}
		return w.scalar(formEnum, nil, value)
	case "TextProperty":
		data, err := w.scalar(formNoText, nil, value)
		return append(int32Bytes(cultureInvariant), data...), err
	case "SoftObjectProperty", "SoftClassProperty", "SoftObjectPath", "SoftClassPath":
		return w.scalar(w.softPathForm(), nil, value)
	case "ArrayProperty":
		return w.freshArray(t.param(0), value)
	case "":
		if data, err := w.scalar(formGUID, nil, value); err == nil { // in a set or a map, nothing else looks like one
			return data, nil
		}
		return nil, errNoModel
	}
	if model := w.findStruct(&edit.Place{Node: w.src.Root}, name); model != nil {
		return w.modelled(model, w.valueRange(model.Node), value)
	}
	if tuple, ok := tuples[name]; ok {
		return w.freshTuple(tuple, value)
	}
	return nil, errNoModel
}

func (w writer) softPathForm() uint8 {
	switch {
	case w.versions.ue5 >= sinceTopLevelAsset:
		return formLongPath
	case w.versions.ue4 >= sinceSubpaths:
		return formShortPath
	}
	return formString
}

func (w writer) freshArray(element propertyType, value edit.Value) ([]byte, error) {
	if value.Node.Kind != tree.List {
		return nil, fmt.Errorf("it is a list, and %s is not one", value)
	}
	data := int32Bytes(len(value.Node.Children))
	for i := range value.Node.Children {
		one, err := w.fresh(element, value.Child(i))
		if err != nil {
			return nil, err
		}
		data = append(data, one...)
	}
	return data, nil
}

// findStruct returns a struct of some name at or below a place, or nil.
func (w writer) findStruct(at *edit.Place, name string) *edit.Place {
	form := w.form(at.Node)
	for i := range at.Node.Children {
		child := at.Child(i)
		if !child.Node.Branch() {
			continue
		}
		var t propertyType
		switch {
		case !w.isMember(child.Node):
		case form == formProperties:
			t = w.tagOf(child.Node).typ
		case form == formArray && i == 0:
			t = w.typeAt(at).param(0)
		}
		if t.name == "StructProperty" && t.param(0).name == name {
			return child
		}
		if found := w.findStruct(child, name); found != nil {
			return found
		}
	}
	return nil
}

// freshTuple takes all the numbers, by name or in the order in which the tree shows them.
func (w writer) freshTuple(t tupleLayout, value edit.Value) (data []byte, _ error) {
	form := map[int]uint8{8: formUint8, 32: formInt32, 64: formInt64}[t.bits]
	switch {
	case t.whole:
	case t.bits == 64 || t.bits == 0 && w.versions.wide:
		form = formDouble
	default:
		form = formFloat
	}
	given := value.Node.Children
	for _, letter := range t.keys {
		i := positions[letter]
		if value.Node.Kind == tree.Object {
			i = slices.IndexFunc(given, func(n tree.Node) bool { return n.Key == string(letter) })
		}
		if i < 0 || len(given) != len(t.keys) {
			return nil, fmt.Errorf("it is a JSON list of %d numbers, and %s is not", len(t.keys), value)
		}
		number, err := w.scalar(form, nil, value.Child(i))
		if err != nil {
			return nil, err
		}
		data = append(data, number...)
	}
	return data, nil
}
