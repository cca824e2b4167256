package nrbf

import (
	"slices"
	"strings"

	"savescope/engine/format/internal/decode"
)

// The values of BinaryTypeEnumeration, of MS-NRBF 2.1.2.2.
const (
	binaryPrimitive = iota
	binaryString
	binaryObject
	binarySystemClass
	binaryClass
	binaryObjectArray
	binaryStringArray
	binaryPrimitiveArray
)

// declaredType is the type of a member, or of an array's elements. It has names only if it is read for an edit.
type declaredType struct {
	binary        uint8
	primitive     primitiveType
	name, library string
}

// inline returns the type of a primitive that has no record round it, or else 0.
func (t declaredType) inline() primitiveType {
	if t.binary != binaryPrimitive {
		return 0
	}
	return t.primitive
}

// declaredType reads what goes with a BinaryTypeEnumeration.
func (p *parser) declaredType(binary uint8) declaredType {
	t := declaredType{binary: binary}
	switch {
	case binary == binaryPrimitive, binary == binaryPrimitiveArray:
		t.primitive = p.primitiveType()
	case binary == binarySystemClass, binary == binaryClass:
		name := p.prefixed()
		if p.stored != nil {
			t.name = string(name)
		}
		if binary == binaryClass {
			t.library = p.stored.library(p.i32())
		}
	case binary > binaryPrimitiveArray:
		p.Fail(decode.ErrSyntax)
	}
	return t
}

// primitiveNames are those of .NET, by primitiveType.
var primitiveNames = []string{
	typeBool: "Boolean", typeByte: "Byte", typeChar: "Char", typeDecimal: "Decimal", typeDouble: "Double",
	typeInt16: "Int16", typeInt32: "Int32", typeInt64: "Int64", typeSByte: "SByte", typeSingle: "Single",
	typeTimeSpan: "TimeSpan", typeDateTime: "DateTime", typeUInt16: "UInt16", typeUInt32: "UInt32",
	typeUInt64: "UInt64",
}

// typeNamed returns the type with a name. The library counts only if it is not the runtime's own.
func typeNamed(name, library string) declaredType {
	element, isArray := strings.CutSuffix(name, "[]")
	short, isSystem := strings.CutPrefix(element, "System.")
	primitive := primitiveType(max(slices.Index(primitiveNames, short), 0))
	switch {
	case isSystem && primitive != 0 && isArray:
		return declaredType{binary: binaryPrimitiveArray, primitive: primitive}
	case isSystem && primitive != 0:
		return declaredType{binary: binaryPrimitive, primitive: primitive}
	case name == "System.String":
		return declaredType{binary: binaryString}
	case name == "System.Object":
		return declaredType{binary: binaryObject}
	case name == "System.String[]":
		return declaredType{binary: binaryStringArray}
	case name == "System.Object[]":
		return declaredType{binary: binaryObjectArray}
	case library == "" || strings.HasPrefix(library, "mscorlib"):
		return declaredType{binary: binarySystemClass, name: name}
	}
	return declaredType{binary: binaryClass, name: name, library: library}
}

// typeArgument is one of the types that a generic class is made for.
type typeArgument struct{ name, library string }

func (a typeArgument) declared() declaredType { return typeNamed(a.name, a.library) }

// typeArguments takes apart a name such as List`1[[Item, Game, Version=1.0]].
func typeArguments(generic string) (arguments []typeArgument) {
	const inArgument = 2 // brackets are open
	depth, start, comma := 0, 0, 0
	for i, c := range generic {
		switch {
		case c == '[':
			depth++
			if depth == inArgument {
				start, comma = i+1, 0
			}
		case c == ',' && depth == inArgument && comma == 0:
			comma = i
		case c == ']':
			if depth == inArgument && comma > 0 {
				library := strings.TrimSpace(generic[comma+1 : i])
				arguments = append(arguments, typeArgument{generic[start:comma], library})
			}
			depth--
		}
	}
	return arguments
}

// declared returns the type of a member or an element.
func (o *graphObject) declared(index int) declaredType {
	switch {
	case o.class == nil:
		return o.stored.element
	case o.class.definition.types == nil:
		return declaredType{binary: binarySystemClass}
	}
	return o.class.definition.types[index]
}
