package nrbf

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/graph"
	"savescope/engine/tree"
)

var null = graphValue{n: 1}

// maker turns typed values into .NET's.
type maker struct {
	graphData
	known []*graphObject // all that the saves have, to model new ones on
}

func (m *maker) makeNew(v newValue, declared declaredType, like graphValue) (graphValue, error) {
	inline := declared.inline()
	if v.Stored != nil && v.Stored.Value.width() == 1 && (inline == 0 || inline == v.Stored.Value.primitive) {
		return v.Stored.Value, nil
	}
	return m.make(v.Value, declared, like)
}

// make returns a value of the type that like has or, if that is null, of the declared type.
func (m *maker) make(v edit.Value, declared declaredType, like graphValue) (graphValue, error) {
	isStruct := like.object != nil && !like.reference && !like.object.isString() && declared.binary != binaryObject
	if v.Node.Kind == tree.Null && declared.inline() == 0 && !isStruct {
		return null, nil
	}
	like, err := m.modelFor(v, declared, like)
	switch o := like.object; {
	case err != nil:
		return null, err
	case o == nil:
		return m.primitive(like.primitive, v)
	case o.isString():
		text, err := v.Text()
		return newString(text), err
	}
	made := m.blank(like)
	return made, m.fill(made.object, like.object, v)
}

func (m *maker) primitive(t primitiveType, v edit.Value) (graphValue, error) {
	data, err := encode(t, v)
	return graphValue{primitive: t, n: m.keep(data)}, err
}

// modelFor returns a value whose type a new one is to have.
func (m *maker) modelFor(v edit.Value, declared declaredType, like graphValue) (graphValue, error) {
	class := v.Node.Child(graph.TypeKey)
	if class != nil && (like.object == nil || like.object.class == nil || like.object.class.name != class.Text) {
		return m.findClass(class.Text, declared)
	}
	if like.object != nil || like.primitive != 0 {
		return like, nil
	}
	if arguments := typeArguments(declared.name); strings.HasPrefix(declared.name, "System.Nullable`1") {
		declared = append(arguments, typeArgument{})[0].declared()
	} else if declared.name != "" {
		declared = typeNamed(declared.name, declared.library) // a nullable number may be named as its class
	}
	switch declared.binary {
	case binaryPrimitive:
		return graphValue{primitive: declared.primitive}, nil
	case binaryString:
		return newString(""), nil
	case binaryObject:
		return naturalModel(v)
	case binaryPrimitiveArray:
		return emptyArray(declaredType{primitive: declared.primitive}), nil
	case binaryStringArray:
		return emptyArray(declaredType{binary: binaryString}), nil
	case binaryObjectArray:
		return emptyArray(declaredType{binary: binaryObject}), nil
	}
	if element, isArray := strings.CutSuffix(declared.name, "[]"); isArray && !strings.HasSuffix(element, "[]") {
		return emptyArray(typeNamed(element, declared.library)), nil
	}
	return m.findClass(shortName(declared.name), declared)
}

func emptyArray(element declaredType) graphValue {
	return graphValue{object: newArray(arrayOf(element)), reference: true}
}

// naturalModel is for a place that holds any object.
func naturalModel(v edit.Value) (graphValue, error) {
	_, notInt32 := v.Int(32)
	switch kind := v.Node.Kind; {
	case kind == tree.String:
		return newString(""), nil
	case kind == tree.Bool:
		return graphValue{primitive: typeBool}, nil
	case v.IsInteger() && notInt32 == nil:
		return graphValue{primitive: typeInt32}, nil
	case v.IsInteger():
		return graphValue{primitive: typeInt64}, nil
	case kind == tree.Number:
		return graphValue{primitive: typeDouble}, nil
	case kind == tree.Bytes:
		return emptyArray(declaredType{primitive: typeByte}), nil
	}
	return null, errors.New(`it may be of any class, so a new object needs a "$type" that the save already has`)
}

// findClass returns an instance of a class. One inside another object goes first, since only that shows a struct.
func (m *maker) findClass(name string, declared declaredType) (graphValue, error) {
	found := null
	for _, o := range m.known {
		if o.class != nil && o.class.name == name && (found.object == nil || o.stored.inline) {
			found = graphValue{object: o, reference: !o.stored.inline}
		}
	}
	switch {
	case name == "":
		return null, errors.New("the save does not say which type it has")
	case found.object == nil:
		return null, fmt.Errorf("the save has no object of the class %s to model a new one on", name)
	case declared.binary != binaryObject && shortName(declared.name) != name && !m.isUsedAs(name, declared):
		return null, fmt.Errorf("the save has no %s in a place of this type, so the game may not take one", name)
	}
	return found, nil
}

// isUsedAs reports whether an instance of a class is in some place of a declared type. Nothing else in a stream says
// that one class derives from another.
func (m *maker) isUsedAs(class string, declared declaredType) bool {
	for _, o := range m.known {
		index := 0
		for _, v := range o.values {
			isInstance := v.object != nil && v.object.class != nil && v.object.class.name == class
			if isInstance && o.declared(index) == declared {
				return true
			}
			index += v.width()
		}
	}
	return false
}

// blank returns a new value of the type that like has: zero, or empty. An instance has null for the objects that it
// would refer to.
func (m *maker) blank(like graphValue) graphValue {
	o := like.object
	switch {
	case like.primitive != 0:
		return graphValue{primitive: like.primitive, n: m.keep(zeroOf(like.primitive))}
	case o == nil:
		return graphValue{n: like.width()}
	case o.isString():
		return newString("")
	case o.class == nil:
		like.object = newArray(o.stored.arrayForm)
		like.object.lengths = make([]int, len(o.lengths))
		return like
	}
	like.object = newInstance(o.class, o.values)
	if c, isCollection := m.contents(o); isCollection {
		m.empty(like.object, c)
		return like
	}
	for i, v := range o.values {
		like.object.values[i] = null
		if !v.reference || v.object != nil && m.isContainer(v.object) {
			like.object.values[i] = m.blank(v)
		}
	}
	return like
}

func (m *maker) isContainer(o *graphObject) bool {
	_, isCollection := m.contents(o)
	return isCollection || o.isString()
}

func zeroOf(t primitiveType) []byte {
	if t == typeDecimal {
		return appendPrefixed(nil, "0")
	}
	return make([]byte, max(sizes[t], 1))
}

// fill gives a blank object its content. Its parts take their types from those of like.
func (m *maker) fill(o, like *graphObject, v edit.Value) error {
	c, isCollection := m.contents(like)
	switch {
	case o.isScalar():
		return m.fillScalar(o, v)
	case !isCollection:
		return m.fillInstance(o, like, v)
	case !c.items.isFlatArray():
		return errors.New("it is an array of several dimensions; name one of its elements")
	case !v.Node.Branch() && (c.items.primitive == typeByte || c.items.primitive == typeChar):
		return m.setBlock(o, v)
	case !v.Node.Branch(), v.Node.Kind == tree.Object && !o.isTable():
		return fmt.Errorf("it is a collection, and %s is not one", v)
	}
	return m.changeCollection(o, c, v.Node, graph.Additions[graphValue](v))
}

func (m *maker) fillInstance(o, like *graphObject, v edit.Value) error {
	if v.Node.Kind != tree.Object {
		return fmt.Errorf("it is a %s, with the fields %s, and %s is not", o.class.name, memberList(o.class), v)
	}
	for i := range v.Node.Children {
		name := v.Node.Children[i].Key
		index := slices.Index(o.class.members, name)
		if name == graph.TypeKey {
			continue
		}
		if index < 0 {
			return fmt.Errorf("the class %s has no field %q, only %s", o.class.name, name, memberList(o.class))
		}
		made, err := m.make(v.Child(i), o.declared(index), like.member(name))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		m.put(o, index, made)
	}
	return nil
}

func memberList(class *classInfo) string {
	const shown = 12
	if len(class.members) > shown {
		return strings.Join(class.members[:shown], ", ") + " and more"
	}
	return strings.Join(class.members, ", ")
}

// fillScalar is for an enum, a GUID, or a primitive that is a stream's root.
func (m *maker) fillScalar(o *graphObject, v edit.Value) error {
	if o.class.shape == shapeGUID {
		return m.fillGUID(o, v)
	}
	stored := o.member(o.class.items).primitive
	if stored == 0 {
		return edit.ErrHasFields
	}
	shown := stored
	if o.class.as != 0 && sizes[stored] == 8 {
		shown = o.class.as
	}
	made, err := m.primitive(shown, v)
	if err != nil {
		return err
	}
	made.primitive = stored
	m.setMember(o, o.class.items, made)
	if ticks := o.member("ticks"); shown == typeDateTime && ticks.primitive == typeInt64 {
		withoutKind := binary.LittleEndian.Uint64(m.data[made.n:]) & (1<<tickBits - 1)
		ticks.n = m.keep(binary.LittleEndian.AppendUint64(nil, withoutKind))
		m.setMember(o, "ticks", ticks)
	}
	return nil
}

func (m *maker) fillGUID(o *graphObject, v edit.Value) error {
	guid, err := hex.DecodeString(strings.ReplaceAll(strings.Trim(v.Node.Text, "{}"), "-", ""))
	if err != nil || len(guid) != 16 {
		return fmt.Errorf("it is a GUID of 32 hex digits, and %s is not one", v)
	}
	if !slices.Equal(o.class.primitives, guidMembers) {
		return edit.ErrHasFields
	}
	for _, number := range [][]byte{guid[:4], guid[4:6], guid[6:8]} {
		slices.Reverse(number)
	}
	at := m.keep(guid)
	for i, t := range guidMembers {
		o.values[i] = graphValue{primitive: t, n: at}
		at += int(sizes[t])
	}
	return nil
}
