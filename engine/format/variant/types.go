package variant

import "savescope/engine/format/internal/godotbin"

// valueType is what the low byte of a value's header stands for.
type valueType struct {
	kind   godotbin.Kind
	name   string // of its shape, or of a handle
	number uint8  // the form of its numbers
	flags  uint32 // the header's other bits that it may have
}

// flagWide marks numbers of 64 bits, and an object that is given by its id.
const flagWide = 1 << 16

// objectID4 is the type of an object in Godot 4.
const objectID4 = 24

// with returns the type that a whole header stands for.
func (t *valueType) with(header uint32) godotbin.Type {
	number := t.number
	if header&flagWide != 0 && number == godotbin.Int32 {
		number = godotbin.Int64
	} else if header&flagWide != 0 && number == godotbin.Float32 {
		number = godotbin.Float64
	}
	return godotbin.Type{Kind: t.kind, Name: t.name, Number: number, Header: header}
}

func reals(kind godotbin.Kind, shape string) valueType {
	return valueType{kind: kind, name: shape, number: godotbin.Float32, flags: flagWide}
}

func fixed(kind godotbin.Kind, shape string, number uint8) valueType {
	return valueType{kind: kind, name: shape, number: number}
}

var types3 = []valueType{
	0:  {kind: godotbin.Nil},
	1:  {kind: godotbin.Bool},
	2:  {kind: godotbin.Int, number: godotbin.Int32, flags: flagWide},
	3:  reals(godotbin.Float, ""),
	4:  {kind: godotbin.String},
	5:  reals(godotbin.Math, "Vector2"),
	6:  reals(godotbin.Math, "Rect2"),
	7:  reals(godotbin.Math, "Vector3"),
	8:  reals(godotbin.Math, "Transform2D"),
	9:  reals(godotbin.Math, "Plane"),
	10: reals(godotbin.Math, "Quaternion"),
	11: reals(godotbin.Math, "AABB"),
	12: reals(godotbin.Math, "Basis"),
	13: reals(godotbin.Math, "Transform3D"),
	14: fixed(godotbin.Math, "Color", godotbin.Float32),
	15: {kind: godotbin.NodePath},
	16: {kind: godotbin.Handle, name: "RID"},
	17: {kind: godotbin.Object, flags: flagWide},
	18: {kind: godotbin.Dictionary},
	19: {kind: godotbin.Array},
	20: {kind: godotbin.Bytes},
	21: fixed(godotbin.Packed, "", godotbin.Int32),
	22: fixed(godotbin.Packed, "", godotbin.Float32),
	23: {kind: godotbin.Strings},
	24: fixed(godotbin.Packed, "Vector2", godotbin.Float32),
	25: fixed(godotbin.Packed, "Vector3", godotbin.Float32),
	26: fixed(godotbin.Packed, "Color", godotbin.Float32),
}

var types4 = []valueType{
	0:  {kind: godotbin.Nil},
	1:  {kind: godotbin.Bool},
	2:  {kind: godotbin.Int, number: godotbin.Int32, flags: flagWide},
	3:  reals(godotbin.Float, ""),
	4:  {kind: godotbin.String},
	5:  reals(godotbin.Math, "Vector2"),
	6:  fixed(godotbin.Math, "Vector2", godotbin.Int32),
	7:  reals(godotbin.Math, "Rect2"),
	8:  fixed(godotbin.Math, "Rect2", godotbin.Int32),
	9:  reals(godotbin.Math, "Vector3"),
	10: fixed(godotbin.Math, "Vector3", godotbin.Int32),
	11: reals(godotbin.Math, "Transform2D"),
	12: reals(godotbin.Math, "Vector4"),
	13: fixed(godotbin.Math, "Vector4", godotbin.Int32),
	14: reals(godotbin.Math, "Plane"),
	15: reals(godotbin.Math, "Quaternion"),
	16: reals(godotbin.Math, "AABB"),
	17: reals(godotbin.Math, "Basis"),
	18: reals(godotbin.Math, "Transform3D"),
	19: reals(godotbin.Math, "Projection"),
	20: fixed(godotbin.Math, "Color", godotbin.Float32),
	21: {kind: godotbin.String}, // StringName
	22: {kind: godotbin.NodePath},
	23: fixed(godotbin.Handle, "RID", godotbin.Int64),
	24: {kind: godotbin.Object, flags: flagWide},
	25: {kind: godotbin.Handle, name: "Callable"},
	26: {kind: godotbin.Signal},
	27: {kind: godotbin.Dictionary, flags: 0b1111 << 16}, // two bits each for how its keys and values are typed
	28: {kind: godotbin.Array, flags: 0b11 << 16},
	29: {kind: godotbin.Bytes},
	30: fixed(godotbin.Packed, "", godotbin.Int32),
	31: fixed(godotbin.Packed, "", godotbin.Int64),
	32: fixed(godotbin.Packed, "", godotbin.Float32),
	33: fixed(godotbin.Packed, "", godotbin.Float64),
	34: {kind: godotbin.Strings},
	35: reals(godotbin.Packed, "Vector2"),
	36: reals(godotbin.Packed, "Vector3"),
	37: fixed(godotbin.Packed, "Color", godotbin.Float32),
	38: reals(godotbin.Packed, "Vector4"),
}
